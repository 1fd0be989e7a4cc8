//! `call-after-fork`.
//!
//! The shim takes no lock until the process counts as having started CUDA, and the child of such
//! a process takes none at all. So no child ever waits for a lock that it inherited.

use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::SeqCst};

use once_cell::race::OnceBox;

use crate::guard::order::end_era;
use crate::guard::thread::no_library;
use crate::report::{self, Details, Origin, Rule, Severity, ThreadTag, Trace, is_repairing};
use crate::table::Role;
use crate::vendor::{Call, SUCCESS, Status, locate};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// No call has succeeded yet.
    Unused,
    Started,
    /// The child of a process that had started CUDA, or was starting it.
    InChild,
}

static STAGE: AtomicU8 = AtomicU8::new(Stage::Unused as u8);
static CALLS_STARTING: AtomicUsize = AtomicUsize::new(0);
static STARTED_BY: OnceBox<Trace> = OnceBox::new();

#[inline]
pub fn has_started() -> bool {
    STAGE.load(SeqCst) == Stage::Started as u8
}

pub fn stage() -> Stage {
    match STAGE.load(SeqCst) {
        stage if stage == Stage::Started as u8 => Stage::Started,
        stage if stage == Stage::Unused as u8 => Stage::Unused,
        _ => Stage::InChild,
    }
}

/// Runs `body`, which may take the shim's locks before CUDA has started.
pub fn while_starting<T>(body: impl FnOnce(bool) -> T) -> T {
    let is_first = CALLS_STARTING.fetch_add(1, SeqCst) == 0;
    let result = body(is_first);
    CALLS_STARTING.fetch_sub(1, SeqCst);
    result
}

pub(super) fn origin(call: &Call) -> Origin {
    Origin {
        thread: ThreadTag::current(),
        entry: call.entry,
        site: call.site(),
    }
}

/// Runs a call that may be the one to start CUDA.
#[cold]
#[inline(never)]
pub fn first_call(call: &Call, run: impl FnOnce() -> Status) -> Status {
    report::attach();
    while_starting(|is_first| {
        let status = run();
        // Asking for the version starts nothing. A call that is not the first may be nested in it.
        if status == SUCCESS && call.entry.role != Role::Describe {
            if is_first {
                STARTED_BY.get_or_init(|| Box::new(origin(call).unwound()));
            }
            // Starting CUDA takes the loader's lock anyway; a later call might not get it.
            locate::prepare_runtime();
            STAGE.store(Stage::Started as u8, SeqCst);
        }
        status
    })
}

/// To be called in the child, straight after the fork.
pub fn note_fork() {
    if stage() == Stage::Started || CALLS_STARTING.load(SeqCst) > 0 {
        STAGE.store(Stage::InChild as u8, SeqCst);
    }
    end_era();
    report::start_afresh();
}

/// `is_teardown` is for the calls of the libraries' own exit handlers, which the child inherits.
#[cold]
pub fn call_in_child(call: &Call, is_teardown: bool) -> Status {
    if call.entry.role != Role::Describe && !is_teardown {
        report::raise(Rule::CallAfterFork, Severity::Error, call.site(), || {
            Details::new("a forked child called CUDA, which its parent had already started")
                .with(origin(call).does("called CUDA in the child"))
                .with(
                    STARTED_BY
                        .get()
                        .map(|trace| trace.did("started CUDA in the parent")),
                )
                .refused("returned a not-initialized error")
        });
        if is_repairing() {
            return call.not_initialized();
        }
    }
    call.find_library()
        .map_or_else(|| no_library(call), |library| call.forward(library))
}
