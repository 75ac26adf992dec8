//! Patches that only approximate their surface: a real wall's, or a free-form face's.

use std::collections::BTreeMap;

use sfd_cloud::Groups;

use crate::contacts::Contact;
use crate::fit::{EXACT, Fit, Sample, spread, spread_over};
use crate::graph::{Graph, LINKS};
use crate::merge::{is_gentle, merge_by};
use crate::patches::{FITTED_TO, Patches};
use crate::surface::angle_between;
use crate::{CREASE_ANGLE, Surface, Vector};

/// A patch with more [`roughness`] than this misses its nodes in a way that noise does not explain.
const ROUGH: f64 = 0.16;
/// Independent errors put half of a node's neighbours on its side of their plane. More than this share is no chance.
const BLURRED: f64 = 0.518;
/// A real plane may stray by this share of its width.
const WARP: f64 = 0.015;
/// No part of a real plane is further from it on average, in the detector's spacings.
const STRAY: f64 = 1.5;
/// Nor is any tilted more.
const TILT_DEG: f64 = 14.0;
/// A bump on it is lower than this on average, in the same spacings.
const BUMP: f64 = 0.6;

/// How much of their distance from each patch its neighbouring nodes share, in tolerances. Noise is not shared.
fn roughness(graph: &Graph, patches: &Patches) -> Vec<f64> {
    let of_patch = |(patch, nodes): (usize, &Vec<u32>)| {
        let error = |node: usize| patches.fits[patch].surface.distance(graph.points[node]) / graph.tolerance[node];
        let (mut sum, mut count) = (0.0, 1.0);
        for node in nodes.iter().take(200).map(|&node| node as usize) {
            let own = error(node);
            for other in graph.links(node).filter(|&other| patches.of(other) == Some(patch)) {
                (sum, count) = (sum + own * error(other), count + 1.0);
            }
        }
        f64::max(sum / count, 0.0).sqrt()
    };
    patches.members(graph).iter().enumerate().map(of_patch).collect()
}

/// What a noisy cloud's errors have in common.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Errors {
    /// Nothing, or there are none.
    Independent,
    /// Neighbours share a little of them: the sensor smooths, and so rounds off creases.
    Blurred,
    /// Much of the cloud lies on rough patches too, as a real scene's does, where no wall is quite true.
    Uneven,
}

pub(crate) fn errors(graph: &Graph, patches: &Patches) -> Errors {
    if graph.is_clean {
        return Errors::Independent;
    }
    let members = patches.members(graph).into_iter().zip(roughness(graph, patches));
    if 4 * members.filter(|patch| patch.1 > ROUGH).map(|patch| patch.0.len()).sum::<usize>() > graph.len() {
        return Errors::Uneven;
    }
    // Well inside a plane, the share of a node's neighbours that lie on its own side.
    let agreement = |node: usize| {
        let patch = patches.of(node).filter(|&patch| patches.fits[patch].surface.is_plane())?;
        let is_above = |node: usize| patches.fits[patch].surface.distance(graph.points[node]) > 0.0;
        let alike = graph.links(node).filter(|&other| is_above(other) == is_above(node));
        graph.links(node).all(|other| patches.of(other) == Some(patch)).then(|| alike.count() as f64 / LINKS as f64)
    };
    let probes = &graph.shuffled[..graph.len().min(16_000)];
    let shares: Vec<f64> = probes.iter().filter_map(|&node| agreement(node as usize)).collect();
    // On thin walls few nodes are well inside, and those only because they lie to the far side.
    let is_blurred = 5 * shares.len() > probes.len() && shares.iter().sum::<f64>() > BLURRED * shares.len() as f64;
    if is_blurred { Errors::Blurred } else { Errors::Independent }
}

/// Makes planes of the patches that are nearly flat, alone or together.
pub(crate) fn flatten(graph: &Graph, patches: &mut Patches) {
    // How far some nodes stray from a plane, in the detector's spacings, and how far it is tilted from their own fit.
    let strays = |plane: &Fit, (own, nodes): (Fit, &[u32])| {
        let nodes = spread_over(nodes, 64);
        let mean = |value: &dyn Fn(Vector, f64) -> f64| {
            nodes.iter().map(|&node| value(graph.points[node as usize], graph.scale[node as usize])).sum::<f64>()
                / nodes.len() as f64
        };
        mean(&|at, scale| plane.surface.distance(at).abs() / scale) > STRAY
            || mean(&|at, _| angle_between(own.surface.normal(at), plane.surface.normal(at))) > TILT_DEG.to_radians()
    };
    let flat = |sides: &[(Fit, &[u32])]| {
        let count: usize = sides.iter().map(|side| side.1.len()).sum();
        let shares = sides.iter().flat_map(|side| graph.samples(side.1, (FITTED_TO * side.1.len()).div_ceil(count)));
        let samples: Vec<Sample> = shares.collect();
        let (plane, extent) = (Fit::plane(&samples), spread(samples.iter().map(|sample| sample.at)).1);
        let (width, thickness) = ((12.0 * extent.values[1]).sqrt(), extent.values[0].sqrt());
        let is_flat = plane.misfit < 0.6 || thickness < WARP * width;
        (is_flat && !sides.iter().any(|&side| strays(&plane, side))).then_some(plane)
    };
    for _ in 0..2 {
        let members = patches.members(graph);
        for (fit, nodes) in patches.fits.iter_mut().zip(&members).filter(|(fit, _)| !fit.surface.is_plane()) {
            *fit = flat(&[(*fit, nodes)]).unwrap_or(*fit);
        }
        merge_by(graph, patches, |contact| is_gentle(contact) && contact.sharp < 0.5, |sides| flat(&sides));
    }
    // A bump is tilted, but is slight beside its plane, and the detector sees no crease around it.
    let absorbed = |[(plane, wide), (_, bump)]: [(Fit, &[u32]); 2]| {
        let height =
            |&node: &u32| plane.surface.distance(graph.points[node as usize]).abs() / graph.scale[node as usize];
        let is_low = bump.iter().map(height).sum::<f64>() < BUMP * bump.len() as f64;
        (plane.surface.is_plane() && 20 * bump.len() < wide.len() && is_low).then_some(plane)
    };
    merge_by(graph, patches, |contact| contact.sharp < 0.1, absorbed);
}

