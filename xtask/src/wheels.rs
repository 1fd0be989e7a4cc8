//! NVIDIA's libraries and headers, from pinned PyPI wheels.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::checkout;

pub const MAJOR_VERSIONS: [u32; 3] = [11, 12, 13];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    Cublas,
    Cudart,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Os {
    Linux,
    Windows,
}

/// One library in one of [`MAJOR_VERSIONS`], for x86-64.
#[derive(Clone, Copy, Debug)]
pub struct Wheel {
    pub library: Library,
    pub major: u32,
    pub os: Os,
}

impl Wheel {
    /// The path of the shared library inside the unpacked folder.
    pub fn binary(self) -> PathBuf {
        let folder = match (self.os, self.major) {
            (Os::Linux, _) => "lib",
            (Os::Windows, 13) => "bin/x86_64",
            (Os::Windows, _) => "bin",
        };
        Path::new(folder).join(self.binary_name())
    }

    /// The file name of the shared library.
    pub fn binary_name(self) -> String {
        match (self.library, self.os, self.major) {
            (Library::Cublas, Os::Linux, major) => format!("libcublas.so.{major}"),
            (Library::Cublas, Os::Windows, major) => format!("cublas64_{major}.dll"),
            (Library::Cudart, Os::Linux, 11) => "libcudart.so.11.0".into(),
            (Library::Cudart, Os::Linux, major) => format!("libcudart.so.{major}"),
            (Library::Cudart, Os::Windows, 11) => "cudart64_110.dll".into(),
            (Library::Cudart, Os::Windows, major) => format!("cudart64_{major}.dll"),
        }
    }

    /// The package's name, as file names spell it, and its version.
    fn pin(self) -> (&'static str, &'static str) {
        match (self.library, self.major, self.os) {
            (Library::Cublas, 11, _) => ("nvidia_cublas_cu11", "11.11.3.6"),
            (Library::Cublas, 12, Os::Linux) => ("nvidia_cublas_cu12", "12.9.3.13"),
            (Library::Cublas, 12, Os::Windows) => ("nvidia_cublas_cu12", "12.9.2.10"),
            (Library::Cublas, 13, _) => ("nvidia_cublas", "13.11.0.59"),
            (Library::Cudart, 11, _) => ("nvidia_cuda_runtime_cu11", "11.8.89"),
            (Library::Cudart, 12, _) => ("nvidia_cuda_runtime_cu12", "12.9.79"),
            (Library::Cudart, 13, _) => ("nvidia_cuda_runtime", "13.5.76"),
            _ => panic!("no wheel is pinned for {self:?}"),
        }
    }

    fn pip_options(self) -> Vec<&'static str> {
        let platforms: &[&str] = match self.os {
            Os::Linux => &[
                "--platform=manylinux2014_x86_64",
                "--platform=manylinux_2_27_x86_64",
            ],
            Os::Windows => &["--platform=win_amd64"],
        };
        [&["--quiet", "--no-deps", "--only-binary=:all:"], platforms].concat()
    }

    fn inner_folder(self) -> &'static str {
        match (self.library, self.major) {
            (_, 13) => "nvidia/cu13",
            (Library::Cublas, _) => "nvidia/cublas",
            (Library::Cudart, _) => "nvidia/cuda_runtime",
        }
    }

    fn is_named(self, file_name: &str) -> bool {
        let (package, version) = self.pin();
        let platform = match self.os {
            Os::Linux => "_x86_64.whl",
            Os::Windows => "-win_amd64.whl",
        };
        file_name.starts_with(&format!("{package}-{version}-")) && file_name.ends_with(platform)
    }
}

/// Where wheels come from. Flatten it into a task's options.
#[derive(clap::Args)]
pub struct Wheels {
    /// Look in DIR and its subfolders for NVIDIA's wheels before downloading them (3 GB)
    #[arg(long = "wheels", value_name = "DIR")]
    downloaded: Option<PathBuf>,
}

impl Wheels {
    /// The wheel's folder, with its headers under `include/`. See [`Wheel::binary`] for the library.
    pub fn unpacked(&self, wheel: Wheel) -> Result<PathBuf> {
        let (package, version) = wheel.pin();
        let name = format!("{package}-{version}-{:?}", wheel.os).to_lowercase();
        let folder = cache().join(&name);
        if !folder.exists() {
            let archive = self.archive(wheel)?;
            // Renamed when whole, so that an interrupted run leaves nothing that looks finished.
            let partial = cache().join(format!("{name}.partial"));
            let shell = Shell::new()?;
            shell.remove_path(&partial)?;
            let options = wheel.pip_options();
            cmd!(
                shell,
                "pip install {options...} --no-index --target {partial} {archive}"
            )
            .env("PIP_ROOT_USER_ACTION", "ignore")
            .run()?;
            fs::rename(partial.join(wheel.inner_folder()), &folder)?;
            shell.remove_path(&partial)?;
        }
        Ok(folder)
    }

    fn archive(&self, wheel: Wheel) -> Result<PathBuf> {
        let downloads = cache().join("downloads");
        let mut folders = self.downloaded.iter().chain([&downloads]);
        if let Some(archive) = folders.find_map(|folder| find(folder, wheel)) {
            return Ok(archive);
        }
        let (package, version) = wheel.pin();
        let options = wheel.pip_options();
        let shell = Shell::new()?;
        cmd!(
            shell,
            "pip download {options...} --dest {downloads} {package}=={version}"
        )
        .run()
        .context("install pip, or pass --wheels a folder that holds the wheel")?;
        find(&downloads, wheel).with_context(|| format!("pip fetched no wheel for {wheel:?}"))
    }
}

fn cache() -> PathBuf {
    checkout::target_dir().join("wheels")
}

fn find(path: &Path, wheel: Wheel) -> Option<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flatten()
            .find_map(|entry| find(&entry.path(), wheel)),
        Err(_) => wheel
            .is_named(path.file_name()?.to_str()?)
            .then(|| path.into()),
    }
}
