//! Rounding a batch's sizes up to a few, since a GPU tunes its kernels again for each new shape.

use std::sync::Arc;

use super::packed::{Groups, Packed};

/// The next size above `rows` that is 4, 5, 6 or 7 times a power of two: at most a quarter more, and never equal.
pub(crate) fn padded_size(rows: usize) -> usize {
    (rows + 1).next_multiple_of(1 << (rows.max(4).ilog2() - 2))
}

fn extend<T: Clone>(values: &mut Arc<[T]>, length: usize, filler: T) {
    *values = values.iter().cloned().chain(std::iter::repeat(filler)).take(length).collect();
}

impl Packed {
    /// With rows that stand for no copy, and that nothing reads, after the centroids and the groups' members.
    pub fn padded(mut self) -> Self {
        let mut fine = [self.tiers[0].sequences.copies.len(); 2];
        for (level, tier) in self.levels.iter_mut().zip(&mut self.tiers[1..]) {
            let coarse = [tier.sequences.copies.len(), padded_size(tier.sequences.copies.len())];
            tier.positions.resize(3 * coarse[1], 0.0);
            extend(&mut tier.sequences.copies, coarse[1], 0.0);
            extend(&mut level.picks, coarse[1], [(0, 0.0)]);
            extend(&mut level.interpolation, fine[1], [(0, 0.0); 3]);
            level.branches.iter_mut().for_each(|groups| groups.pad(fine[1] - fine[0], coarse[1]));
            fine = coarse;
        }
        self
    }
}

impl Groups {
    /// For `centroids` in all, which now come `shift` rows later in the table.
    fn pad(&mut self, shift: usize, centroids: usize) {
        let (members, size) = (self.members.len(), padded_size(self.members.len()));
        self.members = self.members.iter().map(|&[point, (row, sign)]| [point, (row + shift as u32, sign)]).collect();
        extend(&mut self.members, size, [(0, 0.0); 2]);
        extend(&mut self.copies, size, 0.0);
        extend(&mut self.spans, centroids, members..members + 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_few_and_close() {
        assert!((16..5000).all(|rows| (rows + 1..=rows + rows / 4).contains(&padded_size(rows))));
        let sizes: std::collections::BTreeSet<_> = (4096..8192).map(padded_size).collect();
        assert_eq!(sizes, [5120, 6144, 7168, 8192].into());
    }
}
