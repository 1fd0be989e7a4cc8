//! `device-fault`: when a kernel's fault surfaces, which launches could have caused it.

use std::sync::Arc;

use super::order::{Context, Stream};
use super::thread::Visit;
use super::thread::launches::{self, Launch, Stamp};
use crate::report::{self, Details, Rule, Severity, Witness};
use crate::table::{Entry, Family};
use crate::vendor::{SUCCESS, Status, driver};

const MOST_SHOWN: usize = 12;

/// A kernel, graph or cuBLAS call has just been queued on `stream`. `kernel` is zero for the last two.
#[inline(always)]
pub fn note_launch(visit: Visit, stream: &Arc<Stream>, kernel: usize) {
    if stream.is_capturing() {
        return stream.note_work();
    }
    visit
        .thread
        .launches
        .note(visit.call.site(), stream, kernel, || visit.origin());
    if report::options().sync_launches {
        wait_for_launch(visit, stream, kernel);
    }
}

/// What notes a repeat of the launch that has just been noted, if that is all there is to do.
pub fn stamp(visit: Visit, stream: &Arc<Stream>, kernel: usize) -> Option<Stamp> {
    let is_enough = !stream.context.captures.are_running() && !report::options().sync_launches;
    is_enough.then(|| {
        visit
            .thread
            .launches
            .stamp(visit.call.site(), stream, kernel)
    })?
}

/// For a call that a library has made inside the outermost one.
#[cold]
pub fn note_nested_failure(visit: Visit, status: Status) {
    if driver::fault(status).is_some() {
        visit.thread.launches.nested_fault.set(status);
    }
}

fn witness(launch: &Launch) -> Witness {
    let what = "launched a suspect";
    match launch.first_of_its_kernel() {
        Some(first) => first.did(what).named(kernel_name(
            &launch.stream.context,
            launch.origin.entry,
            launch.kernel,
        )),
        None => launch.origin.did(what),
    }
}

fn kernel_name(context: &Context, launch: &Entry, kernel: usize) -> Option<String> {
    let mangled = match (kernel, launch.name()) {
        (0, _) => None,
        // These take a host stub, which means nothing to the driver.
        #[cfg(windows)]
        (_, name) if name.starts_with("cudaLaunch") => crate::vendor::kernels::name(kernel),
        _ => context.driver.kernel_name(kernel),
    };
    mangled.as_deref().map(report::demangle)
}

#[cold]
pub fn look_at_failure(visit: Visit, status: Status) {
    let nested = visit.thread.launches.nested_fault.replace(SUCCESS);
    let status = if visit.call.entry.family == Family::Blas {
        nested
    } else {
        status
    };
    let Some(fault) = driver::fault(status) else {
        return;
    };
    let Some(context) = visit
        .thread
        .nearby
        .current_context()
        .filter(|context| context.note_fault())
    else {
        return;
    };
    visit.raise(Rule::DeviceFault, Severity::Error, || {
        let suspects = launches::unfinished(&context);
        let count = match suspects.len() {
            0 => "no launch that cuwarden saw was still unfinished".to_owned(),
            1 => "one launch was not known to have finished".to_owned(),
            count if count > MOST_SHOWN => {
                format!("{count} launches were not known to have finished ({MOST_SHOWN} are shown)")
            }
            count => format!("{count} launches were not known to have finished"),
        };
        let details = Details::new(format!(
            "device {} reported {fault}; {count}",
            context.device
        ));
        let witnesses = suspects.iter().take(MOST_SHOWN).map(witness);
        witnesses.fold(
            details.with(visit.origin().does("got the error")),
            Details::with,
        )
    });
}

#[cold]
fn wait_for_launch(visit: Visit, stream: &Stream, kernel: usize) {
    let context = &stream.context;
    if context.driver.capture(stream.raw) != driver::Capture::No {
        return;
    }
    let status = stream.observe(|| context.driver.wait_for_stream(stream.raw));
    let Some(fault) = driver::fault(status).filter(|_| context.note_fault()) else {
        return;
    };
    visit.raise(Rule::DeviceFault, Severity::Error, || {
        let name = kernel_name(context, visit.call.entry, kernel);
        let culprit = name.as_deref().unwrap_or(visit.call.entry.name());
        Details::new(format!(
            "{culprit} caused {fault} on device {}",
            context.device
        ))
        .with(visit.origin().does("launched it").named(name))
    });
}
