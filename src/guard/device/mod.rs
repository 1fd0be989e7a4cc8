//! Runtime and driver calls. Both have the same roles, so one implementation serves both; a
//! runtime call's own use of the driver is nested, and so counts once.

mod contexts;
mod launch;
mod streams;

use super::order::captures::{self, Running};
use super::order::{NearbyStream, era, events, host_waits, now};
use super::thread::shortcuts::Duty;
use super::thread::{Visit, launches, no_library};
use super::{faults, handle};
use crate::table::{Family, Launch, Role};
use crate::vendor::driver::{self, Capture, EXTERNAL_EVENT, OUT_OF_MEMORY, PER_THREAD_STREAM};
use crate::vendor::{Call, Library, SUCCESS, Status, after, runtime};

#[inline(never)]
pub fn intercept(visit: Visit) -> Status {
    let Some(library) = visit.library() else {
        return no_library(visit.call);
    };
    match visit.call.entry.role {
        Role::Launch(_) | Role::StreamWait | Role::Work => common(visit, library),
        // Frameworks ask whether a stream is capturing before nearly every call.
        Role::Plain if visit.call.entry.stream == Some(0) => common(visit, library),
        _ => less_common(visit, library),
    }
}

#[inline(always)]
fn common(visit: Visit, library: &Library) -> Status {
    let call = visit.call;
    let forward = || call.forward(library);
    let era = era();
    let Some(stream) = stream(visit) else {
        return forward();
    };
    if stream.ended_by().is_some() {
        return streams::refuse(visit, &stream, forward);
    }
    match call.entry.role {
        // An empty copy waits for nothing.
        Role::StreamWait if call.entry.arity == 1 || call.argument(2) != 0 => {
            stream.observe(forward)
        }
        Role::Plain => after(forward(), || {
            let describe = || Some((call.pattern(library, 0)?, Duty::Nothing));
            visit.thread.shortcuts.offer(call, era, describe);
        }),
        Role::Launch(kind) => after(forward(), || {
            launch::note(visit, kind, library, &stream, era)
        }),
        _ => after(forward(), || {
            stream.note_work();
            stream.context.host_informed.advance_to(now());
        }),
    }
}

#[inline(never)]
fn less_common(visit: Visit, library: &Library) -> Status {
    let forward = || visit.call.forward(library);
    match visit.call.entry.role {
        Role::StreamCreate => streams::create(visit, forward),
        Role::GreenStream => streams::create_unseen(visit, forward),
        Role::EventWait => {
            let progress = events::awaited_by_host(event(visit));
            after(forward(), || match progress {
                Some(progress) => progress.mark_finished(),
                None => visit
                    .thread
                    .nearby
                    .current_context()
                    .iter()
                    .for_each(|context| context.host_informed.advance_to(now())),
            })
        }
        Role::EventDestroy | Role::UnseenRecord => {
            events::forget(event(visit));
            forward()
        }
        Role::ContextWait => contexts::wait(visit, forward),
        Role::ContextEnd(ending) => contexts::end(visit, ending, forward),
        Role::GreenContext => contexts::convert_green(visit, forward),
        Role::MemoryInfo => {
            handle::empty_recycled(visit.thread);
            forward()
        }
        Role::GraphSync => {
            launch::note_that_graphs_may_synchronize();
            forward()
        }
        Role::GraphNode => after(forward(), || {
            if visit.call.added_node_may_synchronize() {
                launch::note_that_graphs_may_synchronize();
            }
        }),
        Role::Unload => {
            launches::note_unload();
            forward()
        }
        _ => on_stream(visit, library),
    }
}

#[inline]
pub fn nested(visit: Visit) -> Status {
    let status = match visit.call.entry.role {
        Role::StreamCreate | Role::GreenStream => streams::create_unseen(visit, || visit.forward()),
        _ => visit.forward(),
    };
    if status != SUCCESS {
        faults::note_nested_failure(visit, status);
    }
    status
}

fn event(visit: Visit) -> usize {
    visit
        .call
        .entry
        .event
        .map_or(0, |position| visit.call.argument(position.into()))
}

