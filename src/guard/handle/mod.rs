//! cuBLAS calls. Imports run downwards through this list.

// The steps of a call.
mod compute;
mod lifetime;
mod settings;

mod relief;
mod views;

// The rules.
mod alias;
mod growth;
mod placement;
mod races;
mod recycling;
mod scalars;
mod stream;
mod validity;
mod versions;
mod workspace;

// What they work on.
mod registry;
mod run;

mod record;

mod census;
mod regions;
mod scalar_cache;
mod spares;
mod twins;

mod room;

mod disposal;

pub use disposal::free_due;
pub use growth::look_for_growth_in_the_end;
pub use relief::{empty_recycled, give_memory_back, release_spares};
use views::View;
pub use views::Views;

use super::order::era;
use super::process::fork;
use super::thread::Visit;
use crate::table::{Entry, Role, Setting};
use crate::vendor::{Library, SUCCESS, Status, locate};

#[inline(always)]
pub fn intercept(visit: Visit, views: &Views) -> Status {
    match visit.call.entry.role {
        Role::Compute => compute(visit, views),
        Role::Set(setting) => set(visit, views, setting),
        _ => less_common(visit, views),
    }
}

// Each of the two common calls is one function, and all else out of line.
#[inline(never)]
fn compute(visit: Visit, views: &Views) -> Status {
    let era = era();
    views.with(visit, |view| {
        compute::compute(visit, view, &views.scalars, era)
    })
}

#[inline(never)]
fn set(visit: Visit, views: &Views, setting: Setting) -> Status {
    let era = era();
    views.with(visit, |view| settings::set(visit, view, setting, era))
}

#[inline(never)]
fn less_common(visit: Visit, views: &Views) -> Status {
    let era = era();
    match visit.call.entry.role {
        Role::Get(setting) => views.with(visit, |view| settings::get(visit, view, setting, era)),
        Role::Create => lifetime::create(visit),
        Role::Destroy => lifetime::destroy(visit),
        _ => views.with(visit, |View { handle, .. }| {
            handle.shared.while_open(|real| handle.forward(visit, real))
        }),
    }
}

/// A call from a callback that runs inside another call.
pub fn nested(visit: Visit) -> Status {
    let Visit { call, .. } = visit;
    if call.entry.role == Role::Create {
        let status = visit.forward();
        if status == SUCCESS {
            registry::forget(call.output(0));
        }
        return status;
    }
    let Some(handle) = registry::live(call.argument(0)) else {
        return visit.forward();
    };
    if call.entry.role == Role::Destroy {
        registry::forget(handle.address);
    }
    call.forward(handle.library)
}

/// What an undeclared function does to the handle is unknown, so from now on that handle is
/// neither copied nor recycled. Returns its library.
pub fn note_undeclared_call(address: usize) -> Option<&'static Library> {
    let handle = fork::has_started().then(|| registry::live(address))??;
    handle.mark_opaque();
    Some(handle.library)
}

/// Where an undeclared function is to go.
pub fn library_for_undeclared(
    entry: &Entry,
    address: usize,
    site: usize,
) -> Option<&'static Library> {
    note_undeclared_call(address).or_else(|| locate::for_site(entry, site))
}
