//! Process-wide time: a clock that orders work, and eras, which end what threads have memorized.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

/// A call reads both, so they share a cache line.
#[repr(align(64))]
struct Time {
    clock: AtomicU64,
    era: AtomicU64,
}

static TIME: Time = Time {
    clock: AtomicU64::new(1),
    era: AtomicU64::new(0),
};

/// A stamp for work that has just been queued.
#[inline]
pub fn now() -> u64 {
    TIME.clock.load(Acquire)
}

/// A time that every earlier stamp is at or before, and every later one is after.
#[inline]
pub fn tick() -> u64 {
    TIME.clock.fetch_add(1, AcqRel)
}

#[inline]
pub fn era() -> u64 {
    TIME.era.load(Acquire)
}

/// To be called after any change that could make a rule treat the same call differently. It ends
/// every thread's shortcuts.
pub fn end_era() {
    TIME.era.fetch_add(1, AcqRel);
}

/// Something that last happened at some time; zero for never.
#[derive(Default)]
pub struct Moment(AtomicU64);

impl Moment {
    #[inline]
    pub fn get(&self) -> u64 {
        self.0.load(Acquire)
    }

    #[inline]
    pub fn advance_to(&self, time: u64) {
        if self.get() < time {
            self.0.fetch_max(time, Release);
        }
    }
}
