//! A stream: whether it lives, how far it has got, and what it waits for.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::clock::Moment;
use super::{Context, end_era, now, tick};
use crate::guard::map::{self, Map};
use crate::guard::sync::Mutex;
use crate::report::{Details, Trace};
use crate::vendor::driver::Capture;
use crate::vendor::{SUCCESS, Status};

/// A stream remembers waiting for this many others with unfinished work.
const MOST_WAITS: usize = 64;

/// The streams that the program made, by address.
static STREAMS: Map<Arc<Stream>> = map::new();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Legacy,
    PerThread,
    Blocking,
    NonBlocking,
    /// Its creation went unseen, so its destruction and its waits may too.
    Unseen,
}

/// All that `stream` was given up to `time`.
#[derive(Clone)]
pub struct Point {
    pub stream: Arc<Stream>,
    pub time: u64,
}

impl Point {
    pub fn is_finished(&self) -> bool {
        self.stream.has_finished(self.time)
    }

    /// Whether reaching this point means that `earlier` has been reached.
    fn implies(&self, earlier: &Point) -> Follows {
        if earlier.time > self.time {
            return Follows::No;
        }
        self.stream.follows_without_waits(earlier, self.time)
    }
}

/// Whether some work runs after other work.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Follows {
    No,
    /// It depends on an earlier use of the legacy stream, and only the latest is remembered.
    Perhaps,
    Surely,
}

/// A point together with all that its stream had been made to wait for.
#[derive(Clone)]
pub struct Progress {
    pub(super) point: Point,
    waits: Option<Arc<[Point]>>,
}

impl Progress {
    fn points(&self) -> impl Iterator<Item = &Point> {
        [&self.point]
            .into_iter()
            .chain(self.waits.iter().flat_map(|waits| waits.iter()))
    }

    /// The host has seen the device get this far.
    pub fn mark_finished(&self) {
        self.points()
            .for_each(|point| point.stream.mark_finished(point.time));
    }
}

pub struct Stream {
    pub raw: usize,
    /// Tells apart streams that had the same address.
    pub serial: usize,
    pub kind: Kind,
    pub context: Arc<Context>,
    pub created_by: Option<Trace>,
    destroyed_by: OnceLock<Trace>,
    /// No longer what its address means.
    is_superseded: AtomicBool,
    finished: Moment,
    /// When it was last made to wait for the host, directly or through another stream.
    pub blocked: Moment,
    /// When it was last given a graph. Launches of one graph run in order, whatever their streams.
    pub graph_launched: Moment,
    /// When it was last given something.
    worked: Moment,
    /// When a wait for it last began that has since noted all that it showed.
    observed: Moment,
    has_waits: AtomicBool,
    waits: Mutex<Option<Arc<[Point]>>>,
}

impl Stream {
    pub(super) fn new(
        raw: usize,
        kind: Kind,
        context: Arc<Context>,
        created_by: Option<Trace>,
    ) -> Arc<Stream> {
        static SERIAL: AtomicUsize = AtomicUsize::new(1);
        Arc::new(Stream {
            raw,
            serial: SERIAL.fetch_add(1, Relaxed),
            kind,
            context,
            created_by,
            destroyed_by: OnceLock::new(),
            is_superseded: AtomicBool::new(false),
            finished: Moment::default(),
            blocked: Moment::default(),
            graph_launched: Moment::default(),
            worked: Moment::default(),
            observed: Moment::default(),
            has_waits: AtomicBool::new(false),
            waits: Mutex::default(),
        })
    }

    pub fn register(raw: usize, kind: Kind, context: Arc<Context>, created_by: Trace) {
        Stream::forget(raw);
        STREAMS.insert(raw, Stream::new(raw, kind, context, Some(created_by)));
    }

    pub fn known(raw: usize) -> Option<Arc<Stream>> {
        STREAMS.get(&raw).map(|stream| stream.clone())
    }

    pub(super) fn adopt(raw: usize, context: Arc<Context>) -> Arc<Stream> {
        STREAMS
            .entry(raw)
            .or_insert_with(|| Stream::new(raw, Kind::Unseen, context, None))
            .clone()
    }

    /// Whatever was at `raw` is not there any more.
    pub fn forget(raw: usize) {
        if let Some(stream) = Stream::known(raw) {
            stream.unregister();
        }
    }

    pub fn forget_all(is_gone: impl Fn(&Stream) -> bool) {
        let streams: Vec<_> = STREAMS.iter().map(|stream| stream.clone()).collect();
        let gone = streams.iter().filter(|stream| is_gone(stream));
        gone.for_each(|stream| stream.unregister());
    }

    pub fn unregister(&self) {
        STREAMS.remove_if(&self.raw, |_, known| known.serial == self.serial);
        self.is_superseded.store(true, Relaxed);
        end_era();
        self.forget_waits();
    }

    /// Streams that wait for each other would otherwise keep each other's records alive.
    pub(super) fn forget_waits(&self) {
        self.waits.lock().take();
    }

    #[inline]
    pub fn is_superseded(&self) -> bool {
        self.is_superseded.load(Relaxed)
    }

    /// False if it had been destroyed already.
    pub fn mark_destroyed(&self, by: Trace) -> bool {
        let is_first = self.destroyed_by.set(by).is_ok();
        end_era();
        is_first
    }

    /// The call that destroyed the stream or its context.
    #[inline]
    pub fn ended_by(&self) -> Option<&Trace> {
        self.destroyed_by.get().or_else(|| {
            self.context
                .ended_by()
                .filter(|_| self.kind != Kind::Unseen)
        })
    }

    /// Adds where the stream was ended and made, as far as that is known.
    pub fn add_history(&self, details: Details) -> Details {
        let created_by = self.created_by.as_ref();
        details
            .with(
                self.ended_by()
                    .map(|trace| trace.did("destroyed the stream")),
            )
            .with(created_by.map(|trace| trace.did("created it")))
    }

