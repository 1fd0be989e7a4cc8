//! The driver's C interface.

use crate::context::{self, Context};
use crate::copy::{self, Direction, copy};
use crate::kernel::{self, Function};
use crate::memory::{self, Kind};
use crate::objects::{Mode, Node};
use crate::stream::{self, named};
use crate::{capture, event, graph, lifetime, module, pool, process, state};
use sim_common::abi::{
    Array, DefaultStream, HostFunction, HostNode, LaunchConfig, NodeParameters, Out, Text,
};
use sim_common::client::DEVICE_COUNT;
use sim_common::error::{self, Code, Result, require, status_of};
use sim_common::exports;

pub const DRIVER_VERSION: i32 = 13000;

/// The flag of a wait or a recording that is to become a node of its own.
const EXTERNAL: u32 = 1;

type ContextHandle = Option<&'static Context>;

fn once_started(call: impl FnOnce() -> Result) -> Code {
    status_of(|| process::usable().and_then(|()| call()))
}

exports! {
    via status_of;
    fn cuInit(flags: u32) { require(flags == 0, error::INVALID_VALUE).and_then(|()| process::start()) }
    fn cuDriverGetVersion(version: Out<i32>) { version.set(DRIVER_VERSION) }
    fn cuGetErrorName(code: Code, name: Out<Text>) {
        name.set(Text::of(error::describe(code).ok_or(error::INVALID_VALUE)?.driver_name))
    }
    fn cuGetErrorString(code: Code, text: Out<Text>) {
        text.set(Text::of(error::describe(code).ok_or(error::INVALID_VALUE)?.text))
    }
}

