//! Flat facets that lie on one round surface, as a CAD export's do, are one face.

use crate::contacts::{Contact, contacts};
use crate::fit::{Fit, Sample, covariance, subsample};
use crate::graph::Graph;
use crate::patches::Patches;
use crate::surface::angle_between;
use crate::tolerance::DEVIATIONS;
use crate::{CREASE_ANGLE, Surface};

/// A facet that turns by a crease's angle strays by this share of the radius.
const SAG: f64 = CREASE_ANGLE * CREASE_ANGLE / 8.0;

pub(crate) fn unite(graph: &Graph, patches: &mut Patches) {
    let mut members = patches.members(graph);
    let mut beside = vec![Vec::new(); members.len()];
    for Contact { patches: [a, b], .. } in contacts(graph, patches).into_iter().filter(Contact::is_smooth) {
        beside[a].push(b);
        beside[b].push(a);
    }
    let samples = |patch: usize| -> Vec<Sample> {
        graph.samples(&members[patch], 24).into_iter().map(|sample| sample.on(&patches.surface(patch))).collect()
    };
    let samples: Vec<_> = (0..members.len()).map(samples).collect();
    let fit = |group: &[usize], known: &[Surface]| {
        let all: Vec<Sample> = group.iter().flat_map(|&patch| samples[patch].iter().copied()).collect();
        Fit::best(&subsample(&all, 300), known, graph.kinds, 0.0)
    };

    let mut taken = vec![false; members.len()];
    for first in 0..members.len() {
        let is_flat = |patch: &usize| !taken[*patch] && patches.surface(*patch).is_plane();
        // A facet and two beside it tell the curvature.
        let mut group: Vec<usize> = [first].into_iter().chain(beside[first].iter().copied()).filter(is_flat).collect();
        group.truncate(if group.len() > 4 { 5 } else { 3 });
        if group.len() < 3 || group[0] != first {
            continue;
        }
        let mut round = fit(&group, &[]);
        if !group.iter().all(|&patch| lies_on(&round.surface, &samples[patch])) {
            continue;
        }
        loop {
            let mut next: Vec<usize> = group.iter().flat_map(|&patch| beside[patch].iter().copied()).collect();
            next.sort_unstable();
            next.dedup();
            next.retain(|&patch| !taken[patch] && !group.contains(&patch) && lies_on(&round.surface, &samples[patch]));
            if next.is_empty() {
                break;
            }
            group.extend(next);
            round = fit(&group, &[round.surface]);
        }
        // Three planes lie on some round surface by accident.
        if group.len() > 3 && !round.surface.is_plane() {
            group.iter().for_each(|&patch| taken[patch] = true);
            members[first] = group.iter().flat_map(|&patch| std::mem::take(&mut members[patch])).collect();
            patches.all[first].fit = round;
        }
    }
    patches.set_members(&members);
}

/// Whether a facet is near a round surface, and parallel to it in its middle, as a chord is.
fn lies_on(round: &Surface, facet: &[Sample]) -> bool {
    let middle = covariance(facet.iter().map(|sample| sample.at)).0;
    let is_near = |sample: &Sample| {
        round.distance(sample.at).abs() < SAG * round.radius() + DEVIATIONS * sample.tolerance.noise
            && angle_between(round.normal(sample.at), sample.normal) < 0.75 * CREASE_ANGLE
    };
    let tilt: f64 = facet.iter().map(|sample| angle_between(round.normal(sample.at), sample.normal)).sum();
    let is_chord = angle_between(round.normal(middle), facet[0].normal) < 0.01 + 0.8 * tilt / facet.len() as f64;
    !round.is_plane() && facet.iter().all(is_near) && is_chord
}
