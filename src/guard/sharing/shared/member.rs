//! What one thread keeps about one handle.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::guard::sharing::choices::Choices;
use crate::guard::sharing::fates::Fates;
use crate::guard::sharing::lanes::PRIMARY;
use crate::guard::sharing::repertoire::Repertoire;
use crate::guard::sharing::seat::Seat;
use crate::guard::sharing::values::{Value, Values};
use crate::guard::sharing::verdict::Plan;
use crate::table::Setting;

pub struct Member {
    pub(super) choices: Choices,
    pub plan: Plan,
    /// An epoch; zero is none.
    pub(super) pass: u64,
    /// The writes that it may repeat without the lock: as errands, or else as a racing thread.
    pub(super) repertoire: Repertoire,
    pub(super) is_racing: bool,
    /// The settings that it may read as errands.
    pub(super) readable: u32,
    /// Those that its plan and choices stand for; its shortcuts may have moved on.
    pub(super) picks: u64,
    pub(super) last_lane: usize,
    /// On that lane.
    pub(super) seated: Option<Box<Seated>>,
}

pub(super) struct Seated {
    pub seat: Arc<Seat>,
    pub real: usize,
    pub applied: Values,
    /// The settings that it has for itself.
    pub raced: u32,
}

/// A copy of a member's pass, with all that using it needs.
pub struct Ticket {
    pub(super) pass: u64,
    pub(super) picks: u64,
    pub(super) fates: Arc<Fates>,
}

impl Ticket {
    /// Stands for the thread's settings, as they are now.
    #[inline]
    pub fn settings_now(&self) -> u64 {
        self.fates.picks.load(Relaxed)
    }
}

impl Member {
    pub(super) fn new(values: Values) -> Self {
        Member {
            choices: Choices::default(),
            plan: Plan {
                values,
                rival: None,
                is_pointer_mode_disputed: false,
            },
            pass: 0,
            repertoire: Repertoire::default(),
            is_racing: false,
            readable: 0,
            picks: 0,
            last_lane: PRIMARY,
            seated: None,
        }
    }

    pub fn ticket(&self) -> Ticket {
        Ticket {
            pass: self.pass,
            picks: self.picks,
            fates: self.choices.fates.clone(),
        }
    }

    /// The thread's own stream, and when it chose it.
    pub fn chosen_stream(&self) -> Option<(Value, u64)> {
        let choice = self.choices.get(Setting::Stream)?;
        Some((choice.value, self.choices.fates.stream_chosen_at()))
    }

    pub(super) fn set_picks(&mut self, picks: u64) {
        self.picks = picks;
        self.choices.fates.picks.store(picks, Relaxed);
    }

    pub(super) fn clear_repertoire(&mut self) {
        self.repertoire.clear();
        self.set_picks(0);
    }
}
