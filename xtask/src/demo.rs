//! `cargo xtask demo`: one OpenMP program, wrong by itself and right under the shim.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::c_tests::{Build, Device};

const PROGRAM: &str = "openmp_sgemm";
/// The program's exit status when it ran to the end and found wrong results.
const WRONG_RESULTS: i32 = 1;

pub fn run() -> Result<()> {
    let (device, description) = Device::choose()?;
    let build = Build::configure(device)?;
    build.compile(PROGRAM)?;
    let program = build.folder.join(PROGRAM);

    println!("\nRunning c_tests/{PROGRAM}.c on {description}.");
    println!("\n$ ./{PROGRAM}");
    let bare = Command::new(&program).status()?;
    println!("\n$ LD_PRELOAD=libcuwarden.so ./{PROGRAM}");
    let guarded = Command::new(&program)
        .env("LD_PRELOAD", &build.shim)
        .status()?;

    ensure!(
        guarded.success(),
        "the shim did not repair the program ({guarded})"
    );
    if bare.success() {
        println!("\nThe race did no harm on this device this time, but it is there.");
    } else {
        ensure!(
            bare.code() == Some(WRONG_RESULTS),
            "the bare program did not finish ({bare})"
        );
    }
    Ok(())
}
