//! A token cuFFT: a library that the shim does not wrap, with plans that die at exit.

use sim_common::abi::Out;
use sim_common::error::{Code, Result, require, status_of};
use sim_common::os::Teardown;
use sim_common::{client, exports};
use std::sync::Mutex;

const INVALID_PLAN: Code = 1;
const ALLOC_FAILED: Code = 2;
const INTERNAL_ERROR: Code = 5;
const INVALID_SIZE: Code = 8;

/// Each plan's work area; plan 1 comes first.
static PLANS: Mutex<Vec<Option<usize>>> = Mutex::new(Vec::new());
static TEARDOWN: Teardown = Teardown::new(tear_down);

extern "C" fn tear_down() {
    TEARDOWN.finish();
}

fn until_exit(call: impl FnOnce() -> Result) -> Code {
    status_of(|| require(!TEARDOWN.is_done(), INTERNAL_ERROR).and_then(|()| call()))
}

exports! {
    via until_exit;
    fn cufftPlan1d(plan: Out<i32>, length: i32, _kind: i32, batches: i32) {
        require(length > 0 && batches > 0, INVALID_SIZE)?;
        let driver = client::bound().map_err(|_| INTERNAL_ERROR)?;
        TEARDOWN.register();
        let bytes = (length as usize * batches as usize).saturating_mul(8);
        let work_area = Out::receive(|area| driver.cuMemAlloc(area, bytes)).map_err(|_| ALLOC_FAILED)?;
        let mut plans = PLANS.lock().unwrap();
        plans.push(Some(work_area));
        plan.set(plans.len() as i32)
    }
    fn cufftDestroy(plan: i32) {
        let index = (plan as usize).wrapping_sub(1);
        let work_area = PLANS.lock().unwrap().get_mut(index).and_then(Option::take).ok_or(INVALID_PLAN)?;
        client::bound().and_then(|driver| driver.cuMemFree(work_area)).map_err(|_| INTERNAL_ERROR)
    }
}
