//! Which small motions a set of samples resists.

use nalgebra::{Matrix6, Vector6};
use sfd_cloud::Point;
use sfd_cloud::vector::{cross, scale, squared_distance, sub};

use super::surface::Sample;
use crate::centroid;
use crate::neighbours::facing;

/// The centre and size of some samples. A turn is measured by how far it moves points at that distance from there.
#[derive(Clone, Copy)]
pub(super) struct Pivot {
    pub centre: Point,
    pub size: f64,
}

impl Pivot {
    pub fn of(samples: impl Iterator<Item = Sample>) -> Self {
        let points: Vec<Point> = samples.map(|sample| sample.point).collect();
        let centre = centroid(&points).unwrap_or_default();
        let squares: f64 = points.iter().map(|&point| squared_distance(point, centre)).sum();
        Self { centre, size: if squares > 0.0 { (squares / points.len() as f64).sqrt() } else { 1.0 } }
    }

    /// How fast each of three turns and three shifts moves `point` along `normal`.
    #[inline]
    pub fn rates(&self, point: Point, normal: Point) -> Vector6<f64> {
        let [a, b, c] = cross(scale(sub(point, self.centre), self.size.recip()), normal);
        Vector6::new(a, b, c, normal[0], normal[1], normal[2])
    }
}

/// Each sample's share of all the resistance, summing to one. The few samples that stop a slide or a spin weigh as
/// much as the many on a large face.
pub(super) fn leverages(samples: &[Sample]) -> Vec<f64> {
    let pivot = Pivot::of(samples.iter().copied());
    let rates = || samples.iter().map(|sample| pivot.rates(sample.point, sample.normal));
    let stiffness: Matrix6<f64> = rates().map(|rates| rates * rates.transpose()).sum();
    // What resists less than this is the noise of the normals.
    let floor = Matrix6::identity() * (0.01 * samples.len() as f64);
    let compliance = (stiffness + floor).try_inverse().unwrap_or_else(Matrix6::identity);
    let leverages: Vec<f64> = rates().map(|rates| rates.dot(&(compliance * rates))).collect();
    let total: f64 = leverages.iter().sum();
    leverages.into_iter().map(|leverage| leverage / total).collect()
}

/// How firmly two surfaces hold each other, given their partners.
pub(super) struct Hold {
    /// The resistance to the easiest shift: the weighted mean squared share of the normals along it.
    pub shift: f64,
    /// The same for the two easiest motions of any kind.
    pub motions: [f64; 2],
}

impl Hold {
    pub fn of(pairs: &[[Sample; 2]]) -> Self {
        let pivot = Pivot::of(pairs.iter().map(|pair| pair[0]));
        // Each product takes a normal from each side, so that their noise averages out.
        let product = |[a, b]: &[Sample; 2]| {
            let other = facing(b.normal, a.normal);
            a.weight * pivot.rates(a.point, a.normal) * pivot.rates(a.point, other).transpose()
        };
        let sum: Matrix6<f64> = pairs.iter().map(product).sum();
        let weight: f64 = pairs.iter().map(|pair| pair[0].weight).sum();
        let stiffness = (sum + sum.transpose()) / (2.0 * weight).max(f64::MIN_POSITIVE);
        let mut values = stiffness.symmetric_eigenvalues();
        values.as_mut_slice().sort_by(f64::total_cmp);
        Self {
            shift: stiffness.fixed_view::<3, 3>(3, 3).symmetric_eigenvalues().min(),
            motions: [values[0], values[1]],
        }
    }
}
