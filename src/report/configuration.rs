//! The options and suppressions that the process was started with.

use cuwarden_format::{Mode, Options, Suppressions};
use once_cell::race::OnceBox;

use crate::os::on_roomy_stack;

pub struct Configuration {
    pub options: Options,
    pub suppressions: Suppressions,
    pub complaints: Vec<String>,
}

#[inline]
pub fn configuration() -> &'static Configuration {
    static CONFIGURATION: OnceBox<Configuration> = OnceBox::new();
    CONFIGURATION.get_or_init(|| {
        on_roomy_stack(|| {
            let (options, mut complaints) = Options::from_environment();
            let (suppressions, bad_lines) = options
                .suppressions
                .as_deref()
                .map(Suppressions::load)
                .unwrap_or_default();
            complaints.extend(bad_lines);
            Box::new(Configuration {
                options,
                suppressions,
                complaints,
            })
        })
    })
}

#[inline]
pub fn options() -> &'static Options {
    &configuration().options
}

/// False in `mode=check`, where every call is forwarded as it came.
#[inline]
pub fn is_repairing() -> bool {
    options().mode == Mode::Repair
}
