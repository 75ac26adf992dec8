//! How well traced curves and corners agree with true ones.

use std::ops::Add;

use serde::Serialize;
use sfd_cloud::vector::distance;
use sfd_cloud::{Index, Point, Wireframe};

use crate::Vector;

/// Curves are compared at steps of this share of their tolerance.
const STEP: f64 = 0.05;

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

/// A wireframe against the truth. Open rims take no part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Score {
    /// By length, in diagonals, so that a part's units do not weigh.
    pub curves: Agreement,
    /// By count. A corner answers for one corner only.
    pub corners: Agreement,
}

impl Score {
    /// Curves agree within this share of the diagonal.
    pub const CURVE_TOLERANCE: f64 = 0.005;
    /// Corners agree within this share of the diagonal.
    pub const CORNER_TOLERANCE: f64 = 0.01;

    /// Compares `traced` with the straight pieces of a part's `creases`, and with its `corners`.
    pub fn new(traced: &Wireframe, creases: &[[Point; 2]], corners: &[Point], diagonal: f64) -> Self {
        let tolerance = Self::CURVE_TOLERANCE * diagonal;
        let own = traced.curves.iter().filter(|curve| !curve.boundary).flat_map(|curve| curve.segments());
        let (own, truth) = (Steps::along(own, tolerance), Steps::along(creases.iter().copied(), tolerance));
        let pairs = pair_up(&traced.corners, corners, Self::CORNER_TOLERANCE * diagonal) as f64;
        Self {
            curves: Agreement {
                traced: own.lengths.iter().sum::<f64>() / diagonal,
                right: own.length_near(&truth, tolerance) / diagonal,
                truth: truth.lengths.iter().sum::<f64>() / diagonal,
                found: truth.length_near(&own, tolerance) / diagonal,
            },
            corners: Agreement {
                traced: traced.corners.len() as f64,
                right: pairs,
                truth: corners.len() as f64,
                found: pairs,
            },
        }
    }
}

impl Agreement {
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

impl Add for Score {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { curves: self.curves + other.curves, corners: self.corners + other.corners }
    }
}

/// Short pieces of curves: the middle and the length of each.
#[derive(Default)]
struct Steps {
    middles: Vec<Point>,
    lengths: Vec<f64>,
}

impl Steps {
    fn along(segments: impl Iterator<Item = [Point; 2]>, tolerance: f64) -> Self {
        let mut steps = Self::default();
        for [from, to] in segments {
            let length = distance(from, to);
            // No segment of a part is longer than its diagonal, and this bounds the work if one is.
            let count = (length / (STEP * tolerance)).ceil().min(2.0 / (STEP * Score::CURVE_TOLERANCE));
            for step in 0..count as usize {
                steps.middles.push(Vector::from(from).lerp(&to.into(), (step as f64 + 0.5) / count).into());
                steps.lengths.push(length / count);
            }
        }
        steps
    }

    fn length_near(&self, other: &Self, tolerance: f64) -> f64 {
        let index = Index::new(&other.middles);
        let near = |middle: Point| index.nearest(middle, 1).first().is_some_and(|found| found.1 <= tolerance);
        self.middles.iter().zip(&self.lengths).filter(|step| near(*step.0)).map(|step| step.1).sum()
    }
}

/// The number of pairs within `tolerance`, taking the closest first and each corner once.
fn pair_up(traced: &[Point], truth: &[Point], tolerance: f64) -> usize {
    const RIVALS: usize = 32;
    let index = Index::new(truth);
    let near = |(own, &corner)| index.nearest(corner, RIVALS).into_iter().map(move |(row, gap)| (gap, own, row));
    let mut pairs: Vec<(f64, usize, u32)> =
        traced.iter().enumerate().flat_map(near).filter(|pair| pair.0 <= tolerance).collect();
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut own_taken, mut true_taken) = (vec![false; traced.len()], vec![false; truth.len()]);
    for (_, own, row) in pairs {
        if !own_taken[own] && !true_taken[row as usize] {
            (own_taken[own], true_taken[row as usize]) = (true, true);
        }
    }
    own_taken.into_iter().filter(|&taken| taken).count()
}
