//! A racing thread's hold on its lane between calls, which spares it the handle's lock.

use crate::guard::sync::atomic::AtomicU8;
use crate::guard::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

const IDLE: u8 = 0;
const IN_CALL: u8 = 1;
const LOST: u8 = 2;

/// Aligned, so that no two threads' share a cache line.
#[repr(align(64))]
pub struct Seat(AtomicU8);

impl Seat {
    pub fn in_call() -> Self {
        Seat(AtomicU8::new(IN_CALL))
    }

    /// False if the seat is lost.
    #[inline]
    pub fn begin_call(&self) -> bool {
        self.0
            .compare_exchange(IDLE, IN_CALL, Acquire, Relaxed)
            .is_ok()
    }

    /// False if the seat was lost during the call, which then has to leave under the lock.
    #[inline]
    pub fn end_call(&self) -> bool {
        self.0
            .compare_exchange(IN_CALL, IDLE, Release, Relaxed)
            .is_ok()
    }

    pub fn is_idle(&self) -> bool {
        self.0.load(Relaxed) == IDLE
    }

    #[inline]
    pub fn is_lost(&self) -> bool {
        self.0.load(Relaxed) & LOST != 0
    }

    /// Under the handle's lock. Returns whether it was idle.
    pub fn take_away(&self) -> bool {
        self.0.fetch_or(LOST, AcqRel) == IDLE
    }
}
