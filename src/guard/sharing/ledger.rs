//! The last value written to each setting, each thread's own choice, and which of the two a call
//! gets. `docs/sharing.md` gives the rules in words.

use std::sync::Arc;

use super::choices::{Choice, Choices, Write};
use super::fates::{Fates, Mark, bit};
use super::values::{Value, Values};
use super::verdict::{Conflict, Evidence, Plan, Rival, Verdict};
use crate::report::Origin;
use crate::table::Setting;
use crate::vendor::blas::exactness;

const SETTINGS: usize = Setting::ALL.len();

/// This many signs of a race, and it is suspected.
const SUSPICIOUS: u8 = 3;

struct LastWrite {
    origin: Origin,
    fates: Arc<Fates>,
    /// Which of the handle's writes it was.
    number: u64,
}

impl LastWrite {
    fn origin(&self, setting: Setting) -> Origin {
        self.fates.latest_origin(setting, self.origin)
    }
}

/// What a setter knows of other threads' calls during its own.
#[derive(Clone, Copy)]
pub struct Overlap {
    pub with_compute: bool,
    /// How many writes the handle had seen when the setter began.
    pub writes_before: u64,
}

pub struct Ledger {
    pub values: Values,
    pub writes: u64,
    last: [Option<LastWrite>; SETTINGS],
    /// A bit for each setting with a proven race.
    pub raced: u32,
    signs: [u8; SETTINGS],
    threads: u32,
    /// The math mode for a thread that never chose one, once threads race over it.
    calm_math_mode: Value,
    /// Proof from two setters, kept until there is a call to name with them.
    untold: Option<Conflict>,
    /// The latest conflict that a compute call met, and how many such calls are in flight.
    dissent: Option<Conflict>,
    dissenters: u32,
}

impl Ledger {
    pub fn new(values: Values) -> Self {
        Ledger {
            calm_math_mode: values[Setting::MathMode],
            values,
            writes: 0,
            last: Default::default(),
            raced: 0,
            signs: [0; SETTINGS],
            threads: 0,
            untold: None,
            dissent: None,
            dissenters: 0,
        }
    }

    pub fn has_one_thread(&self) -> bool {
        self.threads == 1
    }

    pub fn has_race(&self) -> bool {
        self.raced != 0
    }

    pub fn is_raced(&self, setting: Setting) -> bool {
        self.raced & bit(setting) != 0
    }

    fn is_suspected(&self, setting: Setting) -> bool {
        self.signs[setting as usize] >= SUSPICIOUS
    }

    fn join(&mut self, choices: &mut Choices) {
        if !std::mem::replace(&mut choices.has_joined, true) {
            self.threads = self.threads.saturating_add(1);
            // What the handle was configured with before it was shared.
            if self.threads <= 2 {
                self.calm_math_mode = self.values[Setting::MathMode];
            }
        }
    }

    fn mark_raced(&mut self, setting: Setting) {
        if setting == Setting::MathMode && !self.is_raced(setting) {
            let current = self.values[setting];
            let was_handed_over = self.last[setting as usize]
                .as_ref()
                .is_some_and(|last| last.fates.has(setting, Mark::Taken));
            if was_handed_over && exactness(current.word) > exactness(self.calm_math_mode.word) {
                self.calm_math_mode = current;
            }
        }
        self.raced |= bit(setting);
        // A workspace is chosen for a stream.
        if setting == Setting::Stream {
            self.raced |= bit(Setting::Workspace);
        }
    }

    /// Records a successful setter. Returns the setting that it changed under a compute call.
    #[inline]
    pub fn write(
        &mut self,
        choices: &mut Choices,
        write: Write,
        overlap: Overlap,
    ) -> Option<Setting> {
        let Write {
            setting,
            value,
            origin,
            ..
        } = write;
        self.join(choices);
        self.writes += 1;
        let displaced = self.values[setting];
        let mut changed = (displaced != value).then_some(setting);
        if setting == Setting::Stream {
            changed = changed.or(
                (self.values[Setting::Workspace] != Value::LIBRARY_WORKSPACE)
                    .then_some(Setting::Workspace),
            );
        }
        if let Some(changed) = changed {
            self.look_for_proof(changed, origin, overlap);
        }
        self.values.set(setting, value);
        let is_restore = choices.choose(&write, Some(displaced));
        // A thread that was in the middle of a switch when the race began had a calmer mode before.
        if setting == Setting::MathMode
            && is_restore
            && exactness(value.word) > exactness(self.calm_math_mode.word)
        {
            self.calm_math_mode = value;
        }
        let is_raced = self.is_raced(setting);
        match &mut self.last[setting as usize] {
            // Who wrote last no longer matters, and noting it would bounce between cores.
            _ if is_raced => {}
            Some(last) if Arc::ptr_eq(&last.fates, &choices.fates) => last.number = self.writes,
            last => {
                *last = Some(LastWrite {
                    origin,
                    fates: choices.fates.clone(),
                    number: self.writes,
                })
            }
        }
        changed.filter(|_| overlap.with_compute)
    }

