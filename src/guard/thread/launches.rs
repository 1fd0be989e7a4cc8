//! Each thread's recent launches, and when it last made them.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use crate::guard::map::{self, Map};
use crate::guard::order::{Context, Stream, end_era, now};
use crate::guard::sync::Mutex;
use crate::report::{Origin, Trace};
use crate::vendor::Status;

/// A thread remembers this many different launches; repeats take no room.
const SLOTS: usize = 256;
const SWEEP_EVERY: usize = 4;
const MOST_KERNELS: usize = 16384;
const MOST_ENDED_THREADS: usize = 32;

#[derive(Clone)]
pub struct Launch {
    pub origin: Origin,
    /// Zero for a cuBLAS call or a graph.
    pub kernel: usize,
    pub stream: Arc<Stream>,
}

impl Launch {
    /// Where the kernel was first launched, as if by this launch's thread.
    pub fn first_of_its_kernel(&self) -> Option<Trace> {
        let mut first = KERNELS.get(&self.kernel)?.clone();
        first.origin.thread = self.origin.thread;
        Some(first)
    }
}

#[derive(Default)]
struct Slot {
    hash: AtomicU64,
    time: AtomicU64,
}

impl Slot {
    #[inline(always)]
    fn renew(&self, stream: &Stream, time: u64) {
        if self.time.load(Relaxed) != time {
            self.advance(stream, time);
        }
    }

    #[cold]
    #[inline(never)]
    fn advance(&self, stream: &Stream, time: u64) {
        self.time.store(time, Relaxed);
        stream.note_work();
    }
}

/// A repeat only renews its slot, without the lock.
struct Log {
    slots: [Slot; SLOTS],
    launches: Mutex<BTreeMap<u8, Launch>>,
}

static LOGS: Mutex<Vec<Weak<Log>>> = Mutex::new(Vec::new());
/// A kernel can outlive the thread that launched it.
static LOGS_OF_ENDED_THREADS: Mutex<VecDeque<Arc<Log>>> = Mutex::new(VecDeque::new());
/// Where each kernel was first launched: unwinding is too slow for every launch.
static KERNELS: Map<Trace> = map::new();
static UNLOADS: AtomicUsize = AtomicUsize::new(0);

/// A module is about to be unloaded, after which the driver can no longer name its kernels. Which
/// those are is unknown, so every kernel counts as new.
pub fn note_unload() {
    KERNELS.clear();
    UNLOADS.fetch_add(1, Relaxed);
    end_era();
}

/// Notes repeats of one launch.
pub struct Stamp {
    log: Arc<Log>,
    hash: u64,
    position: u8,
    pub(super) stream: Arc<Stream>,
}

impl Stamp {
    /// False once the launch has lost its slot.
    #[inline(always)]
    pub fn is_valid(&self) -> bool {
        self.log.slot(self.position).hash.load(Relaxed) == self.hash
    }

    #[inline(always)]
    pub fn renew(&self, time: u64) {
        self.log.slot(self.position).renew(&self.stream, time);
    }
}

#[derive(Default)]
pub struct Launches {
    log: OnceCell<Arc<Log>>,
    /// cuBLAS has statuses of its own, so a fault shows only in the calls that it makes.
    pub nested_fault: Cell<Status>,
}

impl Launches {
    #[inline(always)]
    pub fn note(
        &self,
        site: usize,
        stream: &Arc<Stream>,
        kernel: usize,
        origin: impl FnOnce() -> Origin,
    ) {
        let (log, hash) = (self.log.get_or_init(Log::start), hash(site, stream, kernel));
        let position = log.find(hash).unwrap_or_else(|| {
            log.add(
                hash,
                Launch {
                    origin: origin(),
                    kernel,
                    stream: stream.clone(),
                },
            )
        });
        log.slot(position).renew(stream, now());
    }

