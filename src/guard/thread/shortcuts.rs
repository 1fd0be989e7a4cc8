//! Calls that repeat an earlier one that needed nothing done.
//!
//! A launch-bound program makes the same calls from the same lines, and the driver evicts the shim
//! from the caches in between, so every instruction here is a slow one. A call takes a shortcut if
//! its site and its deciding arguments are as before. Whatever could change a rule's answer ends
//! the era, or the ticket, lease or stamp that the shortcut holds.

// On Windows every call has to look for a reset that went unseen.
#![cfg_attr(windows, allow(dead_code))]

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::launches::Stamp;
use super::presence::{Post, Presence};
use super::probed::{Keyed, Probed};
use crate::guard::order::{Lease, end_era, era, now};
use crate::guard::sharing::{Errand, Shared, Ticket};
use crate::vendor::driver::CurrentContext;
use crate::vendor::{Arrival, Call, Pattern, SUCCESS, Status};

/// For one thread.
const MOST: usize = 20_000;

/// Making a shortcut costs more than taking it saves, so a line whose calls keep changing gets
/// another only after this many misses. A prime, since programs have periods.
const MISSES_BEFORE_ANOTHER: u8 = 7;

static ARE_CLOSED: AtomicBool = AtomicBool::new(cfg!(windows));

/// What a call that takes the shortcut still has to do.
pub enum Duty {
    Errand(Arc<Shared>, Ticket, Errand),
    Queue {
        stamp: Stamp,
        /// For a launch, it matters only if it decides which stream is meant.
        context: Option<CurrentContext>,
        work: Work,
    },
    Nothing,
}

pub enum Work {
    Compute(Compute),
    Kernel,
    Graph,
    /// A launch whose configuration names this stream, and no event.
    Configured(usize),
}

/// What a cuBLAS call needs beyond what a launch does.
pub struct Compute {
    pub shared: Arc<Shared>,
    pub ticket: Ticket,
    pub lease: Option<Arc<Lease>>,
}

#[repr(C)]
struct Shortcut {
    key: usize,
    pattern: Pattern,
    era: u64,
    post: Post,
    duty: Duty,
    misses: Cell<u8>,
    second_key: usize,
}

impl Keyed for Shortcut {
    #[inline(always)]
    fn key(&self) -> usize {
        self.key
    }
}

impl Shortcut {
    /// Where the shortcut for `arrival`, from this one's line, is kept once that line has a newer. It is odd.
    #[inline(never)]
    fn second_key(&self, arrival: Arrival) -> Option<usize> {
        let word = arrival.deciding_argument(&self.pattern)?;
        let variant = match &self.duty {
            // Scalars that are near each other share a shortcut.
            Duty::Queue {
                work: Work::Compute(compute),
                ..
            } => word >> 21 ^ compute.ticket.settings_now().rotate_left(30) as usize,
            Duty::Queue {
                work: Work::Configured(_),
                ..
            } => word ^ arrival.configured_stream().rotate_left(30),
            _ => word,
        };
        Some(key(arrival) ^ variant.wrapping_mul(0xd6e8_feb8_6659_fd93).rotate_left(32) | 1)
    }

