//! How many handles there are, and which have been left behind by newer ones.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::guard::order::end_era;

/// A handle is stale once this many more are alive than when it was last used.
const NEWER_HANDLES: u64 = 16;

static LIVE: AtomicU64 = AtomicU64::new(0);
/// The most handles that have been alive at once: the clock that they age by.
static PEAK: AtomicU64 = AtomicU64::new(0);

pub struct Age {
    created: u64,
    /// Zero if it has never computed.
    last_used: AtomicU64,
}

impl Age {
    pub fn new() -> Self {
        let live = LIVE.fetch_add(1, Relaxed) + 1;
        // So that busy handles note their use again.
        end_era();
        Age {
            created: PEAK.fetch_max(live, Relaxed).max(live),
            last_used: AtomicU64::new(0),
        }
    }

    #[inline]
    pub fn note_use(&self) {
        let now = PEAK.load(Relaxed);
        if self.last_used.load(Relaxed) != now {
            self.last_used.store(now, Relaxed);
        }
    }

    pub fn has_been_used(&self) -> bool {
        self.last_used.load(Relaxed) != 0
    }

    pub fn is_stale(&self) -> bool {
        self.last_used.load(Relaxed).max(self.created) + NEWER_HANDLES <= PEAK.load(Relaxed)
    }
}

pub fn note_retirement() {
    LIVE.fetch_sub(1, Relaxed);
}

pub fn live() -> u64 {
    LIVE.load(Relaxed)
}

pub fn peak() -> u64 {
    PEAK.load(Relaxed)
}
