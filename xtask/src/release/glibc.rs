//! Builds for the oldest glibc of the distributions that CUDA 12 supports, and checks the result.

use std::env::consts::ARCH;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use object::Object;
use object::read::elf::ElfFile64;
use xshell::{Shell, cmd};

use crate::checkout;

const OLDEST: [u32; 3] = [2, 28, 0];
const TOOLS: [&str; 2] = ["cargo-zigbuild==0.24.1", "ziglang==0.17.1"];

/// Returns the folder that holds the launcher and the library.
pub fn build_for_oldest(shell: &Shell, arch: &str) -> Result<PathBuf> {
    let tools = checkout::target_dir()
        .join("tools")
        .join(TOOLS.join("-").replace("==", "-"));
    let (zigbuild, zig) = (tools.join("bin/cargo-zigbuild"), tools.join("ziglang/zig"));
    if !(zigbuild.exists() && zig.exists()) {
        cmd!(
            shell,
            "pip install --quiet --upgrade --only-binary=:all: --target {tools} {TOOLS...}"
        )
        .run()
        .context("a release needs pip, to fetch zig as its linker")?;
    }
    let target = format!("{arch}-unknown-linux-gnu");
    let versioned = format!("{target}.{}.{}", OLDEST[0], OLDEST[1]);
    let _zig = shell.push_env("CARGO_ZIGBUILD_ZIG_PATH", zig);
    let flags = ["--release", "--locked", "--target", &versioned];
    cmd!(shell, "{zigbuild} zigbuild {flags...} --package cuwarden").run()?;
    let unwinder = system_unwinder(shell, arch)?;
    cmd!(
        shell,
        "{zigbuild} rustc {flags...} --package cuwarden-shim -- -Clink-arg={unwinder}"
    )
    .run()?;

    let built = checkout::target_dir().join(target).join("release");
    check_shares_unwinder(&built.join("libcuwarden.so"))?;
    Ok(built)
}

/// zig would link an unwinder of its own, which crashes when the program's unwinder passes through
/// the library's frames, as `pthread_exit` or an exception in an exit handler does.
fn system_unwinder(shell: &Shell, arch: &str) -> Result<String> {
    let compiler = if arch == ARCH {
        "cc".to_owned()
    } else {
        format!("{arch}-linux-gnu-gcc")
    };
    Ok(cmd!(shell, "{compiler} -print-file-name=libgcc_s.so.1").read()?)
}

fn check_shares_unwinder(library: &Path) -> Result<()> {
    let bytes = fs::read(library)?;
    let file = object::File::parse(&*bytes)?;
    ensure!(
        file.imports()?
            .flatten()
            .any(|import| import.name().name() == Some(b"_Unwind_GetIPInfo")),
        "{} has an unwinder of its own, in place of libgcc_s",
        library.display()
    );
    Ok(())
}

/// Fails if the file asks for a symbol version that the oldest glibc lacks.
pub fn check(binary: &Path) -> Result<()> {
    let bytes = fs::read(binary)?;
    let file: ElfFile64 = ElfFile64::parse(&*bytes)?;
    let (endian, sections) = (file.endian(), file.elf_section_table());
    let (libraries, link) = sections
        .gnu_verneed(endian, &*bytes)?
        .context("no symbol versions")?;
    let strings = sections.strings(endian, &*bytes, link)?;
    for library in libraries {
        for version in library?.1 {
            let name = str::from_utf8(version?.name(endian, strings)?)?;
            ensure!(is_old_enough(name), "{} needs {name}", binary.display());
        }
    }
    Ok(())
}

fn is_old_enough(symbol_version: &str) -> bool {
    symbol_version.strip_prefix("GLIBC_").is_none_or(|number| {
        let parts: Result<Vec<u32>, _> = number.split('.').map(str::parse).collect();
        parts.is_ok_and(|parts| parts[..] <= OLDEST[..])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        assert!(
            ["GLIBC_2.2.5", "GLIBC_2.9", "GLIBC_2.28", "GCC_3.0"]
                .into_iter()
                .all(is_old_enough)
        );
        assert!(
            !["GLIBC_2.29", "GLIBC_ABI_DT_RELR", "GLIBC_PRIVATE"]
                .into_iter()
                .any(is_old_enough)
        );
    }
}
