//! What one thread has chosen for one handle, and what has become of each choice.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, Ordering::Relaxed};

use super::Value;
use crate::report::Origin;
use crate::table::Setting;

#[inline]
pub fn bit(setting: Setting) -> u32 {
    1 << setting as u32
}

/// Something that has happened to a choice since it was made.
#[derive(Clone, Copy)]
pub enum Mark {
    /// Its own thread has called the getter.
    Checked = 1,
    /// A thread with no pending choice has computed under it.
    Taken = 2,
    /// Such a thread has called the getter; or the choice only put an earlier value back.
    Shown = 4,
}

/// The part of a thread's choices that other threads see. Each field has one writer at a time, so
/// plain loads and stores will do.
#[derive(Default)]
pub struct Fates {
    /// The settings that the thread has not computed under since choosing them.
    unused: AtomicU32,
    marks: [AtomicU8; Setting::ALL.len()],
    has_thread_ended: AtomicBool,
    /// Moves on whenever the thread's choices change; see also [`LAPSED`].
    revision: AtomicU64,
}

/// In a revision: the thread has set its stream again without the lock, and so given up its
/// workspace. The ledger and its own choices do not say so yet.
const LAPSED: u64 = 1;

impl Fates {
    #[inline(always)]
    pub fn revision(&self) -> u64 {
        self.revision.load(Relaxed)
    }

    /// Whether the choices are still those of `revision`, a lapse aside.
    #[inline(always)]
    pub fn is_revision(&self, revision: u64) -> bool {
        self.revision() ^ revision <= LAPSED
    }

    /// Also ends a lapse.
    pub fn revise(&self) {
        self.revision.store((self.revision() | LAPSED) + 1, Relaxed);
    }

    #[inline(always)]
    pub fn has_lapsed(&self) -> bool {
        self.revision() & LAPSED != 0
    }

    #[inline(always)]
    pub fn set_lapsed(&self, has_lapsed: bool) {
        self.revision
            .store(self.revision() & !LAPSED | u64::from(has_lapsed), Relaxed);
    }
    #[inline(always)]
    pub fn mark_used(&self) {
        self.unused.store(0, Relaxed);
    }

    #[inline(always)]
    pub fn start_over(&self, setting: Setting, marks: u8) {
        self.unused
            .store(self.unused.load(Relaxed) | bit(setting), Relaxed);
        self.marks[setting as usize].store(marks, Relaxed);
    }

    pub fn has(&self, setting: Setting, mark: Mark) -> bool {
        self.marks[setting as usize].load(Relaxed) & mark as u8 != 0
    }

    pub fn mark(&self, setting: Setting, mark: Mark) {
        let marks = &self.marks[setting as usize];
        marks.store(marks.load(Relaxed) | mark as u8, Relaxed);
    }

    /// A getter's call by the only thread that has ever used the handle.
    #[inline(always)]
    pub fn note_own_read(&self, setting: Setting) {
        self.mark(setting, Mark::Checked);
        if !self.is_pending(setting) {
            self.mark(setting, Mark::Shown);
        }
    }

    pub fn is_unused(&self, setting: Setting) -> bool {
        self.unused.load(Relaxed) & bit(setting) != 0
    }

    pub fn is_pending(&self, setting: Setting) -> bool {
        self.is_unused(setting) && !self.has(setting, Mark::Taken)
    }

    /// A thread that chose and ended without using its choice meant it for others.
    pub fn was_left_for_others(&self, setting: Setting) -> bool {
        self.has_thread_ended.load(Relaxed)
            && self.is_unused(setting)
            && !self.has(setting, Mark::Checked)
    }
}

#[derive(Clone, Copy)]
pub struct Choice {
    pub setting: Setting,
    pub value: Value,
    pub origin: Origin,
    /// When it was made, by the caller's clock.
    pub time: u64,
    /// The value that it replaced, and whether the thread had asked for that first.
    displaced: Value,
    was_displaced_saved: bool,
    /// Another thread replaced it before this one had used it.
    pub was_cut_short: bool,
}

/// A setter's call.
#[derive(Clone, Copy)]
pub struct Write {
    pub setting: Setting,
    pub value: Value,
    pub origin: Origin,
    pub time: u64,
}

#[derive(Default)]
pub struct Choices {
    pub made: Vec<Choice>,
    pub fates: Arc<Fates>,
    pub has_joined: bool,
}

impl Choices {
    pub fn get(&self, setting: Setting) -> Option<&Choice> {
        self.made.iter().find(|choice| choice.setting == setting)
    }

    /// Choosing a stream also chooses the library's workspace.
    pub fn value(&self, setting: Setting) -> Option<Value> {
        let implied = || {
            (setting == Setting::Workspace && self.get(Setting::Stream).is_some())
                .then_some(Value::LIBRARY_WORKSPACE)
        };
        self.get(setting)
            .map(|choice| choice.value)
            .or_else(implied)
    }

    /// Returns whether the write only puts back what the thread's previous one replaced.
    #[inline(always)]
    pub fn choose(
        &mut self,
        Write {
            setting,
            value,
            origin,
            time,
        }: Write,
        displaced: Value,
    ) -> bool {
        let was_displaced_saved = self.fates.has(setting, Mark::Checked);
        let choice = Choice {
            setting,
            value,
            origin,
            time,
            displaced,
            was_displaced_saved,
            was_cut_short: false,
        };
        let mut marks = 0;
        match self
            .made
            .iter_mut()
            .find(|earlier| earlier.setting == setting)
        {
            Some(earlier) => {
                if value == earlier.displaced && value != earlier.value {
                    // A value that was saved and is now restored was never this thread's wish.
                    marks = Mark::Shown as u8
                        | if earlier.was_displaced_saved {
                            Mark::Taken as u8
                        } else {
                            0
                        };
                }
                *earlier = choice;
            }
            None => self.made.push(choice),
        }
        self.fates.start_over(setting, marks);
        marks != 0
    }

    /// The thread has made the same choice again.
    #[inline(always)]
    pub fn renew(&mut self, setting: Setting, site: usize, time: u64) {
        if let Some(choice) = self
            .made
            .iter_mut()
            .find(|choice| choice.setting == setting)
        {
            (choice.origin.site, choice.time, choice.displaced) = (site, time, choice.value);
        }
    }

    pub fn forget(&mut self, setting: Setting) {
        if let Some(position) = self
            .made
            .iter()
            .position(|choice| choice.setting == setting)
        {
            self.made.remove(position);
        }
    }
}

impl Drop for Choices {
    fn drop(&mut self) {
        self.fates.has_thread_ended.store(true, Relaxed);
    }
}
