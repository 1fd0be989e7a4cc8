//! A stack of the shim's own.

use corosensei::stack::{DefaultStack, Stack};

use super::cancellation::without_cancellation;

pub struct SpareStack {
    stack: DefaultStack,
    size: usize,
}

impl SpareStack {
    pub fn new(size: usize) -> Option<Self> {
        Some(SpareStack {
            stack: super::mapped_stack(size)?,
            size,
        })
    }

    pub fn run<T>(&mut self, body: impl FnOnce() -> T) -> T {
        corosensei::on_stack(&mut self.stack, body)
    }

    /// How many bytes have been used at most since the last time this was asked.
    pub fn take_depth(&mut self) -> usize {
        let lowest = (self.stack.base().get() - self.size) as *mut usize;
        // SAFETY: that much is mapped below the base, and nothing runs on the stack now.
        let words =
            unsafe { std::slice::from_raw_parts_mut(lowest, self.size / size_of::<usize>()) };
        let untouched = words.iter().take_while(|word| **word == 0).count();
        words[untouched..].fill(0);
        size_of_val(&words[untouched..])
    }
}

/// Reading debug information recurses deeply, and the caller may be on a fiber's stack.
const ROOMY: usize = 2 << 20;

/// Also keeps the thread from being cancelled meanwhile.
pub fn on_roomy_stack<T>(body: impl FnOnce() -> T) -> T {
    without_cancellation(|| match SpareStack::new(ROOMY) {
        Some(mut stack) => stack.run(body),
        None => body(),
    })
}
