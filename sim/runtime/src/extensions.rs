//! The exports of `sim.h`. None of them initialises the driver.

use crate::kernels;
use sim_common::abi::{Array, DefaultStream, KernelBody, Text};
use sim_common::client::{self, Driver};

fn driver() -> &'static Driver {
    client::loaded(DefaultStream::Legacy)
        .expect("the simulated driver should be on the library path")
}

#[repr(C)]
struct KernelCode {
    body: KernelBody,
    sizes: Array<usize>,
    count: usize,
}

#[unsafe(no_mangle)]
extern "C" fn __cudaRegisterFunction(_: usize, host_stub: usize, code: &KernelCode, name: Text) {
    // SAFETY: the C contract.
    let sizes = unsafe { code.sizes.to_vec(code.count) };
    kernels::register(host_stub, name.get(), code.body, sizes);
}

#[unsafe(no_mangle)]
extern "C" fn simDevicePointer(address: usize) -> usize {
    (driver().simDevicePointer)(address)
}

#[unsafe(no_mangle)]
extern "C" fn simFailNext(function: Text, count: i32) {
    (driver().simFailNext)(function, count);
}

#[unsafe(no_mangle)]
extern "C" fn simHoldNextLaunch(kernel: Text) {
    (driver().simHoldNextLaunch)(kernel);
}

#[unsafe(no_mangle)]
extern "C" fn simSetFreeMemory(bytes: usize) {
    (driver().simSetFreeMemory)(bytes);
}

#[unsafe(no_mangle)]
extern "C" fn simLiveObjects(kind: Text) -> usize {
    (driver().simLiveObjects)(kind)
}
