//! Where the trampolines arrive. A replacement knows its real DLL, and leaves the rules to the leader.

use std::ffi::c_char;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::stubs::{RELAYED, RELAYED_COUNT, Relayed, Returns};
use super::{leader, real};
use crate::exports::boundary::contain;
use crate::os;
use crate::table::Family;
use crate::vendor::{Frame, Status, blas, driver};

fn real_base() -> Option<usize> {
    // A DLL that is loaded this late would never be used.
    let may_load = !os::is_detaching();
    may_load.then(|| contain(real::get, || None).map(|real| real.base()))?
}

/// # Safety
/// Only for the `guard` trampoline.
pub unsafe extern "C" fn guarded(frame: Frame, code: u32) -> Status {
    // SAFETY: the stub that passed this code stands for that entry's function.
    unsafe { (leader::get().guard)(frame, code, real_base().unwrap_or(0)) }
}

/// Returns the function to jump to.
///
/// # Safety
/// Only for the `relay` trampoline.
pub unsafe extern "C" fn relayed(frame: Frame, code: u32) -> usize {
    static TARGETS: [AtomicUsize; RELAYED_COUNT] = [const { AtomicUsize::new(0) }; RELAYED_COUNT];
    let (function, target) = (&RELAYED[code as usize], &TARGETS[code as usize]);
    // The real DLL was loaded after the caller, and so has been detached before it.
    if os::is_detaching() && function.returns != Returns::Text {
        return match function.family {
            Family::Runtime => stand_in::<{ driver::DEINITIALIZED }>(function),
            _ => stand_in::<{ blas::NOT_INITIALIZED }>(function),
        };
    }
    if let Some(news) = function.news {
        // SAFETY: the news is of this call.
        unsafe { (leader::get().tell)(frame, news) };
    }
    if target.load(Relaxed) == 0 {
        target.store(resolve(function), Relaxed);
    }
    target.load(Relaxed)
}

#[cold]
fn resolve(function: &Relayed) -> usize {
    match (real_base(), function.family) {
        (None, Family::Blas) => stand_in::<{ blas::NOT_INITIALIZED }>(function),
        (None, _) => stand_in::<{ driver::NOT_INITIALIZED }>(function),
        // An older release of the same major version lacks some functions.
        (Some(_), family) => real::function(function.symbol).unwrap_or(match family {
            Family::Blas => stand_in::<{ blas::NOT_SUPPORTED }>(function),
            _ => stand_in::<{ driver::NOT_SUPPORTED }>(function),
        }),
    }
}

/// A function that fails with `STATUS`, or as nearly as it can.
fn stand_in<const STATUS: Status>(function: &Relayed) -> usize {
    extern "C" fn constant<const VALUE: Status>() -> isize {
        VALUE as isize
    }
    extern "C" fn text() -> *const c_char {
        c"NVIDIA's library is not available".as_ptr()
    }
    extern "C" fn untouched(output: usize) -> usize {
        output
    }
    let address = match function.returns {
        Returns::Status => constant::<STATUS> as *const (),
        Returns::Text => text as *const (),
        Returns::Struct => untouched as *const (),
        Returns::Other => constant::<0> as *const (),
    };
    address as usize
}
