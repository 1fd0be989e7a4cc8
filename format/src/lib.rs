//! What cuwarden's library and launcher share: findings, reports, options and suppressions.
//!
//! This runs inside users' processes, also while they exit, so it keeps no global or
//! thread-local state.

#![forbid(unsafe_code)]

mod finding;
mod options;
mod path_template;
mod record;
mod render;
mod rule;
mod suppressions;
mod tally;

pub use finding::{Action, Call, Finding, Frame, Process, Severity};
pub use options::{Mode, OPTIONS_VARIABLE, Options};
pub use path_template::expand_path;
pub use record::{FORMAT_VERSION, Record, StoredRecord};
pub use render::{Counted, Escaped};
pub use rule::Rule;
pub use suppressions::Suppressions;
pub use tally::Tally;

/// Set by the launcher to a file that every process appends all its [`Record`]s to.
pub const JOURNAL_VARIABLE: &str = "CUWARDEN_JOURNAL";

/// The exit status that means "there were findings", as in ThreadSanitizer.
pub const FINDINGS_EXIT_CODE: u8 = 66;
