//! The Windows zip: the launcher and the DLLs in one folder, which is how they find each other.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::licences;
use crate::checkout::{self, VERSION};
use crate::windows;

pub fn archive() -> Result<PathBuf> {
    let shell = checkout::shell()?;
    let built = windows::build(&shell)?;
    let name = format!("cuwarden-{VERSION}-x86_64-windows");
    let dist = shell.create_dir(checkout::target_dir().join("dist"))?;
    let archive = dist.join(format!("{name}.zip"));

    let mut zip = ZipWriter::new(File::create(&archive)?);
    let mut add = |path: &str, bytes: &[u8]| {
        zip.start_file(format!("{name}/{path}"), SimpleFileOptions::default())?;
        anyhow::Ok(zip.write_all(bytes)?)
    };
    let dlls = windows::replaced().map(|dll| dll.binary_name());
    for binary in dlls.chain([windows::LAUNCHER.into()]) {
        add(&binary, &shell.read_binary_file(built.join(&binary))?)?;
    }
    for text in ["LICENSE", "README.md", "include/cuwarden.h"] {
        add(text, &shell.read_binary_file(text)?)?;
    }
    for page in shell.read_dir("docs")? {
        let file_name = page.file_name().unwrap_or_default().display();
        add(
            &format!("docs/{file_name}"),
            &shell.read_binary_file(&page)?,
        )?;
    }
    let licences = licences::collect(&shell, windows::TARGET)?;
    add("THIRD-PARTY-LICENSES", licences.as_bytes())?;
    zip.finish()?;
    Ok(archive)
}
