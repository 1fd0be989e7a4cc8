//! `cargo xtask soak`: every race at once under the shim, for millions of calls.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::c_tests::{Build, Device};

const PROGRAM: &str = "soak";

#[derive(clap::Args)]
pub struct Options {
    /// Run on a GPU instead of the simulator (needs nvcc)
    #[arg(long)]
    gpu: bool,
    /// Sizes, as in `threads=32 seconds=120`; docs/testing.md lists them
    sizes: Vec<String>,
}

pub fn run(options: Options) -> Result<()> {
    let (device, default_sizes) = if options.gpu {
        (Device::Gpu, "threads=32 seconds=120")
    } else {
        (
            Device::Simulator,
            "threads=256 calls=10000000 visitors=100000 most_growth_kib=3072",
        )
    };
    let build = Build::configure(device)?;
    build.compile(PROGRAM)?;
    let status = Command::new(build.folder.join(PROGRAM))
        .args(default_sizes.split(' '))
        .args(options.sizes)
        .env("LD_PRELOAD", &build.shim)
        // glibc counts what its per-thread caches hold as allocated, and they fill slowly.
        .env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")
        .status()?;
    ensure!(status.success(), "the soak failed ({status})");
    Ok(())
}
