//! Allocating and freeing in stream order.

use crate::memory::{self, Allocation, Kind};
use crate::objects::Node;
use crate::queue::Ticket;
use crate::{process, state};
use sim_common::error::Result;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// Frees that their streams have not reached, in the order of the calls.
static QUEUED: Mutex<BTreeMap<u64, (Allocation, Ticket)>> = Mutex::new(BTreeMap::new());

/// Takes memory whose free is still queued if it can, and then makes the stream wait for that free.
pub fn allocate(stream: usize, bytes: usize) -> Result<usize> {
    let mut queued = QUEUED.lock().unwrap();
    let mut state = state::lock();
    let stream = state.open(stream)?;
    let context = state.stream(stream).context;
    let is_live = state.capture_of(stream).is_none();
    let fitting = queued.iter().find_map(|(&id, (freed, ticket))| {
        (is_live && freed.context == context && freed.bytes == bytes && !ticket.is_reached())
            .then_some(id)
    });
    let Some((freed, ticket)) = fitting.and_then(|id| queued.remove(&id)) else {
        return memory::allocate_in(context, Kind::Device, bytes);
    };
    state.enqueue_wait(stream, ticket)?;
    Ok(freed.start)
}

pub fn free(stream: usize, start: usize) -> Result {
    let freed = memory::freeable(start, false)?;
    let mut queued = QUEUED.lock().unwrap();
    let mut state = state::lock();
    let stream = state.open(stream)?;
    // A graph may be replayed, so memory freed in one lasts as long as its context.
    if state.capture_of(stream).is_some() {
        return state.capture_node(stream, Node::Run(Arc::new(|| 0)));
    }
    let id = process::unique_id();
    let release_unless_taken = move || {
        if QUEUED.lock().unwrap().remove(&id).is_some() {
            memory::release(start);
        }
        0
    };
    let ticket = state.enqueue(stream, Arc::new(release_unless_taken))?;
    queued.insert(id, (freed, ticket));
    Ok(())
}