    #[inline(always)]
    fn take(&self, presence: &Presence, arrival: Arrival) -> Option<Status> {
        let repeat = arrival
            .as_repeat_of(&self.pattern)
            .filter(|_| self.era == era())?;
        // First, so that the exit handlers of a signal do not wait for what this call holds.
        let _inside = presence.enter(self.post);
        let (stamp, context, work) = match &self.duty {
            Duty::Errand(shared, ticket, errand) => {
                let forward = repeat.if_short()?;
                let _on_errand = shared.rerun(*errand, ticket, now())?;
                presence.count_call(false);
                return Some(forward());
            }
            Duty::Nothing => {
                let forward = repeat.if_short()?;
                presence.count_call(true);
                return Some(forward());
            }
            Duty::Queue {
                stamp,
                context,
                work,
            } => (stamp, context, work),
        };
        let (mut on_pass, mut on_lease) = (None, None);
        match work {
            Work::Compute(Compute {
                shared,
                ticket,
                lease,
            }) => {
                presence.post_compute(self.post, arrival.first_argument());
                on_pass = Some(shared.admit_by_ticket(ticket)?);
                if let Some(lease) = lease {
                    on_lease = Some(lease.begin_use()?);
                }
            }
            Work::Configured(stream) if !arrival.only_launches_on(*stream) => return None,
            Work::Graph => stamp.stream.graph_launched.advance_to(now()),
            Work::Configured(_) | Work::Kernel => {}
        }
        if !(stamp.is_valid() && context.as_ref().is_none_or(CurrentContext::still_is)) {
            return None;
        }
        presence.count_call(on_pass.is_none());
        let status = repeat.forward();
        if status == SUCCESS {
            let time = now();
            stamp.renew(time);
            if let Some(on_lease) = &mut on_lease {
                on_lease.time = time;
            }
        }
        Some(status)
    }
}

/// One thread's.
#[repr(C)]
pub struct Shortcuts {
    scarce_stack: Range<usize>,
    table: RefCell<Probed<Shortcut>>,
}

/// From now on every call goes the long way. Takes no lock.
pub fn close() {
    ARE_CLOSED.store(true, Relaxed);
    end_era();
}

/// Of the newest shortcut for a line and a handle, kernel or stream. It is even.
#[inline(always)]
fn key(arrival: Arrival) -> usize {
    (arrival.site() ^ arrival.first_argument().rotate_left(24)) << 1
}

impl Shortcuts {
    pub fn new(scarce_stack: Range<usize>) -> Self {
        Shortcuts {
            scarce_stack,
            table: RefCell::default(),
        }
    }

    /// Makes an outermost call, if there is a shortcut for it. Cannot panic.
    #[inline(always)]
    pub fn take(&self, presence: &Presence, arrival: Arrival) -> Option<Status> {
        let table = self.table.try_borrow_mut().ok()?;
        if self.scarce_stack.contains(&arrival.stack_pointer()) {
            return None;
        }
        let key = key(arrival);
        let mut shortcut = table.get(key)?;
        loop {
            match shortcut.take(presence, arrival) {
                None if shortcut.key == key => {
                    shortcut = table.get(shortcut.second_key(arrival)?)?
                }
                outcome => return outcome,
            }
        }
    }

    /// The running call, which began in `its_era`, has succeeded with no rule concerned. `describe`
    /// says which later calls are like it, and what they have to do.
    #[inline]
    pub fn offer(
        &self,
        call: &Call,
        its_era: u64,
        describe: impl FnOnce() -> Option<(Pattern, Duty)>,
    ) {
        if self.is_wanted(key(call.arrival()))
            && let Some((pattern, duty)) = describe()
        {
            self.insert(call, its_era, pattern, duty);
        }
    }

    fn is_wanted(&self, key: usize) -> bool {
        !ARE_CLOSED.load(Relaxed)
            && self.table.try_borrow().is_ok_and(|table| {
                table.get(key).is_none_or(|newest| {
                    newest
                        .misses
                        .set((newest.misses.get() + 1) % MISSES_BEFORE_ANOTHER);
                    newest.misses.get() == 0
                })
            })
    }

    #[cold]
    fn insert(&self, call: &Call, era: u64, pattern: Pattern, duty: Duty) {
        let (key, post, misses) = (key(call.arrival()), Post::of(call), Cell::new(0));
        let mut newest = Shortcut {
            key,
            pattern,
            era,
            post,
            duty,
            misses,
            second_key: 0,
        };
        newest.second_key = newest.second_key(call.arrival()).unwrap_or(1);
        let (mut table, variant) = (self.table.borrow_mut(), newest.second_key);
        let is_current = |old: &Shortcut| old.era == era;
        if let Some(mut old) = table.insert(newest, MOST, is_current)
            && is_current(&old)
            && old.second_key != variant
        {
            old.key = old.second_key;
            table.insert(old, MOST, is_current);
        }
    }
}
