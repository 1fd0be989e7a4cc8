//! `handle-churn`: a program that keeps creating and destroying handles gets used ones back.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use super::disposal::{self, Unwanted};
use super::record::Handle;
use crate::guard::order::Context;
use crate::guard::sharing::Lane;
use crate::guard::sync::Mutex;
use crate::guard::thread::Visit;
use crate::report::{Details, Rule, Severity};
use crate::vendor::{Library, SUCCESS};

/// This many creations that each follow a destruction are churn.
const CHURN: u32 = 8;
/// Idle real handles in the whole process.
const MOST_KEPT: usize = 7;

struct Idle {
    library: &'static Library,
    context: Arc<Context>,
    lane: Lane,
}

static IDLE: Mutex<Vec<Idle>> = Mutex::new(Vec::new());
static WAS_JUST_DESTROYED: AtomicBool = AtomicBool::new(false);
static ROUNDS: AtomicU32 = AtomicU32::new(0);

fn is_churning() -> bool {
    ROUNDS.load(Relaxed) >= CHURN
}

/// Counts a creation, and gives it a used handle that is as good as new, if there is one.
pub fn take(visit: Visit, library: &Library, context: &Arc<Context>) -> Option<Lane> {
    if !is_churning() {
        ROUNDS.fetch_add(WAS_JUST_DESTROYED.swap(false, Relaxed).into(), Relaxed);
        return None;
    }
    visit.raise(Rule::HandleChurn, Severity::Note, || {
        Details::new("cuBLAS handles are created and destroyed over and over, which is slow")
            .with(visit.origin().does("created one"))
            .repaired("reuses destroyed handles")
    });
    let mut idle = IDLE.lock();
    let position = idle
        .iter()
        .position(|idle| ptr::eq(idle.library, library) && Arc::ptr_eq(&idle.context, context))?;
    Some(idle.remove(position).lane)
}

pub fn has_idle() -> bool {
    !IDLE.lock().is_empty()
}

pub fn note_destruction() {
    if !is_churning() {
        WAS_JUST_DESTROYED.store(true, Relaxed);
    }
}

/// Does all that destroying `handle` promises, and takes over its real handle. False if it did not.
pub fn keep(handle: &Handle, mut lane: Lane) -> bool {
    let is_plain = is_churning() && handle.is_resettable();
    let Some(context) = handle.context.as_ref().filter(|_| is_plain) else {
        return false;
    };
    if context.is_green || !context.is_current() || context.driver.wait_for_context() != SUCCESS {
        return false;
    }
    lane.apply(handle.library, &handle.defaults);
    let mut idle = IDLE.lock();
    idle.retain(|idle| idle.context.is_alive());
    let newest = Idle {
        library: handle.library,
        context: context.clone(),
        lane,
    };
    if idle.len() < MOST_KEPT {
        idle.push(newest);
    } else {
        newest.discard();
    }
    true
}

impl Idle {
    fn discard(self) {
        let unwanted = Unwanted::Handle {
            library: self.library,
            real: self.lane.real,
            defaults: Some(Box::new(self.lane.applied)),
        };
        disposal::add(&self.context, unwanted);
    }
}

/// Gives up the idle handles of `context`.
pub fn empty(context: &Arc<Context>) {
    let mut idle = IDLE.lock();
    let is_here = |idle: &mut Idle| Arc::ptr_eq(&idle.context, context);
    idle.extract_if(.., is_here).for_each(|idle| idle.discard());
}
