//! The DLL of NVIDIA's that this one replaces.

use std::error::Error;
use std::ffi::CStr;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cuwarden_pe::dlls;
use once_cell::race::OnceBox;

use crate::os::{Module, OpenModule};
use crate::report;

/// Loads it at the first call, which `DllMain` is no place for. Takes no lock, since that call may
/// come from another DLL's constructor, under the loader's.
#[inline]
pub fn get() -> Option<&'static OpenModule> {
    static REAL: OnceBox<Option<OpenModule>> = OnceBox::new();
    REAL.get_or_init(|| Box::new(crate::os::on_roomy_stack(load_or_complain)))
        .as_ref()
}

pub fn function(name: &CStr) -> Option<usize> {
    get()?.export(name)
}

fn load_or_complain() -> Option<OpenModule> {
    static COMPLAINED: AtomicBool = AtomicBool::new(false);
    let complain = |problem: &String| {
        if !COMPLAINED.swap(true, Relaxed) {
            report::say(problem);
        }
    };
    load(&Module::this()?.path).inspect_err(complain).ok()
}

fn load(own: &Path) -> Result<OpenModule, String> {
    let candidates = dlls::candidates(own, report::options().library_dir.as_deref());
    let path = dlls::first_real(&candidates).ok_or_else(|| not_found(own, &candidates))?;
    OpenModule::load(path).map_err(|error| {
        format!(
            "cannot load {}, so its calls return an error: {}. The DLLs that it needs, such as \
             cublasLt, belong beside it or on PATH.",
            path.display(),
            error.source().unwrap_or(&error),
        )
    })
}

fn not_found(own: &Path, candidates: &[PathBuf]) -> String {
    let mut folders = Vec::new();
    for folder in candidates.iter().filter_map(|path| path.parent()) {
        let folder = folder.display().to_string();
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    let name = Path::new(own.file_name().unwrap_or_default());
    format!(
        "NVIDIA's {} was not found, so its calls return an error. Put it beside {} as {}, or set \
         CUWARDEN_OPTIONS=library_dir=FOLDER, CUDA_PATH or PATH. Looked in: {}",
        name.display(),
        own.display(),
        dlls::renamed(name).display(),
        folders.join("; "),
    )
}
