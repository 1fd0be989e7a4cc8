//! Contexts, their sticky errors, and each thread's stack of current ones.

use crate::process;
use sim_common::client::DEVICE_COUNT;
use sim_common::error::{self, Code, Result, check};
use std::cell::{Cell, RefCell};
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering::Relaxed};

/// Never freed, so a stale `CUcontext` still points at one.
pub struct Context {
    pub device: usize,
    /// Zero while the context is inactive or destroyed.
    id: AtomicU64,
    pub retains: Mutex<u32>,
    fault: AtomicI32,
    /// The fault, once the host has waited or polled. Launches succeed until then, which takes the
    /// timing out of which call sees it first.
    surfaced: AtomicI32,
}

static PRIMARY: [Context; DEVICE_COUNT] = [Context::inactive(0), Context::inactive(1)];

struct Stack {
    contexts: [Option<&'static Context>; 16],
    depth: usize,
}

// No destructors, so these still work inside exit handlers.
thread_local! {
    static STACK: RefCell<Stack> = const { RefCell::new(Stack { contexts: [None; 16], depth: 0 }) };
    static EXECUTING: Cell<Option<&'static Context>> = const { Cell::new(None) };
}

impl PartialEq for Context {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Context {
    pub const fn inactive(device: usize) -> Self {
        Self {
            device,
            id: AtomicU64::new(0),
            retains: Mutex::new(0),
            fault: AtomicI32::new(0),
            surfaced: AtomicI32::new(0),
        }
    }

    pub fn primary(device: i32) -> Result<&'static Self> {
        PRIMARY.get(device as usize).ok_or(error::INVALID_DEVICE)
    }

    pub fn is_primary(&self) -> bool {
        PRIMARY.contains(self)
    }

    pub fn activate(&self) {
        self.id.store(process::unique_id(), Relaxed);
    }

    pub fn deactivate(&self) {
        self.id.store(0, Relaxed);
        self.fault.store(0, Relaxed);
        self.surfaced.store(0, Relaxed);
    }

    pub fn id(&self) -> Result<u64> {
        match self.id.load(Relaxed) {
            0 => Err(error::CONTEXT_IS_DESTROYED),
            id => Ok(id),
        }
    }

    pub fn address(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }

    pub fn usable(&self) -> Result {
        self.id()?;
        check(self.surfaced.load(Relaxed))
    }

    pub fn surface_fault(&self) -> Result {
        let fault = self.fault.load(Relaxed);
        self.surfaced.store(fault, Relaxed);
        check(fault)
    }

    /// Runs device work on the calling worker. After a fault, nothing more runs.
    pub fn execute(&'static self, work: impl FnOnce() -> Code) {
        if self.fault.load(Relaxed) == 0 {
            EXECUTING.set(Some(self));
            let _ = self.fault.compare_exchange(0, work(), Relaxed, Relaxed);
            EXECUTING.set(None);
        }
    }
}

/// The context whose work this thread is running, if it is a worker.
pub fn executing() -> Option<&'static Context> {
    EXECUTING.get()
}

pub fn top() -> Option<&'static Context> {
    STACK.with_borrow(|stack| stack.contexts[stack.depth.checked_sub(1)?])
}

pub fn given_or_top(given: Option<&'static Context>) -> Result<&'static Context> {
    given.or_else(top).ok_or(error::INVALID_CONTEXT)
}

pub fn current() -> Result<&'static Context> {
    let context = given_or_top(None)?;
    context.usable()?;
    Ok(context)
}

pub fn push(context: &'static Context) -> Result {
    STACK.with_borrow_mut(|stack| {
        *stack
            .contexts
            .get_mut(stack.depth)
            .ok_or(error::OUT_OF_MEMORY)? = Some(context);
        stack.depth += 1;
        Ok(())
    })
}

pub fn pop() -> Result<&'static Context> {
    let context = given_or_top(None)?;
    STACK.with_borrow_mut(|stack| stack.depth -= 1);
    Ok(context)
}

pub fn set_current(context: Option<&'static Context>) -> Result {
    let _ = pop();
    context.map_or(Ok(()), push)
}
