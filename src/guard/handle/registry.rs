//! From the address that the program holds to the handle's record.

use std::collections::VecDeque;
use std::sync::Arc;

use super::census;
use super::record::Handle;
use crate::guard::map::{self, Map};
use crate::guard::sync::Mutex;
use crate::report::Trace;
use crate::vendor::Library;

/// How many destroyed handles are remembered.
const MOST_GRAVES: usize = 4096;

pub struct Grave {
    pub library: &'static Library,
    pub created_by: Option<Trace>,
    pub destroyed_by: Trace,
}

#[derive(Clone)]
pub enum Slot {
    Live(Arc<Handle>),
    Destroyed(Arc<Grave>),
}

static HANDLES: Map<Slot> = map::new();
static GRAVES: Mutex<VecDeque<(usize, Arc<Grave>)>> = Mutex::new(VecDeque::new());

fn retire(slot: Option<Slot>) {
    if let Some(Slot::Live(handle)) = slot {
        handle.retire();
        census::note_retirement();
    }
}

pub fn register(handle: Handle) {
    retire(HANDLES.insert(handle.address, Slot::Live(Arc::new(handle))));
}

/// Another thread may have got there first.
pub fn register_unless_known(address: usize, make: impl FnOnce() -> Handle) {
    HANDLES
        .entry(address)
        .or_insert_with(|| Slot::Live(Arc::new(make())));
}

pub fn forget(address: usize) {
    retire(HANDLES.remove(&address).map(|(_, slot)| slot));
}

pub fn bury(handle: &Handle, destroyed_by: Trace) {
    let grave = Arc::new(Grave {
        library: handle.library,
        created_by: handle.created_by.clone(),
        destroyed_by,
    });
    retire(HANDLES.insert(handle.address, Slot::Destroyed(grave.clone())));
    let mut graves = GRAVES.lock();
    graves.push_back((handle.address, grave));
    if graves.len() > MOST_GRAVES
        && let Some((address, oldest)) = graves.pop_front()
    {
        HANDLES.remove_if(
            &address,
            |_, slot| matches!(slot, Slot::Destroyed(grave) if Arc::ptr_eq(grave, &oldest)),
        );
    }
}

pub fn slot(address: usize) -> Option<Slot> {
    HANDLES.get(&address).map(|slot| slot.clone())
}

impl Slot {
    fn live(self) -> Option<Arc<Handle>> {
        match self {
            Slot::Live(handle) => Some(handle),
            Slot::Destroyed(_) => None,
        }
    }
}

pub fn live(address: usize) -> Option<Arc<Handle>> {
    slot(address)?.live()
}

pub fn all_live() -> Vec<Arc<Handle>> {
    HANDLES
        .iter()
        .filter_map(|slot| slot.clone().live())
        .collect()
}
