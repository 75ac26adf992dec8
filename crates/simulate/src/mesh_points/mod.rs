//! Points all over a mesh: its vertices, or uniform by area.
//!
//! A mesh gives its own vertices if it is ABC's, or has at least 2,000 and no edge over five times √(area / vertices).
//! Any other gets about 16,000 as an isotropic mesher would place them, in half of the cases more finely near short and
//! tightly bent borders.

mod borders;
mod even;

use sfd_cloud::{Point, Random};

use crate::Sample;
use crate::sample::{REACH, offset};
use crate::shape::{Edge, Shape};

/// At most `count` of the vertices that the mesh has, or that a mesher would give it.
pub(crate) fn vertices(shape: &Shape, count: usize, random: &mut Random) -> Sample {
    let all = match &shape.sharp_vertices {
        Some(sharp) => Sample {
            points: shape.mesh.vertices.clone(),
            sharp: sharp.clone(),
            boundary: Some(shape.vertices_on(Edge::Rim)),
            ..Sample::default()
        },
        None => even::vertices(shape, count, random),
    };
    let sample = all.thinned(count, random);
    let (creases, reach) = (shape.segments(Edge::Crease), REACH * spacing(shape, sample.points.len()));
    let to_crease = sample.points.iter().map(|&point| offset(creases.nearest(point.into(), reach))).collect();
    Sample { to_crease: Some(to_crease), ..sample }
}

/// `count` points, uniform by area.
pub(crate) fn surface(shape: &Shape, count: usize, random: &mut Random) -> Sample {
    let points = shape.mesh.sample(count, random);
    let (creases, rims, spacing) = (shape.segments(Edge::Crease), shape.segments(Edge::Rim), spacing(shape, count));
    let nearest: Vec<_> = points.iter().map(|&point| creases.nearest(point.into(), REACH * spacing)).collect();
    let on_rim = |&point: &Point| rims.nearest(point.into(), spacing).is_some();
    Sample {
        sharp: nearest.iter().map(|near| near.is_some_and(|(_, offset)| offset.norm() <= spacing)).collect(),
        boundary: Some(points.iter().map(on_rim).collect()),
        to_crease: Some(nearest.into_iter().map(offset).collect()),
        points,
        ..Sample::default()
    }
}

fn spacing(shape: &Shape, count: usize) -> f64 {
    (shape.mesh.area() / count as f64).sqrt()
}
