//! `call-at-exit` and `exit-with-workers`.
//!
//! The exit handlers of NVIDIA's libraries are skipped, so CUDA stays alive for the program's own.
//! From the first of them on, other threads are parked at their next call.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::gate::Gate;
use super::handlers::{Owner, Owners};
use super::{fork, registered};
use crate::guard::sync::Mutex;
use crate::guard::thread::presence::{self, Inside, Post, Presence};
use crate::guard::thread::{Visit, shortcuts};
use crate::os;
use crate::report::{self, Details, Origin, Rule, Severity, is_repairing};
use crate::table::{Ending, Family, Role};
use crate::vendor::Call;

/// Time for a busy thread to show itself at the gate.
const GLANCE: Duration = Duration::from_millis(1);
/// Once some thread is busy, the others may be in calls that the shim does not see.
const FOR_UNSEEN_CALLS: Duration = Duration::from_millis(100);
const FOR_CALLS_IN_FLIGHT: Duration = Duration::from_secs(1);

static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
/// The thread that runs the exit handlers, from the first of NVIDIA's on.
static EXITING_THREAD: AtomicU64 = AtomicU64::new(0);
static EXITING_PRESENCE: OnceLock<Option<Arc<Presence>>> = OnceLock::new();
/// Without the shim, the driver would be gone by now.
static IS_PAST_SHUTDOWN: AtomicBool = AtomicBool::new(false);
static GATE: Gate = Gate::new();
static OWNERS: Mutex<Owners> = Mutex::new(Owners::new());

/// One exit handler of the program or of a library.
pub struct Handler {
    pub function: usize,
    pub registrar: usize,
    /// It runs because its library is being finalized, which `dlclose` does as well as `exit`.
    pub is_finalizing: bool,
}

/// Takes no lock, and works before any constructor has run.
pub fn note_registration(function: usize) {
    registered::add(function);
}

pub fn note_beginning() {
    HAS_BEGUN.store(true, Relaxed);
}

/// The exit has come to the first of NVIDIA's handlers.
#[inline]
fn has_reached_libraries() -> bool {
    EXITING_THREAD.load(Relaxed) != 0
}

pub fn is_keeping_cuda_alive() -> bool {
    has_reached_libraries() && fork::has_started() && is_repairing()
}

/// Whether `call` is one that a runtime makes as it shuts down, rather than one of the program's.
pub fn is_in_library_teardown(call: &Call) -> bool {
    HAS_BEGUN.load(Relaxed)
        && matches!(
            call.entry.role,
            Role::Unload | Role::ContextEnd(Ending::Release)
        )
}

/// Whether the handler is to run. If so, [`after_handler`] follows it.
pub fn before_handler(handler: Handler) -> bool {
    if !handler.is_finalizing {
        note_beginning();
    }
    if !HAS_BEGUN.load(Relaxed) || !fork::has_started() {
        return true;
    }
    let owner = OWNERS.lock().of(handler.function, handler.registrar);
    if owner != Owner::Program {
        pass_library_handler(owner);
    }
    if !is_keeping_cuda_alive() {
        return true;
    }
    step(owner == Owner::Program);
    owner == Owner::Program
}

pub fn after_handler() {
    if is_keeping_cuda_alive() {
        step(false);
    }
}

fn step(is_in_handler: bool) {
    if GATE.step(is_in_handler) {
        wait_for_workers();
    }
}

fn pass_library_handler(owner: Owner) {
    if EXITING_THREAD.load(Relaxed) == 0 {
        let id = os::thread_id();
        EXITING_PRESENCE.get_or_init(|| {
            presence::others(0)
                .into_iter()
                .find(|presence| presence.tag.id == id)
        });
        EXITING_THREAD.store(id, SeqCst);
        // No shortcut may lead past the gate.
        shortcuts::close();
        if is_repairing() {
            wait_for_workers();
        } else {
            report_workers(|call| call.entry.family == Family::Blas);
        }
    }
    if owner == Owner::Driver && !IS_PAST_SHUTDOWN.swap(true, SeqCst) {
        report_workers(|_| true);
    }
}

fn workers() -> Vec<Arc<Presence>> {
    presence::others(EXITING_THREAD.load(Relaxed))
}

fn wait_for_workers() {
    let began = Instant::now();
    let mut workers = workers();
    while !workers.is_empty() {
        os::without_cancellation(|| std::thread::sleep(GLANCE));
        workers = self::workers();
        let is_parked = |worker: &Arc<Presence>| worker.is_parked.load(SeqCst);
        let patience = if workers
            .iter()
            .any(|worker| worker.is_inside() && !is_parked(worker))
        {
            FOR_CALLS_IN_FLIGHT
        } else if workers.iter().any(is_parked) && !workers.iter().all(is_parked) {
            FOR_UNSEEN_CALLS
        } else {
            return;
        };
        if began.elapsed() >= patience {
            return;
        }
        // This wait is no stall.
        GATE.step(false);
    }
}

fn report_workers(is_endangered: impl Fn(&Origin) -> bool) {
    let calls = workers()
        .into_iter()
        .filter(|worker| worker.is_inside())
        .map(|worker| worker.latest_call());
    let calls: Vec<_> = calls.filter(is_endangered).collect();
    if !calls.is_empty() {
        report_exit_with(&calls);
    }
}

fn report_exit_with(calls: &[Origin]) {
    report::raise(Rule::ExitWithWorkers, Severity::Warning, 0, || {
        exit_with_workers(calls)
            .repaired("kept CUDA alive, let calls in flight finish and parked the threads")
    });
}

pub(super) fn exit_with_workers(calls: &[Origin]) -> Details {
    let details = Details::new(match calls.len() {
        1 => "the process began to exit while another thread was calling CUDA".to_owned(),
        count => {
            format!("the process began to exit while {count} other threads were calling CUDA")
        }
    });
    let witnesses = calls
        .iter()
        .take(4)
        .map(|call| call.did("was calling CUDA"));
    witnesses.fold(details, Details::with)
}

/// Marks the thread as inside a call, after parking it if the process is exiting.
#[inline]
pub fn enter(visit: Visit<'_>) -> Inside<'_> {
    let inside = visit.thread.presence.enter(Post::of(visit.call));
    if has_reached_libraries() {
        enter_during_exit(visit);
    }
    inside
}

#[cold]
fn enter_during_exit(visit: Visit) {
    let presence = &visit.thread.presence;
    let is_past_shutdown = || IS_PAST_SHUTDOWN.load(SeqCst);
    if presence.tag.id != EXITING_THREAD.load(Relaxed) {
        presence.is_parked.store(is_repairing(), SeqCst);
        if is_past_shutdown() || (!is_repairing() && visit.call.entry.family == Family::Blas) {
            report_exit_with(&[visit.origin()]);
        }
        if is_repairing() {
            GATE.wait(|| {
                EXITING_PRESENCE
                    .get()
                    .and_then(Option::as_ref)
                    .is_some_and(|exiting| exiting.is_inside())
            });
            presence.is_parked.store(false, SeqCst);
        }
    }
    if is_past_shutdown() && !is_in_library_teardown(visit.call) {
        visit.raise(Rule::CallAtExit, Severity::Warning, || {
            Details::new("CUDA was called during exit, after it would have shut down")
                .with(visit.origin().does("called CUDA"))
                .repaired("kept CUDA alive, so the call really ran")
        });
    }
}
