//! The locks, atomics and clock of the code that is model-checked, which swaps in shuttle's.

#[cfg(all(test, feature = "model"))]
pub mod model;

#[cfg(not(feature = "model"))]
use std::sync as base;
use std::sync::PoisonError;
use std::time::Duration;

#[cfg(not(all(test, feature = "model")))]
pub use std::time::Instant;

pub use base::{MutexGuard, atomic};
#[cfg(all(test, feature = "model"))]
pub use model::Instant;
#[cfg(feature = "model")]
use shuttle::sync as base;

const SPINS: u32 = if cfg!(feature = "model") { 1 } else { 64 };

pub fn sleep(time: Duration) {
    #[cfg(feature = "model")]
    shuttle::thread::sleep(time);
    #[cfg(not(feature = "model"))]
    crate::os::without_cancellation(|| std::thread::sleep(time));
}

/// Between looks at a flag that another thread is about to clear, and tells nobody of.
pub fn pause() {
    #[cfg(feature = "model")]
    shuttle::thread::yield_now();
    #[cfg(not(feature = "model"))]
    sleep(Duration::from_micros(10));
}

/// Ignores poison: after a caught panic, carrying on is better than failing every later call.
#[derive(Default)]
pub struct Mutex<T>(base::Mutex<T>);

impl<T> Mutex<T> {
    pub const fn new(value: T) -> Self {
        Mutex(base::Mutex::new(value))
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.try_lock().unwrap_or_else(|_| self.lock_contended())
    }

    /// These locks are held for less time than it takes to fall asleep. The standard one stops
    /// spinning once any thread sleeps, and from then on they queue.
    #[cold]
    fn lock_contended(&self) -> MutexGuard<'_, T> {
        for _ in 0..SPINS {
            (0..4).for_each(|_| std::hint::spin_loop());
            if let Ok(guard) = self.0.try_lock() {
                return guard;
            }
        }
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub struct Condvar(base::Condvar);

impl Condvar {
    pub const fn new() -> Self {
        Condvar(base::Condvar::new())
    }

    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        self.0.wait(guard).unwrap_or_else(PoisonError::into_inner)
    }

    pub fn wait_at_most<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        time: Duration,
    ) -> MutexGuard<'a, T> {
        self.0
            .wait_timeout(guard, time)
            .unwrap_or_else(PoisonError::into_inner)
            .0
    }

    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}
