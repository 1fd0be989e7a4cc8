//! `cuwarden run` and `cuwarden check`.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result, anyhow, ensure};
use cuwarden_format::{
    Escaped, FINDINGS_EXIT_CODE, JOURNAL_VARIABLE, Mode, OPTIONS_VARIABLE, Options, Process,
    Suppressions, expand_path,
};

use crate::cli::RunArguments;
use crate::console::{OWN_FAILURE, say};
use crate::report::{self, Merged, Merger};
use crate::{library, os};

const CANNOT_EXECUTE: u8 = 126;
const NOT_FOUND: u8 = 127;

pub fn run(mode: Mode, arguments: RunArguments) -> Result<ExitCode> {
    let options = options(mode, &arguments)?;
    let scratch = tempfile::Builder::new().prefix("cuwarden-").tempdir();
    let scratch = scratch.context("cannot make a temporary folder; check TMPDIR")?;
    let journal = scratch.path().join("journal.jsonl");
    File::create(&journal).context("cannot write to the temporary folder; check TMPDIR")?;

    let program = &arguments.command[0];
    let mut command = Command::new(program);
    command
        .args(&arguments.command[1..])
        .env(OPTIONS_VARIABLE, options.to_string())
        .env(JOURNAL_VARIABLE, &journal);
    os::inject(&mut command, &library::locate()?, scratch.path())?;
    let status = match os::supervise(command) {
        Ok(status) => status,
        Err(error) => return Ok(failed_to_start(program, &error)),
    };

    let merged = read_journal(&journal);
    if let Err(error) = hand_to_outer_launcher(&journal) {
        say(format_args!(
            "cannot pass findings to the outer cuwarden: {error}"
        ));
    }
    // Dying by the program's signal would skip destructors.
    drop(scratch);
    match merged {
        Ok(merged) => conclude(program, status, &merged, &options),
        Err(error) if mode == Mode::Check => Err(error),
        Err(error) => {
            say(format_args!("no summary: {error:#}"));
            Ok(os::pass_on(status))
        }
    }
}

fn read_journal(journal: &Path) -> Result<Merged> {
    let mut merger = Merger::new(Suppressions::default())?;
    merger.read(journal)?;
    merger.finish()
}

/// `CUWARDEN_OPTIONS` with the command line laid over it.
fn options(mode: Mode, arguments: &RunArguments) -> Result<Options> {
    let (inherited, problems) = Options::from_environment();
    problems.iter().for_each(say);
    let report = arguments.report.clone().or(inherited.report);
    if let Some(template) = arguments.report.as_deref() {
        check_template(template)?;
    }
    let suppressions = arguments.suppressions.clone().or(inherited.suppressions);
    // Paths are made absolute, because children may change directory.
    let options = Options {
        mode,
        report: report.map(absolute_template).transpose()?,
        suppressions: suppressions.map(path::absolute).transpose()?,
        exitcode: arguments.exitcode.or(inherited.exitcode),
        halt_on_error: arguments.halt_on_error || inherited.halt_on_error,
        sync_launches: arguments.sync_launches || inherited.sync_launches,
        max_lanes: arguments.max_lanes.map_or(inherited.max_lanes, usize::from),
        verbosity: arguments.verbosity.unwrap_or(inherited.verbosity),
        library_dir: inherited.library_dir.map(path::absolute).transpose()?,
    };
    ensure!(
        Options::parse(&options.to_string()).0 == options,
        "{OPTIONS_VARIABLE} can't hold a path that is not UTF-8 or has both kinds of quote: {options}"
    );
    Ok(options)
}

fn check_template(template: &Path) -> Result<()> {
    // The variable of a %q may be set only further down, by mpirun for one.
    if !template.to_string_lossy().contains("%q{") {
        expand_path(template, &Process::default()).map_err(|problem| anyhow!(problem))?;
    }
    Ok(())
}

fn absolute_template(template: PathBuf) -> Result<PathBuf> {
    // A leading variable may itself hold an absolute path.
    if template.to_string_lossy().starts_with("%q{") || template.is_absolute() {
        return Ok(template);
    }
    let folder = env::current_dir().context("cannot find the current folder")?;
    let escaped = folder.to_str().map(|folder| folder.replace('%', "%%"));
    Ok(escaped
        .map(PathBuf::from)
        .unwrap_or_default()
        .join(template))
}

fn failed_to_start(program: &OsStr, error: &io::Error) -> ExitCode {
    say(format_args!("cannot run {program:?}: {error}"));
    if error.kind() != io::ErrorKind::NotFound {
        return CANNOT_EXECUTE.into();
    }
    let path = Path::new(program);
    if path.is_file() && path.file_name() == Some(program) {
        say(format_args!(
            "it is in this folder: write ./{}",
            path.display()
        ));
    }
    NOT_FOUND.into()
}

/// Lets `cuwarden check -- ctest` see tests that run under a launcher of their own.
fn hand_to_outer_launcher(journal: &Path) -> io::Result<()> {
    let Some(outer) = env::var_os(JOURNAL_VARIABLE) else {
        return Ok(());
    };
    // One write, so that other processes' lines don't land in the middle of these.
    let mut outer = File::options().append(true).open(outer)?;
    outer.write_all(&fs::read(journal)?)
}

fn conclude(
    program: &OsStr,
    status: ExitStatus,
    merged: &Merged,
    options: &Options,
) -> Result<ExitCode> {
    let name = program.to_string_lossy();
    let name = Escaped(&name);
    let checking = options.mode == Mode::Check;
    let talkative = options.verbosity > 0;
    if talkative && status.code().is_none() {
        say(format_args!("{name} was ended by {status}"));
    }
    if talkative && merged.saw_cuda {
        say(report::brief(merged, options.verbosity > 1)?);
    }
    if !merged.saw_cuda && (talkative || checking) {
        say(format_args!(
            "no CUDA call was intercepted, so nothing was checked; `cuwarden doctor {name}` may say why"
        ));
    }

    Ok(match options.exitcode {
        code if checking && merged.tally.fails() => code.unwrap_or(FINDINGS_EXIT_CODE).into(),
        _ if !status.success() => os::pass_on(status),
        Some(code) if merged.tally.fails() => code.into(),
        _ if checking && !merged.saw_cuda => OWN_FAILURE.into(),
        _ => ExitCode::SUCCESS,
    })
}
