//! Cutting a big cloud into pieces that can be scored one at a time.

use std::ops::Range;

use sfd_cloud::{Bounds, KdTree, Point};

use crate::reach::{Reach, sample};

/// The width of the margins of [`tiles`], in local spacings.
pub const MARGIN: f64 = 60.0;

/// The share of a margin's width that messages cross. The rest only lends to the features of this part.
const HEARD: f64 = 0.55;

/// Points in an average cell.
const CELL: usize = 32;

/// Rows to score together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tile {
    /// The tile's own rows, and then its margin.
    pub rows: Vec<u32>,
    /// How many rows are its own. Every row is one tile's own.
    pub core: usize,
    /// How many rows the network must see: its own, and the inner part of the margin.
    pub heard: usize,
}

/// Cuts finite points into compact tiles that own at most `max_core` rows each. A cloud that fits is one tile.
pub fn tiles(points: &[Point], max_core: usize) -> impl Iterator<Item = Tile> + use<> {
    tiles_with_margin(points, max_core, MARGIN)
}

/// [`tiles`] with margins of `margin` local spacings.
pub fn tiles_with_margin(points: &[Point], max_core: usize, margin: f64) -> impl Iterator<Item = Tile> + use<> {
    let (count, max_core) = (points.len(), max_core.max(1));
    let whole = (count <= max_core).then(|| Tile { rows: (0..count as u32).collect(), core: count, heard: count });
    let pieces = whole.is_none().then(|| {
        let mut cells = Cells::new(points);
        let mut groups = Vec::new();
        cells.group((0..cells.reach.centres.points().len() as u32).collect(), max_core, &mut groups);
        groups.into_iter().flat_map(move |group| cells.tiles(&group, max_core, margin))
    });
    whole.into_iter().chain(pieces.into_iter().flatten())
}

/// A sample of the cloud, and the rows nearest to each of its points.
struct Cells {
    reach: Reach,
    /// All rows, cell after cell, and where each cell's begin.
    rows: Vec<u32>,
    starts: Vec<usize>,
}

impl Cells {
    fn new(points: &[Point]) -> Self {
        let index = KdTree::new(points);
        let (centres, _) = KdTree::distinct(&sample(&index, CELL));
        let owners = centres.map_nearest(index.points(), 1, |_, near| near[0] as usize);

        let count = centres.points().len();
        let mut starts = vec![0; count + 1];
        owners.iter().for_each(|&cell| starts[cell] += 1);
        (0..count).for_each(|cell| starts[cell + 1] += starts[cell]);
        let mut rows = vec![0; points.len()];
        for (&cell, &row) in owners.iter().zip(index.rows()) {
            starts[cell] -= 1;
            rows[starts[cell]] = row;
        }
        Self { reach: Reach::new(centres, CELL), rows, starts }
    }

    fn span(&self, cell: u32) -> Range<usize> {
        self.starts[cell as usize]..self.starts[cell as usize + 1]
    }

    /// Splits `cells` across their longest side, into groups of nearly equal size that fit.
    fn group(&self, mut cells: Vec<u32>, max_core: usize, groups: &mut Vec<Vec<u32>>) {
        let total: usize = cells.iter().map(|&cell| self.span(cell).len()).sum();
        let bounds = cells.iter().map(|&cell| Bounds::at(self.reach.centre(cell))).reduce(Bounds::join);
        let Some(bounds) = bounds.filter(|_| total > max_core && cells.len() > 1) else { return groups.push(cells) };
        let axis = bounds.longest_axis();
        cells.sort_by(|&a, &b| self.reach.centre(a)[axis].total_cmp(&self.reach.centre(b)[axis]));

        let parts = total.div_ceil(max_core);
        let mut taken = 0;
        let past_share = |&cell: &u32| {
            taken += self.span(cell).len();
            taken > total / parts * (parts / 2)
        };
        let cut = cells.iter().position(past_share).unwrap_or(0).max(1);
        let rest = cells.split_off(cut);
        self.group(cells, max_core, groups);
        self.group(rest, max_core, groups);
    }

    /// The tile of a group, or several if the group is one cell that does not fit.
    fn tiles(&mut self, group: &[u32], max_core: usize, margin: f64) -> impl Iterator<Item = Tile> + use<> {
        let around = self.reach.around(group, margin);
        let count = |cells: &[u32]| cells.iter().map(|&cell| self.span(cell).len()).sum::<usize>();
        let inner = around.partition_point(|&(_, away)| away <= HEARD * margin);
        let around: Vec<u32> = around.into_iter().map(|(cell, _)| cell).collect();
        let (own, heard) = (count(group), count(group) + count(&around[..inner]));
        let rows: Vec<u32> =
            group.iter().chain(&around).flat_map(|&cell| &self.rows[self.span(cell)]).copied().collect();
        (0..own).step_by(max_core).map(move |start| Tile {
            rows: [&rows[start..own], &rows[..start], &rows[own..]].concat(),
            core: max_core.min(own - start),
            heard,
        })
    }
}
