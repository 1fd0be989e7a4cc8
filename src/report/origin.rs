//! Who made a call, and from where.

use std::ffi::CStr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::allowance::Allowance;
use crate::os;
use crate::table::{Entry, Family, Role};

const MOST_FRAMES: usize = 24;
/// Some programs capture at every step. After the first few, only enough to leave the runtime is kept.
const WHOLE_CAPTURES: u64 = 32;
const MOST_FRAMES_OF_A_LATER_CAPTURE: usize = 5;

#[derive(Clone, Copy, Debug)]
pub struct ThreadTag {
    pub id: u64,
    /// As it was at the thread's first call, for when the thread has ended.
    first_name: [u8; 16],
}

impl ThreadTag {
    pub fn current() -> Self {
        ThreadTag {
            id: os::thread_id(),
            first_name: os::own_thread_name(),
        }
    }

    pub(super) fn name(&self) -> Option<String> {
        let first = || {
            Some(
                CStr::from_bytes_until_nul(&self.first_name)
                    .ok()?
                    .to_string_lossy()
                    .into_owned(),
            )
        };
        os::thread_name(self.id)
            .or_else(first)
            .filter(|name| !name.is_empty())
    }
}

/// Cheap enough to keep for every call: the return address stands in for the stack.
#[derive(Clone, Copy)]
pub struct Origin {
    pub thread: ThreadTag,
    pub entry: &'static Entry,
    pub site: usize,
}

impl Origin {
    /// An earlier call's part in a finding.
    pub fn did(self, what: impl Into<String>) -> Witness {
        self.brief().did(what)
    }

    /// The running call's part in a finding, with its whole stack.
    pub fn does(self, what: impl Into<String>) -> Witness {
        self.unwound().did(what)
    }

    pub fn brief(self) -> Trace {
        Trace {
            origin: self,
            callers: Box::default(),
        }
    }

    /// The running call with its whole stack, which takes microseconds.
    pub fn unwound(self) -> Trace {
        self.unwound_up_to(MOST_FRAMES)
    }

    fn unwound_up_to(self, most_frames: usize) -> Trace {
        let (mut callers, mut is_past_shim) = (Vec::new(), false);
        let visit = |frame: &backtrace::Frame| {
            let address = frame.ip() as usize;
            if is_past_shim && address != 0 {
                callers.push(address);
            }
            is_past_shim |= address == self.site;
            callers.len() < most_frames
        };
        // SAFETY: the system's unwinder is thread-safe. The crate's own lock, which the safe
        // function adds, could be inherited locked by a forked child.
        unsafe { backtrace::trace_unsynchronized(visit) };
        Trace {
            origin: self,
            callers: callers.into(),
        }
    }

    /// The running call, in enough depth to show the program's own line. A driver call's site is
    /// usually inside the runtime, so those are unwound, unless a program makes many in a short time.
    pub fn traced(self) -> Trace {
        static CAPTURES_BEGUN: AtomicU64 = AtomicU64::new(0);
        static CAPTURES: Allowance = Allowance::new(2000);
        static OTHERS: Allowance = Allowance::new(2000);
        let (allowance, most_frames) = match self.entry.role {
            Role::BeginCapture if CAPTURES_BEGUN.fetch_add(1, Relaxed) >= WHOLE_CAPTURES => {
                (&CAPTURES, MOST_FRAMES_OF_A_LATER_CAPTURE)
            }
            _ => (&OTHERS, MOST_FRAMES),
        };
        if self.entry.family == Family::Driver && allowance.take() {
            self.unwound_up_to(most_frames)
        } else {
            self.brief()
        }
    }
}

#[derive(Clone)]
pub struct Trace {
    pub origin: Origin,
    /// The return addresses above the origin's site.
    pub(super) callers: Box<[usize]>,
}

impl Trace {
    pub fn did(&self, what: impl Into<String>) -> Witness {
        Witness {
            what: what.into(),
            api: None,
            trace: self.clone(),
        }
    }
}

/// One call that a finding shows.
pub struct Witness {
    pub(super) what: String,
    pub(super) api: Option<String>,
    pub(super) trace: Trace,
}

impl Witness {
    /// Shows `api` in place of the intercepted function's name.
    pub fn named(self, api: Option<String>) -> Self {
        Witness { api, ..self }
    }
}
