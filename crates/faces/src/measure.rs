//! Each face's surface, fitted to the whole cloud, and how well its sizes are known.

use std::cmp::Reverse;

use rayon::prelude::*;
use sfd_cloud::{KdTree, median};

use crate::contacts::Contact;
use crate::cost::Cost;
use crate::fit::{Fit, Sample, covariance, quantile, subsample, tolerance};
use crate::graph::Graph;
use crate::patches::{JUDGED, Patches};
use crate::tolerance::Source;
use crate::{Errors, Face, Kind, Surface, Uncertainty, simplest};

/// A cloud whose points have their patches.
pub(crate) struct Measured<'a> {
    pub cloud: &'a KdTree,
    /// For each place in the cloud, its node and its patch.
    pub owners: &'a [u32],
    pub labels: &'a [u32],
    pub graph: &'a Graph,
    pub patches: &'a Patches,
}

impl Measured<'_> {
    /// The faces of some `groups` of patches, the largest first, and each patch's number among them.
    pub fn faces(&self, groups: &[Vec<usize>], contacts: &[Contact], sides: &[f64]) -> (Vec<Face>, Vec<Option<usize>>) {
        let mut places = vec![Vec::new(); self.patches.all.len()];
        for (place, &label) in self.labels.iter().enumerate() {
            places.get_mut(label as usize).into_iter().for_each(|own| own.push(place));
        }
        let (members, mut own_contacts) = (self.patches.members(self.graph), vec![Vec::new(); places.len()]);
        contacts.iter().for_each(|own| own.patches.iter().for_each(|&patch| own_contacts[patch].push(own)));
        let face = |group: &Vec<usize>| {
            let places: Vec<usize> = group.iter().flat_map(|&patch| &places[patch]).copied().collect();
            let nodes: Vec<u32> = group.iter().flat_map(|&patch| &members[patch]).copied().collect();
            let surface = simplest::surface(self.graph, self.patches, group[0], &nodes, &own_contacts[group[0]]);
            self.face(group[0], surface, &places, &nodes, sides)
        };
        let mut faces: Vec<_> = groups.par_iter().map(|group| (face(group), group)).collect();
        faces.retain(|(face, _)| self.graph.kinds.has(face.surface.map_or(Kind::Freeform, |surface| surface.kind())));
        faces.sort_by_key(|(face, _)| Reverse(face.count));
        let mut face_of = vec![None; members.len()];
        for (number, (_, group)) in faces.iter().enumerate() {
            group.iter().for_each(|&patch| face_of[patch] = Some(number));
        }
        (faces.into_iter().map(|(face, _)| face).collect(), face_of)
    }

    fn face(&self, main: usize, surface: Option<Surface>, places: &[usize], nodes: &[u32], sides: &[f64]) -> Face {
        let Self { cloud, graph, patches, .. } = *self;
        let sample =
            |place: usize| Sample { at: cloud.points()[place].into(), ..graph.sample(self.owners[place] as usize) };
        let samples: Vec<Sample> = subsample(places, 100 * JUDGED).into_iter().map(sample).collect();
        let fit = surface.map(|surface| Fit::refined(surface, &samples, 3));
        let surface = fit.map(|fit| fit.surface.centred(covariance(places.iter().map(|&place| sample(place).at)).0));
        let distance = |at, patch: u32| surface.unwrap_or_else(|| patches.surface(patch as usize)).distance(at);
        let squares = places.iter().map(|&place| distance(sample(place).at, self.labels[place]).powi(2));
        let residual = (squares.sum::<f64>() / places.len() as f64).sqrt();

        // A node's neighbours average its noise out. Those with the most in their own patch are not on a rounded edge.
        let level = |node: u32| {
            let patch = patches.labels[node as usize];
            let near =
                graph.links(node as usize).chain([node as usize]).filter(|&other| patches.labels[other] == patch);
            (near.clone().count() as f64, near.map(|other| distance(graph.points[other], patch)).sum::<f64>())
        };
        let levels: Vec<(f64, f64)> = subsample(nodes, 10 * JUDGED).into_iter().map(level).collect();
        let usual = median(levels.iter().map(|level| level.0)).unwrap_or(0.0);
        let levels = levels.iter().filter(|level| level.0 >= usual).map(|(count, sum)| sum / count);
        let [low, high] = [0.005, 0.995].map(|share| quantile(levels.clone(), share).unwrap_or(0.0));

        let (patch, tolerance) = (patches.all[main], tolerance(&samples));
        let errors = match tolerance.source {
            Source::Exact => Errors::None,
            _ if tolerance.is_smoothed() => Errors::Shared,
            _ => Errors::Independent,
        };
        // Most of its nodes must agree, since a patch's normal may be across a new surface's, or opposite to it.
        let vote = |&node: &u32| {
            let (at, patch) = (self.graph.points[node as usize], self.patches.labels[node as usize] as usize);
            sides[patch] * surface.map_or(1.0, |own| own.normal(at).dot(&self.patches.surface(patch).normal(at)))
        };
        let lead: f64 = nodes.iter().map(vote).sum();
        let side = if 2.0 * lead.abs() > nodes.len() as f64 { lead } else { 0.0 };
        let round = fit.filter(|fit| !fit.surface.is_plane());
        let spacing = nodes.iter().map(|&node| graph.scale[node as usize]).sum::<f64>() / nodes.len() as f64;
        Face {
            surface: surface.map(|surface| match surface {
                // Where nothing tells the side, up is likelier than down.
                Surface::Plane { point, normal } => {
                    Surface::Plane { point, normal: normal * if side == 0.0 { normal.z } else { side }.signum() }
                }
                round => round,
            }),
            count: places.len(),
            residual,
            convex: (round.is_some() && side != 0.0).then_some(side > 0.0),
            tolerance: fit.unwrap_or(patch.fit).reach() * tolerance.noise,
            form_error: high - low,
            uncertainty: round.map(|fit| uncertainty(&fit, &samples, patch.correlation, spacing)).unwrap_or_default(),
            errors,
        }
    }
}

fn uncertainty(fit: &Fit, samples: &[Sample], correlation: f64, spacing: f64) -> Uncertainty {
    // Errors that neighbours share do not average out.
    let inflation = 1.0 + correlation * samples.len() as f64 / Cost::new(samples.len(), 1.0, &[]).evidence;
    let [offset, shape] = fit.standard_errors(samples).map(|error| error * inflation.sqrt());
    // Noise along a round surface widens it, and smoothing shrinks it.
    let (deviation, radius) = (fit.misfit * tolerance(samples).noise, fit.surface.radius());
    let bias = (0.5 * deviation.powi(2) + samples[0].tolerance.smoothing * spacing.powi(2)) / radius;
    let of_kind = |kind: Kind| if fit.surface.kind() == kind { shape } else { 0.0 };
    Uncertainty { radius: offset.hypot(bias), major_radius: of_kind(Kind::Torus), half_angle: of_kind(Kind::Cone) }
}
