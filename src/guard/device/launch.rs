//! Launches of kernels and graphs.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::guard::faults;
use crate::guard::order::{NearbyStream, end_era, events, host_waits, now};
use crate::guard::thread::Visit;
use crate::guard::thread::shortcuts::{Duty, Work};
use crate::table::Launch;
use crate::vendor::Library;
use crate::vendor::driver::PER_THREAD_STREAM;

/// Some graph has been given a node that may wait for something outside it, or record an event.
static GRAPHS_MAY_SYNCHRONIZE: AtomicBool = AtomicBool::new(false);

pub fn note_that_graphs_may_synchronize() {
    // A second caller must not get to its launch before the era has ended.
    static FIRST: Once = Once::new();
    FIRST.call_once(|| {
        GRAPHS_MAY_SYNCHRONIZE.store(true, Relaxed);
        end_era();
    });
}

/// The launch, which began in `era`, has succeeded.
#[inline(always)]
pub fn note(visit: Visit, launch: Launch, library: &Library, stream: &NearbyStream, era: u64) {
    let call = visit.call;
    let kernel = match launch {
        Launch::Kernel => call.argument(0),
        Launch::Configured => call.argument(1),
        Launch::Graph => 0,
    };
    let may_synchronize = launch == Launch::Graph && GRAPHS_MAY_SYNCHRONIZE.load(Relaxed);
    match launch {
        Launch::Kernel => {}
        Launch::Configured => call.arrival().configured_events().for_each(events::forget),
        Launch::Graph => stream.graph_launched.advance_to(now()),
    }
    if may_synchronize {
        stream.context.unseen_order.advance_to(now());
        host_waits::note(stream);
    }
    faults::note_launch(visit, stream, kernel);
    // A shortcut would not note that.
    if may_synchronize {
        return;
    }
    visit.thread.shortcuts.offer(call, era, || {
        let (deciding, work) = match launch {
            Launch::Configured => (1, Work::Configured(call.arrival().configured_stream())),
            Launch::Kernel => (call.entry.stream?, Work::Kernel),
            Launch::Graph => (call.entry.stream?, Work::Graph),
        };
        let context = match stream.raw {
            ..=PER_THREAD_STREAM => Some(stream.context.as_current()?),
            _ => None,
        };
        let duty = Duty::Queue {
            stamp: faults::stamp(visit, stream, kernel)?,
            context,
            work,
        };
        Some((call.pattern(library, 1 << deciding)?, duty))
    });
}
