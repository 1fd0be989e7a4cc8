//! One handle, several threads: whose settings a call gets, and which real handle runs it.
//!
//! This is bookkeeping and locking only. It reports nothing, and reaches cuBLAS through a trait.

mod choices;
mod fates;
mod lanes;
mod ledger;
mod repertoire;
mod seat;
mod shared;
mod values;
mod verdict;

pub use choices::Write;
pub use lanes::Lane;
pub use shared::{Admission, Answer, Errand, Member, OnErrand, Shared, Ticket};
pub use values::{Value, Values};
pub use verdict::{Conflict, Evidence, Plan, Rival};

#[cfg(test)]
mod tests;
