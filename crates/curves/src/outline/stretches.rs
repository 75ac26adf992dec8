//! Cutting a run of a ring into lines and arcs, and laying those on the true rim.

use std::ops::Range;

use nalgebra::{Matrix2, Vector2};
use sfd_faces::Node;

use crate::Vector;
use crate::beside::Surroundings;
use crate::primitive::{Primitive, plane_axes};

/// What one more line must save, in squared spacings. A ring's nodes scatter by a third of a spacing.
const PRICE: f64 = 2.8;
/// A line in a usual direction costs this share less.
const DISCOUNT: f64 = 0.55;
/// A line this many spacings long shows its own direction well enough.
const LONG: f64 = 30.0;
/// A side under this many spacings long only cuts a corner, if its neighbours meet near it.
const SHORT: f64 = 5.0;

/// A line or an arc through some nodes of a ring.
#[derive(Clone)]
pub(super) struct Stretch {
    pub primitive: Primitive,
    /// In the ring's order.
    pub nodes: Vec<Node>,
    /// Whether it takes its direction from a longer side.
    pub is_squared: bool,
}

/// The stretches of a run of two nodes or more. A `closed` one starts at a corner if it has any.
/// A line runs along one of the `usual` directions, if the nodes allow that.
pub(super) fn stretches(run: &[Node], closed: bool, normal: Vector, usual: &[Vector]) -> Vec<Stretch> {
    let (lines, arc) = (lines(run, normal, usual), Stretch::arc);
    let cost = |all: &[Stretch]| all.iter().map(Stretch::cost).sum::<f64>();
    let nodes = |all: &[Stretch]| all.iter().flat_map(|own| own.nodes.iter().copied()).collect::<Vec<_>>();
    if closed && let Some(circle) = arc(run).filter(|circle| circle.misfit() + 2.5 * PRICE < cost(&lines)) {
        return vec![circle];
    }
    // Two or more lines in a row give way to an arc that fits as well.
    let (mut found, mut rest) = (Vec::new(), &lines[..]);
    while !rest.is_empty() {
        let most = rest.len().min(40);
        let arcs = (2..=most).filter_map(|count| arc(&nodes(&rest[..count])).map(|arc| (arc.misfit(), arc, count)));
        // More nodes only add to a misfit, so one that exceeds the cost of all the lines ends the search.
        let limit = cost(&rest[..most]);
        let better = arcs.take_while(|arc| arc.0 < limit).filter(|arc| arc.0 + 2.2 * PRICE < cost(&rest[..arc.2]));
        let (_, next, count) = better.last().unwrap_or((0.0, rest[0].clone(), 1));
        found.push(next);
        rest = &rest[count..];
    }
    found
}

/// The same without arcs.
pub(super) fn lines(run: &[Node], normal: Vector, usual: &[Vector]) -> Vec<Stretch> {
    partition(run, normal, usual).into_iter().filter_map(|range| Stretch::line(&run[range], usual)).collect()
}

fn weighted(nodes: &[Node]) -> impl Iterator<Item = (Vector, f64)> + Clone + '_ {
    nodes.iter().map(|node| (node.at, node.spacing.powi(-2)))
}

