//! Stream operations on memory: copies, fills, and waiting for or writing a word.

use crate::memory::{self, Kind};
use crate::stream;
use sim_common::error::{self, Result, require};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

fn locate(address: usize, bytes: usize) -> Result<usize> {
    memory::find(address)
        .and_then(|found| found.locate(address, bytes))
        .ok_or(error::INVALID_VALUE)
}

/// Which ends of a copy the function's name promises to be known to the driver.
#[derive(Clone, Copy)]
pub enum Direction {
    Any,
    ToDevice,
    ToHost,
    OnDevice,
}

pub fn copy(
    direction: Direction,
    to: usize,
    from: usize,
    bytes: usize,
    stream: usize,
    wait: bool,
) -> Result {
    if bytes == 0 {
        return Ok(());
    }
    let [to_kind, from_kind] =
        [to, from].map(|address| memory::find(address).map(|found| found.kind));
    let end = |address, kind: Option<Kind>, may_be_pageable| match kind {
        None if may_be_pageable && address != 0 => Ok(address),
        _ => locate(address, bytes),
    };
    let to = end(
        to,
        to_kind,
        matches!(direction, Direction::Any | Direction::ToHost),
    )?;
    let from = end(
        from,
        from_kind,
        matches!(direction, Direction::Any | Direction::ToDevice),
    )?;
    // Pageable memory is the program's again when the call returns: a source is staged, and a
    // destination is waited for.
    // SAFETY: the program passed `bytes` of its own memory.
    let stage = || unsafe { std::slice::from_raw_parts(from as *const u8, bytes) }.to_vec();
    let staged = (from_kind.is_none() && !wait).then(stage);
    let work = Arc::new(move || {
        let from = staged
            .as_ref()
            .map_or(from as *const u8, |staged| staged.as_ptr());
        // SAFETY: each end is an allocation, checked above, or pageable memory that is still valid.
        unsafe { std::ptr::copy(from, to as *mut u8, bytes) };
        0
    });
    let on_device = [to_kind, from_kind] == [Some(Kind::Device); 2];
    if to_kind.is_none() || (wait && !on_device) {
        stream::run_now(stream, work)
    } else {
        stream::submit(stream, work)
    }
}

pub fn fill(to: usize, value: u8, bytes: usize, stream: usize) -> Result {
    if bytes == 0 {
        return Ok(());
    }
    let to = locate(to, bytes)?;
    let work = move || {
        // SAFETY: the range is inside an allocation.
        unsafe { (to as *mut u8).write_bytes(value, bytes) };
        0
    };
    stream::submit(stream, Arc::new(work))
}

fn word(address: usize) -> Result<&'static AtomicU32> {
    require(address.is_multiple_of(4), error::INVALID_VALUE)?;
    // SAFETY: it is aligned and inside an allocation, and freeing one waits for its streams.
    Ok(unsafe { AtomicU32::from_ptr(locate(address, 4)? as *mut u32) })
}

pub fn wait_for_value(stream: usize, address: usize, value: u32, comparison: u32) -> Result {
    let word = word(address)?;
    let satisfied: fn(u32, u32) -> bool = match comparison {
        0 => |seen, value| seen.wrapping_sub(value) as i32 >= 0,
        1 => |seen, value| seen == value,
        2 => |seen, value| seen & value != 0,
        3 => |seen, value| !(seen | value) != 0,
        _ => return Err(error::INVALID_VALUE),
    };
    let work = move || {
        while !satisfied(word.load(Ordering::Acquire), value) {
            std::thread::sleep(Duration::from_micros(100));
        }
        0
    };
    stream::submit(stream, Arc::new(work))
}

pub fn write_value(stream: usize, address: usize, value: u32) -> Result {
    let word = word(address)?;
    let work = move || {
        word.store(value, Ordering::Release);
        0
    };
    stream::submit(stream, Arc::new(work))
}
