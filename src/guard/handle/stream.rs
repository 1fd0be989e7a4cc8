//! Which stream a compute call runs on: `destroyed-stream` for a handle, and serving both of two
//! threads' streams.

use std::sync::Arc;

use super::record::Handle;
use super::run::Run;
use crate::guard::order::{Context, Kind, NearbyStream, Stream, Tie, host_waits};
use crate::guard::sharing::{Member, Rival, Value};
use crate::guard::thread::Visit;
use crate::report::{Details, Rule, Severity, is_repairing};
use crate::table::Setting;

/// The stream that `value` names; or else, as far as it is still known, the one that it named.
#[inline]
fn resolve(
    visit: Visit,
    context: &Context,
    value: Value,
) -> Result<NearbyStream, Option<NearbyStream>> {
    match visit.thread.nearby.stream(value.word, || context.raw) {
        Some(stream) if value.detail != 0 && stream.serial != value.detail => Err(None),
        Some(stream) if stream.ended_by().is_none() => Ok(stream),
        ended => Err(ended),
    }
}

/// Whether the thread's own choice has since been destroyed, or made to wait for the host:
/// ordering a call after it could then crash or deadlock.
pub fn is_choice_stale(visit: Visit, handle: &Handle, member: &Member) -> bool {
    let (Some(context), Some((value, chosen_at))) = (&handle.context, member.chosen_stream())
    else {
        return false;
    };
    !resolve(visit, context, value)
        .is_ok_and(|stream| stream.blocked.get() <= chosen_at || !stream.is_blocked())
}

/// The stream to run on, and what ties it to the thread's own if that is another.
#[inline]
pub fn choose(
    run: &mut Run,
    context: &Context,
    rival: Option<Rival>,
) -> (Option<NearbyStream>, Option<Tie>) {
    let last = resolve(run.visit, context, run.values()[Setting::Stream]);
    match (last, rival.filter(|_| is_repairing())) {
        (Ok(stream), None) => (Some(stream), None),
        (last, rival) => choose_with_care(run, context, last, rival),
    }
}

#[cold]
fn choose_with_care(
    run: &mut Run,
    context: &Context,
    last: Result<NearbyStream, Option<NearbyStream>>,
    rival: Option<Rival>,
) -> (Option<NearbyStream>, Option<Tie>) {
    if let Some(rival) = rival
        && let Ok(own) = resolve(run.visit, context, rival.stream)
    {
        if let Ok(last) = &last {
            if Arc::ptr_eq(&own, last) {
                return (Some(own), None);
            }
            // If this is a handover, the host may release one stream only after waiting for the other.
            let is_held = |chosen_at| host_waits::may_hold_up(&own, chosen_at);
            if !rival.is_suspected && run.stream_chosen_at().is_some_and(is_held) {
                return (Some(last.clone()), None);
            }
            let is_safe = rival.is_preferred || !host_waits::may_be_open();
            if let Some(tie) = is_safe.then(|| Tie::of_shared(&own, last)).flatten() {
                return (Some(last.clone()), Some(tie));
            }
        }
        // A stream whose destruction would go unseen takes more evidence.
        let is_trusted = own.kind != Kind::Unseen || rival.is_suspected;
        if is_trusted && (rival.is_preferred || last.is_err()) {
            run.amend().set(Setting::Stream, rival.stream);
            run.amend().set(Setting::Workspace, rival.workspace);
            return (Some(own), None);
        }
    }
    let ended = match last {
        Ok(stream) => return (Some(stream), None),
        Err(ended) => ended,
    };
    report_dead(run, ended.as_deref().map(Arc::as_ref));
    if !is_repairing() {
        return (None, None);
    }
    // The default stream does not wait for a non-blocking one, whose work may be unfinished.
    if let Some(ended) = ended {
        context.finish_quarantined(&ended);
    }
    run.amend()[Setting::Stream] = Value::default();
    (resolve(run.visit, context, Value::default()).ok(), None)
}

fn report_dead(run: &mut Run, stream: Option<&Stream>) {
    let (visit, handle, raw) = (
        run.visit,
        run.handle.address,
        run.values()[Setting::Stream].word,
    );
    run.raise(Rule::DestroyedStream, Severity::Error, || {
        let details = Details::new(format!(
            "cuBLAS handle {handle:#x} is still set to stream {raw:#x}, which was destroyed"
        ))
        .with(visit.origin().does("computed"))
        .repaired("ran the call on the default stream");
        match stream {
            Some(stream) => stream.add_history(details),
            None => details,
        }
    });
}
