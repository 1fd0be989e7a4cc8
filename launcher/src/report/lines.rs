//! Reads a report a line at a time. A bad line costs only itself.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Result, ensure};
use cuwarden_format::{Counted, Escaped, StoredRecord};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::console::say;

const MAX_LINE_MIB: u64 = 16;
const MAX_NAMED_LINES: u64 = 5;
/// Can't occur inside a record, where the quotes would be escaped.
const RECORD_START: &str = "{\"format\":";

/// Gives `accept` each record of the file, with its text.
pub fn read(path: &Path, mut accept: impl FnMut(StoredRecord, &str) -> Result<()>) -> Result<()> {
    let mut reader = open(path)?;
    let mut line = String::new();
    let (mut skipped, mut looks_like_report) = (0, false);
    for number in 1_u64.. {
        line.clear();
        let limit = MAX_LINE_MIB << 20;
        let length = reader.by_ref().take(limit).read_line(&mut line)? as u64;
        if length == 0 {
            break;
        }
        ensure!(
            length < limit,
            "line {number} is over the limit of {MAX_LINE_MIB} MiB"
        );
        let text = line.trim();
        if text.is_empty() {
            continue;
        }
        let problem = match StoredRecord::parse(text) {
            Ok(record) => {
                looks_like_report = true;
                accept(record, text)?;
                continue;
            }
            Err(problem) => problem,
        };
        // After a line cut short, another process may have appended a whole one.
        let tail = &text[text.rfind(RECORD_START).unwrap_or(0)..];
        if let Ok(record) = StoredRecord::parse(tail) {
            looks_like_report = true;
            accept(record, tail)?;
        }
        let is_cut_short = !line.ends_with('\n') && !text.ends_with('}');
        looks_like_report |= number == 1 && is_cut_short && text.starts_with('{');
        skipped += 1;
        if skipped <= MAX_NAMED_LINES {
            say(format_args!(
                "{}:{number}: skipped: {}",
                path.display(),
                Escaped(&problem)
            ));
        }
    }
    if skipped > MAX_NAMED_LINES {
        say(format_args!(
            "{}: skipped {} in all",
            path.display(),
            Counted(skipped, "line")
        ));
    }
    ensure!(
        looks_like_report || skipped == 0,
        "no line of it is a record; expected the JSON Lines that --report or report= writes"
    );
    Ok(())
}

fn open(path: &Path) -> io::Result<impl BufRead> {
    let bytes: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ => Box::new(File::open(path)?),
    };
    let text = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .build(bytes);
    Ok(BufReader::with_capacity(1 << 16, text))
}
