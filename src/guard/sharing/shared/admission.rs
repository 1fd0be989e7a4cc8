//! A compute call that has no pass, or has been amended, from entering to leaving.

use super::passes::OnPass;
use super::{Locked, Member, Shared, State};
use crate::guard::sharing::lanes::PRIMARY;
use crate::guard::sharing::ledger::Verdict;
use crate::guard::sharing::{Conflict, Lane, Values};
use crate::guard::sync::atomic::Ordering::{Acquire, Release};

impl<'a> From<OnPass<'a>> for Admission<'a> {
    fn from(on_pass: OnPass<'a>) -> Self {
        let shared = std::mem::ManuallyDrop::new(on_pass).0;
        Admission {
            shared,
            standing: Standing::OnPass,
            is_dissenting: false,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    OnPass,
    Admitted,
    /// Its position and its real handle.
    OnLane(usize, usize),
}

/// A compute call in flight. The handle is not destroyed while this lives.
pub struct Admission<'a> {
    shared: &'a Shared,
    standing: Standing,
    is_dissenting: bool,
}

impl<'a> Admission<'a> {
    pub fn is_on_pass(&self) -> bool {
        self.standing == Standing::OnPass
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
        match (self.standing, amended) {
            _ if !self.shared.is_repairing => self.shared.primary,
            (Standing::OnPass, None) => self.shared.primary,
            (Standing::OnLane(_, real), None) if !is_capturing => real,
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
                state.admitted += 1;
                state.computing += 1;
                self.shared.turnstile.fetch_sub(1, Release);
            }
            Standing::OnLane(position, _) => state.lanes.get(position).users -= 1,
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
        (self.standing, member.last_lane) = (Standing::OnLane(position, real), position);
        // Only one sleeper is woken at a time, so it passes the news on.
        if state.sleepers > 0
            && state
                .lanes
                .idle(PRIMARY, shared.calls_on_passes() > 0)
                .is_some()
        {
            shared.wake(&mut state);
        }
        real
    }
}

impl Drop for Admission<'_> {
    #[inline]
    fn drop(&mut self) {
        match self.standing {
            Standing::OnPass => self.shared.leave_by_pass(),
            Standing::Admitted => self.shared.leave(None, self.is_dissenting),
            Standing::OnLane(position, _) => self.shared.leave(Some(position), self.is_dissenting),
        }
    }
}

impl Shared {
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
        let are_others_computing = state.computing > 0 || self.calls_on_passes() > 0;
        let Verdict {
            conflict,
            is_in_agreement,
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
            }
            state.admitted += 1;
            state.computing += 1;
            self.retake_lane(state, member)
                .unwrap_or(Standing::Admitted)
        };
        Some((
            Admission {
                shared: self,
                standing,
                is_dissenting,
            },
            conflict,
        ))
    }

    /// Saves a racing thread a turn at the lock, if the lane that it last had is as it left it.
    fn retake_lane(&self, state: &mut State, member: &Member) -> Option<Standing> {
        let position = member.last_lane;
        if !self.is_repairing
            || !state.ledger.has_race()
            || state.starving > 0
            || self.calls_on_passes() > 0
        {
            return None;
        }
        let lane = state
            .lanes
            .get_if_idle(position)
            .filter(|lane| lane.applied == member.plan.values)?;
        lane.users += 1;
        Some(Standing::OnLane(position, lane.real))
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
