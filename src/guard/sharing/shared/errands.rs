//! Setters and getters without the lock, for the holder of the only pass.
//!
//! Frameworks set everything before every call, and switch among a few values. The writes that
//! the holder has made under the lock are its *repertoire*. To repeat one is an *errand*: it only
//! updates the *picks*, a word with four bits for each setting that say which write is in force.
//! The ledger, and even the holder's own plan, catch up when somebody looks.

use std::sync::Arc;

use super::{Member, Shared, State, Ticket};
use crate::guard::sharing::choices::Write;
use crate::guard::sharing::fates::{Fates, bit};
use crate::guard::sharing::lanes::PRIMARY;
use crate::guard::sharing::values::Value;
use crate::guard::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use crate::guard::sync::pause;
use crate::table::Setting;

/// A pick is zero if the setting has not been written, or one more than a position in the
/// repertoire, or this: the workspace that comes with setting the stream.
const LIBRARY_WORKSPACE: u64 = 15;
pub(super) const MOST_IN_REPERTOIRE: usize = 14;

fn field(setting: Setting, pick: u64) -> u64 {
    pick << (4 * setting as u32)
}

/// The writes in force for the settings whose picks differ from `known`. `None` stands for the
/// library's workspace.
fn news(repertoire: &[Write], picks: u64, known: u64) -> impl Iterator<Item = Option<&Write>> {
    let mut left = picks ^ known;
    std::iter::from_fn(move || {
        let shift = (left != 0).then(|| left.trailing_zeros() & !3)?;
        left &= !(15 << shift);
        Some(repertoire.get((picks >> shift & 15) as usize - 1))
    })
}

#[derive(Clone, Copy)]
pub enum Errand {
    Write {
        setting: Setting,
        word: usize,
        site: usize,
        kept_picks: u64,
        new_picks: u64,
    },
    Read(Setting),
}

impl Errand {
    /// For the write at `position` in the repertoire.
    fn write(write: &Write, position: usize) -> Self {
        let Write { setting, value, .. } = *write;
        let reset =
            field(Setting::Workspace, LIBRARY_WORKSPACE) * u64::from(setting == Setting::Stream);
        Errand::Write {
            setting,
            word: value.word,
            site: write.origin.site,
            kept_picks: !field(setting, 15),
            new_picks: field(setting, position as u64 + 1) | reset,
        }
    }

    #[inline(always)]
    fn picks_after(self, picks: u64) -> u64 {
        match self {
            Errand::Write {
                kept_picks,
                new_picks,
                ..
            } => picks & kept_picks | new_picks,
            Errand::Read(_) => picks,
        }
    }

    #[inline(always)]
    fn note(self, fates: &Fates, time: u64) {
        match self {
            Errand::Write {
                setting,
                word,
                site,
                ..
            } => {
                fates
                    .picks
                    .store(self.picks_after(fates.picks.load(Relaxed)), Relaxed);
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
    repertoire: Vec<Write>,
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
        for write in news(
            &holder.repertoire,
            picks,
            std::mem::replace(&mut holder.picks, picks),
        ) {
            let (setting, value) = write
                .map_or((Setting::Workspace, Value::LIBRARY_WORKSPACE), |write| {
                    (write.setting, write.value)
                });
            (self.ledger.values[setting], applied[setting]) = (value, value);
        }
    }

    /// `member` has the only pass, and no call is in flight.
    fn holder(&mut self, member: &Member) -> &mut Holder {
        self.holder.get_or_insert_with(|| Holder {
            fates: member.choices.fates.clone(),
            repertoire: Vec::new(),
            picks: 0,
        })
    }

    /// Likewise; it has just made `write`, and has room in its repertoire.
    pub(super) fn allow_write(&mut self, member: &mut Member, write: Write) {
        let holder = self.holder(member);
        holder.picks = Errand::write(&write, holder.repertoire.len()).picks_after(holder.picks);
        holder.repertoire.push(write);
        member.repertoire.push(write);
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
        for write in news(
            &self.repertoire,
            picks,
            std::mem::replace(&mut self.picks, picks),
        ) {
            match write {
                Some(write) => {
                    self.plan.values[write.setting] = write.value;
                    self.choices.record(write);
                }
                None => {
                    self.plan.values[Setting::Workspace] = Value::LIBRARY_WORKSPACE;
                    self.choices.forget(Setting::Workspace);
                }
            }
        }
    }

    #[inline]
    pub(super) fn position_in_repertoire(&self, write: &Write) -> Option<usize> {
        let identity = |write: &Write| (write.setting, write.value);
        self.repertoire
            .iter()
            .position(|known| identity(known) == identity(write))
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
        let errand = Errand::write(write, member.position_in_repertoire(write)?);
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
