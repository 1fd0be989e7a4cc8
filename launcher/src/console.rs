//! How the launcher speaks for itself: its messages, and the status of its own failures.

use std::fmt::Display;
use std::io::{self, Write};

/// cuwarden itself failed. As in `env` and `timeout`, it is a status that programs seldom use.
pub const OWN_FAILURE: u8 = 125;

/// Writes a line to standard error in one piece, since other processes may share it.
pub fn say(message: impl Display) {
    // A closed standard error must not cost the program's exit status.
    let _ = io::stderr().write_all(format!("cuwarden: {message}\n").as_bytes());
}

pub fn reader_has_left(error: &anyhow::Error) -> bool {
    let error = error.downcast_ref::<io::Error>();
    error.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
