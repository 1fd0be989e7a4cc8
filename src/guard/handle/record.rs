//! What the shim knows about one of the program's handles.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::census::Age;
use super::disposal::{self, Unwanted};
use super::room::{create_lane, has_room};
use super::spares::Spares;
use super::twins::Twins;
use crate::guard::order::{Context, Scratch, end_era};
use crate::guard::sharing::{Lane, Shared, Values};
use crate::guard::thread::Visit;
use crate::guard::thread::shortcuts::Duty;
use crate::report::{self, Trace, is_repairing};
use crate::vendor::{Library, Pattern, Status};

pub struct Handle {
    /// What the program holds.
    pub address: usize,
    pub library: &'static Library,
    /// `None` if the driver is out of reach; then only the settings are guarded.
    pub context: Option<Arc<Context>>,
    /// `None` if the handle was adopted.
    pub created_by: Option<Trace>,
    /// The settings that it started with.
    pub defaults: Values,
    pub shared: Arc<Shared>,
    /// The memory that the real handle keeps for `cudaStreamPerThread`.
    pub per_thread_scratch: Scratch,
    /// Several threads have been seen to use that at once.
    pub is_aliased: AtomicBool,
    pub spares: Spares,
    pub twins: Twins,
    pub age: Age,
    pub destroyed_by: OnceLock<Trace>,
    /// The address no longer means this record.
    is_retired: AtomicBool,
    /// It has state that the shim cannot copy or reset.
    is_opaque: AtomicBool,
}

impl Handle {
    pub fn new(
        address: usize,
        library: &'static Library,
        context: Option<Arc<Context>>,
        lane: Lane,
        created_by: Option<Trace>,
    ) -> Self {
        Handle {
            address,
            library,
            context,
            created_by,
            defaults: lane.applied.clone(),
            shared: Arc::new(Shared::new(
                library,
                lane,
                report::options().max_lanes,
                is_repairing(),
            )),
            per_thread_scratch: Scratch::default(),
            is_aliased: AtomicBool::new(false),
            spares: Spares::default(),
            twins: Twins::default(),
            age: Age::new(),
            destroyed_by: OnceLock::new(),
            is_retired: AtomicBool::new(false),
            is_opaque: AtomicBool::new(false),
        }
    }

    #[inline]
    pub fn is_retired(&self) -> bool {
        self.is_retired.load(Relaxed)
    }

    pub fn retire(&self) {
        self.is_retired.store(true, Relaxed);
        end_era();
    }

    pub fn is_opaque(&self) -> bool {
        self.is_opaque.load(Relaxed)
    }

    pub fn mark_opaque(&self) {
        self.is_opaque.store(true, Relaxed);
        self.shared.use_only_primary();
    }

    pub fn is_in(&self, context: &Arc<Context>) -> bool {
        self.context
            .as_ref()
            .is_some_and(|own| Arc::ptr_eq(own, context))
    }

    /// The call that reset or destroyed the handle's context.
    #[inline]
    pub fn context_ended_by(&self) -> Option<&Trace> {
        self.context.as_ref()?.ended_by()
    }

    /// Makes the program's call on the real handle `real`.
    #[inline(always)]
    pub fn forward(&self, visit: Visit, real: usize) -> Status {
        visit.call.replace_handle(real);
        visit.call.forward(self.library)
    }

    /// Lets later calls like the running one skip the rules; see `Shortcuts::offer`.
    #[inline]
    pub fn offer_shortcut(
        &self,
        visit: Visit,
        era: u64,
        describe: impl FnOnce() -> Option<(Pattern, Duty)>,
    ) {
        // A rebuilt handle is not the one that the program holds.
        if self.shared.primary == self.address {
            visit.thread.shortcuts.offer(visit.call, era, describe);
        }
    }

    /// One more real handle like this one.
    pub fn make_lane(&self) -> Option<Lane> {
        let context = self.context.as_ref()?;
        context.make_current_for(|| {
            has_room(context, 0).then(|| create_lane(self.library, context))?
        })
    }

    /// Whether its real handles can be made as good as new. A rebuilt one has lost the defaults.
    pub fn is_resettable(&self) -> bool {
        !self.is_opaque() && self.shared.primary == self.address
    }

    /// Gives up `real`, one of its real handles, which is in `context`.
    pub fn discard(&self, context: &Arc<Context>, real: usize) {
        let unwanted = Unwanted::Handle {
            library: self.library,
            real,
            defaults: self
                .is_resettable()
                .then(|| Box::new(self.defaults.clone())),
        };
        disposal::add(context, unwanted);
    }

    pub fn discard_lanes(&self, reals: Vec<usize>) {
        // Only a handle with a context gets lanes.
        if let Some(context) = &self.context {
            reals
                .into_iter()
                .for_each(|real| self.discard(context, real));
        }
    }
}
