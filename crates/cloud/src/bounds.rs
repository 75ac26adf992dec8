//! Axis-aligned boxes.

use crate::Point;

/// Whether all three coordinates are finite.
pub fn is_finite(point: &Point) -> bool {
    point.iter().all(|value| value.is_finite())
}

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    /// The lowest corner.
    pub min: Point,
    /// The highest corner.
    pub max: Point,
}

impl Bounds {
    /// The box around the finite points, if there are any.
    pub fn of(points: &[Point]) -> Option<Self> {
        points.iter().filter(|point| is_finite(point)).map(|&point| Self::at(point)).reduce(Self::join)
    }

    /// The box that holds one point.
    #[inline]
    pub fn at(point: Point) -> Self {
        Self { min: point, max: point }
    }

    /// The box around both boxes.
    #[inline]
    pub fn join(self, other: Self) -> Self {
        Self {
            min: [0, 1, 2].map(|axis| lesser(self.min[axis], other.min[axis])),
            max: [0, 1, 2].map(|axis| greater(self.max[axis], other.max[axis])),
        }
    }

    /// With each side moved out by `length`.
    pub fn widened(self, length: f64) -> Self {
        Self { min: self.min.map(|value| value - length), max: self.max.map(|value| value + length) }
    }

    /// Whether a point lies inside or on the box. One with a NaN does not.
    pub fn holds(&self, point: Point) -> bool {
        (0..3).all(|axis| (self.min[axis]..=self.max[axis]).contains(&point[axis]))
    }

    /// The distance between opposite corners.
    pub fn diagonal(&self) -> f64 {
        (0..3).fold(0.0, |length: f64, axis| length.hypot(self.max[axis] - self.min[axis]))
    }

    /// The axis along which the box is longest.
    pub fn longest_axis(&self) -> usize {
        let side = |axis: usize| self.max[axis] - self.min[axis];
        (1..3).fold(0, |best, axis| if side(axis) > side(best) { axis } else { best })
    }

    /// The squared distance between the boxes. Even after rounding, no two of their points are closer.
    #[inline(always)]
    pub fn squared_gap(&self, other: &Self) -> f64 {
        let gap =
            |axis: usize| greater(greater(self.min[axis] - other.max[axis], other.min[axis] - self.max[axis]), 0.0);
        let (x, y, z) = (gap(0), gap(1), gap(2));
        x * x + y * y + z * z
    }
}

// One instruction each, where `f64::min` and `f64::max` take several to handle NaN.
#[inline(always)]
fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}
