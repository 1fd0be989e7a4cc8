//! What a thread has learnt about the memory that its scalars are in.

use std::cell::Cell;
use std::ops::RangeInclusive;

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

    /// The addresses near `address` that are known to suit `mode`, if it is one.
    #[inline]
    pub fn around(&self, address: usize, mode: usize) -> Option<RangeInclusive<usize>> {
        let is_known = |bits: &u32| {
            let (slot, key) = self.slot(address, *bits, mode);
            slot.get() == key
        };
        let low_bits = (1 << [BLOCK_BITS, PAGE_BITS].into_iter().find(is_known)?) - 1;
        Some(address & !low_bits..=address | low_bits)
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
