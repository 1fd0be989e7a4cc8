//! The DLLs that cuwarden replaces on Windows, and where it looks for NVIDIA's.

use std::env;
use std::ffi::CStr;
use std::path::{Path, PathBuf};

use crate::Image;

pub const REPLACED: [&str; 6] = [
    "cublas64_11.dll",
    "cublas64_12.dll",
    "cublas64_13.dll",
    "cudart64_110.dll",
    "cudart64_12.dll",
    "cudart64_13.dll",
];

pub const DRIVER: &str = "nvcuda.dll";

/// The one export that tells a replacement from the real DLL.
pub const MARK: &CStr = c"cuwarden_api";

/// What NVIDIA's DLL is called when a replacement has taken its name.
pub fn renamed(dll: &Path) -> PathBuf {
    dll.with_extension("real.dll")
}

/// Every file that may be the real DLL behind the one at `replacement`, best first.
pub fn candidates(replacement: &Path, library_dir: Option<&Path>) -> Vec<PathBuf> {
    let name = replacement.file_name().unwrap_or_default();
    let toolkit = env::var_os("CUDA_PATH").map(|root| Path::new(&root).join("bin"));
    let path = env::var_os("PATH").unwrap_or_default();
    // CUDA 13 moved its DLLs down a level.
    let installed = toolkit
        .into_iter()
        .flat_map(|bin| [bin.join("x64"), bin])
        .chain(env::split_paths(&path))
        // A relative folder would let the current one supply the DLL.
        .filter(|folder| folder.is_absolute());
    let folders = library_dir
        .and_then(|folder| std::path::absolute(folder).ok())
        .into_iter()
        .chain(replacement.parent().map(Path::to_owned))
        .chain(installed);
    folders
        .flat_map(|folder| [renamed(&folder.join(name)), folder.join(name)])
        .collect()
}

pub fn is_replacement(image: &Image) -> bool {
    image.exports(MARK.to_bytes())
}

/// Whether the file is a 64-bit DLL and no replacement.
pub fn is_real(dll: &Path) -> bool {
    Image::open(dll).is_ok_and(|image| !is_replacement(&image))
}

pub fn first_real(candidates: &[PathBuf]) -> Option<&PathBuf> {
    candidates.iter().find(|path| is_real(path))
}
