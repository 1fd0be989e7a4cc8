//! Whose exit handler a function is.

use super::registered;
use crate::os::{self, Module};

/// How the files of NVIDIA's libraries are named. CUPTI and cuFile are left out on purpose:
/// their handlers write data.
const LIBRARIES: [&str; 14] = [
    "libcudart",
    "libcublas",
    "libcufft",
    "libcusolver",
    "libcusparse",
    "libcurand",
    "libcudnn",
    "libcutensor",
    "libnpp",
    "libnvrtc",
    "libnvJitLink",
    "libnvidia-ptxjitcompiler",
    "libnvidia-gpucomp",
    "libnvidia-nvvm",
];

/// How the handlers are named that the static runtime and nvcc put into the program's own files.
const FUNCTIONS: [&str; 4] = [
    "libcudart_static_",
    "__cudart",
    "_ZN6cudart",
    "_ZL26__cudaUnregisterBinaryUtil",
];

/// A file with such handlers has nvcc's section, or an import that runtimes 11.7 to 13.5 share.
const SIGNS: [&[u8]; 2] = [b".nvFatBinSegment", b"dlvsym"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Program,
    Library,
    Driver,
}

struct Known {
    module: Module,
    owner: Owner,
    runtime_functions: Vec<usize>,
    /// What `registered::changes` was when those were looked for.
    scanned_at: Option<u64>,
}

impl Known {
    fn owner_of(&mut self, function: usize) -> Owner {
        // A handler may register more, as by making a runtime's first call.
        let changes = Some(registered::changes());
        if self.owner == Owner::Program
            && std::mem::replace(&mut self.scanned_at, changes) != changes
        {
            self.runtime_functions = runtime_functions(&self.module);
        }
        match self.runtime_functions.binary_search(&function) {
            Ok(_) => Owner::Library,
            Err(_) => self.owner,
        }
    }
}

/// Looks each module up once: cuBLAS alone has some 12,700 handlers.
pub struct Owners(Vec<Known>);

impl Owners {
    pub const fn new() -> Self {
        Owners(Vec::new())
    }

    /// `registrar` is the address by which the handler's module identified itself, or zero. The
    /// function itself may be elsewhere, as a string's destructor is.
    pub fn of(&mut self, function: usize, registrar: usize) -> Owner {
        let address = if registrar == 0 { function } else { registrar };
        let position = self
            .0
            .iter()
            .rposition(|known| known.module.range.contains(&address))
            .or_else(|| {
                self.0.push(describe(Module::containing(address)?));
                Some(self.0.len() - 1)
            });
        position.map_or(Owner::Program, |position| {
            self.0[position].owner_of(function)
        })
    }
}

fn describe(module: Module) -> Known {
    let owner = match module.file_name() {
        name if name.starts_with("libcuda.so") => Owner::Driver,
        name if LIBRARIES.iter().any(|library| name.starts_with(library)) => Owner::Library,
        _ => Owner::Program,
    };
    Known {
        module,
        owner,
        runtime_functions: Vec::new(),
        scanned_at: None,
    }
}

/// Sorted. A framework's library has 90 MB of names, so only those of handlers are read.
fn runtime_functions(module: &Module) -> Vec<usize> {
    let is_runtime = |name: &[u8]| {
        FUNCTIONS
            .iter()
            .any(|prefix| name.starts_with(prefix.as_bytes()))
    };
    let is_sign = |name: &[u8]| SIGNS.contains(&name);
    let mut functions =
        os::functions_named(module, is_sign, registered::may_hold, is_runtime).unwrap_or_default();
    functions.sort_unstable();
    functions
}
