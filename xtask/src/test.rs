//! `cargo xtask test`: every test of the project.

use anyhow::Result;
use xshell::cmd;

use crate::c_tests::{Build, Device};
use crate::wine::Wine;
use crate::{checkout, windows_usage};

#[derive(clap::Args)]
pub struct Options {
    /// Run c_tests/ on a GPU instead of the simulator (needs nvcc)
    #[arg(long, group = "device")]
    gpu: bool,
    /// Run only c_tests/, built with AddressSanitizer
    #[arg(long, group = "device")]
    asan: bool,
    /// Test the Arm Linux build instead (needs g++-aarch64-linux-gnu and qemu-user)
    #[arg(long, group = "device")]
    qemu: bool,
    /// Test the Windows build instead (needs MinGW-w64 and Wine)
    #[arg(long, group = "device")]
    wine: bool,
    /// Skip the Rust tests and pass these to CTest, as in `-- -R workspace`
    #[arg(last = true)]
    ctest_arguments: Vec<String>,
}

pub fn run(options: Options) -> Result<()> {
    let device = match options {
        Options { gpu: true, .. } => Device::Gpu,
        Options { asan: true, .. } => Device::Asan,
        Options { qemu: true, .. } => Device::Qemu,
        Options { wine: true, .. } => Device::Wine,
        _ => Device::Simulator,
    };
    let is_everything = options.ctest_arguments.is_empty();
    if is_everything && matches!(device, Device::Simulator | Device::Gpu) {
        let shell = checkout::shell()?;
        cmd!(shell, "cargo test --workspace").run()?;
        cmd!(
            shell,
            "cargo test --package cuwarden-shim --lib --features model"
        )
        .run()?;
    }
    let build = Build::configure(device)?;
    build.compile("all")?;
    let wine = options
        .wine
        .then(|| Wine::start(&build.shell))
        .transpose()?;
    if let Some(wine) = &wine {
        for (name, value) in wine.environment() {
            build.shell.set_var(name, value);
        }
        if is_everything {
            windows_usage::test(&build, wine)?;
        }
    }
    build.ctest(&options.ctest_arguments)
}
