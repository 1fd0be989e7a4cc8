//! What a capture in progress records, and what it forbids.

use crate::objects::{Capture, Kind, Mode, Node, Position};
use crate::process;
use crate::state::State;
use sim_common::error::{self, Result, require};
use std::cell::Cell;

thread_local!(pub static THREAD_MODE: Cell<Mode> = const { Cell::new(Mode::Global) });

impl State {
    pub fn capture_of(&mut self, stream: usize) -> Option<&mut Capture> {
        let id = self.stream(stream).capturing.as_ref()?.capture;
        self.captures.get_mut(&id)
    }

    pub fn capture_position(&mut self, stream: usize) -> Result<Option<Position>> {
        let Some(capture) = self.capture_of(stream) else {
            return Ok(None);
        };
        require(!capture.invalidated, error::STREAM_CAPTURE_INVALIDATED)?;
        Ok(self.stream(stream).capturing.clone())
    }

    /// Fails if any capture conflicts with the current call, and invalidates those that do.
    pub fn forbid_captures(&mut self, conflicts: impl Fn(&Capture) -> bool) -> Result {
        let mut result = Ok(());
        for capture in self
            .captures
            .values_mut()
            .filter(|capture| conflicts(capture))
        {
            capture.invalidated = true;
            result = Err(error::STREAM_CAPTURE_UNSUPPORTED);
        }
        result
    }

    pub fn forbid_capture_of(&mut self, stream: usize) -> Result {
        let id = self.capture_of(stream).map(|capture| capture.id);
        self.forbid_captures(|capture| Some(capture.id) == id)
    }

    /// The check made by calls that a capture would silently miss, such as allocation.
    pub fn potentially_unsafe_call(&mut self) -> Result {
        let (thread, own_mode) = (process::thread_id(), THREAD_MODE.get());
        self.forbid_captures(|capture| match (own_mode, capture.mode) {
            (Mode::Relaxed, _) | (_, Mode::Relaxed) => false,
            (Mode::Global, Mode::Global) => true,
            _ => capture.thread == thread,
        })
    }

    pub fn capture_node(&mut self, stream: usize, node: Node) -> Result {
        let mut position = self.capture_position(stream)?.ok_or(error::ILLEGAL_STATE)?;
        let stream_id = self.stream(stream).id;
        let capture = self.capture_of(stream).ok_or(error::ILLEGAL_STATE)?;
        capture.nodes.push(node);
        capture.latest.insert(stream_id, capture.nodes.len());
        position.seen.insert(stream_id, capture.nodes.len());
        self.stream(stream).capturing = Some(position);
        Ok(())
    }

    /// Makes `stream` wait for an event that was recorded at `position`.
    pub fn join_capture(&mut self, stream: usize, mut position: Position) -> Result {
        let own = self.capture_position(stream)?;
        let kind = self.stream(stream).kind;
        let capture = self
            .captures
            .get_mut(&position.capture)
            .ok_or(error::INVALID_VALUE)?;
        if kind == Kind::Legacy {
            capture.invalidated = true;
            return Err(error::STREAM_CAPTURE_IMPLICIT);
        }
        capture.has_blocking_stream |= kind != Kind::NonBlocking;
        if let Some(own) = own {
            if own.capture != position.capture {
                let _ = self.forbid_captures(|capture| {
                    [own.capture, position.capture].contains(&capture.id)
                });
                return Err(error::STREAM_CAPTURE_MERGE);
            }
            for (stream_id, node) in own.seen {
                let seen = position.seen.entry(stream_id).or_default();
                *seen = node.max(*seen);
            }
        }
        self.stream(stream).capturing = Some(position);
        Ok(())
    }
}
