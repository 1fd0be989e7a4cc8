//! Each test works in a context of its own, so that they can run side by side.

use crate::context::Context;
use crate::copy::{self, Direction};
use crate::memory::{self, Kind};
use crate::objects::{Mode, Work};
use crate::proc_address::{self, Miss};
use crate::stream::{self, LEGACY, PER_THREAD};
use crate::{capture, event, exports, graph, lifetime, process, state};
use sim_common::error;
use std::sync::{Arc, Barrier};

fn new_context() -> &'static Context {
    process::start().unwrap();
    lifetime::create(0).unwrap()
}

fn nothing() -> Work {
    Arc::new(|| 0)
}

/// Holds the stream up until the host waits on the returned barrier.
fn block(stream: usize) -> Arc<Barrier> {
    let gate = Arc::new(Barrier::new(2));
    let inside = gate.clone();
    let work = move || {
        inside.wait();
        0
    };
    stream::submit(stream, Arc::new(work)).unwrap();
    gate
}

#[test]
fn the_legacy_stream_holds_up_only_blocking_streams() {
    new_context();
    let (blocking, free) = (stream::create(0).unwrap(), stream::create(1).unwrap());
    let gate = block(LEGACY);
    for stream in [blocking, PER_THREAD, free] {
        stream::submit(stream, nothing()).unwrap();
    }
    assert_eq!(stream::synchronize(free), Ok(()));
    assert_eq!(stream::query(blocking), Err(error::NOT_READY));
    assert_eq!(stream::query(PER_THREAD), Err(error::NOT_READY));
    gate.wait();
    assert_eq!(stream::synchronize(blocking), Ok(()));
}

#[test]
fn hundreds_of_blocked_streams_leave_others_running() {
    let context = new_context();
    let gates: Vec<_> = (0..256)
        .map(|_| block(stream::create(1).unwrap()))
        .collect();
    assert_eq!(
        stream::run_now(stream::create(1).unwrap(), nothing()),
        Ok(())
    );
    for gate in gates {
        gate.wait();
    }
    assert_eq!(stream::synchronize_all(context), Ok(()));
}

#[test]
fn a_per_thread_stream_ends_with_its_thread() {
    let context = new_context();
    let use_own_stream = move || {
        crate::context::push(context).unwrap();
        stream::run_now(PER_THREAD, nothing()).unwrap();
    };
    std::thread::spawn(use_own_stream).join().unwrap();
    assert!(
        state::lock()
            .streams
            .live
            .values()
            .all(|stream| stream.context != context)
    );
}

#[test]
fn a_fault_surfaces_at_a_wait_and_sticks() {
    let context = new_context();
    stream::submit(LEGACY, Arc::new(|| error::ILLEGAL_ADDRESS)).unwrap();
    stream::drain(context);
    assert_eq!(stream::submit(LEGACY, nothing()), Ok(()));
    assert_eq!(
        stream::synchronize_all(context),
        Err(error::ILLEGAL_ADDRESS)
    );
    assert_eq!(
        memory::allocate(Kind::Device, 4),
        Err(error::ILLEGAL_ADDRESS)
    );
}

#[test]
fn device_memory_round_trips_within_its_bounds() {
    new_context();
    let device = memory::allocate(Kind::Device, 4).unwrap();
    let mut word = 7u32;
    let host = &raw mut word as usize;
    copy::fill(device, 0x11, 4, LEGACY).unwrap();
    copy::copy(Direction::ToHost, host, device, 4, LEGACY, true).unwrap();
    assert_eq!(word, 0x1111_1111);
    assert_eq!(copy::fill(device, 0, 5, LEGACY), Err(error::INVALID_VALUE));
    assert_eq!(device % (2 << 20), 0);
}

#[test]
fn a_fork_in_a_capture_must_be_joined() {
    new_context();
    let (origin, side) = (stream::create(1).unwrap(), stream::create(1).unwrap());
    let event = event::create().unwrap();
    let order = |first, second| {
        event::record(event, first).and_then(|()| event::make_stream_wait(second, event))
    };
    for (join, nodes) in [(true, Ok(1)), (false, Err(error::STREAM_CAPTURE_UNJOINED))] {
        graph::begin(origin, Mode::Relaxed).unwrap();
        order(origin, side).unwrap();
        stream::submit(side, nothing()).unwrap();
        if join {
            order(side, origin).unwrap();
        }
        assert_eq!(
            graph::end(origin)
                .and_then(graph::nodes)
                .map(|graph| graph.len()),
            nodes
        );
    }
}

#[test]
fn allocating_breaks_a_capture_unless_the_thread_is_relaxed() {
    new_context();
    let stream = stream::create(1).unwrap();
    for (mode, allowed) in [(Mode::Relaxed, true), (Mode::Global, false)] {
        capture::THREAD_MODE.set(mode);
        graph::begin(stream, Mode::ThreadLocal).unwrap();
        assert_eq!(memory::allocate(Kind::Device, 4).is_ok(), allowed);
        assert_eq!(graph::end(stream).is_ok(), allowed);
    }
}

#[test]
fn proc_addresses_follow_version_and_flag() {
    let find = |name, version, flags| proc_address::find(name, version, flags).unwrap();
    let address = |function: *const ()| Ok(function as usize);
    assert_eq!(
        find(c"cuCtxSynchronize", 12090, 0),
        address(exports::cuCtxSynchronize as _)
    );
    assert_eq!(
        find(c"cuCtxSynchronize", 13000, 0),
        address(exports::cuCtxSynchronize_v2 as _)
    );
    assert_eq!(
        find(c"cuStreamQuery", 13000, 2),
        address(exports::cuStreamQuery_ptsz as _)
    );
    assert_eq!(find(c"cuFuncGetName", 11000, 0), Err(Miss::VersionTooOld));
    assert_eq!(find(c"cuMemAlloc_v2", 13000, 0), Err(Miss::UnknownName));
}
