//! Puts the library into a program and its children.

use std::env;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

pub const LIBRARY_NAME: &str = "libcuwarden.so";

/// `scratch` is a folder that lasts as long as the program.
pub fn inject(command: &mut Command, library: &Path, scratch: &Path) -> Result<()> {
    let mut library = library.to_owned();
    if has_separator(&library) {
        let link = scratch.join(LIBRARY_NAME);
        ensure!(
            !has_separator(&link),
            "LD_PRELOAD can't hold {library:?}; move it, or TMPDIR, to a path with no space or colon"
        );
        symlink(&library, &link)?;
        library = link;
    }
    // Earlier entries stay first: a sanitizer's runtime insists on that.
    let mut preload = env::var_os("LD_PRELOAD").unwrap_or_default();
    if !preload.is_empty() {
        preload.push(":");
    }
    preload.push(library);
    command.env("LD_PRELOAD", preload);
    Ok(())
}

/// The loader splits `LD_PRELOAD` at these, and has no quoting.
fn has_separator(path: &Path) -> bool {
    path.to_string_lossy().contains([' ', ':'])
}
