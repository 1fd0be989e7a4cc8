//! Looking at what the loader has loaded, and loading the real DLLs.

use std::ffi::{CStr, OsString};
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::{mem, ptr};

use cuwarden_pe::{Image, dlls};
use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};
use windows_sys::Win32::Foundation::{FreeLibrary, HMODULE};
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleFileNameW,
    GetModuleHandleExW, GetProcAddress,
};
use windows_sys::Win32::System::ProcessStatus::{
    K32EnumProcessModules, K32GetModuleInformation, MODULEINFO,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use crate::os::Module;

/// An import names its DLL, so no export hides another.
pub fn next_symbol(_name: &CStr) -> Option<usize> {
    None
}

/// A reference to a loaded DLL, which keeps it loaded.
pub struct OpenModule(usize);

impl OpenModule {
    /// `None` for a replacement, which must never be taken for the real library.
    pub fn open(module: &Module) -> Option<Self> {
        OpenModule::containing(module.range.start, 0).filter(|open| open.mark().is_none())
    }

    fn containing(address: usize, flags: u32) -> Option<Self> {
        let flags = flags | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
        let mut handle = ptr::null_mut();
        // SAFETY: with that flag the address is only compared.
        let is_found = unsafe { GetModuleHandleExW(flags, address as *const u16, &mut handle) };
        (is_found != 0).then(|| OpenModule(handle as usize))
    }

    /// `path` is absolute: by its bare name, a replacement would load itself.
    pub fn load(path: &Path) -> Result<Self, libloading::Error> {
        // SAFETY: the program asked for this library, and so for what its initializers do.
        let load = |flags| unsafe { Library::load_with_flags(path, flags) };
        // The flag looks for its dependencies in its own folder, in place of the program's.
        let library = load(LOAD_WITH_ALTERED_SEARCH_PATH).or_else(|_| load(0))?;
        Ok(OpenModule(library.into_raw() as usize))
    }

    pub fn base(&self) -> usize {
        self.0
    }

    /// Looks in this DLL only.
    pub fn export(&self, name: &CStr) -> Option<usize> {
        // SAFETY: the module is loaded, and the name ends in NUL.
        unsafe { GetProcAddress(self.0 as HMODULE, name.as_ptr().cast()) }
            .map(|function| function as usize)
    }

    fn mark(&self) -> Option<usize> {
        self.export(dlls::MARK)
    }

    /// Looks in the DLL, then in those that it imports.
    pub fn symbol(&self, name: &CStr) -> Option<usize> {
        // A missing function of the DLL's own is asked for at every call, so that has to be quick.
        let may_be_imported = name.to_bytes().starts_with(b"cublasLt");
        self.export(name)
            .or_else(|| may_be_imported.then(|| self.export_of_dependency(name))?)
    }

    fn export_of_dependency(&self, name: &CStr) -> Option<usize> {
        let imported = Image::open(&path_of(self.0)?).ok()?.imported_dlls();
        let is_imported = |module: &Module| {
            imported
                .iter()
                .any(|dll| dll.eq_ignore_ascii_case(module.file_name()))
        };
        let mut modules = loaded_modules().into_iter().filter(is_imported);
        modules.find_map(|module| OpenModule::open(&module)?.export(name))
    }
}

impl Drop for OpenModule {
    fn drop(&mut self) {
        // SAFETY: gives back the one reference that this holds.
        unsafe { FreeLibrary(self.0 as HMODULE) };
    }
}

/// Keeps the module that holds `address` loaded until the process ends.
pub fn pin(address: usize) {
    OpenModule::containing(address, GET_MODULE_HANDLE_EX_FLAG_PIN);
}

/// The address of `cuwarden_api` in each loaded replacement.
pub fn replacement_marks() -> impl Iterator<Item = usize> {
    let modules = loaded_modules().into_iter();
    modules.filter_map(|module| OpenModule::containing(module.range.start, 0)?.mark())
}

/// Whether a replacement has been loaded under this name.
pub fn is_replaced(dll: &str) -> bool {
    let mut modules = replacement_marks().filter_map(Module::containing);
    modules.any(|module| module.file_name().eq_ignore_ascii_case(dll))
}

fn path_of(base: usize) -> Option<PathBuf> {
    const LONGEST_PATH: usize = 32768;
    let mut path = vec![0; LONGEST_PATH];
    // SAFETY: the pointer and length describe `path`. A module that has gone gives zero.
    let length =
        unsafe { GetModuleFileNameW(base as HMODULE, path.as_mut_ptr(), LONGEST_PATH as u32) };
    (length != 0).then(|| OsString::from_wide(&path[..length as usize]).into())
}

fn describe(base: usize) -> Option<Module> {
    let mut info = MODULEINFO::default();
    let size = size_of_val(&info) as u32;
    // SAFETY: the pointer and size describe `info`. A module that has gone gives zero.
    let is_known =
        unsafe { K32GetModuleInformation(GetCurrentProcess(), base as HMODULE, &mut info, size) };
    Some(Module {
        path: path_of(base).filter(|_| is_known != 0)?,
        range: base..base + info.SizeOfImage as usize,
        bias: base,
    })
}

/// In load order.
pub fn loaded_modules() -> Vec<Module> {
    let mut handles: Vec<HMODULE> = Vec::new();
    loop {
        let (room, mut needed) = (mem::size_of_val(&*handles) as u32, 0);
        // SAFETY: the pointer and size describe `handles`.
        unsafe {
            K32EnumProcessModules(GetCurrentProcess(), handles.as_mut_ptr(), room, &mut needed)
        };
        handles.resize(needed as usize / size_of::<HMODULE>(), ptr::null_mut());
        if needed <= room {
            let bases = handles.into_iter().map(|handle| handle as usize);
            return bases.filter_map(describe).collect();
        }
    }
}

pub fn module_at(address: usize) -> Option<Module> {
    let mut modules = loaded_modules().into_iter();
    modules.find(|module| module.range.contains(&address))
}

/// The file that holds the code at `address`, and the address within that file.
pub fn file_address(address: usize) -> Option<(PathBuf, u64)> {
    let base = OpenModule::containing(address, 0)?.base();
    let path = path_of(base)?;
    // The loader overwrites the base in the header that is in memory.
    let preferred = Image::open(&path).map_or(0, |image| image.preferred_base());
    Some((path, preferred + (address - base) as u64))
}

/// Windows programs carry no symbol table.
pub fn functions_named(
    _module: &Module,
    _is_sign: impl Fn(&[u8]) -> bool,
    _candidates: impl Fn(usize) -> bool,
    _wanted: impl Fn(&[u8]) -> bool,
) -> Option<Vec<usize>> {
    None
}

/// An export table has no sizes, so the nearest name is usually another function's.
pub fn function_at(_address: usize) -> Option<String> {
    None
}
