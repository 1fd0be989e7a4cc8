//! The findings `handle-race` and `handle-handover`.

use super::record::Handle;
use crate::guard::sharing::{Conflict, Evidence};
use crate::guard::thread::Visit;
use crate::report::{self, Details, Rule, Severity};
use crate::table::{Role, Setting};

const OWN_SETTINGS: &str = "gives each thread the setting that it chose";

/// The visiting setter changed `setting` while another thread was computing.
#[cold]
pub fn report_overlap(visit: Visit, handle: &Handle, setting: Setting) {
    visit.raise(Rule::HandleRace, Severity::Error, || {
        let label = setting.label();
        Details::new(format!("the {label} of cuBLAS handle {:#x} was changed while another thread was computing with it", handle.address))
            .with(visit.origin().does(format!("changed the {label}")))
            .with(visit.thread.presence.other_compute(handle.address).map(|call| call.did("was computing")))
            .repaired(OWN_SETTINGS)
    });
}

/// The visiting compute call or getter met two threads' different writes.
#[cold]
pub fn report_conflict(
    visit: Visit,
    handle: &Handle,
    Conflict {
        setting,
        evidence,
        earlier,
        later,
    }: Conflict,
) {
    let both_readings = match setting {
        Setting::Stream => "orders each call in both streams",
        Setting::PointerMode => "goes by where the scalars are",
        Setting::MathMode => {
            "keeps a thread's own choice where that is the more exact and still pending"
        }
        _ => "keeps a thread's own choice while that is pending",
    };
    let (rule, severity, site, deed, outcome) = match evidence {
        Evidence::Proven => (
            Rule::HandleRace,
            Severity::Error,
            later.site,
            "was set by two threads at once",
            OWN_SETTINGS,
        ),
        Evidence::Suspected => (
            Rule::HandleRace,
            Severity::Warning,
            visit.call.site(),
            "keeps being replaced by another thread's",
            both_readings,
        ),
        Evidence::Handover => (
            Rule::HandleHandover,
            Severity::Note,
            visit.call.site(),
            "was replaced by another thread's",
            both_readings,
        ),
    };
    report::raise(rule, severity, site, || {
        let label = setting.label();
        let what = if visit.call.entry.role == Role::Compute {
            "computed"
        } else {
            "asked for it"
        };
        Details::new(format!(
            "the {label} of cuBLAS handle {:#x} {deed}",
            handle.address
        ))
        .with(visit.origin().does(what))
        .with(earlier.did(format!("had set the {label}")))
        .with(later.did(format!("then set another {label}")))
        .repaired(outcome)
    });
}
