//! The real handles behind one of the program's, and which is free.

use std::sync::Arc;

use super::seat::Seat;
use super::values::{Value, Values};
use crate::table::Setting;
use crate::vendor::blas::Blas;

/// After failing to make a lane, this many calls go by before the next try.
const RETRY_AFTER: u32 = 4096;

pub struct Lane {
    pub real: usize,
    /// What the real handle is set to.
    pub applied: Values,
    /// A seat counts as one.
    pub(super) users: u32,
    pub(super) seat: Option<Arc<Seat>>,
    /// A captured graph may point into the lane's memory.
    pub(super) is_in_graph: bool,
}

impl Lane {
    pub fn new(real: usize, applied: Values) -> Self {
        Lane {
            real,
            applied,
            users: 0,
            seat: None,
            is_in_graph: false,
        }
    }

    /// A new real handle, in the current context.
    pub fn create(blas: &dyn Blas) -> Option<Self> {
        let real = blas.create()?;
        Some(Lane::new(real, Values::read(blas, real)?))
    }

    /// Replays the settings that differ.
    pub fn apply(&mut self, blas: &dyn Blas, wanted: &Values) {
        // Only setting the stream takes a workspace away.
        let must_reset = wanted[Setting::Workspace] == Value::LIBRARY_WORKSPACE
            && self.applied[Setting::Workspace] != Value::LIBRARY_WORKSPACE;
        for setting in Setting::ALL {
            let value = wanted[setting];
            if self.applied[setting] != value || (setting == Setting::Stream && must_reset) {
                blas.set(self.real, setting, value.word, value.detail);
                self.applied.set(setting, value);
            }
        }
    }
}

/// The program's own handle.
pub const PRIMARY: usize = 0;

pub struct Lanes {
    /// A lane keeps its position while in use; one that was given up leaves a gap.
    slots: Vec<Option<Lane>>,
    most: usize,
    being_made: usize,
    calls_until_retry: u32,
}

impl Lanes {
    pub fn new(primary: Lane, most: usize) -> Self {
        Lanes {
            slots: vec![Some(primary)],
            most,
            being_made: 0,
            calls_until_retry: 0,
        }
    }

    pub fn get(&mut self, position: usize) -> &mut Lane {
        self.slots[position]
            .as_mut()
            .expect("the primary lane and those in use are never removed")
    }

    fn usable(&self) -> impl Iterator<Item = (usize, &Lane)> + Clone {
        let slots = self.slots.iter().enumerate().take(self.most);
        slots.filter_map(|(position, lane)| Some((position, lane.as_ref()?)))
    }

    pub fn seats(&self) -> impl Iterator<Item = (usize, &Seat)> + Clone {
        let slots = self.slots.iter().enumerate();
        slots.filter_map(|(position, lane)| Some((position, lane.as_ref()?.seat.as_deref()?)))
    }

    /// A lane that no call is on: `preferred` if possible.
    pub fn idle(&self, preferred: usize, is_primary_taken: bool) -> Option<usize> {
        let is_idle = |position: &usize| {
            let lane = self.slots.get(*position).and_then(Option::as_ref);
            lane.is_some_and(|lane| lane.users == 0)
                && *position < self.most
                && !(*position == PRIMARY && is_primary_taken)
        };
        [preferred]
            .into_iter()
            .chain(0..self.slots.len())
            .find(is_idle)
    }

    /// A lane that is set up as wanted. Calls that agree on the settings may share one.
    pub fn matching(&self, wanted: &Values) -> Option<usize> {
        self.usable()
            .find(|(_, lane)| lane.applied == *wanted)
            .map(|(position, _)| position)
    }

    /// True if the caller may make a lane, and must then call [`Self::finish_making`].
    pub fn start_making(&mut self) -> bool {
        self.calls_until_retry = self.calls_until_retry.saturating_sub(1);
        let may =
            self.calls_until_retry == 0 && self.usable().count() + self.being_made < self.most;
        self.being_made += usize::from(may);
        may
    }

    pub fn finish_making(&mut self, lane: Option<Lane>) {
        self.being_made -= 1;
        if lane.is_none() {
            self.calls_until_retry = RETRY_AFTER;
        } else if let Some(gap) = self.slots.iter_mut().find(|slot| slot.is_none()) {
            *gap = lane;
        } else {
            self.slots.push(lane);
        }
    }

    pub fn use_only_primary(&mut self) {
        self.most = 1;
    }

    /// Gives up the extra lanes that nothing depends on, and returns their real handles.
    pub fn remove_idle(&mut self) -> Vec<usize> {
        self.calls_until_retry = RETRY_AFTER;
        let extras = self.slots.iter_mut().skip(1);
        let idle =
            extras.filter_map(|slot| slot.take_if(|lane| lane.users == 0 && !lane.is_in_graph));
        idle.map(|lane| lane.real).collect()
    }

    /// Gives up every extra lane, and returns their real handles.
    pub fn remove_extras(&mut self) -> Vec<usize> {
        self.slots
            .drain(1..)
            .flatten()
            .map(|lane| lane.real)
            .collect()
    }
}
