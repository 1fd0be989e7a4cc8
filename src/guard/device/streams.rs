//! The lives of streams, and `destroyed-stream`.

use std::sync::Arc;

use crate::guard::handle;
use crate::guard::order::{Kind, Stream, captures, is_partly_unseen};
use crate::guard::thread::Visit;
use crate::report::{Details, Rule, Severity, is_repairing};
use crate::table::Family;
use crate::vendor::driver::{self, Capture};
use crate::vendor::{SUCCESS, Status, after, runtime};

/// How many destroyed streams each context keeps, so that their addresses are not reused.
const QUARANTINED: usize = 32;

pub fn create(visit: Visit, forward: impl FnOnce() -> Status) -> Status {
    after(forward(), || {
        let raw = visit.call.output(0);
        match visit
            .thread
            .nearby
            .current_context()
            .filter(|context| !context.is_green)
        {
            Some(context) => {
                let kind = if context.driver.is_stream_blocking(raw) {
                    Kind::Blocking
                } else {
                    Kind::NonBlocking
                };
                Stream::register(raw, kind, context, visit.origin().traced());
            }
            None => Stream::forget(raw),
        }
    })
}

/// For a stream whose end the shim might miss.
pub fn create_unseen(visit: Visit, forward: impl FnOnce() -> Status) -> Status {
    after(forward(), || Stream::forget(visit.call.output(0)))
}

pub fn destroy(visit: Visit, stream: &Arc<Stream>, forward: impl FnOnce() -> Status) -> Status {
    match stream.kind {
        Kind::Legacy | Kind::PerThread => return forward(),
        // The quarantine keeps the address from being reused unseen.
        Kind::Blocking | Kind::NonBlocking if is_repairing() || !is_partly_unseen() => {}
        _ => {
            stream.unregister();
            return forward();
        }
    }
    if !stream.mark_destroyed(visit.origin().traced()) {
        return refuse(visit, stream, forward);
    }
    let context = &stream.context;
    // During a capture or after a fault, the real call has effects and a status of its own.
    if is_repairing() && context.driver.capture(stream.raw) == Capture::No {
        context.quarantine.lock().push_back(stream.clone());
        release_oldest(stream);
        return SUCCESS;
    }
    let changing = captures::change_streams();
    let status = forward();
    drop(changing);
    if status != SUCCESS || is_partly_unseen() {
        stream.unregister();
    }
    end_capture(stream);
    status
}

fn release_oldest(newest: &Stream) {
    let context = &newest.context;
    let kept = || context.quarantine.lock().len();
    while kept() > QUARANTINED {
        // Waiting for the lock is worth it only once many have piled up.
        let changing = if kept() > 8 * QUARANTINED {
            captures::change_streams()
        } else {
            captures::change_streams_if_free()
        };
        let Some(_changing) = changing else { return };
        let Some(oldest) = context.quarantine.lock().pop_front() else {
            return;
        };
        oldest.unregister();
        context.driver.destroy_stream(oldest.raw);
    }
}

/// For a call whose stream argument is gone.
#[cold]
pub(super) fn refuse(visit: Visit, stream: &Stream, forward: impl FnOnce() -> Status) -> Status {
    visit.raise(Rule::DestroyedStream, Severity::Error, || {
        let details = Details::new(format!(
            "stream {:#x} was used after it was destroyed",
            stream.raw
        ));
        stream
            .add_history(details.with(visit.origin().does("used the stream")))
            .refused("returned an invalid-handle error")
    });
    if !is_repairing() {
        return forward();
    }
    if let Some(runtime) = visit
        .library()
        .filter(|library| library.family == Family::Runtime)
    {
        stream
            .context
            .driver
            .despite_captures(|| runtime::leave_invalid_handle_error(runtime));
    }
    driver::INVALID_HANDLE
}

pub fn end_capture(stream: &Stream) {
    stream.context.captures.end(stream.serial);
    handle::free_due();
}
