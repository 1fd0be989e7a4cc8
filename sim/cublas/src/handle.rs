//! Handles. Calls read their settings without a lock, which is what makes sharing one a race.

use crate::status::{ALLOC_FAILED, EXECUTION_FAILED, INTERNAL_ERROR, NOT_INITIALIZED};
use sim_common::abi::{Array, Out, Text};
use sim_common::client::{self, Driver};
use sim_common::error::{self, Result, require};
use sim_common::os::{self, Teardown};
use sim_common::version;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, AtomicUsize, Ordering::Relaxed};

const MEMORY_BYTES: usize = 64 << 20;
/// The handle's memory is cut into slots: the first for results, the others for scratch.
pub const SLOT_BYTES: usize = 1 << 20;
/// A live handle's tag is this plus the library's major version.
const TAG: u64 = 0x5afe_b1a5_0000_0000;

#[derive(Default)]
pub struct Handle {
    tag: AtomicU64,
    context_id: u64,
    memory: usize,
    results_issued: AtomicUsize,
    pub stream: AtomicUsize,
    pub workspace: AtomicUsize,
    pub workspace_bytes: AtomicUsize,
    pub pointer_mode: AtomicI32,
    pub math_mode: AtomicI32,
    pub atomics_mode: AtomicI32,
    pub sm_count_target: AtomicI32,
    pub emulation_strategy: AtomicI32,
    /// The stream value that owns each scratch slot, when scratch is keyed that way.
    pub scratch_owners: Mutex<Vec<usize>>,
}

static TEARDOWN: Teardown = Teardown::new(tear_down);

extern "C" fn tear_down() {
    TEARDOWN.finish();
}

/// The first `cublasCreate` overflows a small stack.
#[inline(never)]
fn use_much_stack() {
    std::hint::black_box(&mut [0u8; 200 << 10]);
}

/// A `cublasHandle_t` as the program passed it.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct RawHandle(*mut Handle);

// SAFETY: `Handle` is `Sync`.
unsafe impl Send for RawHandle {}

impl RawHandle {
    pub fn create() -> Result<Self> {
        static WARM: AtomicBool = AtomicBool::new(false);
        if !WARM.swap(true, Relaxed) {
            use_much_stack();
        }
        require(!TEARDOWN.is_done(), INTERNAL_ERROR)?;
        let handle = Handle::new().map_err(|code| match code {
            error::OUT_OF_MEMORY => ALLOC_FAILED,
            error::NOT_INITIALIZED => INTERNAL_ERROR,
            _ => NOT_INITIALIZED,
        })?;
        TEARDOWN.register();
        Ok(Self(Box::into_raw(Box::new(handle))))
    }

    /// Crashes on a wild or destroyed handle.
    pub fn get(&self) -> Result<&Handle> {
        // SAFETY: the C contract; a program that breaks it is meant to crash.
        let handle = unsafe { self.0.as_ref() }.ok_or(NOT_INITIALIZED)?;
        let major = handle.tag.load(Relaxed).wrapping_sub(TAG);
        if major > 99 {
            os::crash();
        }
        require(
            major == version::major() as u64 && !TEARDOWN.is_done(),
            INTERNAL_ERROR,
        )?;
        Ok(handle)
    }

    pub fn destroy(self) -> Result {
        let handle = self.get()?;
        let driver = client::bound().map_err(|_| INTERNAL_ERROR)?;
        // This breaks any capture, and the caller is not told.
        let _ = driver.cuCtxSynchronize(0);
        handle.free_memory(driver);
        handle.tag.store(0, Relaxed);
        (driver.simCountHandles)(-1);
        // SAFETY: `create` made the box, and its tag showed it to be alive.
        drop(unsafe { Box::from_raw(self.0) });
        Ok(())
    }
}

impl Handle {
    fn new() -> Result<Self> {
        let driver = client::started()?;
        let context_id = driver.bind()?;
        require(
            !(driver.simShouldFail)(Text::of(c"cublasCreate_v2")),
            error::OUT_OF_MEMORY,
        )?;
        let memory = Out::receive(|memory| driver.cuMemAlloc(memory, MEMORY_BYTES))?;
        (driver.simCountHandles)(1);
        Ok(Self {
            tag: (TAG + version::major() as u64).into(),
            context_id,
            memory,
            ..Self::default()
        })
    }

    /// After a reset the address may be someone else's, so the owning context must be the same.
    fn free_memory(&self, driver: &Driver) {
        const CONTEXT_ATTRIBUTE: i32 = 1;
        let mut owner = 0usize;
        let values = [&raw mut owner as usize];
        let _ = driver.cuPointerGetAttributes(
            1,
            Array::of(&[CONTEXT_ATTRIBUTE]),
            Array::of(&values),
            self.memory,
        );
        if owner != 0 && driver.context_id(owner) == Ok(self.context_id) {
            let _ = driver.cuMemFree(self.memory);
        }
    }

    /// The driver, provided that the handle's context is the current one.
    pub fn driver(&self) -> Result<&'static Driver> {
        let driver = client::started().map_err(|_| EXECUTION_FAILED)?;
        require(driver.bind() == Ok(self.context_id), EXECUTION_FAILED)?;
        Ok(driver)
    }

    /// Device memory for a result on its way to the host. Concurrent calls get different places.
    pub fn next_result_slot(&self) -> usize {
        self.memory + self.results_issued.fetch_add(4, Relaxed) % SLOT_BYTES
    }

    pub fn scratch_slot(&self, index: usize) -> Option<usize> {
        let offset = (index + 1) * SLOT_BYTES;
        (offset < MEMORY_BYTES).then_some(self.memory + offset)
    }

    pub fn scalars_on_device(&self) -> bool {
        self.pointer_mode.load(Relaxed) == 1
    }

    pub fn allows_tf32(&self) -> bool {
        matches!(self.math_mode.load(Relaxed) & 15, 1 | 3)
    }
}