    pub fn stamp(&self, site: usize, stream: &Arc<Stream>, kernel: usize) -> Option<Stamp> {
        let (log, hash) = (self.log.get()?, hash(site, stream, kernel));
        Some(Stamp {
            position: log.find(hash)?,
            log: log.clone(),
            hash,
            stream: stream.clone(),
        })
    }
}

impl Drop for Launches {
    fn drop(&mut self) {
        if let Some(log) = self.log.take() {
            let mut ended = LOGS_OF_ENDED_THREADS.lock();
            ended.truncate(MOST_ENDED_THREADS - 1);
            ended.push_front(log);
        }
    }
}

/// Never zero.
#[inline(always)]
fn hash(site: usize, stream: &Stream, kernel: usize) -> u64 {
    let identity = kernel
        ^ site.rotate_left(21)
        ^ stream.serial.rotate_left(44)
        ^ UNLOADS.load(Relaxed).rotate_left(32);
    (identity as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1
}

/// The two slots that a launch can be in.
#[inline(always)]
fn places(hash: u64) -> [u8; 2] {
    [(hash >> 56) as u8, (hash >> 48) as u8]
}

impl Log {
    #[cold]
    fn start() -> Arc<Log> {
        let log = Arc::new(Log {
            slots: std::array::from_fn(|_| Slot::default()),
            launches: Mutex::default(),
        });
        let mut logs = LOGS.lock();
        logs.retain(|log| log.strong_count() > 0);
        logs.push(Arc::downgrade(&log));
        log
    }

    #[inline(always)]
    fn slot(&self, position: u8) -> &Slot {
        &self.slots[usize::from(position)]
    }

    #[inline(always)]
    fn find(&self, hash: u64) -> Option<u8> {
        places(hash)
            .into_iter()
            .find(|position| self.slot(*position).hash.load(Relaxed) == hash)
    }

    fn vacate(&self, position: u8) {
        self.slot(position).hash.store(0, Relaxed);
        self.slot(position).time.store(0, Relaxed);
    }

    /// In the place of the older of two.
    #[cold]
    fn add(&self, hash: u64, launch: Launch) -> u8 {
        if launch.kernel != 0 && !KERNELS.contains_key(&launch.kernel) {
            if KERNELS.len() >= MOST_KERNELS {
                KERNELS.clear();
            }
            KERNELS.insert(launch.kernel, launch.origin.unwound());
        }
        let [first, second] = places(hash);
        let position = std::cmp::min_by_key(first, second, |position| {
            self.slot(*position).time.load(Relaxed)
        });
        let mut launches = self.launches.lock();
        if launches.len().is_multiple_of(SWEEP_EVERY) {
            // Their records would otherwise stay until their slots are needed.
            launches.retain(|other, Launch { stream, .. }| {
                let is_over = stream.ended_by().is_some()
                    && stream.has_finished(self.slot(*other).time.load(Relaxed));
                if is_over {
                    self.vacate(*other);
                }
                !is_over
            });
        }
        launches.insert(position, launch);
        self.vacate(position);
        self.slot(position).hash.store(hash, Relaxed);
        position
    }
}

/// Those in `context` that are not known to have finished, the likeliest to have faulted first.
pub fn unfinished(context: &Arc<Context>) -> Vec<Launch> {
    let logs: Vec<_> = LOGS.lock().iter().filter_map(Weak::upgrade).collect();
    let mut found = Vec::new();
    for log in logs {
        for (position, launch) in log.launches.lock().iter() {
            let time = log.slot(*position).time.load(Relaxed);
            if Arc::ptr_eq(&launch.stream.context, context) && !launch.stream.has_finished(time) {
                found.push((time, launch.clone()));
            }
        }
    }
    // The program's own kernels before cuBLAS's, and then the newest.
    found.sort_by_key(|(time, launch)| std::cmp::Reverse((launch.kernel != 0, *time)));
    let mut launches = Vec::<Launch>::new();
    for (_, launch) in found {
        if !launches
            .iter()
            .any(|known| (known.kernel, known.origin.site) == (launch.kernel, launch.origin.site))
        {
            launches.push(launch);
        }
    }
    launches
}
