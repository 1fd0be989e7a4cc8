//! What the shim keeps for each thread that calls CUDA, and a call as the rules see it.

pub mod launches;
pub mod presence;
mod probed;
pub mod shortcuts;
pub mod stack;

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use launches::Launches;
use presence::Presence;
use shortcuts::Shortcuts;
use stack::Stack;

use crate::guard::order::Nearby;
use crate::report::{self, Details, Origin, Rule, Severity};
use crate::table::{Entry, Family};
use crate::vendor::locate::Callers;
use crate::vendor::{Call, Library, Status, driver};

/// What every call touches comes first.
#[repr(C)]
pub struct Thread {
    pub presence: Arc<Presence>,
    pub shortcuts: Shortcuts,
    pub stack: Stack,
    pub nearby: Nearby,
    pub launches: Launches,
    callers: RefCell<Callers>,
}

impl Thread {
    /// For the calling thread, whose stack was made `stack_padding` bytes larger than it asked.
    pub fn start(stack_padding: usize) -> Self {
        let stack = Stack::of_this_thread(stack_padding);
        Thread {
            presence: Presence::announce(),
            shortcuts: Shortcuts::new(stack.scarce()),
            stack,
            nearby: Nearby::default(),
            launches: Launches::default(),
            callers: RefCell::default(),
        }
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        self.presence.withdraw();
    }
}

/// An intercepted call, on the thread that makes it.
#[derive(Clone, Copy)]
pub struct Visit<'a> {
    pub call: &'a Call,
    pub thread: &'a Thread,
}

impl Visit<'_> {
    #[inline]
    pub fn origin(self) -> Origin {
        Origin {
            thread: self.thread.presence.tag,
            entry: self.call.entry,
            site: self.call.site(),
        }
    }

    /// Reports a finding about this call. Its repeats from the same site are folded.
    #[inline]
    pub fn raise(self, rule: Rule, severity: Severity, describe: impl FnOnce() -> Details) {
        report::raise(rule, severity, self.call.site(), describe);
    }

    /// The library that the caller means.
    #[inline]
    pub fn library(self) -> Option<&'static Library> {
        let Visit { call, thread } = self;
        let callers_own = || thread.callers.borrow_mut().library(call.entry, call.site());
        call.library.or_else(|| match call.entry.family {
            Family::Driver => Some(
                driver::loaded()
                    .or_else(|| callers_own().map(driver::adopt))?
                    .library,
            ),
            _ => callers_own(),
        })
    }

    /// Forwards the call with no rule applied.
    #[inline]
    pub fn forward(self) -> Status {
        self.library().map_or_else(
            || no_library(self.call),
            |library| self.call.forward(library),
        )
    }
}

/// Tells the user, once, that `entry` has nothing to be forwarded to.
pub fn say_library_is_missing(entry: &Entry) {
    static SAID: AtomicBool = AtomicBool::new(false);
    if !SAID.swap(true, Relaxed) {
        let library = match entry.family {
            Family::Blas => "cuBLAS library",
            Family::Runtime => "CUDA runtime",
            Family::Driver => "CUDA driver",
        };
        report::say(&format!(
            "{} was called, but the program has loaded no {library}; such calls return an error. \
             Link the program with NVIDIA's library too.",
            entry.name()
        ));
    }
}

#[cold]
pub fn no_library(call: &Call) -> Status {
    say_library_is_missing(call.entry);
    call.not_initialized()
}
