//! Uses `cuwarden.exe` and the DLLs under Wine as a user would, with the simulator for CUDA.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::c_tests::Build;
use crate::checkout;
use crate::windows::LAUNCHER;
use crate::wine::{Outcome, Wine, windows_path};

const PROGRAM: &str = "openmp_sgemm.exe";
const DLLS: [&str; 2] = ["cublas64_13.dll", "cudart64_13.dll"];
const RENAMED: [&str; 2] = ["cublas64_13.real.dll", "cudart64_13.real.dll"];
const REPAIRED: &str = "0 of 32 results are wrong";
const WRONG_RESULTS: i32 = 1;
const OWN_FAILURE: i32 = 125;

/// A fresh copy of the program, with all of the simulator beside it but the two `DLLS`.
struct Site<'a> {
    wine: &'a Wine,
    replacements: &'a Path,
    simulator: PathBuf,
    folder: PathBuf,
}

pub fn test(build: &Build, wine: &Wine) -> Result<()> {
    type Check = fn(&Site) -> Result<()>;
    let checks: [(&str, Check); 8] = [
        ("run, check and report", run_check_and_report),
        ("finding the real DLLs", finding_the_real_dlls),
        ("install and uninstall", install_and_uninstall),
        ("an interrupted install", interrupted_install),
        ("an update after install", update_after_install),
        ("only cuBLAS replaced", only_cublas_replaced),
        ("doctor", doctor),
        ("source lines from a PDB file", lines_from_a_pdb),
    ];
    for (name, check) in checks {
        check(&Site::new(build, wine)?).context(name)?;
        println!("{LAUNCHER}: {name}: passed");
    }
    Ok(())
}

impl<'a> Site<'a> {
    fn new(build: &'a Build, wine: &'a Wine) -> Result<Self> {
        let site = Site {
            wine,
            replacements: &build.shim,
            simulator: build.folder.join("sim/lib"),
            folder: build.folder.join("Prøgram Файлы"),
        };
        Shell::new()?.remove_path(&site.folder)?;
        fs::create_dir(&site.folder)?;
        site.bring(&build.folder, &[PROGRAM])?;
        let rest = ["nvcuda.dll", "cublasLt64_13.dll", "simulator.dll"];
        site.bring(&site.simulator, &rest)?;
        Ok(site)
    }

    fn bring(&self, from: &Path, names: &[&str]) -> Result<()> {
        for name in names {
            fs::copy(from.join(name), self.folder.join(name))?;
        }
        Ok(())
    }

    fn path(&self, name: &str) -> String {
        windows_path(&self.folder.join(name))
    }

    fn program(&self) -> Command {
        self.wine.command(self.path(PROGRAM))
    }

    fn launcher(&self, arguments: &[&str]) -> Command {
        let mut command = self.wine.command(self.replacements.join(LAUNCHER));
        command.args(arguments);
        command.env("WINEPATH", windows_path(&self.simulator));
        command
    }

    fn expect(&self, command: &mut Command, status: i32, text: &str) -> Result<()> {
        let Outcome {
            status: actual,
            stdout,
            stderr,
        } = self.wine.run(command)?;
        ensure!(
            actual == Some(status) && (stdout.contains(text) || stderr.contains(text)),
            "{command:?} should give {status} and {text:?}, not {actual:?} and:\n{stdout}{stderr}"
        );
        Ok(())
    }

    fn change(&self, verb: &str, status: i32, text: &str) -> Result<()> {
        self.expect(
            &mut self.launcher(&[verb, &self.path(PROGRAM)]),
            status,
            text,
        )
    }

    /// Checks that each of `names` is a copy of the matching one of `DLLS` in `origin`.
    fn holds(&self, names: [&str; 2], origin: &Path) -> Result<()> {
        for (name, dll) in names.into_iter().zip(DLLS) {
            let is_same = fs::read(self.folder.join(name))? == fs::read(origin.join(dll))?;
            ensure!(is_same, "{name} is not the one from {}", origin.display());
        }
        Ok(())
    }
}

fn run_check_and_report(site: &Site) -> Result<()> {
    let (program, report) = (site.path(PROGRAM), site.path("отчёт 1.jsonl"));
    let run = ["run", "--report", &report, "--", &program];
    site.expect(&mut site.launcher(&run), 0, REPAIRED)?;
    site.expect(
        &mut site.launcher(&["report", &report]),
        0,
        "openmp_sgemm.c",
    )?;
    site.expect(
        &mut site.launcher(&["check", &program]),
        66,
        "workspace-race",
    )?;
    let exits = ["run", "cmd", "/c", "exit", "9"];
    site.expect(&mut site.launcher(&exits), 9, "no CUDA call")?;
    site.bring(&site.simulator, &DLLS)?;
    site.expect(&mut site.launcher(&run), WRONG_RESULTS, "cuwarden install")
}

