//! Fault injection.

use sim_common::error::{OUT_OF_MEMORY, Result};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::sync::{Condvar, Mutex};

static REMAINING: Mutex<BTreeMap<CString, i32>> = Mutex::new(BTreeMap::new());

pub fn fail_next(function: &CStr, count: i32) {
    REMAINING.lock().unwrap().insert(function.into(), count);
}

pub fn inject(function: &CStr) -> Result {
    match REMAINING.lock().unwrap().get_mut(function) {
        Some(count @ 1..) => {
            *count -= 1;
            Err(OUT_OF_MEMORY)
        }
        _ => Ok(()),
    }
}

/// The kernel whose next launch is to wait, and whether that has begun to.
static HELD: Mutex<Option<(CString, bool)>> = Mutex::new(None);
static RELEASED: Condvar = Condvar::new();

pub fn hold_next_launch(kernel: &CStr) {
    *HELD.lock().unwrap() = Some((kernel.into(), false));
    RELEASED.notify_all();
}

pub fn wait_if_held(kernel: &CStr) {
    let mut held = HELD.lock().unwrap();
    if let Some((name, is_waiting @ false)) = &mut *held
        && **name == *kernel
    {
        *is_waiting = true;
        drop(RELEASED.wait_while(held, |held| matches!(held, Some((_, true)))));
    }
}
