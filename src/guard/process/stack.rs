//! `small-stack`: a call from a thread with little stack left runs on a larger one.

use crate::guard::thread::Visit;
use crate::guard::thread::stack::ENOUGH;
use crate::os::SpareStack;
use crate::report::{Details, Rule, Severity};
use crate::vendor::Status;

const SPARE: usize = 2 * ENOUGH;
/// The shim's own frames, which the bare program would not have needed.
const OWN_FRAMES: usize = 4 << 10;

#[cold]
pub fn on_spare(visit: Visit, room: usize, run: &mut dyn FnMut() -> Status) -> Status {
    let stack = &visit.thread.stack;
    let Some(mut spare) = stack.spare.take().or_else(|| SpareStack::new(SPARE)) else {
        return run();
    };
    let status = spare.run(run);
    // Most calls fit a small stack, so only real need is reported. Measuring it is slow, and the
    // deep calls are a thread's first ones.
    let calls = stack.calls_on_spare.replace(stack.calls_on_spare.get() + 1);
    if calls < 16 || calls.is_power_of_two() {
        let needed = spare.take_depth().saturating_sub(OWN_FRAMES);
        if needed > room {
            spare.run(|| report(visit, room, needed));
            spare.take_depth();
        }
    }
    stack.spare.replace(Some(spare));
    status
}

fn report(visit: Visit, room: usize, needed: usize) {
    visit.raise(Rule::SmallStack, Severity::Warning, || {
        Details::new(format!(
            "CUDA needed {} KiB of stack, and the thread had {} KiB left",
            needed >> 10,
            room >> 10
        ))
        .with(visit.origin().does("called CUDA"))
        .always_repaired("ran the call on a larger stack")
    });
}
