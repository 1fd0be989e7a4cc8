//! Makes a program and its children find the replacements before NVIDIA's DLLs.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use cuwarden_pe::dlls;

use crate::console::say;

pub fn inject(command: &mut Command, library: &Path, _scratch: &Path) -> Result<()> {
    let program = which::which(command.get_program()).unwrap_or_default();
    let shipped = dlls::REPLACED
        .into_iter()
        .filter_map(|dll| ahead_of_path(&program, dll));
    for dll in shipped.filter(|dll| dlls::is_real(dll)) {
        say(format_args!(
            "Windows will load {0} in place of cuwarden's DLL; run `cuwarden install \"{1}\"`",
            dll.display(),
            folder_of(&dll).display(),
        ));
    }
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = [folder_of(library).to_owned()].into_iter();
    let path = env::join_paths(folders.chain(env::split_paths(&path)));
    command.env(
        "PATH",
        path.context("cannot put cuwarden's folder on PATH")?,
    );
    Ok(())
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// The file of that name in a folder that Windows searches before `PATH`.
pub fn ahead_of_path(program: &Path, dll: &str) -> Option<PathBuf> {
    let windows = env::var_os("SystemRoot").map(PathBuf::from);
    let folders = [
        program.parent().map(Path::to_owned),
        windows.as_ref().map(|windows| windows.join("System32")),
        windows,
        env::current_dir().ok(),
    ];
    let mut files = folders.into_iter().flatten().map(|folder| folder.join(dll));
    files.find(|file| file.is_file())
}
