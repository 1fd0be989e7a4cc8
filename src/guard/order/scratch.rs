//! Memory that calls use one after another, and whether the next would really come after the last.

use std::ops::Range;
use std::sync::Arc;

use super::lease::{Grant, Lease, STILL_IN_CALL};
use super::stream::{Follows, Point};
use super::{Event, Kind, Stream, host_waits, is_partly_unseen, now, tick};
use crate::guard::sync::{Condvar, Mutex, pause};
use crate::report::Origin;
use crate::vendor::driver::Capture;

/// An event after a use tells for certain whether it has finished, but costs a tenth of a small
/// call. So only the first uses get one, and those after the memory has moved between streams.
const MARKED_AT_FIRST: u32 = 64;
const MARKED_AFTER_A_MOVE: u32 = 1024;

/// Uses of different parts, or in different graphs, that are remembered.
const MOST_USES: usize = 32;

struct Use {
    number: u32,
    range: Range<usize>,
    stream: Arc<Stream>,
    time: u64,
    /// Repeats of the use are made under this.
    grant: Option<Grant>,
    capture: Capture,
    marker: Option<Event>,
    origin: Origin,
}

/// Why a call cannot have the memory.
#[derive(Clone, Copy)]
pub enum Objection {
    /// This earlier use may be ordered or finished in a way that cannot be seen.
    Doubt(Origin),
    /// This earlier use is unordered and in flight.
    Race(Origin),
}

impl Use {
    fn overlaps(&self, range: &Range<usize>) -> bool {
        self.range.start < range.end && range.start < self.range.end
    }

    fn is_on(&self, stream: &Arc<Stream>) -> bool {
        Arc::ptr_eq(&self.stream, stream)
    }

    fn latest_time(&self) -> u64 {
        self.time
            .max(self.grant.as_ref().map_or(0, Grant::last_used))
    }

    fn is_finished(&self) -> bool {
        self.stream.has_finished(self.latest_time())
    }

    fn objection(&self, stream: &Arc<Stream>, capture: Capture) -> Option<Objection> {
        let earlier = &self.stream;
        // Captured work runs when its graph is launched, which is not followed.
        if self.is_on(stream) || self.capture != capture {
            return None;
        }
        // The other context may have ended unseen, and its events with it.
        if is_partly_unseen() && !Arc::ptr_eq(&earlier.context, &stream.context) {
            return None;
        }
        let point = Point {
            stream: earlier.clone(),
            time: self.latest_time(),
        };
        let time = point.time;
        let (mut is_surely_in_flight, mut follows) = (true, Follows::No);
        // Without a marker the clock may not have ticked, so an equal time may be a later one.
        let since = time.saturating_sub(u64::from(
            self.marker.is_none() && capture == Capture::No && time != STILL_IN_CALL,
        ));
        if time != STILL_IN_CALL {
            let is_live = capture == Capture::No;
            if is_live && point.is_finished() {
                return None;
            }
            follows = stream.follows(&point);
            if follows == Follows::Surely {
                return None;
            }
            match &self.marker {
                Some(marker) if !earlier.context.driver.is_event_pending(marker.raw) => {
                    return None;
                }
                Some(_) => {}
                // A copy or a host function may have told the host that the use is over.
                None => {
                    let context = &earlier.context;
                    let may_know = context.host_informed.get() > since;
                    let may_follow = earlier.is_blocking() && context.legacy_used.get() > since;
                    is_surely_in_flight = !is_live || !(may_know || may_follow);
                }
            }
        }
        let may_be_ordered = follows == Follows::Perhaps
            || is_partly_unseen()
            || [earlier, stream]
                .iter()
                .all(|stream| stream.graph_launched.get() > since)
            || [earlier, stream].iter().any(|stream| {
                stream.kind == Kind::Unseen
                    || stream.is_blocked()
                    || host_waits::may_hold_up(stream, 0)
                    || stream.context.unseen_order.get() > since
            });
        Some(if is_surely_in_flight && !may_be_ordered {
            Objection::Race(self.origin)
        } else {
            Objection::Doubt(self.origin)
        })
    }
}

struct Uses {
    latest: Vec<Use>,
    count: u32,
    marks_due: u32,
    sleepers: u32,
    is_retired: bool,
}

impl Uses {
    fn overlapping(&self, range: &Range<usize>) -> impl Iterator<Item = &Use> {
        self.latest.iter().filter(|other| other.overlaps(range))
    }

    /// Puts `newest` in the place of the uses that it makes irrelevant. Returns the time of those on its stream.
    fn add(&mut self, mut newest: Use, may_keep_lease: bool) -> u64 {
        let mut earlier_time = 0;
        self.latest.retain_mut(|other| {
            if other.capture != newest.capture || !other.overlaps(&newest.range) {
                return true;
            }
            let is_covered =
                newest.range.start <= other.range.start && other.range.end <= newest.range.end;
            if is_covered && other.is_on(&newest.stream) && other.latest_time() >= earlier_time {
                earlier_time = other.latest_time();
                newest.marker = other.marker.take();
            }
            if let Some(grant) = other
                .grant
                .take_if(|grant| may_keep_lease && is_covered && !grant.is_revoked())
            {
                newest.grant = Some(grant);
            }
            let is_over = other.capture == Capture::No && other.is_finished();
            !is_covered && !is_over
        });
        if self.latest.len() >= MOST_USES {
            self.latest.remove(0);
        }
        self.latest.push(newest);
        earlier_time
    }
}

