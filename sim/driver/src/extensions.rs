//! Exports that NVIDIA's driver lacks: those of `sim.h`, and some for the other simulated libraries.

use crate::kernel::Function;
use crate::{faults, memory, state};
use sim_common::abi::{Array, KernelBody, Text};
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

static CUBLAS_HANDLES: AtomicIsize = AtomicIsize::new(0);

#[unsafe(no_mangle)]
pub extern "C" fn simCreateFunction(
    name: Text,
    body: KernelBody,
    sizes: Array<usize>,
    count: usize,
) -> &'static Function {
    // SAFETY: the C contract.
    let argument_sizes = unsafe { sizes.to_vec(count) };
    Function::new(name.get(), body, argument_sizes)
}

#[unsafe(no_mangle)]
pub extern "C" fn simDevicePointer(address: usize) -> usize {
    simDeviceRange(address, 1)
}

#[unsafe(no_mangle)]
pub extern "C" fn simDeviceRange(address: usize, bytes: usize) -> usize {
    memory::translate(address, bytes).unwrap_or(0)
}

#[unsafe(no_mangle)]
pub extern "C" fn simFailNext(function: Text, count: i32) {
    faults::fail_next(function.get(), count);
}

#[unsafe(no_mangle)]
pub extern "C" fn simHoldNextLaunch(kernel: Text) {
    faults::hold_next_launch(kernel.get());
}

#[unsafe(no_mangle)]
pub extern "C" fn simShouldFail(function: Text) -> bool {
    faults::inject(function.get()).is_err()
}

#[unsafe(no_mangle)]
pub extern "C" fn simSetFreeMemory(bytes: usize) {
    memory::set_free_bytes(bytes);
}

#[unsafe(no_mangle)]
pub extern "C" fn simCountHandles(change: isize) {
    CUBLAS_HANDLES.fetch_add(change, Relaxed);
}

#[unsafe(no_mangle)]
pub extern "C" fn simLiveObjects(kind: Text) -> usize {
    match kind.get().to_bytes() {
        b"handle" => CUBLAS_HANDLES.load(Relaxed) as usize,
        b"stream" => state::lock()
            .streams
            .live
            .values()
            .filter(|stream| !stream.is_default())
            .count(),
        b"event" => state::lock().events.live.len(),
        _ => panic!("simLiveObjects: unknown kind {:?}", kind.get()),
    }
}
