//! Making one patch of two, and two of one.

use std::cmp::Reverse;
use std::collections::HashSet;

use sfd_cloud::Groups;

use crate::CREASE_ANGLE;
use crate::contacts::{Contact, across_gaps, bridges, contacts, meeting};
use crate::cost::{Cost, PRICE, price};
use crate::fit::{Fit, form, subsample, tolerance};
use crate::graph::{Graph, LINKS};
use crate::patches::{FREE, JUDGED, Patch, Patches};
use crate::simplest::FormError;

/// Makes one patch of each two that cost less with one surface, along the longest borders first.
pub(crate) fn merge(graph: &Graph, patches: &mut Patches) {
    let (mut members, mut groups) = (patches.members(graph), Groups::new(patches.all.len()));
    let (mut tried, touching) = (HashSet::new(), contacts(graph, patches));
    // A small patch's surface is rough, so the limits on what is tried are generous.
    for contact in touching
        .iter()
        .chain(&across_gaps(graph, patches, &touching))
        .filter(|own| own.turn < 2.0 * CREASE_ANGLE && own.step < 1.0)
    {
        let mut sides = contact.patches.map(|patch| groups.of(patch));
        sides.sort_by_key(|&side| Reverse(members[side].len()));
        let [large, small] = sides;
        if large == small || !tried.insert(sides.map(|side| (side, members[side].len()))) {
            continue;
        }
        if let Some(fit) = joint(graph, contact, sides.map(|side| (patches.all[side], &members[side][..]))) {
            let nodes = std::mem::take(&mut members[small]);
            members[large].extend(nodes);
            patches.all[large].fit = fit;
            groups.unite(large, small);
        }
    }
    patches.set_members(&members);
}

/// The one surface for two patches, the larger first, if it costs less than theirs.
fn joint(graph: &Graph, contact: &Contact, sides: [(Patch, &[u32]); 2]) -> Option<Fit> {
    let (large, samples) = (sides[0].0, sides.map(|side| graph.samples(side.1, JUDGED / 2)));
    let both = match sides.iter().all(|side| side.0.fit.is_exact()) {
        true => Fit::plane(&samples.concat()),
        false => Fit::best(&samples.concat(), &sides.map(|side| side.0.fit.surface), graph.kinds, large.correlation),
    };
    // Form error is smooth, and explains no step. Either side may have another surface than when the contact was found.
    let [_, step] = meeting(graph, sides.map(|side| side.0.fit.surface), &contact.pairs);
    let step = step * graph.scale[contact.pairs[0][0]] / tolerance(&samples[1]).noise;
    let is_continuous = step < 3.5 * sides.iter().map(|side| side.0.fit.misfit).sum::<f64>();
    let loss = |side: usize| {
        let ((patch, nodes), samples) = (sides[side], &samples[side]);
        let form = if is_continuous { form(samples) } else { 0.0 };
        let allowances = [form, large.shared(), 0.2 * patch.fit.reach()];
        let cost = Cost::new(nodes.len(), large.correlation, &allowances);
        let own = Fit::refined(patch.fit.surface, samples, 1);
        cost.of(Fit::of(both.surface, samples).misfit) - cost.of(own.misfit) - price(own.surface.kind())
    };
    let count = sides[0].1.len() + sides[1].1.len();
    let nodes = sides.map(|side| subsample(side.1, (JUDGED * side.1.len()).div_ceil(count))).concat();
    let all = graph.samples(&nodes, nodes.len());
    // The border that is saved is worth a parameter.
    if loss(0) + loss(1) + price(both.surface.kind()) < PRICE {
        return Some(Fit::refined(both.surface, &all, 2));
    }
    // A real plane has dents and bulges, which no one surface follows.
    let is_one_plane = || {
        let (form, plane) = (FormError::of(graph, &nodes), Fit::plane(&all).surface);
        sides.iter().zip(&samples).all(|((Patch { fit, .. }, _), samples)| {
            form.explains(&plane, &Vec::from_iter(samples.iter().map(|own| own.on(&fit.surface))), fit.misfit, 1.5)
        })
    };
    let is_real = all[0].tolerance.warp > 0.0 && (all[0].tolerance.smoothing > 0.5 || large.correlation > 0.15);
    (is_continuous && is_real && is_one_plane()).then(|| Fit::best(&all, &[large.fit.surface], graph.kinds, 1.0))
}

/// Makes a patch of each large part of one that does not touch the rest: one surface may pass through several faces.
pub(crate) fn separate(graph: &Graph, patches: &mut Patches) {
    let (mut parts, mut sizes) = (Groups::new(graph.len()), vec![0; graph.len()]);
    for node in (0..graph.len()).filter(|&node| patches.labels[node] != FREE) {
        let own = graph.links(node).take(12).filter(|&other| patches.labels[other] == patches.labels[node]);
        own.for_each(|other| parts.unite(other, node));
    }
    let touching: Vec<u32> = (0..graph.len()).map(|node| parts.of(node) as u32).collect();
    for (node, beyond) in bridges(graph, patches, &contacts(graph, patches), &touching) {
        let own = beyond.into_iter().filter(|&other| patches.labels[other] == patches.labels[node]);
        own.for_each(|other| parts.unite(other, node));
    }
    (0..graph.len()).for_each(|node| sizes[parts.of(node)] += 1);
    for (patch, nodes) in patches.members(graph).into_iter().enumerate() {
        // The points of a narrow face may be too sparse to touch.
        let mut large: Vec<_> =
            nodes.iter().map(|&node| (parts.of(node as usize), node)).filter(|own| sizes[own.0] > 3 * LINKS).collect();
        large.sort_by_key(|own| (Reverse(sizes[own.0]), own.0));
        for part in large.chunk_by(|a, b| a.0 == b.0).skip(1) {
            part.iter().for_each(|own| patches.labels[own.1 as usize] = patches.all.len() as u32);
            patches.all.push(patches.all[patch]);
        }
    }
}
