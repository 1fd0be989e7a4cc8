//! Taking a lane, and waiting for one.

use std::time::Duration;

use super::{CALLS, Locked, Shared, State, WATCHED};
use crate::guard::sharing::lanes::{Lane, PRIMARY};
use crate::guard::sharing::values::Values;
use crate::guard::sync::atomic::Ordering::{AcqRel, Relaxed};
use crate::guard::sync::sleep;

/// Running threads take a free lane ahead of sleeping ones, which is what makes lanes fast. Waking
/// a sleeper after every call would then be costly and in vain, so one that wakes for nothing
/// looks again by itself after a nap, and nobody is woken meanwhile.
const NAP: Duration = Duration::from_micros(250);

/// A seat falls idle without a word, while the call that is to wake the sleepers may last. So one
/// of them looks about this often.
const LOOK_FOR_SEATS: Duration = Duration::from_millis(2);

/// A sleeper that has woken this often for nothing stops the running threads until it has a lane.
const PATIENCE: u32 = 8;

impl State {
    fn idle_lane(&mut self, preferred: usize, is_primary_taken: bool) -> Option<usize> {
        loop {
            let idle = self.lanes.idle(preferred, is_primary_taken);
            if idle.is_some() || !self.take_idle_seat_away() {
                return idle;
            }
        }
    }
}

impl Shared {
    pub(super) fn idle_lane(&self, state: &mut State, preferred: usize) -> Option<usize> {
        self.revoke_passes(state);
        state.idle_lane(preferred, self.calls_on_passes() > 0)
    }

    pub(super) fn make_lane<'a>(
        &'a self,
        state: Locked<'a>,
        make_lane: impl Fn() -> Option<Lane>,
    ) -> Locked<'a> {
        drop(state);
        let lane = make_lane();
        let mut state = self.state.lock();
        state.lanes.finish_making(lane);
        state
    }

    /// Sleeps until a lane may have come free or a call has left. `calls_on_passes` is the count
    /// that the caller last saw.
    pub(super) fn sleep<'a>(&'a self, mut state: Locked<'a>, calls_on_passes: u64) -> Locked<'a> {
        state.sleepers += 1;
        // Those calls leave without the lock, so one may have done so since the caller looked.
        if calls_on_passes == 0 || self.turnstile.fetch_or(WATCHED, AcqRel) & CALLS > 0 {
            state = match state.ledger.has_race() {
                true => {
                    let time = LOOK_FOR_SEATS * state.sleepers;
                    self.changed.wait_at_most(state, time)
                }
                false => self.changed.wait(state),
            };
            state.is_waking = false;
        }
        state.sleepers -= 1;
        if state.sleepers == 0 && self.turnstile.load(Relaxed) & WATCHED != 0 {
            self.turnstile.fetch_and(!WATCHED, Relaxed);
        }
        state
    }

    fn nap<'a>(&'a self, mut state: Locked<'a>) -> Locked<'a> {
        state.is_napping = true;
        drop(state);
        sleep(NAP);
        let mut state = self.state.lock();
        state.is_napping = false;
        state
    }

    pub(super) fn wake(&self, state: &mut State) {
        if self.should_wake(state) {
            self.changed.notify_one();
        }
    }

    /// True if the caller is to wake one sleeper, which it may do after unlocking.
    pub(super) fn should_wake(&self, state: &mut State) -> bool {
        if state.is_closed {
            // The closing thread is among the sleepers, and is not waiting for a lane.
            self.changed.notify_all();
            return false;
        }
        (state.starving > 0 || !state.is_napping)
            && state.sleepers > 0
            && !std::mem::replace(&mut state.is_waking, true)
    }

    pub(super) fn take_lane<'a>(
        &'a self,
        mut state: Locked<'a>,
        wanted: &Values,
        preferred: usize,
        make_lane: impl Fn() -> Option<Lane>,
    ) -> (Locked<'a>, usize) {
        // Concurrent calls on a handle that nobody races over are legal, and share it.
        if !state.ledger.has_race() && state.lanes.get(PRIMARY).applied == *wanted {
            return (state, PRIMARY);
        }
        let mut wakings = 0;
        let position = loop {
            self.revoke_passes(&mut state);
            let calls_on_passes = self.calls_on_passes();
            let idle = state.idle_lane(preferred, calls_on_passes > 0);
            if let Some(position) = idle {
                if wakings > 0 || state.starving == 0 {
                    break position;
                }
                self.wake(&mut state);
            } else if state.lanes.start_making() {
                state = self.make_lane(state, &make_lane);
                continue;
            } else if let Some(position) = state.lanes.matching(wanted) {
                break position;
            }
            if (1..PATIENCE).contains(&wakings) && !state.is_napping && state.starving == 0 {
                state = self.nap(state);
            } else if idle.is_none() && state.take_some_seat_away() {
                continue;
            } else {
                state = self.sleep(state, calls_on_passes);
            }
            wakings += 1;
            state.starving += u32::from(wakings == PATIENCE);
        };
        state.starving -= u32::from(wakings >= PATIENCE);
        state.lanes.get(position).apply(self.blas, wanted);
        (state, position)
    }
}
