//! Buffers that stand in for a user workspace.

use std::sync::{Arc, OnceLock};

use super::disposal::{self, Unwanted};
use super::room::has_room;
use crate::guard::order::{Context, Scratch};

/// Each handle may borrow this many buffers, and this many bytes in all, in its workspace's place.
const MOST_SPARES: usize = 4;
const MOST_SPARE_BYTES: usize = 128 << 20;

pub struct Spare {
    context: Arc<Context>,
    pub address: usize,
    size: usize,
    pub scratch: Scratch,
}

/// Buffers of the shim's, made on demand and freed with the handle, or when memory runs out.
#[derive(Default)]
pub struct Spares([OnceLock<Option<Box<Spare>>>; MOST_SPARES]);

impl Spares {
    fn made(&self) -> impl Iterator<Item = &Spare> {
        self.0.iter().filter_map(|slot| slot.get()?.as_deref())
    }

    /// Makes each only once those before it have been passed over.
    pub fn fitting<'a, 'b>(
        &'a self,
        context: &'b Arc<Context>,
        size: usize,
    ) -> impl Iterator<Item = &'a Spare> + use<'a, 'b> {
        let make = move || {
            let is_within_bounds = self
                .made()
                .map(|spare| spare.size)
                .sum::<usize>()
                .saturating_add(size)
                <= MOST_SPARE_BYTES;
            let address = (is_within_bounds && has_room(context, size))
                .then(|| context.driver.allocate(size))??;
            Some(Box::new(Spare {
                context: context.clone(),
                address,
                size,
                scratch: Scratch::default(),
            }))
        };
        let spares = self
            .0
            .iter()
            .filter_map(move |slot| slot.get_or_init(make).as_deref());
        spares.filter(move |spare| spare.size >= size && Arc::ptr_eq(&spare.context, context))
    }

    /// Gives up for good those that no call has. Freeing waits for the work that still uses them.
    pub fn discard(&self) {
        for spare in self.made().filter(|spare| spare.scratch.retire()) {
            disposal::add(&spare.context, Unwanted::Buffer(spare.address));
        }
    }
}
