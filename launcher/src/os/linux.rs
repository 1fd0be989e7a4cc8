//! Linux: `LD_PRELOAD`, signals and ELF.

mod elf;
mod examine;
mod preload;
mod signals;
mod versions;

pub use examine::examine;
pub use preload::{LIBRARY_NAME, inject};
pub use signals::{pass_on, supervise};
