//! From a shape to a labelled cloud.

mod borders;
mod even;

use sfd_cloud::{Mesh, Point, Random};

use crate::scan::{Errors, Subject, simulate};
use crate::shape::{Edge, Shape};
use crate::{Creases, Noise, Recipe, Sample, Sampling, Vector};

/// How far from a crease, in spacings, a point still has an offset to it.
pub(crate) const REACH: f64 = 4.0;

/// A labelled cloud before its noise.
pub(crate) struct Draft {
    pub clean: Sample,
    pub creases: Creases,
    /// What a noise level is a percentage of.
    pub length: f64,
    /// How a scan errs. Other clouds get the same Gaussian noise on each axis.
    pub errors: Option<Errors>,
}

impl Draft {
    pub fn at(&self, noise: Noise, random: &mut Random) -> Sample {
        let sigma = noise.fraction() * self.length;
        match &self.errors {
            Some(errors) => errors.apply(&self.clean, sigma, random),
            None => self.clean.with_noise(sigma, random),
        }
    }
}

/// Samples a part as the recipe says, or tells why it cannot be.
pub(crate) fn draft(shape: &Shape, recipe: &Recipe, random: &mut Random) -> Result<Draft, String> {
    let count = recipe.points.unwrap_or(usize::MAX);
    let clean = match recipe.sampling {
        Sampling::Vertices => vertices(shape, count, random),
        Sampling::Surface => surface(shape, count, random),
        Sampling::Scan | Sampling::Stereo | Sampling::Fused => {
            return simulate(shape, &Subject::Part, recipe.sampling, count, random)
                .ok_or("a scanner sees too little of it".into());
        }
        sensor => return Err(format!("{sensor} sampling is for generated scenes only")),
    };
    Ok(Draft { clean, creases: Creases::of(shape), length: shape.extent().1, errors: None })
}

/// Refuses a mesh that cannot be sampled, and centres one so far from the origin that 32 bits would blur it.
pub(crate) fn placed(mut mesh: Mesh) -> Result<Mesh, String> {
    if !mesh.vertices.as_flattened().iter().all(|coordinate| (*coordinate as f32).is_finite()) {
        return Err("it has a vertex that is not finite".into());
    }
    if !mesh.area().is_normal() {
        return Err("it has no area".into());
    }
    let (low, high) = crate::bvh::span(mesh.vertices.iter().map(|&vertex| vertex.into()));
    let centre = (low + high) / 2.0;
    if centre.norm() > 10.0 * (high - low).norm() {
        mesh.vertices.iter_mut().for_each(|vertex| *vertex = (Vector::from(*vertex) - centre).into());
    }
    Ok(mesh)
}

fn vertices(shape: &Shape, count: usize, random: &mut Random) -> Sample {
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

fn surface(shape: &Shape, count: usize, random: &mut Random) -> Sample {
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

/// A row of [`Sample::to_crease`].
pub(crate) fn offset(nearest: Option<(usize, Vector)>) -> [f32; 3] {
    nearest.map_or([f32::NAN; 3], |(_, offset)| offset.cast().into())
}
