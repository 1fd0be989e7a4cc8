//! `cargo xtask docs`: the pages of the manual that the launcher generates.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::checkout;

pub fn run() -> Result<()> {
    let shell = checkout::shell()?;
    Ok(shell.write_file("docs/rules.md", generate(&shell, "rules")?)?)
}

/// The output of `cuwarden generate WHAT`.
pub fn generate(shell: &Shell, what: &str) -> Result<String> {
    let text = cmd!(
        shell,
        "cargo run --quiet --package cuwarden -- generate {what}"
    )
    .read()?;
    Ok(text + "\n")
}
