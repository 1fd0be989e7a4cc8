//! The `cuwarden` command.

mod cli;
mod console;
mod doctor;
mod explain;
mod generate;
mod library;
mod os;
mod report;
mod run;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use cuwarden_format::Mode;

use crate::cli::Cli;
use crate::console::{OWN_FAILURE, reader_has_left, say};

fn main() -> ExitCode {
    match dispatch(Cli::parse()) {
        Ok(status) => status,
        Err(error) if reader_has_left(&error) => ExitCode::SUCCESS,
        Err(error) => {
            say(format_args!("{error:#}"));
            ExitCode::from(OWN_FAILURE)
        }
    }
}

fn dispatch(cli: Cli) -> Result<ExitCode> {
    match cli {
        Cli::Run(arguments) => return run::run(Mode::Repair, arguments),
        Cli::Check(arguments) => return run::run(Mode::Check, arguments),
        Cli::Doctor { program } => return doctor::run(&program),
        Cli::Report(arguments) => return report::run(arguments),
        #[cfg(windows)]
        Cli::Install { program } => os::install::install(&program, &library::locate()?)?,
        #[cfg(windows)]
        Cli::Uninstall { program } => os::install::uninstall(&program)?,
        Cli::Explain { rule } => explain::run(rule)?,
        Cli::Library => writeln!(io::stdout(), "{}", library::locate()?.display())?,
        Cli::Generate { what } => generate::run(what)?,
    }
    Ok(ExitCode::SUCCESS)
}
