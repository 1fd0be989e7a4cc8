//! Setters and getters under the lock.

use super::{Locked, Member, Shared, State};
use crate::guard::sharing::choices::{Write, bit};
use crate::guard::sharing::lanes::PRIMARY;
use crate::guard::sharing::ledger::Overlap;
use crate::guard::sharing::{Conflict, Lane, Value};
use crate::guard::sync::atomic::Ordering::Relaxed;
use crate::table::Setting;
use crate::vendor::{SUCCESS, Status};

/// How many values the handle remembers that cuBLAS accepted.
const MOST_ACCEPTED: usize = 64;

pub enum Answer {
    Forwarded(Status),
    Own(Value),
}

impl Shared {
    /// Runs a setter; `forward` makes the program's call on a real handle. Returns its status and
    /// the setting that it changed under a compute call. `None` if the handle is closed.
    pub fn set(
        &self,
        member: &mut Member,
        write: Write,
        forward: impl FnOnce(usize) -> Status,
        make_lane: impl Fn() -> Option<Lane>,
    ) -> Option<(Status, Option<Setting>)> {
        let Write { setting, value, .. } = write;
        let writes_before = self.writes.load(Relaxed);
        let mut state = self.lock_for(member)?;
        // The holder of the only pass can keep it up to date itself.
        if !self.is_only_pass(&state, member) {
            self.revoke_passes(&mut state);
        }
        let calls_on_passes = self.calls_on_passes();
        let overlap = Overlap {
            with_compute: calls_on_passes > 0 || state.computing > 0,
            writes_before,
        };
        let is_primary_idle = calls_on_passes == 0 && state.lanes.get(PRIMARY).users == 0;

        let status = if !self.is_repairing || (is_primary_idle && !state.ledger.has_race()) {
            Self::set_lane(state.lanes.get(PRIMARY), setting, value, forward)
        } else if setting == Setting::Stream
            || state.ledger.values[setting] == value
            || state.accepted.contains(&(setting, value))
        {
            SUCCESS
        } else {
            let status;
            (state, status) = self.try_value(state, setting, value, forward, make_lane);
            status
        };
        if status != SUCCESS {
            return Some((status, None));
        }

        let is_applied = !state
            .lanes
            .get(PRIMARY)
            .applied
            .would_change(setting, value);
        let proven = state.ledger.write(&mut member.choices, write, overlap);
        self.writes.store(state.ledger.writes, Relaxed);
        member.choices.fates.revise();
        if is_applied && !state.ledger.has_race() && self.is_only_pass(&state, member) {
            member.plan.values.set(setting, value);
        } else {
            self.revoke_passes(&mut state);
            if state.is_closed || !state.is_private() {
                return Some((status, proven));
            }
            self.grant_only_pass(&mut state, member);
        }
        // Errands really change the workspace, which they must not do under a call.
        if setting != Setting::Workspace || !overlap.with_compute {
            member.written |= bit(setting);
        }
        state.is_pass_exclusive = true;
        Some((status, proven))
    }

    /// The handle is private, and the passes have been revoked.
    fn grant_only_pass(&self, state: &mut State, member: &mut Member) {
        member.plan.values.clone_from(&state.ledger.values);
        self.grant_pass(state, member);
    }

    fn is_only_pass(&self, state: &State, member: &Member) -> bool {
        state.passes == 1 && member.pass == self.epoch()
    }

    fn set_lane(
        lane: &mut Lane,
        setting: Setting,
        value: Value,
        forward: impl FnOnce(usize) -> Status,
    ) -> Status {
        let status = forward(lane.real);
        if status == SUCCESS {
            lane.applied.set(setting, value);
        }
        status
    }

    /// Asks cuBLAS whether it takes a value, on a lane that no call is on. A setter never waits
    /// for one: the call that holds the lane may be waiting for this thread.
    fn try_value<'a>(
        &'a self,
        mut state: Locked<'a>,
        setting: Setting,
        value: Value,
        forward: impl FnOnce(usize) -> Status,
        make_lane: impl Fn() -> Option<Lane>,
    ) -> (Locked<'a>, Status) {
        if self.idle_lane(&mut state, PRIMARY).is_none() && state.lanes.start_making() {
            state.admitted += 1;
            state = self.make_lane(state, make_lane);
            state.admitted -= 1;
            self.wake(&mut state);
        }
        let Some(position) = self.idle_lane(&mut state, PRIMARY) else {
            return (state, SUCCESS);
        };
        let status = Self::set_lane(state.lanes.get(position), setting, value, forward);
        if status == SUCCESS && state.accepted.len() < MOST_ACCEPTED {
            state.accepted.push((setting, value));
        }
        (state, status)
    }

    /// Runs a getter. `None` if the handle is closed.
    pub fn get(
        &self,
        member: &mut Member,
        setting: Setting,
        forward: impl FnOnce(usize) -> Status,
    ) -> Option<(Answer, Option<Conflict>)> {
        let mut state = self.lock_for(member)?;
        let (value, conflict) = state.ledger.read(&mut member.choices, setting);
        if state.is_private() {
            if !self.is_only_pass(&state, member) {
                self.revoke_passes(&mut state);
                self.grant_only_pass(&mut state, member);
            }
            (member.may_read, state.is_pass_exclusive) = (true, true);
        }
        let is_on_primary =
            !self.is_repairing || state.lanes.get(PRIMARY).applied[setting] == value;
        Some((
            if is_on_primary {
                Answer::Forwarded(forward(self.primary))
            } else {
                Answer::Own(value)
            },
            conflict,
        ))
    }
}
