mod common;

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use common::{Scratch, finding, finish, process};
use cuwarden_format::{Record, Severity};
use serde_json::{Value, json};

fn found(pid: u32, severity: Severity, line: u32) -> Record {
    Record::Finding(finding(pid, severity, line))
}

fn repeated(pid: u32, id: u64, count: u64) -> Record {
    Record::Repeat {
        process: process(pid),
        id,
        count,
    }
}

/// An error at line 42 in two processes, 1,005 times in all; a warning; a note.
fn two_reports() -> Scratch {
    let scratch = Scratch::new();
    let first = [
        found(1, Severity::Note, 7),
        found(1, Severity::Error, 42),
        repeated(1, 42, 10),
        repeated(1, 42, 1000),
        repeated(1, 42, 100),
    ];
    let mut other_way_round = finding(2, Severity::Error, 42);
    other_way_round.calls.reverse();
    let second = [
        found(2, Severity::Warning, 50),
        Record::Finding(other_way_round),
        repeated(2, 42, 5),
    ];
    scratch.write_records("a", first);
    scratch.write_records("b", second);
    scratch
}

#[test]
fn text_folds_repeats_across_processes() {
    let scratch = two_reports();
    let finished = scratch.cuwarden(&["report", "a", "b"]);
    finished
        .assert_status(0)
        .assert_stdout("= seen: 1005 times in 2 processes")
        .assert_stdout("1 error (1005 occurrences), 1 warning, 1 note\n");
    assert!(finished.stdout.starts_with("cuwarden: error[") && !finished.stdout.contains("note["));
    scratch
        .cuwarden(&["report", "--notes", "--exitcode=66", "a"])
        .assert_status(66)
        .assert_stdout("note[");
}

#[test]
fn json_has_counts_and_a_summary() {
    let merged = two_reports()
        .cuwarden(&["report", "--format=json", "a", "b"])
        .json();
    assert_eq!(
        merged["summary"],
        json!({"errors": 1, "warnings": 1, "notes": 1, "suppressed": 0})
    );
    let worst = &merged["findings"][0];
    assert_eq!(
        (&worst["count"], &worst["processes"]),
        (&json!(1005), &json!(2))
    );
    assert_eq!(worst["calls"][0]["stack"][0]["line"], 42);
}

#[test]
fn generated_suppressions_silence_their_findings_and_no_others() {
    let scratch = two_reports();
    scratch.write(
        "known",
        scratch
            .cuwarden(&["report", "--format=suppressions", "a"])
            .stdout,
    );
    let finished = scratch.cuwarden(&["report", "--suppressions=known", "a", "b"]);
    finished.assert_stdout("cuwarden: 1 warning, 1 note, 2 suppressed\n");
}

#[test]
fn a_line_cut_short_costs_only_itself() {
    let scratch = Scratch::new();
    let whole = |line| found(1, Severity::Error, line).to_line();
    let cut = &whole(9)[..200];
    for (text, errors) in [
        ([&whole(2), cut].concat(), 1),
        ([&whole(2), cut, &whole(3)].concat(), 2),
        (cut.to_owned(), 0),
    ] {
        scratch.write("report", text);
        let finished = scratch.cuwarden(&["report", "--format=json", "report"]);
        assert_eq!(
            finished.assert_stderr("skipped").json()["summary"]["errors"],
            errors
        );
    }
}

#[test]
fn resaved_reports_read_the_same() {
    let scratch = two_reports();
    let clean = scratch.cuwarden(&["report", "a"]).stdout;
    let text = fs::read_to_string(scratch.path("a")).unwrap();
    let resaved = format!("\u{feff}{}", text.replace('\n', " \r\n\r\n"));
    let utf16: Vec<u8> = resaved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [resaved.into_bytes(), utf16] {
        scratch.write("resaved", bytes);
        let input = File::open(scratch.path("resaved")).unwrap();
        let finished = finish(scratch.launcher(&["report", "-"]).stdin(input));
        assert_eq!((&*finished.stdout, &*finished.stderr), (&*clean, ""));
    }
}

#[test]
fn other_files_are_refused() {
    let scratch = Scratch::new();
    scratch.write("log", "cuwarden: error[handle-race]\n");
    scratch.write("endless", vec![b'x'; 17 << 20]);
    for (file, cause) in [
        ("log", "expected the JSON Lines"),
        ("endless", "16 MiB"),
        ("absent", "absent"),
    ] {
        scratch
            .cuwarden(&["report", file])
            .assert_status(125)
            .assert_stderr(cause);
    }
}

#[test]
fn sarif_is_valid_and_points_into_the_sources() {
    let scratch = two_reports();
    let mut odd = [60, 61, 62].map(|line| finding(3, Severity::Warning, line));
    odd[0].calls.clear();
    odd[1].calls[0].stack[0].file = Some(r"C:\My Code\größe.cu".into());
    odd[2].calls[0].stack[0].line = None;
    odd[2].calls.extend_from_within(..);
    scratch.write_records("odd", odd.map(Record::Finding));
    scratch.write("empty", "");
    let sarif = |files: &[&str]| {
        let flags = ["report", "--format=sarif", "--notes", "--source-root=/src"];
        scratch.cuwarden(&[&flags, files].concat()).json()
    };
    let full = sarif(&["a", "b", "odd"]);
    assert_valid_sarif(&[&full, &sarif(&["empty"])]);

    let results = full["runs"][0]["results"].as_array().unwrap();
    assert_eq!(
        (results.len(), &results[0]["occurrenceCount"]),
        (6, &json!(1005))
    );
    let expected = json!({
        "artifactLocation": {"uri": "solver.cpp", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 42},
    });
    assert_eq!(results[0]["locations"][0]["physicalLocation"], expected);
    assert!(
        full.to_string()
            .contains("file:///C:/My%20Code/gr%C3%B6%C3%9Fe.cu")
    );
}

#[test]
fn the_source_root_may_lead_through_a_parent_folder() {
    let flags = [
        "report",
        "--format=sarif",
        "--source-root=/src/build/..",
        "a",
    ];
    let sarif = two_reports().cuwarden(&flags).json();
    let location = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "solver.cpp");
}

fn assert_valid_sarif(documents: &[&Value]) {
    let mut cargo = Command::new(env!("CARGO"));
    let metadata = finish(cargo.args(["metadata", "--format-version=1"])).json();
    let mut packages = metadata["packages"].as_array().unwrap().iter();
    let carrier = packages
        .find(|package| package["name"] == "serde-sarif")
        .unwrap();
    let manifest = Path::new(carrier["manifest_path"].as_str().unwrap());
    let schema = manifest.with_file_name("src/schema.json");

    let mut schemas = boon::Schemas::new();
    let mut compiler = boon::Compiler::new();
    compiler.enable_format_assertions();
    let sarif = compiler
        .compile(schema.to_str().unwrap(), &mut schemas)
        .unwrap();
    assert!(
        schemas
            .validate(&json!({"version": "2.1.0"}), sarif)
            .is_err()
    );
    for document in documents {
        schemas
            .validate(document, sarif)
            .unwrap_or_else(|error| panic!("{error:#}"));
    }
}
