//! Creating and destroying handles, and `capture-conflict`.

use super::record::Handle;
use super::relief::give_memory_back;
use super::{disposal, growth, recycling, registry, validity, versions};
use crate::guard::order::captures::{self, Running};
use crate::guard::order::{Context, tick};
use crate::guard::sharing::{Lane, Values};
use crate::guard::thread::{Visit, no_library};
use crate::report::{Details, Rule, Severity, is_repairing};
use crate::vendor::blas::{ALLOC_FAILED, NOT_INITIALIZED};
use crate::vendor::driver::{GLOBAL_CAPTURE, RELAXED_CAPTURE};
use crate::vendor::{Library, SUCCESS, Status};

pub fn create(visit: Visit) -> Status {
    let Visit { call, thread } = visit;
    let Some(library) = visit.library() else {
        return no_library(call);
    };
    if call.argument(0) == 0 {
        return call.forward(library);
    }
    versions::check(visit, library);
    let context = thread.nearby.current_or_default_context();
    if let Some(lane) = context.as_ref().and_then(|context| {
        recycling::take(visit, library, context).or_else(|| disposal::reclaim(library, context))
    }) {
        call.set_output(0, lane.real);
        registry::register(Handle::new(
            lane.real,
            library,
            context,
            lane,
            Some(visit.origin().brief()),
        ));
        return SUCCESS;
    }

    let create = || match &context {
        Some(context) => create_despite_captures(visit, library, context),
        None => call.forward(library),
    };
    let status = match create() {
        ALLOC_FAILED | NOT_INITIALIZED if give_memory_back(thread) => create(),
        status => status,
    };
    if status == SUCCESS {
        // The call may have made a context current that was reset unseen.
        #[cfg(windows)]
        crate::guard::unseen::look_for_reset(visit);
        let address = call.output(0);
        match Values::read(library, address) {
            Some(values) => {
                let (context, created_by) =
                    (thread.nearby.current_context(), visit.origin().unwound());
                registry::register(Handle::new(
                    address,
                    library,
                    context,
                    Lane::new(address, values),
                    Some(created_by),
                ));
            }
            None => registry::forget(address),
        }
    }
    growth::look_after_creation(status);
    status
}

fn create_despite_captures(visit: Visit, library: &Library, context: &Context) -> Status {
    let is_in_the_way = |capture: &Running| {
        let is_own = capture.began.origin.thread.id == visit.thread.presence.tag.id;
        match context.driver.capture_mode() {
            RELAXED_CAPTURE => false,
            _ if is_own => capture.mode != RELAXED_CAPTURE,
            mode => mode == GLOBAL_CAPTURE && capture.mode == GLOBAL_CAPTURE,
        }
    };
    if let Some(capture) = context.captures.find(is_in_the_way) {
        report_conflict(
            visit,
            "created",
            &capture,
            "created it in relaxed capture mode",
        );
    }
    // Also when none is running yet: one may start at any moment.
    if is_repairing() {
        context
            .driver
            .despite_captures(|| visit.call.forward(library))
    } else {
        visit.call.forward(library)
    }
}

fn report_conflict(visit: Visit, verb: &str, capture: &Running, outcome: &'static str) {
    visit.raise(Rule::CaptureConflict, Severity::Error, || {
        Details::new(format!(
            "a cuBLAS handle was {verb} during a graph capture, which breaks the capture"
        ))
        .with(visit.origin().does(format!("{verb} the handle")))
        .with(capture.began.did("began the capture"))
        .repaired(outcome)
    });
}

pub fn destroy(visit: Visit) -> Status {
    let handle = match validity::find_live(visit, visit.call.argument(0)) {
        Ok(handle) => handle,
        Err(status) => return status,
    };
    let destroyed_by = handle.destroyed_by.get_or_init(|| visit.origin().brief());
    let Some(is_in_use) = handle.shared.close() else {
        return validity::being_destroyed(visit, &handle);
    };
    registry::bury(&handle, destroyed_by.clone());

    if is_in_use {
        visit.raise(Rule::UseAfterDestroy, Severity::Error, || {
            Details::new(format!(
                "cuBLAS handle {:#x} was destroyed while another thread was using it",
                handle.address
            ))
            .with(visit.origin().does("destroyed it"))
            .with(
                visit
                    .thread
                    .presence
                    .other_compute(handle.address)
                    .map(|call| call.did("was using it")),
            )
            .with(
                handle
                    .created_by
                    .as_ref()
                    .map(|trace| trace.did("created it")),
            )
            .repaired("waited for the calls in flight")
        });
    }
    if handle.context_ended_by().is_some() {
        validity::report_use_after_reset(
            visit,
            &handle,
            "returned success: the reset had freed its device memory",
        );
        if is_repairing() {
            return SUCCESS;
        }
    }

    recycling::note_destruction();
    let contexts: Vec<_> = handle
        .context
        .iter()
        .cloned()
        .chain(visit.thread.nearby.current_context())
        .collect();
    let find_capture = || {
        contexts
            .iter()
            .find_map(|context| context.captures.find(|_| true))
    };
    let report = |capture| {
        report_conflict(
            visit,
            "destroyed",
            &capture,
            "put the destruction off until the capture ends",
        )
    };
    if !is_repairing() {
        find_capture().into_iter().for_each(report);
        return visit.call.forward(handle.library);
    }

    let (primary, extra_lanes) = handle.shared.drain();
    let steady = captures::hold_streams_steady();
    let (capture, time) = (find_capture(), tick());
    let status = if capture.is_some() {
        handle.discard(&contexts[0], primary.real);
        SUCCESS
    } else if recycling::keep(&handle, primary) {
        SUCCESS
    } else {
        handle.forward(visit, handle.shared.primary)
    };
    drop(steady);
    // Destroying waits for the device, and programs rely on that.
    if let (SUCCESS, None, Some(current)) = (status, &capture, contexts.last()) {
        current.finished.advance_to(time);
    }
    capture.into_iter().for_each(report);
    handle.discard_lanes(extra_lanes);
    for (context, twin) in handle.twins.take_all() {
        handle.discard(&context, twin.real);
    }
    handle.spares.discard();
    disposal::free_due();
    status
}
