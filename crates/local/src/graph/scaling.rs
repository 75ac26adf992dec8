//! From raw features to values that a network can take as they are.
//!
//! Trained weights depend on these tables. They hold rounded means and spreads over CAD parts at four noise levels,
//! with wider spreads for the features that rims and scan lines take far from the mean.

use super::{EDGE_VALUES, POINT_FEATURES};

use crate::kernels::LIMIT;

/// For each feature, an optional compression and then a shift and a gain.
pub(super) struct Scaling<const N: usize> {
    /// A value `x` becomes `x / sqrt(1 + squeeze |x|)`, so that the small values of clean surfaces are not lost.
    squeeze: [f32; N],
    centre: [f32; N],
    gain: [f32; N],
}

impl<const N: usize> Scaling<N> {
    /// Each row is a squeeze, and the centre and spread after it.
    const fn new(rows: [[f32; 3]; N]) -> Self {
        let mut scaling = Self { squeeze: [0.0; N], centre: [0.0; N], gain: [0.0; N] };
        let mut i = 0;
        while i < N {
            (scaling.squeeze[i], scaling.centre[i], scaling.gain[i]) = (rows[i][0], rows[i][1], 1.0 / rows[i][2]);
            i += 1;
        }
        scaling
    }

    /// Scales and clamps. What overflowed, around a point absurdly far from the rest, becomes zero.
    #[inline(always)]
    pub fn apply(&self, mut values: [f32; N]) -> [f32; N] {
        for (i, value) in values.iter_mut().enumerate() {
            let scaled = (*value / (1.0 + self.squeeze[i] * value.abs()).sqrt() - self.centre[i]) * self.gain[i];
            *value = if scaled.is_nan() { 0.0 } else { scaled.clamp(-LIMIT, LIMIT) };
        }
        values
    }
}

pub(super) const POINT: Scaling<POINT_FEATURES> = Scaling::new([
    [20.0, 0.086, 0.042], // 8 points: thickness
    [0.0, 0.52, 0.12],    // width
    [0.0, 0.8, 0.075],    // length
    [20.0, 0.07, 0.048],  // the centroid's offset along the normal
    [5.0, 0.14, 0.085],   // along the width
    [5.0, 0.12, 0.075],   // along the length
    [0.0, -0.08, 0.12],   // reach
    [20.0, 0.1, 0.041],   // 20 points: thickness
    [0.0, 0.57, 0.12],    // width
    [0.0, 0.75, 0.075],   // length
    [20.0, 0.075, 0.047], // the centroid's offset along the normal
    [5.0, 0.095, 0.085],  // along the width
    [5.0, 0.08, 0.075],   // along the length
    [0.0, -0.1, 0.15],    // reach
    [20.0, 0.11, 0.035],  // 41 points: thickness
    [0.0, 0.58, 0.12],    // width
    [0.0, 0.73, 0.075],   // length
    [20.0, 0.082, 0.045], // the centroid's offset along the normal
    [5.0, 0.075, 0.085],  // along the width
    [5.0, 0.065, 0.075],  // along the length
    [0.0, -0.14, 0.2],    // reach
    [20.0, 0.12, 0.031],  // 82 points: thickness
    [0.0, 0.58, 0.12],    // width
    [0.0, 0.72, 0.075],   // length
    [20.0, 0.088, 0.046], // the centroid's offset along the normal
    [5.0, 0.07, 0.085],   // along the width
    [5.0, 0.058, 0.075],  // along the length
    [0.0, -0.18, 0.25],   // reach
    [20.0, 0.12, 0.064],  // angle between the normals of 8 and 20
    [20.0, 0.095, 0.055], // of 20 and 41
    [20.0, 0.086, 0.05],  // of 41 and 82
    [0.0, -1.75, 0.4],    // logarithm of the widest gap among 20
    [0.0, -2.25, 0.5],    // among 41
    [0.0, -1.1, 1.0],     // residual of 20
    [0.0, 0.22, 0.17],    // 20 normals: isotropy
    [20.0, 0.17, 0.061],  // spread
    [0.0, 0.23, 0.17],    // 41 normals: isotropy
    [20.0, 0.18, 0.053],  // spread
    [0.0, 0.25, 0.17],    // 82 normals: isotropy
    [20.0, 0.19, 0.049],  // spread
    [0.0, -1.3, 1.1],     // lower quartile of the neighbours' residuals of 20
    [0.0, -0.3, 1.0],     // of 82
    [20.0, 0.13, 0.044],  // bend across
    [20.0, 0.082, 0.041], // bend along
    [0.0, 0.4, 0.26],     // closeness to the crease
    [10.0, 0.02, 0.21],   // height of the crease
    [20.0, 0.11, 0.057],  // convexity
    [10.0, -0.12, 0.2],   // height of the centroid of 82
]);

pub(super) const EDGE: Scaling<EDGE_VALUES> = Scaling::new([
    [0.0, 1.5, 0.45],    // length
    [10.0, 0.16, 0.12],  // 8 points: the target's height over the source's plane
    [10.0, 0.16, 0.12],  // the source's over the target's
    [20.0, 0.13, 0.07],  // angle between the normals
    [10.0, 0.092, 0.17], // 20 points: the target's height, towards the centroid
    [10.0, 0.16, 0.11],  // the source's
    [20.0, 0.12, 0.065], // angle
    [10.0, 0.17, 0.11],  // 41 points: the target's height
    [20.0, 0.1, 0.059],  // angle
    [0.0, -0.023, 0.14], // growth of the spacing
    [10.0, -0.026, 0.2], // 82 points: the target's height, on the convex side
    [0.0, 0.52, 0.47],   // step along the crease
    [0.0, 0.34, 0.25],   // the source's closeness to the target's crease
    [0.0, 0.0, 1.0],     // the step itself
    [0.0, 0.0, 1.0],
    [0.0, 0.0, 1.0],
]);
