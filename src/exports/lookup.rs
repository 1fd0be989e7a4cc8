//! Functions that programs fetch at run time. Every CUDA runtime, static or shared, gets
//! `cuGetProcAddress` from `dlsym`, and all else from that.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::transmute;
use std::ptr;

use cudarc::driver::sys::CUdriverProcAddress_flags::*;

use super::boundary::contain;
use super::stubs;
use super::trampoline::{self, jump_with_code};
use crate::os::{self, Module};
use crate::table::{Entry, Family, Role};
use crate::vendor::{Call, Route, SUCCESS, Status, driver, locate};

/// What `dlsym` returns depends on who calls it, so this jumps to it rather than calling it.
#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn dlsym() {
    jump_with_code!(trampoline::relay, stubs::DLSYM)
}

/// The function that is to answer a `dlsym` call.
///
/// # Safety
/// `name` is a C string.
pub unsafe fn route_dlsym(scope: *mut c_void, name: *const c_char, caller: usize) -> usize {
    let real = os::real_dlsym() as usize;
    // A sanitizer gets here before its own `strlen` works, so other names are let go without one.
    // SAFETY: the second byte is read only if the first is not the end.
    if scope == libc::RTLD_NEXT || unsafe { *name as u8 != b'c' || *name.add(1) as u8 != b'u' } {
        return real;
    }
    // SAFETY: the caller's promise.
    let Some(entry) = Entry::named(unsafe { CStr::from_ptr(name) }) else {
        return real;
    };
    if contain(|| is_always_nested(entry, caller), || false) {
        return real;
    }
    if scope != libc::RTLD_DEFAULT || contain(|| is_only_ours(entry), || false) {
        return listed_dlsym as *const () as usize;
    }
    real
}

/// Whether no real library stands behind the shim's export.
fn is_only_ours(entry: &Entry) -> bool {
    locate::for_caller(entry, None).is_none_or(|library| library.symbol(entry.symbol).is_none())
}

/// `dlsym` for a name in the table, where the answer does not depend on the caller.
unsafe extern "C" fn listed_dlsym(scope: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: the program's own arguments.
    let (found, entry) = unsafe {
        (
            os::real_dlsym()(scope, name) as usize,
            Entry::named(CStr::from_ptr(name)),
        )
    };
    let Some(entry) = entry.filter(|_| found != 0) else {
        return ptr::null_mut();
    };
    let answer = || {
        if Module::this().is_some_and(|shim| shim.range.contains(&found)) {
            // A program that probes for CUDA must not find it in the shim. This also sets `dlerror`.
            return if is_only_ours(entry) {
                // SAFETY: the name is a C string.
                unsafe { os::real_dlsym()(libc::RTLD_NEXT, name) as usize }
            } else {
                found
            };
        }
        // What a runtime does is seen when it reaches the driver.
        let is_guarded = entry.family != Family::Runtime;
        is_guarded
            .then(|| substitute(entry, found))
            .flatten()
            .unwrap_or(found)
    };
    contain(answer, || found) as *mut c_void
}

fn substitute(entry: &Entry, real: usize) -> Option<usize> {
    let (number, library) =
        locate::is_real(entry.family, real).then(|| locate::containing(entry.family, real))??;
    if entry.family == Family::Driver && !ptr::eq(driver::adopt(library).library, library) {
        return None;
    }
    library.stand_in_for(entry, real);
    Some(stubs::substitute(entry, number))
}

/// cuBLAS makes several driver calls inside each of its own, which has had the rules applied.
/// The frequent ones are left direct. Programs also call cuBLASLt themselves, so its launches count.
fn is_always_nested(entry: &Entry, caller: usize) -> bool {
    let library = match entry.role {
        Role::Plain if entry.stream.is_some() => "libcublas",
        Role::EventRecord | Role::EventWait | Role::StreamWaitEvent => "libcublas",
        Role::Launch(_) => "libcublas.so",
        _ => return false,
    };
    Module::containing(caller).is_some_and(|module| module.file_name().starts_with(library))
}

/// `cuGetProcAddress`, either version.
#[cold]
#[inline(never)]
pub fn get_proc_address(call: &Call) -> Status {
    let Some(driver) = driver::find() else {
        return call.not_initialized();
    };
    let status = call.forward(driver.library);
    let (name, found) = (
        call.argument(0) as *const c_char,
        if status == SUCCESS { call.output(1) } else { 0 },
    );
    let Some(real) = driver
        .library
        .function(call.entry, Route::Substitute)
        .filter(|_| found != 0)
    else {
        return status;
    };
    // SAFETY: the first version has the same signature, less the last argument.
    let real = unsafe {
        transmute::<
            usize,
            unsafe extern "C" fn(*const c_char, &mut usize, c_int, u64, usize) -> Status,
        >(real)
    };

    // One name has several signatures. Rather than guess which this is, ask for each that the
    // table knows, and compare. Where two are one function, the plain one comes first.
    let is_found = |variant: &&Entry| {
        let flags = if variant.per_thread {
            CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
        } else {
            CU_GET_PROC_ADDRESS_LEGACY_STREAM
        };
        let mut address = 0;
        variant.lookup_version <= call.argument(2) as c_int
            // SAFETY: the real function has just accepted this name.
            && unsafe { real(name, &mut address, variant.lookup_version, flags as u64, 0) } == SUCCESS
            && address == found
    };
    // SAFETY: as above.
    let variant = Entry::variants(unsafe { CStr::from_ptr(name) }).find(is_found);
    let variant = variant.filter(|variant| !is_always_nested(variant, call.site()));
    if let Some(stub) = variant.and_then(|variant| substitute(variant, found)) {
        call.set_output(1, stub);
    }
    status
}
