//! A Wine prefix of the project's own, under `target/`.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::checkout;
use crate::windows::COMPILER;

/// Keeps Wine running while it lives, which makes each program start ten times sooner.
pub struct Wine {
    prefix: PathBuf,
    server: Child,
}

/// How a program ended.
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Wine {
    pub fn start(shell: &Shell) -> Result<Self> {
        let prefix = shell.create_dir(checkout::target_dir().join("wine"))?;
        let server = Command::new("wineserver")
            .args(["--foreground", "--persistent"])
            .env("WINEPREFIX", &prefix)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .context("cannot start wineserver: install Wine")?;
        let wine = Wine { prefix, server };
        let booted = wine.run(&mut wine.command("wineboot"))?;
        ensure!(booted.status == Some(0), "wineboot: {}", booted.stderr);

        let random = wine
            .prefix
            .join("drive_c/windows/system32/bcryptprimitives.dll");
        if !random.exists() {
            let source = "c_tests/support/windows/bcryptprimitives.c";
            cmd!(shell, "{COMPILER} -shared {source} -o {random}").run()?;
        }
        Ok(wine)
    }

    pub fn environment(&self) -> [(&'static str, &OsStr); 4] {
        [
            ("WINEPREFIX", self.prefix.as_os_str()),
            ("WINEDEBUG", "-all".as_ref()),
            // A crash ends the program at once, and nothing offers to download Mono or Gecko.
            ("WINEDLLOVERRIDES", "winedbg.exe,mscoree,mshtml=d".as_ref()),
            // Wine reads file names in the locale's encoding.
            ("LC_ALL", "C.UTF-8".as_ref()),
        ]
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("wine");
        command.arg(program).envs(self.environment());
        command
    }

    /// Output goes through files: Wine's services would inherit a pipe and keep it open.
    pub fn run(&self, command: &mut Command) -> Result<Outcome> {
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| self.prefix.join(name));
        let status = command
            .stdin(Stdio::null())
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?)
            .status()?;
        let read = |path| anyhow::Ok(String::from_utf8_lossy(&fs::read(path)?).into_owned());
        Ok(Outcome {
            status: status.code(),
            stdout: read(stdout)?,
            stderr: read(stderr)?,
        })
    }
}

impl Drop for Wine {
    fn drop(&mut self) {
        let mut stop = Command::new("wineserver");
        if stop.arg("--kill").envs(self.environment()).status().is_ok() {
            self.server.wait().ok();
        }
    }
}

/// What programs under Wine call an absolute path.
pub fn windows_path(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', "\\")
}
