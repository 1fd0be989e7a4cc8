//! What a rule says about a finding.

use cuwarden_format::{Action, Call, Finding, Process, Rule, Severity};

use super::configuration::is_repairing;
use super::origin::Witness;
use super::symbols::Symbolizer;

pub struct Details {
    message: String,
    action: Action,
    outcome: &'static str,
    witnesses: Vec<Witness>,
}

impl Details {
    pub fn new(message: impl Into<String>) -> Self {
        Details {
            message: message.into(),
            action: Action::None,
            outcome: "only reported it",
            witnesses: Vec::new(),
        }
    }

    /// The call that raised the finding comes first.
    pub fn with(mut self, witness: impl Into<Option<Witness>>) -> Self {
        self.witnesses.extend(witness.into());
        self
    }

    pub(super) fn without_calls(self) -> Self {
        Details {
            witnesses: Vec::new(),
            ..self
        }
    }

    pub fn repaired(self, outcome: &'static str) -> Self {
        self.unless_checking(Action::Repaired, outcome)
    }

    pub fn refused(self, outcome: &'static str) -> Self {
        self.unless_checking(Action::Refused, outcome)
    }

    /// For a repair that `mode=check` makes too.
    pub fn always_repaired(self, outcome: &'static str) -> Self {
        Details {
            action: Action::Repaired,
            outcome,
            ..self
        }
    }

    fn unless_checking(self, action: Action, outcome: &'static str) -> Self {
        if is_repairing() {
            Details {
                action,
                outcome,
                ..self
            }
        } else {
            Details {
                outcome: "forwarded the call as it came (mode=check)",
                ..self
            }
        }
    }

    pub(super) fn into_finding(
        self,
        rule: Rule,
        severity: Severity,
        id: u64,
        process: Process,
    ) -> Finding {
        let mut symbolizer = Symbolizer::default();
        let describe = |Witness { what, api, trace }: Witness| {
            let origin = trace.origin;
            let (runtime_function, stack) =
                symbolizer.program_frames([origin.site].iter().chain(&trace.callers));
            Call {
                what,
                api: api
                    .or(runtime_function)
                    .unwrap_or_else(|| origin.entry.name().to_owned()),
                thread: origin.thread.id,
                thread_name: origin.thread.name(),
                stack,
            }
        };
        Finding {
            rule,
            severity,
            action: self.action,
            message: self.message,
            id,
            process,
            calls: self.witnesses.into_iter().map(describe).collect(),
            outcome: self.outcome.to_owned(),
            fix: rule.fix().to_owned(),
        }
    }
}
