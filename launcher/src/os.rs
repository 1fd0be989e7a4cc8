//! All that differs between operating systems.

#[cfg(target_os = "linux")]
mod linux;
mod observation;
mod versions;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub use linux::{LIBRARY_NAME, examine, inject, pass_on, supervise};
pub use observation::Observation;
#[cfg(windows)]
pub use windows::{LIBRARY_NAME, examine, inject, install, pass_on, supervise};
