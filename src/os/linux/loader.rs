//! Looking at what the dynamic loader has loaded. Nothing here loads a library.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{mem, ptr, slice};

use libloading::os::unix::Library;

use crate::os::Module;

/// The C library's `dlsym`. Calling it by name would reach the shim's own.
pub fn real_dlsym() -> unsafe extern "C" fn(*mut c_void, *const c_char) -> *mut c_void {
    // The first glibc of each architecture; every later one keeps that version of the symbol.
    const FIRST_VERSION: &CStr = if cfg!(target_arch = "x86_64") {
        c"GLIBC_2.2.5"
    } else {
        c"GLIBC_2.17"
    };
    static ADDRESS: AtomicUsize = AtomicUsize::new(0);
    let mut address = ADDRESS.load(Relaxed);
    if address == 0 {
        // SAFETY: both strings end in NUL.
        address =
            unsafe { libc::dlvsym(libc::RTLD_NEXT, c"dlsym".as_ptr(), FIRST_VERSION.as_ptr()) }
                as usize;
        ADDRESS.store(address, Relaxed);
    }
    // SAFETY: the shim links against the library that defines dlsym, with this signature.
    unsafe { mem::transmute(address) }
}

fn symbol_in(scope: *mut c_void, name: &CStr) -> Option<usize> {
    // SAFETY: the scope is an open handle or RTLD_NEXT, and the name ends in NUL.
    let address = unsafe { real_dlsym()(scope, name.as_ptr()) };
    if address.is_null() {
        // SAFETY: takes no argument. The program must not find our failure in its next dlerror.
        unsafe { libc::dlerror() };
        return None;
    }
    Some(address as usize)
}

/// The definition that the shim's export of `name` hides from the global scope.
pub fn next_symbol(name: &CStr) -> Option<usize> {
    symbol_in(libc::RTLD_NEXT, name)
}

/// A reference to a loaded library, which keeps it loaded.
pub struct OpenModule(usize);

impl OpenModule {
    /// `None` for the main program.
    pub fn open(module: &Module) -> Option<Self> {
        let path = Some(&module.path).filter(|path| path.as_os_str() != PROGRAM)?;
        // SAFETY: RTLD_NOLOAD only takes a reference to what is already there.
        let library = unsafe { Library::open(Some(path), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
        Some(OpenModule(library.ok()?.into_raw() as usize))
    }

    /// Looks in the library, then in those that it depends on.
    pub fn symbol(&self, name: &CStr) -> Option<usize> {
        symbol_in(self.0 as *mut c_void, name)
    }
}

impl Drop for OpenModule {
    fn drop(&mut self) {
        // SAFETY: the handle came from `into_raw` and is closed once.
        drop(unsafe { Library::from_raw(self.0 as *mut c_void) });
    }
}

/// The loader gives the main program no name.
const PROGRAM: &str = "/proc/self/exe";

/// # Safety
/// `name` is null or a C string.
unsafe fn module_path(name: *const c_char) -> PathBuf {
    // SAFETY: the caller's promise.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) });
    match name.filter(|name| !name.is_empty()) {
        Some(name) => OsStr::from_bytes(name.to_bytes()).into(),
        None => PROGRAM.into(),
    }
}

/// In load order.
pub fn loaded_modules() -> Vec<Module> {
    find_modules(None)
}

pub fn module_at(address: usize) -> Option<Module> {
    find_modules(Some(address)).pop()
}

/// All of them, or the one that holds `address`.
fn find_modules(address: Option<usize>) -> Vec<Module> {
    type Search = (Option<usize>, Vec<Module>);
    unsafe extern "C" fn visit(
        info: *mut libc::dl_phdr_info,
        _: usize,
        search: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes one module, and hands back what we gave it.
        let (info, (address, modules)) = unsafe { (&*info, &mut *search.cast::<Search>()) };
        // SAFETY: the loader's own count of the module's program headers.
        let headers = unsafe { slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) };
        let bias = info.dlpi_addr as usize;
        let segments = headers
            .iter()
            .filter(|header| header.p_type == libc::PT_LOAD);
        let start = segments
            .clone()
            .map(|header| header.p_vaddr)
            .min()
            .unwrap_or(0);
        let end = segments
            .map(|header| header.p_vaddr + header.p_memsz)
            .max()
            .unwrap_or(0);
        let range = bias.wrapping_add(start as usize)..bias.wrapping_add(end as usize);
        if address.is_some_and(|address| !range.contains(&address)) {
            return 0;
        }
        // SAFETY: the loader's own name for the module.
        let path = unsafe { module_path(info.dlpi_name) };
        modules.push(Module { path, range, bias });
        address.is_some().into()
    }
    let mut search: Search = (address, Vec::new());
    // SAFETY: `visit` expects this pair, which outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    search.1
}

/// The file that holds the code at `address`, and the address within that file.
///
/// Unlike [`loaded_modules`], this takes only a lock that `fork` resets in the child.
pub fn file_address(address: usize) -> Option<(PathBuf, u64)> {
    #[repr(C)]
    struct LinkMap {
        bias: usize,
        name: *const c_char,
    }
    const RTLD_DL_LINKMAP: c_int = 2;
    let mut info = mem::MaybeUninit::uninit();
    let mut map = ptr::null_mut();
    // SAFETY: both outputs are writable; on success `map` is the loader's record of the module.
    let (path, bias) = unsafe {
        if libc::dladdr1(
            address as *const c_void,
            info.as_mut_ptr(),
            &mut map,
            RTLD_DL_LINKMAP,
        ) == 0
        {
            return None;
        }
        let map = map.cast::<LinkMap>().as_ref()?;
        (module_path(map.name), map.bias)
    };
    Some((
        path.canonicalize().unwrap_or(path),
        address.wrapping_sub(bias) as u64,
    ))
}

/// The exported function that holds `address`.
pub fn function_at(address: usize) -> Option<String> {
    let mut info = mem::MaybeUninit::uninit();
    // SAFETY: `info` is read only once filled in, and its name is null or a C string.
    unsafe {
        let name = (libc::dladdr(address as *const c_void, info.as_mut_ptr()) != 0)
            .then(|| info.assume_init().dli_sname)?;
        (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
    }
}
