//! A stretch of a line or a circle, with the votes that it explains.

use sfd_cloud::{Point, median};

use crate::Vector;
use crate::primitive::Primitive;
use crate::votes::Vote;

#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub primitive: Primitive,
    /// The places of its ends, rising.
    pub span: [f64; 2],
    /// Whether it is a whole circle.
    pub closed: bool,
    /// In order along it.
    pub votes: Vec<Vote>,
    /// The mean of theirs.
    pub spacing: f64,
    /// The faces on either side, if they are known.
    pub faces: Option<[usize; 2]>,
    /// If it is the intersection of those: how far it may be from the truth, in spacings.
    pub error: Option<f64>,
}

impl Piece {
    /// The stretch of `primitive` that one or more votes cover.
    pub fn new(primitive: Primitive, votes: &[Vote]) -> Self {
        let (places, closed) = in_order(&primitive, votes.iter());
        let (first, last) = (places[0].0, places[places.len() - 1].0);
        Self {
            primitive,
            span: [first, if closed { first + primitive.period() } else { last }],
            closed,
            votes: places.iter().map(|&(_, number)| votes[number]).collect(),
            spacing: votes.iter().map(|vote| vote.spacing).sum::<f64>() / votes.len() as f64,
            faces: None,
            error: None,
        }
    }

    /// Whether it comes from fitted faces, and not from the detector's votes.
    pub fn is_exact(&self) -> bool {
        self.error.is_some()
    }

    /// Whether a point lies beside it, or within a `margin` of spacings beyond an end.
    pub fn spans(&self, point: Vector, margin: f64) -> bool {
        (self.span[0] - margin * self.spacing..=self.span[1] + margin * self.spacing).contains(&self.place(point))
    }

    /// Points along it, two to a spacing.
    pub fn marks(&self) -> impl Iterator<Item = Point> + '_ {
        let (steps, [start, end]) = ((2.0 * self.length()).ceil().max(1.0), self.span);
        (0..=steps as usize).map(move |step| self.primitive.at(start + (end - start) * step as f64 / steps).into())
    }

    /// Makes a whole circle of an arc.
    pub fn close(&mut self) {
        (self.closed, self.span[1]) = (true, self.span[0] + self.primitive.period());
    }

    /// In spacings.
    pub fn length(&self) -> f64 {
        (self.span[1] - self.span[0]) / self.spacing
    }

    /// The place on it, or beyond its nearer end, that is nearest to `point`.
    pub fn place(&self, point: Vector) -> f64 {
        self.primitive.place(point, (self.span[0] + self.span[1]) / 2.0)
    }

    /// The number of votes before a place.
    pub fn votes_before(&self, place: f64) -> usize {
        self.votes.partition_point(|vote| self.place(vote.at) < place)
    }

    /// The median angle, if it was measured anywhere.
    pub fn angle(&self) -> Option<f64> {
        median(self.votes.iter().filter_map(|vote| vote.angle))
    }

    /// How sure the detector was of it, from 0 to 1.
    pub fn strength(&self) -> f64 {
        self.mean(|vote| vote.strength)
    }

    /// The mean over its votes.
    pub fn mean(&self, value: impl Fn(&Vote) -> f64) -> f64 {
        let total: f64 = self.votes.iter().map(|vote| vote.weight).sum();
        self.votes.iter().map(|vote| vote.weight * value(vote)).sum::<f64>() / total
    }
}

/// From 1 for a vote on the primitive to 0 for one `tolerance` spacings away.
pub(crate) fn closeness(primitive: &Primitive, vote: &Vote, tolerance: f64) -> f64 {
    (1.0 - (primitive.distance(vote.at) / (tolerance * vote.spacing)).powi(2)).max(0.0)
}

/// Each vote's place and number, in order, and whether they go right round. An arc starts after its widest gap.
pub(crate) fn in_order<'a>(
    primitive: &Primitive,
    votes: impl Iterator<Item = &'a Vote> + Clone,
) -> (Vec<(f64, usize)>, bool) {
    let mut places: Vec<(f64, usize)> = votes.clone().map(|vote| primitive.place(vote.at, 0.0)).zip(0..).collect();
    places.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (count, period) = (places.len(), primitive.period());
    let gap = |next: usize| (places[next].0 - places[(next + count - 1) % count].0).rem_euclid(period);
    let widest = (0..count).filter(|_| !primitive.is_line()).max_by(|&a, &b| gap(a).total_cmp(&gap(b)));
    let Some(first) = widest else { return (places, false) };
    let spacing = votes.map(|vote| vote.spacing).sum::<f64>() / count as f64;
    let closed = count > 4 && gap(first) < (2.0 * spacing).min(period / 3.0);
    places[..first].iter_mut().for_each(|place| place.0 += period);
    places.rotate_left(first);
    (places, closed)
}
