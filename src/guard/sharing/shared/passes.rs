//! The way around the lock.
//!
//! A thread whose choices agree with the handle gets a *pass*: the number of the handle's current
//! epoch. While the epoch lasts, its compute calls go straight to the program's own handle, and
//! only count themselves in and out. Whatever could make a pass wrong starts a new epoch.

use super::{CALLS, EPOCH, Member, Shared, State, Ticket, WATCHED};
use crate::guard::sharing::fates::Fates;
use crate::guard::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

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
        if state.holder.is_some() {
            self.wait_for_errand();
            state.record_errands();
            state.holder = None;
        }
    }

    pub(super) fn grant_pass(&self, state: &mut State, member: &mut Member) {
        (member.pass, member.readable) = (self.epoch(), 0);
        member.clear_repertoire();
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
    pub(super) fn admit_by_pass(&self, member: &mut Member) -> Option<OnPass<'_>> {
        member.catch_up();
        self.enter_by_pass(member.pass, &member.choices.fates)
    }

    /// Likewise, if the member's plan is still as it was when the ticket was made.
    #[inline(always)]
    pub fn admit_by_ticket(&self, ticket: &Ticket) -> Option<OnPass<'_>> {
        (ticket.settings_now() == ticket.picks)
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
