//! Flat facets that lie on one round surface, as a CAD export's do, are one face.

use std::cmp::Reverse;

use crate::contacts::{Contact, contacts};
use crate::fit::{Fit, Sample, subsample};
use crate::graph::Graph;
use crate::patches::Patches;
use crate::simplest::{FLAT, turn};
use crate::surface::angle_between;
use crate::tolerance::DEVIATIONS;
use crate::{CREASE_ANGLE, Surface, Vector};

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
    let is_exact = |patch: usize| samples[patch][0].tolerance.is_exact();
    // Two triangles that are slightly twisted get some round surface.
    let is_flat = |(patch, own): (usize, &Vec<Sample>)| {
        patches.surface(patch).is_plane() || (is_exact(patch) && turn(&Fit::plane(own).surface, own) < FLAT)
    };
    let is_flat = Vec::from_iter(samples.iter().enumerate().map(is_flat));
    let mut order = Vec::from_iter((0..members.len()).filter(|&patch| is_flat[patch] || is_exact(patch)));
    order.sort_by_key(|&patch| (is_flat[patch], Reverse(members[patch].len())));

    let mut taken = vec![false; members.len()];
    for first in order {
        let fit = |group: &[usize], known: &[Surface]| {
            let all = Vec::from_iter(group.iter().flat_map(|&patch| &members[patch]).copied());
            let on =
                |&node: &u32| graph.sample(node as usize).on(&patches.surface(patches.labels[node as usize] as usize));
            Fit::best(&Vec::from_iter(subsample(&all, 300).iter().map(on)), known, graph.kinds, 0.0)
        };
        // A facet and two beside it tell the curvature.
        let flat = beside[first].iter().copied().filter(|&patch| is_flat[first] && is_flat[patch] && !taken[patch]);
        let mut group = Vec::from_iter([first].into_iter().chain(flat));
        group.truncate(if group.len() > 4 { 5 } else { 3 });
        if taken[first] || (is_flat[first] && group.len() < 3) {
            continue;
        }
        let mut round = if is_flat[first] { fit(&group, &[]) } else { patches.all[first].fit };
        if is_flat[first] && !group.iter().all(|&patch| lies_on(&round, &samples[patch])) {
            continue;
        }
        loop {
            let mut next: Vec<usize> = group.iter().flat_map(|&patch| beside[patch].iter().copied()).collect();
            next.sort_unstable();
            next.dedup();
            next.retain(|&patch| !taken[patch] && !group.contains(&patch) && lies_on(&round, &samples[patch]));
            if next.is_empty() {
                break;
            }
            group.extend(next);
            round = fit(&group, &[round.surface]);
        }
        // Three planes lie on some round surface by accident.
        if group.len() > if is_flat[first] { 3 } else { 1 } && !round.surface.is_plane() {
            group.iter().for_each(|&patch| taken[patch] = true);
            members[first] = group.iter().flat_map(|&patch| std::mem::take(&mut members[patch])).collect();
            patches.all[first].fit = round;
        }
    }
    patches.set_members(&members);
}

/// Whether a facet is about as near a round surface as the others, and parallel to it in its middle, as a chord is.
fn lies_on(&Fit { surface: round, misfit }: &Fit, facet: &[Sample]) -> bool {
    let is_near = |sample: &Sample| {
        round.distance(sample.at).abs() < SAG * round.radius() + DEVIATIONS * sample.tolerance.noise
            && angle_between(round.normal(sample.at), sample.normal) < 0.75 * CREASE_ANGLE
    };
    let tilt = |sample: &Sample| {
        let normal = round.normal(sample.at);
        sample.normal * sample.normal.dot(&normal).signum() - normal
    };
    let [net, gross] = [facet.iter().map(tilt).sum::<Vector>().norm(), facet.iter().map(|own| tilt(own).norm()).sum()];
    let is_chord = net < 0.01 * facet.len() as f64 + 0.8 * gross;
    !round.is_plane() && facet.iter().all(is_near) && is_chord && Fit::of(round, facet).misfit < 3.0 * misfit.max(1.0)
}
