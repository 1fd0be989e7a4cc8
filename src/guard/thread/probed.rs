//! A hash table whose look-up is a dozen instructions. The standard one's is three times as long,
//! which shows in the time of the smallest GPU call.

/// It keeps the newest few items for each key.
const MOST_FOR_A_KEY: usize = 4;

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
    /// Where the items for `key` can be, in order.
    #[inline(always)]
    fn positions(&self, key: usize) -> impl Iterator<Item = usize> + use<T> {
        let mask = self.slots.len().wrapping_sub(1);
        (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 44..).map(move |position| position & mask)
    }

    /// The items for `key`, newest first, among a few others.
    #[inline(always)]
    pub fn near(&self, key: usize) -> impl Iterator<Item = &T> {
        self.positions(key)
            .map_while(|position| self.slots.get(position)?.as_ref())
    }

    /// Newest first.
    pub fn get(&self, key: usize) -> impl Iterator<Item = &T> {
        self.near(key).filter(move |item| item.key() == key)
    }

    /// If it needs room, it keeps only the items that are still `wanted`, and none if those are over `most`.
    pub fn insert(&mut self, item: T, most: usize, wanted: impl Fn(&T) -> bool) {
        if 2 * (self.count + 1) > self.slots.len() {
            let old = std::mem::take(self).slots.into_iter().flatten();
            let mut kept: Vec<_> = old.filter(wanted).collect();
            if kept.len() > most {
                kept.clear();
            }
            let size = (3 * (kept.len() + 1)).next_power_of_two();
            self.slots = (0..size).map(|_| None).collect();
            kept.into_iter().rev().for_each(|item| self.put(item));
        }
        self.put(item);
    }

    fn put(&mut self, mut item: T) {
        let mut places_left = MOST_FOR_A_KEY;
        for position in self.positions(item.key()) {
            match &mut self.slots[position] {
                Some(older) if older.key() == item.key() => {
                    std::mem::swap(older, &mut item);
                    places_left -= 1;
                    if places_left == 0 {
                        return;
                    }
                }
                Some(_) => {}
                empty => {
                    *empty = Some(item);
                    self.count += 1;
                    return;
                }
            }
        }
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
    fn it_finds_the_newest_items_for_each_key_as_it_grows() {
        let mut table = Probed::default();
        assert_eq!(table.get(0).next(), None);
        for version in 0..8 {
            (0..1000).for_each(|key| table.insert((key << 4, version), 9999, |_| true));
        }
        for key in 0..1000 {
            assert!(table.get(key << 4).map(|item| item.1).eq([7, 6, 5, 4]));
        }
        assert_eq!(table.get(1).next(), None);
    }

    #[test]
    fn it_stays_small_if_few_items_are_wanted_or_allowed() {
        for (most, is_wanted) in [(usize::MAX, false), (8, true)] {
            let mut table = Probed::default();
            (0..1000).for_each(|key| table.insert((key, 0), most, |_| is_wanted));
            assert!(table.slots.len() <= 32 && table.get(999).count() == 1);
        }
    }
}
