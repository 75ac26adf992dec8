//! LAS stores coordinates as whole steps on a grid.

use las::raw::Header;
use sfd_cloud::{Bounds, Point, is_finite};

/// Extra bytes for the coordinates that no grid can hold.
pub(super) const EXACT: [&str; 3] = ["x_exact", "y_exact", "z_exact"];

#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub scale: [f64; 3],
    pub offset: [f64; 3],
}

impl Grid {
    pub fn of(header: &Header) -> Self {
        Self {
            scale: [header.x_scale_factor, header.y_scale_factor, header.z_scale_factor],
            offset: [header.x_offset, header.y_offset, header.z_offset],
        }
    }

    /// The coarsest decimal grid, from millimetres down, that holds the points; or else the finest that spans them.
    pub fn fit(points: &[Point]) -> Self {
        let Bounds { min: low, max: high } = Bounds::of(points).unwrap_or_default();
        // Adding zero turns -0 into 0.
        let offset = [0, 1, 2].map(|i| (low[i] / 2.0 + high[i] / 2.0).round() + 0.0);
        let reach = (0..3).map(|i| (high[i] - offset[i]).max(offset[i] - low[i])).fold(1e-3, f64::max);
        let finest = (f64::from(i32::MAX - 1) / reach).log10().floor() as i32;
        let with = |decimals: i32| Self { scale: [1.0 / 10f64.powi(decimals); 3], offset };
        (3..finest).map(with).find(|grid| grid.holds(points)).unwrap_or(with(finest))
    }

    /// Whether every finite point is on the grid, but for the rounding of `f64` itself.
    pub fn holds(&self, points: &[Point]) -> bool {
        points.iter().filter(|point| is_finite(point)).all(|point| {
            let nearest = self.point(self.steps(point));
            (0..3)
                .all(|i| (nearest[i] - point[i]).abs() <= 2.0 * f64::EPSILON * (point[i].abs() + self.offset[i].abs()))
        })
    }

    /// The nearest steps. A point that is not finite goes to the grid's origin.
    pub fn steps(&self, point: &Point) -> [i32; 3] {
        let step = |i: usize| ((point[i] - self.offset[i]) / self.scale[i]).round() as i32;
        if is_finite(point) { [0, 1, 2].map(step) } else { [0; 3] }
    }

    pub fn point(&self, steps: [i32; 3]) -> Point {
        [0, 1, 2].map(|i| f64::from(steps[i]) * self.scale[i] + self.offset[i])
    }
}
