//! Where each of the program's events was last recorded.

use std::sync::Arc;

use super::stream::Progress;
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

/// The recording that a wait by the host would be for.
pub fn awaited_by_host(event: usize) -> Option<Progress> {
    EVENTS
        .get(&event)
        .filter(|recording| !recording.may_be_in_graph)
        .map(|recording| recording.progress.clone())
}

pub fn make_wait(stream: &Stream, event: usize) {
    let recording = EVENTS.get(&event).map(|recording| recording.clone());
    match recording
        .filter(|recording| !recording.may_be_in_graph || stream.context.captures.are_running())
    {
        Some(recording) => stream.wait_for(&recording.progress),
        // Recorded by a graph, by a launch, by another process, or never.
        None => stream.context.unseen_order.advance_to(now()),
    }
}

pub fn forget(event: usize) {
    EVENTS.remove(&event);
}
