//! The calling thread's record. It lives on the heap behind a thread-local with no destructor,
//! which still works in exit handlers and takes almost nothing from a small stack.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;

use super::boundary::contain;
use crate::guard::{ThreadRecord, fork};
use crate::os;

/// Rust reaches a library's thread-locals through a call to the loader. This one is read on every
/// call, so it uses the initial-exec model, which takes two instructions.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[inline(always)]
fn slot<'a>() -> &'a Cell<*mut ThreadRecord> {
    let address: *const Cell<*mut ThreadRecord>;
    // SAFETY: the address of the calling thread's copy of the zeroed word defined below.
    unsafe {
        std::arch::asm!(
            "mov {0}, fs:0",
            "add {0}, [rip + cuwarden_this_thread@GOTTPOFF]",
            out(reg) address,
            options(nostack, readonly),
        );
        &*address
    }
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
std::arch::global_asm!(
    ".pushsection .tbss, \"awT\", @nobits",
    ".balign 8",
    ".globl cuwarden_this_thread",
    ".hidden cuwarden_this_thread",
    "cuwarden_this_thread: .zero 8",
    ".popsection",
);

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
#[inline(always)]
fn slot<'a>() -> &'a Cell<*mut ThreadRecord> {
    thread_local!(static THREAD: Cell<*mut ThreadRecord> = const { Cell::new(ptr::null_mut()) });
    // SAFETY: with no destructor it lives as long as its thread, which the reference cannot leave.
    unsafe { &*THREAD.with(ptr::from_ref) }
}

/// The reference must not outlive the intercepted call.
#[inline]
pub fn existing<'a>() -> Option<&'a ThreadRecord> {
    // SAFETY: null, or a box that only this thread frees, and never during a call.
    unsafe { slot().get().as_ref() }
}

#[inline]
pub fn get<'a>() -> &'a ThreadRecord {
    existing().unwrap_or_else(start)
}

#[cold]
fn start<'a>() -> &'a ThreadRecord {
    #[cfg(unix)]
    let padding = super::thread_creation::padding();
    #[cfg(windows)]
    let padding = 0;
    let thread = Box::leak(Box::new(ThreadRecord::start(padding)));
    slot().set(thread);
    os::at_thread_end(end);
    thread
}

/// A later destructor that calls CUDA starts a new record, and the system calls this again.
unsafe extern "C" fn end(_: *mut c_void) {
    let thread = slot().replace(ptr::null_mut());
    if !thread.is_null() && fork::stage() != fork::Stage::InChild {
        // SAFETY: it came from `start`, and the thread is in no call.
        let thread = unsafe { Box::from_raw(thread) };
        contain(|| fork::while_starting(|_| drop(thread)), || ());
    }
}
