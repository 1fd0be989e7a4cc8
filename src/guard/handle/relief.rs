//! Giving back the device memory that the shim can do without.

use std::sync::Arc;

use super::disposal::free_due;
use super::{recycling, registry};
use crate::guard::order::Context;
use crate::guard::thread::Thread;

/// Frees the real handles and buffers in `context` that the shim can do without, and says whether
/// there were any.
pub fn release_spares(context: &Arc<Context>) -> bool {
    recycling::empty(context);
    for handle in registry::all_live() {
        if handle.is_in(context) {
            handle.discard_lanes(handle.shared.remove_idle_lanes());
            handle.spares.discard();
        }
    }
    free_due()
}

/// The program has run out of device memory. True if it is worth another try.
pub fn give_memory_back(thread: &Thread) -> bool {
    thread
        .nearby
        .current_context()
        .is_some_and(|context| release_spares(&context))
}

/// The program is about to look at free memory, and must find what it destroyed gone.
pub fn empty_recycled(thread: &Thread) {
    if let Some(context) = recycling::has_idle()
        .then(|| thread.nearby.current_context())
        .flatten()
    {
        recycling::empty(&context);
        free_due();
    }
}
