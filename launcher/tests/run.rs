//! `run` and `check`, with shell scripts in the place of CUDA programs.

#![cfg(target_os = "linux")]

mod common;

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use common::{Finished, Scratch, finding, finish, process};
use cuwarden_format::{Mode, Options, Record, Severity, expand_path};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

/// Has a file of records for each severity, and `attached` for a program with no finding.
fn scratch() -> Scratch {
    let scratch = Scratch::with_idle_library();
    scratch.write_records(
        "attached",
        [Record::Attached {
            process: process(1),
        }],
    );
    for severity in [Severity::Note, Severity::Warning, Severity::Error] {
        scratch.write_records(severity.name(), [Record::Finding(finding(1, severity, 42))]);
    }
    scratch
}

fn run(scratch: &Scratch, arguments: &[&str], records: &str, ending: &str) -> Finished {
    let script = format!(r#"cat {records} >> "$CUWARDEN_JOURNAL"; {ending}"#);
    scratch.cuwarden(&[arguments, &["--", "sh", "-c", &script]].concat())
}

#[test]
fn exit_status_follows_the_command_and_the_findings() {
    let scratch = scratch();
    for (arguments, records, ending, expected) in [
        (&["run"][..], "error", "exit 0", 0),
        (&["run"], "error", "exit 3", 3),
        (&["run"], "/dev/null", "exit 0", 0),
        (&["run", "--exitcode=9"], "warning", "exit 0", 9),
        (&["run", "--exitcode=9"], "warning", "exit 3", 3),
        (&["run"], "error", "rm \"$CUWARDEN_JOURNAL\"; exit 3", 3),
        (&["check"], "error", "rm \"$CUWARDEN_JOURNAL\"", 125),
        (&["check"], "attached", "exit 0", 0),
        (&["check"], "attached", "exit 3", 3),
        (&["check"], "note", "exit 0", 0),
        (&["check"], "warning", "exit 0", 66),
        (&["check"], "error", "exit 3", 66),
        (&["check"], "error", "kill -SEGV $$", 66),
        (&["check", "--exitcode=9"], "error", "exit 0", 9),
        (&["check"], "/dev/null", "exit 3", 3),
    ] {
        let finished = run(&scratch, arguments, records, ending);
        assert_eq!(
            finished.status.code(),
            Some(expected),
            "{arguments:?} {records} {ending}"
        );
    }
}

#[test]
fn check_fails_if_it_saw_no_cuda() {
    let finished = scratch().cuwarden(&["check", "--verbosity=0", "true"]);
    finished
        .assert_status(125)
        .assert_stderr("no CUDA call was intercepted");
}

#[test]
fn a_crash_is_summed_up_and_passed_on() {
    let finished = run(&scratch(), &["run"], "error note", "kill -SEGV $$");
    assert_eq!(finished.status.signal(), Some(Signal::SIGSEGV as i32));
    finished
        .assert_stderr("SIGSEGV")
        .assert_stderr("1 error, 1 note\n")
        .assert_stderr("/src/solver.cpp:42 (once, repaired)");
}

#[test]
fn verbosity_0_prints_nothing() {
    let finished = run(&scratch(), &["check", "--verbosity=0"], "error", "");
    assert_eq!(finished.assert_status(66).stderr, "");
}

#[test]
fn verbosity_goes_as_high_as_the_option() {
    scratch()
        .cuwarden(&["run", "--verbosity=3", "printenv", "CUWARDEN_OPTIONS"])
        .assert_status(0)
        .assert_stdout("verbosity=3");
}

#[test]
fn arguments_input_and_output_pass_through() {
    let scratch = scratch();
    scratch.write("input", "typed\n");
    let mut launcher =
        scratch.launcher(&["run", "sh", "-c", r#"cat; echo "$0|$1""#, "--report", "a b"]);
    let finished = finish(launcher.stdin(File::open(scratch.path("input")).unwrap()));
    assert_eq!(finished.assert_status(0).stdout, "typed\n--report|a b\n");
}

#[test]
fn grandchildren_load_the_library_and_an_existing_preload() {
    let scratch = scratch();
    scratch.compile("libmine.so", "", &["-shared"]);
    let mut launcher = scratch.launcher(&["run", "sh", "-c", "cat /proc/self/maps; true"]);
    finish(launcher.env("LD_PRELOAD", "./libmine.so"))
        .assert_stdout("/libmine.so")
        .assert_stdout("/lib/libcuwarden.so");
}

#[test]
fn flags_overlay_the_variable_and_paths_become_absolute() {
    let scratch = scratch();
    let flags = [
        "check",
        "--report=out-%p.jsonl",
        "--max-lanes=2",
        "printenv",
        "CUWARDEN_OPTIONS",
    ];
    let variable = "mode=repair:max_lanes=5:suppressions=known.supp:colour=1";
    let finished = finish(scratch.launcher(&flags).env("CUWARDEN_OPTIONS", variable));
    finished.assert_stderr("ignoring \"colour=1\"");
    let (options, problems) = Options::parse(&finished.stdout);
    assert_eq!(
        (options.mode, options.max_lanes, problems),
        (Mode::Check, 2, vec![])
    );
    let folder = scratch.path("").canonicalize().unwrap();
    assert_eq!(options.suppressions, Some(folder.join("known.supp")));
    let report = expand_path(&options.report.unwrap(), &process(7));
    assert_eq!(report, Ok(folder.join("out-7.jsonl")));
}

#[test]
fn an_outer_launcher_sees_the_findings_of_an_inner_one() {
    let finished = run(&scratch(), &["check", "bin/cuwarden", "run"], "error", "");
    finished.assert_status(66);
}

/// Returns once `script` has printed a line.
fn start(scratch: &Scratch, script: &str) -> Child {
    let mut launcher = scratch.launcher(&["run", "sh", "-c", script]);
    let mut child = launcher.stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(child.stdout.as_mut().unwrap());
    output.read_line(&mut String::new()).unwrap();
    child
}

#[test]
fn signals_reach_the_program() {
    let scratch = scratch();
    let mut child = start(
        &scratch,
        "trap 'exit 7' TERM; echo; while :; do sleep 0.1; done",
    );
    kill(Pid::from_raw(child.id().cast_signed()), Signal::SIGTERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(7));
}

#[test]
fn the_program_does_not_outlive_a_killed_launcher() {
    let scratch = scratch();
    let mut child = start(&scratch, "echo; sleep 10 >&- 2>&-; echo alive");
    child.kill().unwrap();
    let mut rest = String::new();
    child
        .stdout
        .take()
        .unwrap()
        .read_to_string(&mut rest)
        .unwrap();
    child.wait().unwrap();
    assert_eq!(rest, "");
}

#[test]
fn failures_to_start_are_explained() {
    let scratch = scratch();
    scratch
        .cuwarden(&["run", "./absent"])
        .assert_status(127)
        .assert_stderr("./absent");
    scratch
        .cuwarden(&["run", "attached"])
        .assert_status(127)
        .assert_stderr("write ./attached");
    scratch.cuwarden(&["run", "./attached"]).assert_status(126);
    scratch
        .cuwarden(&["run", "--report=%x", "true"])
        .assert_status(125)
        .assert_stderr("%p, %h");
    let without_library = Scratch::new().cuwarden(&["run", "true"]);
    without_library
        .assert_status(125)
        .assert_stderr("libcuwarden.so is in neither");
}
