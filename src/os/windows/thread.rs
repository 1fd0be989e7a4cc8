use std::ffi::c_void;
use std::ops::Range;
use std::{ptr, slice};

use corosensei::stack::{DefaultStack, Stack};
use once_cell::race::OnceBox;
use windows_sys::Win32::Foundation::{CloseHandle, LocalFree};
use windows_sys::Win32::Globalization::lstrlenW;
use windows_sys::Win32::System::Memory::{MEM_COMMIT, PAGE_READWRITE, VirtualAlloc};
use windows_sys::Win32::System::Threading::{
    FlsAlloc, FlsSetValue, GetCurrentThreadId, GetCurrentThreadStackLimits, GetThreadDescription,
    OpenThread, THREAD_QUERY_LIMITED_INFORMATION,
};

use super::process::is_detaching;

/// The number that debuggers show.
pub fn thread_id() -> u64 {
    // SAFETY: takes no argument.
    unsafe { GetCurrentThreadId() }.into()
}

/// The start of the calling thread's name, padded with NUL.
pub fn own_thread_name() -> [u8; 16] {
    let mut padded = [0u8; 16];
    let name = thread_name(thread_id()).unwrap_or_default();
    let length = name.len().min(padded.len() - 1);
    padded[..length].copy_from_slice(&name.as_bytes()[..length]);
    padded
}

/// `None` once the thread has ended.
pub fn thread_name(id: u64) -> Option<String> {
    let mut text = ptr::null_mut();
    // SAFETY: on success `text` is a string that ends in NUL and is ours to free.
    unsafe {
        let thread = OpenThread(THREAD_QUERY_LIMITED_INFORMATION, 0, id as u32);
        if thread.is_null() {
            return None;
        }
        let is_described = GetThreadDescription(thread, &mut text) >= 0;
        CloseHandle(thread);
        is_described.then(|| {
            let name = String::from_utf16_lossy(slice::from_raw_parts(text, lstrlenW(text) as _));
            LocalFree(text.cast());
            name
        })
    }
}

/// The calling thread's stack.
pub fn stack_range() -> Range<usize> {
    let (mut start, mut end) = (0, 0);
    // SAFETY: both outputs are writable.
    unsafe { GetCurrentThreadStackLimits(&mut start, &mut end) };
    start..end
}

/// A stack whose top `size` bytes can be read. Left alone, Windows would map them page by page.
pub fn mapped_stack(size: usize) -> Option<DefaultStack> {
    let mut stack = DefaultStack::new(size).ok()?;
    let lowest = stack.base().get() - size;
    // SAFETY: the range is part of what the stack has reserved.
    let mapped = unsafe { VirtualAlloc(lowest as *const c_void, size, MEM_COMMIT, PAGE_READWRITE) };
    stack.update_teb_fields(lowest, stack.teb_fields().GuaranteedStackBytes);
    (!mapped.is_null()).then_some(stack)
}

type Ending = unsafe extern "C" fn(*mut c_void);

/// Has `ending` called as the calling thread ends, without the loader's lock. It is not called
/// for a thread that calls `exit`.
pub fn at_thread_end(ending: Ending) {
    unsafe extern "system" fn run(ending: *const c_void) {
        if !is_detaching() {
            // SAFETY: the slot holds only such functions, in a DLL that never unloads.
            unsafe { std::mem::transmute::<*const c_void, Ending>(ending)(ptr::null_mut()) };
        }
    }
    static SLOT: OnceBox<u32> = OnceBox::new();
    // SAFETY: `run` suits the value. If there was no slot to be had, setting it merely fails.
    unsafe {
        let slot = SLOT.get_or_init(|| Box::new(FlsAlloc(Some(run))));
        FlsSetValue(*slot, ending as *const c_void);
    }
}
