//! What other threads can see of a thread that calls CUDA.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::report::{Origin, ThreadTag};
use crate::table::ENTRIES;
use crate::vendor::Call;

/// A call's site and entry in one word, for other threads to read.
#[derive(Clone, Copy)]
pub struct Post(u64);

impl Post {
    #[inline(always)]
    pub fn of(call: &Call) -> Self {
        Post((call.site() as u64) << u16::BITS | u64::from(call.entry.index))
    }

    fn read(posted: &AtomicU64, thread: ThreadTag) -> Origin {
        let word = posted.load(Relaxed);
        Origin {
            thread,
            entry: &ENTRIES[usize::from(word as u16)],
            site: (word >> u16::BITS) as usize,
        }
    }
}

/// Aligned so that no two share a cache line.
#[repr(C, align(64))]
pub struct Presence {
    is_inside: AtomicBool,
    pub is_parked: AtomicBool,
    latest: AtomicU64,
    latest_compute: AtomicU64,
    computed_on: AtomicUsize,
    /// Calls to cuBLAS, and to the rest.
    calls: [AtomicU64; 2],
    /// Last, so that all that a call writes is in one cache line.
    pub tag: ThreadTag,
}

impl Presence {
    /// For the calling thread, until [`Self::withdraw`].
    pub(super) fn announce() -> Arc<Self> {
        let presence = Arc::new(Presence {
            tag: ThreadTag::current(),
            is_inside: AtomicBool::new(false),
            is_parked: AtomicBool::new(false),
            latest: AtomicU64::new(0),
            latest_compute: AtomicU64::new(0),
            computed_on: AtomicUsize::new(0),
            calls: Default::default(),
        });
        presences().insert(presence.tag.id, presence.clone());
        presence
    }

    pub(super) fn withdraw(&self) {
        presences().remove(&self.tag.id);
        for (total, own) in CALLS_OF_ENDED_THREADS.iter().zip(&self.calls) {
            total.fetch_add(own.load(Relaxed), Relaxed);
        }
    }

    #[inline]
    pub fn is_inside(&self) -> bool {
        self.is_inside.load(Acquire)
    }

    #[inline]
    pub fn count_call(&self, is_beneath_blas: bool) {
        let calls = &self.calls[usize::from(is_beneath_blas)];
        calls.store(calls.load(Relaxed) + 1, Relaxed);
    }

    #[inline]
    pub fn enter(&self, post: Post) -> Inside<'_> {
        self.latest.store(post.0, Relaxed);
        self.is_inside.store(true, Release);
        Inside(self)
    }

    pub fn latest_call(&self) -> Origin {
        Post::read(&self.latest, self.tag)
    }

    #[inline]
    pub fn post_compute(&self, post: Post, handle: usize) {
        self.latest_compute.store(post.0, Relaxed);
        self.computed_on.store(handle, Relaxed);
    }

    /// Another thread's compute call on `handle`: one still in flight, if there is one.
    pub fn other_compute(&self, handle: usize) -> Option<Origin> {
        let others = others(self.tag.id);
        let users = others
            .iter()
            .filter(|other| other.computed_on.load(Relaxed) == handle);
        let is_still_in_it = |other: &&Arc<Presence>| {
            other.is_inside() && other.latest.load(Relaxed) == other.latest_compute.load(Relaxed)
        };
        users
            .max_by_key(is_still_in_it)
            .map(|other| Post::read(&other.latest_compute, other.tag))
    }
}

pub struct Inside<'a>(&'a Presence);

impl Drop for Inside<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.is_inside.store(false, Release);
    }
}

static PRESENCES: Mutex<BTreeMap<u64, Arc<Presence>>> = Mutex::new(BTreeMap::new());

fn presences() -> MutexGuard<'static, BTreeMap<u64, Arc<Presence>>> {
    PRESENCES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Every living thread that has called CUDA, but for the one with this id.
pub fn others(id: u64) -> Vec<Arc<Presence>> {
    presences()
        .values()
        .filter(|presence| presence.tag.id != id)
        .cloned()
        .collect()
}

pub fn is_alive(id: u64) -> bool {
    presences().contains_key(&id)
}

static CALLS_OF_ENDED_THREADS: [AtomicU64; 2] = [const { AtomicU64::new(0) }; 2];

/// How many calls the process has made to cuBLAS, and to the runtime and the driver.
pub fn calls() -> [u64; 2] {
    let presences = presences();
    [0, 1].map(|kind| {
        let counts = presences.values().map(|presence| &presence.calls[kind]);
        counts
            .chain([&CALLS_OF_ENDED_THREADS[kind]])
            .map(|count| count.load(Relaxed))
            .sum()
    })
}

/// The calls that threads are in. Never waits: `None` if a thread was starting or ending.
#[cfg(windows)]
pub fn interrupted_calls() -> Option<Vec<Origin>> {
    let presences = PRESENCES.try_lock().ok()?;
    let inside = presences.values().filter(|presence| presence.is_inside());
    Some(inside.map(|presence| presence.latest_call()).collect())
}
