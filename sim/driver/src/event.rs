//! Events, inside and outside captures.

use crate::context::{self, Context};
use crate::objects::{Event, Record};
use crate::queue::{Queue, Ticket};
use crate::{faults, state};
use sim_common::error::{self, Result, require};
use std::sync::Arc;

pub fn create() -> Result<usize> {
    let context = context::current()?;
    faults::inject(c"cuEventCreate")?;
    let event = Event {
        context,
        record: Record::Never,
    };
    Ok(state::lock().events.insert(event))
}

pub fn record(event: usize, stream: usize) -> Result {
    let mut state = state::lock();
    let stream = state.open(stream)?;
    let context = state.events.get(event)?.context;
    require(
        state.stream(stream).context == context,
        error::INVALID_HANDLE,
    )?;
    state.events.get(event)?.record = match state.capture_position(stream)? {
        Some(position) => Record::Captured(position),
        None => Record::Queued(state.enqueue(stream, Arc::new(|| 0))?),
    };
    Ok(())
}

pub fn record_context(event: usize, context: &Context) -> Result {
    let mut state = state::lock();
    let pending = state.pending_work(context, false);
    let all_done = Arc::new(Queue::default()).submit(move || pending.iter().for_each(Ticket::wait));
    state.events.get(event)?.record = Record::Queued(all_done);
    Ok(())
}

pub fn make_stream_wait(stream: usize, event: usize) -> Result {
    let mut state = state::lock();
    let stream = state.open(stream)?;
    match state.events.get(event)?.record.clone() {
        Record::Never => Ok(()),
        Record::Captured(position) => state.join_capture(stream, position),
        Record::Queued(ticket) => {
            state
                .forbid_capture_of(stream)
                .map_err(|_| error::STREAM_CAPTURE_ISOLATION)?;
            state.enqueue_wait(stream, ticket)
        }
    }
}

/// The event, for the host to look at.
fn observe(event: usize) -> Result<Event> {
    let mut state = state::lock();
    let event = state.events.get(event)?.clone();
    if let Record::Captured(position) = &event.record {
        let _ = state.forbid_captures(|capture| capture.id == position.capture);
        return Err(error::CAPTURED_EVENT);
    }
    state.potentially_unsafe_call()?;
    Ok(event)
}

pub fn query(event: usize) -> Result {
    let event = observe(event)?;
    let pending = matches!(&event.record, Record::Queued(ticket) if !ticket.is_reached());
    event.context.surface_fault()?;
    require(!pending, error::NOT_READY)
}

pub fn synchronize(event: usize) -> Result {
    let event = observe(event)?;
    if let Record::Queued(ticket) = &event.record {
        ticket.wait();
    }
    event.context.surface_fault()
}