pub struct Scratch {
    uses: Mutex<Uses>,
    call_returned: Condvar,
}

impl Default for Scratch {
    fn default() -> Self {
        let uses = Uses {
            latest: Vec::new(),
            count: 0,
            marks_due: MARKED_AT_FIRST,
            sleepers: 0,
            is_retired: false,
        };
        Scratch {
            uses: Mutex::new(uses),
            call_returned: Condvar::new(),
        }
    }
}

impl Scratch {
    /// Refuses every later claim. False if it did so already, or if a call has the memory.
    pub fn retire(&self) -> bool {
        let mut uses = self.uses.lock();
        let is_in_call = |latest: &Use| latest.latest_time() == STILL_IN_CALL;
        !uses.latest.iter().any(is_in_call) && !std::mem::replace(&mut uses.is_retired, true)
    }

    /// Takes `range` for a call that is about to be queued on `stream`.
    pub fn claim(
        &self,
        range: Range<usize>,
        stream: &Arc<Stream>,
        origin: Origin,
        mut before_waiting: impl FnMut(),
    ) -> Result<Claim<'_>, Objection> {
        let mut uses = self.uses.lock();
        loop {
            for other in uses.overlapping(&range) {
                if let Some(grant) = &other.grant
                    && !(other.is_on(stream)
                        && other.range == range
                        && other.origin.thread.id == origin.thread.id)
                {
                    grant.revoke();
                }
            }
            // Two calls at once would interleave their kernels on the stream.
            let is_in_the_way =
                |other: &&Use| other.is_on(stream) && other.latest_time() == STILL_IN_CALL;
            let Some(will_notify) = uses
                .overlapping(&range)
                .find(is_in_the_way)
                .map(|other| other.time == STILL_IN_CALL)
            else {
                break;
            };
            before_waiting();
            if will_notify {
                uses.sleepers += 1;
                uses = self.call_returned.wait(uses);
                uses.sleepers -= 1;
            } else {
                drop(uses);
                pause();
                uses = self.uses.lock();
            }
        }
        if uses.is_retired {
            return Err(Objection::Doubt(origin));
        }
        let context = &stream.context;
        let may_capture = context.captures.may_be_running();
        if uses
            .overlapping(&range)
            .any(|other| !other.is_on(stream) && (may_capture || other.capture == Capture::No))
        {
            uses.marks_due = MARKED_AFTER_A_MOVE;
        }
        let is_watched = uses.marks_due > 0;
        let capture = if is_watched || may_capture {
            context.driver.capture(stream.raw)
        } else {
            Capture::No
        };

        let objections = uses
            .overlapping(&range)
            .filter_map(|other| other.objection(stream, capture));
        if let Some(objection) =
            objections.max_by_key(|objection| matches!(objection, Objection::Race(_)))
        {
            return Err(objection);
        }

        let number = uses.count.wrapping_add(1);
        uses.count = number;
        uses.marks_due = uses.marks_due.saturating_sub(1);
        let is_settled = !is_watched && capture == Capture::No;
        let newest = Use {
            number,
            range,
            stream: stream.clone(),
            time: STILL_IN_CALL,
            grant: None,
            capture,
            marker: None,
            origin,
        };
        let earlier_time = uses.add(newest, is_settled);
        Ok(Claim {
            scratch: self,
            number,
            is_marked: is_watched && capture == Capture::No,
            is_settled,
            earlier_time,
            outcome: Outcome::Failed,
        })
    }
}

/// How far a call's work has got when the call returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Failed,
    Queued,
    Finished,
}

/// To be dropped once the call has returned.
pub struct Claim<'a> {
    scratch: &'a Scratch,
    number: u32,
    is_marked: bool,
    /// The memory has long stayed on this stream.
    is_settled: bool,
    /// Of the use that this one replaced, which stands if the call fails.
    earlier_time: u64,
    pub outcome: Outcome,
}

impl Claim<'_> {
    /// For repeats of this use by this thread, if they would need no marks.
    pub fn lease(&self) -> Option<Arc<Lease>> {
        let mut uses = self.is_settled.then(|| self.scratch.uses.lock())?;
        let own = uses
            .latest
            .iter_mut()
            .rfind(|own| own.number == self.number)?;
        Some(own.grant.get_or_insert_default().lease())
    }

    fn conclude(&self, own: &mut Use) {
        let (stream, context) = (&own.stream, &own.stream.context);
        match self.outcome {
            Outcome::Failed => own.time = self.earlier_time,
            Outcome::Finished => (own.time, own.marker) = (0, None),
            Outcome::Queued => {
                let event = self.is_marked.then(|| context.borrow_event()).flatten();
                own.marker =
                    event.filter(|event| context.driver.record_event(event.raw, stream.raw));
                own.time = if self.is_settled { now() } else { tick() };
                stream.note_work();
            }
        }
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let mut uses = self.scratch.uses.lock();
        uses.latest.retain_mut(|own| {
            if own.number == self.number {
                self.conclude(own);
            }
            own.time != 0 || own.grant.is_some()
        });
        if uses.sleepers > 0 {
            self.scratch.call_returned.notify_all();
        }
    }
}
