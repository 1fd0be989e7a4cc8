//! The rules, in safe Rust. Imports run downwards through this list.

#![forbid(unsafe_code)]

mod device;

mod handle;

mod faults;
mod process;
#[cfg(windows)]
mod unseen;

mod thread;

mod order;
mod sharing;

mod map;
mod sync;

#[cfg(unix)]
pub use handle::library_for_undeclared;
pub use process::{exit, fork};
#[cfg(unix)]
pub use thread::say_library_is_missing;
use thread::{Thread, Visit, presence};
#[cfg(windows)]
pub use {handle::note_undeclared_call, process::detach};
#[cfg(unix)]
pub use {order::end_era, thread::stack::ENOUGH as ENOUGH_STACK};

use crate::report;
use crate::table::Family;
use crate::vendor::{Arrival, Call, SUCCESS, Status};

/// All that the shim keeps for one thread.
#[repr(C)]
pub struct ThreadRecord {
    thread: Thread,
    views: handle::Views,
}

impl ThreadRecord {
    /// For the calling thread, whose stack was made `stack_padding` bytes larger than it asked.
    pub fn start(stack_padding: usize) -> Self {
        ThreadRecord {
            thread: Thread::start(stack_padding),
            views: handle::Views::default(),
        }
    }

    pub fn is_inside_call(&self) -> bool {
        self.thread.presence.is_inside()
    }

    /// Makes the call if no rule needs to see it. Cannot panic.
    #[inline(always)]
    pub fn take_shortcut(&self, arrival: Arrival) -> Option<Status> {
        let Thread {
            presence,
            shortcuts,
            ..
        } = &self.thread;
        match presence.is_inside() {
            true => arrival.forward_if_launch(),
            false => shortcuts.take(presence, arrival),
        }
    }

    /// For a call that took a shortcut.
    #[cold]
    pub fn note_failure(&self, call: &Call, status: Status) {
        let visit = self.visit(call);
        if self.is_inside_call() {
            return faults::note_nested_failure(visit, status);
        }
        let _inside = exit::enter(visit);
        faults::look_at_failure(visit, status);
    }

    #[inline(always)]
    fn visit<'a>(&'a self, call: &'a Call) -> Visit<'a> {
        Visit {
            call,
            thread: &self.thread,
        }
    }

    #[inline(always)]
    fn intercept(&self, call: &Call) -> Status {
        let visit = self.visit(call);
        if self.is_inside_call() {
            return nested(visit);
        }
        let _inside = exit::enter(visit);
        self.thread
            .presence
            .count_call(call.entry.family != Family::Blas);
        match self.thread.stack.scarce_room(call.stack_pointer()) {
            None => self.apply_rules(visit),
            Some(room) => process::stack::on_spare(visit, room, &mut || self.apply_rules(visit)),
        }
    }

    #[inline(always)]
    fn apply_rules(&self, visit: Visit) -> Status {
        #[cfg(windows)]
        unseen::catch_up(visit);
        let status = match visit.call.entry.family {
            Family::Blas => handle::intercept(visit, &self.views),
            Family::Runtime | Family::Driver => device::intercept(visit),
        };
        if status != SUCCESS {
            faults::look_at_failure(visit, status);
        }
        report::before_returning();
        status
    }
}

/// Every guarded call comes through here. `record` is asked for only where locks are safe.
#[inline(always)]
pub fn intercept<'a>(call: &Call, record: impl FnOnce() -> &'a ThreadRecord) -> Status {
    if fork::has_started() {
        record().intercept(call)
    } else {
        before_start(call, record)
    }
}

#[cold]
#[inline(never)]
fn before_start<'a>(call: &Call, record: impl FnOnce() -> &'a ThreadRecord) -> Status {
    match fork::stage() {
        fork::Stage::InChild => fork::call_in_child(call, exit::is_in_library_teardown(call)),
        _ => fork::first_call(call, || record().intercept(call)),
    }
}

/// A call that a library makes on behalf of the outermost one, which has had the rules applied.
#[inline(never)]
fn nested(visit: Visit) -> Status {
    match visit.call.entry.family {
        Family::Blas => handle::nested(visit),
        Family::Runtime | Family::Driver => device::nested(visit),
    }
}

/// After every other handler and destructor. A call that a signal handler interrupted, or whose
/// thread was killed, `may_hold_locks`.
pub fn finish(status: i32, may_hold_locks: bool) {
    if fork::has_started() && !may_hold_locks {
        handle::look_for_growth_in_the_end();
        if report::options().verbosity >= 3 {
            let [blas, rest] = presence::calls();
            report::say(&format!(
                "intercepted {blas} cuBLAS calls and {rest} runtime and driver calls"
            ));
        }
    }
    report::finish(status);
}
