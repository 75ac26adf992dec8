//! Patches that only approximate one smooth surface: a warped wall's, or a free-form face's.

use std::collections::BTreeSet;

use rayon::prelude::*;
use sfd_cloud::{Groups, median};

use crate::contacts::{Contact, NARROW, across_gaps, widths};
use crate::fit::{Fit, covariance, subsample};
use crate::graph::Graph;
use crate::patches::{JUDGED, Patches};
use crate::probe::{above_quadric, deviation};
use crate::simplest::{FLAT, turn};
use crate::{CREASE_ANGLE, Kind, Vector};

/// What a border with a free-form neighbour adds to its vote, and what a free-form face's borders must gain together.
const NEIGHBOUR: f64 = 0.3;
const LEAST_GAIN: f64 = 1.2;
/// A lower step than this, in spacings, is none.
const FLUSH: f64 = 0.5;
/// A border is no seam if the detector takes this share of it for a crease.
const SHARP: f64 = 0.7;
/// The share of an exact patch's misfit that is put down to a mesh's facets.
const FACETING: f64 = 0.6;

/// The patches of each face, the largest first.
pub(crate) fn groups(graph: &Graph, patches: &Patches, contacts: &[Contact]) -> Vec<Vec<usize>> {
    let members = patches.members(graph);
    let widths = widths(contacts, &members);
    let is_flat = |(patch, nodes): (usize, &Vec<u32>)| {
        let samples =
            Vec::from_iter(graph.samples(nodes, JUDGED / 4).iter().map(|own| own.on(&patches.surface(patch))));
        graph.tolerance[nodes[0] as usize].warp > 0.0 && turn(&Fit::plane(&samples).surface, &samples) < 2.0 * FLAT
    };
    let is_flat: Vec<bool> = members.par_iter().enumerate().map(is_flat).collect();
    // Positive if a border is only a seam between two approximations.
    let vote = |contact: &Contact| {
        // A round patch that is nearly flat only follows a face's rise and fall. So do two planes that hardly turn.
        let is_round = contact.patches.iter().any(|&patch| !patches.surface(patch).is_plane());
        let node = contact.pairs[0][0];
        let is_level = || rise(graph, patches, contact) * graph.scale[node] < graph.tolerance[node].noise;
        let goes_on = if is_round { contact.turn < 3.0 * FLAT } else { contact.turn < FLAT && is_level() };
        if goes_on && contact.patches.iter().all(|&patch| is_flat[patch]) {
            return 1.0;
        }
        let narrower = widths[contact.patches[0]].min(widths[contact.patches[1]]);
        let wide = gain(graph, patches, contact, (0.6 * narrower).clamp(4.5, 14.0), 0.0);
        // Without noise a small window shows a jump in curvature too, and a quadric follows it better. But it also follows
        // a mesh's facets, which a patch misses all over, and not just at its border.
        let is_exact = graph.tolerance[node].is_exact();
        let gain = if is_exact { wide.max(gain(graph, patches, contact, 2.7, FACETING)) } else { wide };
        // The patches of one free-form face are of like sizes.
        let [a, b] = contact.patches.map(|patch| members[patch].len() as f64);
        (gain / (a.max(b) / a.min(b)).powf(0.1)).ln().clamp(-1.0, 1.0)
    };
    let is_gentle = |contact: &&Contact| {
        let is_flush = || rise(graph, patches, contact) < FLUSH;
        contact.turn < 2.0 * CREASE_ANGLE && contact.sharp < SHARP && contact.pairs.len() >= 8 && is_flush()
    };
    let gentle = contacts.par_iter().filter(|_| graph.kinds.has(Kind::Freeform)).filter(is_gentle);
    let votes: Vec<(&Contact, f64)> = gentle.map(|contact| (contact, vote(contact))).collect();

    // A patch approximates a free-form face if its borders say so on the whole. Neighbours that do count for that.
    let mut is_tile = vec![false; members.len()];
    for _ in 0..4 {
        let mut sums = vec![0.0; members.len()];
        for &(&Contact { patches: [a, b], ref pairs, .. }, vote) in &votes {
            for [own, other] in [[a, b], [b, a]] {
                sums[own] += pairs.len() as f64 * (vote + if is_tile[other] { NEIGHBOUR } else { 0.0 });
            }
        }
        is_tile = sums.into_iter().map(|sum| sum > 0.0).collect();
    }
    let seams: Vec<_> =
        votes.iter().filter(|(contact, _)| contact.patches.iter().all(|&patch| is_tile[patch])).collect();
    let (mut groups, mut gains) = (Groups::new(members.len()), vec![0.0; members.len()]);
    // A few stray nodes make no seam between two sides of a long step.
    let is_step = |own: &&Contact| own.turn < CREASE_ANGLE && own.sharp >= SHARP && own.step > 1.0;
    let steps: Vec<&Contact> = contacts.iter().filter(is_step).collect();
    for (seam, _) in &seams {
        let mut sides = |contact: &Contact| BTreeSet::from(contact.patches.map(|patch| groups.of(patch)));
        let own = sides(seam);
        if steps.iter().take_while(|step| step.pairs.len() > seam.pairs.len()).all(|step| sides(step) != own) {
            groups.unite(seam.patches[0], seam.patches[1]);
        }
    }
    seams.iter().for_each(|(seam, vote)| {
        gains[groups.of(seam.patches[0])] += (vote + 0.05) * (seam.pairs.len() as f64 / 100.0).sqrt()
    });
    // A riser that is too narrow to show its tilt comes in lengths, each tilted by chance.
    let is_strip = |patch: usize| {
        widths[patch] < NARROW
            && patches.surface(patch).is_plane()
            && !graph.tolerance[members[patch][0] as usize].is_exact()
    };
    for contact in contacts.iter().chain(&across_gaps(graph, patches, contacts)) {
        if contact.patches.into_iter().all(is_strip) && contact.turn < 1.5 * CREASE_ANGLE && contact.step < FLUSH {
            groups.unite(contact.patches[0], contact.patches[1]);
            gains[groups.of(contact.patches[0])] = f64::INFINITY;
        }
    }
    let mut faces = vec![Vec::new(); members.len()];
    for patch in 0..members.len() {
        let group = groups.of(patch);
        faces[if gains[group] > LEAST_GAIN { group } else { patch }].push(patch);
    }
    faces.retain(|own| !own.is_empty());
    faces.iter_mut().for_each(|own| own.sort_by_key(|&patch| std::cmp::Reverse(members[patch].len())));
    faces
}

