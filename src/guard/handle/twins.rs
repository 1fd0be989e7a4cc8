//! A handle's real handles in other contexts than its own.

use std::sync::Arc;

use super::room::create_lane;
use crate::guard::order::Context;
use crate::guard::sharing::{Lane, Values};
use crate::guard::sync::Mutex;
use crate::vendor::{Library, Status, blas};

/// One for each context.
#[derive(Default)]
pub struct Twins(Mutex<Vec<(Arc<Context>, Lane)>>);

impl Twins {
    /// `context` is current. Calls take turns, which is enough for a mistake this rare.
    pub fn run(
        &self,
        library: &Library,
        context: &Arc<Context>,
        values: &Values,
        call: impl FnOnce(usize) -> Status,
    ) -> Status {
        let mut twins = self.0.lock();
        twins.retain(|(context, _)| context.is_alive());
        if !twins.iter().any(|(own, _)| Arc::ptr_eq(own, context)) {
            twins.extend(create_lane(library, context).map(|lane| (context.clone(), lane)));
        }
        let Some((_, lane)) = twins.iter_mut().find(|(own, _)| Arc::ptr_eq(own, context)) else {
            return blas::ALLOC_FAILED;
        };
        lane.apply(library, values);
        call(lane.real)
    }

    pub fn take_all(&self) -> Vec<(Arc<Context>, Lane)> {
        std::mem::take(&mut *self.0.lock())
    }
}
