//! What a replacement DLL has beyond the Linux library: it sees the runtime's calls in place of
//! the driver's, and must export every name.

use std::fmt::Write;

use crate::{Row, may_add_synchronizing_node};

/// The arguments of runtime functions that the table cannot give as words, but that are words here.
pub fn kinds(symbol: &str, kinds: &str) -> Option<String> {
    Some(match symbol.trim_end_matches("_ptsz") {
        // What nvcc makes of `<<<...>>>` in CUDA 13.
        "__cudaLaunchKernel" => "ooooit".into(),
        // These differ between versions. To pass on too many words does no harm.
        "cudaStreamUpdateCaptureDependencies"
        | "cudaGraphAddNode"
        | "cudaMemcpyBatchAsync"
        | "cudaMemcpy3DBatchAsync" => "ooooooooo".into(),
        // Their structs are large, and so go by hidden pointer.
        name if ["cudaLaunch", "cudaMalloc", "cudaMemset"]
            .iter()
            .any(|start| name.starts_with(start)) =>
        {
            kinds.replace('x', "o")
        }
        _ => return None,
    })
}

/// The roles of the runtime's calls that Linux sees at the driver.
pub fn runtime_role(name: &str, kinds: &str) -> Option<&'static str> {
    Some(match name {
        "DeviceReset" | "ThreadExit" => "ContextEnd(Ending::Reset)",
        "LaunchKernel" | "LaunchCooperativeKernel" => "Launch(Launch::Kernel)",
        // Its configuration has the stream where the driver's does.
        "LaunchKernelExC" => "Launch(Launch::Configured)",
        "GraphLaunch" => "Launch(Launch::Graph)",
        "WaitExternalSemaphoresAsync" => "Block",
        "ExecutionCtxStreamCreate" => "GreenStream",
        "ExecutionCtxRecordEvent" => "UnseenRecord",
        _ if may_add_synchronizing_node(name) => "GraphSync",
        "MemGetInfo" => "MemoryInfo",
        "StreamUpdateCaptureDependencies"
        | "MemcpyBatchAsync"
        | "Memcpy3DBatchAsync"
        | "ExecutionCtxWaitEvent" => "UnseenOrder",
        "GetLastError" | "PeekAtLastError" | "MallocHost" | "StreamIsCapturing" => "Plain",
        _ if name.starts_with("StreamGet") => "Plain",
        _ if name.starts_with("Malloc") => "Allocate",
        _ if name.starts_with("Free") => "UnseenOrder",
        _ if name.starts_with("Memcpy") || name.starts_with("Memset") => "Work",
        _ if kinds.contains('t') => "Work",
        _ => return None,
    })
}

/// The source of the stubs for `rows`, of which `entries` have roles.
pub fn stubs(rows: &[Row], entries: &[(&Row, String)]) -> Result<String, std::fmt::Error> {
    let (mut stubs, mut relayed, mut count) = (String::new(), String::new(), 0);
    let is_exported = |row: &&Row| row.library != "driver" && row.is_on_windows && row.kinds != "=";
    for row in rows.iter().filter(is_exported) {
        let symbol = row.symbol;
        let entry = entries.iter().position(|(entry, _)| entry.symbol == symbol);
        let news = match (entry, symbol) {
            (Some(index), _) if entries[index].1 != "Undeclared" => {
                writeln!(stubs, "guard {index} {symbol},")?;
                continue;
            }
            (Some(_), _) => "Some(News::UndeclaredCall)",
            (None, "__cudaRegisterFunction") => "Some(News::KernelRegistered)",
            (None, "__cudaUnregisterFatBinary") => "Some(News::KernelsUnregistered)",
            (None, _) => "None",
        };
        writeln!(stubs, "relay {count} {symbol},")?;
        writeln!(
            relayed,
            "Relayed {{ symbol: c{symbol:?}, family: Family::{}, returns: Returns::{}, news: {news} }},",
            row.family(),
            returns(row),
        )?;
        count += 1;
    }
    Ok(format!(
        "stubs! {{ {stubs} }}\npub const RELAYED_COUNT: usize = {count};\n\
         pub static RELAYED: [Relayed; RELAYED_COUNT] = [{relayed}];"
    ))
}

fn returns(row: &Row) -> &'static str {
    match row.symbol {
        _ if row.kinds != "~" => "Status",
        "cudaCreateChannelDesc" => "Struct",
        name if name.ends_with("Name") || name.ends_with("String") => "Text",
        _ => "Other",
    }
}
