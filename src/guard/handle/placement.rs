//! `wrong-context`: a compute call while another context than the handle's is current.

use std::sync::Arc;

use super::run::Run;
use crate::guard::order::{Context, Stream, Tie};
use crate::guard::sharing::Value;
use crate::report::{Details, Rule, Severity, is_repairing};
use crate::table::Setting;
use crate::vendor::driver::{Memory, PER_THREAD_STREAM};

pub enum Place {
    /// The handle's own context, which is current.
    Here,
    /// The handle's own context, although another is current, or none.
    Home(Option<Arc<Context>>),
    /// This other context, where the operands are.
    Abroad(Arc<Context>),
}

#[inline]
pub fn choose(run: &mut Run, home: &Context) -> Place {
    match home.driver.current_context() {
        current if current == home.raw => Place::Here,
        0 => choose_with_none_current(home),
        _ => choose_between(run, home),
    }
}

/// That is legal. The rules need a context to ask the driver in, so it is settled here and now.
#[cold]
fn choose_with_none_current(home: &Context) -> Place {
    // cuBLAS would bind the first device's primary context for good, and so does this.
    let is_bound = home.device == 0
        && home.driver.primary_context(0) == Some(home.raw)
        && home.driver.bind(home.raw);
    if is_bound || !is_repairing() {
        Place::Here
    } else {
        Place::Home(None)
    }
}

#[cold]
fn choose_between(run: &mut Run, home: &Context) -> Place {
    let (visit, handle) = (run.visit, run.handle);
    let Some(current) = visit.thread.nearby.current_context() else {
        return Place::Here;
    };
    if (current.is_green || home.is_green) && current.device == home.device {
        return Place::Here;
    }
    let operand = visit
        .call
        .entry
        .operand
        .and_then(|position| home.driver.memory_at(visit.call.argument(position.into())));
    let is_abroad = match operand {
        Some(Memory::Device { context: 0, device }) => {
            device == current.device && device != home.device
        }
        Some(Memory::Device { context, .. }) => context == current.raw,
        _ => false,
    };
    run.raise(Rule::WrongContext, Severity::Error, || {
            let (address, own, other) = (handle.address, home.device, current.device);
            let message = if own == other {
                format!(
                    "cuBLAS handle {address:#x} was used while another context of device {own} was current"
                )
            } else {
                format!(
                    "cuBLAS handle {address:#x} belongs to device {own}, but was used while device {other} was current"
                )
            };
            Details::new(message)
                .with(visit.origin().does("computed"))
                .with(
                    handle.created_by
                        .as_ref()
                        .map(|trace| trace.did("created the handle")),
                )
                .repaired(if is_abroad {
                    "ran the call on a second handle in the current context, where its operands are"
                } else {
                    "made the handle's context current for the call"
                })
        },
    );
    match (is_repairing(), is_abroad) {
        (false, _) => Place::Here,
        (true, false) => Place::Home(Some(current)),
        (true, true) => Place::Abroad(current),
    }
}

/// Drops the settings that point into the handle's own context.
pub fn adapt_to(run: &mut Run, abroad: &Arc<Context>) {
    let raw = run.values()[Setting::Stream].word;
    let stream = run.visit.thread.nearby.stream(raw, || abroad.raw);
    if raw > PER_THREAD_STREAM && stream.is_some_and(|stream| !Arc::ptr_eq(&stream.context, abroad))
    {
        run.amend()[Setting::Stream] = Value::default();
    }
    run.amend()[Setting::Workspace] = Value::LIBRARY_WORKSPACE;
}

/// A program with the wrong context current will look for the result in another stream than the
/// one that computes it: the current context's default stream, or the one that it set.
#[inline]
pub fn tie_across_contexts(run: &Run, place: &Place, stream: &Arc<Stream>) -> Option<Tie> {
    let chosen = run.plan().values[Setting::Stream].word;
    let expected = match place {
        Place::Here | Place::Home(None) => return None,
        Place::Home(Some(current)) | Place::Abroad(current) => {
            run.visit.thread.nearby.stream(chosen, || current.raw)?
        }
    };
    (!Arc::ptr_eq(&expected, stream)).then(|| Tie::of_shared(&expected, stream))?
}
