//! Making a call on one stream behave as if it were on another too.

use std::sync::Arc;

use super::Stream;
use super::captures::{Steady, hold_streams_steady};
use crate::vendor::driver::Capture;

/// While this lives, what is queued on `inner` comes after all that `outer` held. Once it is
/// dropped, `outer`'s later work comes after that.
pub struct Tie {
    outer: Arc<Stream>,
    inner: Arc<Stream>,
    _steady: Option<Steady>,
}

impl Tie {
    /// For streams that other threads can reach. `None` if either is capturing or may be gone.
    pub fn of_shared(outer: &Arc<Stream>, inner: &Arc<Stream>) -> Option<Tie> {
        let steady = hold_streams_steady();
        (is_plain(outer) && is_plain(inner)).then(|| Tie::new(outer, inner, Some(steady)))
    }

    /// For streams that only the calling thread can name. `None` if `outer` is capturing.
    pub fn of_own(outer: &Arc<Stream>, inner: &Arc<Stream>) -> Option<Tie> {
        is_plain(outer).then(|| Tie::new(outer, inner, None))
    }

    fn new(outer: &Arc<Stream>, inner: &Arc<Stream>, steady: Option<Steady>) -> Tie {
        order(outer, inner);
        Tie {
            outer: outer.clone(),
            inner: inner.clone(),
            _steady: steady,
        }
    }
}

impl Drop for Tie {
    fn drop(&mut self) {
        order(&self.inner, &self.outer);
    }
}

fn is_plain(stream: &Stream) -> bool {
    let context = &stream.context;
    stream.is_surely_alive()
        && !context.captures.has_begun_on(stream.serial)
        && context.make_current_for(|| context.driver.capture(stream.raw)) == Capture::No
}

/// Makes `later` wait for all that `earlier` holds now.
fn order(earlier: &Arc<Stream>, later: &Stream) {
    let driver = earlier.context.driver;
    let progress = earlier.progress();
    let is_queued = earlier.context.borrow_event().is_some_and(|event| {
        earlier
            .context
            .make_current_for(|| driver.record_event(event.raw, earlier.raw))
            && later
                .context
                .make_current_for(|| driver.stream_wait_event(later.raw, event.raw))
    });
    if !is_queued {
        // Slower, and as right.
        earlier
            .context
            .make_current_for(|| driver.wait_for_stream(earlier.raw));
    }
    later.wait_for(&progress);
}
