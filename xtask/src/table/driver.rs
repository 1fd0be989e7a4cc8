//! Pairs the driver's exported symbols with the lookups that return them.
//!
//! `cuda.h` declares the symbols (`cuCtxCreate`, `cuCtxCreate_v2`, ...) and `cudaTypedefs.h` the
//! lookups (`PFN_cuCtxCreate_v2000`, `PFN_cuCtxCreate_v3020`, ...), but nothing links the two.
//! They are paired in order, and only if they are as many and the signatures agree.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::declarations::Declarations;
use super::{exports, kinds};

/// The release that widened sizes and device pointers to 64 bits.
const FIRST_64_BIT_VERSION: u32 = 3020;

pub struct Variant {
    pub symbol: String,
    pub kinds: String,
    pub lookup: String,
    pub majors: BTreeSet<u32>,
}

/// What all the headers together say of one symbol or one lookup.
#[derive(Default)]
struct Sightings {
    name: String,
    kinds: BTreeSet<String>,
    majors: BTreeSet<u32>,
}

/// Sightings by the number after `_v`.
type Series = BTreeMap<u32, Sightings>;

/// Series by base name and per-thread suffix.
#[derive(Default)]
struct Families(BTreeMap<(String, &'static str), Series>);

#[derive(Default)]
pub struct Driver {
    symbols: Families,
    lookups: Families,
}

impl Families {
    fn add(&mut self, name: &str, kinds: String, major: u32) {
        let (plain, suffix) = exports::split_per_thread_suffix(name);
        let (base, number) = plain
            .rsplit_once("_v")
            .and_then(|(base, number)| Some((base, number.parse().ok()?)))
            .unwrap_or((plain, 1));
        let sightings = self
            .0
            .entry((base.into(), suffix))
            .or_default()
            .entry(number)
            .or_default();
        sightings.name = name.into();
        sightings.kinds.insert(kinds);
        sightings.majors.insert(major);
    }

    fn series(&self, base: &str, suffix: &'static str) -> Option<&Series> {
        self.0.get(&(base.into(), suffix))
    }
}

impl Driver {
    pub fn add(&mut self, major: u32, headers: &Declarations) -> Result<()> {
        for (symbol, prototype) in &headers.functions {
            self.symbols
                .add(symbol, kinds::of(symbol, prototype, headers)?, major);
        }
        for (name, prototype) in &headers.function_types {
            if let Some(name) = name.strip_prefix("PFN_") {
                self.lookups
                    .add(name, kinds::of(name, prototype, headers)?, major);
            }
        }
        Ok(())
    }

    pub fn variants(&self) -> Vec<Variant> {
        let mut variants = Vec::new();
        for ((base, suffix), lookups) in &self.lookups.0 {
            for (&version, lookup) in lookups {
                if let Some(symbol) = self.symbol(base, suffix, version)
                    && symbol.kinds == lookup.kinds
                    && let [kinds] = Vec::from_iter(&symbol.kinds)[..]
                {
                    variants.push(Variant {
                        symbol: symbol.name.clone(),
                        kinds: kinds.clone(),
                        lookup: format!("{base}@{version}"),
                        majors: &symbol.majors | &lookup.majors,
                    });
                }
            }
        }
        variants
    }

    /// A per-thread lookup gives the twin of the plain symbol that was current at its version.
    fn symbol(&self, base: &str, suffix: &'static str, version: u32) -> Option<&Sightings> {
        let symbols = self.symbols.series(base, "")?;
        let lookups = self.lookups.series(base, "")?;
        if symbols.len() != lookups.len() {
            return None;
        }
        if version < FIRST_64_BIT_VERSION && lookups.contains_key(&FIRST_64_BIT_VERSION) {
            return None;
        }
        let (number, _) = symbols.keys().zip(lookups.range(..=version)).last()?;
        self.symbols.series(base, suffix)?.get(number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(source: &str) -> Vec<String> {
        let mut driver = Driver::default();
        driver.add(12, &Declarations::parse(source)).unwrap();
        let describe = |it: &Variant| format!("{} {} {}", it.symbol, it.kinds, it.lookup);
        driver.variants().iter().map(describe).collect()
    }

    #[test]
    fn pairs_in_numeric_order_and_drops_32_bit_variants() {
        let source = "
            CUresult go(int);               typedef CUresult (*PFN_go_v2000)(int);
            CUresult go_v2(long);           typedef CUresult (*PFN_go_v3020)(long);
            CUresult go_v2_ptds(long);      typedef CUresult (*PFN_go_v7000_ptds)(long);
            CUresult go_v3(long, void *);   typedef CUresult (*PFN_go_v12000)(long, void *);";
        assert_eq!(
            pairs(source),
            [
                "go_v2 i go@3020",
                "go_v3 io go@12000",
                "go_v2_ptds i go@7000"
            ]
        );
    }

    #[test]
    fn leaves_out_what_is_uncertain() {
        let other_signature = "CUresult go(int); typedef CUresult (*PFN_go_v4000)(int, int);";
        let too_few_lookups =
            "CUresult go(int); CUresult go_v2(int); typedef CUresult (*PFN_go_v4000)(int);";
        assert!(pairs(other_signature).is_empty());
        assert!(pairs(too_few_lookups).is_empty());
    }
}
