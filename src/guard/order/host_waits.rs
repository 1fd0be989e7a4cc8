//! The work that may be waiting for the host. Such a wait spreads to other streams through events,
//! graphs, memory pools and the legacy stream, so only its sources are known for certain.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::stream::{Follows, Point};
use super::{Stream, is_partly_unseen, now};
use crate::guard::sync::Mutex;

/// A stream that nobody waits for is never known to have finished, so the oldest make room.
const MOST: usize = 1024;

/// The latest of each stream, by its serial.
static SOURCES: Mutex<BTreeMap<usize, Point>> = Mutex::new(BTreeMap::new());
/// Spares most programs the lock.
static HAS_SOURCES: AtomicBool = AtomicBool::new(false);

/// What the stream has just been given may wait for the host, or tell it how far the device is.
pub fn note(stream: &Arc<Stream>) {
    let point = stream.progress().point;
    stream.context.host_informed.advance_to(now());
    let mut sources = SOURCES.lock();
    if !sources.contains_key(&stream.serial) {
        sources.retain(|_, source| !source.is_finished());
        if sources.len() >= MOST {
            sources.pop_first();
        }
    }
    let latest = sources
        .entry(stream.serial)
        .or_insert_with(|| point.clone());
    latest.time = latest.time.max(point.time);
    HAS_SOURCES.store(true, Relaxed);
}

fn any(matters: impl Fn(&Point) -> bool) -> bool {
    HAS_SOURCES.load(Relaxed) && {
        let mut sources = SOURCES.lock();
        sources.retain(|_, source| !source.is_finished());
        HAS_SOURCES.store(!sources.is_empty(), Relaxed);
        sources.values().any(matters)
    }
}

/// If not, ordering a call after any stream's work cannot make it wait for the host.
pub fn may_be_open() -> bool {
    is_partly_unseen() || any(|_| true)
}

/// Whether the stream's next work is seen to come after one that was queued at `since` or later.
pub fn may_hold_up(stream: &Stream, since: u64) -> bool {
    any(|source| source.time >= since && stream.follows(source) != Follows::No)
}
