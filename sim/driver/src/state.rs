//! The objects that programs hold handles to, behind one lock. Nothing waits while holding it.

use crate::context::Context;
use crate::objects::{Capture, Event, Graph, Stream};
use crate::queue::Ticket;
use sim_common::error::{INVALID_HANDLE, Result};
use sim_common::os;
use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex, MutexGuard};

#[derive(Default)]
pub struct State {
    pub streams: Table<Stream>,
    /// Stream handles by thread id (0 for the legacy stream) and context id.
    pub default_streams: BTreeMap<(u64, u64), usize>,
    /// The unfinished work of destroyed streams: its context, whether it is blocking, and its end.
    pub draining: Vec<(&'static Context, bool, Ticket)>,
    pub events: Table<Event>,
    pub captures: BTreeMap<u64, Capture>,
    pub graphs: Table<Graph>,
    /// Where each executable graph's latest launch ends.
    pub graph_launches: BTreeMap<usize, Ticket>,
    pub destroyed_contexts: Vec<&'static Context>,
}

impl State {
    /// Like NVIDIA's driver, this does not survive a dangling handle.
    pub fn stream(&mut self, handle: usize) -> &mut Stream {
        self.streams.get(handle).unwrap_or_else(|_| os::crash())
    }
}

pub fn lock() -> MutexGuard<'static, State> {
    static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);
    STATE.lock().unwrap()
}

/// Objects by handle. A handle is a readable address, and the last one freed is the next one used.
pub struct Table<T> {
    pub live: BTreeMap<usize, T>,
    freed: Vec<usize>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self {
            live: BTreeMap::new(),
            freed: Vec::new(),
        }
    }
}

impl<T> Table<T> {
    pub fn insert(&mut self, object: T) -> usize {
        let handle = self
            .freed
            .pop()
            .unwrap_or_else(|| Box::into_raw(Box::new([0u64; 2])) as usize);
        self.live.insert(handle, object);
        handle
    }

    pub fn get(&mut self, handle: usize) -> Result<&mut T> {
        self.live.get_mut(&handle).ok_or(INVALID_HANDLE)
    }

    pub fn remove(&mut self, handle: usize) -> Result<T> {
        let object = self.live.remove(&handle).ok_or(INVALID_HANDLE)?;
        self.freed.push(handle);
        Ok(object)
    }

    pub fn remove_if(&mut self, doomed: impl Fn(&T) -> bool) {
        self.live.retain(|&handle, object| {
            let remove = doomed(object);
            if remove {
                self.freed.push(handle);
            }
            !remove
        });
    }
}
