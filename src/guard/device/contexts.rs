//! Following contexts: waits for the whole device, resets and destruction.

use crate::guard::handle;
use crate::guard::order::{Context, tick};
use crate::guard::process::exit;
use crate::guard::thread::Visit;
use crate::table::{Ending, Family};
use crate::vendor::{SUCCESS, Status, after, driver};

pub fn wait(visit: Visit, forward: impl FnOnce() -> Status) -> Status {
    let time = tick();
    after(forward(), || {
        let context = match visit.call.argument(0) {
            0 => visit.thread.nearby.current_context(),
            raw => Context::known(raw),
        };
        context
            .iter()
            .for_each(|context| context.finished.advance_to(time));
    })
}

pub fn convert_green(visit: Visit, forward: impl FnOnce() -> Status) -> Status {
    after(forward(), || Context::note_green(visit.call.output(0)))
}

pub fn end(visit: Visit, ending: Ending, forward: impl FnOnce() -> Status) -> Status {
    let Some(driver) = driver::loaded() else {
        return forward();
    };
    let argument = visit.call.argument(0);
    let device = match visit.call.entry.family {
        Family::Runtime => driver.current_device().unwrap_or(0),
        _ => argument as i32,
    };
    let raw = match ending {
        Ending::Green => return after(forward(), Context::forget_green),
        // This is how a static runtime whose exit handler went unrecognized shuts CUDA down.
        Ending::Release if exit::is_keeping_cuda_alive() => return SUCCESS,
        Ending::Destroy => Some(argument),
        Ending::Reset | Ending::Release => driver.primary_context(device),
    };
    let Some(context) = raw.and_then(Context::known) else {
        return forward();
    };
    if ending != Ending::Release {
        handle::look_for_growth_in_the_end();
        handle::release_spares(&context);
    }
    after(forward(), || {
        if ending != Ending::Release || !driver.is_primary_context_active(device) {
            context.end(visit.origin().traced());
        }
    })
}
