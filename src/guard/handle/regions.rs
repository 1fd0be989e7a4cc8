//! The user workspaces of all handles.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::guard::order::Scratch;
use crate::guard::sharing::Value;
use crate::guard::sync::Mutex;

/// Past this many workspaces, those that no handle is using are forgotten.
const MOST_REGIONS: usize = 1024;
/// By start address, with the end. Workspaces that overlap share one record of uses.
static REGIONS: Mutex<BTreeMap<usize, (usize, Arc<Scratch>)>> = Mutex::new(BTreeMap::new());

struct Found(Value, Arc<Scratch>);

/// The record of the workspace that a thread last used a handle with.
#[derive(Default)]
pub struct LatestRegion(Option<Found>);

impl LatestRegion {
    #[inline]
    pub fn scratch(&mut self, workspace: Value) -> &Scratch {
        self.0.take_if(|found| found.0 != workspace);
        &self.0.get_or_insert_with(|| find(workspace)).1
    }
}

pub fn bytes(workspace: Value) -> Range<usize> {
    workspace.word..workspace.word.saturating_add(workspace.detail)
}

#[cold]
fn find(workspace: Value) -> Found {
    let Range { start, end } = bytes(workspace);
    let mut regions = REGIONS.lock();
    let before_end = regions.range(..end).next_back();
    if let Some((&known_start, (known_end, scratch))) =
        before_end.filter(|(_, (known_end, _))| *known_end > start)
    {
        let (merged_end, scratch) = (end.max(*known_end), scratch.clone());
        regions.remove(&known_start);
        regions.insert(start.min(known_start), (merged_end, scratch.clone()));
        return Found(workspace, scratch);
    }
    if regions.len() >= MOST_REGIONS {
        regions.retain(|_, (_, scratch)| Arc::strong_count(scratch) > 1);
    }
    Found(
        workspace,
        regions
            .entry(start)
            .or_insert((end, Arc::default()))
            .1
            .clone(),
    )
}