/// The ranges whose lines leave the least sum of squares and prices, by dynamic programming with pruning.
fn partition(run: &[Node], normal: Vector, usual: &[Vector]) -> Vec<Range<usize>> {
    let axes = plane_axes(normal);
    let mut sums = vec![(0.0, Vector2::zeros(), Matrix2::zeros())];
    for (at, weight) in weighted(run) {
        let flat = Vector2::from(axes.map(|axis| axis.dot(&(at - run[0].at))));
        let (total, sum, squares) = sums[sums.len() - 1];
        sums.push((total + weight, sum + flat * weight, squares + flat * flat.transpose() * weight));
    }
    let across: Vec<_> =
        usual.iter().map(|way| Vector2::from(axes.map(|axis| axis.dot(&way.cross(&normal))))).collect();
    let misfit = |start: usize, end: usize| {
        let (total, sum) = (sums[end].0 - sums[start].0, sums[end].1 - sums[start].1);
        let scatter: Matrix2<f64> = sums[end].2 - sums[start].2 - sum * sum.transpose() / total;
        let free = (scatter.trace() - (scatter.m11 - scatter.m22).hypot(2.0 * scatter.m12)) / 2.0;
        across.iter().map(|across| across.dot(&(scatter * across)) - DISCOUNT * PRICE).fold(free, f64::min)
    };
    let (mut best, mut starts) = (vec![(0.0, 0), (f64::INFINITY, 0)], vec![0]);
    for end in 2..=run.len() {
        let costs: Vec<(f64, usize)> =
            starts.iter().map(|&start| (best[start].0 + misfit(start, end), start)).collect();
        let (least, start) = costs.iter().copied().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        best.push((least + PRICE, start));
        starts = costs.into_iter().filter(|cost| cost.0 <= least + 2.0 * PRICE).map(|cost| cost.1).collect();
        starts.push(end - 1);
    }
    let ends = std::iter::successors(Some(run.len()), |&end| Some(best[end].1).filter(|&start| start > 0));
    let mut ranges: Vec<_> = ends.map(|end| best[end].1..end).collect();
    ranges.reverse();
    ranges
}

impl Stretch {
    pub fn line(nodes: &[Node], usual: &[Vector]) -> Option<Self> {
        let free = Self { primitive: Primitive::line(weighted(nodes))?, nodes: nodes.to_vec(), is_squared: false };
        let start = free.primitive.at(0.0);
        let squared =
            |&direction| Self { primitive: Primitive::Line { start, direction }, is_squared: true, ..free.clone() };
        let choices: Vec<Self> = usual.iter().filter(|_| free.length() < LONG).map(squared).collect();
        choices.into_iter().chain([free]).min_by(|a, b| a.cost().total_cmp(&b.cost()))
    }

    /// The smallest rectangle around a ring that is too small to show its shape, along a `usual` direction if it can.
    pub fn rectangle(ring: &[Node], normal: Vector, usual: &[Vector]) -> Vec<Self> {
        let (origin, margin) = (ring[0].at, 0.3 * ring[0].spacing);
        let reach = |way: Vector| ring.iter().map(|node| way.dot(&(node.at - origin))).fold(0.0, f64::max) + margin;
        let ways = |x: Vector| [x, normal.cross(&x), -x, x.cross(&normal)];
        let area = |x: Vector| {
            ways(x)
                .map(reach)
                .chunks(2)
                .fold([0.0; 2], |sum, half| [sum[0] + half[0], sum[1] + half[1]])
                .iter()
                .product::<f64>()
        };
        let edges = ring.windows(2).filter_map(|pair| (pair[1].at - pair[0].at).try_normalize(0.0));
        let choices = edges.map(|x| (area(x), x)).chain(usual.iter().map(|&x| (0.75 * area(x), x)));
        let Some((_, x)) = choices.min_by(|a, b| a.0.total_cmp(&b.0)) else { return Vec::new() };
        let corner = |number: usize| {
            let [a, b] = [number, number + 1].map(|way| ways(x)[way % 4]);
            Node { at: origin + a * reach(a) + b * reach(b), ..ring[0] }
        };
        (0..4).filter_map(|side| Self::line(&[corner(side), corner(side + 1)], &[])).collect()
    }

    pub fn cost(&self) -> f64 {
        self.misfit() + PRICE * if self.is_squared { 1.0 - DISCOUNT } else { 1.0 }
    }

    fn arc(nodes: &[Node]) -> Option<Self> {
        Some(Self { primitive: Primitive::circle(weighted(nodes))?, nodes: nodes.to_vec(), is_squared: false })
    }

