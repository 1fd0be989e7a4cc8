//! The lock, the passes and the lanes of one handle under shuttle's schedules. Shuttle fails a
//! test that deadlocks, as one with a lost wake-up does; the model of cuBLAS checks every call.

use shuttle::rand::{Rng, thread_rng};
use shuttle::sync::{Barrier, Mutex};
use shuttle::thread::scope;

use super::caller::{Caller, Handle};
use super::library::BAD_WORD;
use crate::guard::sharing::{Evidence, Value, Values};
use crate::guard::sync::model::explore;
use crate::table::Setting::{self, PointerMode, SmCountTarget, Stream, Workspace};
use crate::vendor::SUCCESS;

fn below(limit: usize) -> usize {
    thread_rng().gen_range(0..limit)
}

fn on_threads(count: usize, body: impl Fn(usize) + Sync) {
    scope(|scope| {
        for number in 0..count {
            let body = &body;
            scope.spawn(move || body(number));
        }
    });
}

/// With one to three lanes, which sometimes can't be made.
fn any_handle() -> Handle {
    Handle {
        has_room: || below(4) > 0,
        ..Handle::new(1 + below(3))
    }
}

fn prove_race(handle: &Handle, setting: Setting) {
    let (mut alice, mut bob) = (handle.caller(), handle.caller());
    alice.compute_with(None, || assert_eq!(bob.set(setting, 7), Some(SUCCESS)));
    assert_eq!(bob.evidence, Some(Evidence::Proven));
}

/// Until the handle is closed. Whatever the others do, each call is ordered in the thread's stream.
fn make_any_calls(mut caller: Caller, steps: usize) -> Option<()> {
    let mut own_stream = None;
    for _ in 0..steps {
        match below(10) {
            0 | 1 => _ = caller.set(Stream, *own_stream.insert(below(3)))?,
            2 => _ = caller.set(Stream, *own_stream.get_or_insert(0))?,
            3 => _ = caller.set([PointerMode, Workspace][below(2)], below(2))?,
            4 => _ = caller.get(Stream)?,
            5 => caller.compute_with(Some((PointerMode, below(2))), || ())?,
            _ => {
                caller.compute()?;
                let plan = &caller.member.plan;
                let served = plan.rival.map_or(caller.ran_with[Stream], |own| own.stream);
                assert!(own_stream.is_none_or(|own| own == served.word));
            }
        }
    }
    Some(())
}

#[test]
fn any_calls_run_as_planned_and_leave_no_lane_behind() {
    explore(|| {
        let handle = any_handle();
        on_threads(4, |number| match number {
            0 => handle.release_idle_lanes(),
            _ => make_any_calls(handle.caller(), 6).unwrap(),
        });
        assert!(handle.destroy());
        assert_eq!(handle.library.alive(), 0);
    });
}

#[test]
fn one_of_two_destroys_wins_and_waits_for_the_calls_in_flight() {
    explore(|| {
        let (handle, winners) = (any_handle(), Mutex::new(0));
        on_threads(3, |number| {
            if number < 2 {
                make_any_calls(handle.caller(), below(5));
                let has_won = handle.destroy();
                *winners.lock().unwrap() += u32::from(has_won);
            } else {
                make_any_calls(handle.caller(), 8);
            }
        });
        assert_eq!(*winners.lock().unwrap(), 1);
        assert_eq!(handle.library.alive(), 0);
        assert_eq!(handle.caller().compute(), None);
    });
}

/// Enough calls on few lanes for sleepers to starve.
#[test]
fn after_a_proof_each_thread_gets_its_own_stream() {
    explore(|| {
        let most_lanes = 1 + below(2);
        let handle = Handle::new(most_lanes);
        prove_race(&handle, Stream);
        on_threads(4, |number| {
            let mut caller = handle.caller();
            caller.set(Stream, number);
            for _ in 0..8 {
                caller.compute().unwrap();
                assert_eq!(caller.ran_with[Stream].word, number);
            }
            assert_eq!(caller.get(Stream), Some(number));
        });
        assert!(handle.library.created() <= most_lanes);
    });
}

#[test]
fn a_lock_from_choice_to_call_leaves_no_evidence_and_needs_no_lane() {
    explore(|| {
        let (handle, lock) = (Handle::new(3), Mutex::new(()));
        on_threads(3, |number| {
            let mut caller = handle.caller();
            for _ in 0..3 {
                let _held = lock.lock().unwrap();
                caller.set(Stream, number);
                caller.compute().unwrap();
                assert_eq!(caller.ran_with[Stream].word, number);
            }
            assert_eq!(caller.evidence, None);
        });
        assert_eq!(handle.library.created(), 1);
    });
}

