//! Which value a call gets, and what counts as a race, for orders of calls that a program can't force.

use cudarc::cublas::sys::cublasMath_t::*;

use super::write;
use crate::guard::sharing::choices::Choices;
use crate::guard::sharing::ledger::{Ledger, Overlap};
use crate::guard::sharing::verdict::Plan;
use crate::guard::sharing::{Evidence, Value, Values};
use crate::table::Setting::{self, AtomicsMode, MathMode, SmCountTarget, Stream, Workspace};

const DEFAULT: usize = CUBLAS_DEFAULT_MATH as usize;
const PEDANTIC: usize = CUBLAS_PEDANTIC_MATH as usize;
const TF32: usize = CUBLAS_TF32_TENSOR_OP_MATH as usize;

const ALICE: usize = 0;
const BOB: usize = 1;
const CAROL: usize = 2;

struct Scene {
    ledger: Ledger,
    threads: [Choices; 3],
    /// The gravest so far.
    evidence: Option<Evidence>,
    /// After the latest call, its thread could go on without asking the ledger.
    is_in_agreement: bool,
}

impl Scene {
    fn new() -> Self {
        Scene {
            ledger: Ledger::new(Values::default()),
            threads: Default::default(),
            evidence: None,
            is_in_agreement: false,
        }
    }

    /// Alice chooses, and Bob does before she has computed.
    fn overruled(setting: Setting, alices: usize, bobs: usize) -> Self {
        let mut scene = Scene::new();
        scene.set(ALICE, setting, alices);
        scene.set(BOB, setting, bobs);
        scene
    }

    fn set_with(&mut self, thread: usize, setting: Setting, word: usize, overlap: Overlap) {
        let choices = &mut self.threads[thread];
        let proven = self.ledger.write(choices, write(setting, word), overlap);
        self.evidence = self.evidence.max(proven.map(|_| Evidence::Proven));
    }

    fn overlap(&self, with_compute: bool) -> Overlap {
        Overlap {
            with_compute,
            writes_before: self.ledger.writes,
        }
    }

    fn set(&mut self, thread: usize, setting: Setting, word: usize) {
        self.set_with(thread, setting, word, self.overlap(false));
    }

    fn set_during_a_call(&mut self, thread: usize, setting: Setting, word: usize) {
        self.set_with(thread, setting, word, self.overlap(true));
    }

    fn plan(&mut self, thread: usize, are_others_computing: bool) -> Plan {
        let mut plan = Plan {
            values: Values::default(),
            rival: None,
            is_pointer_mode_disputed: false,
        };
        let choices = &mut self.threads[thread];
        let verdict = self.ledger.plan(choices, are_others_computing, &mut plan);
        self.is_in_agreement = verdict.is_in_agreement;
        if verdict.is_dissenting {
            self.ledger.end_dissent();
        }
        self.evidence = self.evidence.max(verdict.conflict.map(|met| met.evidence));
        plan
    }

    fn compute(&mut self, thread: usize, setting: Setting) -> usize {
        self.plan(thread, false).values[setting].word
    }

    fn get(&mut self, thread: usize, setting: Setting) -> usize {
        let (value, conflict) = self.ledger.read(&mut self.threads[thread], setting);
        self.evidence = self.evidence.max(conflict.map(|met| met.evidence));
        value.word
    }

    fn end(&mut self, thread: usize) {
        self.threads[thread] = Choices::default();
    }
}

#[test]
fn a_choice_wins_only_while_it_is_pending() {
    let mut scene = Scene::overruled(SmCountTarget, 1, 2);
    assert_eq!(scene.compute(ALICE, SmCountTarget), 1);
    assert_eq!(scene.compute(ALICE, SmCountTarget), 2);
    assert_eq!(scene.evidence, Some(Evidence::Handover));
}

#[test]
fn a_pending_mode_wins_only_if_it_is_the_safer() {
    for (setting, safer, other) in [
        (MathMode, DEFAULT, TF32),
        (MathMode, PEDANTIC, DEFAULT),
        (AtomicsMode, 0, 1),
    ] {
        for (own, last) in [(safer, other), (other, safer)] {
            let mut scene = Scene::overruled(setting, own, last);
            assert_eq!(scene.compute(ALICE, setting), safer);
        }
    }
}

#[test]
fn a_choice_that_another_thread_computed_under_is_no_longer_pending() {
    let mut scene = Scene::new();
    scene.set(ALICE, SmCountTarget, 1);
    assert_eq!(scene.compute(CAROL, SmCountTarget), 1);
    scene.set(BOB, SmCountTarget, 2);
    assert_eq!(scene.compute(ALICE, SmCountTarget), 2);
}

#[test]
fn a_thread_keeps_asking_until_it_has_taken_anothers_equal_choice() {
    let mut scene = Scene::overruled(SmCountTarget, 1, 1);
    for expected in [false, true] {
        scene.compute(ALICE, SmCountTarget);
        assert_eq!(scene.is_in_agreement, expected);
    }
    scene.set(ALICE, SmCountTarget, 2);
    assert_eq!(scene.compute(BOB, SmCountTarget), 2);
}

