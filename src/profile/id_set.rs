//! A set of the ids that a profiler hands out in sequence, at about a bit each.

use std::collections::HashMap;

const PAGE_BITS: u32 = 12;
const WORDS: usize = 1 << (PAGE_BITS - 6);

/// Holds ids in pages of 4,096. The page used last is found without hashing.
#[derive(Default)]
pub(super) struct IdSet {
    pages: Vec<(i64, [u64; WORDS])>,
    index: HashMap<i64, usize>,
    last: usize,
}

impl IdSet {
    /// 8 MB, or 67 million ids in sequence.
    const MAX_PAGES: usize = 1 << 14;

    fn split(id: i64) -> (i64, usize, u64) {
        (id >> PAGE_BITS, (id >> 6) as usize % WORDS, 1 << (id & 63))
    }

    /// Adds `id`. Returns false if it needs a new page and there is no room for one.
    #[inline]
    pub(super) fn insert(&mut self, id: i64) -> bool {
        let (page, word, bit) = Self::split(id);
        if self.pages.get(self.last).is_none_or(|(number, _)| *number != page) && !self.turn_to(page) {
            return false;
        }
        self.pages[self.last].1[word] |= bit;
        true
    }

    fn turn_to(&mut self, page: i64) -> bool {
        match self.index.get(&page) {
            Some(&index) => self.last = index,
            None if self.pages.len() == Self::MAX_PAGES => return false,
            None => {
                self.last = self.pages.len();
                self.index.insert(page, self.last);
                self.pages.push((page, [0; WORDS]));
            }
        }
        true
    }

    pub(super) fn contains(&self, id: i64) -> bool {
        let (page, word, bit) = Self::split(id);
        self.index.get(&page).is_some_and(|&index| self.pages[index].1[word] & bit != 0)
    }

    /// Counts the ids, and those of them that `other` lacks.
    ///
    /// Pages for which `other` had no room are left out of both, which makes the counts a sample.
    pub(super) fn compare(&self, other: &IdSet) -> (u64, u64) {
        let (mut all, mut lacking) = (0, 0);
        for (page, words) in &self.pages {
            let theirs = match other.index.get(page) {
                Some(&index) => &other.pages[index].1,
                None if other.pages.len() == Self::MAX_PAGES => continue,
                None => &[0; WORDS],
            };
            for (ours, theirs) in words.iter().zip(theirs) {
                all += u64::from(ours.count_ones());
                lacking += u64::from((ours & !theirs).count_ones());
            }
        }
        (all, lacking)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_set_compares_only_the_pages_that_both_could_hold() {
        let (mut ours, mut theirs) = (IdSet::default(), IdSet::default());
        let scattered = || (0..IdSet::MAX_PAGES as i64 + 10).map(|page| page << PAGE_BITS);
        assert_eq!(scattered().filter(|&id| !ours.insert(id)).count(), 10);
        scattered().rev().for_each(|id| _ = theirs.insert(id));
        assert_eq!(ours.compare(&theirs), (IdSet::MAX_PAGES as u64 - 10, 0));
    }

    #[test]
    fn negative_ids_are_distinct() {
        let mut set = IdSet::default();
        set.insert(-1);
        assert!(set.contains(-1) && !set.contains(63) && !set.contains(4095) && !set.contains(-65));
    }
}
