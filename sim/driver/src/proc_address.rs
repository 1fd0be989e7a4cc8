//! `cuGetProcAddress`, and what it hands out.

use crate::exports::*;
use crate::extensions::*;
use sim_common::abi::{Out, Text};
use sim_common::error::{INVALID_VALUE, NOT_FOUND, Result, require, status_of};
use sim_common::exports;
use std::ffi::CStr;

const PER_THREAD_FLAG: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Miss {
    UnknownName = 1,
    VersionTooOld = 2,
}

struct Entry {
    since: i32,
    symbol: &'static str,
    /// The function, then its per-thread twin if it has one.
    functions: &'static [*const ()],
}

/// The newest function called `name`, less any `_vN`, that `version` knew.
pub fn find(name: &CStr, version: i32, flags: u64) -> Result<std::result::Result<usize, Miss>> {
    require(
        version <= DRIVER_VERSION && flags <= PER_THREAD_FLAG,
        INVALID_VALUE,
    )?;
    let is_named = |entry: &&Entry| entry.symbol.split('_').next() == name.to_str().ok();
    let named = || ENTRIES.iter().filter(is_named);
    Ok(
        match named()
            .filter(|entry| entry.since <= version)
            .max_by_key(|entry| entry.since)
        {
            Some(Entry {
                functions: [_, twin],
                ..
            }) if flags == PER_THREAD_FLAG => Ok(*twin as usize),
            Some(entry) => Ok(entry.functions[0] as usize),
            None if named().next().is_some() => Err(Miss::VersionTooOld),
            None => Err(Miss::UnknownName),
        },
    )
}

exports! {
    via status_of;
    fn cuGetProcAddress(name: Text, function: Out<usize>, version: i32, flags: u64) {
        function.set(find(name.get(), version, flags)?.map_err(|_| NOT_FOUND)?)
    }
    fn cuGetProcAddress_v2(name: Text, function: Out<usize>, version: i32, flags: u64, outcome: Out<i32>) {
        let found = find(name.get(), version, flags)?;
        outcome.set_if_wanted(found.err().map_or(0, |miss| miss as i32));
        function.set(found.unwrap_or(0))
    }
}

macro_rules! entries {
    ($($since:literal $function:ident $($twin:ident)?;)*) => {
        &[$(Entry {
            since: $since,
            symbol: stringify!($function),
            functions: &[$function as *const () $(, $twin as *const ())?],
        }),*]
    };
}

