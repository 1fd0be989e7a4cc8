//! The C ABI, and nothing else.

mod api;
mod boundary;
#[cfg(unix)]
mod dispatch;
#[cfg(unix)]
mod libc_hooks;
#[cfg(unix)]
mod lookup;
#[cfg(unix)]
mod stubs;
mod this_thread;
#[cfg(unix)]
mod thread_creation;
mod trampoline;
#[cfg(windows)]
mod windows;
