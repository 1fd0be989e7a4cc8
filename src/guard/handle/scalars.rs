//! `pointer-mode-mismatch`: a scalar in memory that the pointer mode cannot read.

use std::ops::RangeInclusive;

use super::run::Run;
use super::scalar_cache::ScalarCache;
use crate::guard::order::Context;
use crate::guard::sharing::Value;
use crate::guard::thread::Visit;
use crate::os;
use crate::report::{Details, Rule, Severity, is_repairing};
use crate::table::Setting;
use crate::vendor::Status;
use crate::vendor::blas::{DEVICE_MODE, HOST_MODE, INVALID_VALUE};
use crate::vendor::driver::Memory;

#[inline(always)]
fn all_scalars(visit: Visit, passes: impl Fn(usize) -> bool) -> bool {
    let mut left = visit.call.entry.scalars;
    while left != 0 && passes(visit.call.argument(left.trailing_zeros() as usize)) {
        left &= left - 1;
    }
    left == 0
}

/// False only if reading a scalar in `mode` is certain to fault.
#[inline(always)]
fn all_suit(run: &Run, context: &Context, mode: usize) -> bool {
    all_scalars(run.visit, |address| {
        known_range(run, address, mode).is_some() || ask_driver(run.scalars, context, address, mode)
    })
}

#[inline(always)]
fn known_range(run: &Run, address: usize, mode: usize) -> Option<RangeInclusive<usize>> {
    let Visit { call, thread } = run.visit;
    let frames = thread.stack.frames_above(call.stack_pointer());
    frames
        .filter(|frames| mode == HOST_MODE && frames.contains(&address))
        .or_else(|| run.scalars.around(address, mode))
}

/// For a scalar that suits the call's mode.
pub fn known_to_suit_around(run: &Run, address: usize) -> RangeInclusive<usize> {
    known_range(run, address, run.values()[Setting::PointerMode].word).unwrap_or(address..=address)
}

#[cold]
fn ask_driver(cache: &ScalarCache, context: &Context, address: usize, mode: usize) -> bool {
    let Some(memory) = context.driver.memory_at(address) else {
        return true;
    };
    let is_unsuitable = match memory {
        Memory::Device { .. } => mode == HOST_MODE && !os::is_readable(address),
        // The driver also calls memory pageable that a graph has yet to allocate.
        Memory::Pageable => {
            mode == DEVICE_MODE && !context.reads_pageable_memory && os::is_readable(address)
        }
        Memory::Shared => false,
    };
    if !is_unsuitable {
        cache.remember(address, mode, memory);
    }
    !is_unsuitable
}

/// Gives the call the pointer mode that fits its scalars, or the status to refuse it with.
#[inline]
pub fn fit_mode(run: &mut Run, context: &Context) -> Result<(), Status> {
    let mode = run.values()[Setting::PointerMode].word;
    if all_suit(run, context, mode) {
        return Ok(());
    }
    flip_mode(run, context, mode)
}

#[cold]
fn flip_mode(run: &mut Run, context: &Context, mode: usize) -> Result<(), Status> {
    let (other, mode_name, memory) = if mode == HOST_MODE {
        (DEVICE_MODE, "host", "device")
    } else {
        (HOST_MODE, "device", "pageable host")
    };
    let does_other_fit = all_suit(run, context, other);
    let (visit, address) = (run.visit, run.handle.address);
    if !(run.plan().is_pointer_mode_disputed && does_other_fit) {
        run.raise(Rule::PointerModeMismatch, Severity::Error, || {
                let details = Details::new(format!("a scalar is in {memory} memory, but cuBLAS handle {address:#x} is in {mode_name} pointer mode"))
                .with(visit.origin().does("passed the scalar"));
                if does_other_fit {
                    details.repaired("ran the call in the other pointer mode")
                } else {
                    details.refused("returned CUBLAS_STATUS_INVALID_VALUE: another scalar rules out the other mode")
                }
            },
        );
    }
    match (is_repairing(), does_other_fit) {
        (false, _) => {}
        (true, true) => run.amend()[Setting::PointerMode] = Value::plain(other),
        (true, false) => return Err(INVALID_VALUE),
    }
    Ok(())
}
