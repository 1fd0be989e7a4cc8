//! The part of a thread's choices that its shortcuts write and other threads read.

use std::sync::atomic::{
    AtomicBool, AtomicU8, AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed,
};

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
    /// Its own thread had asked for the value that it replaced.
    SavedOld = 8,
}

/// What a thread last wrote to a setting, what that replaced, and from where.
#[derive(Default)]
struct History {
    written: AtomicUsize,
    displaced: AtomicUsize,
    site: AtomicUsize,
}

/// Each field has one writer at a time, so plain loads and stores will do.
#[derive(Default)]
#[repr(C)]
pub struct Fates {
    /// See `repertoire`.
    pub picks: AtomicU64,
    /// The settings that the thread has not computed under since choosing them.
    unused: AtomicU32,
    marks: [AtomicU8; Setting::ALL.len()],
    stream_chosen_at: AtomicU64,
    history: [History; Setting::ALL.len()],
    has_thread_ended: AtomicBool,
}

impl Fates {
    /// The thread has written `word` over `displaced`, or else over its own last write. Returns
    /// whether that only puts back what its previous write replaced.
    #[inline(always)]
    pub fn note_write(
        &self,
        setting: Setting,
        word: usize,
        displaced: Option<usize>,
        site: usize,
        time: u64,
    ) -> bool {
        let history = &self.history[setting as usize];
        let earlier = history.written.load(Relaxed);
        let is_restore = word != earlier && word == history.displaced.load(Relaxed);
        let old_marks = self.marks[setting as usize].load(Relaxed);
        let turn = |from: Mark, to: Mark| {
            if old_marks & from as u8 != 0 {
                to as u8
            } else {
                0
            }
        };
        let mut marks = turn(Mark::Checked, Mark::SavedOld);
        if is_restore {
            // A value that was saved and is now restored was never this thread's wish.
            marks |= Mark::Shown as u8 | turn(Mark::SavedOld, Mark::Taken);
        }
        self.marks[setting as usize].store(marks, Relaxed);
        self.unused
            .store(self.unused.load(Relaxed) | bit(setting), Relaxed);
        history.written.store(word, Relaxed);
        history.site.store(site, Relaxed);
        history
            .displaced
            .store(displaced.unwrap_or(earlier), Relaxed);
        if setting == Setting::Stream {
            self.stream_chosen_at.store(time, Relaxed);
        }
        is_restore
    }

    /// The thread's latest write of `setting`, given any of them.
    pub fn latest_origin(&self, setting: Setting, any: Origin) -> Origin {
        Origin {
            site: self.history[setting as usize].site.load(Relaxed),
            ..any
        }
    }

    /// The thread's next write of `setting` restores nothing.
    pub fn forget_history(&self, setting: Setting) {
        let history = &self.history[setting as usize];
        history
            .displaced
            .store(history.written.load(Relaxed), Relaxed);
    }

    /// A getter's call, where no other thread has written the setting since this one did.
    #[inline(always)]
    pub fn note_own_read(&self, setting: Setting) {
        self.mark(setting, Mark::Checked);
        if !self.is_pending(setting) {
            self.mark(setting, Mark::Shown);
        }
    }

    #[inline(always)]
    pub fn mark_used(&self) {
        self.unused.store(0, Relaxed);
    }

    pub fn stream_chosen_at(&self) -> u64 {
        self.stream_chosen_at.load(Relaxed)
    }

    pub fn note_end_of_thread(&self) {
        self.has_thread_ended.store(true, Relaxed);
    }

    #[inline(always)]
    pub fn has(&self, setting: Setting, mark: Mark) -> bool {
        self.marks[setting as usize].load(Relaxed) & mark as u8 != 0
    }

    #[inline(always)]
    pub fn mark(&self, setting: Setting, mark: Mark) {
        let marks = &self.marks[setting as usize];
        marks.store(marks.load(Relaxed) | mark as u8, Relaxed);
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
