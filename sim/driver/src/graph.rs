//! Beginning and ending a capture, and its graph, which runs its nodes one by one in their order.

use crate::objects::{Capture, Clock, Graph, Mode, Node, Position, Work};
use crate::{event, process, state, stream};
use sim_common::abi::NodeParameters;
use sim_common::error::{self, Result, require};
use std::sync::Arc;

pub enum Status {
    None,
    Active,
    Invalidated,
}

pub fn begin(name: usize, mode: Mode) -> Result {
    require(name != stream::LEGACY, error::STREAM_CAPTURE_UNSUPPORTED)?;
    let mut state = state::lock();
    let origin = state.open(name)?;
    require(state.capture_of(origin).is_none(), error::ILLEGAL_STATE)?;
    let id = process::unique_id();
    let stream = state.stream(origin);
    stream.capturing = Some(Position {
        capture: id,
        seen: Clock::new(),
    });
    let capture = Capture {
        id,
        context: stream.context,
        origin,
        mode,
        thread: process::thread_id(),
        has_blocking_stream: stream.is_blocking(),
        invalidated: false,
        nodes: Vec::new(),
        latest: Clock::new(),
    };
    state.captures.insert(id, capture);
    Ok(())
}

pub fn end(name: usize) -> Result<usize> {
    let mut state = state::lock();
    let stream = state.resolve(name)?;
    let capture = state.capture_of(stream).ok_or(error::ILLEGAL_STATE)?;
    if capture.origin != stream {
        capture.invalidated = true;
        return Err(error::STREAM_CAPTURE_UNMATCHED);
    }
    let position = state
        .stream(stream)
        .capturing
        .take()
        .ok_or(error::ILLEGAL_STATE)?;
    let capture = state
        .captures
        .remove(&position.capture)
        .ok_or(error::ILLEGAL_STATE)?;
    let may_end = capture.mode == Mode::Relaxed || capture.thread == process::thread_id();
    require(may_end, error::STREAM_CAPTURE_WRONG_THREAD)?;
    require(!capture.invalidated, error::STREAM_CAPTURE_INVALIDATED)?;
    require(
        position.seen == capture.latest,
        error::STREAM_CAPTURE_UNJOINED,
    )?;
    Ok(state.graphs.insert(capture.nodes.into()))
}

/// The stream's status and capture id. Asking never invalidates a capture.
pub fn status(name: usize) -> Result<(Status, u64)> {
    let mut state = state::lock();
    let stream = state.resolve(name)?;
    let context = state.stream(stream).context;
    let held_up = state
        .captures
        .values()
        .any(|capture| capture.holds_up_legacy_stream(context));
    require(
        name != stream::LEGACY || !held_up,
        error::STREAM_CAPTURE_IMPLICIT,
    )?;
    Ok(match state.capture_of(stream) {
        None => (Status::None, 0),
        Some(capture) if capture.invalidated => (Status::Invalidated, capture.id),
        Some(capture) => (Status::Active, capture.id),
    })
}

pub fn nodes(handle: usize) -> Result<Graph> {
    state::lock()
        .graphs
        .get(handle)
        .cloned()
        .map_err(|_| error::INVALID_VALUE)
}

pub fn described(parameters: &NodeParameters) -> Result<Node> {
    const EMPTY: u32 = 5;
    const WAIT_EVENT: u32 = 6;
    match parameters.kind {
        EMPTY => Ok(Node::Run(Arc::new(|| 0))),
        WAIT_EVENT => Ok(Node::Wait(parameters.event)),
        _ => Err(error::INVALID_VALUE),
    }
}

pub fn append(handle: usize, node: Node) -> Result {
    let longer = nodes(handle)?.iter().cloned().chain([node]).collect();
    *state::lock().graphs.get(handle)? = longer;
    Ok(())
}

pub fn capture_node(name: usize, node: Node) -> Result {
    let mut state = state::lock();
    let stream = state.open(name)?;
    state.capture_node(stream, node)
}

pub fn launch(handle: usize, stream: usize) -> Result {
    let (mut works, mut recorded) = (Vec::new(), Vec::new());
    for node in nodes(handle)?.iter() {
        match node {
            Node::Run(work) => works.push(work.clone()),
            Node::Wait(event) => event::make_stream_wait(stream, *event)?,
            Node::Record(event) => recorded.push(*event),
        }
    }
    let first_fault = move || {
        works
            .iter()
            .map(|work| work())
            .find(|&code| code != 0)
            .unwrap_or(0)
    };
    after_earlier_launches(handle, stream, Arc::new(first_fault))?;
    recorded
        .into_iter()
        .try_for_each(|event| event::record(event, stream))
}

fn after_earlier_launches(handle: usize, stream: usize, work: Work) -> Result {
    let mut state = state::lock();
    let stream = state.open(stream)?;
    state.forbid_capture_of(stream)?;
    if let Some(earlier) = state.graph_launches.remove(&handle) {
        state.enqueue_wait(stream, earlier)?;
    }
    let end = state.enqueue(stream, work)?;
    state.graph_launches.insert(handle, end.clone());
    drop(state);
    end.wait_for_room();
    Ok(())
}

pub fn destroy(handle: usize) -> Result {
    let mut state = state::lock();
    state.graph_launches.remove(&handle);
    state.graphs.remove(handle).map(drop)
}
