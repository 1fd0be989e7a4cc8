//! The first replacement to be attached applies the rules for all, so that a process has one state
//! and one report. It is also the last to be detached.

use std::ffi::{CStr, c_void};
use std::mem::transmute;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::*};

use windows_sys::Win32::System::SystemServices::{DLL_PROCESS_ATTACH, DLL_PROCESS_DETACH};

use super::stubs::News;
use crate::exports::api::{API, CuwardenApi};
use crate::exports::boundary::{after_panic, contain};
use crate::exports::this_thread;
use crate::guard::{self, detach};
use crate::os;
use crate::table::ENTRIES;
use crate::vendor::{Call, Frame, Route, Status, kernels, locate};

/// A hash of the table of entries.
const FINGERPRINT: u64 = include!(concat!(env!("OUT_DIR"), "/fingerprint.rs"));

/// What `cuwarden_api` points to: the public part, then what only other replacements use.
#[repr(C)]
pub struct Leader {
    api: CuwardenApi,
    /// Replacements from builds that number their stubs differently each go their own way.
    fingerprint: u64,
    /// Takes a call, its entry's index, and the base of the real DLL or zero.
    pub guard: unsafe extern "C" fn(Frame, u32, usize) -> Status,
    pub tell: unsafe extern "C" fn(Frame, News),
}

static OWN: Leader = Leader {
    api: API,
    fingerprint: FINGERPRINT,
    guard,
    tell,
};

/// Null until this DLL is attached.
static CHOSEN: AtomicPtr<Leader> = AtomicPtr::new(ptr::null_mut());

#[inline]
pub fn get() -> &'static Leader {
    // SAFETY: null, or a static of a pinned DLL.
    unsafe { CHOSEN.load(Acquire).as_ref() }.unwrap_or(&OWN)
}

pub fn api() -> *const CuwardenApi {
    CHOSEN.load(Acquire).cast()
}

/// The loader attaches one DLL at a time, so no two can both find none.
fn find_attached() -> Option<&'static Leader> {
    os::replacement_marks().find_map(|mark| {
        // SAFETY: `cuwarden_api` returns null or a pinned DLL's `Leader`. What follows the public
        // part is read only if that DLL has this one's version.
        unsafe {
            let api = transmute::<usize, extern "C" fn() -> *const CuwardenApi>(mark)();
            let version = CStr::from_ptr(api.as_ref()?.version);
            let is_same_release = version == CStr::from_ptr(API.version);
            is_same_release
                .then(|| &*api.cast::<Leader>())
                .filter(|leader| leader.fingerprint == FINGERPRINT)
        }
    })
}

#[unsafe(no_mangle)]
extern "system" fn DllMain(module: *mut c_void, reason: u32, _: *mut c_void) -> i32 {
    match reason {
        DLL_PROCESS_ATTACH => {
            // Other replacements and thread destructors point into it.
            os::pin(module as usize);
            let leader = contain(find_attached, || None).unwrap_or(&OWN);
            CHOSEN.store(ptr::from_ref(leader).cast_mut(), Release);
        }
        // A DLL is not told the exit status.
        DLL_PROCESS_DETACH if os::is_detaching() => {
            contain(|| guard::finish(0, detach::look_at_killed_threads()), || ())
        }
        _ => {}
    }
    1
}

unsafe extern "C" fn guard(frame: Frame, index: u32, real_base: usize) -> Status {
    let entry = &ENTRIES[index as usize];
    let find = || locate::containing(entry.family, real_base).map(|(_, library)| library);
    let library = (real_base != 0).then(|| contain(find, || None)).flatten();
    // SAFETY: the replacement passes on a call to this entry's function.
    let call = unsafe { Call::new(entry, Route::Export, library, frame) };
    match library {
        Some(_) => contain(
            || guard::intercept(&call, this_thread::get),
            || after_panic(&call),
        ),
        None if os::is_detaching() => {
            contain(|| detach::late_call(&call), || call.not_initialized())
        }
        None => call.not_initialized(),
    }
}

unsafe extern "C" fn tell(frame: Frame, news: News) {
    // SAFETY: the first four arguments are in registers, which the trampoline saved.
    let [first, second, _, fourth] =
        [0, 1, 2, 3].map(|position| unsafe { frame.argument(position) });
    let note = || match news {
        News::UndeclaredCall => {
            guard::note_undeclared_call(first);
        }
        // SAFETY: these are the file, the host stub and the name, which lasts as long as the file.
        News::KernelRegistered => unsafe { kernels::register(first, second, fourth as _) },
        News::KernelsUnregistered => kernels::unregister(first),
    };
    contain(note, || ());
}
