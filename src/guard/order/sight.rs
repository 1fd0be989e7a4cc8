//! Whether the shim sees all of the program's CUDA calls. On Linux it always does.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_PARTLY_UNSEEN: AtomicBool = AtomicBool::new(false);

/// If so, any stream may be waiting, capturing or destroyed without the shim's knowledge.
#[inline]
pub fn is_partly_unseen() -> bool {
    cfg!(windows) && IS_PARTLY_UNSEEN.load(Relaxed)
}

#[cfg(windows)]
pub fn note_partly_unseen() {
    IS_PARTLY_UNSEEN.store(true, Relaxed);
}
