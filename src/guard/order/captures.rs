//! The graph captures in progress.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::{end_era, is_partly_unseen};
use crate::guard::sync::Mutex;
use crate::report::Trace;

/// Read-locked while the shim does something that a starting capture or a dying stream would
/// turn into an error.
static STREAM_CHANGES: RwLock<()> = RwLock::new(());

/// The holder may be waiting for the device, and the device for the thread that wants the lock.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

pub type Steady = RwLockReadGuard<'static, ()>;

/// While this lives, no stream starts capturing or is destroyed.
pub fn hold_streams_steady() -> Steady {
    STREAM_CHANGES.read()
}

/// To be held while starting a capture or destroying a stream.
pub fn change_streams() -> Option<RwLockWriteGuard<'static, ()>> {
    STREAM_CHANGES.try_write_for(LONGEST_WAIT)
}

/// For what can as well be done another time.
pub fn change_streams_if_free() -> Option<RwLockWriteGuard<'static, ()>> {
    STREAM_CHANGES.try_write()
}

#[derive(Clone)]
pub struct Running {
    pub stream_serial: usize,
    pub mode: i32,
    pub began: Trace,
}

/// Those of one context.
#[derive(Default)]
pub struct Captures {
    are_running: AtomicBool,
    running: Mutex<Vec<Running>>,
}

impl Captures {
    #[inline]
    pub fn are_running(&self) -> bool {
        self.are_running.load(Relaxed)
    }

    #[inline]
    pub fn may_be_running(&self) -> bool {
        self.are_running() || is_partly_unseen()
    }

    pub fn find(&self, wanted: impl Fn(&Running) -> bool) -> Option<Running> {
        self.running
            .lock()
            .iter()
            .find(|capture| wanted(capture))
            .cloned()
    }

    pub fn begin(&self, capture: Running) {
        self.edit(|running| running.push(capture));
        end_era();
    }

    /// Takes back the latest [`Self::begin`] on that stream, which may have been capturing before it.
    pub fn retract(&self, stream_serial: usize) {
        self.edit(|running| {
            let is_its = |capture: &Running| capture.stream_serial == stream_serial;
            if let Some(position) = running.iter().rposition(is_its) {
                running.remove(position);
            }
        });
    }

    /// Whether a capture has begun on that stream, or is about to.
    pub fn has_begun_on(&self, stream_serial: usize) -> bool {
        let is_its = |capture: &Running| capture.stream_serial == stream_serial;
        self.are_running() && self.running.lock().iter().any(is_its)
    }

    pub fn end(&self, stream_serial: usize) {
        self.edit(|running| running.retain(|capture| capture.stream_serial != stream_serial));
    }

    pub(super) fn clear(&self) {
        self.edit(Vec::clear);
    }

    fn edit(&self, change: impl FnOnce(&mut Vec<Running>)) {
        let mut running = self.running.lock();
        change(&mut running);
        self.are_running.store(!running.is_empty(), Relaxed);
    }
}
