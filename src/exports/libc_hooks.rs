//! Start-up, exit and fork, as glibc does them.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::transmute;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::boundary::contain;
use super::this_thread;
use crate::guard::exit::{self, Handler};
use crate::guard::{self, ThreadRecord, fork};
use crate::os;
use crate::vendor::locate;

/// glibc passes the exit status as well. A thread that is cancelled unwinds through it.
type ExitFunction = unsafe extern "C-unwind" fn(*mut c_void, c_int);

thread_local!(static IS_FINALIZING: Cell<bool> = const { Cell::new(false) });

/// The next definition of a function that the shim hooks. These run before any constructor.
pub fn next(cache: &AtomicUsize, name: &CStr) -> usize {
    if cache.load(Relaxed) == 0 {
        cache.store(os::next_symbol(name).unwrap_or(0), Relaxed);
    }
    cache.load(Relaxed)
}

struct Registered {
    function: ExitFunction,
    argument: *mut c_void,
    registrar: *mut c_void,
}

/// Wraps every exit handler: whose it is matters only at exit, and only if CUDA has been used.
#[unsafe(no_mangle)]
unsafe extern "C" fn __cxa_atexit(
    function: ExitFunction,
    argument: *mut c_void,
    registrar: *mut c_void,
) -> c_int {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    // SAFETY: glibc defines the function with this signature. The record is freed by `run_handler`.
    unsafe {
        let register = transmute::<
            usize,
            unsafe extern "C" fn(ExitFunction, *mut c_void, *mut c_void) -> c_int,
        >(next(&NEXT, c"__cxa_atexit"));
        let record = libc::malloc(size_of::<Registered>()).cast::<Registered>();
        if record.is_null() {
            return register(function, argument, registrar);
        }
        exit::note_registration(function as usize);
        record.write(Registered {
            function,
            argument,
            registrar,
        });
        register(run_handler, record.cast(), registrar)
    }
}

unsafe extern "C-unwind" fn run_handler(record: *mut c_void, status: c_int) {
    // SAFETY: `__cxa_atexit` made the record, and glibc runs each handler once.
    let Registered {
        function,
        argument,
        registrar,
    } = unsafe {
        let registered = record.cast::<Registered>().read();
        libc::free(record);
        registered
    };
    let handler = Handler {
        function: function as usize,
        registrar: registrar as usize,
        is_finalizing: IS_FINALIZING.get(),
    };
    // The program's handler runs outside the panic boundary, which must not catch its exceptions.
    if contain(|| exit::before_handler(handler), || true) {
        // SAFETY: the call that the program registered.
        unsafe { function(argument, status) };
        contain(exit::after_handler, || ());
    }
}

/// Runs one library's handlers, on `dlclose` and at the very end of `exit`.
#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn __cxa_finalize(registrar: *mut c_void) {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    let was_finalizing = IS_FINALIZING.replace(true);
    // SAFETY: glibc defines the function with this signature.
    unsafe {
        transmute::<usize, unsafe extern "C-unwind" fn(*mut c_void)>(next(&NEXT, c"__cxa_finalize"))(
            registrar,
        )
    };
    IS_FINALIZING.set(was_finalizing);
    locate::note_unload();
    // The same site may come to be in another library, which means another CUDA.
    guard::end_era();
}

/// Without this, GCC's ASan refuses to run when another library is preloaded ahead of it.
#[unsafe(no_mangle)]
extern "C" fn __asan_default_options() -> *const c_char {
    c"verify_asan_link_order=0".as_ptr()
}

#[used]
#[unsafe(link_section = ".init_array")]
static START: extern "C" fn() = {
    unsafe extern "C" {
        fn on_exit(function: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }
    extern "C" fn finish(status: c_int, _: *mut c_void) {
        contain(
            || {
                guard::finish(
                    status,
                    this_thread::existing().is_some_and(ThreadRecord::is_inside_call),
                )
            },
            || (),
        );
    }
    extern "C" fn in_child() {
        fork::note_fork();
    }
    extern "C" fn start() {
        // SAFETY: the library never unloads. Registered before `main`, `finish` runs after every
        // handler and destructor.
        unsafe {
            on_exit(finish, ptr::null_mut());
            libc::pthread_atfork(None, None, Some(in_child));
        }
    }
    start
};

/// The loader finalizes a preloaded library before those that the program links.
#[used]
#[unsafe(link_section = ".fini_array")]
static STOP: extern "C" fn() = {
    extern "C" fn stop() {
        exit::note_beginning();
    }
    stop
};
