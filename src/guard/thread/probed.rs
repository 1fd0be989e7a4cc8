//! A hash table whose look-up is a dozen instructions. The standard one's is three times as long,
//! which shows in the time of the smallest GPU call.

pub trait Keyed {
    fn key(&self) -> usize;
}

/// At most half full, so that every search ends.
pub struct Probed<T> {
    /// A power of two of them, or none.
    slots: Box<[Option<T>]>,
    count: usize,
}

impl<T> Default for Probed<T> {
    fn default() -> Self {
        Probed {
            slots: Box::default(),
            count: 0,
        }
    }
}

impl<T: Keyed> Probed<T> {
    /// The slot that holds `key`, or else would.
    #[inline(always)]
    fn position(&self, key: usize) -> usize {
        let mask = self.slots.len().wrapping_sub(1);
        let mut position = key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 44 & mask;
        while matches!(self.slots.get(position), Some(Some(other)) if other.key() != key) {
            position = (position + 1) & mask;
        }
        position
    }

    #[inline(always)]
    pub fn get(&self, key: usize) -> Option<&T> {
        self.slots.get(self.position(key))?.as_ref()
    }

    /// Returns the item that had the key. If it needs room, it keeps only the items that are still
    /// `wanted`, and none if those are over `most`.
    pub fn insert(&mut self, item: T, most: usize, wanted: impl Fn(&T) -> bool) -> Option<T> {
        if 2 * (self.count + 1) > self.slots.len() {
            let old = std::mem::take(self).slots.into_iter().flatten();
            let mut kept: Vec<_> = old.filter(wanted).collect();
            if kept.len() > most {
                kept.clear();
            }
            let size = (3 * (kept.len() + 1)).next_power_of_two();
            self.slots = (0..size).map(|_| None).collect();
            kept.into_iter().for_each(|item| _ = self.put(item));
        }
        self.put(item)
    }

    fn put(&mut self, item: T) -> Option<T> {
        let position = self.position(item.key());
        let old = self.slots[position].replace(item);
        self.count += usize::from(old.is_none());
        old
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Keyed for (usize, u8) {
        fn key(&self) -> usize {
            self.0
        }
    }

    #[test]
    fn it_finds_the_latest_item_for_each_key_as_it_grows() {
        let mut table = Probed::default();
        assert_eq!(table.get(0), None);
        let keys = (0..1000).map(|number| number << 4);
        for version in 0..2u8 {
            for key in keys.clone() {
                let old = table.insert((key, version), 1000, |_| true);
                assert_eq!(old.map(|old| old.1), version.checked_sub(1));
            }
            assert!(
                keys.clone()
                    .all(|key| table.get(key) == Some(&(key, version)))
            );
        }
        assert_eq!(table.get(1), None);
    }

    #[test]
    fn it_stays_small_if_few_items_are_wanted_or_allowed() {
        for (most, is_wanted) in [(usize::MAX, false), (8, true)] {
            let mut table = Probed::default();
            (0..1000).for_each(|key| _ = table.insert((key, 0), most, |_| is_wanted));
            assert!(table.slots.len() <= 32 && table.get(999).is_some());
        }
    }
}
