//! `cuwarden install` and `cuwarden uninstall`, for a program that ships NVIDIA's DLLs.
//!
//! A real DLL is only ever renamed, and never onto another, so it has one of its two names at
//! every moment. Either command can follow an interrupted one.

use std::io::{self, Write};
use std::os::windows::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};
use std::{fs, iter};

use anyhow::{Context, Result, ensure};
use cuwarden_pe::{Image, dlls};
use windows_sys::Win32::Storage::FileSystem::{MOVEFILE_WRITE_THROUGH, MoveFileExW};

use super::search::folder_of;

/// The names that one DLL has in the program's folder.
struct Place {
    name: &'static str,
    dll: PathBuf,
    renamed: PathBuf,
    /// Where the replacement is written before it gets its name.
    partial: PathBuf,
    /// The DLL's own name is taken by something other than a replacement.
    is_occupied: bool,
}

impl Place {
    fn look(folder: &Path, name: &'static str) -> Result<Self> {
        let dll = folder.join(name);
        let is_occupied = match Image::open(&dll) {
            Ok(image) => !dlls::is_replacement(&image),
            Err(error) if error.kind() == io::ErrorKind::NotFound => false,
            Err(error) => return Err(error).context(format!("cannot use {}", dll.display())),
        };
        let renamed = dlls::renamed(&dll);
        ensure!(
            !(is_occupied && renamed.try_exists()?),
            "{} and {} are both NVIDIA's; delete the one that the program should not use",
            dll.display(),
            renamed.display()
        );
        Ok(Place {
            name,
            partial: dll.with_extension("partial"),
            dll,
            renamed,
            is_occupied,
        })
    }

    fn install(&self, replacement: &Path) -> io::Result<()> {
        fs::copy(replacement, &self.partial)?;
        fs::File::options()
            .write(true)
            .open(&self.partial)?
            .sync_all()?;
        if self.is_occupied {
            rename_unless_taken(&self.dll, &self.renamed)?;
        }
        rename_over_replacement(&self.partial, &self.dll)
    }
}

/// Looks at them all before anything is changed. `target` is a program or its folder.
fn places(target: &Path) -> Result<Vec<Place>> {
    let target = path::absolute(target)?;
    let kind =
        fs::metadata(&target).with_context(|| format!("cannot find {}", target.display()))?;
    let folder = if kind.is_dir() {
        &target
    } else {
        folder_of(&target)
    };
    let places = dlls::REPLACED.map(|name| Place::look(folder, name));
    places.into_iter().collect()
}

const ADVICE: &str = "close the program, and check that you may write to its folder";

/// `library` is one of cuwarden's DLLs.
pub fn install(target: &Path, library: &Path) -> Result<()> {
    let mut places = places(target)?;
    places.retain(|place| place.is_occupied || place.renamed.exists());
    ensure!(
        !places.is_empty(),
        "{} comes with no cuBLAS or CUDA runtime DLL to replace; use `cuwarden run`",
        target.display()
    );
    for place in places {
        let (dll, renamed) = (place.dll.display(), place.renamed.display());
        let installed = place.install(&library.with_file_name(place.name));
        installed.with_context(|| format!("cannot replace {dll}; {ADVICE}"))?;
        writeln!(io::stdout(), "replaced {dll}; NVIDIA's is {renamed}")?;
    }
    Ok(())
}

pub fn uninstall(target: &Path) -> Result<()> {
    let mut restored_any = false;
    for place in places(target)? {
        let dll = place.dll.display();
        if place.partial.exists() {
            fs::remove_file(&place.partial)?;
        }
        if place.renamed.exists() {
            rename_over_replacement(&place.renamed, &place.dll)
                .with_context(|| format!("cannot restore {dll}; {ADVICE}"))?;
            writeln!(io::stdout(), "restored {dll}")?;
            restored_any = true;
        }
    }
    if !restored_any {
        writeln!(io::stdout(), "there is nothing to restore")?;
    }
    Ok(())
}

/// Looks again, and overwrites nothing: another command may be at work in the same folder.
fn rename_over_replacement(from: &Path, to: &Path) -> io::Result<()> {
    if Image::open(to).is_ok_and(|image| dlls::is_replacement(&image)) {
        fs::remove_file(to)?;
    }
    rename_unless_taken(from, to)
}

fn rename_unless_taken(from: &Path, to: &Path) -> io::Result<()> {
    let [from, to] = [from, to].map(|path| {
        let letters = path.as_os_str().encode_wide();
        letters.chain(iter::once(0)).collect::<Vec<_>>()
    });
    // SAFETY: both strings end in NUL.
    match unsafe { MoveFileExW(from.as_ptr(), to.as_ptr(), MOVEFILE_WRITE_THROUGH) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
