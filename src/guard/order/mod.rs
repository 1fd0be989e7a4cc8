//! What is known to run before what on the device.
//!
//! Queued work is stamped with the time of one process-wide clock. Each stream knows the time up
//! to which its work has finished, and which other streams' work it has been made to wait for.

pub mod captures;
mod clock;
mod context;
pub mod events;
pub mod host_waits;
mod lease;
mod nearby;
mod scratch;
mod sight;
mod stream;
mod tie;

pub use clock::{end_era, era, now, tick};
pub use context::{Context, Event};
pub use lease::Lease;
pub use nearby::{Nearby, NearbyStream};
pub use scratch::{Claim, Objection, Outcome, Scratch};
pub use sight::is_partly_unseen;
#[cfg(windows)]
pub use sight::note_partly_unseen;
pub use stream::{Kind, Stream};
pub use tie::Tie;
