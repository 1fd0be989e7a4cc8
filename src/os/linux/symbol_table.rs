//! Searching a module's full symbol table, which is on disk and may be over 100 MB.

use std::fs::File;

use memmap2::{Advice, Mmap};
use object::read::elf::{ElfFile64, Sym};
use object::{NativeEndian, Object, ObjectSection};

use crate::os::{Module, without_cancellation};

/// The addresses in the table that are `candidates`, and whose name is `wanted`. It is read only
/// if the name of one of the module's sections or imports `is_sign` that it has any.
pub fn functions_named(
    module: &Module,
    is_sign: impl Fn(&[u8]) -> bool,
    candidates: impl Fn(usize) -> bool,
    wanted: impl Fn(&[u8]) -> bool,
) -> Option<Vec<usize>> {
    // SAFETY: the loader maps the same file, so a change to it would break the program anyway.
    let map = || unsafe { Mmap::map(&File::open(&module.path)?) };
    let bytes = without_cancellation(map).ok()?;
    let file = ElfFile64::<NativeEndian>::parse(&*bytes).ok()?;
    let (table, dynamic) = (file.elf_symbol_table(), file.elf_dynamic_symbol_table());
    if table.is_empty() {
        return None;
    }

    let sections = file.sections().flat_map(|section| section.name_bytes());
    let imports = dynamic
        .iter()
        .filter(|symbol| symbol.is_undefined(NativeEndian))
        .flat_map(|symbol| dynamic.symbol_name(NativeEndian, symbol));
    sections.chain(imports).find(|name| is_sign(name))?;

    let address = |symbol| {
        let offset: u64 = Sym::st_value(symbol, NativeEndian);
        module.bias.wrapping_add(offset as usize)
    };
    let symbols = table.iter().filter(|symbol| candidates(address(*symbol)));
    let symbols: Vec<_> = symbols.collect();
    // Otherwise each name that is not in the file cache brings its neighbours from disk.
    let _ = bytes.advise(Advice::Random);
    let is_wanted = |symbol: &_| table.symbol_name(NativeEndian, *symbol).is_ok_and(&wanted);
    Some(symbols.into_iter().filter(is_wanted).map(address).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[unsafe(no_mangle)]
    extern "C" fn function_in_the_table() -> u32 {
        0x7ab1e
    }

    fn search(sign: &str, candidates: impl Fn(usize) -> bool) -> Option<Vec<usize>> {
        functions_named(
            &Module::this().unwrap(),
            |name| name == sign.as_bytes(),
            candidates,
            |name| name == b"function_in_the_table",
        )
    }

    #[test]
    fn a_section_or_an_import_leads_to_a_search() {
        let address = function_in_the_table as *const () as usize;
        assert_eq!(search(".text", |_| true), Some(vec![address]));
        assert_eq!(search("dlvsym", |_| true), Some(vec![address]));
        assert_eq!(search("dlvsym", |other| other != address), Some(vec![]));
        assert_eq!(search(".nvFatBinSegment", |_| true), None);
    }
}
