//! One handle's lock, the state behind it, and closing it.

mod admission;
mod errands;
mod passes;
mod queue;
mod settings;

pub use admission::Admission;
pub use errands::{Errand, OnErrand};
pub use passes::Ticket;
pub use settings::Answer;

use crate::guard::sharing::choices::Choices;
use crate::guard::sharing::lanes::{Lanes, PRIMARY};
use crate::guard::sharing::ledger::{Ledger, Plan};
use crate::guard::sharing::{Lane, Value, Values};
use crate::guard::sync::atomic::{AtomicBool, AtomicU64};
use crate::guard::sync::{Condvar, Mutex, MutexGuard};
use crate::table::Setting;
use crate::vendor::Status;
use crate::vendor::blas::Blas;

/// The parts of [`Shared::turnstile`].
const CALLS: u64 = (1 << 20) - 1;
const WATCHED: u64 = 1 << 20;
const EPOCH: u64 = 1 << 21;

/// What one thread keeps about one handle.
pub struct Member {
    choices: Choices,
    pub plan: Plan,
    /// An epoch; zero is none.
    pass: u64,
    /// The settings that it has written while holding the only pass.
    written: u32,
    /// It got that pass as the only thread that had ever used the handle.
    may_read: bool,
    last_lane: usize,
}

impl Member {
    pub fn ticket(&self) -> Ticket {
        Ticket {
            pass: self.pass,
            revision: self.choices.fates.revision(),
            fates: self.choices.fates.clone(),
        }
    }

    /// The thread's own stream, and when it chose it.
    pub fn chosen_stream(&self) -> Option<(Value, u64)> {
        self.choices
            .get(Setting::Stream)
            .map(|choice| (choice.value, choice.time))
    }
}

struct State {
    ledger: Ledger,
    lanes: Lanes,
    /// Passes given out in this epoch.
    passes: u32,
    /// The only pass lets its holder run errands, and so must stay the only one.
    is_pass_exclusive: bool,
    /// Calls in flight that have no pass: all of them, and those that compute.
    admitted: u32,
    computing: u32,
    sleepers: u32,
    starving: u32,
    /// A sleeper has been woken and has not run yet; waking more would be wasted.
    is_waking: bool,
    is_napping: bool,
    is_closed: bool,
    accepted: Vec<(Setting, Value)>,
}

impl State {
    /// Only one thread has used the handle, and the real one is as that thread left it.
    fn is_private(&mut self) -> bool {
        self.ledger.has_one_thread() && self.lanes.get(PRIMARY).applied == self.ledger.values
    }
}

type Locked<'a> = MutexGuard<'a, State>;

#[repr(C)]
pub struct Shared {
    /// The epoch, whether anybody sleeps, and the number of calls in flight on a pass.
    turnstile: AtomicU64,
    is_on_errand: AtomicBool,
    blas: &'static dyn Blas,
    /// The real handle that the program's own stands for.
    pub primary: usize,
    is_repairing: bool,
    /// The ledger's count, readable before taking the lock.
    writes: AtomicU64,
    state: Mutex<State>,
    changed: Condvar,
}

impl Shared {
    pub fn new(
        blas: &'static dyn Blas,
        primary: Lane,
        most_lanes: usize,
        is_repairing: bool,
    ) -> Self {
        Shared {
            blas,
            primary: primary.real,
            is_repairing,
            turnstile: AtomicU64::new(EPOCH),
            is_on_errand: AtomicBool::new(false),
            writes: AtomicU64::new(0),
            state: Mutex::new(State {
                ledger: Ledger::new(primary.applied.clone()),
                lanes: Lanes::new(primary, most_lanes),
                passes: 0,
                is_pass_exclusive: false,
                admitted: 0,
                computing: 0,
                sleepers: 0,
                starving: 0,
                is_waking: false,
                is_napping: false,
                is_closed: false,
                accepted: Vec::new(),
            }),
            changed: Condvar::new(),
        }
    }

    pub fn join(&self) -> Member {
        let plan = Plan {
            values: self.last_values(),
            rival: None,
            is_pointer_mode_disputed: false,
        };
        Member {
            choices: Choices::default(),
            plan,
            pass: 0,
            written: 0,
            may_read: false,
            last_lane: PRIMARY,
        }
    }

    pub fn last_values(&self) -> Values {
        self.state.lock().ledger.values.clone()
    }

    fn lock_if_open(&self) -> Option<Locked<'_>> {
        Some(self.state.lock()).filter(|state| !state.is_closed)
    }

    /// Locks, and catches up with the errands that any thread has run.
    fn lock_for(&self, member: &mut Member) -> Option<Locked<'_>> {
        let mut state = self.lock_if_open()?;
        let has_lapsed = member.choices.fates.has_lapsed();
        if state.is_pass_exclusive && (has_lapsed || member.pass != self.epoch()) {
            self.revoke_passes(&mut state);
        }
        if has_lapsed {
            member.choices.forget(Setting::Workspace);
            member.choices.fates.revise();
        }
        Some(state)
    }

    /// Makes a quick call that needs the handle alive. `None` if it is closed.
    pub fn while_open(&self, forward: impl FnOnce(usize) -> Status) -> Option<Status> {
        self.lock_if_open().map(|_state| forward(self.primary))
    }

    /// The handle has state that cannot be copied to another.
    pub fn use_only_primary(&self) {
        self.state.lock().lanes.use_only_primary();
    }

    /// Gives up the extra lanes that nothing depends on, and returns their real handles.
    pub fn remove_idle_lanes(&self) -> Vec<usize> {
        self.state.lock().lanes.remove_idle()
    }

    /// Admits no more calls. Returns whether some are still in flight; `None` if already closed.
    pub fn close(&self) -> Option<bool> {
        let mut state = self.lock_if_open()?;
        state.is_closed = true;
        self.revoke_passes(&mut state);
        Some(state.computing > 0 || self.calls_on_passes() > 0)
    }

    /// After [`Self::close`]: waits for the calls in flight, then hands over the program's own
    /// lane and the real handles of the others.
    pub fn drain(&self) -> (Lane, Vec<usize>) {
        let mut state = self.state.lock();
        loop {
            let calls_on_passes = self.calls_on_passes();
            if calls_on_passes == 0 && state.admitted == 0 {
                break;
            }
            state = self.sleep(state, calls_on_passes);
        }
        (
            Lane::new(self.primary, state.lanes.get(PRIMARY).applied.clone()),
            state.lanes.remove_extras(),
        )
    }
}
