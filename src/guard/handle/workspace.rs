//! `workspace-race`: one user workspace on streams that nothing orders.

use std::sync::Arc;

use super::regions::{LatestRegion, bytes};
use super::run::Run;
use crate::guard::order::{Claim, Objection, Stream};
use crate::guard::sharing::Value;
use crate::report::{Details, Rule, Severity, is_repairing};
use crate::table::Setting;

/// Takes the call's workspace for it, or gives the call other memory.
#[inline]
pub fn claim<'a>(
    run: &mut Run<'a>,
    stream: &Arc<Stream>,
    region: &'a mut LatestRegion,
) -> Option<Claim<'a>> {
    let workspace = run.values()[Setting::Workspace];
    if workspace.word == 0 || workspace.detail == 0 {
        return None;
    }
    match run.claim(region.scratch(workspace), bytes(workspace), stream) {
        Ok(claim) => Some(claim),
        Err(objection) => separate(run, stream, workspace, objection),
    }
}

/// Separating cannot deadlock, as ordering could if the program orders the uses in some way that
/// the shim does not see. A buffer of the same size also leaves cuBLAS's choice of algorithm, and
/// so every bit of the result, as it was.
#[cold]
fn separate<'a>(
    run: &mut Run<'a>,
    stream: &Arc<Stream>,
    workspace: Value,
    objection: Objection,
) -> Option<Claim<'a>> {
    let (visit, handle) = (run.visit, run.handle);
    let (severity, earlier, order) = match objection {
        Objection::Race(earlier) => (Severity::Error, earlier, "that nothing orders"),
        Objection::Doubt(earlier) => (Severity::Note, earlier, "whose order cuwarden cannot see"),
    };
    run.raise(Rule::WorkspaceRace, severity, || {
        Details::new(format!(
            "workspace {:#x} is in use on two streams {order}",
            workspace.word
        ))
        .with(visit.origin().does("used it"))
        .with(earlier.did("had used it on another stream"))
        .repaired("gave the call other scratch memory")
    });
    if !is_repairing() {
        return None;
    }
    // A graph would keep using a spare buffer long after the call.
    if stream.is_capturing() {
        if matches!(objection, Objection::Race(_)) {
            run.amend()[Setting::Workspace] = Value::LIBRARY_WORKSPACE;
        }
        return None;
    }
    let spare = handle
        .spares
        .fitting(&stream.context, workspace.detail)
        .find_map(|spare| Some((spare.address, run.claim(&spare.scratch, 0..1, stream).ok()?)));
    run.amend()[Setting::Workspace] =
        spare
            .as_ref()
            .map_or(Value::LIBRARY_WORKSPACE, |(word, _)| Value {
                word: *word,
                ..workspace
            });
    spare.map(|(_, claim)| claim)
}
