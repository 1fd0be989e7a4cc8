//! What a thread has learnt about the memory that its scalars are in.

use std::cell::Cell;

use crate::vendor::blas::HOST_MODE;
use crate::vendor::driver::Memory;

const CACHED: usize = 64;

/// Device memory comes in aligned blocks of 2 MiB, which hold nothing else. Pinned pages lie
/// among pageable ones.
const BLOCK_BITS: u32 = 21;
const PAGE_BITS: u32 = 12;

/// Where a thread has seen scalars that suited a mode. Only that answer is kept, so an entry gone
/// stale can cost a repair but never cause one.
pub struct ScalarCache([Cell<usize>; CACHED]);

impl Default for ScalarCache {
    fn default() -> Self {
        ScalarCache([const { Cell::new(0) }; CACHED])
    }
}

impl ScalarCache {
    #[inline]
    fn slot(&self, address: usize, bits: u32, mode: usize) -> (&Cell<usize>, usize) {
        (
            &self.0[((address >> bits) * 2 + mode) % CACHED],
            (address >> bits << bits) | (bits as usize) << 1 | mode,
        )
    }

    #[inline]
    pub fn holds(&self, address: usize, mode: usize) -> bool {
        [BLOCK_BITS, PAGE_BITS]
            .into_iter()
            .map(|bits| self.slot(address, bits, mode))
            .any(|(slot, key)| slot.get() == key)
    }

    pub fn remember(&self, address: usize, mode: usize, memory: Memory) {
        let is_whole_block = mode == HOST_MODE || matches!(memory, Memory::Device { .. });
        let (slot, key) = self.slot(
            address,
            if is_whole_block {
                BLOCK_BITS
            } else {
                PAGE_BITS
            },
            mode,
        );
        slot.set(key);
    }
}
