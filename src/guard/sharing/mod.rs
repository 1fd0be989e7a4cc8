//! One handle, several threads: whose settings a call gets, and which real handle runs it.
//!
//! This is bookkeeping and locking only. It reports nothing, and reaches cuBLAS through a trait.

mod choices;
mod lanes;
mod ledger;
mod shared;
mod values;

pub use choices::Write;
pub use lanes::Lane;
pub use ledger::{Conflict, Evidence, Plan, Rival};
pub use shared::{Admission, Answer, Errand, Member, OnErrand, Shared, Ticket};
pub use values::{Value, Values};

#[cfg(test)]
mod tests;
