//! Drives a [`Shared`] as `guard::handle` does, against the model of cuBLAS.

use super::library::Library;
use super::write;
use crate::guard::sharing::{
    Answer, Errand, Evidence, Lane, Member, Shared, Ticket, Value, Values,
};
use crate::table::Setting;
use crate::vendor::blas::Blas;
use crate::vendor::{SUCCESS, Status};

pub struct Handle {
    pub library: &'static Library,
    pub shared: Shared,
    /// Asked each time that a lane is wanted.
    pub has_room: fn() -> bool,
}

impl Handle {
    pub fn new(most_lanes: usize) -> Self {
        let library = &*Box::leak(Box::<Library>::default());
        Handle {
            library,
            shared: Shared::new(library, Lane::create(library).unwrap(), most_lanes, true),
            has_room: || true,
        }
    }

    pub fn caller(&self) -> Caller<'_> {
        Caller {
            handle: self,
            member: self.shared.join(),
            evidence: None,
            ran_with: Values::default(),
            errands: Vec::new(),
            compute: None,
        }
    }

    fn make_lane(&self) -> Option<Lane> {
        (self.has_room)().then(|| Lane::create(self.library))?
    }

    pub fn release_idle_lanes(&self) {
        for real in self.shared.remove_idle_lanes() {
            self.library.destroy(real);
        }
    }

    /// False if another thread got there first.
    pub fn destroy(&self) -> bool {
        if self.shared.close().is_none() {
            return false;
        }
        let (primary, extras) = self.shared.drain();
        for real in extras.into_iter().chain([primary.real]) {
            self.library.destroy(real);
        }
        true
    }
}

/// One thread. Its methods return `None` once the handle is closed.
pub struct Caller<'a> {
    handle: &'a Handle,
    pub member: Member,
    /// The gravest that it has met.
    pub evidence: Option<Evidence>,
    /// What its latest compute call was planned with.
    pub ran_with: Values,
    /// Its shortcuts.
    errands: Vec<((Setting, usize), Errand, Ticket)>,
    compute: Option<(Ticket, Values)>,
}

impl Caller<'_> {
    pub fn set(&mut self, setting: Setting, word: usize) -> Option<Status> {
        let (handle, write) = (self.handle, write(setting, word));
        let forward = |real| handle.library.set(real, setting, word, 0);
        let shared = &handle.shared;
        let mut shortcuts = self
            .errands
            .iter()
            .filter(|(call, ..)| *call == (setting, word));
        if let Some(_on_errand) =
            shortcuts.find_map(|(_, errand, ticket)| shared.rerun(*errand, ticket, 0))
        {
            return Some(forward(shared.primary));
        }
        if shared.repeat_in_race(&mut self.member, &write) {
            return Some(SUCCESS);
        }
        if let Some(on_errand) = shared.repeat(&self.member, &write) {
            self.errands
                .push(((setting, word), on_errand.errand, self.member.ticket()));
            return Some(forward(shared.primary));
        }
        let (status, proven) =
            shared.set(&mut self.member, write, forward, || handle.make_lane())?;
        self.evidence = self.evidence.max(proven.map(|_| Evidence::Proven));
        Some(status)
    }

    pub fn get(&mut self, setting: Setting) -> Option<usize> {
        let (handle, mut forwarded) = (self.handle, None);
        if let Some(_on_errand) = handle.shared.read(&self.member, setting) {
            return handle.library.get(handle.shared.primary, setting);
        }
        let (answer, conflict) = handle.shared.get(&mut self.member, setting, |real| {
            forwarded = handle.library.get(real, setting);
            SUCCESS
        })?;
        self.evidence = self.evidence.max(conflict.map(|met| met.evidence));
        match answer {
            Answer::Forwarded(_) => forwarded,
            Answer::Own(value) => Some(value.word),
        }
    }

    pub fn compute(&mut self) -> Option<()> {
        self.compute_with(None, || ())
    }

    /// `amendment` is a rule's change to the plan; `meanwhile` runs inside the call.
    pub fn compute_with(
        &mut self,
        amendment: Option<(Setting, usize)>,
        meanwhile: impl FnOnce(),
    ) -> Option<()> {
        let handle = self.handle;
        if let Some((ticket, planned)) = self.compute.as_ref().filter(|_| amendment.is_none())
            && let Some(_on_pass) = handle.shared.admit_by_ticket(ticket)
        {
            handle
                .library
                .compute(handle.shared.primary, planned, meanwhile);
            self.ran_with = planned.clone();
            return Some(());
        }
        let mut admission = match handle.shared.admit_again(&mut self.member) {
            Some(admission) => admission,
            None => {
                let (admission, conflict) = handle.shared.admit(&mut self.member, false)?;
                self.evidence = self.evidence.max(conflict.map(|met| met.evidence));
                admission
            }
        };
        let mut planned: Values = self.member.plan.values.clone();
        if let Some((setting, word)) = amendment {
            planned.set(setting, Value::plain(word));
        }
        let amended = amendment.map(|_| &planned);
        let real = admission.lane(&mut self.member, amended, false, || handle.make_lane());
        handle.library.compute(real, &planned, meanwhile);
        self.ran_with = self.member.plan.values.clone();
        if admission.is_on_pass() {
            self.compute = Some((self.member.ticket(), planned));
        }
        Some(())
    }
}
