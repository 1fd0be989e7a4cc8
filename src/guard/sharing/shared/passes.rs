//! The way around the lock.
//!
//! A thread whose choices agree with the handle gets a *pass*: the number of the handle's current
//! epoch. While the epoch lasts, its compute calls go straight to the program's own handle, and
//! only count themselves in and out. Whatever could make a pass wrong starts a new epoch.

use std::sync::Arc;

use super::{CALLS, EPOCH, Member, Shared, State, WATCHED};
use crate::guard::sharing::choices::Fates;
use crate::guard::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

/// A copy of a member's pass, with all that using it needs.
pub struct Ticket {
    pub(super) pass: u64,
    pub(super) revision: u64,
    pub(super) fates: Arc<Fates>,
}

/// A call in flight on a pass.
pub struct OnPass<'a>(pub(super) &'a Shared);

impl Drop for OnPass<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.leave_by_pass();
    }
}

impl Shared {
    pub(super) fn calls_on_passes(&self) -> u64 {
        self.turnstile.load(Acquire) & CALLS
    }

    pub(super) fn epoch(&self) -> u64 {
        self.turnstile.load(SeqCst) / EPOCH
    }

    /// From here on the calls on passes can only get fewer, until the lock is released.
    pub(super) fn revoke_passes(&self, state: &mut State) {
        if std::mem::take(&mut state.passes) > 0 {
            self.turnstile.fetch_add(EPOCH, SeqCst);
        }
        if std::mem::take(&mut state.is_pass_exclusive) {
            self.catch_up_with_errands(state);
        }
    }

    pub(super) fn grant_pass(&self, state: &mut State, member: &mut Member) {
        (member.pass, member.written, member.may_read) = (self.epoch(), 0, false);
        state.passes += 1;
    }

    #[inline(always)]
    fn enter_by_pass(&self, pass: u64, fates: &Fates) -> Option<OnPass<'_>> {
        let enter = |word| (word / EPOCH == pass).then_some(word + 1);
        self.turnstile.fetch_update(Acquire, Relaxed, enter).ok()?;
        fates.mark_used();
        Some(OnPass(self))
    }

    /// Admits a compute call to the program's own handle, which is set up as the member's plan.
    #[inline(always)]
    pub fn admit_by_pass(&self, member: &Member) -> Option<OnPass<'_>> {
        let fates = &member.choices.fates;
        (!fates.has_lapsed()).then(|| self.enter_by_pass(member.pass, fates))?
    }

    /// Likewise, if the member's plan is still as it was when the ticket was made.
    #[inline(always)]
    pub fn admit_by_ticket(&self, ticket: &Ticket) -> Option<OnPass<'_>> {
        (ticket.fates.revision() == ticket.revision)
            .then(|| self.enter_by_pass(ticket.pass, &ticket.fates))?
    }

    #[inline(always)]
    pub(super) fn leave_by_pass(&self) {
        if self.turnstile.fetch_sub(1, Release) & WATCHED != 0 {
            self.lock_and_wake();
        }
    }

    #[cold]
    fn lock_and_wake(&self) {
        self.wake(&mut self.state.lock());
    }
}
