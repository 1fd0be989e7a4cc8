//! Where the trampolines arrive.

use super::boundary::{after_panic, contain};
use super::{lookup, stubs, this_thread};
use crate::guard;
use crate::table::Role;
use crate::vendor::{Arrival, Call, Frame, SUCCESS, Status, blas};

/// # Safety
/// Only for the `guard` trampoline.
#[inline(always)]
pub unsafe extern "C" fn guarded(frame: Frame, code: u32) -> Status {
    // SAFETY: the frame and the code are the trampoline's own.
    unsafe {
        match this_thread::existing()
            .and_then(|record| record.take_shortcut(Arrival::new(frame, code)))
        {
            Some(SUCCESS) => SUCCESS,
            failure => the_long_way(frame, code, failure),
        }
    }
}

/// `failure` is the call's status if it has been made already, by a shortcut.
#[inline(never)]
unsafe fn the_long_way(frame: Frame, code: u32, failure: Option<Status>) -> Status {
    let (entry, route, library) = stubs::decode(code);
    // SAFETY: the stub that passed this code stands for this entry's function.
    let call = unsafe { Call::new(entry, route, library, frame) };
    if let Some(status) = failure {
        contain(|| this_thread::get().note_failure(&call, status), || ());
        return status;
    }
    let intercept = || match entry.role {
        Role::Lookup => lookup::get_proc_address(&call),
        _ => guard::intercept(&call, this_thread::get),
    };
    contain(intercept, || after_panic(&call))
}

/// Returns the function to jump to.
///
/// # Safety
/// Only for the `relay` trampoline.
pub unsafe extern "C" fn relayed(frame: Frame, code: u32) -> usize {
    extern "C" fn not_initialized() -> Status {
        blas::NOT_INITIALIZED
    }
    // SAFETY: the first two arguments are in registers, which the trampoline saved.
    let (first, second) = unsafe { (frame.argument(0), frame.argument(1)) };
    if code == stubs::DLSYM {
        // SAFETY: these are dlsym's arguments.
        return unsafe { lookup::route_dlsym(first as _, second as _, frame.return_address()) };
    }
    let (entry, route, _) = stubs::decode(code);
    let find = || {
        guard::library_for_undeclared(entry, first, frame.return_address())?.function(entry, route)
    };
    contain(find, || None).unwrap_or_else(|| {
        guard::say_library_is_missing(entry);
        not_initialized as *const () as usize
    })
}
