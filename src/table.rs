//! The intercepted functions. `build/` generates the list from `tables/functions.tsv`.

use std::ffi::CStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Blas,
    Runtime,
    Driver,
}

/// What a cuBLAS handle remembers between calls, named as in its setter. Settings are replayed
/// in this order, because setting the stream resets the workspace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Stream,
    Workspace,
    PointerMode,
    MathMode,
    AtomicsMode,
    SmCountTarget,
    EmulationStrategy,
    EmulationSpecialValuesSupport,
    FixedPointEmulationMantissaControl,
    FixedPointEmulationMaxMantissaBitCount,
    FixedPointEmulationMantissaBitOffset,
    FixedPointEmulationMantissaBitCountPointer,
}

impl Setting {
    pub const ALL: [Setting; 12] = [
        Setting::Stream,
        Setting::Workspace,
        Setting::PointerMode,
        Setting::MathMode,
        Setting::AtomicsMode,
        Setting::SmCountTarget,
        Setting::EmulationStrategy,
        Setting::EmulationSpecialValuesSupport,
        Setting::FixedPointEmulationMantissaControl,
        Setting::FixedPointEmulationMaxMantissaBitCount,
        Setting::FixedPointEmulationMantissaBitOffset,
        Setting::FixedPointEmulationMantissaBitCountPointer,
    ];

    /// The others are C `int`s, whose register may hold anything in its upper half.
    pub fn is_pointer(self) -> bool {
        matches!(
            self,
            Setting::Stream
                | Setting::Workspace
                | Setting::FixedPointEmulationMantissaBitCountPointer
        )
    }

    pub fn label(self) -> &'static str {
        match self {
            Setting::Stream => "stream",
            Setting::Workspace => "workspace",
            Setting::PointerMode => "pointer mode",
            Setting::MathMode => "math mode",
            Setting::AtomicsMode => "atomics mode",
            Setting::SmCountTarget => "SM count target",
            Setting::EmulationStrategy => "emulation strategy",
            Setting::EmulationSpecialValuesSupport => "special values support",
            Setting::FixedPointEmulationMantissaControl => "mantissa control",
            Setting::FixedPointEmulationMaxMantissaBitCount => "maximum mantissa bit count",
            Setting::FixedPointEmulationMantissaBitOffset => "mantissa bit offset",
            Setting::FixedPointEmulationMantissaBitCountPointer => "mantissa bit count pointer",
        }
    }
}

/// What a function means to the rules. The runtime's and the driver's share roles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Create,
    Destroy,
    Set(Setting),
    Get(Setting),
    /// Takes a handle, but neither uses nor changes its settings.
    Describe,
    Compute,
    /// A cuBLAS export that no header declares: only its first argument, the handle, is known.
    Undeclared,
    /// `cuGetProcAddress`.
    Lookup,
    /// Queues nothing; matters only for a dead stream, exit and fork.
    Plain,
    /// Queues something that cannot fault in the program's own code.
    Work,
    Launch(Launch),
    /// Queues a wait for something that the shim cannot see, such as a host function.
    Block,
    /// Adds such a wait to a graph, or a wait for an event or a recording of one; or may.
    GraphSync,
    /// Adds a node of the type that its last argument gives.
    GraphNode,
    StreamCreate,
    StreamDestroy,
    /// On success, all that the stream held has finished.
    StreamWait,
    StreamWaitEvent,
    BeginCapture,
    EndCapture,
    EventRecord,
    /// On success, the event has happened.
    EventWait,
    EventDestroy,
    /// Records the event in a way that is not followed.
    UnseenRecord,
    Allocate,
    MemoryInfo,
    /// May order work in a way that the shim does not follow, as freeing memory does.
    UnseenOrder,
    Unload,
    ContextWait,
    ContextEnd(Ending),
    GreenContext,
    GreenStream,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Launch {
    Kernel,
    /// The stream is inside a `CUlaunchConfig`.
    Configured,
    Graph,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Destroy,
    Reset,
    /// Ends the primary context only if this was its last reference.
    Release,
    Green,
}

pub struct Entry {
    pub index: u16,
    pub symbol: &'static CStr,
    pub family: Family,
    pub role: Role,
    pub arity: u8,
    /// Positions of the first stream, event and device operand among the arguments.
    pub stream: Option<u8>,
    pub event: Option<u8>,
    pub operand: Option<u8>,
    /// One bit for each argument that the pointer mode governs.
    pub scalars: u32,
    /// In host pointer mode the call waits for its stream, to return a scalar.
    pub has_result: bool,
    /// Stream 0 means the per-thread stream.
    pub per_thread: bool,
    /// What `cuGetProcAddress` calls this function, and from which CUDA version.
    pub lookup_name: &'static CStr,
    pub lookup_version: i32,
}

// Sorted by symbol.
include!(concat!(env!("OUT_DIR"), "/entries.rs"));

impl Entry {
    pub fn named(symbol: &CStr) -> Option<&'static Entry> {
        let index = ENTRIES.binary_search_by_key(&symbol, |entry| entry.symbol);
        index.ok().map(|index| &ENTRIES[index])
    }

    pub fn with_role(role: Role) -> Option<&'static Entry> {
        ENTRIES.iter().find(|entry| entry.role == role)
    }

    /// The variants of the function that `cuGetProcAddress` knows as `name`.
    pub fn variants(name: &CStr) -> impl Iterator<Item = &'static Entry> {
        ENTRIES[ENTRIES.partition_point(|entry| entry.symbol < name)..]
            .iter()
            .take_while(move |entry| entry.symbol.to_bytes().starts_with(name.to_bytes()))
            .filter(move |entry| entry.lookup_name == name)
    }

    pub fn name(&self) -> &'static str {
        self.symbol.to_str().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_is_found_by_symbol_and_by_lookup_name() {
        for entry in &ENTRIES {
            assert_eq!(
                Entry::named(entry.symbol).map(|found| found.index),
                Some(entry.index)
            );
            if entry.family == Family::Driver {
                let mut variants = Entry::variants(entry.lookup_name);
                assert!(
                    variants.any(|found| found.index == entry.index),
                    "{}",
                    entry.name()
                );
            }
        }
    }

    #[test]
    fn settings_are_listed_in_order_and_each_has_a_setter() {
        for (position, setting) in Setting::ALL.into_iter().enumerate() {
            assert_eq!(setting as usize, position);
            assert!(
                Entry::with_role(Role::Set(setting)).is_some(),
                "{setting:?}"
            );
        }
    }
}