    /// Asks the driver only if it might be.
    #[inline]
    pub fn is_capturing(&self) -> bool {
        self.context.captures.may_be_running()
            && self.context.driver.capture(self.raw) != Capture::No
    }

    /// Whether the shim may make calls of its own on it.
    pub fn is_surely_alive(&self) -> bool {
        self.kind != Kind::Unseen && self.ended_by().is_none() && !self.is_superseded()
    }

    #[inline]
    pub(super) fn is_blocking(&self) -> bool {
        matches!(self.kind, Kind::Legacy | Kind::PerThread | Kind::Blocking)
    }

    /// Something has been queued on the stream.
    #[inline]
    pub fn note_work(&self) {
        let time = now();
        self.worked.advance_to(time);
        if self.kind == Kind::Legacy {
            self.context.legacy_used.advance_to(time);
        }
    }

    fn mark_finished(&self, time: u64) {
        self.finished.advance_to(time);
        if self.kind == Kind::Legacy {
            self.context.blocking_finished.advance_to(time);
        }
    }

    pub fn has_finished(&self, time: u64) -> bool {
        let context = &self.context;
        time <= self.finished.get().max(context.finished.get())
            || (self.is_blocking() && time <= context.blocking_finished.get())
            || !context.is_alive()
    }

    pub fn mark_blocked(&self) {
        // Later than every stamp so far, and no later than any to come.
        self.blocked.advance_to(tick() + 1);
        self.note_work();
    }

    /// Whether it may be waiting for the host.
    pub fn is_blocked(&self) -> bool {
        !self.has_finished(self.blocked.get())
    }

    fn waits(&self) -> Option<Arc<[Point]>> {
        self.has_waits
            .load(Relaxed)
            .then(|| self.waits.lock().clone())?
    }

    pub fn progress(self: &Arc<Self>) -> Progress {
        self.note_work();
        Progress {
            waits: self.waits(),
            point: Point {
                stream: self.clone(),
                time: tick(),
            },
        }
    }

    /// Runs a wait by the host, which succeeds if all that the stream held has finished.
    #[inline]
    pub fn observe(&self, wait: impl FnOnce() -> Status) -> Status {
        // The legacy stream also waits for other streams' work.
        if self.worked.get() <= self.observed.get() && self.kind != Kind::Legacy {
            return wait();
        }
        let (waits, time) = (self.waits(), tick());
        let status = wait();
        if status == SUCCESS {
            waits
                .iter()
                .flat_map(|waits| waits.iter())
                .for_each(|point| point.stream.mark_finished(point.time));
            self.mark_finished(time);
            self.observed.advance_to(time);
        }
        status
    }

    /// The stream's later work will wait for `progress`.
    pub fn wait_for(&self, progress: &Progress) {
        self.note_work();
        if progress.point.stream.is_blocked() {
            self.mark_blocked();
        }
        self.add_waits(progress);
        // The legacy stream's later work waits for this stream's, and so for the same things.
        if self.is_blocking() && self.kind != Kind::Legacy {
            self.context.legacy_stream().add_waits(progress);
        }
    }

    fn add_waits(&self, progress: &Progress) {
        let mut waits = self.waits.lock();
        let mut merged = Vec::<Point>::new();
        for point in progress
            .points()
            .chain(waits.iter().flat_map(|waits| waits.iter()))
        {
            match merged
                .iter_mut()
                .find(|known| Arc::ptr_eq(&known.stream, &point.stream))
            {
                Some(known) => known.time = known.time.max(point.time),
                None if point.stream.serial == self.serial || point.is_finished() => {}
                None => merged.push(point.clone()),
            }
        }
        if merged.len() > MOST_WAITS {
            merged.truncate(MOST_WAITS);
            self.context.unseen_order.advance_to(now());
        }
        self.has_waits.store(!merged.is_empty(), Relaxed);
        *waits = Some(merged.into());
    }

    /// Whether being on the same stream, or the legacy stream, puts what this stream was given at
    /// `time` after `earlier`.
    fn follows_without_waits(&self, earlier: &Point, time: u64) -> Follows {
        let other = &earlier.stream;
        let legacy_used = self.context.legacy_used.get();
        let are_both_blocking =
            self.is_blocking() && other.is_blocking() && Arc::ptr_eq(&self.context, &other.context);
        let is_either_legacy = self.kind == Kind::Legacy || other.kind == Kind::Legacy;
        if self.serial == other.serial || (are_both_blocking && is_either_legacy) {
            Follows::Surely
        } else if !are_both_blocking || legacy_used <= earlier.time {
            Follows::No
        } else if legacy_used <= time {
            Follows::Surely
        } else {
            Follows::Perhaps
        }
    }

    /// Whether what the stream is given next will run after `earlier`.
    pub fn follows(&self, earlier: &Point) -> Follows {
        let implied_by = |waits: &Option<Arc<[Point]>>| {
            let points = waits.iter().flat_map(|waits| waits.iter());
            points.fold(Follows::No, |best, point| best.max(point.implies(earlier)))
        };
        let waits = self.waits();
        let own = self
            .follows_without_waits(earlier, now())
            .max(implied_by(&waits));
        let passes_legacy_stream = self.context.legacy_used.get() > earlier.time
            && (self.is_blocking()
                || waits
                    .iter()
                    .flat_map(|waits| waits.iter())
                    .any(|point| point.stream.is_blocking()));
        if own == Follows::No && passes_legacy_stream {
            // The legacy stream may have come by its waits after this stream passed it.
            return implied_by(&self.context.legacy_stream().waits()).min(Follows::Perhaps);
        }
        own
    }
}
