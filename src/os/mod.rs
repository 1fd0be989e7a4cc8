//! The operating system, behind one interface.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub use windows::*;

mod cancellation;
mod spare_stack;

use std::ops::Range;
use std::path::PathBuf;

pub use cancellation::without_cancellation;
pub use spare_stack::{SpareStack, on_roomy_stack};

/// A program or library in memory.
#[derive(Clone, Debug)]
pub struct Module {
    pub path: PathBuf,
    pub range: Range<usize>,
    /// What to subtract from an address to get the one in the file.
    pub bias: usize,
}

impl Module {
    pub fn containing(address: usize) -> Option<Module> {
        module_at(address)
    }

    pub fn this() -> Option<Module> {
        Module::containing(Module::this as *const () as usize)
    }

    pub fn file_name(&self) -> &str {
        self.path
            .file_name()
            .and_then(|name| name.to_str())
            .unwrap_or_default()
    }
}