    /// The sum of its nodes' squared distances, in spacings.
    pub fn misfit(&self) -> f64 {
        self.nodes.iter().map(|node| (self.primitive.distance(node.at) / node.spacing).powi(2)).sum()
    }

    pub fn spacing(&self) -> f64 {
        self.nodes.iter().map(|node| node.spacing).sum::<f64>() / self.nodes.len() as f64
    }

    /// The places of its first and its last node. They fall if it runs against its primitive.
    pub fn span(&self) -> [f64; 2] {
        let first = self.primitive.place(self.nodes[0].at, 0.0);
        [first, self.nodes.iter().fold(first, |last, node| self.primitive.place(node.at, last))]
    }

    /// In spacings.
    pub fn length(&self) -> f64 {
        let [first, last] = self.span();
        (last - first).abs() / self.spacing()
    }

    /// In placing its ends: a long rim knows better where it lies.
    pub fn weight(&self) -> f64 {
        self.length().powi(2) + 1.0
    }

    pub fn is_short(&self) -> bool {
        self.length() < if self.is_squared { 2.0 } else { SHORT }
    }

    /// A ring's nodes lie inside the rim. This moves the stretch out to where the face's points end.
    pub fn move_to_rim(&mut self, surroundings: &Surroundings, normal: Vector) {
        let ([first, last], spacing, primitive) = (self.span(), self.spacing(), self.primitive);
        let (face, middle, length) = (self.nodes[0].face, (first + last) / 2.0, (last - first).abs());
        let outward = |place: f64| primitive.tangent(place).cross(&normal) * (last - first).signum();
        // Each point near it: how far along from the middle, and how far out.
        let (steps, mut points) = ((length / (2.0 * spacing)).ceil().max(1.0), Vec::new());
        for step in (0..steps as usize).map(|step| first + (last - first) * (step as f64 + 0.5) / steps) {
            surroundings.cloud.each_within(primitive.at(step).into(), 3.0 * spacing, |place, _| {
                let point = Vector::from(surroundings.cloud.points()[place as usize]);
                let along = primitive.place(point, step);
                let out = outward(along).dot(&(point - primitive.at(along)));
                let is_beside = (along - step).abs() < length / steps / 2.0 && (-2.0..1.2).contains(&(out / spacing));
                points
                    .extend((is_beside && surroundings.face_at(place) == Some(face)).then_some((along - middle, out)));
            });
        }
        // Points to a unit of depth. Noise carries some over the rim, so that the outermost few say little.
        let density = points.len() as f64 / (2.35 * spacing);
        let noise = surroundings.segmentation.faces[face].residual.min(0.5 * spacing);
        let rank = (2.0 + density * noise).round() as usize;
        if points.len() < 2 * rank + 4 {
            return;
        }
        // The outermost points from a line of this slope: the sum of their distances, and the last one's.
        let outermost = |slope: f64| {
            let mut outs: Vec<f64> = points.iter().map(|(along, out)| out - slope * along).collect();
            let (before, &mut last, _) = outs.select_nth_unstable_by(rank - 1, |a, b| b.total_cmp(a));
            (before.iter().sum::<f64>() + last, last)
        };
        let slopes = (-40..=40).map(|step| f64::from(step) / 40.0 * spacing / length);
        let slopes = slopes
            .filter(|&slope| (primitive.is_line() && !self.is_squared) || slope == 0.0)
            .map(|slope| (outermost(slope), slope));
        let Some(((_, out), slope)) = slopes.min_by(|a, b| a.0.0.total_cmp(&b.0.0)) else { return };
        let shift = outward(middle) * (out + rank as f64 / density);
        self.primitive = match primitive {
            Primitive::Line { direction, .. } => Primitive::Line {
                start: primitive.at(middle) + shift,
                direction: (direction + outward(middle) * slope).normalize(),
            },
            Primitive::Circle { centre, normal, spoke, .. } => {
                Primitive::Circle { centre, normal, spoke, radius: (primitive.at(middle) + shift - centre).norm() }
            }
        };
    }
}
