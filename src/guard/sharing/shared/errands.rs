//! Setters and getters without the lock, for the holder of the only pass.
//!
//! Many programs set everything before every call, always to the same values. That changes
//! nothing, except that setting the stream takes the workspace away until it is set again.

use super::{Member, Shared, State, Ticket};
use crate::guard::sharing::Value;
use crate::guard::sharing::choices::{Fates, Write, bit};
use crate::guard::sharing::lanes::PRIMARY;
use crate::guard::sync::atomic::Ordering::{Release, SeqCst};
use crate::guard::sync::pause;
use crate::table::Setting;

#[derive(Clone, Copy)]
pub enum Errand {
    Repeat(Setting),
    /// Repeats the stream while a user workspace is set.
    DropWorkspace,
    RestoreWorkspace,
    Read(Setting),
}

impl Errand {
    #[inline(always)]
    fn note(self, fates: &Fates) {
        match self {
            Errand::Repeat(setting) => fates.start_over(setting, 0),
            Errand::DropWorkspace => {
                fates.start_over(Setting::Stream, 0);
                fates.set_lapsed(true);
            }
            Errand::RestoreWorkspace => {
                fates.start_over(Setting::Workspace, 0);
                fates.set_lapsed(false);
            }
            Errand::Read(setting) => fates.note_own_read(setting),
        }
    }
}

/// To be held during the real call. Whoever ends the pass waits for it.
pub struct OnErrand<'a> {
    shared: &'a Shared,
    pub errand: Errand,
}

impl Drop for OnErrand<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.shared.is_on_errand.store(false, Release);
    }
}

impl Shared {
    #[inline(always)]
    fn start_errand(&self, errand: Errand, pass: u64, fates: &Fates) -> Option<OnErrand<'_>> {
        // Either a thread that ends the pass sees this, or this one sees the new epoch.
        let on_errand =
            (self.epoch() == pass && !self.is_on_errand.swap(true, SeqCst)).then(|| OnErrand {
                shared: self,
                errand,
            })?;
        (self.epoch() == pass).then(|| errand.note(fates))?;
        Some(on_errand)
    }

    /// Admits a setter to the program's own handle if it only repeats the thread's own write.
    #[inline(always)]
    pub fn repeat(&self, member: &mut Member, write: &Write) -> Option<OnErrand<'_>> {
        let Write { setting, value, .. } = *write;
        let has_written = |setting| member.written & bit(setting) != 0;
        let values = &member.plan.values;
        let errand = match setting {
            _ if !has_written(setting) || values[setting] != value => return None,
            Setting::Workspace => Errand::RestoreWorkspace,
            _ if !values.would_change(setting, value) => Errand::Repeat(setting),
            _ => has_written(Setting::Workspace).then_some(Errand::DropWorkspace)?,
        };
        let on_errand = self.start_errand(errand, member.pass, &member.choices.fates)?;
        member.choices.renew(setting, write.origin.site, write.time);
        Some(on_errand)
    }

    /// Admits a getter to the program's own handle if no other thread has used that.
    #[inline(always)]
    pub fn read(&self, member: &Member, setting: Setting) -> Option<OnErrand<'_>> {
        member
            .may_read
            .then(|| self.start_errand(Errand::Read(setting), member.pass, &member.choices.fates))?
    }

    /// Admits a call exactly like the errand that was run when the ticket was made.
    #[inline(always)]
    pub fn rerun(&self, errand: Errand, ticket: &Ticket) -> Option<OnErrand<'_>> {
        ticket
            .fates
            .is_revision(ticket.revision)
            .then(|| self.start_errand(errand, ticket.pass, &ticket.fates))?
    }

    /// The only pass has just been revoked.
    pub(super) fn catch_up_with_errands(&self, state: &mut State) {
        while self.is_on_errand.load(SeqCst) {
            pause();
        }
        if state.ledger.has_workspace_lapsed() {
            state.ledger.values[Setting::Workspace] = Value::LIBRARY_WORKSPACE;
            state.lanes.get(PRIMARY).applied[Setting::Workspace] = Value::LIBRARY_WORKSPACE;
        }
    }
}
