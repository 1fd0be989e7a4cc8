//! `per-thread-stream-alias`: `cudaStreamPerThread` is one value but a different stream in each
//! thread, so a handle that tells streams apart by value shares its scratch memory among them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::run::Run;
use crate::guard::order::{Claim, Kind, Objection, Stream, Tie};
use crate::guard::sharing::Value;
use crate::report::{Details, Rule, Severity, is_repairing};
use crate::table::Setting;
use crate::vendor::driver::LEGACY_STREAM;

/// Takes the handle's scratch for the call, or moves the call to a stream with a value of its own.
#[inline]
pub fn keep_apart<'a>(run: &mut Run<'a>, stream: &Arc<Stream>) -> (Option<Claim<'a>>, Option<Tie>) {
    if stream.kind != Kind::PerThread {
        return (None, None);
    }
    let (visit, handle) = (run.visit, run.handle);
    // Once it is, every call is kept apart without looking.
    if !handle.is_aliased.load(Relaxed) {
        match run.claim(&handle.per_thread_scratch, 0..1, stream) {
            Ok(claim) => return (Some(claim), None),
            Err(Objection::Doubt(_)) => {}
            Err(Objection::Race(earlier)) => {
                handle.is_aliased.store(true, Relaxed);
                run.raise(Rule::PerThreadStreamAlias, Severity::Warning, || {
                        Details::new(format!("cuBLAS handle {:#x} has work in flight on the cudaStreamPerThread of several threads", handle.address))
                        .with(visit.origin().does("computed"))
                        .with(earlier.did("had computed on its own per-thread stream"))
                        .repaired("runs each thread's calls on a private stream, in order with its per-thread stream")
                    },
                );
            }
        }
    }
    run.see_every_repeat();
    (
        None,
        is_repairing()
            .then(|| move_to_private_stream(run, stream))
            .flatten(),
    )
}

fn move_to_private_stream(run: &mut Run, per_thread: &Arc<Stream>) -> Option<Tie> {
    let context = &per_thread.context;
    let Some(private) = run.visit.thread.nearby.private_stream(context) else {
        // The legacy stream is in order with every per-thread stream, which is slow but right.
        if run.handle.is_aliased.load(Relaxed) && !context.captures.are_running() {
            run.amend()[Setting::Stream] = Value::plain(LEGACY_STREAM);
        }
        return None;
    };
    let tie = Tie::of_own(per_thread, &private)?;
    run.amend()[Setting::Stream] = Value {
        word: private.raw,
        detail: private.serial,
    };
    Some(tie)
}
