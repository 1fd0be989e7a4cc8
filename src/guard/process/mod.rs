//! Rules about the process and its threads, which concern every call.

#[cfg(windows)]
pub mod detach;
pub mod exit;
pub mod fork;
mod gate;
mod handlers;
mod registered;
pub mod stack;
