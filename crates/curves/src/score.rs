//! How well traced curves and corners agree with true ones.

use std::ops::Add;

use serde::Serialize;
use sfd_cloud::vector::distance;
use sfd_cloud::{Curve, KdTree, Point};

use crate::Vector;

/// Curves are compared at this many steps to a diagonal, or ten to their tolerance.
const STEPS: f64 = 2000.0;

/// How much was traced and how much is true, and how much of each lies near the other. Sums pool several parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Agreement {
    /// All that was traced.
    pub traced: f64,
    /// What of that is near the truth.
    pub right: f64,
    /// All that is true.
    pub truth: f64,
    /// What of that is near something traced.
    pub found: f64,
}

impl Agreement {
    /// Curves agree within this share of the diagonal.
    pub const CURVE_TOLERANCE: f64 = 0.005;
    /// Corners agree within this share of the diagonal.
    pub const CORNER_TOLERANCE: f64 = 0.01;

    /// By length, in diagonals, so that a part's units do not weigh. Open rims take no part.
    pub fn of_curves(traced: &[Curve], truth: &[[Point; 2]], diagonal: f64) -> Self {
        let traced = traced.iter().filter(|curve| !curve.boundary).flat_map(|curve| curve.segments());
        let truth = Marks::along(truth.iter().copied(), diagonal);
        Marks::along(traced, diagonal).against(&truth, Self::CURVE_TOLERANCE * diagonal)
    }

    /// By count. One corner may be near several.
    pub fn of_corners(traced: &[Point], truth: &[Point], diagonal: f64) -> Self {
        Marks::at(traced).against(&Marks::at(truth), Self::CORNER_TOLERANCE * diagonal)
    }

    /// The share of what was traced that is right; 1 if nothing was.
    pub fn precision(&self) -> f64 {
        if self.traced > 0.0 { self.right / self.traced } else { 1.0 }
    }

    /// The share of the truth that was found; 1 if there is none.
    pub fn recall(&self) -> f64 {
        if self.truth > 0.0 { self.found / self.truth } else { 1.0 }
    }

    /// Their harmonic mean.
    pub fn f_score(&self) -> f64 {
        2.0 / (self.precision().recip() + self.recall().recip())
    }
}

impl Add for Agreement {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            traced: self.traced + other.traced,
            right: self.right + other.right,
            truth: self.truth + other.truth,
            found: self.found + other.found,
        }
    }
}

/// Points that each stand for an amount: a corner, or a short length of a curve.
struct Marks {
    index: KdTree,
    amounts: Vec<f64>,
}

impl Marks {
    fn at(corners: &[Point]) -> Self {
        Self { index: KdTree::new(corners), amounts: vec![1.0; corners.len()] }
    }

    fn along(segments: impl Iterator<Item = [Point; 2]>, diagonal: f64) -> Self {
        let (mut middles, mut amounts) = (Vec::<Point>::new(), Vec::new());
        for [from, to] in segments {
            let length = distance(from, to) / diagonal;
            // No segment of a part is longer than its diagonal, and this bounds the work if one is.
            let count = (length.min(2.0) * STEPS).ceil();
            for step in 0..count as usize {
                middles.push(Vector::from(from).lerp(&to.into(), (step as f64 + 0.5) / count).into());
                amounts.push(length / count);
            }
        }
        Self { index: KdTree::new(&middles), amounts }
    }

    fn against(&self, truth: &Self, tolerance: f64) -> Agreement {
        Agreement {
            traced: self.amounts.iter().sum(),
            right: self.amount_near(truth, tolerance),
            truth: truth.amounts.iter().sum(),
            found: truth.amount_near(self, tolerance),
        }
    }

    fn amount_near(&self, other: &Self, tolerance: f64) -> f64 {
        let is_near = other.index.map_within(self.index.points(), tolerance, |_, near| !near.is_empty());
        self.index.rows().iter().zip(is_near).filter(|mark| mark.1).map(|mark| self.amounts[*mark.0 as usize]).sum()
    }
}