const ENTRIES: &[Entry] = entries! {
    3020 cuCtxCreate_v2;
    12050 cuCtxCreate_v4;
    4000 cuCtxDestroy_v2;
    4000 cuCtxGetCurrent;
    2000 cuCtxGetDevice;
    13000 cuCtxGetDevice_v2;
    12000 cuCtxGetId;
    4000 cuCtxPopCurrent_v2;
    4000 cuCtxPushCurrent_v2;
    12050 cuCtxRecordEvent;
    4000 cuCtxSetCurrent;
    2000 cuCtxSynchronize;
    13000 cuCtxSynchronize_v2;
    2000 cuDeviceGet;
    2000 cuDeviceGetAttribute;
    2000 cuDeviceGetCount;
    7000 cuDevicePrimaryCtxGetState;
    7000 cuDevicePrimaryCtxRelease;
    11000 cuDevicePrimaryCtxRelease_v2;
    7000 cuDevicePrimaryCtxReset;
    11000 cuDevicePrimaryCtxReset_v2;
    7000 cuDevicePrimaryCtxRetain;
    2020 cuDriverGetVersion;
    2000 cuEventCreate;
    4000 cuEventDestroy_v2;
    2000 cuEventQuery;
    2000 cuEventRecord cuEventRecord_ptsz;
    11010 cuEventRecordWithFlags cuEventRecordWithFlags_ptsz;
    2000 cuEventSynchronize;
    12030 cuFuncGetName;
    6000 cuGetErrorName;
    6000 cuGetErrorString;
    11030 cuGetProcAddress;
    12000 cuGetProcAddress_v2;
    11010 cuGraphAddEventRecordNode;
    11010 cuGraphAddEventWaitNode;
    10000 cuGraphAddHostNode;
    12030 cuGraphAddNode_v2;
    10000 cuGraphCreate;
    10000 cuGraphDestroy;
    10000 cuGraphExecDestroy;
    10000 cuGraphGetNodes;
    11040 cuGraphInstantiateWithFlags;
    10000 cuGraphLaunch cuGraphLaunch_ptsz;
    2000 cuInit;
    12030 cuKernelGetName;
    10000 cuLaunchHostFunc cuLaunchHostFunc_ptsz;
    4000 cuLaunchKernel cuLaunchKernel_ptsz;
    11060 cuLaunchKernelEx cuLaunchKernelEx_ptsz;
    3020 cuMemAlloc_v2;
    11020 cuMemAllocAsync cuMemAllocAsync_ptsz;
    3020 cuMemAllocHost_v2;
    6000 cuMemAllocManaged;
    3020 cuMemFree_v2;
    11020 cuMemFreeAsync cuMemFreeAsync_ptsz;
    2000 cuMemFreeHost;
    3020 cuMemGetInfo_v2;
    2020 cuMemHostAlloc;
    4000 cuMemcpy cuMemcpy_ptds;
    4000 cuMemcpyAsync cuMemcpyAsync_ptsz;
    3020 cuMemcpyDtoD_v2 cuMemcpyDtoD_v2_ptds;
    3020 cuMemcpyDtoDAsync_v2 cuMemcpyDtoDAsync_v2_ptsz;
    3020 cuMemcpyDtoH_v2 cuMemcpyDtoH_v2_ptds;
    3020 cuMemcpyDtoHAsync_v2 cuMemcpyDtoHAsync_v2_ptsz;
    3020 cuMemcpyHtoD_v2 cuMemcpyHtoD_v2_ptds;
    3020 cuMemcpyHtoDAsync_v2 cuMemcpyHtoDAsync_v2_ptsz;
    3020 cuMemsetD8_v2 cuMemsetD8_v2_ptds;
    3020 cuMemsetD8Async cuMemsetD8Async_ptsz;
    2000 cuModuleGetFunction;
    2000 cuModuleLoadData;
    2000 cuModuleUnload;
    7000 cuPointerGetAttributes;
    10010 cuStreamBeginCapture_v2 cuStreamBeginCapture_v2_ptsz;
    2000 cuStreamCreate;
    5050 cuStreamCreateWithPriority;
    4000 cuStreamDestroy_v2;
    10000 cuStreamEndCapture cuStreamEndCapture_ptsz;
    11030 cuStreamGetCaptureInfo_v2 cuStreamGetCaptureInfo_v2_ptsz;
    12030 cuStreamGetCaptureInfo_v3 cuStreamGetCaptureInfo_v3_ptsz;
    5050 cuStreamGetFlags cuStreamGetFlags_ptsz;
    10000 cuStreamIsCapturing cuStreamIsCapturing_ptsz;
    2000 cuStreamQuery cuStreamQuery_ptsz;
    2000 cuStreamSynchronize cuStreamSynchronize_ptsz;
    3020 cuStreamWaitEvent cuStreamWaitEvent_ptsz;
    11070 cuStreamWaitValue32_v2 cuStreamWaitValue32_v2_ptsz;
    11070 cuStreamWriteValue32_v2 cuStreamWriteValue32_v2_ptsz;
    10010 cuThreadExchangeStreamCaptureMode;
    0 simCountHandles;
    0 simCreateFunction;
    0 simDevicePointer;
    0 simDeviceRange;
    0 simFailNext;
    0 simHoldNextLaunch;
    0 simLiveObjects;
    0 simSetFreeMemory;
    0 simShouldFail;
};
