//! Setters and getters without the lock, for the holder of the only pass.
//!
//! Frameworks set everything before every call, and switch among a few values. The writes that
//! the holder has made under the lock are its repertoire. To repeat one is an *errand*: it only
//! updates the picks. The ledger, and even the holder's own plan, catch up when somebody looks.

use std::sync::Arc;

use super::{Member, Shared, State, Ticket};
use crate::guard::sharing::choices::Write;
use crate::guard::sharing::fates::{Fates, bit};
use crate::guard::sharing::lanes::PRIMARY;
use crate::guard::sharing::repertoire::{Pick, Repertoire};
use crate::guard::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use crate::guard::sync::pause;
use crate::table::Setting;

#[derive(Clone, Copy)]
pub enum Errand {
    Write {
        setting: Setting,
        word: usize,
        site: usize,
        pick: Pick,
    },
    Read(Setting),
}

impl Errand {
    #[inline(always)]
    fn note(self, fates: &Fates, time: u64) {
        match self {
            Errand::Write {
                setting,
                word,
                site,
                pick,
            } => {
                fates
                    .picks
                    .store(pick.applied_to(fates.picks.load(Relaxed)), Relaxed);
                fates.note_write(setting, word, None, site, time);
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

/// The handle's side of a member that runs errands.
pub(super) struct Holder {
    fates: Arc<Fates>,
    repertoire: Repertoire,
    /// Those that the ledger stands for.
    picks: u64,
}

impl State {
    /// None is in flight.
    pub(super) fn record_errands(&mut self) {
        let Some(holder) = &mut self.holder else {
            return;
        };
        let picks = holder.fates.picks.load(Relaxed);
        let applied = &mut self.lanes.get(PRIMARY).applied;
        let known = std::mem::replace(&mut holder.picks, picks);
        for (setting, value, _) in holder.repertoire.news(picks, known) {
            (self.ledger.values[setting], applied[setting]) = (value, value);
        }
    }

    /// `member` has the only pass, and no call is in flight.
    fn holder(&mut self, member: &Member) -> &mut Holder {
        self.holder.get_or_insert_with(|| Holder {
            fates: member.choices.fates.clone(),
            repertoire: Repertoire::default(),
            picks: 0,
        })
    }

    /// Likewise; it has just made `write`, and has room in its repertoire.
    pub(super) fn allow_write(&mut self, member: &mut Member, write: Write) {
        let holder = self.holder(member);
        holder.picks = holder.repertoire.add(write).applied_to(holder.picks);
        member.repertoire.add(write);
        member.set_picks(holder.picks);
    }

    pub(super) fn allow_read(&mut self, member: &mut Member, setting: Setting) {
        self.holder(member);
        member.readable |= bit(setting);
    }
}

impl Member {
    /// Brings the plan and the choices up to date with the thread's errands.
    #[inline(always)]
    pub(super) fn catch_up(&mut self) {
        let picks = self.choices.fates.picks.load(Relaxed);
        if picks != self.picks {
            self.adopt(picks);
        }
    }

    #[inline(never)]
    fn adopt(&mut self, picks: u64) {
        let known = std::mem::replace(&mut self.picks, picks);
        for (setting, value, write) in self.repertoire.news(picks, known) {
            self.plan.values[setting] = value;
            match write {
                Some(write) => self.choices.record(write),
                None => self.choices.forget(setting),
            }
        }
    }
}

impl Shared {
    #[inline(always)]
    fn start_errand(
        &self,
        errand: Errand,
        pass: u64,
        fates: &Fates,
        time: u64,
    ) -> Option<OnErrand<'_>> {
        // Either a thread that ends the pass sees this, or this one sees the new epoch.
        let is_free = self.epoch() == pass && !self.is_on_errand.swap(true, SeqCst);
        let on_errand = is_free.then(|| OnErrand {
            shared: self,
            errand,
        })?;
        (self.epoch() == pass).then(|| errand.note(fates, time))?;
        Some(on_errand)
    }

    /// Admits a setter to the program's own handle if it is an errand.
    #[inline]
    pub fn repeat(&self, member: &Member, write: &Write) -> Option<OnErrand<'_>> {
        let errand = Errand::Write {
            setting: write.setting,
            word: write.value.word,
            site: write.origin.site,
            pick: member.repertoire.find(write)?,
        };
        self.start_errand(errand, member.pass, &member.choices.fates, write.time)
    }

    /// Likewise a getter.
    #[inline]
    pub fn read(&self, member: &Member, setting: Setting) -> Option<OnErrand<'_>> {
        let is_allowed = member.readable & bit(setting) != 0;
        is_allowed.then(|| {
            self.start_errand(Errand::Read(setting), member.pass, &member.choices.fates, 0)
        })?
    }

    /// Admits a call exactly like the errand that was run when the ticket was made.
    #[inline(always)]
    pub fn rerun(&self, errand: Errand, ticket: &Ticket, time: u64) -> Option<OnErrand<'_>> {
        self.start_errand(errand, ticket.pass, &ticket.fates, time)
    }

    /// The only pass has just been revoked.
    pub(super) fn wait_for_errand(&self) {
        while self.is_on_errand.load(SeqCst) {
            pause();
        }
    }
}
