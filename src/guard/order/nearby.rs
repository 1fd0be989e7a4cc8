//! One thread's view of contexts and streams: what the special stream values mean to it, and a
//! cache that keeps look-ups off shared memory.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::{Context, Kind, Stream};
use crate::vendor::driver::{self, LEGACY_STREAM, PER_THREAD_STREAM};

/// Cloning this touches no memory that other threads write.
pub type NearbyStream = Rc<Arc<Stream>>;

const CACHED_STREAMS: usize = 16;

/// The thread's streams in one context.
struct Own {
    legacy: NearbyStream,
    per_thread: NearbyStream,
    /// One of the shim's, which stands in for the per-thread stream.
    private: Option<Arc<Stream>>,
}

impl Drop for Own {
    fn drop(&mut self) {
        let context = &self.per_thread.context;
        context.captures.end(self.per_thread.serial);
        self.per_thread.forget_waits();
        if let Some(private) = &self.private {
            private.forget_waits();
            context.left_streams.lock().push(private.raw);
        }
    }
}

#[derive(Default)]
pub struct Nearby {
    own: RefCell<Vec<Own>>,
    cached: RefCell<[Option<NearbyStream>; CACHED_STREAMS]>,
}

impl Nearby {
    #[inline]
    fn in_context<T>(&self, raw: usize, look: impl FnOnce(&mut Own) -> T) -> Option<T> {
        let mut own = self.own.borrow_mut();
        let is_it = |own: &&mut Own| own.legacy.context.raw == raw && own.legacy.context.is_alive();
        if let Some(own) = own.iter_mut().find(is_it) {
            return Some(look(own));
        }
        Self::meet_context(&mut own, raw).map(look)
    }

    #[cold]
    fn meet_context(own: &mut Vec<Own>, raw: usize) -> Option<&mut Own> {
        let driver = driver::loaded().filter(|_| raw != 0)?;
        let context = driver.within(raw, || Context::adopt_current(driver, raw))?;
        own.retain(|own| own.legacy.context.is_alive() && !own.legacy.context.is_green);
        own.push(Own {
            legacy: Rc::new(context.legacy_stream()),
            per_thread: Rc::new(Stream::new(
                PER_THREAD_STREAM,
                Kind::PerThread,
                context,
                None,
            )),
            private: None,
        });
        own.last_mut()
    }

    pub fn current_context(&self) -> Option<Arc<Context>> {
        self.in_context(driver::find()?.current_context(), |own| {
            own.legacy.context.clone()
        })
    }

    /// As the runtime does on a thread's first call, binds the first device's primary context if
    /// none is current; but starts none.
    pub fn current_or_default_context(&self) -> Option<Arc<Context>> {
        self.current_context().or_else(|| {
            let driver = driver::loaded().filter(|driver| driver.current_context() == 0)?;
            driver
                .bind(driver.primary_context(0)?)
                .then(|| self.current_context())?
        })
    }

    /// The stream that `raw` names in the context at the address that `context` gives.
    #[inline(always)]
    pub fn stream(&self, raw: usize, context: impl FnOnce() -> usize) -> Option<NearbyStream> {
        match raw {
            0 | LEGACY_STREAM => self.in_context(context(), |own| own.legacy.clone()),
            PER_THREAD_STREAM => self.in_context(context(), |own| own.per_thread.clone()),
            _ => {
                let position = (raw >> 4).wrapping_mul(0x9e37_79b9_7f4a_7c15)
                    >> (usize::BITS - CACHED_STREAMS.ilog2());
                let cached = &mut *self.cached.borrow_mut();
                if cached[position]
                    .as_ref()
                    .is_none_or(|stream| stream.raw != raw || stream.is_superseded())
                {
                    let_go_of_ended(cached);
                    cached[position] = self.look_up(raw, context());
                }
                cached[position].clone()
            }
        }
    }

    #[cold]
    fn look_up(&self, raw: usize, context: usize) -> Option<NearbyStream> {
        let adopt = || {
            self.in_context(context, |own| {
                Stream::adopt(raw, own.legacy.context.clone())
            })
        };
        Stream::known(raw).or_else(adopt).map(Rc::new)
    }

    /// A real stream that only this thread uses. Another inherits it after this one ends.
    pub fn private_stream(&self, context: &Arc<Context>) -> Option<Arc<Stream>> {
        self.in_context(context.raw, |own| {
            if own.private.is_none() {
                let raw = context.take_stream()?;
                own.private = Some(Stream::new(raw, Kind::NonBlocking, context.clone(), None));
            }
            own.private.clone()
        })?
    }
}

#[cold]
fn let_go_of_ended(cached: &mut [Option<NearbyStream>]) {
    for slot in cached {
        slot.take_if(|stream| stream.ended_by().is_some());
    }
}
