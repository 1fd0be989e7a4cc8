//! Where findings go: standard error, the report and the launcher's journal.

use std::fs::OpenOptions;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::UNIX_EPOCH;
use std::{env, path, process};

use cuwarden_format::{
    Finding, JOURNAL_VARIABLE, Options, Process, Record, Severity, Tally, expand_path,
};

use crate::os;

pub struct Sink {
    pub process: Process,
    verbosity: u8,
    report: Option<Result<PathBuf, String>>,
    journal: Option<PathBuf>,
    has_report_failed: AtomicBool,
}

/// Opens the file each time, since the program may close any descriptor; and writes once, so
/// that lines of several threads and processes stay whole.
fn append(path: &Path, line: &str, may_create: bool) -> io::Result<()> {
    os::without_cancellation(|| {
        let mut file = OpenOptions::new()
            .create(may_create)
            .append(true)
            .open(path)?;
        file.write_all(line.as_bytes())
    })
}

impl Sink {
    pub fn new(options: &Options) -> Self {
        let process = Process {
            pid: process::id(),
            host: os::host_name(),
            program: env::current_exe()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            started: UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64,
        };
        // Absolute, because the program may change its directory.
        let locate = |template| {
            expand_path(template, &process).map(|path| path::absolute(&path).unwrap_or(path))
        };
        Sink {
            report: options.report.as_deref().map(locate),
            process,
            verbosity: options.verbosity,
            journal: env::var_os(JOURNAL_VARIABLE).map(PathBuf::from),
            has_report_failed: AtomicBool::new(false),
        }
    }

    /// Tries the report now, so that a bad path shows before there is anything to lose.
    pub fn open(&self) {
        self.write_to_report("");
        self.write_to_journal(&Record::Attached {
            process: self.process.clone(),
        });
    }

    pub fn shows_notes(&self) -> bool {
        self.verbosity >= 2 || self.report.is_some()
    }

    /// False if there is a report and it did not take the line.
    fn write_to_report(&self, line: &str) -> bool {
        let problem = match &self.report {
            None => return true,
            Some(Err(problem)) => problem.clone(),
            Some(Ok(path)) => match append(path, line, true) {
                Ok(()) => return true,
                Err(error) => format!("{}: {error}", path.display()),
            },
        };
        if !self.has_report_failed.swap(true, Relaxed) {
            say(&format!(
                "cannot write the report ({problem}); findings go to standard error"
            ));
        }
        false
    }

    pub fn write_to_journal(&self, record: &Record) {
        if let Some(journal) = &self.journal {
            // The launcher removes its journal when the program ends; a daemon may live on.
            append(journal, &record.to_line(), false).ok();
        }
    }

    /// False if there is a report and it did not take the record.
    pub fn write(&self, record: &Record) -> bool {
        self.write_to_journal(record);
        self.write_to_report(&record.to_line())
    }

    pub fn write_finding(&self, finding: &Finding) {
        let is_stored = self.write(&Record::Finding(finding.clone()));
        let is_shown = match finding.severity {
            Severity::Note => self.verbosity >= 2,
            Severity::Warning | Severity::Error => self.verbosity >= 1 || !is_stored,
        };
        if is_shown {
            let colour = os::SHOWS_COLOUR
                && io::stderr().is_terminal()
                && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
            os::write_to_stderr(&finding.render(colour));
        }
    }

    /// The launcher, if there is one, sums up all processes instead.
    pub fn write_summary(&self, tally: &Tally) {
        if self.journal.is_none() && self.verbosity >= if tally.fails() { 1 } else { 2 } {
            say(&tally.to_string());
        }
    }
}

/// A line on standard error that is not a finding.
pub fn say(message: &str) {
    let line = format!("cuwarden: {}\n", cuwarden_format::Escaped(message));
    os::without_cancellation(|| os::write_to_stderr(&line));
}
