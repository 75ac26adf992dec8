//! First guesses at a round surface, by linear algebra alone.

use nalgebra::{Matrix3, Matrix4, Vector2, Vector4};
use sfd_cloud::vector::perpendiculars;
use sfd_cloud::{Eigen, Symmetric};

use crate::fit::{Sample, covariance, is_sound};
use crate::surface::polar;
use crate::{Surface, Vector};

/// Round surfaces that may fit, the `known` ones among them.
pub(crate) fn surfaces(samples: &[Sample], known: &[Surface]) -> Vec<Surface> {
    let (middle, spread) = covariance(samples.iter().map(|sample| sample.at));
    let mut normals = Symmetric::default();
    samples.iter().for_each(|sample| normals.add_outer(sample.normal.into(), 1.0));
    // A cylinder's normals are square to its axis. A narrow strip's are poor, but it runs along the axis or around it.
    let directions = [Eigen::of([normals])[0].axes[0], spread.axes[2], spread.axes[0]].map(Vector::from);
    let known_axes = known.iter().filter_map(Surface::axis);
    let directions = directions.into_iter().chain(known_axes.clone().map(|axis| axis.1).take(1));
    let mut guesses: Vec<Surface> = directions.filter_map(|axis| cylinder(samples, middle, axis)).collect();

    let own_axes = guesses.iter().filter_map(Surface::axis).step_by(2);
    let axes: Vec<_> = own_axes.chain(axis_of_normals(samples, middle)).chain(known_axes).collect();
    guesses.extend(axes.into_iter().flat_map(|(point, axis)| revolved(samples, point, axis)).flatten());
    guesses.extend(sphere(samples, middle).into_iter().chain(known.iter().copied()));
    guesses.retain(|guess| !guess.is_plane() && is_sound(guess, samples[0].tolerance.noise));
    guesses
}

/// The centre and the radius, by Taubin's fit, which short arcs do not bias.
fn circle(points: &[Vector2<f64>]) -> Option<(Vector2<f64>, f64)> {
    let middle = points.iter().sum::<Vector2<f64>>() / points.len() as f64;
    let size = (points.iter().map(|point| (point - middle).norm_squared()).sum::<f64>() / points.len() as f64).sqrt();
    let mut lifted = Symmetric::default();
    for point in points.iter().map(|point| (point - middle) / size) {
        lifted.add_outer([(point.norm_squared() - 1.0) / 2.0, point.x, point.y], 1.0);
    }
    let [bend, x, y] = Eigen::of([lifted])[0].axes[0];
    (bend.abs() > 1e-5).then(|| (middle - Vector2::new(x, y) * (size / bend), size / bend.abs()))
}

fn cylinder(samples: &[Sample], middle: Vector, axis: Vector) -> Option<Surface> {
    let [x, y] = perpendiculars(axis.into()).map(Vector::from);
    let flat = |sample: &Sample| Vector2::new(x.dot(&(sample.at - middle)), y.dot(&(sample.at - middle)));
    let (centre, radius) = circle(&samples.iter().map(flat).collect::<Vec<_>>())?;
    Some(Surface::Cylinder { point: middle + x * centre.x + y * centre.y, axis, radius })
}

fn sphere(samples: &[Sample], middle: Vector) -> Option<Surface> {
    let (mut matrix, mut right) = (Matrix4::zeros(), Vector4::zeros());
    for way in samples.iter().map(|sample| sample.at - middle) {
        let row = (2.0 * way).push(1.0);
        matrix += row * row.transpose();
        right += row * way.norm_squared();
    }
    let solution = matrix.cholesky()?.solve(&right);
    Some(Surface::Sphere {
        centre: middle + solution.xyz(),
        radius: (solution.w + solution.xyz().norm_squared()).sqrt(),
    })
}

/// The line that comes nearest to meeting every normal, after Pottmann and Randrup.
fn axis_of_normals(samples: &[Sample], middle: Vector) -> Option<(Vector, Vector)> {
    let [mut moments, mut mixed, mut normals] = [Matrix3::zeros(); 3];
    for Sample { at, normal, .. } in samples {
        let moment = (at - middle).cross(normal);
        moments += moment * moment.transpose();
        mixed += normal * moment.transpose();
        normals += normal * normal.transpose();
    }
    let to_moment = -(normals + Matrix3::identity() * 1e-9).cholesky()?.solve(&mixed);
    let m = moments + mixed.transpose() * to_moment;
    let axis = Vector::from(Eigen::of([Symmetric([m.m11, m.m22, m.m33, m.m12, m.m13, m.m23])])[0].axes[0]);
    Some((middle + axis.cross(&(to_moment * axis)), axis))
}

/// The cone and the torus about an axis: a line and a circle through the points' profile.
fn revolved(samples: &[Sample], point: Vector, axis: Vector) -> [Option<Surface>; 2] {
    let profile = samples.iter().map(|sample| polar(sample.at - point, axis));
    let profile: Vec<_> = profile.map(|(height, distance, _)| Vector2::new(height, distance)).collect();
    let (middle, spread) = covariance(profile.iter().map(|place| place.push(0.0)));
    let half_angle = (spread.axes[2][1] / spread.axes[2][0]).atan();
    let torus = |(centre, radius): (Vector2<f64>, f64)| Surface::Torus {
        centre: point + axis * centre.x,
        axis,
        major_radius: centre.y,
        radius,
    };
    [
        Some(Surface::Cone { point: point + axis * middle.x, axis, radius: middle.y, half_angle }),
        circle(&profile).map(torus),
    ]
}
