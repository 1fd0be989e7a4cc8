//! Streams, events and captures, as data. The modules of those names say what they do.

use crate::context::Context;
use crate::process;
use crate::queue::{Queue, Ticket};
use sim_common::error::{self, Code, Result};
use std::collections::BTreeMap;
use std::sync::Arc;

/// What a stream runs. A graph may run it many times.
pub type Work = Arc<dyn Fn() -> Code + Send + Sync>;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Legacy,
    PerThread,
    Blocking,
    NonBlocking,
}

pub struct Stream {
    pub id: u64,
    pub context: &'static Context,
    pub kind: Kind,
    pub capturing: Option<Position>,
    pub queue: Arc<Queue>,
}

impl Stream {
    pub fn new(context: &'static Context, kind: Kind) -> Self {
        Self {
            id: process::unique_id(),
            context,
            kind,
            capturing: None,
            queue: Arc::default(),
        }
    }

    pub fn is_blocking(&self) -> bool {
        self.kind != Kind::NonBlocking
    }

    pub fn is_default(&self) -> bool {
        matches!(self.kind, Kind::Legacy | Kind::PerThread)
    }
}

#[derive(Clone)]
pub struct Event {
    pub context: &'static Context,
    pub record: Record,
}

#[derive(Clone)]
pub enum Record {
    Never,
    Queued(Ticket),
    Captured(Position),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Global,
    ThreadLocal,
    Relaxed,
}

impl Mode {
    pub fn parse(number: i32) -> Result<Self> {
        let modes = [Self::Global, Self::ThreadLocal, Self::Relaxed];
        modes
            .get(number as usize)
            .copied()
            .ok_or(error::INVALID_VALUE)
    }
}

#[derive(Clone)]
pub enum Node {
    Run(Work),
    /// For this event, as it stands when the graph is launched.
    Wait(usize),
    Record(usize),
}

pub type Graph = Arc<[Node]>;

/// For each stream id, the number of its latest node.
pub type Clock = BTreeMap<u64, usize>;

/// A place in a capture, and the nodes that precede it.
#[derive(Clone)]
pub struct Position {
    pub capture: u64,
    pub seen: Clock,
}

pub struct Capture {
    pub id: u64,
    pub context: &'static Context,
    pub origin: usize,
    pub mode: Mode,
    pub thread: u64,
    pub has_blocking_stream: bool,
    pub invalidated: bool,
    pub nodes: Vec<Node>,
    pub latest: Clock,
}

impl Capture {
    pub fn holds_up_legacy_stream(&self, context: &Context) -> bool {
        self.has_blocking_stream && self.context == context
    }
}