/// Each patch's group, and whether that is free-form: rough patches that run smoothly into each other.
pub(crate) fn groups(graph: &Graph, patches: &Patches, contacts: &[Contact]) -> Vec<(usize, bool)> {
    let (members, roughness) = (patches.members(graph), roughness(graph, patches));
    // Rough surfaces may meet at an angle where the points do not.
    let is_smooth = |contact: &&Contact| match graph.is_clean {
        true => contact.is_smooth(),
        false => {
            (contact.is_smooth() && contact.sharp < 0.7)
                || (contact.sharp < 0.1 && contact.turn < 2.0 * CREASE_ANGLE && contact.step < 0.5)
        }
    };
    let seams: Vec<&Contact> = contacts.iter().filter(is_smooth).filter(|contact| contact.pairs.len() >= 8).collect();
    let mut neighbours = vec![0; members.len()];
    seams.iter().flat_map(|seam| seam.patches).for_each(|patch| neighbours[patch] += 1);

    // On a free-form face a plane cannot grow wide. A small patch fits anywhere, and a fillet has only four sides.
    let is_wide_plane = |patch: usize| patches.fits[patch].surface.is_plane() && members[patch].len() > 300;
    let is_loose = |patch: usize| {
        let (fit, count) = (patches.fits[patch], members[patch].len());
        let is_tile = neighbours[patch] > 4 && count < 200 && fit.misfit > 0.25;
        (count < 50 && !fit.is_exact())
            || (is_tile && graph.is_clean)
            || (roughness[patch] > ROUGH && !is_wide_plane(patch))
    };
    // Cylinders follow a drawn-out curve so closely that none is rough, but each bends nearly as the last did.
    let is_spline = |pair: [usize; 2]| {
        let fits @ [a, b] = pair.map(|patch| patches.fits[patch]);
        let is_straight = |fit: &Fit| match fit.surface {
            Surface::Cone { half_angle, .. } => half_angle < 0.08,
            surface => surface.kind() == "cylinder",
        };
        let is_parallel = a.surface.axis().zip(b.surface.axis()).is_some_and(|(a, b)| angle_between(a.1, b.1) < 0.1);
        let is_alike = (a.surface.radius() / b.surface.radius()).ln().abs() < 0.8;
        let is_narrow = |patch: &usize| {
            let normals = members[*patch]
                .iter()
                .take(30)
                .map(|&node| patches.fits[*patch].surface.normal(graph.points[node as usize]));
            neighbours[*patch] >= 2 && normals.clone().sum::<Vector>().norm() > 0.96 * normals.count() as f64
        };
        graph.is_clean && is_parallel && is_alike && pair.iter().all(is_narrow) && fits.iter().all(is_straight)
    };
    let mut groups = Groups::new(members.len());
    for contact in &seams {
        if contact.patches.into_iter().all(is_loose) || is_spline(contact.patches) {
            groups.unite(contact.patches[0], contact.patches[1]);
        }
    }
    // One patch that holds nearly all of its group has only scraps beside it.
    let (mut totals, mut largest) = (vec![0; members.len()], vec![0; members.len()]);
    for (patch, nodes) in members.iter().enumerate() {
        totals[groups.of(patch)] += nodes.len();
        largest[groups.of(patch)] = largest[groups.of(patch)].max(nodes.len());
    }
    let is_freeform: Vec<bool> = (0..members.len()).map(|group| 20 * largest[group] < 17 * totals[group]).collect();

    // Some parts of a free-form face fit well by chance. They are small beside it, and it surrounds them.
    for _ in 0..5 {
        let (mut borders, mut around) = (vec![0; members.len()], BTreeMap::<[usize; 2], usize>::new());
        for contact in &seams {
            let [a, b] = contact.patches.map(|patch| groups.of(patch));
            for [own, other] in [[a, b], [b, a]].into_iter().filter(|_| a != b) {
                borders[own] += contact.pairs.len();
                *around.entry([own, other]).or_default() += contact.pairs.len();
            }
        }
        for ([own, other], length) in around {
            let is_slight =
                3 * length > borders[own] && totals[own] * (if is_wide_plane(own) { 25 } else { 4 }) < totals[other];
            // Without noise a true face fits closely, or is long enough to leave the free-form one behind.
            let is_true = graph.is_clean
                && !is_freeform[own]
                && (totals[own] > 400 || patches.fits[own].misfit < if totals[own] > 150 { 0.2 } else { 3.0 * EXACT });
            let is_whole = groups.of(own) == own && groups.of(other) == other;
            if is_freeform[other] && is_whole && (is_freeform[own] || (is_slight && !is_true)) {
                groups.unite(other, own);
                totals[other] += totals[own];
            }
        }
    }
    (0..members.len()).map(|patch| (groups.of(patch), is_freeform[groups.of(patch)])).collect()
}
