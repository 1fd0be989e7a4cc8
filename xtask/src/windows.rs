//! `cargo xtask windows`: the launcher and the replacement DLLs.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::checkout;
use crate::wheels::{Library, MAJOR_VERSIONS, Os, Wheel};

pub const TARGET: &str = "x86_64-pc-windows-gnu";
pub const LAUNCHER: &str = "cuwarden.exe";
pub const COMPILER: &str = "x86_64-w64-mingw32-gcc";
/// What Rust's standard library needs.
const SYSTEM_LIBRARIES: [&str; 4] = ["-lntdll", "-luserenv", "-lws2_32", "-ldbghelp"];
/// The one name that a replacement adds to NVIDIA's.
pub const OWN_EXPORT: &str = "cuwarden_api";

pub fn run() -> Result<()> {
    let shell = checkout::shell()?;
    println!("{}", build(&shell)?.display());
    Ok(())
}

/// The DLLs that get a replacement.
pub fn replaced() -> impl Iterator<Item = Wheel> {
    let os = Os::Windows;
    [Library::Cublas, Library::Cudart]
        .into_iter()
        .flat_map(move |library| MAJOR_VERSIONS.map(|major| Wheel { library, major, os }))
}

/// Returns the folder that holds them all.
pub fn build(shell: &Shell) -> Result<PathBuf> {
    let built = checkout::target_dir().join(TARGET).join("release");
    let folder = shell.create_dir(checkout::target_dir().join("windows"))?;
    cmd!(
        shell,
        "cargo rustc --release --target {TARGET} --package cuwarden-shim --crate-type staticlib"
    )
    .run()?;
    let table = shell.read_file("tables/functions.tsv")?;
    for dll in replaced() {
        let name = dll.binary_name();
        let definition = built.join(&name).with_extension("def");
        shell.write_file(&definition, module_definition(&table, dll))?;
        let archive = built.join("libcuwarden.a");
        link(shell, &[&definition, &archive], &folder.join(name))?;
    }
    cmd!(
        shell,
        "cargo build --release --target {TARGET} --package cuwarden"
    )
    .run()?;
    shell.copy_file(built.join(LAUNCHER), &folder)?;
    Ok(folder)
}

fn link(shell: &Shell, inputs: &[&Path], dll: &Path) -> Result<()> {
    let options = "-Wl,--gc-sections,--strip-all,--no-insert-timestamp";
    let command = cmd!(shell, "{COMPILER} -shared -static {options} -o {dll}");
    Ok(command.args(inputs).args(SYSTEM_LIBRARIES).quiet().run()?)
}

/// Tells the linker which of the stubs this DLL exports.
fn module_definition(table: &str, dll: Wheel) -> String {
    let library = format!("{:?}", dll.library).to_lowercase();
    let is_in_dll = |versions: &str| versions.split(',').any(|one| one == dll.major.to_string());
    let mut text = format!("LIBRARY {}\nEXPORTS\n{OWN_EXPORT}\n", dll.binary_name());
    for line in table.lines() {
        if let [owner, symbol, _, versions, kinds, _] = line.split('\t').collect::<Vec<_>>()[..]
            && owner == library
            && is_in_dll(versions)
        {
            text += symbol;
            text += if kinds == "=" { " DATA\n" } else { "\n" };
        }
    }
    text
}
