//! Some of a level's points.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use crate::TASK;

/// A set of indices, as bits, that also knows each member's position among the members.
#[derive(Clone)]
pub(crate) struct Subset {
    words: Vec<u64>,
    /// The members in earlier words.
    before: Vec<u32>,
    members: Vec<u32>,
}

impl Subset {
    /// `indices` are below `bound`, in any order, and may repeat.
    pub fn new(bound: usize, indices: impl IntoIterator<Item = u32>) -> Self {
        let mut words = vec![0u64; bound.div_ceil(64)];
        indices.into_iter().for_each(|index| words[index as usize / 64] |= 1 << (index % 64));
        Self::of_words(words)
    }

    /// The same in parallel, for long lists with many repeats.
    pub fn of_list(bound: usize, indices: &[u32]) -> Self {
        let words = Vec::from_iter((0..bound.div_ceil(64)).map(|_| AtomicU64::new(0)));
        indices.par_chunks(64 * TASK).for_each(|indices| {
            for (word, bit) in indices.iter().map(|index| (&words[*index as usize / 64], 1 << (index % 64))) {
                if word.load(Relaxed) & bit == 0 {
                    word.fetch_or(bit, Relaxed);
                }
            }
        });
        Self::of_words(words.into_iter().map(AtomicU64::into_inner).collect())
    }

    fn of_words(words: Vec<u64>) -> Self {
        let (mut before, mut members) = (Vec::with_capacity(words.len()), Vec::new());
        for (mut word, first) in words.iter().copied().zip((0..).step_by(64)) {
            before.push(members.len() as u32);
            while word != 0 {
                members.push(first + word.trailing_zeros());
                word &= word - 1;
            }
        }
        Self { words, before, members }
    }

    /// In rising order.
    pub fn members(&self) -> &[u32] {
        &self.members
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> + Clone + '_ {
        self.members.iter().copied()
    }

    #[inline(always)]
    pub fn contains(&self, index: u32) -> bool {
        self.words[index as usize / 64] >> (index % 64) & 1 == 1
    }

    /// How many members are below `index`.
    #[inline(always)]
    pub fn position(&self, index: u32) -> u32 {
        let word = index as usize / 64;
        self.before[word] + (self.words[word] & ((1 << (index % 64)) - 1)).count_ones()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::RngExt;

    use super::*;

    #[test]
    fn it_agrees_with_a_sorted_set() {
        let mut random = sfd_cloud::seeded(0, "subset");
        for bound in [1, 63, 64, 65, 1000] {
            let indices: Vec<u32> = (0..bound).map(|_| random.random_range(0..bound)).collect();
            let (subset, plain) = (Subset::new(bound as usize, indices.clone()), BTreeSet::from_iter(indices.clone()));
            assert_eq!(Subset::of_list(bound as usize, &indices).members(), subset.members());
            assert!(subset.iter().eq(plain.iter().copied()));
            for index in 0..bound {
                assert_eq!(subset.contains(index), plain.contains(&index));
                assert_eq!(subset.position(index) as usize, plain.range(..index).count());
            }
        }
    }
}
