//! A CUDA context, from its start until it is reset or destroyed.

use std::collections::VecDeque;
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::captures::{Captures, hold_streams_steady};
use super::clock::{Moment, end_era};
use super::{Kind, Stream, is_partly_unseen};
use crate::guard::map::{self, Map};
use crate::guard::sync::Mutex;
use crate::report::Trace;
use crate::vendor::driver::{CurrentContext, Driver, LEGACY_STREAM};

static CONTEXTS: Map<Arc<Context>> = map::new();
static GREEN: Map<()> = map::new();

pub struct Context {
    pub driver: &'static Driver,
    pub raw: usize,
    /// Tells a reset that went unseen.
    #[cfg(windows)]
    pub id: u64,
    pub device: c_int,
    /// A green context shares its device's primary one, and ends without saying which it was.
    pub is_green: bool,
    pub reads_pageable_memory: bool,
    ended_by: OnceLock<Trace>,
    pub has_faulted: AtomicBool,
    /// All work up to then has finished.
    pub finished: Moment,
    /// Likewise for the legacy stream and those that it waits for.
    pub(super) blocking_finished: Moment,
    pub(super) legacy_used: Moment,
    /// The host may have learnt more than the shim: from a copy, a host function or an unknown event.
    pub host_informed: Moment,
    /// Something may have ordered earlier work before later in a way that is not followed.
    pub unseen_order: Moment,
    pub captures: Captures,
    /// Streams that the program has destroyed and the shim has not yet, oldest first.
    pub quarantine: Mutex<VecDeque<Arc<Stream>>>,
    legacy: Mutex<Option<Arc<Stream>>>,
    idle_events: Mutex<Vec<usize>>,
    /// The private streams of threads that have ended.
    pub(super) left_streams: Mutex<Vec<usize>>,
}

impl Context {
    /// `raw` is current on the calling thread.
    pub(super) fn adopt_current(driver: &'static Driver, raw: usize) -> Option<Arc<Context>> {
        if let Some(known) = Context::known(raw) {
            return Some(known);
        }
        let device = driver.current_device()?;
        #[cfg(windows)]
        if driver.is_current_context_green() {
            Context::note_green(raw);
        }
        let context = Context {
            driver,
            raw,
            // Without one, the shim might go on using events and streams that a reset had freed.
            #[cfg(windows)]
            id: driver.context_id(raw)?,
            device,
            is_green: GREEN.contains_key(&raw),
            reads_pageable_memory: driver.reads_pageable_memory(device),
            ended_by: OnceLock::new(),
            has_faulted: AtomicBool::new(false),
            finished: Moment::default(),
            blocking_finished: Moment::default(),
            legacy_used: Moment::default(),
            host_informed: Moment::default(),
            unseen_order: Moment::default(),
            captures: Captures::default(),
            quarantine: Mutex::default(),
            legacy: Mutex::default(),
            idle_events: Mutex::default(),
            left_streams: Mutex::default(),
        };
        Some(
            CONTEXTS
                .entry(raw)
                .or_insert_with(|| Arc::new(context))
                .clone(),
        )
    }

    pub fn known(raw: usize) -> Option<Arc<Context>> {
        CONTEXTS.get(&raw).map(|context| context.clone())
    }

    pub fn note_green(raw: usize) {
        GREEN.insert(raw, ());
    }

    /// The address of a green context that has ended may be reused.
    pub fn forget_green() {
        CONTEXTS.retain(|_, context| !context.is_green);
        end_era();
    }

    #[inline]
    pub fn ended_by(&self) -> Option<&Trace> {
        self.ended_by.get()
    }

    #[inline]
    pub fn is_alive(&self) -> bool {
        self.ended_by().is_none()
    }

    /// Everything in the context has gone with it, what the shim made included.
    pub fn end(&self, by: Trace) {
        CONTEXTS.remove(&self.raw);
        self.ended_by.get_or_init(|| by);
        end_era();
        self.captures.clear();
        for stream in std::mem::take(&mut *self.quarantine.lock()) {
            stream.unregister();
        }
        if is_partly_unseen() {
            // Their addresses may come back as new streams, unseen.
            Stream::forget_all(|stream| !stream.context.is_alive());
        }
        if let Some(legacy) = self.legacy.lock().take() {
            legacy.forget_waits();
        }
    }

    pub fn legacy_stream(self: &Arc<Self>) -> Arc<Stream> {
        let new = || Stream::new(LEGACY_STREAM, Kind::Legacy, self.clone(), None);
        self.legacy.lock().get_or_insert_with(new).clone()
    }

    /// Waits for the work that a destroyed stream still holds, if the shim is keeping it alive.
    pub fn finish_quarantined(&self, stream: &Arc<Stream>) {
        let _steady = hold_streams_steady();
        if self
            .quarantine
            .lock()
            .iter()
            .any(|kept| Arc::ptr_eq(kept, stream))
            && !stream.is_blocked()
        {
            self.driver.wait_for_stream(stream.raw);
        }
    }

    #[inline]
    pub fn is_current(&self) -> bool {
        self.driver.current_context() == self.raw
    }

    pub fn as_current(&self) -> Option<CurrentContext> {
        self.driver.as_current(self.raw)
    }

    pub fn make_current_for<T>(&self, body: impl FnOnce() -> T) -> T {
        self.driver.within(self.raw, body)
    }

    /// One of the shim's streams with no work left: an ended thread's may still wait for the host.
    pub(super) fn take_stream(&self) -> Option<usize> {
        self.make_current_for(|| {
            let mut busy = Vec::new();
            let idle = loop {
                // One at a time, or other threads would find none and make more.
                let left = self.left_streams.lock().pop();
                match left {
                    Some(raw) if self.driver.is_stream_busy(raw) => busy.push(raw),
                    idle => break idle,
                }
            };
            self.left_streams.lock().append(&mut busy);
            idle.or_else(|| self.driver.create_stream())
        })
    }

    pub fn borrow_event(self: &Arc<Self>) -> Option<Event> {
        let idle = self.idle_events.lock().pop();
        let raw = idle.or_else(|| self.make_current_for(|| self.driver.create_event()))?;
        Some(Event {
            raw,
            context: self.clone(),
        })
    }

    /// Whether a fault is being seen for the first time.
    pub fn note_fault(&self) -> bool {
        !self.has_faulted.swap(true, Relaxed)
    }
}

/// One of the shim's own events; it goes back to its context when dropped.
pub struct Event {
    pub raw: usize,
    context: Arc<Context>,
}

impl Drop for Event {
    fn drop(&mut self) {
        self.context.idle_events.lock().push(self.raw);
    }
}
