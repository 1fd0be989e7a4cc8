//! The writes that a thread may repeat without the handle's lock, and its *picks*: a word with a
//! field for each setting, which says which of those writes is in force.

use super::choices::Write;
use super::values::Value;
use crate::table::Setting;

/// A pick is zero if the setting has not been written, or the number of a write among those of its
/// setting, or this: the workspace that comes with setting the stream.
const LIBRARY_WORKSPACE: u64 = 0xff;

/// Where a setting's field starts, and how many values it takes. Streams and workspaces are many.
fn field(setting: Setting) -> (u32, u64) {
    match setting {
        Setting::Stream | Setting::Workspace => (8 * setting as u32, 0xff),
        _ => (8 + 4 * setting as u32, 0xf),
    }
}

/// Keeps searches short.
const MOST_WRITES: usize = 160;

/// What a write does to the picks.
#[derive(Clone, Copy)]
pub struct Pick {
    kept: u64,
    new: u64,
}

impl Pick {
    fn new(setting: Setting, number: usize) -> Self {
        let (shift, mask) = field(setting);
        let reset = LIBRARY_WORKSPACE << field(Setting::Workspace).0;
        Pick {
            kept: !(mask << shift),
            new: (number as u64) << shift | if setting == Setting::Stream { reset } else { 0 },
        }
    }

    #[inline(always)]
    pub fn applied_to(self, picks: u64) -> u64 {
        picks & self.kept | self.new
    }
}

#[derive(Default)]
pub struct Repertoire(Vec<Write>);

impl Repertoire {
    fn of(&self, setting: Setting) -> impl Iterator<Item = &Write> {
        self.0.iter().filter(move |write| write.setting == setting)
    }

    #[inline]
    pub fn find(&self, write: &Write) -> Option<Pick> {
        let position = self
            .of(write.setting)
            .position(|known| known.value == write.value)?;
        Some(Pick::new(write.setting, position + 1))
    }

    pub fn has_room_for(&self, setting: Setting) -> bool {
        self.0.len() < MOST_WRITES && (self.of(setting).count() as u64) < field(setting).1
    }

    /// There is room.
    pub fn add(&mut self, write: Write) -> Pick {
        self.0.push(write);
        Pick::new(write.setting, self.of(write.setting).count())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The values in force for the settings whose picks differ from `known`, and their writes. The
    /// library's workspace has none.
    pub fn news(
        &self,
        picks: u64,
        known: u64,
    ) -> impl Iterator<Item = (Setting, Value, Option<&Write>)> {
        Setting::ALL.into_iter().filter_map(move |setting| {
            let (shift, mask) = field(setting);
            let pick = Some(picks >> shift & mask).filter(|pick| *pick != known >> shift & mask)?;
            let write = self.of(setting).nth(pick.checked_sub(1)? as usize);
            Some((
                setting,
                write.map_or(Value::LIBRARY_WORKSPACE, |write| write.value),
                write,
            ))
        })
    }
}