#[test]
fn calls_that_agree_run_at_once_and_leave_no_evidence() {
    explore(|| {
        let (handle, all_inside) = (Handle::new(1), Barrier::new(3));
        handle.caller().set(Stream, 1);
        on_threads(3, |_| {
            let mut caller = handle.caller();
            for _ in 0..2 {
                caller.set(Stream, 1);
                caller.compute_with(None, || _ = all_inside.wait());
            }
            assert_eq!(caller.evidence, None);
        });
    });
}

/// The call may be waiting for the device, and the device for the setter's thread.
#[test]
fn setters_and_getters_never_wait_for_a_call() {
    explore(|| {
        let (handle, meeting) = (any_handle(), Barrier::new(2));
        on_threads(3, |number| {
            let mut caller = handle.caller();
            match number {
                0 => caller.compute_with(None, || (0..2).for_each(|_| _ = meeting.wait())),
                1 => {
                    meeting.wait();
                    caller.set(SmCountTarget, 2);
                    assert_eq!(caller.get(SmCountTarget), Some(2));
                    meeting.wait();
                    caller.compute()
                }
                _ => make_any_calls(caller, 4),
            }
            .unwrap();
        });
    });
}

#[test]
fn a_bad_value_is_refused_under_a_call_and_changes_nothing() {
    explore(|| {
        let handle = Handle::new(3);
        on_threads(2, |_| {
            let mut caller = handle.caller();
            caller.compute().unwrap();
            assert_ne!(caller.set(SmCountTarget, BAD_WORD), Some(SUCCESS));
            caller.compute().unwrap();
            assert_eq!(caller.get(SmCountTarget), Some(0));
        });
    });
}

/// The other thread may arrive between the two setters, or during either.
#[test]
fn a_thread_that_joins_a_loop_of_errands_finds_the_workspace_as_it_is() {
    explore(|| {
        let handle = any_handle();
        let mut first = handle.caller();
        let mut round = move || {
            first.set(Stream, 1)?;
            if below(4) > 0 {
                first.set(Workspace, 1)?;
            }
            first.compute()
        };
        (0..3).for_each(|_| round().unwrap());
        scope(|scope| {
            scope.spawn(|| (0..3).for_each(|_| _ = round()));
            make_any_calls(handle.caller(), 3).unwrap();
            assert!(handle.destroy());
        });
    });
}

/// Few values, so that most calls are errands; or more than a repertoire holds.
#[test]
fn a_lone_thread_and_its_successor_get_the_last_values_written() {
    explore(|| {
        let (handle, words) = (Handle::new(1), [2, 90][below(2)]);
        let last = Mutex::new(Values::default());
        on_threads(2, |_| {
            let (mut caller, mut last) = (handle.caller(), last.lock().unwrap());
            if words > 2 {
                for word in 0..below(2 * 16) {
                    caller.set(PointerMode, word);
                    last.set(PointerMode, Value::plain(word));
                }
            }
            for _ in 0..30 {
                let setting = [Stream, Workspace, PointerMode][below(3)];
                match below(5) {
                    0 => assert_eq!(caller.get(Stream), Some(last[Stream].word)),
                    1 => caller
                        .compute_with(Some((PointerMode, below(2))), || ())
                        .unwrap(),
                    2 => {
                        caller.compute().unwrap();
                        assert_eq!(caller.ran_with, *last);
                    }
                    _ => {
                        let word = below(words);
                        caller.set(setting, word);
                        last.set(setting, Value::plain(word));
                    }
                }
            }
        });
    });
}

#[test]
fn seated_threads_get_a_change_to_a_shared_setting_and_leave_their_last_write_to_a_newcomer() {
    explore(|| {
        let (handle, meeting) = (any_handle(), Barrier::new(3));
        prove_race(&handle, Stream);
        on_threads(3, |number| {
            let mut caller = handle.caller();
            for round in 0..3 {
                for _ in 0..2 {
                    caller.set(Stream, number);
                    caller.compute().unwrap();
                    assert_eq!(caller.ran_with[Stream].word, number);
                    assert_eq!(caller.ran_with[SmCountTarget].word, round);
                }
                meeting.wait();
                if number == 0 {
                    caller.set(Stream, number);
                    assert_eq!(handle.caller().get(Stream), Some(number));
                    caller.set(SmCountTarget, round + 1);
                }
                meeting.wait();
            }
        });
        assert!(handle.destroy());
    });
}

#[test]
fn racing_threads_make_any_calls_while_the_handle_is_destroyed() {
    explore(|| {
        let handle = any_handle();
        prove_race(&handle, Stream);
        on_threads(4, |number| {
            make_any_calls(handle.caller(), 10);
            if number == 0 {
                handle.release_idle_lanes();
                assert!(handle.destroy());
            }
        });
        assert_eq!(handle.library.alive(), 0);
    });
}
