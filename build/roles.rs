//! Which functions of the table the shim intercepts, and as which `Role` of `src/table.rs`.

use crate::{Row, is_for_windows, may_add_synchronizing_node, windows};

/// `None` leaves the function alone.
pub fn role(row: &Row) -> Option<String> {
    let name = row
        .symbol
        .trim_end_matches("_ptsz")
        .trim_end_matches("_ptds");
    let name = name.rsplit_once("_v").map_or(name, |(name, _version)| name);
    if row.library == "cublas" && row.kinds == "?" {
        // The machine code shows that these three ignore their arguments; the rest take a handle.
        return (!name.contains("Backdoor")).then(|| "Undeclared".into());
    }
    // Calls are forwarded as lists of words.
    if row.kinds.contains(['x', '~', '?', '!', '=']) {
        return None;
    }
    match row.library {
        "cublas" => blas(name.strip_prefix("cublas")?, &row.kinds),
        "cudart" if is_for_windows() => {
            let name = name.trim_start_matches('_').strip_prefix("cuda")?;
            let role = runtime(name).or_else(|| windows::runtime_role(name, &row.kinds));
            role.map(Into::into)
        }
        "cudart" => runtime(name.strip_prefix("cuda")?).map(Into::into),
        // Later versions, and the runtime's, may take their parameters in another form or place.
        _ if matches!(row.symbol, "cuGraphAddNode" | "cuGraphAddNode_v2") => {
            Some("GraphNode".into())
        }
        _ => driver(name.strip_prefix("cu")?, &row.kinds).map(Into::into),
    }
}

fn blas(name: &str, kinds: &str) -> Option<String> {
    let role = match (name, name.split_at_checked(3)?) {
        ("Create", _) => "Create",
        _ if !kinds.starts_with('h') => return None,
        ("Destroy", _) => "Destroy",
        ("GetVersion", _) => "Describe",
        // A setting that `Setting` lacks fails the build, rather than going unreplayed.
        (_, (access @ ("Set" | "Get"), setting)) => {
            return Some(format!("{access}(Setting::{setting})"));
        }
        _ => "Compute",
    };
    Some(role.into())
}

/// Only calls that do the same in every runtime version: a tail call hides which runtime the
/// caller linked. The rest are seen when they reach the driver.
fn runtime(name: &str) -> Option<&'static str> {
    match name {
        "DeviceSynchronize" | "ThreadSynchronize" => Some("ContextWait"),
        _ => common(name),
    }
}

/// Calls that the runtime and the driver name alike.
fn common(name: &str) -> Option<&'static str> {
    Some(match name {
        "StreamCreate" | "StreamCreateWithFlags" | "StreamCreateWithPriority" => "StreamCreate",
        "StreamDestroy" => "StreamDestroy",
        "StreamSynchronize" | "StreamQuery" => "StreamWait",
        "StreamWaitEvent" => "StreamWaitEvent",
        "LaunchHostFunc" | "StreamAddCallback" => "Block",
        "StreamBeginCapture" | "StreamBeginCaptureToGraph" | "StreamBeginRecaptureToGraph" => {
            "BeginCapture"
        }
        "StreamEndCapture" => "EndCapture",
        "EventRecord" | "EventRecordWithFlags" => "EventRecord",
        "EventSynchronize" | "EventQuery" => "EventWait",
        "EventDestroy" => "EventDestroy",
        _ => return None,
    })
}

fn driver(name: &str, kinds: &str) -> Option<&'static str> {
    let has_stream = kinds.contains('t');
    Some(match name {
        "GetProcAddress" => "Lookup",
        "Init"
        | "DevicePrimaryCtxRetain"
        | "MemHostAlloc"
        | "MemAllocHost"
        | "MemFreeHost"
        | "EventCreate"
        | "ModuleLoad"
        | "ModuleLoadData"
        | "ModuleLoadDataEx" => "Plain",
        "MemGetInfo" => "MemoryInfo",
        _ if may_add_synchronizing_node(name) => "GraphSync",
        "CtxRecordEvent" | "GreenCtxRecordEvent" => "UnseenRecord",
        "CtxSynchronize" => "ContextWait",
        "CtxDestroy" => "ContextEnd(Ending::Destroy)",
        "DevicePrimaryCtxReset" => "ContextEnd(Ending::Reset)",
        "DevicePrimaryCtxRelease" => "ContextEnd(Ending::Release)",
        "GreenCtxDestroy" => "ContextEnd(Ending::Green)",
        "CtxFromGreenCtx" => "GreenContext",
        "GreenCtxStreamCreate" => "GreenStream",
        "ModuleUnload" | "LibraryUnload" => "Unload",
        "LaunchKernel" | "LaunchCooperativeKernel" => "Launch(Launch::Kernel)",
        "LaunchKernelEx" => "Launch(Launch::Configured)",
        "GraphLaunch" => "Launch(Launch::Graph)",
        "StreamWaitValue32"
        | "StreamWaitValue64"
        | "StreamBatchMemOp"
        | "WaitExternalSemaphoresAsync" => "Block",
        "MemAlloc"
        | "MemAllocPitch"
        | "MemAllocManaged"
        | "MemCreate"
        | "MemAllocAsync"
        | "MemAllocFromPoolAsync"
        | "ArrayCreate"
        | "Array3DCreate" => "Allocate",
        "MemFree"
        | "MemFreeAsync"
        | "MemUnmap"
        | "StreamUpdateCaptureDependencies"
        | "CtxWaitEvent"
        | "GreenCtxWaitEvent" => "UnseenOrder",
        "MemcpyDtoH" => "StreamWait",
        _ if name.starts_with("Memcpy") || name.starts_with("Memset") => "Work",
        _ if common(name).is_some() => return common(name),
        _ if name.starts_with("StreamGet") || name == "StreamIsCapturing" => "Plain",
        _ if has_stream => "Work",
        _ => return None,
    })
}
