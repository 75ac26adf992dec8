//! Sampling, grouping and interpolation within one chunk, on distinct rows.

use sfd_cloud::vectorised;

use super::rows::Row;

/// A level's rows as the dense network has them: the distinct ones, then more copies of one of them.
pub(crate) struct Rows {
    /// The distinct rows' positions, an array an axis.
    axes: [Vec<f64>; 3],
    /// The row of the finer level that each is.
    pub picks: Vec<usize>,
    repeated: usize,
    extra: usize,
}

impl Rows {
    pub fn of(chunk: &[Row]) -> Self {
        let axes = [0, 1, 2].map(|axis| chunk.iter().map(|row| f64::from(row[axis])).collect());
        Self { axes, picks: Vec::new(), repeated: 0, extra: 0 }
    }

    pub fn len(&self) -> usize {
        self.axes[0].len()
    }

    pub fn position(&self, row: usize) -> [f32; 3] {
        self.axes.each_ref().map(|axis| axis[row] as f32)
    }

    pub fn copies(&self, row: usize) -> usize {
        1 + if row == self.repeated { self.extra } else { 0 }
    }

    /// From `origin` to each row.
    pub fn squared_distances(&self, origin: [f32; 3]) -> Vec<f64> {
        let ([xs, ys, zs], [x, y, z]) = (&self.axes, origin.map(f64::from));
        let mut distances = vec![0.0; self.len()];
        vectorised(
            #[inline(always)]
            || {
                for (((distance, a), b), c) in distances.iter_mut().zip(xs).zip(ys).zip(zs) {
                    *distance = (a - x).powi(2) + (b - y).powi(2) + (c - z).powi(2);
                }
            },
        );
        distances
    }

    /// Farthest-point sampling as the authors' kernel does it: from row 0, never next to the origin, and once the
    /// points run out, the lowest row that it may pick again and again.
    pub fn farthest(&self, count: usize) -> Self {
        let may_pick = |squared: f64| if squared > 1e-3 { f64::MAX } else { -1.0 };
        let mut gaps: Vec<f64> = self.squared_distances([0.0; 3]).into_iter().map(may_pick).collect();
        let (mut picks, mut repeated) = (vec![0], 0);
        while picks.len() < count {
            let distances = self.squared_distances(self.position(picks[picks.len() - 1]));
            let widest = vectorised(
                #[inline(always)]
                || {
                    gaps.iter_mut().zip(distances).for_each(|(gap, distance)| *gap = gap.min(distance));
                    // As integers they keep their order, since all that are negative are -1, and the search vectorises.
                    f64::from_bits(gaps.iter().map(|gap| gap.to_bits() as i64).fold(i64::MIN, i64::max) as u64)
                },
            );
            let next = gaps.iter().position(|&gap| gap == widest).unwrap_or(0);
            if let Some(earlier) = (widest <= 0.0).then(|| picks.iter().position(|&pick| pick == next)).flatten() {
                repeated = earlier;
                break;
            }
            picks.push(next);
        }
        let axes = self.axes.each_ref().map(|axis| picks.iter().map(|&row| axis[row]).collect());
        Self { axes, repeated, extra: count - picks.len(), picks }
    }

    /// The first `size` dense rows within `radius`, padded with the first of them, as `(row, copies)`.
    pub fn group(&self, squared_distances: &[f64], radius: f64, size: usize) -> Vec<(usize, usize)> {
        let inside = (0..self.len()).filter(|&row| squared_distances[row] < radius * radius);
        let mut members: Vec<_> = inside.take(size).map(|row| (row, 1)).collect();
        let mut free = size - members.len();
        if let Some((_, copies)) = members.iter_mut().find(|(row, _)| *row == self.repeated) {
            *copies += free.min(self.extra);
            free -= free.min(self.extra);
        }
        members[0].1 += free;
        members
    }

    /// The three dense rows nearest to `origin`, with weights inverse to their distances.
    pub fn interpolation(&self, origin: [f32; 3]) -> [(usize, f32); 3] {
        let distances = self.squared_distances(origin);
        let mut nearest = [(0, f64::MAX); 3];
        for row in (0..self.len()).chain(std::iter::repeat_n(self.repeated, self.extra.min(2))) {
            if distances[row] < nearest[2].1 {
                let rank = nearest.iter().filter(|nearer| nearer.1 <= distances[row]).count();
                nearest.copy_within(rank..2, rank + 1);
                nearest[rank] = (row, distances[row]);
            }
        }
        let weights = nearest.map(|(row, squared)| (row, 1.0 / (squared.sqrt() + 1e-8)));
        let total: f64 = weights.iter().map(|term| term.1).sum();
        weights.map(|(row, weight)| (row, (weight / total) as f32))
    }
}

/// The `count` rows with the smallest distances, nearest first, and the lower row first among equals.
pub(crate) fn nearest(squared_distances: &[f64], count: usize) -> Vec<usize> {
    let mut rows: Vec<_> = squared_distances.iter().map(|distance| distance.to_bits()).zip(0..).collect();
    if count < rows.len() {
        rows.select_nth_unstable(count);
        rows.truncate(count);
    }
    rows.sort_unstable();
    rows.into_iter().map(|(_, row)| row).collect()
}
