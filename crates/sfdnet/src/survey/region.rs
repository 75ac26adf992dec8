//! Cutting space into tiles.

use sfd_cloud::vector::{add, scale, sub};
use sfd_cloud::{Bounds, Point};

/// A box that holds its lower sides but not its upper ones. Only those that it shares with another are finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Region(Bounds);

impl Region {
    pub const EVERYWHERE: Self = Self(Bounds { min: [f64::NEG_INFINITY; 3], max: [f64::INFINITY; 3] });

    /// At most `count` regions that fill it, each with as many of the `points`.
    pub fn cut(self, points: &mut [Point], count: usize) -> Vec<Self> {
        if count < 2 || points.len() < count {
            return vec![self];
        }
        let (axis, middle) = (widest_axis(points, |&point| point), points.len() * (count / 2) / count);
        let at = points.select_nth_unstable_by(middle, |a, b| a[axis].total_cmp(&b[axis])).1[axis];
        let (mut lower, mut upper, (below, above)) = (self, self, points.split_at_mut(middle));
        (lower.0.max[axis], upper.0.min[axis]) = (at, at);
        [lower.cut(below, count / 2), upper.cut(above, count - count / 2)].concat()
    }

    pub fn holds(&self, point: Point) -> bool {
        (0..3).all(|axis| (self.0.min[axis]..self.0.max[axis]).contains(&point[axis]))
    }

    pub fn meets(&self, bounds: &Bounds) -> bool {
        self.0.squared_gap(bounds) == 0.0
    }

    /// How far a point is inside its nearest side. Outside, that is negative.
    pub fn inset(&self, point: Point) -> f64 {
        self.sides(0.0).map(|side| side(point)).fold(f64::INFINITY, f64::min)
    }

    /// For each finite side, moved out by `slack`, how far a point is inside it.
    pub fn sides(&self, slack: f64) -> impl Iterator<Item = impl Fn(Point) -> f64> {
        let sides = (0..3).flat_map(|axis| [(axis, self.0.min[axis], 1.0), (axis, self.0.max[axis], -1.0)]);
        sides
            .filter(|side| side.1.is_finite())
            .map(move |(axis, at, sign)| move |point: Point| sign * (point[axis] - at) + slack)
    }

    /// The part of a segment that lies within `slack` of it. An end that is not cut off stays exactly.
    pub fn clip(&self, ends: [Point; 2], slack: f64) -> Option<[Point; 2]> {
        self.sides(slack).try_fold(ends, |[from, to], side| match [side(from), side(to)] {
            [a, b] if a < 0.0 && b < 0.0 => None,
            [a, b] if a < 0.0 => Some([crossing([from, to], [a, b]), to]),
            [a, b] if b < 0.0 => Some([from, crossing([from, to], [a, b])]),
            _ => Some([from, to]),
        })
    }
}

/// Where a segment whose ends have these heights over a plane crosses it.
pub(super) fn crossing([from, to]: [Point; 2], [a, b]: [f64; 2]) -> Point {
    add(from, scale(sub(to, from), a / (a - b)))
}

/// The axis along which the middle four fifths of some points spread most, so that outliers have no say.
pub(super) fn widest_axis<T>(items: &[T], point: impl Fn(&T) -> Point) -> usize {
    /// So many of them tell.
    const SAMPLE: usize = 128;
    let spread = [0, 1, 2].map(|axis| {
        let mut values = Vec::from_iter(items.iter().step_by(items.len() / SAMPLE + 1).map(|item| point(item)[axis]));
        values.sort_unstable_by(f64::total_cmp);
        values[values.len() * 9 / 10] - values[values.len() / 10]
    });
    Bounds { min: [0.0; 3], max: spread }.longest_axis()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn each_point_lies_in_one_region_and_they_share_alike() {
        let mut random = sfd_cloud::seeded(0, "regions");
        for count in 1..12 {
            let mut points =
                Vec::from_iter((0..1200).map(|_| random.random()).map(|[x, y, z]: Point| [x * x, y, 0.01 * z]));
            points[0][2] = 1e6;
            let regions = Region::EVERYWHERE.cut(&mut points, count);
            assert!(points.iter().all(|&point| regions.iter().filter(|region| region.holds(point)).count() == 1));
            for region in &regions {
                assert!(points.iter().filter(|&&point| region.holds(point)).count().abs_diff(1200 / count) <= 2);
                assert!(region.0.max[2].is_infinite() && region.0.min[2].is_infinite());
            }
        }
    }
}