#[test]
fn a_thread_that_ends_without_looking_at_its_choice_left_it_for_others() {
    for (does_bob_look, expected) in [(false, 2), (true, 1)] {
        let mut scene = Scene::overruled(SmCountTarget, 1, 2);
        if does_bob_look {
            scene.get(BOB, SmCountTarget);
        }
        scene.end(BOB);
        assert_eq!(scene.compute(ALICE, SmCountTarget), expected);
    }
}

#[test]
fn the_third_pending_choice_to_be_replaced_raises_suspicion() {
    let mut scene = Scene::new();
    for expected in [Evidence::Handover, Evidence::Handover, Evidence::Suspected] {
        scene.set(ALICE, Stream, 1);
        scene.set(BOB, Stream, 2);
        let rival = scene.plan(ALICE, false).rival.unwrap();
        assert!(rival.is_preferred && rival.stream.word == 1);
        assert_eq!(scene.evidence, Some(expected));
    }
}

#[test]
fn asking_again_is_no_further_sign() {
    let mut scene = Scene::overruled(Stream, 1, 2);
    let answers = [(); 4].map(|()| scene.get(ALICE, Stream));
    assert_eq!(answers, [1, 2, 2, 2]);
    assert_eq!(scene.evidence, Some(Evidence::Handover));
}

#[test]
fn putting_a_value_back_is_no_wish_to_read_it() {
    let mut scene = Scene::new();
    scene.set(ALICE, Stream, 1);
    scene.set(ALICE, Stream, 0);
    scene.set(BOB, Stream, 2);
    assert_eq!(scene.get(ALICE, Stream), 2);
}

#[test]
fn calls_at_once_are_signs_only_if_the_last_writer_uses_its_choice() {
    for (does_bob_compute, expected) in [(false, Evidence::Handover), (true, Evidence::Suspected)] {
        let mut scene = Scene::new();
        scene.set(ALICE, Stream, 1);
        scene.compute(ALICE, Stream);
        scene.set(BOB, Stream, 2);
        if does_bob_compute {
            scene.compute(BOB, Stream);
        }
        for _ in 0..3 {
            scene.plan(ALICE, true);
        }
        assert_eq!(scene.evidence, Some(expected));
    }
}

#[test]
fn two_setters_at_once_prove_a_race_only_with_different_values() {
    for (bobs, expected) in [(1, None), (2, Some(Evidence::Proven))] {
        let mut scene = Scene::new();
        let at_bobs_start = scene.overlap(false);
        scene.set(ALICE, Stream, 1);
        scene.set_with(BOB, Stream, bobs, at_bobs_start);
        assert_eq!(scene.evidence, None, "it waits for a call to name");
        assert_eq!(scene.compute(ALICE, Stream), 1);
        assert_eq!(scene.evidence, expected);
    }
}

#[test]
fn setters_of_different_settings_at_once_prove_nothing() {
    let mut scene = Scene::new();
    scene.set(ALICE, Stream, 1);
    let at_bobs_start = scene.overlap(false);
    scene.set(ALICE, MathMode, TF32);
    scene.set_with(BOB, Stream, 2, at_bobs_start);
    assert!(!scene.ledger.has_race());
}

#[test]
fn a_proof_concerns_only_its_own_setting() {
    let mut scene = Scene::overruled(SmCountTarget, 1, 2);
    scene.compute(ALICE, SmCountTarget);
    scene.set_during_a_call(BOB, Stream, 2);
    assert_eq!(scene.evidence, Some(Evidence::Proven));
    assert_eq!(scene.compute(ALICE, SmCountTarget), 2);
}

#[test]
fn a_newcomer_to_a_race_gets_the_last_stream_but_the_math_mode_from_before() {
    let mut scene = Scene::new();
    scene.set(ALICE, MathMode, PEDANTIC);
    scene.set_during_a_call(BOB, MathMode, TF32);
    scene.set_during_a_call(BOB, Stream, 2);
    assert_eq!(scene.compute(CAROL, Stream), 2);
    assert_eq!(scene.compute(CAROL, MathMode), PEDANTIC);
}

#[test]
fn in_a_race_a_stream_takes_away_only_its_own_threads_workspace() {
    let mut scene = Scene::new();
    scene.set(ALICE, Workspace, 8);
    scene.set(BOB, Workspace, 16);
    scene.set_during_a_call(BOB, Stream, 2);
    assert_eq!(scene.compute(ALICE, Workspace), 8);
    let bobs = scene.plan(BOB, false).values[Workspace];
    assert_eq!(bobs, Value::LIBRARY_WORKSPACE);
}

#[test]
fn a_stale_stream_is_forgotten_unless_the_race_is_proven() {
    for (is_proven, expected) in [(false, 2), (true, 1)] {
        let mut scene = Scene::new();
        scene.set(ALICE, Stream, 1);
        scene.set_with(BOB, Stream, 2, scene.overlap(is_proven));
        scene.ledger.forget_stream(&mut scene.threads[ALICE]);
        let plan = scene.plan(ALICE, false);
        assert!(plan.rival.is_none());
        assert_eq!(plan.values[Stream].word, expected);
    }
}
