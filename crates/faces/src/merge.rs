//! Making one patch of two that one surface fits.

use sfd_cloud::Groups;

use crate::contacts::{Contact, contacts};
use crate::fit::{Fit, spread_over};
use crate::graph::Graph;
use crate::patches::Patches;

/// Each side is judged by this many nodes at most.
const JUDGED: usize = 100;
/// Patches that meet at more than this are not tried. It is generous, since a scrap's surface is rough.
const MOST_TURN: f64 = 35f64.to_radians();
/// What a surface of its own must gain, as twice a log-likelihood.
const PRICE: f64 = 28.0;

/// Whether two patches could be one surface.
pub(crate) fn is_gentle(contact: &Contact) -> bool {
    contact.turn < MOST_TURN && contact.step < 1.0
}

/// Offers each pair of patches that touch to `joint`, which gives their common surface if they are one.
pub(crate) fn merge_by(
    graph: &Graph,
    patches: &mut Patches,
    is_tried: impl Fn(&Contact) -> bool,
    joint: impl Fn([(Fit, &[u32]); 2]) -> Option<Fit>,
) {
    let (mut members, mut groups) = (patches.members(graph), Groups::new(patches.fits.len()));
    let mut refused = std::collections::HashSet::new();
    for contact in contacts(graph, patches).iter().filter(|contact| is_tried(contact)) {
        let mut sides = contact.patches.map(|patch| groups.of(patch));
        sides.sort_by_key(|&side| std::cmp::Reverse(members[side].len()));
        let [large, small] = sides;
        if large == small || !refused.insert(sides.map(|side| (side, members[side].len()))) {
            continue;
        }
        if let Some(fit) = joint(sides.map(|side| (patches.fits[side], &members[side][..]))) {
            let nodes = std::mem::take(&mut members[small]);
            members[large].extend(nodes);
            patches.fits[large] = fit;
            groups.unite(large, small);
        }
    }
    patches.set_members(&members);
}

/// Merges where one surface fits both sides about as well as their own do.
pub(crate) fn merge(graph: &Graph, patches: &mut Patches) {
    merge_by(graph, patches, is_gentle, |sides| {
        if sides.iter().all(|side| side.0.is_exact()) {
            // Exact planes are one or are not, and need no search.
            let both = Fit::plane(&sides.map(|side| graph.samples(side.1, sides[1].1.len().min(JUDGED))).concat());
            let fits = |side: &(Fit, &[u32])| Fit::of(both.surface, &graph.samples(side.1, JUDGED)).is_exact();
            return sides.iter().all(fits).then_some(both);
        }
        let samples = sides.map(|side| graph.samples(side.1, JUDGED));
        let both = Fit::best(&samples.concat(), &sides.map(|side| side.0.surface));
        let loss = |side: usize| {
            let floor = 0.2 * sides[side].0.reach().max(if sides[side].1.len() < 30 { 1.0 } else { 0.0 });
            let own = Fit::refined(sides[side].0.surface, &samples[side], 1);
            let [joint, own] = [Fit::of(both.surface, &samples[side]), own].map(|fit| fit.misfit.hypot(floor));
            2.0 * samples[side].len() as f64 * (joint / own).ln()
        };
        (loss(0) + loss(1) < PRICE).then(|| {
            let nodes = spread_over(&[sides[0].1, sides[1].1].concat(), 2 * JUDGED);
            Fit::refined(both.surface, &graph.samples(&nodes, 2 * JUDGED), 2)
        })
    });
}
