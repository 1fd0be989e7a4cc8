//! One handle's lock, the state behind it, and closing it.

mod admission;
mod errands;
mod member;
mod passes;
mod queue;
mod racing;
mod settings;

pub use admission::Admission;
pub use errands::{Errand, OnErrand};
pub use member::{Member, Ticket};
pub use settings::Answer;

use errands::Holder;
use racing::Unrecorded;

use crate::guard::sharing::lanes::{Lane, Lanes, PRIMARY};
use crate::guard::sharing::ledger::Ledger;
use crate::guard::sharing::values::{Value, Values};
use crate::guard::sync::atomic::{AtomicBool, AtomicU64};
use crate::guard::sync::{Condvar, Mutex, MutexGuard};
use crate::table::Setting;
use crate::vendor::Status;
use crate::vendor::blas::Blas;

/// The parts of [`Shared::turnstile`].
const CALLS: u64 = (1 << 20) - 1;
const WATCHED: u64 = 1 << 20;
const EPOCH: u64 = 1 << 21;

struct State {
    ledger: Ledger,
    lanes: Lanes,
    /// Passes given out in this epoch.
    passes: u32,
    /// Of the only pass, once that lets it run errands and so must stay the only one.
    holder: Option<Holder>,
    /// How often all seats have been taken away.
    evictions: u64,
    /// How often one has been, for a sleeper; they take turns.
    seats_taken: usize,
    /// Calls in flight that have no pass: all of them, and those that compute. A seat counts as one.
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
        self.ledger.has_one_thread()
            && !self.ledger.has_race()
            && self.lanes.get(PRIMARY).applied == self.ledger.values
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
    unrecorded: Mutex<Unrecorded>,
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
                holder: None,
                evictions: 0,
                seats_taken: 0,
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
            unrecorded: Mutex::default(),
        }
    }

    pub fn join(&self) -> Member {
        Member::new(self.state.lock().ledger.values.clone())
    }

    pub fn last_values(&self) -> Values {
        let mut state = self.state.lock();
        self.catch_up(&mut state, None);
        state.ledger.values.clone()
    }

    /// Records what threads have written without the lock. The caller has `own_pass`.
    fn catch_up(&self, state: &mut State, own_pass: Option<u64>) {
        match state.holder {
            Some(_) if own_pass == Some(self.epoch()) => state.record_errands(),
            Some(_) => self.revoke_passes(state),
            None if state.ledger.has_race() => {
                self.unrecorded.lock().move_to(&mut state.ledger.values)
            }
            None => {}
        }
    }

    fn lock_for(&self, member: &mut Member) -> Option<Locked<'_>> {
        member.catch_up();
        let mut state = self.lock_if_open()?;
        self.catch_up(&mut state, Some(member.pass));
        Some(state)
    }

    fn lock_if_open(&self) -> Option<Locked<'_>> {
        Some(self.state.lock()).filter(|state| !state.is_closed)
    }

    /// Makes a quick call that needs the handle alive. `None` if it is closed.
    pub fn while_open(&self, forward: impl FnOnce(usize) -> Status) -> Option<Status> {
        self.lock_if_open().map(|_state| forward(self.primary))
    }

    /// The handle has state that cannot be copied to another.
    pub fn use_only_primary(&self) {
        let mut state = self.state.lock();
        state.take_all_seats();
        state.lanes.use_only_primary();
    }

    /// Gives up the extra lanes that nothing depends on, and returns their real handles.
    pub fn remove_idle_lanes(&self) -> Vec<usize> {
        let mut state = self.state.lock();
        state.take_all_seats();
        state.lanes.remove_idle()
    }

    /// Admits no more calls. Returns whether some are still in flight; `None` if already closed.
    pub fn close(&self) -> Option<bool> {
        let mut state = self.lock_if_open()?;
        state.is_closed = true;
        self.revoke_passes(&mut state);
        state.take_all_seats();
        // A wake-up on its way to one of them could reach the closing thread instead.
        self.changed.notify_all();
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
