//! Reads the export table of an ELF or PE library.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use object::{ExportTarget, Object, ObjectSection, SectionKind};

pub struct Export {
    pub symbol: String,
    pub is_datum: bool,
}

pub fn read(library: &Path) -> Result<Vec<Export>> {
    let bytes = fs::read(library).with_context(|| format!("reading {}", library.display()))?;
    let file = object::File::parse(&*bytes)?;
    let mut exports = Vec::new();
    for export in file.exports()? {
        let export = export?;
        // An ELF symbol version's name is an export too, but has no address.
        let ExportTarget::Address { address } = export.target() else {
            continue;
        };
        let section = file.sections().find(|section| {
            (section.address()..section.address() + section.size()).contains(&address)
        });
        if let (Some(section), Some(name)) = (section, export.name().into_name()) {
            exports.push(Export {
                symbol: str::from_utf8(name)?.into(),
                is_datum: section.kind() != SectionKind::Text,
            });
        }
    }
    Ok(exports)
}

/// Splits off the suffix that marks a function's twin for the per-thread default stream.
pub fn split_per_thread_suffix(symbol: &str) -> (&str, &'static str) {
    ["_ptsz", "_ptds"]
        .into_iter()
        .find_map(|suffix| Some((symbol.strip_suffix(suffix)?, suffix)))
        .unwrap_or((symbol, ""))
}
