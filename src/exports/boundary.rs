//! The boundary that no panic crosses.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::vendor::{Call, Status};

/// Runs `body`, or `instead` if that panics.
pub fn contain<T>(body: impl FnOnce() -> T, instead: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| instead())
}

/// A fault in the shim must not become one in the program, so the call still happens, once.
#[cold]
pub fn after_panic(call: &Call) -> Status {
    let forward = || call.find_library().map(|library| call.forward(library));
    call.returned()
        .or_else(|| contain(forward, || None))
        .unwrap_or(call.not_initialized())
}
