//! Each thread's side of the handles that it uses.

use std::cell::RefCell;
use std::sync::Arc;

use super::record::Handle;
use super::regions::LatestRegion;
use super::scalar_cache::ScalarCache;
use super::validity;
use crate::guard::order::Kind;
use crate::guard::sharing::{Member, Value};
use crate::guard::thread::Visit;
use crate::vendor::Status;

pub struct View {
    pub handle: Arc<Handle>,
    pub member: Member,
    pub region: LatestRegion,
}

impl View {
    #[inline(always)]
    fn is_for(&self, address: usize) -> bool {
        let handle = &self.handle;
        handle.address == address && !handle.is_retired() && handle.context_ended_by().is_none()
    }

    /// The stream setting's value for the stream at `raw`.
    #[inline]
    pub fn stream_value(&self, visit: Visit, raw: usize) -> Value {
        let context = self.handle.context.as_ref();
        let stream = context.and_then(|context| visit.thread.nearby.stream(raw, || context.raw));
        let made =
            stream.filter(|stream| matches!(stream.kind, Kind::Blocking | Kind::NonBlocking));
        Value {
            word: raw,
            detail: made.map_or(0, |stream| stream.serial),
        }
    }
}

/// One thread's.
#[derive(Default)]
pub struct Views {
    table: RefCell<Table>,
    pub(super) scalars: ScalarCache,
}

impl Views {
    /// Runs `body` on the view of the call's handle. `body` returns `None` if it finds the handle closed.
    #[inline(always)]
    pub(super) fn with(
        &self,
        visit: Visit,
        body: impl FnOnce(&mut View) -> Option<Status>,
    ) -> Status {
        match self.table.borrow_mut().find(visit, visit.call.argument(0)) {
            Ok(view) => {
                body(view).unwrap_or_else(|| validity::being_destroyed(visit, &view.handle))
            }
            Err(status) => status,
        }
    }
}

#[derive(Default)]
struct Table {
    all: Vec<View>,
    positions: foldhash::HashMap<usize, usize>,
    latest: usize,
    sweep_at: usize,
}

impl Table {
    #[inline(always)]
    fn find(&mut self, visit: Visit, address: usize) -> Result<&mut View, Status> {
        if !self
            .all
            .get(self.latest)
            .is_some_and(|view| view.is_for(address))
        {
            self.latest = self.position(visit, address)?;
        }
        Ok(&mut self.all[self.latest])
    }

    #[inline(never)]
    fn position(&mut self, visit: Visit, address: usize) -> Result<usize, Status> {
        match self.positions.get(&address) {
            Some(&position) if self.all[position].is_for(address) => Ok(position),
            _ => self.add(visit, address),
        }
    }

    #[cold]
    fn add(&mut self, visit: Visit, address: usize) -> Result<usize, Status> {
        let handle = match validity::find_live(visit, address)? {
            handle if handle.context_ended_by().is_some() => validity::rebuild(visit, &handle)?,
            handle => handle,
        };
        if self.all.len() > self.sweep_at {
            self.all.retain(|view| !view.handle.is_retired());
            self.positions = self
                .all
                .iter()
                .map(|view| view.handle.address)
                .zip(0..)
                .collect();
            self.sweep_at = 2 * self.all.len() + 2;
            self.all.shrink_to(self.sweep_at + 1);
        }
        self.positions.insert(address, self.all.len());
        self.all.push(View {
            member: handle.shared.join(),
            handle,
            region: LatestRegion::default(),
        });
        Ok(self.all.len() - 1)
    }
}