// Devices and contexts.
exports! {
    via once_started;
    fn cuDeviceGetCount(count: Out<i32>) { count.set(DEVICE_COUNT as i32) }
    fn cuDeviceGet(device: Out<i32>, ordinal: i32) { device.set(Context::primary(ordinal)?.device as i32) }
    fn cuDeviceGetAttribute(value: Out<i32>, attribute: i32, device: i32) {
        Context::primary(device)?;
        value.set(match attribute {
            16 => 132,              // multiprocessors
            75 => 9,                // compute capability, major
            19 | 41 | 83 | 89 => 1, // mapped, unified, managed and concurrent managed memory
            _ => 0,
        })
    }
    fn cuDevicePrimaryCtxRetain(context: Out<&'static Context>, device: i32) {
        let primary = Context::primary(device)?;
        lifetime::retain(primary);
        context.set(primary)
    }
    fn cuDevicePrimaryCtxRelease(device: i32) { lifetime::release(Context::primary(device)?) }
    fn cuDevicePrimaryCtxRelease_v2(device: i32) { lifetime::release(Context::primary(device)?) }
    fn cuDevicePrimaryCtxReset(device: i32) { Context::primary(device).map(lifetime::reset) }
    fn cuDevicePrimaryCtxReset_v2(device: i32) { Context::primary(device).map(lifetime::reset) }
    fn cuDevicePrimaryCtxGetState(device: i32, flags: Out<u32>, active: Out<i32>) {
        flags.set(0)?;
        active.set(Context::primary(device)?.id().is_ok().into())
    }
    fn cuCtxCreate_v2(context: Out<&'static Context>, _flags: u32, device: i32) {
        context.set(lifetime::create(device)?)
    }
    fn cuCtxCreate_v4(context: Out<&'static Context>, _parameters: usize, _flags: u32, device: i32) {
        context.set(lifetime::create(device)?)
    }
    fn cuCtxDestroy_v2(context: ContextHandle) { lifetime::destroy(context.ok_or(error::INVALID_VALUE)?) }
    fn cuCtxPushCurrent_v2(context: ContextHandle) { context::push(context.ok_or(error::INVALID_VALUE)?) }
    fn cuCtxPopCurrent_v2(context: Out<&'static Context>) { context::pop().map(|top| context.set_if_wanted(top)) }
    fn cuCtxGetCurrent(context: Out<ContextHandle>) { context.set(context::top()) }
    fn cuCtxSetCurrent(context: ContextHandle) { context::set_current(context) }
    fn cuCtxGetDevice(device: Out<i32>) { device.set(context::given_or_top(None)?.device as i32) }
    fn cuCtxGetDevice_v2(device: Out<i32>, context: ContextHandle) {
        device.set(context::given_or_top(context)?.device as i32)
    }
    fn cuCtxGetId(context: ContextHandle, id: Out<u64>) { id.set(context::given_or_top(context)?.id()?) }
    fn cuCtxSynchronize() { stream::synchronize_all(context::given_or_top(None)?) }
    fn cuCtxSynchronize_v2(context: ContextHandle) { stream::synchronize_all(context::given_or_top(context)?) }
}

// Memory.
exports! {
    via once_started;
    fn cuMemAlloc_v2(pointer: Out<usize>, bytes: usize) { pointer.set(memory::allocate(Kind::Device, bytes)?) }
    fn cuMemAllocHost_v2(pointer: Out<usize>, bytes: usize) { pointer.set(memory::allocate(Kind::Pinned, bytes)?) }
    fn cuMemHostAlloc(pointer: Out<usize>, bytes: usize, _flags: u32) {
        pointer.set(memory::allocate(Kind::Pinned, bytes)?)
    }
    fn cuMemAllocManaged(pointer: Out<usize>, bytes: usize, _flags: u32) {
        pointer.set(memory::allocate(Kind::Managed, bytes)?)
    }
    fn cuMemAllocAsync | cuMemAllocAsync_ptsz [default] (pointer: Out<usize>, bytes: usize, stream: usize) {
        pointer.set(pool::allocate(named(stream, default), bytes)?)
    }
    fn cuMemFree_v2(pointer: usize) { memory::free(pointer, false) }
    fn cuMemFreeHost(pointer: usize) { memory::free(pointer, true) }
    fn cuMemFreeAsync | cuMemFreeAsync_ptsz [default] (pointer: usize, stream: usize) {
        pool::free(named(stream, default), pointer)
    }
    fn cuMemGetInfo_v2(free: Out<usize>, total: Out<usize>) {
        free.set_if_wanted(memory::free_bytes(context::current()?.device));
        total.set_if_wanted(memory::DEVICE_BYTES);
        Ok(())
    }
    fn cuPointerGetAttributes(count: u32, attributes: Array<i32>, values: Array<usize>, pointer: usize) {
        // SAFETY: the C contract.
        unsafe {
            let mut requests = values.to_vec(count as usize).into_iter().zip(attributes.to_vec(count as usize));
            requests.try_for_each(|(value, attribute)| memory::write_attribute(value, attribute, pointer))
        }
    }
    fn cuMemsetD8_v2 | cuMemsetD8_v2_ptds [default] (to: usize, value: u8, count: usize) {
        copy::fill(to, value, count, named(0, default))
    }
    fn cuMemsetD8Async | cuMemsetD8Async_ptsz [default] (to: usize, value: u8, count: usize, stream: usize) {
        copy::fill(to, value, count, named(stream, default))
    }
}

macro_rules! copies {
    ($($direction:ident: $sync:ident $sync_twin:ident $queued:ident $queued_twin:ident;)*) => {$(
        exports! {
            via once_started;
            fn $sync | $sync_twin [default] (to: usize, from: usize, bytes: usize) {
                copy(Direction::$direction, to, from, bytes, named(0, default), true)
            }
            fn $queued | $queued_twin [default] (to: usize, from: usize, bytes: usize, stream: usize) {
                copy(Direction::$direction, to, from, bytes, named(stream, default), false)
            }
        }
    )*};
}

copies! {
    Any: cuMemcpy cuMemcpy_ptds cuMemcpyAsync cuMemcpyAsync_ptsz;
    ToDevice: cuMemcpyHtoD_v2 cuMemcpyHtoD_v2_ptds cuMemcpyHtoDAsync_v2 cuMemcpyHtoDAsync_v2_ptsz;
    ToHost: cuMemcpyDtoH_v2 cuMemcpyDtoH_v2_ptds cuMemcpyDtoHAsync_v2 cuMemcpyDtoHAsync_v2_ptsz;
    OnDevice: cuMemcpyDtoD_v2 cuMemcpyDtoD_v2_ptds cuMemcpyDtoDAsync_v2 cuMemcpyDtoDAsync_v2_ptsz;
}

// Streams, events and launches.
exports! {
    via once_started;
    fn cuStreamCreate(stream: Out<usize>, flags: u32) { stream.set(stream::create(flags)?) }
    fn cuStreamCreateWithPriority(stream: Out<usize>, flags: u32, _priority: i32) { stream.set(stream::create(flags)?) }
    fn cuStreamDestroy_v2(stream: usize) { stream::destroy(stream) }
    fn cuStreamSynchronize | cuStreamSynchronize_ptsz [default] (stream: usize) {
        stream::synchronize(named(stream, default))
    }
    fn cuStreamQuery | cuStreamQuery_ptsz [default] (stream: usize) { stream::query(named(stream, default)) }
    fn cuStreamGetFlags | cuStreamGetFlags_ptsz [default] (stream: usize, flags: Out<u32>) {
        flags.set(stream::inspect(named(stream, default), |stream| (!stream.is_blocking()).into())?)
    }
    fn cuStreamWaitEvent | cuStreamWaitEvent_ptsz [default] (stream: usize, event: usize, flags: u32) {
        match flags {
            EXTERNAL => graph::capture_node(named(stream, default), Node::Wait(event)),
            _ => event::make_stream_wait(named(stream, default), event),
        }
    }
    fn cuStreamWaitValue32_v2 | cuStreamWaitValue32_v2_ptsz [default] (stream: usize, at: usize, value: u32, flags: u32) {
        copy::wait_for_value(named(stream, default), at, value, flags)
    }
    fn cuStreamWriteValue32_v2 | cuStreamWriteValue32_v2_ptsz [default] (stream: usize, at: usize, value: u32, _flags: u32) {
        copy::write_value(named(stream, default), at, value)
    }
    fn cuEventCreate(event: Out<usize>, _flags: u32) { event.set(event::create()?) }
    fn cuEventDestroy_v2(event: usize) { state::lock().events.remove(event).map(drop) }
    fn cuEventRecord | cuEventRecord_ptsz [default] (event: usize, stream: usize) {
        event::record(event, named(stream, default))
    }
    fn cuEventRecordWithFlags | cuEventRecordWithFlags_ptsz [default] (event: usize, stream: usize, flags: u32) {
        match flags {
            EXTERNAL => graph::capture_node(named(stream, default), Node::Record(event)),
            _ => event::record(event, named(stream, default)),
        }
    }
    fn cuCtxRecordEvent(context: ContextHandle, event: usize) {
        event::record_context(event, context.ok_or(error::INVALID_VALUE)?)
    }
    fn cuEventQuery(event: usize) { event::query(event) }
    fn cuEventSynchronize(event: usize) { event::synchronize(event) }
    fn cuLaunchHostFunc | cuLaunchHostFunc_ptsz [default] (stream: usize, function: HostFunction, data: usize) {
        stream::submit(named(stream, default), kernel::host_work(function, data))
    }
    fn cuLaunchKernel | cuLaunchKernel_ptsz [default] (
        function: Option<&'static Function>,
        grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
        _shared_bytes: u32, stream: usize, arguments: Array<usize>, _extra: usize
    ) {
        launch(function, [grid_x, grid_y, grid_z], [block_x, block_y, block_z], named(stream, default), arguments)
    }
    fn cuLaunchKernelEx | cuLaunchKernelEx_ptsz [default] (
        config: Option<&LaunchConfig>, function: Option<&'static Function>, arguments: Array<usize>, _extra: usize
    ) {
        let config = config.ok_or(error::INVALID_VALUE)?;
        let stream = named(config.stream, default);
        launch(function, config.grid, config.block, stream, arguments)?;
        config.events().try_for_each(|event| event::record(event, stream))
    }
    fn cuFuncGetName(name: Out<Text>, function: Option<&'static Function>) {
        name.set(Text::of(function.ok_or(error::INVALID_VALUE)?.name()))
    }
    fn cuKernelGetName(name: Out<Text>, kernel: Option<&'static Function>) {
        name.set(Text::of(kernel.ok_or(error::INVALID_VALUE)?.name()))
    }
    fn cuModuleLoadData(module: Out<usize>, _image: usize) { module.set(module::load()?) }
    fn cuModuleGetFunction(function: Out<&'static Function>, module: usize, name: Text) {
        function.set(module::function(module, name.get())?)
    }
    fn cuModuleUnload(module: usize) { module::unload(module) }
}

fn launch(
    function: Option<&'static Function>,
    grid: [u32; 3],
    block: [u32; 3],
    stream: usize,
    arguments: Array<usize>,
) -> Result {
    let function = function.ok_or(error::INVALID_HANDLE)?;
    let threads = block.into_iter().fold(1, u32::saturating_mul);
    require(
        !grid.contains(&0) && (1..=1024).contains(&threads),
        error::INVALID_VALUE,
    )?;
    require(
        stream::inspect(stream, |stream| stream.context)? == context::current()?,
        error::INVALID_HANDLE,
    )?;
    // SAFETY: the C contract.
    unsafe { function.launch(stream, arguments) }
}

/// Nodes have no handles here, so the graph under capture and its last nodes are not told.
fn capture_info(
    stream: usize,
    default: DefaultStream,
    status: Out<i32>,
    id: Out<u64>,
    untold: [Out<usize>; 3],
) -> Result {
    let (state, capture) = graph::status(named(stream, default))?;
    id.set_if_wanted(capture);
    untold
        .into_iter()
        .for_each(|result| result.set_if_wanted(0));
    status.set(state as i32)
}

// Capture and graphs.
exports! {
    via once_started;
    fn cuStreamBeginCapture_v2 | cuStreamBeginCapture_v2_ptsz [default] (stream: usize, mode: i32) {
        graph::begin(named(stream, default), Mode::parse(mode)?)
    }
    fn cuStreamEndCapture | cuStreamEndCapture_ptsz [default] (stream: usize, graph: Out<usize>) {
        let ended = graph::end(named(stream, default));
        graph.set_if_wanted(ended.unwrap_or(0));
        ended.map(drop)
    }
    fn cuStreamIsCapturing | cuStreamIsCapturing_ptsz [default] (stream: usize, status: Out<i32>) {
        status.set(graph::status(named(stream, default))?.0 as i32)
    }
    fn cuStreamGetCaptureInfo_v2 | cuStreamGetCaptureInfo_v2_ptsz [default] (
        stream: usize, status: Out<i32>, id: Out<u64>, graph: Out<usize>, tails: Out<usize>, tail_count: Out<usize>
    ) {
        capture_info(stream, default, status, id, [graph, tails, tail_count])
    }
    fn cuStreamGetCaptureInfo_v3 | cuStreamGetCaptureInfo_v3_ptsz [default] (
        stream: usize, status: Out<i32>, id: Out<u64>, graph: Out<usize>, tails: Out<usize>, edges: Out<usize>,
        tail_count: Out<usize>
    ) {
        edges.set_if_wanted(0);
        capture_info(stream, default, status, id, [graph, tails, tail_count])
    }
    fn cuThreadExchangeStreamCaptureMode(mode: &mut i32) {
        *mode = capture::THREAD_MODE.replace(Mode::parse(*mode)?) as i32;
        Ok(())
    }
    fn cuGraphCreate(graph: Out<usize>, _flags: u32) { graph.set(state::lock().graphs.insert([].into())) }
    fn cuGraphAddHostNode(node: Out<usize>, graph: usize, _after: usize, _count: usize, host: Option<&HostNode>) {
        let host = host.ok_or(error::INVALID_VALUE)?;
        graph::append(graph, Node::Run(kernel::host_work(host.function, host.data)))?;
        node.set(0)
    }
    fn cuGraphAddEventWaitNode(node: Out<usize>, graph: usize, _after: usize, _count: usize, event: usize) {
        graph::append(graph, Node::Wait(event))?;
        node.set(0)
    }
    fn cuGraphAddEventRecordNode(node: Out<usize>, graph: usize, _after: usize, _count: usize, event: usize) {
        graph::append(graph, Node::Record(event))?;
        node.set(0)
    }
    fn cuGraphAddNode_v2(
        node: Out<usize>, graph: usize, _after: usize, _edges: usize, _count: usize, given: Option<&NodeParameters>
    ) {
        graph::append(graph, graph::described(given.ok_or(error::INVALID_VALUE)?)?)?;
        node.set(0)
    }
    fn cuGraphGetNodes(graph: usize, nodes: usize, count: &mut usize) {
        let graph = graph::nodes(graph)?;
        *count = if nodes == 0 { graph.len() } else { graph.len().min(*count) };
        for (index, node) in graph.iter().enumerate().take(if nodes == 0 { 0 } else { *count }) {
            // SAFETY: by the C contract, `nodes` has room for `count`.
            unsafe { (nodes as *mut usize).add(index).write(std::ptr::from_ref(node) as usize) };
        }
        Ok(())
    }
    fn cuGraphInstantiateWithFlags(executable: Out<usize>, graph: usize, _flags: u64) {
        let nodes = graph::nodes(graph)?;
        executable.set(state::lock().graphs.insert(nodes))
    }
    fn cuGraphLaunch | cuGraphLaunch_ptsz [default] (executable: usize, stream: usize) {
        graph::launch(executable, named(stream, default))
    }
    fn cuGraphDestroy(graph: usize) { graph::destroy(graph) }
    fn cuGraphExecDestroy(executable: usize) { graph::destroy(executable) }
}
