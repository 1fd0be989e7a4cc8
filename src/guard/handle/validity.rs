//! `use-after-destroy`, `invalid-handle` and `use-after-reset`: a call with no live handle behind it.

use std::sync::Arc;

use super::record::Handle;
use super::registry::{self, Slot};
use super::room::create_lane;
use crate::guard::sharing::{Lane, Value, Values};
use crate::guard::sync::Mutex;
use crate::guard::thread::Visit;
use crate::os;
use crate::report::{Details, Rule, Severity, Trace, is_repairing};
use crate::table::{Role, Setting};
use crate::vendor::{Library, Status, blas, driver};

/// The call's handle; or, if there is none, the status of having dealt with the call.
#[cold]
pub fn find_live(visit: Visit, address: usize) -> Result<Arc<Handle>, Status> {
    match registry::slot(address) {
        Some(Slot::Live(handle)) => Ok(handle),
        Some(Slot::Destroyed(grave)) => {
            report_use_after_destroy(visit, Some(&grave.destroyed_by), grave.created_by.as_ref());
            Err(refuse(visit, grave.library))
        }
        None => adopt(visit, address),
    }
}

fn refuse(visit: Visit, library: &Library) -> Status {
    if is_repairing() {
        blas::NOT_INITIALIZED
    } else {
        visit.call.forward(library)
    }
}

#[cold]
pub fn being_destroyed(visit: Visit, handle: &Handle) -> Status {
    report_use_after_destroy(visit, handle.destroyed_by.get(), handle.created_by.as_ref());
    refuse(visit, handle.library)
}

fn report_use_after_destroy(
    visit: Visit,
    destroyed_by: Option<&Trace>,
    created_by: Option<&Trace>,
) {
    visit.raise(Rule::UseAfterDestroy, Severity::Error, || {
        let address = visit.call.argument(0);
        let (deed, what) = match visit.call.entry.role {
            Role::Destroy => ("destroyed twice", "destroyed it again"),
            _ => ("used after it was destroyed", "used it"),
        };
        Details::new(format!("cuBLAS handle {address:#x} was {deed}"))
            .with(visit.origin().does(what))
            .with(destroyed_by.map(|trace| trace.did("destroyed it")))
            .with(created_by.map(|trace| trace.did("created it")))
            .refused("returned CUBLAS_STATUS_NOT_INITIALIZED")
    });
}

/// A handle that the shim has not seen created may still be one.
fn adopt(visit: Visit, address: usize) -> Result<Arc<Handle>, Status> {
    // Programs ask for the version, and clean up, with a null handle.
    let is_harmless = match visit.call.entry.role {
        Role::Describe => address == 0 || os::is_readable(address),
        Role::Destroy => address == 0,
        _ => false,
    };
    let Some(library) = visit.library().filter(|_| !is_harmless) else {
        return Err(visit.forward());
    };
    let Some(values) = os::is_readable(address)
        .then(|| Values::read(library, address))
        .flatten()
    else {
        visit.raise(Rule::InvalidHandle, Severity::Error, || {
            Details::new(format!(
                "{address:#x} was used as a cuBLAS handle, but is not one"
            ))
            .with(visit.origin().does("used it"))
            .refused("returned CUBLAS_STATUS_NOT_INITIALIZED")
        });
        return Err(refuse(visit, library));
    };
    // Its context is unknown too, so the rules that need one do not apply.
    registry::register_unless_known(address, || {
        let handle = Handle::new(address, library, None, Lane::new(address, values), None);
        handle.mark_opaque();
        handle
    });
    find_live(visit, address)
}

pub fn report_use_after_reset(visit: Visit, handle: &Handle, outcome: &'static str) {
    visit.raise(Rule::UseAfterReset, Severity::Error, || {
        Details::new(format!(
            "cuBLAS handle {:#x} was used after its context was reset or destroyed",
            handle.address
        ))
        .with(visit.origin().does("used the handle"))
        .with(
            handle
                .context_ended_by()
                .map(|trace| trace.did("ended the context")),
        )
        .with(
            handle
                .created_by
                .as_ref()
                .map(|trace| trace.did("created the handle")),
        )
        .repaired(outcome)
    });
}

/// Puts a new real handle behind the program's. The old one is never destroyed: that would free
/// device memory that is already gone, and let its address be reused.
pub fn rebuild(visit: Visit, stale: &Handle) -> Result<Arc<Handle>, Status> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    report_use_after_reset(
        visit,
        stale,
        "made a new handle with the same modes, on the default stream",
    );
    if !is_repairing() {
        return Err(visit.call.forward(stale.library));
    }
    let turn = ONE_AT_A_TIME.lock();
    if !stale.is_retired() {
        let made = stale
            .context
            .as_ref()
            .and_then(|ended| create_lane(stale.library, ended));
        let mut lane = made.ok_or(blas::NOT_INITIALIZED)?;
        let mut values = stale.shared.last_values();
        let stream =
            Some(values[Setting::Stream]).filter(|stream| stream.word <= driver::PER_THREAD_STREAM);
        values.set(Setting::Stream, stream.unwrap_or_default());
        // This one points into the old context's memory.
        values[Setting::FixedPointEmulationMantissaBitCountPointer] = Value::default();
        lane.apply(stale.library, &values);
        registry::register(Handle::new(
            stale.address,
            stale.library,
            visit.thread.nearby.current_context(),
            lane,
            stale.created_by.clone(),
        ));
    }
    drop(turn);
    find_live(visit, stale.address)
}
