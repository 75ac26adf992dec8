//! Patches that only approximate their surface: a real wall's, or a free-form face's.

use sfd_cloud::Groups;

use crate::contacts::contacts;
use crate::fit::{Fit, spread};
use crate::graph::Graph;
use crate::knob;
use crate::merge::merge_by;
use crate::patches::{FITTED_TO, Patches};
use crate::surface::angle_between;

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

/// Makes planes of the rough patches that are nearly flat, alone or together: no wall is quite true, and no sensor.
pub(crate) fn flatten(graph: &Graph, patches: &mut Patches) {
    if graph.is_clean {
        return;
    }
    let flat = |nodes: &[u32]| {
        let samples = graph.samples(nodes, FITTED_TO);
        let (plane, extent) = (Fit::plane(&samples), spread(samples.iter().map(|sample| sample.at)).1);
        let (width, thickness) = ((12.0 * extent.values[1]).sqrt(), extent.values[0].sqrt());
        (plane.misfit < knob("FM", 0.45) || (thickness < knob("WARP", WARP) * width && plane.misfit < 3.0)).then_some(plane)
    };
    let is_rough = rough(graph, patches);
    if 2 * (0..graph.len()).filter(|&node| patches.of(node).is_some_and(|patch| is_rough[patch])).count() < graph.len() / 2 {
        return;
    }
    let members = patches.members(graph);
    for ((fit, nodes), is_rough) in patches.fits.iter_mut().zip(members).zip(is_rough) {
        if is_rough && !fit.surface.is_plane() {
            *fit = flat(&nodes).unwrap_or(*fit);
        }
    }
    merge_by(graph, patches, |sides| {
        let plane = flat(&[sides[0].1, sides[1].1].concat())?;
        let agrees = |(own, nodes): &(Fit, &[u32])| {
            let samples = graph.samples(nodes, 50);
            let tilt = |at| angle_between(own.surface.normal(at), plane.surface.normal(at));
            let mean_tilt = samples.iter().map(|sample| tilt(sample.at)).sum::<f64>() / samples.len() as f64;
            mean_tilt < knob("TILT", 10.0).to_radians() && Fit::of(plane.surface, &samples).misfit < 3.0
        };
        sides.iter().all(agrees).then_some(plane)
    });
}

/// Each patch's group, and whether that is free-form: rough patches that run smoothly into each other.
pub(crate) fn groups(graph: &Graph, patches: &Patches) -> Vec<(usize, bool)> {
    let (members, is_rough) = (patches.members(graph), rough(graph, patches));
    // A small patch fits anything, and on a free-form face a plane cannot grow wide.
    let is_loose = |patch: usize| {
        let (fit, count) = (patches.fits[patch], members[patch].len());
        let is_small = count < knob("SMALL", 50.0) as usize && !fit.is_exact();
        is_small || (is_rough[patch] && !(fit.surface.is_plane() && count > 300))
    };
    let (mut groups, mut is_freeform) = (Groups::new(members.len()), vec![false; members.len()]);
    for contact in contacts(graph, patches) {
        let [a, b] = contact.patches;
        if contact.is_smooth() && contact.sharp < 0.7 && contact.pairs.len() >= 8 && is_loose(a) && is_loose(b) {
            groups.unite(a, b);
        }
    }
    // One patch that holds nearly all of its group has only scraps beside it.
    let mut totals = vec![0; members.len()];
    (0..members.len()).for_each(|patch| totals[groups.of(patch)] += members[patch].len());
    let mut largest = vec![0; members.len()];
    (0..members.len()).for_each(|patch| largest[groups.of(patch)] = largest[groups.of(patch)].max(members[patch].len()));
    for patch in 0..members.len() {
        let group = groups.of(patch);
        is_freeform[patch] = (largest[group] as f64) < knob("DOM", 0.85) * totals[group] as f64;
    }
    (0..members.len()).map(|patch| (groups.of(patch), is_freeform[patch])).collect()
}
