//! A compute call that has no pass, or has been amended, from entering to leaving.

use std::sync::Arc;

use super::passes::OnPass;
use super::{Locked, Member, Shared};
use crate::guard::sharing::lanes::{Lane, PRIMARY};
use crate::guard::sharing::seat::Seat;
use crate::guard::sharing::values::Values;
use crate::guard::sharing::verdict::{Conflict, Verdict};
use crate::guard::sync::atomic::Ordering::{Acquire, Release};

impl<'a> From<OnPass<'a>> for Admission<'a> {
    fn from(on_pass: OnPass<'a>) -> Self {
        let shared = std::mem::ManuallyDrop::new(on_pass).0;
        Admission {
            shared,
            standing: Standing::OnPass,
            is_dissenting: false,
            steady_since: None,
        }
    }
}

enum Standing {
    OnPass,
    Admitted,
    /// The one at this position.
    OnLane(usize),
    Seated(usize, Arc<Seat>),
}

/// A compute call in flight. The handle is not destroyed while this lives.
pub struct Admission<'a> {
    shared: &'a Shared,
    standing: Standing,
    is_dissenting: bool,
    /// It may be given a seat while the count of evictions is this.
    steady_since: Option<u64>,
}

impl<'a> Admission<'a> {
    pub fn is_on_pass(&self) -> bool {
        matches!(self.standing, Standing::OnPass)
    }

    /// The real handle to run on: one with the member's plan, or with `amended` if the rules
    /// changed that. Call it at most once.
    #[inline]
    pub fn lane(
        &mut self,
        member: &mut Member,
        amended: Option<&Values>,
        is_capturing: bool,
        make_lane: impl Fn() -> Option<Lane>,
    ) -> usize {
        match (&self.standing, amended, &member.seated) {
            _ if !self.shared.is_repairing => self.shared.primary,
            (Standing::OnPass, None, _) => self.shared.primary,
            (Standing::Seated(..), _, Some(seated))
                if !is_capturing && seated.applied == *amended.unwrap_or(&member.plan.values) =>
            {
                seated.real
            }
            _ => self.lane_under_lock(member, amended, is_capturing, &make_lane),
        }
    }

    /// To be called before waiting for another call, which may need the lane that this one has.
    #[cold]
    pub fn step_aside(&mut self) {
        let mut state = self.give_up_lane();
        self.shared.wake(&mut state);
    }

    fn give_up_lane(&mut self) -> Locked<'a> {
        let mut state = self.shared.state.lock();
        match std::mem::replace(&mut self.standing, Standing::Admitted) {
            Standing::OnPass => {
                // If a thread runs errands, it is this one.
                state.record_errands();
                state.admitted += 1;
                state.computing += 1;
                self.shared.turnstile.fetch_sub(1, Release);
            }
            Standing::OnLane(position) => state.lanes.get(position).users -= 1,
            Standing::Seated(position, seat) => {
                if !seat.is_lost() {
                    state.take_seat_away(position);
                    self.steady_since = Some(state.evictions);
                }
                state.lanes.get(position).users -= 1;
            }
            Standing::Admitted => {}
        }
        state
    }

    fn lane_under_lock(
        &mut self,
        member: &mut Member,
        amended: Option<&Values>,
        is_capturing: bool,
        make_lane: &dyn Fn() -> Option<Lane>,
    ) -> usize {
        let shared = self.shared;
        let state = self.give_up_lane();
        let wanted = amended.unwrap_or(&member.plan.values);
        let (mut state, position) = shared.take_lane(state, wanted, member.last_lane, make_lane);
        let lane = state.lanes.get(position);
        lane.users += 1;
        lane.is_in_graph |= is_capturing;
        let real = lane.real;
        (member.last_lane, member.seated) = (position, None);
        // Only one sleeper is woken at a time, so it passes the news on.
        if state.sleepers > 0
            && state
                .lanes
                .idle(PRIMARY, shared.calls_on_passes() > 0)
                .is_some()
        {
            shared.wake(&mut state);
        }
        let is_steady = self.steady_since == Some(state.evictions);
        self.standing = match is_steady.then(|| state.offer_seat(member)).flatten() {
            Some(seat) => Standing::Seated(position, seat),
            None => Standing::OnLane(position),
        };
        real
    }
}

impl Drop for Admission<'_> {
    #[inline]
    fn drop(&mut self) {
        match &self.standing {
            Standing::OnPass => self.shared.leave_by_pass(),
            Standing::Seated(_, seat) if seat.end_call() => {}
            Standing::Admitted => self.shared.leave(None, self.is_dissenting),
            Standing::OnLane(position) | Standing::Seated(position, _) => {
                self.shared.leave(Some(*position), self.is_dissenting)
            }
        }
    }
}

impl Shared {
    /// Admits a compute call without the lock, if the member's plan still holds.
    #[inline(always)]
    pub fn admit_again(&self, member: &mut Member) -> Option<Admission<'_>> {
        let Some(seated) = &member.seated else {
            return self.admit_by_pass(member).map(Admission::from);
        };
        seated.seat.begin_call().then(|| {
            member.choices.fates.mark_used();
            Admission {
                shared: self,
                standing: Standing::Seated(member.last_lane, seated.seat.clone()),
                is_dissenting: false,
                steady_since: None,
            }
        })
    }

    /// Admits a compute call and renews the member's plan. `None` if the handle is closed.
    pub fn admit(
        &self,
        member: &mut Member,
        is_stream_stale: bool,
    ) -> Option<(Admission<'_>, Option<Conflict>)> {
        let mut guard = self.lock_for(member)?;
        let state = &mut *guard;
        if is_stream_stale {
            state.ledger.forget_stream(&mut member.choices);
        }
        state.take_own_seat_away(member);
        let are_others_computing = state.is_computing() || self.calls_on_passes() > 0;
        let Verdict {
            conflict,
            is_in_agreement,
            is_steady,
            is_dissenting,
        } = state
            .ledger
            .plan(&mut member.choices, are_others_computing, &mut member.plan);
        if !self.is_repairing {
            member.plan.values.clone_from(&state.ledger.values);
        }
        let standing = if is_in_agreement
            && state.sleepers == 0
            && state.lanes.get(PRIMARY).applied == state.ledger.values
        {
            self.turnstile.fetch_add(1, Acquire);
            self.grant_pass(state, member);
            Standing::OnPass
        } else {
            if is_dissenting {
                // Other threads' calls during this one are signs of a race, so they must be seen.
                self.revoke_passes(state);
                state.take_all_seats();
            }
            state.admitted += 1;
            state.computing += 1;
            Standing::Admitted
        };
        Some((
            Admission {
                shared: self,
                standing,
                is_dissenting,
                steady_since: is_steady.then_some(state.evictions),
            },
            conflict,
        ))
    }

    fn leave(&self, lane: Option<usize>, is_dissenting: bool) {
        let mut state = self.state.lock();
        if is_dissenting {
            state.ledger.end_dissent();
        }
        state.admitted -= 1;
        state.computing -= 1;
        if let Some(position) = lane {
            state.lanes.get(position).users -= 1;
        }
        if self.should_wake(&mut state) {
            drop(state);
            self.changed.notify_one();
        }
    }
}
