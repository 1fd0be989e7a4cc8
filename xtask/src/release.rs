//! `cargo xtask release`: an archive that unpacks into a prefix such as /usr/local.

mod glibc;
mod licences;
mod windows;

use std::env::consts::ARCH;
use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::checkout::{self, VERSION};
use crate::docs;

#[derive(clap::Args)]
pub struct Options {
    /// The processor to build for; another than this machine's needs its Rust target and GCC
    #[arg(long, default_value = ARCH, value_parser = ["x86_64", "aarch64"])]
    arch: String,
    /// Build the Windows zip instead; needs its Rust target and MinGW-w64
    #[arg(long, conflicts_with = "arch")]
    windows: bool,
}

pub fn run(options: Options) -> Result<()> {
    let archive = if options.windows {
        windows::archive()
    } else {
        archive(&options.arch)
    };
    println!("{}", archive?.display());
    Ok(())
}

/// Builds the archive, which holds one folder, and returns its path.
pub fn archive(arch: &str) -> Result<PathBuf> {
    let shell = checkout::shell()?;
    let built = glibc::build_for_oldest(&shell, arch)?;

    let dist = checkout::target_dir().join("dist");
    let name = format!("cuwarden-{VERSION}-{arch}-linux");
    let prefix = dist.join(&name);
    shell.remove_path(&prefix)?;
    for (binary, folder) in [("cuwarden", "bin"), ("libcuwarden.so", "lib")] {
        glibc::check(&built.join(binary))?;
        shell.copy_file(built.join(binary), shell.create_dir(prefix.join(folder))?)?;
    }
    add_text_files(&shell, &prefix, arch)?;

    let archive = dist.join(format!("{name}.tar.gz"));
    cmd!(
        shell,
        "tar --sort=name --owner=0 --group=0 --numeric-owner -czf {archive} -C {dist} {name}"
    )
    .run()?;
    Ok(archive)
}

fn add_text_files(shell: &Shell, prefix: &Path, arch: &str) -> Result<()> {
    shell.copy_file(
        "include/cuwarden.h",
        shell.create_dir(prefix.join("include"))?,
    )?;
    for (templates, folder) in [
        ("packaging/cmake", "lib/cmake/cuwarden"),
        ("packaging/pkgconfig", "lib/pkgconfig"),
    ] {
        for template in shell.read_dir(templates)? {
            let text = shell.read_file(&template)?.replace("@VERSION@", VERSION);
            let name = template.file_name().unwrap_or_default();
            shell.write_file(prefix.join(folder).join(name), text)?;
        }
    }
    for (what, path) in [
        ("man", "share/man/man1/cuwarden.1"),
        ("bash", "share/bash-completion/completions/cuwarden"),
        ("zsh", "share/zsh/site-functions/_cuwarden"),
        ("fish", "share/fish/vendor_completions.d/cuwarden.fish"),
    ] {
        shell.write_file(prefix.join(path), docs::generate(shell, what)?)?;
    }
    let manual = shell.create_dir(prefix.join("share/doc/cuwarden"))?;
    cmd!(shell, "cp -R LICENSE README.md docs {manual}").run()?;
    shell.write_file(
        manual.join("THIRD-PARTY-LICENSES"),
        licences::collect(shell, &format!("{arch}-unknown-linux-gnu"))?,
    )?;
    Ok(())
}
