//! `cuwarden report`: merges reports, and writes them in other forms.

mod json;
mod lines;
mod merge;
mod sarif;
mod site;
mod suppress;
mod text;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use anyhow::Result;
use cuwarden_format::Suppressions;

use crate::cli::{ReportArguments, ReportFormat};
use crate::console::{reader_has_left, say};

pub use merge::{Merged, Merger};
pub use text::brief;

pub fn run(arguments: ReportArguments) -> Result<ExitCode> {
    let loaded = arguments.suppressions.as_deref().map(Suppressions::load);
    let (suppressions, problems) = loaded.unwrap_or_default();
    problems.iter().for_each(say);
    let mut merger = Merger::new(suppressions)?;
    for file in &arguments.files {
        merger.read(file)?;
    }
    let merged = merger.finish()?;
    match write(&merged, &arguments) {
        Err(error) if !reader_has_left(&error) => Err(error),
        _ if merged.tally.fails() => Ok(arguments.exitcode.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}

fn write(merged: &Merged, arguments: &ReportArguments) -> Result<()> {
    let colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    let out = &mut BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let findings = merged.findings(arguments.notes || arguments.format == ReportFormat::Json);
    match arguments.format {
        ReportFormat::Text => text::write(out, findings, &merged.tally, colour)?,
        ReportFormat::Json => json::write(out, findings, &merged.tally)?,
        ReportFormat::Sarif => sarif::write(out, findings, &arguments.source_root)?,
        ReportFormat::Suppressions => suppress::write(out, findings)?,
    }
    Ok(out.flush()?)
}
