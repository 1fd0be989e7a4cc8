//! `cargo xtask test-install`: installs cuwarden each way, and uses it from outside the checkout.

use std::env::consts::ARCH;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::{build_tools, checkout, release};

pub fn run() -> Result<()> {
    let shell = Shell::new()?;
    let scratch = shell.create_temp_dir()?;
    shell.change_dir(scratch.path());
    shell.set_var("XDG_CACHE_HOME", scratch.path().join("cache"));

    let archive = release::archive(ARCH)?;
    let prefix = shell.create_dir("unpacked")?;
    cmd!(shell, "tar -xzf {archive} -C {prefix} --strip-components=1").run()?;
    let program = build_and_test_consumer(&shell, &prefix)?;
    for launcher in [prefix.join("bin/cuwarden"), cargo_install(&shell)?] {
        let output = cmd!(shell, "{launcher} run -- {program} broken").read()?;
        ensure!(output == "right result", "under {launcher:?}: {output}");
    }
    four_mpi_ranks(&shell, &prefix.join("bin/cuwarden"), &program)?;
    println!("The archive and `cargo install` both work.");
    Ok(())
}

/// Returns a program of the project that knows nothing of the library.
fn build_and_test_consumer(shell: &Shell, prefix: &Path) -> Result<PathBuf> {
    let (cmake, ninja) = (build_tools::cmake(shell)?, build_tools::ninja(shell)?);
    let ctest = cmake.with_file_name("ctest");
    let source = checkout::root().join("packaging/consumer");
    cmd!(shell, "{cmake} -S {source} -B build -G Ninja -DCMAKE_MAKE_PROGRAM={ninja} -DCMAKE_PREFIX_PATH={prefix}").run()?;
    cmd!(shell, "{cmake} --build build").run()?;
    cmd!(
        shell,
        "{ctest} --test-dir build --output-on-failure --no-tests=error"
    )
    .run()?;
    Ok(shell.current_dir().join("build/plain"))
}

/// Installs the checkout's last commit, and returns the launcher.
fn cargo_install(shell: &Shell) -> Result<PathBuf> {
    let repository = checkout::root();
    let target_dir = checkout::target_dir().join("install");
    cmd!(shell, "cargo install --git file://{repository} --locked --root installed --target-dir {target_dir}")
        // The checkout's setting, which this task has inherited and users don't have.
        .env_remove("CUWARDEN_EMBED_LIBRARY")
        .run()?;
    Ok(shell.current_dir().join("installed/bin/cuwarden"))
}

fn four_mpi_ranks(shell: &Shell, launcher: &Path, program: &Path) -> Result<()> {
    let banner = cmd!(shell, "mpirun --version").ignore_stderr().read();
    if !banner.is_ok_and(|banner| banner.contains("Open MPI")) {
        println!("Skipping the MPI test: Open MPI is not installed.");
        return Ok(());
    }
    let template = "rank-%q{OMPI_COMM_WORLD_RANK}.jsonl";
    // CI containers run as root.
    cmd!(
        shell,
        "mpirun --allow-run-as-root --host localhost:4 --oversubscribe -n 4"
    )
    .arg(launcher)
    .args(["run", "--verbosity=0", "--report", template, "--"])
    .args([program, Path::new("broken")])
    .run()?;
    let reports = (0..4).map(|rank| format!("rank-{rank}.jsonl"));
    let merged = cmd!(shell, "{launcher} report {reports...}").read()?;
    ensure!(
        merged.contains("4 times in 4 processes"),
        "four ranks merged into:\n{merged}"
    );
    Ok(())
}
