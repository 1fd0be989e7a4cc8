//! A compute call, from admission to the real function. Each rule may amend its settings.

use std::sync::Arc;

use super::placement::{self, Place};
use super::regions::LatestRegion;
use super::run::Run;
use super::scalar_cache::ScalarCache;
use super::views::View;
use super::{alias, races, scalars, stream, workspace};
use crate::guard::faults;
use crate::guard::order::{Claim, Context, Outcome, Stream};
use crate::guard::thread::Visit;
use crate::guard::thread::presence::Post;
use crate::guard::thread::shortcuts::{Compute, Duty, Work};
use crate::table::Setting;
use crate::vendor::blas::HOST_MODE;
use crate::vendor::{Pattern, Status, after};

/// `None` if the handle is closed.
#[inline(always)]
pub fn compute(visit: Visit, view: &mut View, scalars: &ScalarCache, era: u64) -> Option<Status> {
    let View {
        handle,
        member,
        region,
    } = view;
    visit
        .thread
        .presence
        .post_compute(Post::of(visit.call), handle.address);
    handle.age.note_use();
    let admission = match handle.shared.admit_again(member) {
        Some(admission) => admission,
        None => {
            let is_stream_stale = stream::is_choice_stale(visit, handle, member);
            let (admission, conflict) = handle.shared.admit(member, is_stream_stale)?;
            if let Some(conflict) = conflict {
                races::report_conflict(visit, handle, conflict);
            }
            admission
        }
    };
    let mut run = Run::new(visit, handle, scalars, member, admission);

    let Some(home) = &handle.context else {
        if let Some(rival) = run.plan().rival.filter(|rival| rival.is_suspected) {
            run.amend()[Setting::Stream] = rival.stream;
        }
        return Some(run.forward(false));
    };
    Some(match placement::choose(&mut run, home) {
        Place::Here => apply_rules(&mut run, home, &Place::Here, region, era),
        place => elsewhere(&mut run, home, &place, region, era),
    })
}

#[cold]
fn elsewhere<'a>(
    run: &mut Run<'a>,
    home: &Arc<Context>,
    place: &Place,
    region: &'a mut LatestRegion,
    era: u64,
) -> Status {
    run.see_every_repeat();
    match place {
        Place::Abroad(current) => {
            placement::adapt_to(run, current);
            apply_rules(run, current, place, region, era)
        }
        _ => home.make_current_for(|| apply_rules(run, home, place, region, era)),
    }
}

/// `context` is current.
#[inline(always)]
fn apply_rules<'a>(
    run: &mut Run<'a>,
    context: &Arc<Context>,
    place: &Place,
    region: &'a mut LatestRegion,
    era: u64,
) -> Status {
    if let Err(status) = scalars::fit_mode(run, context) {
        return status;
    }
    let rival = run
        .plan()
        .rival
        .filter(|_| !matches!(place, Place::Abroad(_)));
    let (stream, tie_to_own) = stream::choose(run, context, rival);
    let Some(stream) = stream else {
        return run.forward(false);
    };
    let _tie_to_expected = if tie_to_own.is_none() {
        placement::tie_across_contexts(run, place, &stream)
    } else {
        None
    };
    let mut workspace = workspace::claim(run, &stream, region);
    let (mut alias, _tie_to_private) = alias::keep_apart(run, &stream);

    let (visit, handle) = (run.visit, run.handle);
    let returns_to_host =
        visit.call.entry.has_result && run.values()[Setting::PointerMode].word == HOST_MODE;
    // The element count is second in all of these, and with none they return at once.
    let waits = returns_to_host && visit.call.argument(1) as i32 > 0;
    let awaited = waits.then(|| stream.progress());
    let status = match place {
        Place::Abroad(_) => handle
            .twins
            .run(handle.library, context, run.values(), |real| {
                handle.forward(visit, real)
            }),
        _ => run.forward(context.captures.may_be_running()),
    };
    after(status, || {
        faults::note_launch(visit, &stream, 0);
        for claim in workspace.iter_mut().chain(&mut alias) {
            claim.outcome = if waits {
                Outcome::Finished
            } else {
                Outcome::Queued
            };
        }
        if let Some(awaited) = awaited {
            awaited.mark_finished();
        } else if run.is_plain() && !returns_to_host && (workspace.is_none() || alias.is_none()) {
            let claim = workspace.as_ref().or(alias.as_ref());
            handle.offer_shortcut(visit, era, || shortcut(run, context, &stream, claim));
        }
    })
}

#[cold]
fn shortcut(
    run: &Run,
    context: &Context,
    stream: &Arc<Stream>,
    claim: Option<&Claim>,
) -> Option<(Pattern, Duty)> {
    let call = run.visit.call;
    let compute = Compute {
        lease: match claim {
            Some(claim) => Some(claim.lease()?),
            None => None,
        },
        shared: run.handle.shared.clone(),
        ticket: run.ticket(),
    };
    let duty = Duty::Queue {
        stamp: faults::stamp(run.visit, stream, 0)?,
        context: Some(context.as_current()?),
        work: Work::Compute(compute),
    };
    let alike = |address| scalars::known_to_suit_around(run, address);
    Some((
        call.loose_pattern(run.handle.library, call.entry.scalars, alike)?,
        duty,
    ))
}