    fn look_for_proof(&mut self, setting: Setting, origin: Origin, overlap: Overlap) {
        if overlap.with_compute {
            self.mark_raced(setting);
        } else if let Some(last) = &self.last[setting as usize]
            && last.number > overlap.writes_before
            && !self.is_raced(setting)
        {
            self.untold = Some(Conflict {
                setting,
                evidence: Evidence::Proven,
                earlier: last.origin(setting),
                later: origin,
            });
            self.mark_raced(setting);
        }
    }

    /// Whether no other thread has written `setting` since this one did.
    pub fn is_own(&self, setting: Setting, choices: &Choices) -> bool {
        self.last[setting as usize]
            .as_ref()
            .is_none_or(|last| Arc::ptr_eq(&last.fates, &choices.fates))
    }

    /// Drops a choice of stream that it would be unsafe to order a call in.
    pub fn forget_stream(&self, choices: &mut Choices) {
        let is_overwritten = choices
            .get(Setting::Stream)
            .is_some_and(|choice| choice.value != self.values[Setting::Stream]);
        if is_overwritten && !self.is_raced(Setting::Stream) {
            choices.forget(Setting::Stream);
            choices.forget(Setting::Workspace);
        }
    }

    /// For a setting with a proven race.
    fn own_or_fallback(&self, choices: &Choices, setting: Setting) -> Value {
        match choices.value(setting) {
            Some(own) => own,
            None if setting == Setting::MathMode => self.calm_math_mode,
            None => self.values[setting],
        }
    }

    /// The write that replaced `choice` with another value.
    fn overwriter(&self, choice: &Choice) -> Option<&LastWrite> {
        self.last[choice.setting as usize]
            .as_ref()
            .filter(|_| self.values[choice.setting] != choice.value)
    }

    /// Counts one more sign of a race if there is one, and describes the disagreement.
    fn weigh(
        &mut self,
        setting: Setting,
        earlier: Origin,
        later: Origin,
        is_sign: bool,
    ) -> Conflict {
        let signs = &mut self.signs[setting as usize];
        *signs = signs.saturating_add(is_sign.into());
        let evidence = if is_sign && self.is_suspected(setting) {
            Evidence::Suspected
        } else {
            Evidence::Handover
        };
        Conflict {
            setting,
            evidence,
            earlier,
            later,
        }
    }

    /// Whether the thread gets its own choice, where both cannot be served and nothing is proven.
    fn prefers(&self, choice: &Choice, is_pending: bool) -> bool {
        let (setting, own, last) = (
            choice.setting,
            choice.value.word,
            self.values[choice.setting].word,
        );
        let is_safer = match setting {
            Setting::MathMode => exactness(own) > exactness(last),
            // Zero forbids atomics, which keeps results reproducible.
            Setting::AtomicsMode => own == 0,
            _ => true,
        };
        is_safer && (is_pending || self.is_suspected(setting))
    }

    pub fn end_dissent(&mut self) {
        self.dissenters -= 1;
    }

    /// The thread that made the last choice computes while one that it overruled still does.
    fn weigh_dissent(&mut self, choices: &Choices) -> Option<Conflict> {
        let dissent = self
            .dissent
            .filter(|dissent| self.dissenters > 0 && !self.is_raced(dissent.setting))?;
        let own = choices
            .get(dissent.setting)
            .filter(|own| own.value == self.values[own.setting])?;
        let later = choices.fates.latest_origin(own.setting, own.origin);
        Some(self.weigh(dissent.setting, dissent.earlier, later, true))
            .filter(|conflict| conflict.evidence > Evidence::Handover)
    }