/// Whether a capture would keep the call as a node, which acts on the event at each launch.
fn is_event_node(call: &Call) -> bool {
    matches!(call.entry.role, Role::EventRecord | Role::StreamWaitEvent)
        && call.entry.arity == 3
        && call.argument(2) & EXTERNAL_EVENT != 0
}

/// `None` if the call has none, or the thread has no context yet.
#[inline(always)]
fn stream(visit: Visit) -> Option<NearbyStream> {
    let Visit { call, thread } = visit;
    let raw = match (call.entry.stream, call.entry.role) {
        (Some(position), _) => call.argument(position.into()),
        (None, Role::Launch(Launch::Configured)) => call.arrival().configured_stream(),
        (None, Role::Work | Role::StreamWait) => 0,
        (None, _) => return None,
    };
    let raw = if raw == 0 && call.entry.per_thread {
        PER_THREAD_STREAM
    } else {
        raw
    };
    thread.nearby.stream(raw, || {
        driver::find().map_or(0, |driver| driver.current_context())
    })
}

#[inline]
fn on_stream(visit: Visit, library: &Library) -> Status {
    let Visit { call, thread } = visit;
    let forward = || call.forward(library);
    let known = stream(visit);
    if let Some(stream) = &known
        && stream.ended_by().is_some()
    {
        return streams::refuse(visit, stream, forward);
    }
    // The runtime makes a context current only during the thread's first call.
    let afterwards = |note: &dyn Fn(&NearbyStream)| {
        known
            .clone()
            .or_else(|| stream(visit))
            .iter()
            .for_each(note)
    };
    if is_event_node(call) {
        launch::note_that_graphs_may_synchronize();
    }
    match (call.entry.role, &known) {
        (Role::StreamDestroy, Some(stream)) => streams::destroy(visit, stream, forward),
        (Role::Block, _) => {
            // Before the call, so that no other thread ties a call to the stream in between.
            let block = |stream: &NearbyStream| {
                if stream.is_capturing() {
                    launch::note_that_graphs_may_synchronize();
                } else {
                    host_waits::note(stream);
                }
                stream.mark_blocked();
            };
            known.iter().for_each(block);
            after(forward(), || afterwards(&block))
        }
        (Role::EventRecord, _) => after(forward(), || {
            afterwards(&|stream| events::record(event(visit), stream))
        }),
        (Role::StreamWaitEvent, _) => {
            // Waiting for a captured event makes the stream join that capture.
            let may_join = known
                .as_ref()
                .is_some_and(|stream| stream.context.captures.are_running());
            let _changing = may_join.then(captures::change_streams);
            after(forward(), || {
                afterwards(&|stream| events::make_wait(stream, event(visit)))
            })
        }
        (Role::BeginCapture, _) => {
            // The mode comes last after a graph's dependencies, and otherwise second, if at all.
            let mode = call.argument(if call.entry.arity == 6 { 5 } else { 1 }) as i32;
            let begin = |stream: &NearbyStream| {
                stream.context.captures.begin(Running {
                    stream_serial: stream.serial,
                    mode,
                    began: visit.origin().traced(),
                });
            };
            // Announced first: the wait for the lock may end without it.
            known.iter().for_each(begin);
            let changing = captures::change_streams();
            let status = forward();
            match &known {
                None if status == SUCCESS => afterwards(&begin),
                Some(stream) if status != SUCCESS => {
                    stream.context.captures.retract(stream.serial);
                    drop(changing);
                    handle::free_due();
                }
                _ => {}
            }
            status
        }
        (Role::EndCapture, Some(stream)) => {
            let status = forward();
            // A broken capture ends with an error; one that the wrong thread tries to end goes on.
            if status == SUCCESS
                || !matches!(stream.context.driver.capture(stream.raw), Capture::Into(_))
            {
                streams::end_capture(stream);
            }
            status
        }
        (Role::Allocate, _) => match forward() {
            OUT_OF_MEMORY if handle::give_memory_back(thread) => {
                if call.entry.family == Family::Runtime {
                    runtime::forget_last_error(library);
                }
                forward()
            }
            status => status,
        },
        (Role::UnseenOrder, _) => after(forward(), || {
            thread
                .nearby
                .current_context()
                .iter()
                .for_each(|context| context.unseen_order.advance_to(now()));
        }),
        _ => forward(),
    }
}
