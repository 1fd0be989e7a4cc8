//! `cargo xtask test-dlls`: the replacements against NVIDIA's own DLLs, under Wine.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use xshell::cmd;

use crate::checkout;
use crate::table::exports;
use crate::wheels::Wheels;
use crate::windows::{self, COMPILER, OWN_EXPORT};
use crate::wine::{Wine, windows_path};

pub fn run(wheels: Wheels) -> Result<()> {
    let shell = checkout::shell()?;
    let replacements = windows::build(&shell)?;
    let wine = Wine::start(&shell)?;
    let scratch = shell.create_temp_dir()?;
    let asker = scratch.path().join("answers.exe");
    cmd!(
        shell,
        "{COMPILER} -Wall -Wextra -Werror c_tests/cases/windows/answers.c -o {asker}"
    )
    .run()?;

    for dll in windows::replaced() {
        let name = dll.binary_name();
        let real = wheels.unpacked(dll)?.join(dll.binary());
        let replacement = replacements.join(&name);
        let count = compare_exports(&real, &replacement)?;

        let ask = |path: &Path| {
            let mut command = wine.command(&asker);
            command.arg(windows_path(path));
            wine.run(command.env("WINEPATH", windows_path(&real.with_file_name(""))))
        };
        let (direct, guarded) = (ask(&real)?, ask(&replacement)?);
        ensure!(direct.status == Some(0), "{name}: {}", direct.stderr);
        ensure!(
            (guarded.status, &guarded.stdout, &guarded.stderr)
                == (direct.status, &direct.stdout, &direct.stderr),
            "{name} answers:\n{}{}\nbut its replacement ({:?}):\n{}{}",
            direct.stdout,
            direct.stderr,
            guarded.status,
            guarded.stdout,
            guarded.stderr,
        );
        let answers = direct.stdout.lines().count();
        println!("{name}: the same {count} exports and {answers} answers");
    }
    Ok(())
}

fn compare_exports(real: &Path, replacement: &Path) -> Result<usize> {
    let read = |dll| -> Result<BTreeSet<_>> {
        let exports = exports::read(dll)?.into_iter();
        Ok(exports.map(|one| (one.symbol, one.is_datum)).collect())
    };
    let (theirs, ours) = (read(real)?, read(replacement)?);
    let different: Vec<_> = theirs.symmetric_difference(&ours).collect();
    ensure!(
        different == [&(OWN_EXPORT.to_owned(), false)],
        "{} and NVIDIA's DLL differ in these exports: {different:?}",
        replacement.display()
    );
    Ok(theirs.len())
}
