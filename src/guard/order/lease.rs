//! The right to use some scratch memory again and again on one stream, without its lock.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};

/// Stands for the time of a use that has not been queued yet.
pub(super) const STILL_IN_CALL: u64 = u64::MAX;

/// One thread's.
#[derive(Default)]
pub struct Lease {
    last_used: AtomicU64,
    is_over: AtomicBool,
}

impl Lease {
    /// Takes the memory for a call. `None` if the lease is over.
    #[inline(always)]
    pub fn begin_use(&self) -> Option<OnLease<'_>> {
        if self.is_over.load(SeqCst) {
            return None;
        }
        // Either the thread that ends the lease sees this, or this thread sees the end.
        let time = self.last_used.swap(STILL_IN_CALL, SeqCst);
        Some(OnLease { lease: self, time }).filter(|_| !self.is_over.load(SeqCst))
    }
}

pub struct OnLease<'a> {
    lease: &'a Lease,
    /// Of the latest use; to be set if the call queues one.
    pub time: u64,
}

impl Drop for OnLease<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.lease.last_used.store(self.time, Release);
    }
}

/// The memory's side of a lease, which does not outlast it.
#[derive(Default)]
pub(super) struct Grant(Arc<Lease>);

impl Grant {
    pub fn lease(&self) -> Arc<Lease> {
        self.0.clone()
    }

    pub fn last_used(&self) -> u64 {
        self.0.last_used.load(SeqCst)
    }

    pub fn revoke(&self) {
        self.0.is_over.store(true, SeqCst);
    }

    pub fn is_revoked(&self) -> bool {
        self.0.is_over.load(SeqCst)
    }
}

impl Drop for Grant {
    fn drop(&mut self) {
        self.revoke();
    }
}
