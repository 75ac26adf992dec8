//! The random motions of training chunks.

use std::f32::consts::TAU;

use rand::RngExt;
use sfd_cloud::Random;

use crate::config::Rotation;

/// An orthogonal map, by rows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Motion([[f32; 3]; 3]);

impl Motion {
    pub const NONE: Self = Self([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);

    /// With `mirror`, x is negated after half of the rotations.
    pub fn random(rotation: Rotation, mirror: bool, random: &mut Random) -> Self {
        let Self(mut rows) = match rotation {
            Rotation::None => Self::NONE,
            Rotation::AboutZ => Self::about(2, random.random_range(0.0..TAU)),
            Rotation::Axes => {
                // Any of a cube's six faces to the top, and then any of four turns.
                let (axis, tilt) = [(0, 0), (0, 1), (0, 2), (0, 3), (1, 1), (1, 3)][random.random_range(0..6)];
                let quarters = |axis, count: u8| Self::about(axis, f32::from(count) * TAU / 4.0);
                Self(
                    quarters(2, random.random_range(0..4)).after(quarters(axis, tilt)).0.map(|row| row.map(f32::round)),
                )
            }
            Rotation::Any => {
                // Euler's angles are uniform over rotations if the tilt's cosine is uniform.
                let tilt = Self::about(0, random.random_range(-1.0f32..1.0).acos());
                let [first, last] = [(); 2].map(|()| Self::about(2, random.random_range(0.0..TAU)));
                last.after(tilt).after(first)
            }
        };
        if mirror && random.random() {
            rows[0] = rows[0].map(|value| -value);
        }
        Self(rows)
    }

    pub fn apply(self, [x, y, z]: [f32; 3]) -> [f32; 3] {
        self.0.map(|[a, b, c]| a * x + b * y + c * z)
    }

    fn about(axis: usize, angle: f32) -> Self {
        let ((sin, cos), [u, v], Self(mut rows)) = (angle.sin_cos(), [(axis + 1) % 3, (axis + 2) % 3], Self::NONE);
        [rows[u][u], rows[u][v], rows[v][u], rows[v][v]] = [cos, -sin, sin, cos];
        Self(rows)
    }

    fn after(self, first: Self) -> Self {
        let columns = Self::NONE.0.map(|axis| self.apply(first.apply(axis)));
        Self([0, 1, 2].map(|row| columns.map(|column| column[row])))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use sfd_cloud::seeded;

    use super::*;

    fn images(rotation: Rotation, mirror: bool, point: [f32; 3]) -> Vec<[f32; 3]> {
        let mut random = seeded(0, "motions");
        (0..4000).map(|_| Motion::random(rotation, mirror, &mut random).apply(point)).collect()
    }

    #[test]
    fn a_cube_has_24_rotations_and_as_many_mirror_images() {
        for (rotation, mirror, count) in
            [(Rotation::None, false, 1), (Rotation::Axes, false, 24), (Rotation::Axes, true, 48)]
        {
            let images =
                images(rotation, mirror, [1.0, 2.0, 3.0]).into_iter().map(|point| point.map(|value| value as i8));
            assert_eq!(BTreeSet::from_iter(images).len(), count);
        }
    }

    #[test]
    fn any_rotation_covers_the_sphere_evenly_and_the_papers_keeps_z() {
        for axis in Motion::NONE.0 {
            let images = images(Rotation::Any, false, axis);
            assert!(images.iter().all(|[x, y, z]| (x * x + y * y + z * z - 1.0).abs() < 1e-5));
            for along in 0..3 {
                // A cap's area follows its height.
                let share = images.iter().filter(|point| point[along] > 0.5).count() as f64 / images.len() as f64;
                assert!((share - 0.25).abs() < 0.03, "{share}");
            }
        }
        assert!(images(Rotation::AboutZ, true, [1.0, 2.0, 3.0]).iter().all(|point| point[2] == 3.0));
    }
}
