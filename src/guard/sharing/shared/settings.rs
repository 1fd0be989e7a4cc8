//! Setters and getters under the lock.

use super::{Locked, Member, Shared, State};
use crate::guard::sharing::choices::Write;
use crate::guard::sharing::lanes::{Lane, PRIMARY};
use crate::guard::sharing::ledger::Overlap;
use crate::guard::sharing::values::Value;
use crate::guard::sharing::verdict::Conflict;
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
        state.take_own_seat_away(member);
        let calls_on_passes = self.calls_on_passes();
        let overlap = Overlap {
            with_compute: calls_on_passes > 0 || state.is_computing(),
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
        if !state.ledger.is_raced(setting) && state.ledger.values.would_change(setting, value) {
            state.take_all_seats();
        }
        let proven = state.ledger.write(&mut member.choices, write, overlap);
        self.writes.store(state.ledger.writes, Relaxed);

        if self.is_repairing && state.ledger.is_raced(setting) {
            member.allow_racing_write(write);
        }
        if !is_applied || state.ledger.has_race() || state.is_closed {
            self.revoke_passes(&mut state);
        } else if !overlap.with_compute {
            if !member.repertoire.has_room_for(setting) && self.is_only_pass(&state, member) {
                self.revoke_passes(&mut state);
                self.grant_pass(&mut state, member);
            }
            if self.ensure_only_pass(&mut state, member) {
                member.plan.values.set(setting, value);
                state.allow_write(member, write);
            }
        }
        Some((status, proven))
    }

    fn is_only_pass(&self, state: &State, member: &Member) -> bool {
        state.passes == 1 && member.pass == self.epoch()
    }

    /// Whether `member` has the only pass, or can be given it as the handle's only thread.
    fn ensure_only_pass(&self, state: &mut State, member: &mut Member) -> bool {
        if !self.is_only_pass(state, member) && state.is_private() {
            self.revoke_passes(state);
            member.plan.values.clone_from(&state.ledger.values);
            self.grant_pass(state, member);
        }
        self.is_only_pass(state, member)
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
        let is_alone = state.computing == 0 && self.calls_on_passes() == 0;
        if is_alone
            && state.ledger.is_own(setting, &member.choices)
            && self.ensure_only_pass(&mut state, member)
        {
            state.allow_read(member, setting);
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
