//! What one thread has chosen for one handle.

use std::sync::Arc;

use super::fates::Fates;
use super::values::Value;
use crate::report::Origin;
use crate::table::Setting;

#[derive(Clone, Copy)]
pub struct Choice {
    pub setting: Setting,
    pub value: Value,
    /// Its site may be an earlier write's; the fates have the latest.
    pub origin: Origin,
    /// Another thread replaced it before this one had used it.
    pub was_cut_short: bool,
}

/// A setter's call.
#[derive(Clone, Copy)]
pub struct Write {
    pub setting: Setting,
    pub value: Value,
    pub origin: Origin,
    /// By the caller's clock.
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
    #[inline]
    pub fn choose(&mut self, write: &Write, displaced: Option<Value>) -> bool {
        if write.setting == Setting::Stream {
            self.forget(Setting::Workspace);
        }
        self.record(write);
        let displaced = displaced.map(|value| value.word);
        self.fates.note_write(
            write.setting,
            write.value.word,
            displaced,
            write.origin.site,
            write.time,
        )
    }

    /// For a write that the fates have noted already.
    #[inline]
    pub fn record(&mut self, write: &Write) {
        let Write {
            setting,
            value,
            origin,
            ..
        } = *write;
        let choice = Choice {
            setting,
            value,
            origin,
            was_cut_short: false,
        };
        match self
            .made
            .iter_mut()
            .find(|earlier| earlier.setting == setting)
        {
            Some(earlier) => *earlier = choice,
            None => self.made.push(choice),
        }
    }

    pub fn forget(&mut self, setting: Setting) {
        self.made.retain(|choice| choice.setting != setting);
        self.fates.forget_history(setting);
    }
}

impl Drop for Choices {
    fn drop(&mut self) {
        self.fates.note_end_of_thread();
    }
}