    /// Decides a compute call's settings.
    pub fn plan(
        &mut self,
        choices: &mut Choices,
        are_others_computing: bool,
        plan: &mut Plan,
    ) -> Verdict {
        self.join(choices);
        plan.values.clone_from(&self.values);
        plan.rival = None;
        plan.is_pointer_mode_disputed = self.is_raced(Setting::PointerMode);
        let mut gravest = self.untold.take().or_else(|| self.weigh_dissent(choices));
        let (mut is_in_agreement, mut is_dissenting) = (self.dissenters == 0, false);
        let mut has_chosen_all = true;

        let own_workspace = choices
            .value(Setting::Workspace)
            .unwrap_or(Value::LIBRARY_WORKSPACE);
        for choice in &mut choices.made {
            let setting = choice.setting;
            let Some(last) = self.overwriter(choice).filter(|_| !self.is_raced(setting)) else {
                continue;
            };
            is_in_agreement = false;
            // Either workspace gives the right result, and `workspace-race` guards their use.
            if setting == Setting::Workspace {
                continue;
            }
            let is_pending =
                choices.fates.is_pending(setting) && !last.fates.was_left_for_others(setting);
            choice.was_cut_short |= is_pending;
            // A write that its own thread never computes under is configuration for all.
            let is_contested = choice.was_cut_short || !last.fates.is_unused(setting);
            let conflict = self.weigh(
                setting,
                choices.fates.latest_origin(setting, choice.origin),
                last.origin(setting),
                is_pending || (are_others_computing && is_contested),
            );
            (self.dissent, is_dissenting) = (Some(conflict), true);
            if gravest.is_none_or(|gravest| conflict.evidence > gravest.evidence) {
                gravest = Some(conflict);
            }
            plan.is_pointer_mode_disputed |= setting == Setting::PointerMode;
            let is_preferred = self.prefers(choice, is_pending);
            if setting == Setting::Stream {
                let is_suspected = self.is_suspected(setting);
                plan.rival = Some(Rival {
                    stream: choice.value,
                    workspace: own_workspace,
                    is_preferred,
                    is_suspected,
                });
            } else if is_preferred {
                plan.values[setting] = choice.value;
            }
        }

        for setting in Setting::ALL {
            if self.is_raced(setting) {
                plan.values[setting] = self.own_or_fallback(choices, setting);
                has_chosen_all &= choices.value(setting).is_some();
            } else if let Some(last) = &self.last[setting as usize]
                && last.fates.is_pending(setting)
            {
                if !choices.fates.is_pending(setting) {
                    last.fates.mark(setting, Mark::Taken);
                } else if !Arc::ptr_eq(&last.fates, &choices.fates) {
                    // The thread's next call takes that choice, and so must come through here.
                    is_in_agreement = false;
                }
            }
        }
        choices.fates.mark_used();
        self.dissenters += u32::from(is_dissenting);
        Verdict {
            conflict: gravest,
            is_in_agreement: is_in_agreement && !self.has_race(),
            is_steady: is_in_agreement && self.has_race() && has_chosen_all,
            is_dissenting,
        }
    }

    /// Decides what a getter answers.
    pub fn read(&mut self, choices: &mut Choices, setting: Setting) -> (Value, Option<Conflict>) {
        self.join(choices);

        let fates = &choices.fates;
        fates.mark(setting, Mark::Checked);
        if self.is_raced(setting) {
            return (self.own_or_fallback(choices, setting), self.untold.take());
        }
        let is_pending = fates.is_pending(setting) && !fates.has(setting, Mark::Shown);
        if let Some(last) = self.last[setting as usize].as_ref().filter(|_| !is_pending) {
            last.fates.mark(setting, Mark::Shown);
        }
        let Some((choice, last)) = choices
            .get(setting)
            .and_then(|choice| Some((choice, self.overwriter(choice)?)))
        else {
            return (self.values[setting], None);
        };
        let is_pending = is_pending && !last.fates.was_left_for_others(setting);
        let earlier = fates.latest_origin(setting, choice.origin);
        let conflict = self.weigh(setting, earlier, last.origin(setting), is_pending);
        // Asking again is no further sign.
        fates.mark(setting, Mark::Shown);
        let gets_own = self.is_suspected(setting) || self.prefers(choice, is_pending);
        (
            if gets_own {
                choice.value
            } else {
                self.values[setting]
            },
            Some(conflict),
        )
    }
}
