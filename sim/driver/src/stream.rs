//! Streams, and the order that the legacy stream imposes on blocking ones.

use crate::context::{self, Context};
use crate::objects::{Kind, Node, Stream, Work};
use crate::queue::Ticket;
use crate::state::{self, State};
use crate::{faults, process};
use sim_common::abi::DefaultStream;
use sim_common::error::{self, Result, require};
use sim_common::os::{self, ThreadEnd};
use std::ffi::c_void;
use std::sync::{Arc, LazyLock};

pub const LEGACY: usize = 1;
pub const PER_THREAD: usize = 2;
const NO_THREAD: u64 = 0;

/// A stream argument, with null replaced by what it stands for.
pub fn named(argument: usize, default: DefaultStream) -> usize {
    match (argument, default) {
        (0, DefaultStream::Legacy) => LEGACY,
        (0, DefaultStream::PerThread) => PER_THREAD,
        _ => argument,
    }
}

extern "C" fn end_per_thread_streams(thread: *mut c_void) {
    if process::usable().is_ok() {
        let mut state = state::lock();
        let own = (thread as u64, 0)..=(thread as u64, u64::MAX);
        while let Some((&key, &handle)) = state.default_streams.range(own.clone()).next() {
            state.default_streams.remove(&key);
            state.retire(handle);
        }
    }
}

impl State {
    /// The handle of the stream that `name` means to this thread.
    pub fn resolve(&mut self, name: usize) -> Result<usize> {
        static THREAD_END: LazyLock<ThreadEnd> =
            LazyLock::new(|| ThreadEnd::new(end_per_thread_streams));
        let (thread, kind) = match name {
            LEGACY => (NO_THREAD, Kind::Legacy),
            PER_THREAD => (process::thread_id(), Kind::PerThread),
            _ => return Ok(name),
        };
        let context = context::given_or_top(None)?;
        Ok(*self
            .default_streams
            .entry((thread, context.id()?))
            .or_insert_with(|| {
                if kind == Kind::PerThread {
                    THREAD_END.arm(thread as usize);
                }
                self.streams.insert(Stream::new(context, kind))
            }))
    }

    /// Resolves a stream that is about to be given work or waited for.
    pub fn open(&mut self, name: usize) -> Result<usize> {
        let handle = self.resolve(name)?;
        let &mut Stream { context, kind, .. } = self.stream(handle);
        context.usable()?;
        if kind == Kind::Legacy {
            self.forbid_captures(|capture| capture.holds_up_legacy_stream(context))
                .map_err(|_| error::STREAM_CAPTURE_IMPLICIT)?;
        }
        Ok(handle)
    }

    pub fn pending_work(&self, context: &Context, only_blocking: bool) -> Vec<Ticket> {
        let counts =
            |owner: &Context, blocking: bool| owner == context && (blocking || !only_blocking);
        let live = self
            .streams
            .live
            .values()
            .filter(|stream| counts(stream.context, stream.is_blocking()));
        let destroyed = self
            .draining
            .iter()
            .filter(|(owner, blocking, _)| counts(owner, *blocking));
        live.filter_map(|stream| stream.queue.pending())
            .chain(destroyed.map(|(.., end)| end.clone()))
            .collect()
    }

    /// Queues work on a stream that is not capturing.
    pub fn enqueue(&mut self, handle: usize, work: Work) -> Result<Ticket> {
        let &mut Stream { context, kind, .. } = self.stream(handle);
        let predecessors = match kind {
            Kind::NonBlocking => Vec::new(),
            Kind::Legacy => self.pending_work(context, true),
            Kind::Blocking | Kind::PerThread => {
                let legacy = self
                    .default_streams
                    .get(&(NO_THREAD, context.id()?))
                    .copied();
                legacy
                    .and_then(|legacy| self.stream(legacy).queue.pending())
                    .into_iter()
                    .collect()
            }
        };
        Ok(self.stream(handle).queue.submit(move || {
            predecessors.iter().for_each(Ticket::wait);
            context.execute(|| work());
        }))
    }

    pub fn enqueue_wait(&mut self, handle: usize, ticket: Ticket) -> Result {
        let work = Arc::new(move || {
            ticket.wait();
            0
        });
        self.enqueue(handle, work).map(drop)
    }

    fn retire(&mut self, handle: usize) {
        self.draining.retain(|(.., end)| !end.is_reached());
        self.captures.retain(|_, capture| capture.origin != handle);
        let stream = self.streams.remove(handle).unwrap_or_else(|_| os::crash());
        self.draining.extend(
            stream
                .queue
                .pending()
                .map(|end| (stream.context, stream.is_blocking(), end)),
        );
    }
}

pub fn create(flags: u32) -> Result<usize> {
    let context = context::current()?;
    faults::inject(c"cuStreamCreate")?;
    let kind = [Kind::Blocking, Kind::NonBlocking]
        .get(flags as usize)
        .ok_or(error::INVALID_VALUE)?;
    Ok(state::lock().streams.insert(Stream::new(context, *kind)))
}

pub fn destroy(handle: usize) -> Result {
    require(handle > PER_THREAD, error::INVALID_HANDLE)?;
    state::lock().retire(handle);
    Ok(())
}

pub fn inspect<T>(name: usize, read: impl FnOnce(&Stream) -> T) -> Result<T> {
    let mut state = state::lock();
    let handle = state.resolve(name)?;
    Ok(read(state.stream(handle)))
}

/// Runs `work` in stream order, or adds it to the graph that the stream is capturing.
pub fn submit(name: usize, work: Work) -> Result {
    let mut state = state::lock();
    let handle = state.open(name)?;
    if state.capture_of(handle).is_some() {
        return state.capture_node(handle, Node::Run(work));
    }
    let ticket = state.enqueue(handle, work)?;
    drop(state);
    ticket.wait_for_room();
    Ok(())
}

/// Runs `work` in stream order and waits for it, which no capture can record.
pub fn run_now(name: usize, work: Work) -> Result {
    let mut state = state::lock();
    let handle = state.open(name)?;
    state.forbid_capture_of(handle)?;
    let context = state.stream(handle).context;
    let ticket = state.enqueue(handle, work)?;
    drop(state);
    ticket.wait();
    context.surface_fault()
}

fn unfinished(name: usize) -> Result<(&'static Context, Vec<Ticket>)> {
    let mut state = state::lock();
    let handle = state.open(name)?;
    state.forbid_capture_of(handle)?;
    state.potentially_unsafe_call()?;
    let stream = state.stream(handle);
    let context = stream.context;
    Ok(match stream.kind {
        Kind::Legacy => (context, state.pending_work(context, true)),
        _ => (context, stream.queue.pending().into_iter().collect()),
    })
}

pub fn synchronize(name: usize) -> Result {
    let (context, ends) = unfinished(name)?;
    ends.iter().for_each(Ticket::wait);
    context.surface_fault()
}

pub fn query(name: usize) -> Result {
    let (context, ends) = unfinished(name)?;
    let idle = ends.iter().all(Ticket::is_reached);
    context.surface_fault()?;
    require(idle, error::NOT_READY)
}

/// Waits for all the work of a context.
pub fn drain(context: &Context) {
    let pending = state::lock().pending_work(context, false);
    pending.iter().for_each(Ticket::wait);
}

pub fn synchronize_all(context: &Context) -> Result {
    context.usable()?;
    state::lock().forbid_captures(|capture| capture.context == context)?;
    drain(context);
    context.surface_fault()
}
