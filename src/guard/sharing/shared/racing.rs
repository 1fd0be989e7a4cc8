//! The way around the lock for threads whose race is proven.
//!
//! Each gets its own choices, so a setter that repeats one only has to note it. A thread keeps its
//! lane between calls, as a *seat*, until another needs it or a setting that all share changes.

use std::sync::Arc;

use super::member::Seated;
use super::{Member, Shared, State};
use crate::guard::sharing::choices::Write;
use crate::guard::sharing::fates::bit;
use crate::guard::sharing::seat::Seat;
use crate::guard::sharing::values::Values;
use crate::table::Setting;

/// A handle may have hundreds of racing threads, whose streams come and go.
const MOST_RACING_WRITES: usize = 14;

/// The last values written, for threads that never chose.
#[derive(Default)]
#[repr(C)]
pub(super) struct Unrecorded {
    settings: u32,
    values: Values,
}

impl Unrecorded {
    fn set(&mut self, write: &Write) {
        self.values.set(write.setting, write.value);
        self.settings |= bit(write.setting);
        if write.setting == Setting::Stream {
            self.settings |= bit(Setting::Workspace);
        }
    }

    pub fn move_to(&mut self, values: &mut Values) {
        let settings = std::mem::take(&mut self.settings);
        for setting in Setting::ALL
            .into_iter()
            .filter(|setting| settings & bit(*setting) != 0)
        {
            values[setting] = self.values[setting];
        }
    }
}

impl Member {
    /// It has just made `write`, to a setting with a proven race.
    pub(super) fn allow_racing_write(&mut self, write: Write) {
        if !std::mem::replace(&mut self.is_racing, true)
            || self.repertoire.count() == MOST_RACING_WRITES
        {
            self.clear_repertoire();
        }
        self.repertoire.add(write);
    }
}

impl State {
    /// Whether a compute call that has no pass is in flight.
    pub(super) fn is_computing(&self) -> bool {
        let idle_seats = || {
            self.lanes
                .seats()
                .filter(|(_, seat)| seat.is_idle())
                .count()
        };
        self.computing > 0 && self.computing as usize > idle_seats()
    }

    /// If its thread is in a call, that becomes one like any other on the lane.
    pub(super) fn take_seat_away(&mut self, position: usize) -> bool {
        let lane = self.lanes.get(position);
        let was_idle = lane.seat.take().is_some_and(|seat| seat.take_away());
        if was_idle {
            lane.users -= 1;
            self.admitted -= 1;
            self.computing -= 1;
        }
        was_idle
    }

    pub(super) fn take_own_seat_away(&mut self, member: &mut Member) {
        if member
            .seated
            .take()
            .is_some_and(|seated| !seated.seat.is_lost())
        {
            self.take_seat_away(member.last_lane);
        }
    }

    pub(super) fn take_all_seats(&mut self) {
        self.evictions += 1;
        while let Some(position) = { self.lanes.seats().next().map(|(position, _)| position) } {
            self.take_seat_away(position);
        }
    }

    /// Returns whether there was one.
    pub(super) fn take_idle_seat_away(&mut self) -> bool {
        let idle = self
            .lanes
            .seats()
            .find(|(_, seat)| seat.is_idle())
            .map(|(position, _)| position);
        idle.map(|position| self.take_seat_away(position)).is_some()
    }

    /// A call on a seat wakes nobody as it leaves, so this goes before sleeping. Returns whether a
    /// lane may have come free.
    pub(super) fn take_some_seat_away(&mut self) -> bool {
        let count = self.lanes.seats().count().max(1);
        self.seats_taken = self.seats_taken.wrapping_add(1);
        let next = self
            .lanes
            .seats()
            .nth(self.seats_taken % count)
            .map(|(position, _)| position);
        next.is_some_and(|position| self.take_seat_away(position))
    }

    /// Gives `member` a seat on the lane that its call has just taken, if no sleeper relies on
    /// that call to wake it.
    pub(super) fn offer_seat(&mut self, member: &mut Member) -> Option<Arc<Seat>> {
        let is_unmissed =
            self.starving == 0 && (self.sleepers == 0 || self.is_napping || self.is_waking);
        let lane = self.lanes.get(member.last_lane);
        (is_unmissed && !self.is_closed && lane.users == 1).then(|| {
            let seat = lane.seat.insert(Arc::new(Seat::in_call())).clone();
            let seated = Seated {
                seat: seat.clone(),
                real: lane.real,
                applied: lane.applied.clone(),
                raced: self.ledger.raced,
            };
            member.seated = Some(Box::new(seated));
            seat
        })
    }
}

impl Shared {
    /// Notes a racing thread's setter if that needs neither the lock nor cuBLAS.
    #[inline]
    pub fn repeat_in_race(&self, member: &mut Member, write: &Write) -> bool {
        if !member.is_racing {
            return false;
        }
        if member.repertoire.find(write).is_some() {
            member.plan.values.set(write.setting, write.value);
            self.unrecorded.lock().set(write);
        } else {
            // While it is seated, nobody has changed the settings that all share.
            let is_seated = member.seated.as_ref().is_some_and(|seated| {
                !seated.seat.is_lost() && seated.raced & bit(write.setting) == 0
            });
            let is_repeat = member
                .choices
                .get(write.setting)
                .is_some_and(|choice| choice.value == write.value);
            if !is_seated
                || !is_repeat
                || member.plan.values.would_change(write.setting, write.value)
            {
                return false;
            }
        }
        member.choices.choose(write, None);
        true
    }
}
