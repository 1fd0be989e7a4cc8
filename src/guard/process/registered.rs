//! Which functions may be exit handlers: a Bloom filter, since registering must take no lock.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

const BITS: usize = 1 << 19;

static WORDS: [AtomicU64; BITS / 64] = [const { AtomicU64::new(0) }; BITS / 64];
static CHANGES: AtomicU64 = AtomicU64::new(0);

fn bits(function: usize) -> [(&'static AtomicU64, u64); 2] {
    let hash = function.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    [hash >> 45, hash >> 26].map(|bit| (&WORDS[bit % BITS / 64], 1 << (bit % 64)))
}

pub fn add(function: usize) {
    if !may_hold(function) {
        for (word, bit) in bits(function) {
            word.fetch_or(bit, SeqCst);
        }
        CHANGES.fetch_add(1, SeqCst);
    }
}

pub fn may_hold(function: usize) -> bool {
    bits(function)
        .iter()
        .all(|(word, bit)| word.load(SeqCst) & bit != 0)
}

/// Grows whenever an answer of [`may_hold`] has changed.
pub fn changes() -> u64 {
    CHANGES.load(SeqCst)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_all_that_were_added_and_few_others() {
        let functions = |base: usize| (0..5000).map(move |number| base + 48 * number);
        let before = changes();
        functions(0x7f00_0000_0000).for_each(add);
        assert!(changes() > before);
        assert!(functions(0x7f00_0000_0000).all(may_hold));
        assert!(
            functions(0x7f00_0000_0010)
                .filter(|other| may_hold(*other))
                .count()
                < 50
        );
    }
}
