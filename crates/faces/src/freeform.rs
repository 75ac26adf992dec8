//! Patches that only approximate their surface: a real wall's, or a free-form face's.

use std::collections::BTreeMap;

use sfd_cloud::Groups;

use crate::contacts::Contact;
use crate::fit::{Fit, Sample, spread, spread_over};
use crate::graph::Graph;
use crate::merge::merge_by;
use crate::patches::{FITTED_TO, Patches};
use crate::surface::angle_between;
use crate::{CREASE_ANGLE, Vector, knob};

/// A patch is rough if neighbours share this much of their distance from it, in tolerances. Noise is not shared.
const ROUGH: f64 = 0.16;
/// A real plane may stray by this share of its width.
const WARP: f64 = 0.015;

/// Whether each patch misses its nodes in a way that noise does not explain.
fn rough(graph: &Graph, patches: &Patches) -> Vec<bool> {
    let is_rough = |(patch, nodes): (usize, &Vec<u32>)| {
        let error = |node: usize| patches.fits[patch].surface.distance(graph.points[node]) / graph.tolerance[node];
        let (mut sum, mut count) = (0.0, 0.0);
        for node in nodes.iter().take(200).map(|&node| node as usize) {
            let own = error(node);
            for other in graph.links(node).filter(|&other| patches.of(other) == Some(patch)) {
                (sum, count) = (sum + own * error(other), count + 1.0);
            }
        }
        sum > count * knob("ROUGH", ROUGH).powi(2)
    };
    patches.members(graph).iter().enumerate().map(is_rough).collect()
}

/// Whether much of a noisy cloud lies on rough patches, as a real scene's does: no wall is quite true, and no sensor.
pub(crate) fn is_uneven(graph: &Graph, patches: &Patches) -> bool {
    let members = patches.members(graph).into_iter().zip(rough(graph, patches));
    !graph.is_clean && 4 * members.filter(|patch| patch.1).map(|patch| patch.0.len()).sum::<usize>() > graph.len()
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
        mean(&|at, scale| plane.surface.distance(at).abs() / scale) > knob("STRAY", 1.5)
            || mean(&|at, _| angle_between(own.surface.normal(at), plane.surface.normal(at)))
                > knob("TILT", 14.0).to_radians()
    };
    let flat = |sides: &[(Fit, &[u32])]| {
        let count: usize = sides.iter().map(|side| side.1.len()).sum();
        let shares = sides.iter().flat_map(|side| graph.samples(side.1, (FITTED_TO * side.1.len()).div_ceil(count)));
        let samples: Vec<Sample> = shares.collect();
        let (plane, extent) = (Fit::plane(&samples), spread(samples.iter().map(|sample| sample.at)).1);
        let (width, thickness) = ((12.0 * extent.values[1]).sqrt(), extent.values[0].sqrt());
        let is_flat = plane.misfit < knob("FM", 0.6) || thickness < knob("WARP", WARP) * width;
        (is_flat && !sides.iter().any(|&side| strays(&plane, side))).then_some(plane)
    };
    for _ in 0..2 {
        let members = patches.members(graph);
        for (fit, nodes) in patches.fits.iter_mut().zip(&members).filter(|(fit, _)| !fit.surface.is_plane()) {
            *fit = flat(&[(*fit, nodes)]).unwrap_or(*fit);
        }
        merge_by(graph, patches, |contact| contact.sharp < 0.5, |sides| flat(&sides));
    }
}

/// Each patch's group, and whether that is free-form: rough patches that run smoothly into each other.
pub(crate) fn groups(graph: &Graph, patches: &Patches, contacts: &[Contact]) -> Vec<(usize, bool)> {
    let (members, is_rough) = (patches.members(graph), rough(graph, patches));
    // On a free-form face a plane cannot grow wide, and a small patch fits anywhere.
    let is_wide_plane = |patch: usize| patches.fits[patch].surface.is_plane() && members[patch].len() > 300;
    let is_loose = |patch: usize| {
        let (fit, count) = (patches.fits[patch], members[patch].len());
        let is_small = count < knob("SMALL", 50.0) as usize && !fit.is_exact();
        is_small || (is_rough[patch] && !is_wide_plane(patch))
    };
    // Rough surfaces may meet at an angle where the points do not.
    let is_smooth = |contact: &&Contact| match graph.is_clean {
        true => contact.is_smooth(),
        false => {
            (contact.is_smooth() && contact.sharp < 0.7)
                || (contact.sharp < 0.1 && contact.turn < 2.0 * CREASE_ANGLE && contact.step < 0.5)
        }
    };
    let mut groups = Groups::new(members.len());
    for contact in contacts.iter().filter(is_smooth).filter(|contact| contact.pairs.len() >= 8) {
        if contact.patches.into_iter().all(is_loose) {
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

    // Under noise some parts of a free-form face fit well by chance. They are small beside it, and it surrounds them.
    for _ in 0..if graph.is_clean { 0 } else { 3 } {
        let (mut borders, mut around) = (vec![0; members.len()], BTreeMap::<[usize; 2], usize>::new());
        for contact in contacts.iter().filter(is_smooth) {
            let [a, b] = contact.patches.map(|patch| groups.of(patch));
            for [own, other] in [[a, b], [b, a]].into_iter().filter(|_| a != b) {
                borders[own] += contact.pairs.len();
                *around.entry([own, other]).or_default() += contact.pairs.len();
            }
        }
        for ([own, other], length) in around {
            let is_slight = is_freeform[own] || totals[own] * (if is_wide_plane(own) { 25 } else { 8 }) < totals[other];
            if is_freeform[other] && is_slight && 3 * length > borders[own] && totals[own] <= totals[other] {
                groups.unite(other, own);
            }
        }
    }
    (0..members.len()).map(|patch| (groups.of(patch), is_freeform[groups.of(patch)])).collect()
}
