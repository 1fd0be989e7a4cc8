//! A compute call on its way through the rules.

use std::ops::Range;
use std::sync::Arc;

use super::record::Handle;
use super::scalar_cache::ScalarCache;
use crate::guard::order::{Claim, Objection, Scratch, Stream};
use crate::guard::sharing::{Admission, Member, Plan, Ticket, Values};
use crate::guard::thread::Visit;
use crate::report::{Details, Rule, Severity};
use crate::vendor::Status;

pub struct Run<'a> {
    pub visit: Visit<'a>,
    pub handle: &'a Handle,
    pub scalars: &'a ScalarCache,
    member: &'a mut Member,
    admission: Admission<'a>,
    amended: Option<Box<Values>>,
    is_plain: bool,
}

impl<'a> Run<'a> {
    #[inline(always)]
    pub fn new(
        visit: Visit<'a>,
        handle: &'a Handle,
        scalars: &'a ScalarCache,
        member: &'a mut Member,
        admission: Admission<'a>,
    ) -> Self {
        Run {
            visit,
            handle,
            scalars,
            member,
            is_plain: admission.is_on_pass(),
            admission,
            amended: None,
        }
    }

    /// What the threads' choices came to, before any rule.
    #[inline]
    pub fn plan(&self) -> &Plan {
        &self.member.plan
    }

    /// The settings that the call will run with.
    #[inline]
    pub fn values(&self) -> &Values {
        self.amended.as_deref().unwrap_or(&self.member.plan.values)
    }

    /// For this call only.
    pub fn amend(&mut self) -> &mut Values {
        self.see_every_repeat();
        self.amended
            .get_or_insert_with(|| Box::new(self.member.plan.values.clone()))
    }

    pub fn stream_chosen_at(&self) -> Option<u64> {
        self.member.chosen_stream().map(|(_, time)| time)
    }

    pub fn raise(&mut self, rule: Rule, severity: Severity, describe: impl FnOnce() -> Details) {
        self.see_every_repeat();
        self.visit.raise(rule, severity, describe);
    }

    /// Without this, calls from the same line with the same handle, settings, context and
    /// kind of scalars may skip the rules.
    pub fn see_every_repeat(&mut self) {
        self.is_plain = false;
    }

    /// No rule has had anything to do.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    pub fn ticket(&self) -> Ticket {
        self.member.ticket()
    }

    /// Takes `range` of `scratch` for the call. The call that has it now may not have a lane yet.
    #[inline]
    pub fn claim<'s>(
        &mut self,
        scratch: &'s Scratch,
        range: Range<usize>,
        stream: &Arc<Stream>,
    ) -> Result<Claim<'s>, Objection> {
        scratch.claim(range, stream, self.visit.origin(), || {
            self.admission.step_aside()
        })
    }

    #[inline(always)]
    pub fn forward(&mut self, is_capturing: bool) -> Status {
        let handle = self.handle;
        let real = self
            .admission
            .lane(self.member, self.amended.as_deref(), is_capturing, || {
                handle.make_lane()
            });
        handle.forward(self.visit, real)
    }
}
