//! What the ledger decides about a call.

use super::values::{Value, Values};
use crate::report::Origin;
use crate::table::Setting;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    Handover,
    Suspected,
    Proven,
}

/// Two threads' writes of different values to one setting.
#[derive(Clone, Copy)]
pub struct Conflict {
    pub setting: Setting,
    pub evidence: Evidence,
    pub earlier: Origin,
    pub later: Origin,
}

/// The thread's own choice of stream, when another was written later and no race is proven.
#[derive(Clone, Copy)]
pub struct Rival {
    pub stream: Value,
    pub workspace: Value,
    /// It wins if the call cannot be ordered in both streams.
    pub is_preferred: bool,
    pub is_suspected: bool,
}

/// What a compute call is to run with.
pub struct Plan {
    pub values: Values,
    pub rival: Option<Rival>,
    /// Threads disagree on the pointer mode, so a scalar that fits only one is no mistake of its own.
    pub is_pointer_mode_disputed: bool,
}

/// What planning a call found.
pub struct Verdict {
    /// The gravest one.
    pub conflict: Option<Conflict>,
    /// The thread could use the last values as they are, call after call.
    pub is_in_agreement: bool,
    /// Threads race, but this one's plan follows from its own choices until another setting changes.
    pub is_steady: bool,
    /// Its own choice was replaced. `Ledger::end_dissent` must follow the call.
    pub is_dissenting: bool,
}
