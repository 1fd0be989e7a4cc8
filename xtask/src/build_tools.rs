//! CMake and Ninja: the machine's own if it has them, else their makers' wheels, unpacked under `target/`.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::io::Cursor;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};
use xshell::{Shell, cmd};

use crate::checkout;

/// Keep in step with `sim/CMakeLists.txt`.
const OLDEST_CMAKE: (u32, u32) = (3, 24);

/// The path of `cmake`. `ctest` is beside it.
pub fn cmake(shell: &Shell) -> Result<PathBuf> {
    let banner = cmd!(shell, "cmake --version").ignore_stderr().read();
    if banner.is_ok_and(|banner| cmake_version(&banner) >= Some(OLDEST_CMAKE)) {
        return Ok("cmake".into());
    }
    Ok(unpacked("cmake-3.31.6", CMAKE_WHEELS)?.join("cmake/data/bin/cmake"))
}

/// The path of `ninja`.
pub fn ninja(shell: &Shell) -> Result<PathBuf> {
    match which::which_in("ninja", shell.var_os("PATH"), ".") {
        Ok(installed) => Ok(installed),
        Err(_) => {
            let ninja = unpacked("ninja-1.13.0", NINJA_WHEELS)?;
            Ok(ninja.join("ninja-1.13.0.data/scripts/ninja"))
        }
    }
}

fn cmake_version(banner: &str) -> Option<(u32, u32)> {
    let mut numbers = banner.strip_prefix("cmake version ")?.split('.');
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

/// A pinned download for Linux.
struct Wheel {
    arch: &'static str,
    url: &'static str,
    sha256: &'static str,
}

fn unpacked(name: &str, wheels: &[Wheel]) -> Result<PathBuf> {
    let tools = checkout::target_dir().join("tools");
    let folder = tools.join(name);
    if folder.exists() {
        return Ok(folder);
    }
    let Some(wheel) = wheels
        .iter()
        .find(|wheel| (OS, ARCH) == ("linux", wheel.arch))
    else {
        bail!("can't fetch {name} for {ARCH} {OS}: install it and put it on PATH");
    };
    eprintln!("Fetching {name} into {}", tools.display());
    let archive = download(wheel)
        .with_context(|| format!("can't fetch {name}: install it and put it on PATH"))?;
    // Renamed when whole, so that an interrupted run leaves nothing that looks finished.
    let partial = tools.join(format!("{name}.partial"));
    Shell::new()?.remove_path(&partial)?;
    zip::ZipArchive::new(Cursor::new(archive))?.extract(&partial)?;
    fs::rename(partial, &folder)?;
    Ok(folder)
}

fn download(wheel: &Wheel) -> Result<Vec<u8>> {
    // The system's certificates, so that it works wherever cargo does.
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    let agent = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .build()
        .new_agent();
    let body = agent.get(wheel.url).call()?.into_body();
    let bytes = body.into_with_config().limit(64 << 20).read_to_vec()?;
    let sha256 = format!("{:x}", Sha256::digest(&bytes));
    ensure!(
        sha256 == wheel.sha256,
        "{} has the wrong checksum",
        wheel.url
    );
    Ok(bytes)
}

const CMAKE_WHEELS: &[Wheel] = &[
    Wheel {
        arch: "x86_64",
        url: "https://files.pythonhosted.org/packages/59/e8/096984b89133681533650b9078c5ed1c5c9b534e869b5487f22d4de1935c/cmake-3.31.6-py3-none-manylinux_2_17_x86_64.manylinux2014_x86_64.whl",
        sha256: "1c8b05df0602365da91ee6a3336fe57525b137706c4ab5675498f662ae1dbcec",
    },
    Wheel {
        arch: "aarch64",
        url: "https://files.pythonhosted.org/packages/1e/97/c950850b00daf4a79c38a9f2e463dc75581a43a9575186439cff43cf4740/cmake-3.31.6-py3-none-manylinux_2_17_aarch64.manylinux2014_aarch64.whl",
        sha256: "42d9883b8958da285d53d5f69d40d9650c2d1bcf922d82b3ebdceb2b3a7d4521",
    },
];

const NINJA_WHEELS: &[Wheel] = &[
    Wheel {
        arch: "x86_64",
        url: "https://files.pythonhosted.org/packages/ed/de/0e6edf44d6a04dabd0318a519125ed0415ce437ad5a1ec9b9be03d9048cf/ninja-1.13.0-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
        sha256: "fb46acf6b93b8dd0322adc3a4945452a4e774b75b91293bafcc7b7f8e6517dfa",
    },
    Wheel {
        arch: "aarch64",
        url: "https://files.pythonhosted.org/packages/8e/de/6e1cd6b84b412ac1ef327b76f0641aeb5dcc01e9d3f9eee0286d0c34fd93/ninja-1.13.0-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl",
        sha256: "3d00c692fb717fd511abeb44b8c5d00340c36938c12d6538ba989fe764e79630",
    },
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cmake_versions_compare_as_numbers() {
        assert!(cmake_version("cmake version 3.9.6\n") < Some(OLDEST_CMAKE));
        assert!(cmake_version("cmake version 4.0.0-rc1\n") > Some(OLDEST_CMAKE));
        assert_eq!(cmake_version("something else"), None);
    }
}
