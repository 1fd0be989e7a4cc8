//! `call-at-exit` and `exit-with-workers` on Windows.
//!
//! The program's own exit handlers run while CUDA is alive. Then the system kills the other
//! threads, whatever locks they hold, and detaches the DLLs, NVIDIA's before their users. Nothing
//! here takes a lock that one of them may hold, or calls CUDA.

use super::{exit, fork};
use crate::guard::thread::presence;
use crate::os;
use crate::report::{self, Details, Rule, Severity, is_repairing};
use crate::table::{Family, Role};
use crate::vendor::{Call, SUCCESS, Status, blas, driver};

/// A call from the destructor of a DLL.
#[cold]
pub fn late_call(call: &Call) -> Status {
    let entry = call.entry;
    let only_releases = matches!(
        entry.role,
        Role::Destroy | Role::StreamDestroy | Role::EventDestroy | Role::ContextEnd(_)
    ) || entry.name().starts_with("cudaFree");
    report::raise(Rule::CallAtExit, Severity::Warning, call.site(), || {
        let details = Details::new("CUDA was called during exit, after it had shut down")
            .with(fork::origin(call).does("called CUDA"));
        if only_releases {
            details.repaired("returned success: the end of the process releases everything")
        } else {
            details.refused("returned an error")
        }
    });
    match entry.family {
        _ if only_releases && is_repairing() => SUCCESS,
        Family::Blas => blas::NOT_INITIALIZED,
        Family::Runtime | Family::Driver => driver::DEINITIALIZED,
    }
}

/// Reports the calls of the killed threads, and returns whether those may have held locks.
pub fn look_at_killed_threads() -> bool {
    let interrupted = presence::interrupted_calls();
    let mut killed = interrupted.clone().unwrap_or_default();
    killed.retain(|call| call.thread.id != os::thread_id());
    if !killed.is_empty() {
        report::raise(Rule::ExitWithWorkers, Severity::Warning, 0, || {
            exit::exit_with_workers(&killed)
        });
    }
    interrupted.is_none_or(|calls| !calls.is_empty())
}
