//! Setters and getters.

use super::races;
use super::record::Handle;
use super::views::View;
use crate::guard::order::now;
use crate::guard::sharing::{Answer, Errand, Member, OnErrand, Value, Write};
use crate::guard::thread::Visit;
use crate::guard::thread::shortcuts::Duty;
use crate::table::Setting;
use crate::vendor::{SUCCESS, Status, after};

#[inline(always)]
pub fn set(visit: Visit, view: &mut View, setting: Setting, era: u64) -> Option<Status> {
    let word = visit.call.argument(1);
    let value = match setting {
        Setting::Stream => view.stream_value(visit, word),
        Setting::Workspace => Value {
            word,
            detail: visit.call.argument(2),
        },
        _ if setting.is_pointer() => Value::plain(word),
        _ => Value::plain(word as u32 as usize),
    };
    let View { handle, member, .. } = view;
    let write = Write {
        setting,
        value,
        origin: visit.origin(),
        time: now(),
    };
    if handle.shared.repeat_in_race(member, &write) {
        return Some(SUCCESS);
    }
    if let Some(on_errand) = handle.shared.repeat(member, &write) {
        return Some(run_errand(visit, handle, member, on_errand, era));
    }
    let (status, proven) = handle.shared.set(
        member,
        write,
        |real| handle.forward(visit, real),
        || handle.make_lane(),
    )?;
    if let Some(setting) = proven {
        races::report_overlap(visit, handle, setting);
    }
    Some(status)
}

#[inline(never)]
fn run_errand(
    visit: Visit,
    handle: &Handle,
    member: &Member,
    on_errand: OnErrand,
    era: u64,
) -> Status {
    let errand = on_errand.errand;
    let status = handle.forward(visit, handle.shared.primary);
    drop(on_errand);
    let deciding = if matches!(errand, Errand::Read(_)) {
        0
    } else {
        u32::MAX
    };
    after(status, || {
        handle.offer_shortcut(visit, era, || {
            let duty = Duty::Errand(handle.shared.clone(), member.ticket(), errand);
            Some((visit.call.pattern(handle.library, deciding)?, duty))
        });
    })
}

#[inline(always)]
pub fn get(visit: Visit, view: &mut View, setting: Setting, era: u64) -> Option<Status> {
    let View { handle, member, .. } = view;
    if visit.call.argument(1) == 0 {
        return handle.shared.while_open(|real| handle.forward(visit, real));
    }
    if let Some(on_errand) = handle.shared.read(member, setting) {
        return Some(run_errand(visit, handle, member, on_errand, era));
    }
    let (answer, conflict) = handle
        .shared
        .get(member, setting, |real| handle.forward(visit, real))?;
    if let Some(conflict) = conflict {
        races::report_conflict(visit, handle, conflict);
    }
    match answer {
        Answer::Forwarded(status) => return Some(status),
        Answer::Own(value) if setting.is_pointer() => visit.call.set_output(1, value.word),
        Answer::Own(value) => visit.call.set_output(1, value.word as u32),
    }
    Some(SUCCESS)
}
