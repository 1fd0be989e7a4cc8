//! Findings: folding repeats, naming source lines, and writing them out.
//!
//! Nothing here takes a lock, so a finding can be raised at exit and in a forked child.

mod allowance;
mod configuration;
mod details;
mod fold;
mod origin;
#[cfg(windows)]
mod pdb;
mod sink;
mod slot;
mod symbols;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::*};

use configuration::configuration;
pub use configuration::{is_repairing, options};
use cuwarden_format::{FINDINGS_EXIT_CODE, Finding, Record, Tally};
pub use cuwarden_format::{Rule, Severity};
pub use details::Details;
use fold::{Fold, Folds};
pub use origin::{Origin, ThreadTag, Trace, Witness};
use sink::Sink;
pub use sink::say;
use slot::Slot;
pub use symbols::demangle;

use crate::os::{self, on_roomy_stack};

/// What this process has found.
struct Reporter {
    sink: Sink,
    folds: Folds,
    last_id: AtomicU64,
    being_written: AtomicU64,
}

/// Empty until the first intercepted call, and again in a forked child.
static REPORTER: Slot<Reporter> = Slot::new();

fn reporter() -> &'static Reporter {
    static COMPLAINED: AtomicBool = AtomicBool::new(false);
    if let Some(reporter) = REPORTER.get() {
        return reporter;
    }
    let fresh = Reporter {
        sink: Sink::new(options()),
        folds: Folds::new(),
        last_id: AtomicU64::new(0),
        being_written: AtomicU64::new(0),
    };
    if !REPORTER.fill(fresh) {
        return reporter();
    }
    if !COMPLAINED.swap(true, Relaxed) {
        configuration()
            .complaints
            .iter()
            .for_each(|complaint| say(complaint));
    }
    let reporter = reporter();
    reporter.sink.open();
    reporter
}

/// Reads the options and tells the launcher that this process uses CUDA.
pub fn attach() {
    reporter();
}

/// A forked child is a process of its own, with no findings yet.
pub fn start_afresh() {
    REPORTER.replace(None);
}

type Listener = Box<dyn Fn(&Finding) + Sync>;

static LISTENER: Slot<Listener> = Slot::new();

pub fn listen(listener: Option<Listener>) {
    LISTENER.replace(listener);
}

/// Counts a finding at `site`. Only its first occurrence is described and written out.
pub fn raise(rule: Rule, severity: Severity, site: usize, describe: impl FnOnce() -> Details) {
    let reporter = reporter();
    let (fold, count) = reporter.folds.count(rule, severity, site);
    if count == 1 {
        reporter.being_written.fetch_add(1, Relaxed);
        // A note that nobody will read is not worth a correct program's time.
        if severity > Severity::Note
            || reporter.sink.shows_notes()
            || LISTENER.get().is_some()
            || options().suppressions.is_some()
        {
            let details = describe();
            on_roomy_stack(|| reporter.publish(fold, details));
        } else {
            os::without_cancellation(|| reporter.publish(fold, describe().without_calls()));
        }
        reporter.being_written.fetch_sub(1, Relaxed);
        return;
    }
    // This thread may be about to crash or exit, and take the unwritten finding with it.
    if severity > Severity::Note {
        fold.wait_until_written();
    }
    if count == 10u64.pow(count.ilog10()) {
        // Keeps the counts near the truth if the process is killed.
        reporter.write_count(fold);
    }
}

/// In `mode=check` a call may return what makes the program give up, so it first lets other threads
/// finish writing down why.
#[inline]
pub fn before_returning() {
    if let Some(reporter) = REPORTER.get()
        && reporter.being_written.load(Relaxed) > 0
        && !is_repairing()
    {
        reporter.wait_until_written();
    }
}

impl Reporter {
    #[cold]
    fn wait_until_written(&self) {
        self.folds.iter().for_each(Fold::wait_until_written);
    }

    fn publish(&self, fold: &Fold, details: Details) {
        let id = self.last_id.fetch_add(1, Relaxed) + 1;
        let finding = details.into_finding(fold.rule, fold.severity, id, self.sink.process.clone());
        if configuration().suppressions.matches(&finding) {
            fold.suppress();
            return self.write_count(fold);
        }
        self.sink.write_finding(&finding);
        fold.set_id(id);
        if let Some(listener) = LISTENER.get() {
            listener(&finding);
        }
        if fold.severity == Severity::Error && options().halt_on_error {
            self.conclude();
            os::flush_and_exit(options().exitcode.unwrap_or(FINDINGS_EXIT_CODE));
        }
    }

    fn write_count(&self, fold: &Fold) {
        let process = self.sink.process.clone();
        if fold.is_suppressed() {
            self.sink.write_to_journal(&Record::Suppressed {
                process,
                count: self.folds.tally().suppressed,
            });
        } else if let Some(id) = fold.id() {
            self.sink.write(&Record::Repeat {
                process,
                id,
                count: fold.occurrences(),
            });
        }
    }

    fn conclude(&self) {
        self.folds
            .iter()
            .filter(|fold| fold.occurrences() > 1)
            .for_each(|fold| self.write_count(fold));
        self.sink.write_summary(&self.folds.tally());
    }
}

/// How often the findings that `wanted` picks have occurred, suppressed ones aside.
pub fn occurrences(wanted: impl Fn(Rule, Severity) -> bool) -> u64 {
    let folds = REPORTER
        .get()
        .into_iter()
        .flat_map(|reporter| reporter.folds.iter());
    folds
        .filter(|fold| !fold.is_suppressed() && wanted(fold.rule, fold.severity))
        .map(Fold::occurrences)
        .sum()
}

/// The last thing that a process does: the counts, the summary and `exitcode`.
pub fn finish(status: i32) {
    let Some(reporter) = REPORTER.get() else {
        return;
    };
    reporter.wait_until_written();
    reporter.conclude();
    if let Some(code) = options().exitcode
        && status == 0
        && Tally::fails(&reporter.folds.tally())
    {
        os::flush_and_exit(code);
    }
}
