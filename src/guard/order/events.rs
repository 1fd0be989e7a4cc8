//! Where each of the program's events was last recorded.

use std::sync::Arc;

use super::stream::{Point, Progress};
use super::{Stream, now};
use crate::guard::map::{self, Map};

#[derive(Clone)]
struct Recording {
    progress: Progress,
    /// A graph may record the event again at any time, unseen.
    may_be_in_graph: bool,
}

static EVENTS: Map<Recording> = map::new();

pub fn record(event: usize, stream: &Arc<Stream>) {
    let may_be_in_graph = stream.is_capturing();
    EVENTS.insert(
        event,
        Recording {
            progress: stream.progress(),
            may_be_in_graph,
        },
    );
}

/// `None` if the event was last recorded unseen, or may have been.
fn latest(event: usize) -> Option<Recording> {
    let recording = EVENTS.get(&event)?.clone();
    let Point { stream, time } = &recording.progress.point;
    (stream.context.unseen_recording.get() <= *time).then_some(recording)
}

/// The recording that a wait by the host would be for.
pub fn awaited_by_host(event: usize) -> Option<Progress> {
    latest(event)
        .filter(|recording| !recording.may_be_in_graph)
        .map(|recording| recording.progress)
}

pub fn make_wait(stream: &Stream, event: usize) {
    match latest(event)
        .filter(|recording| !recording.may_be_in_graph || stream.context.captures.are_running())
    {
        Some(recording) => stream.wait_for(&recording.progress),
        // Recorded by a graph, by a launch, by another process, or never.
        None => stream.wait_for_unknown(),
    }
}

/// The stream has been given a graph that may wait for anything, and record any event.
#[cold]
pub fn doubt_all_after(stream: &Stream) {
    stream.wait_for_unknown();
    stream.context.unseen_recording.advance_to(now());
}

pub fn forget(event: usize) {
    EVENTS.remove(&event);
}
