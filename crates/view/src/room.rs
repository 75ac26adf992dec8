//! Opening a room. A wall is what stands upright just under the ceiling, which furniture does not.

use sfd_cloud::vector::{dot, sub};
use sfd_cloud::{Bounds, Point};

use crate::frame;
use crate::splat::Splat;

/// The shares of the height between which walls are looked for.
const HIGH: [f64; 2] = [0.78, 0.94];
/// The floor, and the foot of each wall, stay up to this share.
const LOW: f64 = 0.1;
/// The most cells along a side of the plan.
const MOST_CELLS: usize = 160;

/// A cloud's floor, ceiling and walls.
pub(crate) struct Room {
    /// The box that they would have.
    bounds: Bounds,
    /// The lowest corner of a square plan.
    pub corner: [f64; 2],
    pub cell: f64,
    /// Cells along each of its sides.
    pub side: usize,
    /// For each cell, row by row: 0, or the bearing of its wall's outside, from 1 to 255 for a full turn.
    pub walls: Vec<u8>,
}

impl Room {
    pub fn of(splats: &[Splat]) -> Self {
        let bounds = frame::trimmed(splats.iter().map(|splat| splat.centre), 0.02);
        let (sides, middle) = (sub(bounds.max, bounds.min), frame::middle(bounds));
        let ([radius], width) =
            (frame::quantiles(splats.iter().map(|it| it.radius), [0.5]), 1.5 * sides[0].max(sides[1]));
        let side = ((width / radius) as usize).clamp(1, MOST_CELLS);
        let corner = [0, 1].map(|axis| middle[axis] - width / 2.0);
        let mut room = Self { bounds, corner, cell: width / side as f64, side, walls: Vec::new() };

        let (mut sums, high) = (vec![[0.0; 2]; side * side], room.height(HIGH[0])..room.height(HIGH[1]));
        for Splat { centre, normal, .. } in
            splats.iter().filter(|it| it.normal[2].abs() < 0.3 && high.contains(&it.centre[2]))
        {
            let outwards = dot(*normal, sub(*centre, middle));
            // Cells beside it too, for what hangs on a wall and for the gaps between its points.
            let around = (0..9).map(|at| {
                [centre[0] + f64::from(at % 3 - 1) * room.cell, centre[1] + f64::from(at / 3 - 1) * room.cell]
            });
            for cell in
                around.filter(|_| outwards.abs() > 0.25 * sides[0].min(sides[1])).filter_map(|at| room.cell_at(at))
            {
                sums[cell] = [0, 1].map(|axis| sums[cell][axis] + normal[axis] * outwards.signum());
            }
        }
        let bearing =
            |[x, y]: [f64; 2]| 1 + (y.atan2(x) / std::f64::consts::TAU * 255.0).rem_euclid(255.0).min(254.0) as u8;
        room.walls = sums.into_iter().map(|sum| if sum == [0.0; 2] { 0 } else { bearing(sum) }).collect();
        room
    }

    /// The height above which everything is cut away.
    pub fn top(&self) -> f64 {
        self.height(0.85)
    }

    /// The height below which nothing is.
    pub fn floor(&self) -> f64 {
        self.height(LOW)
    }

    /// Whether a place is of the top, or of a wall that stands between the middle and the camera.
    pub fn hides(&self, [x, y, z]: Point, to_camera: Point) -> bool {
        let wall = self.cell_at([x, y]).map(|cell| self.walls[cell]).filter(|&wall| wall > 0 && z > self.floor());
        let outside = wall.map(|wall| ((f64::from(wall) - 0.5) / 255.0 * std::f64::consts::TAU).sin_cos());
        z > self.top() || outside.is_some_and(|(sin, cos)| cos * to_camera[0] + sin * to_camera[1] > 0.0)
    }

    fn cell_at(&self, place: [f64; 2]) -> Option<usize> {
        let [column, row] = [0, 1].map(|axis| (place[axis] - self.corner[axis]) / self.cell);
        [column, row]
            .iter()
            .all(|at| (0.0..self.side as f64).contains(at))
            .then(|| row as usize * self.side + column as usize)
    }

    fn height(&self, share: f64) -> f64 {
        self.bounds.min[2] + share * (self.bounds.max[2] - self.bounds.min[2])
    }
}
