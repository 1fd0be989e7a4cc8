//! Builds the shim and `c_tests/`, and runs CTest.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{build_tools, checkout, windows};

/// What the programs run on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Device {
    Simulator,
    Gpu,
    /// The simulator, with the programs under AddressSanitizer.
    Asan,
    /// The simulator, on emulated Arm Linux.
    Qemu,
    /// The simulator built as DLLs, under Wine.
    Wine,
}

impl Device {
    /// The GPU if there is one to build for, else the simulator; and words that say which.
    pub fn choose() -> Result<(Self, String)> {
        let shell = Shell::new()?;
        let query = cmd!(
            shell,
            "nvidia-smi --id=0 --query-gpu=name --format=csv,noheader"
        );
        let simulator = |why| (Device::Simulator, format!("the CPU simulator ({why})"));
        Ok(match query.ignore_stderr().read() {
            Err(_) => simulator("no GPU was found"),
            Ok(_) if which::which("nvcc").is_err() => {
                simulator("there is a GPU, but no nvcc on PATH")
            }
            Ok(name) => (Device::Gpu, format!("the GPU ({name})")),
        })
    }

    fn name(self) -> &'static str {
        match self {
            Device::Simulator => "simulator",
            Device::Gpu => "gpu",
            Device::Asan => "asan",
            Device::Qemu => "qemu",
            Device::Wine => "wine",
        }
    }

    /// Builds the shim, and returns what CMake is to be told of it.
    fn build_shim(self, shell: &Shell) -> Result<PathBuf> {
        if self == Device::Wine {
            return windows::build(shell);
        }
        let target = (self == Device::Qemu).then_some("aarch64-unknown-linux-gnu");
        cmd!(shell, "cargo build --release --package cuwarden-shim")
            .args(target.map(|target| format!("--target={target}")))
            .env(
                "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER",
                "aarch64-linux-gnu-gcc",
            )
            .run()?;
        let built = checkout::target_dir().join(target.unwrap_or_default());
        Ok(built.join("release/libcuwarden.so"))
    }

    fn cmake_option(self) -> String {
        match self {
            Device::Simulator => "-DCUWARDEN_GPU=OFF".into(),
            Device::Gpu => "-DCUWARDEN_GPU=ON".into(),
            Device::Asan => "-DCUWARDEN_ASAN=ON".into(),
            _ => format!("--toolchain=cmake/toolchains/{}.cmake", self.name()),
        }
    }
}

/// A configured build folder of `c_tests/`.
pub struct Build {
    pub shell: Shell,
    cmake: PathBuf,
    pub folder: PathBuf,
    pub shim: PathBuf,
}

impl Build {
    pub fn configure(device: Device) -> Result<Self> {
        Self::configure_project("c_tests", device)
    }

    /// For any CMake project that takes the same options.
    pub fn configure_project(project: &str, device: Device) -> Result<Self> {
        let shell = checkout::shell()?;
        let shim = device.build_shim(&shell)?;

        let (cmake, ninja) = (build_tools::cmake(&shell)?, build_tools::ninja(&shell)?);
        let folder = checkout::target_dir().join(project).join(device.name());
        cmd!(shell, "{cmake} -S {project} -B {folder} -G Ninja")
            .arg("--no-warn-unused-cli")
            .arg(format!("-DCMAKE_MAKE_PROGRAM={}", ninja.display()))
            .arg(format!("-DCUWARDEN_LIBRARY={}", shim.display()))
            .arg(device.cmake_option())
            .quiet()
            .ignore_stdout()
            .run()?;
        Ok(Self {
            shell,
            cmake,
            folder,
            shim,
        })
    }

    pub fn compile(&self, target: &str) -> Result<()> {
        let Self {
            shell,
            cmake,
            folder,
            ..
        } = self;
        Ok(cmd!(shell, "{cmake} --build {folder} --target {target}")
            .quiet()
            .run()?)
    }

    pub fn ctest(&self, arguments: &[String]) -> Result<()> {
        let Self {
            shell,
            cmake,
            folder,
            ..
        } = self;
        let ctest = cmake.with_file_name("ctest");
        // The cases mostly wait, so more of them than cores can run at once.
        let jobs = (2 * std::thread::available_parallelism()?.get()).min(8);
        cmd!(
            shell,
            "{ctest} --test-dir {folder} --output-on-failure --no-tests=error"
        )
        .args(["--progress", "--parallel", &jobs.to_string()])
        .args(arguments)
        .run()?;
        Ok(())
    }
}
