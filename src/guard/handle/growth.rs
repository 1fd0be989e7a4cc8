//! `handle-growth`: handles that were used, then left behind.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::record::Handle;
use super::{census, registry};
use crate::guard::thread::presence;
use crate::report::{self, Details, Rule, Severity, Trace};
use crate::vendor::blas::HANDLE_MIB;
use crate::vendor::{SUCCESS, Status};

/// A pool that is still being filled looks stale, so a running program is given more room.
const TOO_MANY_SO_FAR: usize = 128;
const TOO_MANY_IN_THE_END: usize = 32;
const GROWTH_BETWEEN_LOOKS: u64 = 64;

/// When the handles are looked at, which decides what counts as abandoned.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    /// Only stale handles whose threads have all ended.
    Running,
    /// Also stale ones that were once used.
    End,
    /// Every stale one.
    OutOfMemory,
}

pub fn look_after_creation(status: Status) {
    let live = census::live();
    if status != SUCCESS {
        look(Occasion::OutOfMemory);
    } else if live == census::peak() && live.is_multiple_of(GROWTH_BETWEEN_LOOKS) {
        look(Occasion::Running);
    }
}

/// At exit, or before a context ends and takes the evidence with it.
pub fn look_for_growth_in_the_end() {
    look(Occasion::End);
}

fn look(occasion: Occasion) {
    let too_many = if occasion == Occasion::Running {
        TOO_MANY_SO_FAR
    } else {
        TOO_MANY_IN_THE_END
    };
    if census::live() < too_many as u64 {
        return;
    }
    let is_orphan = |handle: &Arc<Handle>| {
        // The registry and this list hold it, and so does each living thread that has used it.
        Arc::strong_count(handle) <= 2
            && handle
                .created_by
                .as_ref()
                .is_some_and(|trace| !presence::is_alive(trace.origin.thread.id))
    };
    let is_abandoned = |handle: &Arc<Handle>| match occasion {
        Occasion::Running => is_orphan(handle),
        Occasion::End => is_orphan(handle) || handle.age.has_been_used(),
        Occasion::OutOfMemory => true,
    };
    let mut handles = registry::all_live();
    handles.retain(|handle| {
        handle.context_ended_by().is_none() && handle.age.is_stale() && is_abandoned(handle)
    });
    if handles.len() < too_many {
        return;
    }
    report::raise(Rule::HandleGrowth, Severity::Warning, 0, || {
        let mut sites = BTreeMap::<usize, (usize, &Trace)>::new();
        for trace in handles
            .iter()
            .filter_map(|handle| handle.created_by.as_ref())
        {
            sites.entry(trace.origin.site).or_insert((0, trace)).0 += 1;
        }
        let mut sites: Vec<_> = sites.into_values().collect();
        sites.sort_by_key(|(count, _)| Reverse(*count));
        let (count, mib) = (handles.len(), handles.len() * HANDLE_MIB);
        let details = Details::new(format!(
            "{count} cuBLAS handles are no longer used and were never destroyed; they hold up to {mib} MiB of device memory"
        ));
        sites
            .iter()
            .take(4)
            .map(|(count, trace)| trace.did(format!("created {count} of them")))
            .fold(details, Details::with)
    });
}