fn finding_the_real_dlls(site: &Site) -> Result<()> {
    site.bring(site.replacements, &DLLS)?;
    // More replacements on PATH must not pass for the real thing.
    let others = windows_path(site.replacements);
    let lost = site.wine.run(site.program().env("WINEPATH", &others))?;
    ensure!(
        lost.status != Some(0)
            && lost.stderr.contains("Looked in")
            && lost.stderr.contains(&others),
        "with no real DLL: {}",
        lost.stderr
    );

    let toolkit = site.folder.join("CUDA v13");
    let bin = toolkit.join("bin/x64");
    fs::create_dir_all(&bin)?;
    for dll in DLLS {
        fs::copy(site.simulator.join(dll), bin.join(dll))?;
    }
    let (toolkit, bin) = (windows_path(&toolkit), windows_path(&bin));
    let options = format!("library_dir={bin}:report={}", site.path("é 2.jsonl"));
    for (variable, value) in [
        ("CUWARDEN_OPTIONS", options),
        ("CUDA_PATH", toolkit),
        ("WINEPATH", format!("{others};{bin}")),
    ] {
        site.expect(site.program().env(variable, value), 0, REPAIRED)?;
    }
    let report = fs::read_to_string(site.folder.join("é 2.jsonl"))?;
    ensure!(report.contains("workspace-race"), "the report: {report}");
    Ok(())
}

fn install_and_uninstall(site: &Site) -> Result<()> {
    site.change("install", OWN_FAILURE, "cuwarden run")?;
    site.bring(&site.simulator, &DLLS)?;
    let files = || anyhow::Ok(fs::read_dir(&site.folder)?.count());
    let before = files()?;
    for _ in 0..2 {
        site.change("install", 0, RENAMED[0])?;
        site.holds(DLLS, site.replacements)?;
        site.holds(RENAMED, &site.simulator)?;
    }
    site.expect(&mut site.program(), 0, REPAIRED)?;
    for text in ["restored", "nothing"] {
        site.change("uninstall", 0, text)?;
        site.holds(DLLS, &site.simulator)?;
    }
    ensure!(files()? == before, "files were left behind");
    site.expect(&mut site.program(), WRONG_RESULTS, "results are wrong")
}

fn interrupted_install(site: &Site) -> Result<()> {
    for (verb, origin) in [
        ("uninstall", &*site.simulator),
        ("install", site.replacements),
    ] {
        // One DLL has been moved aside, and its replacement half written.
        site.bring(&site.simulator, &DLLS)?;
        fs::rename(site.folder.join(DLLS[0]), site.folder.join(RENAMED[0]))?;
        let partial = site.folder.join("cublas64_13.partial");
        fs::write(&partial, "MZ")?;
        site.change(verb, 0, DLLS[0])?;
        site.holds(DLLS, origin)?;
        ensure!(!partial.exists(), "{verb} left the partial file");
    }
    site.holds(RENAMED, &site.simulator)
}

/// The program's own updater has put a real DLL where the replacement was.
fn update_after_install(site: &Site) -> Result<()> {
    site.bring(&site.simulator, &DLLS)?;
    site.change("install", 0, RENAMED[0])?;
    let newer = fs::read(site.simulator.join("cublas64_12.dll"))?;
    fs::write(site.folder.join(DLLS[0]), &newer)?;
    for verb in ["install", "uninstall"] {
        site.change(verb, OWN_FAILURE, "delete the one")?;
        site.holds(RENAMED, &site.simulator)?;
        ensure!(fs::read(site.folder.join(DLLS[0]))? == newer, "{verb}");
    }
    Ok(())
}

/// The real runtime's events go unseen, which must not make a correct program look wrong.
fn only_cublas_replaced(site: &Site) -> Result<()> {
    site.bring(&site.simulator, &DLLS)?;
    site.change("install", 0, RENAMED[0])?;
    fs::rename(site.folder.join(RENAMED[1]), site.folder.join(DLLS[1]))?;
    site.bring(&site.folder.with_file_name(""), &["core_shared.exe"])?;
    let program = site.path("core_shared.exe");
    let check = ["check", &program, "workspace_ordered_by_events"];
    site.expect(&mut site.launcher(&check), 0, "cuwarden install")
}

fn doctor(site: &Site) -> Result<()> {
    site.change("doctor", 0, "cublas64_13.dll 13.1.0")?;
    let with_static_runtime = windows_path(&site.folder.with_file_name("core_static.exe"));
    site.expect(
        &mut site.launcher(&["doctor", &with_static_runtime]),
        0,
        "-cudart shared",
    )?;
    let mut without_cuda = site.launcher(&["doctor", &site.path(PROGRAM)]);
    site.expect(without_cuda.env_remove("WINEPATH"), 1, "is not found")?;
    site.bring(&site.simulator, &DLLS)?;
    site.change("doctor", 1, "cuwarden install")?;
    site.change("install", 0, RENAMED[0])?;
    site.change("doctor", 0, RENAMED[0])
}

fn lines_from_a_pdb(site: &Site) -> Result<()> {
    const NOT_INITIALIZED: i32 = 1;
    let source = checkout::root().join("c_tests/cases/windows/with_pdb.rs");
    let program = site.folder.join("with_pdb.exe");
    let shell = Shell::new()?;
    cmd!(shell, "rustc --edition 2024 -g -O {source} -o {program}")
        .args(["--target=x86_64-pc-windows-msvc", "-Cpanic=abort"])
        .args([
            "-Clinker=rust-lld",
            "-Clink-args=/subsystem:console /nodefaultlib",
        ])
        .quiet()
        .run()?;
    let text = fs::read_to_string(source)?;
    let call = text.lines().position(|line| line.contains("(16, 0)"));
    let site_of_call = format!("with_pdb.rs:{}", call.context("no call")? + 1);
    let run = ["run", &windows_path(&program)];
    site.expect(&mut site.launcher(&run), NOT_INITIALIZED, &site_of_call)
}
