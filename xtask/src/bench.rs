//! `cargo xtask bench`: builds the programs of `bench/`, and runs its driver.

use anyhow::Result;
use xshell::cmd;

use crate::c_tests::{Build, Device};
use crate::checkout;

#[derive(clap::Args)]
pub struct Options {
    /// Measure the nanoseconds added to a call, on the simulator, even if there is a GPU
    #[arg(long)]
    simulator: bool,
    /// Pass these to the driver, as in `-- --rows gemm`; `-- --help` lists them
    #[arg(last = true)]
    driver_arguments: Vec<String>,
}

pub fn run(options: Options) -> Result<()> {
    let (device, description) = if options.simulator {
        (Device::Simulator, "the CPU simulator".into())
    } else {
        Device::choose()?
    };
    let build = Build::configure_project("bench", device)?;
    build.compile("all")?;

    println!("\nMeasuring on {description}.\n");
    let shell = checkout::shell()?;
    cmd!(shell, "python3 -m bench")
        .args([&build.shim, &build.folder])
        .args((device == Device::Simulator).then_some("--simulator"))
        .args(options.driver_arguments)
        .quiet()
        .run()?;
    Ok(())
}
