//! Merged findings as SARIF 2.1.0, for code-scanning services and editors.

use std::collections::HashSet;
use std::io::Write;
use std::path::{self, Component, Path, PathBuf};

use anyhow::Result;
use cuwarden_format::{Call, Frame, Rule, Severity};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use super::json::write_array;
use super::merge::Folded;
use super::site::best_frame;
use crate::explain::Explanation;

const SOURCE_ROOT: &str = "%SRCROOT%";
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

// Results are structs, not `json!` values, because there may be a million of them.

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifResult {
    rule_id: String,
    level: Severity,
    message: Message,
    occurrence_count: u64,
    locations: Vec<Location>,
    related_locations: Vec<Location>,
    stacks: Vec<Stack>,
}

#[derive(Serialize)]
struct Message {
    text: String,
}

#[derive(Serialize)]
struct Stack {
    message: Message,
    frames: Vec<StackFrame>,
}

#[derive(Serialize)]
struct StackFrame {
    location: Location,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<usize>,
    message: Message,
    #[serde(skip_serializing_if = "Option::is_none")]
    physical_location: Option<PhysicalLocation>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: ArtifactLocation,
    #[serde(flatten)]
    position: Position,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Position {
    Region { start_line: u32 },
    Address { relative_address: u64 },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ArtifactLocation {
    uri: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    uri_base_id: Option<&'static str>,
}

pub fn write(
    out: &mut impl Write,
    findings: impl Iterator<Item = Result<Folded>>,
    source_root: &Path,
) -> Result<()> {
    let root = SourceRoot::new(source_root)?;
    let tool = json!({"driver": {
        "name": "cuwarden",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": Rule::ALL.map(describe),
    }});
    let bases = json!({SOURCE_ROOT: {"uri": file_uri(&root.0)}});
    write!(out, r#"{{"version":"2.1.0","runs":[{{"#)?;
    write!(
        out,
        r#""tool":{tool},"originalUriBaseIds":{bases},"results":"#
    )?;
    write_array(out, findings.map(|folded| Ok(result(folded?, &root))))?;
    Ok(writeln!(out, "}}]}}")?)
}

fn describe(rule: Rule) -> Value {
    let Explanation { summary, body, .. } = Explanation::of(rule);
    json!({
        "id": rule.name(),
        "shortDescription": {"text": summary},
        "fullDescription": {"text": format!("{summary} To fix it, {}.", rule.fix())},
        "help": {"text": body, "markdown": body},
    })
}

fn result(Folded { finding, count, .. }: Folded, root: &SourceRoot) -> SarifResult {
    let parts = [
        ("", finding.message),
        ("cuwarden: ", finding.outcome),
        ("Fix: ", finding.fix),
    ];
    let parts = parts.iter().filter(|(_, text)| !text.is_empty());
    let lines: Vec<_> = parts
        .map(|(label, text)| format!("{label}{text}"))
        .collect();
    let mut sites = finding.calls.iter().enumerate().filter_map(|(id, call)| {
        Some(Location {
            id: Some(id),
            message: message(call),
            physical_location: Some(root.locate(root.site(call)?)?),
        })
    });
    // The schema wants stacks to be unique, and a loop may make the same launch many times.
    let mut seen = HashSet::new();
    let traced = finding.calls.iter().filter(|call| !call.stack.is_empty());
    let stacks = traced.filter(|call| seen.insert(*call));
    SarifResult {
        rule_id: finding.rule,
        level: finding.severity,
        message: message(lines.join("\n")),
        occurrence_count: count,
        locations: sites.next().into_iter().collect(),
        related_locations: sites.collect(),
        stacks: stacks.map(|call| stack(call, root)).collect(),
    }
}

fn stack(call: &Call, root: &SourceRoot) -> Stack {
    let frame = |frame| StackFrame {
        location: Location {
            id: None,
            message: message(frame),
            physical_location: root.locate(frame),
        },
    };
    Stack {
        message: message(call),
        frames: call.stack.iter().map(frame).collect(),
    }
}

fn message(text: impl ToString) -> Message {
    Message {
        text: text.to_string(),
    }
}

/// An absolute path with no `..` and with forward slashes, ending in one.
struct SourceRoot(String);

impl SourceRoot {
    fn new(folder: &Path) -> Result<SourceRoot> {
        // By the text alone: the sources may have been built on another machine.
        let mut plain = PathBuf::new();
        for component in path::absolute(folder)?.components() {
            if component == Component::ParentDir {
                plain.pop();
            } else {
                plain.push(component);
            }
        }
        let folder = plain.to_string_lossy().replace('\\', "/");
        Ok(SourceRoot(format!("{}/", folder.trim_end_matches('/'))))
    }

    /// Prefers a frame in the user's sources, since services can only annotate those.
    fn site<'a>(&self, call: &'a Call) -> Option<&'a Frame> {
        let is_ours = |file: &String| file.replace('\\', "/").starts_with(&self.0);
        let ours = call
            .stack
            .iter()
            .find(|frame| frame.file.as_ref().is_some_and(is_ours));
        ours.or(best_frame(call))
    }

    fn locate(&self, frame: &Frame) -> Option<PhysicalLocation> {
        let (path, position) = match (&frame.file, frame.line) {
            (Some(file), Some(start_line @ 1..)) => (file, Position::Region { start_line }),
            _ => {
                let relative_address = frame.offset;
                (
                    frame.module.as_ref()?,
                    Position::Address { relative_address },
                )
            }
        };
        let path = path.replace('\\', "/");
        let relative = path.strip_prefix(&self.0).unwrap_or(&path);
        let is_absolute = relative.starts_with('/') || has_drive(relative);
        let artifact_location = ArtifactLocation {
            uri: if is_absolute {
                file_uri(relative)
            } else {
                encode(relative)
            },
            uri_base_id: (!is_absolute).then_some(SOURCE_ROOT),
        };
        Some(PhysicalLocation {
            artifact_location,
            position,
        })
    }
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic())
}

fn file_uri(path: &str) -> String {
    if has_drive(path) {
        format!("file:///{}{}", &path[..2], encode(&path[2..]))
    } else {
        format!("file://{}", encode(path))
    }
}

fn encode(path: &str) -> String {
    utf8_percent_encode(path, ENCODED).to_string()
}
