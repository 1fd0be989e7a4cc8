//! A thread's stack, and a spare one for when that is too small.

use std::cell::{Cell, RefCell};
use std::ops::{Range, RangeInclusive};

use crate::os::{self, SpareStack};

/// Several times what any CUDA call has been seen to need.
pub const ENOUGH: usize = 256 << 10;

pub struct Stack {
    range: Range<usize>,
    padding: usize,
    pub spare: RefCell<Option<SpareStack>>,
    pub calls_on_spare: Cell<u64>,
}

impl Stack {
    pub fn of_this_thread(padding: usize) -> Self {
        Stack {
            range: os::stack_range(),
            padding,
            spare: RefCell::new(None),
            calls_on_spare: Cell::new(0),
        }
    }

    /// The caller's frames. `None` on a fiber, whose stack is unknown.
    #[inline]
    pub fn frames_above(&self, stack_pointer: usize) -> Option<RangeInclusive<usize>> {
        self.range
            .contains(&stack_pointer)
            .then(|| stack_pointer..=self.range.end - 1)
    }

    /// The stack pointers that would leave too little room without the shim.
    #[inline]
    pub fn scarce(&self) -> Range<usize> {
        self.range.start..self.range.end.min(self.range.start + ENOUGH + self.padding)
    }

    /// How much would be left without the shim, if that is not enough.
    #[inline]
    pub fn scarce_room(&self, stack_pointer: usize) -> Option<usize> {
        let room = || (stack_pointer - self.range.start).saturating_sub(self.padding);
        self.scarce().contains(&stack_pointer).then(room)
    }
}
