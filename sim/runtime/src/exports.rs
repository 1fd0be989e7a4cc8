//! The runtime's C interface.

use crate::kernels;
use sim_common::abi::{
    Array, DefaultStream, HostFunction, LaunchAttribute, LaunchConfig, Out, Text,
};
use sim_common::client::{self, Driver, bound, started};
use sim_common::error::{self, Code, Result};
use sim_common::exports;
use std::cell::Cell;

thread_local!(static LAST_ERROR: Cell<Code> = const { Cell::new(0) });

fn keep_last_error(call: impl FnOnce() -> Result) -> Code {
    let code = error::status_of(call);
    if code != 0 && code != error::NOT_READY {
        LAST_ERROR.set(code);
    }
    code
}

/// Like [`bound`], with the per-thread twins where the caller is one.
fn bound_for(default: DefaultStream) -> Result<&'static Driver> {
    bound()?;
    client::loaded(default)
}

/// The runtime, unlike the driver, allocates zero bytes.
fn allocate(pointer: Out<usize>, bytes: usize, call: impl FnOnce(Out<usize>) -> Result) -> Result {
    if bytes == 0 {
        pointer.set(0)
    } else {
        call(pointer)
    }
}

#[repr(C)]
pub struct Dim3(u32, u32, u32);

/// `cudaLaunchConfig_t`.
#[repr(C)]
pub struct Config {
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: usize,
    stream: usize,
    attributes: Array<LaunchAttribute>,
    attribute_count: u32,
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetLastError() -> Code {
    LAST_ERROR.take()
}

#[unsafe(no_mangle)]
extern "C" fn cudaPeekAtLastError() -> Code {
    LAST_ERROR.get()
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorName(code: Code) -> Text {
    Text::of(error::describe(code).map_or(c"unrecognized error code", |error| error.runtime_name))
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorString(code: Code) -> Text {
    Text::of(error::describe(code).map_or(c"unrecognized error code", |error| error.text))
}

// Devices.
exports! {
    via keep_last_error;
    fn cudaRuntimeGetVersion(version: Out<i32>) { version.set(13000) }
    fn cudaDriverGetVersion(version: Out<i32>) {
        match client::loaded(DefaultStream::Legacy) {
            Ok(driver) => driver.cuDriverGetVersion(version),
            Err(_) => version.set(0),
        }
    }
    fn cudaGetDeviceCount(count: Out<i32>) { started()?.cuDeviceGetCount(count) }
    fn cudaGetDevice(device: Out<i32>) { device.set(started()?.current_device()?) }
    fn cudaSetDevice(device: i32) {
        let driver = started()?;
        driver.cuCtxSetCurrent(driver.primary_context(device)?)
    }
    fn cudaDeviceGetAttribute(value: Out<i32>, attribute: i32, device: i32) {
        started()?.cuDeviceGetAttribute(value, attribute, device)
    }
    fn cudaDeviceSynchronize() {
        let driver = bound()?;
        driver.cuCtxSynchronize(driver.current_context()?)
    }
    fn cudaDeviceReset() {
        let driver = started()?;
        driver.cuDevicePrimaryCtxReset(driver.current_device()?)
    }
}

// Memory.
exports! {
    via keep_last_error;
    fn cudaMalloc(pointer: Out<usize>, bytes: usize) {
        allocate(pointer, bytes, |pointer| bound()?.cuMemAlloc(pointer, bytes))
    }
    fn cudaMallocManaged(pointer: Out<usize>, bytes: usize, flags: u32) {
        allocate(pointer, bytes, |pointer| bound()?.cuMemAllocManaged(pointer, bytes, flags))
    }
    fn cudaMallocHost(pointer: Out<usize>, bytes: usize) {
        allocate(pointer, bytes, |pointer| bound()?.cuMemHostAlloc(pointer, bytes, 0))
    }
    fn cudaHostAlloc(pointer: Out<usize>, bytes: usize, flags: u32) {
        allocate(pointer, bytes, |pointer| bound()?.cuMemHostAlloc(pointer, bytes, flags))
    }
    fn cudaMallocAsync | cudaMallocAsync_ptsz [default] (pointer: Out<usize>, bytes: usize, stream: usize) {
        allocate(pointer, bytes, |pointer| bound_for(default)?.cuMemAllocAsync(pointer, bytes, stream))
    }
    fn cudaFree(pointer: usize) { bound()?.cuMemFree(pointer) }
    fn cudaFreeHost(pointer: usize) { bound()?.cuMemFreeHost(pointer) }
    fn cudaFreeAsync | cudaFreeAsync_ptsz [default] (pointer: usize, stream: usize) {
        bound_for(default)?.cuMemFreeAsync(pointer, stream)
    }
    fn cudaMemGetInfo(free: Out<usize>, total: Out<usize>) { bound()?.cuMemGetInfo(free, total) }
    fn cudaMemcpy | cudaMemcpy_ptds [default] (to: usize, from: usize, bytes: usize, kind: i32) {
        let copy = match kind {
            0 | 4 => Driver::cuMemcpy,
            1 => Driver::cuMemcpyHtoD,
            2 => Driver::cuMemcpyDtoH,
            3 => Driver::cuMemcpyDtoD,
            _ => return Err(error::INVALID_DIRECTION),
        };
        copy(bound_for(default)?, to, from, bytes)
    }
    fn cudaMemcpyAsync | cudaMemcpyAsync_ptsz [default] (to: usize, from: usize, bytes: usize, kind: i32, stream: usize) {
        let copy = match kind {
            0 | 4 => Driver::cuMemcpyAsync,
            1 => Driver::cuMemcpyHtoDAsync,
            2 => Driver::cuMemcpyDtoHAsync,
            3 => Driver::cuMemcpyDtoDAsync,
            _ => return Err(error::INVALID_DIRECTION),
        };
        copy(bound_for(default)?, to, from, bytes, stream)
    }
    fn cudaMemset | cudaMemset_ptds [default] (to: usize, value: i32, bytes: usize) {
        bound_for(default)?.cuMemsetD8(to, value as u8, bytes)
    }
    fn cudaMemsetAsync | cudaMemsetAsync_ptsz [default] (to: usize, value: i32, bytes: usize, stream: usize) {
        bound_for(default)?.cuMemsetD8Async(to, value as u8, bytes, stream)
    }
}

// Streams, events and launches.
exports! {
    via keep_last_error;
    fn cudaStreamCreate(stream: Out<usize>) { bound()?.cuStreamCreate(stream, 0) }
    fn cudaStreamCreateWithFlags(stream: Out<usize>, flags: u32) { bound()?.cuStreamCreate(stream, flags) }
    fn cudaStreamCreateWithPriority(stream: Out<usize>, flags: u32, priority: i32) {
        bound()?.cuStreamCreateWithPriority(stream, flags, priority)
    }
    fn cudaStreamDestroy(stream: usize) { bound()?.cuStreamDestroy(stream) }
    fn cudaStreamSynchronize | cudaStreamSynchronize_ptsz [default] (stream: usize) {
        bound_for(default)?.cuStreamSynchronize(stream)
    }
    fn cudaStreamQuery | cudaStreamQuery_ptsz [default] (stream: usize) { bound_for(default)?.cuStreamQuery(stream) }
    fn cudaStreamWaitEvent | cudaStreamWaitEvent_ptsz [default] (stream: usize, event: usize, flags: u32) {
        bound_for(default)?.cuStreamWaitEvent(stream, event, flags)
    }
    fn cudaEventCreate(event: Out<usize>) { bound()?.cuEventCreate(event, 0) }
    fn cudaEventCreateWithFlags(event: Out<usize>, flags: u32) { bound()?.cuEventCreate(event, flags) }
    fn cudaEventDestroy(event: usize) { bound()?.cuEventDestroy(event) }
    fn cudaEventRecord | cudaEventRecord_ptsz [default] (event: usize, stream: usize) {
        bound_for(default)?.cuEventRecord(event, stream)
    }
    fn cudaEventRecordWithFlags | cudaEventRecordWithFlags_ptsz [default] (event: usize, stream: usize, flags: u32) {
        bound_for(default)?.cuEventRecordWithFlags(event, stream, flags)
    }
    fn cudaEventQuery(event: usize) { bound()?.cuEventQuery(event) }
    fn cudaEventSynchronize(event: usize) { bound()?.cuEventSynchronize(event) }
    fn cudaLaunchHostFunc | cudaLaunchHostFunc_ptsz [default] (stream: usize, function: HostFunction, data: usize) {
        bound_for(default)?.cuLaunchHostFunc(stream, function, data)
    }
    fn cudaLaunchKernel | cudaLaunchKernel_ptsz [default] (
        host_stub: usize, grid: Dim3, block: Dim3, arguments: Array<usize>, shared_bytes: usize, stream: usize
    ) {
        let driver = bound_for(default)?;
        let function = kernels::function(driver, host_stub)?;
        let shared = shared_bytes as u32;
        driver.cuLaunchKernel(function, grid.0, grid.1, grid.2, block.0, block.1, block.2, shared, stream, arguments, 0)
    }
    fn cudaLaunchKernelExC | cudaLaunchKernelExC_ptsz [default] (
        config: Option<&Config>, host_stub: usize, arguments: Array<usize>
    ) {
        let driver = bound_for(default)?;
        let &Config { grid, block, shared_bytes, stream, attributes, attribute_count } = config.ok_or(error::INVALID_VALUE)?;
        let shared_bytes = shared_bytes as u32;
        let config = LaunchConfig { grid, block, shared_bytes, stream, attributes, attribute_count };
        driver.cuLaunchKernelEx(&config, kernels::function(driver, host_stub)?, arguments, 0)
    }
}

// Capture and graphs.
exports! {
    via keep_last_error;
    fn cudaStreamBeginCapture | cudaStreamBeginCapture_ptsz [default] (stream: usize, mode: i32) {
        bound_for(default)?.cuStreamBeginCapture(stream, mode)
    }
    fn cudaStreamEndCapture | cudaStreamEndCapture_ptsz [default] (stream: usize, graph: Out<usize>) {
        bound_for(default)?.cuStreamEndCapture(stream, graph)
    }
    fn cudaStreamIsCapturing | cudaStreamIsCapturing_ptsz [default] (stream: usize, status: Out<i32>) {
        bound_for(default)?.cuStreamIsCapturing(stream, status)
    }
    fn cudaThreadExchangeStreamCaptureMode(mode: &mut i32) { bound()?.cuThreadExchangeStreamCaptureMode(mode) }
    fn cudaGraphGetNodes(graph: usize, nodes: usize, count: &mut usize) { bound()?.cuGraphGetNodes(graph, nodes, count) }
    fn cudaGraphInstantiate(executable: Out<usize>, graph: usize, flags: u64) {
        bound()?.cuGraphInstantiateWithFlags(executable, graph, flags)
    }
    fn cudaGraphLaunch | cudaGraphLaunch_ptsz [default] (executable: usize, stream: usize) {
        bound_for(default)?.cuGraphLaunch(executable, stream)
    }
    fn cudaGraphDestroy(graph: usize) { bound()?.cuGraphDestroy(graph) }
    fn cudaGraphExecDestroy(executable: usize) { bound()?.cuGraphExecDestroy(executable) }
}