/// The step that the nodes take across a border, in spacings. Patches that miss their nodes can part where those do not.
fn rise(graph: &Graph, patches: &Patches, contact: &Contact) -> f64 {
    let rise = |[own, other]: [usize; 2]| {
        let (from, to) = (graph.points[own], graph.points[other]);
        patches.surface(contact.patches[0]).normal(from.lerp(&to, 0.5)).dot(&(to - from)) / graph.scale[own]
    };
    median(subsample(&contact.pairs, 64).into_iter().map(rise)).map_or(0.0, f64::abs)
}

/// How much better one quadric across a border fits the nodes within `radius` spacings than its two patches do. At a
/// true border the curvature jumps. Patches that only approximate a surface miss it most where they meet. A patch's usual
/// misfit counts against the quadric by the share `faceting`.
fn gain(graph: &Graph, patches: &Patches, contact: &Contact, radius: f64, faceting: f64) -> f64 {
    let gain = |[node, _]: [usize; 2]| {
        let (middle, reach, mut near) = (graph.points[node], radius * graph.spacing[node], Vec::new());
        graph.tree.each_within(middle.into(), reach, |other, _| near.push(other as usize));
        let sides = contact.patches.map(|patch| {
            let own: Vec<usize> = near.iter().copied().filter(|&other| patches.of(other) == Some(patch)).collect();
            (patches.all[patch], subsample(&own, 60))
        });
        let ways = sides.iter().flat_map(|side| &side.1).map(|&other| (graph.points[other] - middle) / reach);
        let ways: Vec<Vector> = ways.collect();
        let across = deviation(&above_quadric(&ways, covariance(ways.iter().copied()).1.axes[0].into()))? * reach;
        // Form error may have moved either side as a whole, though no further than it is allowed to.
        let tolerance = graph.tolerance[node];
        let squares = sides.iter().map(|(patch, nodes)| {
            let errors = nodes.iter().map(|&other| patch.fit.surface.distance(graph.points[other]));
            let (level, most) = (errors.clone().sum::<f64>() / nodes.len() as f64, tolerance.warp * patch.size);
            let level = level.abs().min(most).copysign(level);
            errors.map(|error| (error - level).powi(2)).sum::<f64>() / (nodes.len() as f64 - 1.0).max(1.0)
        });
        let floor =
            tolerance.noise * if tolerance.is_exact() { 0.2 } else { (0.5 * graph.rounding(node, 0.0)).hypot(0.7) };
        let theirs = sides.iter().map(|side| across.hypot(floor).hypot(faceting * side.0.fit.misfit * tolerance.noise));
        Some(squares.zip(theirs).map(|(square, theirs)| square.sqrt().hypot(floor) / theirs).product::<f64>().sqrt())
    };
    median(subsample(&contact.pairs, 7).into_iter().filter_map(gain)).unwrap_or(0.0)
}
