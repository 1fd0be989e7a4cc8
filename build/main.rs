//! Turns `tables/functions.tsv` into the shim's entries and exported stubs.

mod roles;
mod windows;

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::{env, fs};

const TABLE: &str = "tables/functions.tsv";

/// One line of the table; its header explains the columns.
pub struct Row<'a> {
    library: &'a str,
    symbol: &'a str,
    is_on_windows: bool,
    kinds: String,
    lookup: Option<(&'a str, &'a str)>,
}

impl<'a> Row<'a> {
    fn parse(line: &'a str) -> Self {
        let fields: Vec<_> = line.split('\t').collect();
        let [library, symbol, _linux, on_windows, kinds, lookup] = fields[..] else {
            panic!("{TABLE}: expected six columns in {line:?}");
        };
        let kinds = kinds.trim_start_matches('-');
        let as_words = is_for_windows().then(|| windows::kinds(symbol, kinds));
        Row {
            library,
            symbol,
            is_on_windows: on_windows != "-",
            kinds: as_words.flatten().unwrap_or(kinds.into()),
            lookup: lookup.split_once('@'),
        }
    }

    fn is_per_thread(&self) -> bool {
        self.symbol.ends_with("_ptsz") || self.symbol.ends_with("_ptds")
    }

    fn mask(&self, letters: &str) -> u32 {
        let matching = self
            .kinds
            .char_indices()
            .filter(|(_, kind)| letters.contains(*kind));
        matching.map(|(position, _)| 1 << position).sum()
    }

    fn family(&self) -> &'static str {
        match self.library {
            "cublas" => "Blas",
            "cudart" => "Runtime",
            _ => "Driver",
        }
    }

    fn entry(&self, index: usize, role: &str) -> String {
        let family = self.family();
        let position = |kind| self.kinds.find(kind).map(|position| position as u8);
        let (base, since) = self.lookup.unwrap_or(("", "0"));
        format!(
            "Entry {{ index: {index}, symbol: c{:?}, family: Family::{family}, role: Role::{role}, \
             arity: {}, stream: {:?}, event: {:?}, operand: {:?}, scalars: {}, has_result: {}, \
             per_thread: {}, lookup_name: c{base:?}, lookup_version: {since} }},",
            self.symbol,
            self.kinds.len(),
            position('t'),
            position('e'),
            position('p'),
            self.mask("sr"),
            // rotg and rotmg have no operand, and in host mode never touch the stream.
            self.mask("r") != 0 && self.mask("p") != 0,
            self.is_per_thread(),
        )
    }
}

/// `name` is without its prefix, as the runtime and the driver have it alike.
fn may_add_synchronizing_node(name: &str) -> bool {
    matches!(
        name.strip_prefix("GraphAdd"),
        Some(
            "Node"
                | "HostNode"
                | "BatchMemOpNode"
                | "EventRecordNode"
                | "EventWaitNode"
                | "ExternalSemaphoresWaitNode"
        )
    )
}

fn is_for_windows() -> bool {
    env::var_os("CARGO_CFG_WINDOWS").is_some()
}

fn main() -> std::fmt::Result {
    println!("cargo::rerun-if-changed={TABLE}");
    if env::var("CARGO_CFG_TARGET_OS").as_deref() == Ok("linux") {
        // Exit handlers and thread destructors point into the library, so it must never unload.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete,-soname,libcuwarden.so");
    }

    let table = fs::read_to_string(TABLE).expect("the function table is committed");
    let all: Vec<_> = table
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(Row::parse)
        .collect();
    let mut rows: Vec<_> = all
        .iter()
        .filter_map(|row| roles::role(row).map(|role| (row, role)))
        .collect();
    rows.sort_by_key(|(row, _)| row.symbol);

    let (mut entries, mut stubs) = (String::new(), String::new());
    for (index, (row, role)) in rows.iter().enumerate() {
        writeln!(entries, "{}", row.entry(index, role))?;
        let trampoline = if role == "Undeclared" {
            "relayed"
        } else {
            "guarded"
        };
        writeln!(stubs, "{index} {trampoline} {},", row.symbol)?;
    }
    let count = rows.len();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let write = |name, text: String| fs::write(out.join(name), text).expect("OUT_DIR is writable");
    write(
        "entries.rs",
        format!(
            "pub const COUNT: usize = {count};\npub static ENTRIES: [Entry; COUNT] = [{entries}];"
        ),
    );
    if is_for_windows() {
        let mut hasher = DefaultHasher::new();
        entries.hash(&mut hasher);
        write("fingerprint.rs", hasher.finish().to_string());
        write("windows_stubs.rs", windows::stubs(&all, &rows)?);
    } else {
        write("stubs.rs", format!("stubs! {{ {stubs} }}"));
    }
    Ok(())
}
