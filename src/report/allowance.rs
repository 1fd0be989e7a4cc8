//! Limits how often something slow is done, without ever giving it up for good.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use once_cell::race::OnceBox;

/// An unwinding takes up to 50 microseconds, so these cost a thread at most 0.5%.
const MILLISECONDS_FOR_ANOTHER: u64 = 10;

pub struct Allowance {
    at_once: u64,
    /// When all that has been taken will have been made up for.
    whole_again: AtomicU64,
}

impl Allowance {
    pub const fn new(at_once: u64) -> Self {
        Allowance {
            at_once,
            whole_again: AtomicU64::new(0),
        }
    }

    pub fn take(&self) -> bool {
        static START: OnceBox<Instant> = OnceBox::new();
        let start = START.get_or_init(|| Box::new(Instant::now()));
        self.take_at(start.elapsed().as_millis() as u64)
    }

    fn take_at(&self, now: u64) -> bool {
        let furthest = now + self.at_once * MILLISECONDS_FOR_ANOTHER;
        let postpone = |time: u64| {
            Some(time.max(now) + MILLISECONDS_FOR_ANOTHER).filter(|time| *time <= furthest)
        };
        self.whole_again
            .fetch_update(Relaxed, Relaxed, postpone)
            .is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_runs_out_and_comes_back_up_to_its_size() {
        let allowance = Allowance::new(3);
        let taken_at = |now| (0..10).filter(|_| allowance.take_at(now)).count();
        assert_eq!([0, 9, 10, 30, 1000].map(taken_at), [3, 0, 1, 2, 3]);
    }
}
