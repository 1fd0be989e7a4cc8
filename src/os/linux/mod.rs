mod loader;
mod process;
mod symbol_table;
mod thread;

pub use loader::*;
pub use process::*;
pub use symbol_table::functions_named;
pub use thread::*;
