//! Chamfers and fillets that are too narrow to grow under noise. Seen along a crease, all its nodes show one profile.

use std::collections::{BTreeMap, HashSet};
use std::f64::consts::FRAC_PI_2;

use nalgebra::Vector2;
use rayon::prelude::*;

use crate::Vector;
use crate::contacts::{Contact, contacts};
use crate::fit::{Fit, Sample, quantile, spread_over};
use crate::graph::Graph;
use crate::limits::{Limits, normal_cdf};
use crate::patches::{FEWEST, FREE, Patches};

/// A place in the section across a crease, in spacings: along the bisector of its faces, and across that.
type Flat = Vector2<f64>;

/// Nodes within this many spacings of the crease show the profile.
const WINDOW: f64 = 3.5;
/// A patch that lies within this many is part of the blend.
const NARROW: f64 = 2.0;
/// A profile is judged by this many nodes at most.
const JUDGED: usize = 800;
/// Under noise, the search for a blend's width starts here, in spacings along a face.
const FIRST_WIDTH: f64 = 0.6;
/// What a blend must gain over a sharp crease, as a log-likelihood, and what it must gain for each of its nodes.
const PRICE: [f64; 2] = [6.0, 0.05];
/// A fillet's profile has this many straight parts.
const FACETS: usize = 5;
/// The fewest nodes of a blend under noise.
const FEWEST_NOISY: usize = 16;
/// The profile of a clean cloud is sharp to this many spacings.
const LEAST_NOISE: f64 = 0.01;
/// A shallower crease hides its blend in the noise.
const LEAST_TURN: f64 = 0.5;

/// Gives each crease that has a chamfer or a fillet a patch for that.
pub(crate) fn add(graph: &Graph, patches: &mut Patches) {
    let (contacts, members) = (contacts(graph, patches), patches.members(graph));
    let limits = Limits::new(graph, patches, &contacts);
    let creases =
        contacts.par_iter().filter(|contact| contact.turn > LEAST_TURN && contact.pairs.len() >= FEWEST_NOISY);
    let blend = |contact| {
        let section = Section::new(graph, patches, &members, &limits, contact)?;
        Some((section.patch()?, section.scraps))
    };
    let blends: Vec<_> = creases.filter_map(blend).collect();
    let scraps = blends.iter().flat_map(|(_, scraps)| scraps).flat_map(|&scrap| &members[scrap]);
    scraps.for_each(|&node| patches.labels[node as usize] = FREE);
    for ((fit, nodes), _) in blends {
        nodes.iter().for_each(|&node| patches.labels[node] = patches.fits.len() as u32);
        patches.fits.push(fit);
    }
}

/// A fillet or a chamfer.
#[derive(Clone, Copy)]
struct Blend {
    is_round: bool,
    /// What it takes from each face, in spacings.
    width: f64,
}

/// A node, seen along the crease.
#[derive(Clone, Copy)]
struct Seen {
    node: usize,
    flat: Flat,
    /// The section's axes at the node, a spacing long.
    axes: [Vector; 2],
    /// Half of the angle between the faces there.
    half_angle: f64,
}

struct Section<'a> {
    graph: &'a Graph,
    faces: [Fit; 2],
    /// The patches that have grown on parts of the blend, with whatever surface fitted there.
    scraps: Vec<usize>,
    nodes: Vec<Seen>,
    half_angle: f64,
    /// The standard deviation, in spacings.
    noise: f64,
}

impl<'a> Section<'a> {
    fn new(
        graph: &'a Graph,
        patches: &Patches,
        members: &[Vec<u32>],
        limits: &Limits,
        contact: &Contact,
    ) -> Option<Self> {
        let [a, b] = contact.patches;
        let (faces, signs) = ([a, b].map(|patch| patches.fits[patch]), [limits.side(b, a)?, limits.side(a, b)?]);
        let spacing = quantile(contact.pairs.iter().map(|pair| graph.spacing[pair[0]]), 0.5)?;
        let tolerance = quantile(contact.pairs.iter().map(|pair| graph.tolerance[pair[0]]), 0.5)?;
        let seen = |node: usize| {
            let [(from_a, away_a), (from_b, away_b)] = [0, 1].map(|side| {
                let (distance, normal) = faces[side].surface.measure(graph.points[node]);
                (distance * signs[side] / spacing, normal * signs[side])
            });
            let (along, across) = (away_a + away_b, away_b - away_a);
            let flat = Flat::new((from_a + from_b) / along.norm(), (from_b - from_a) / across.norm());
            let axes = [along, across].map(|axis| axis.normalize() * spacing);
            (flat.norm() < WINDOW).then(|| Seen { node, flat, axes, half_angle: along.norm().atan2(across.norm()) })
        };
        let mut known = HashSet::new();
        let near = contact.pairs.iter().flat_map(|pair| graph.links(pair[0]).chain(graph.links(pair[1])));
        let mut nodes: Vec<Seen> = near.filter(|&node| known.insert(node)).filter_map(seen).collect();
        let mut counts = BTreeMap::<usize, usize>::new();
        let inner = nodes.iter().filter(|seen| seen.flat.norm() < NARROW).filter_map(|seen| patches.of(seen.node));
        inner.filter(|patch| ![a, b].contains(patch)).for_each(|patch| *counts.entry(patch).or_default() += 1);
        let scraps: Vec<usize> = counts
            .into_iter()
            .filter(|&(patch, count)| 5 * count >= 4 * members[patch].len())
            .map(|scrap| scrap.0)
            .collect();
        nodes.retain(|seen| {
            patches.of(seen.node).is_none_or(|patch| [a, b].contains(&patch) || scraps.contains(&patch))
        });
        let half_angle = quantile(nodes.iter().map(|seen| seen.half_angle), 0.5)?;
        nodes.retain(|seen| (seen.half_angle - half_angle).abs() < 0.1);
        let noise = (faces[0].misfit.hypot(faces[1].misfit) / 2f64.sqrt() * tolerance / spacing).max(LEAST_NOISE);
        Some(Self { graph, faces, scraps, nodes, half_angle, noise })
    }

    /// The corners of a polyline that follows both faces and a blend between them.
    fn profile(&self, blend: Blend) -> Vec<Flat> {
        let (sin, cos) = self.half_angle.sin_cos();
        let facets = if blend.is_round { FACETS } else { 1 };
        let on_arc = |corner: usize| {
            let angle = (FRAC_PI_2 - self.half_angle) * (2.0 * corner as f64 / facets as f64 - 1.0);
            Flat::new(1.0 - sin * angle.cos(), sin * angle.sin()) * (blend.width / cos)
        };
        let [first, last] = [-sin, sin].map(|sin| Flat::new(cos, sin) * 2.0 * WINDOW);
        [first].into_iter().chain((0..=facets).map(on_arc)).chain([last]).collect()
    }

    /// The log-likelihood of the nodes, if they were spread evenly along the profile and then moved by the noise.
    fn likelihood(&self, blend: Blend) -> f64 {
        let segment = |&[from, to]: &[Flat; 2]| Some((from, (to - from).try_normalize(1e-9)?, (to - from).norm()));
        let segments: Vec<_> = self.profile(blend).array_windows().filter_map(segment).collect();
        let density = |seen: &Seen| -> f64 {
            let of_segment = |&(from, direction, length): &(Flat, Flat, f64)| {
                let way = (seen.flat - from) / self.noise;
                let share = normal_cdf(way.dot(&direction)) - normal_cdf(way.dot(&direction) - length / self.noise);
                share * (-way.perp(&direction).powi(2) / 2.0).exp()
            };
            // A little is kept for strays.
            0.01 + segments.iter().map(of_segment).sum::<f64>()
        };
        let length = segments.iter().map(|segment| segment.2).sum::<f64>() - 2.0 * WINDOW;
        let judged = &self.nodes[..self.nodes.len().min(JUDGED)];
        judged.iter().map(|seen| (density(seen) / length).ln()).sum::<f64>() * self.nodes.len() as f64
            / judged.len() as f64
    }

    /// The likeliest fillet or chamfer, and what it gains over a sharp crease.
    fn likeliest(&self, is_round: bool) -> Option<(Blend, f64)> {
        let sharp = self.likelihood(Blend { is_round: false, width: 0.0 });
        let tried = |width: f64| (Blend { is_round, width }, self.likelihood(Blend { is_round, width }) - sharp);
        if self.graph.is_clean {
            return self.exact_width(is_round).map(tried);
        }
        let mut best = Some(tried(FIRST_WIDTH)).filter(|best| best.1 > 0.0)?;
        for step in [0.4, -0.2, 0.2, -0.1, 0.1, -0.05, 0.05] {
            let is_better =
                |next: &(Blend, f64), best: &(Blend, f64)| next.1 > best.1 && (0.0..WINDOW).contains(&next.0.width);
            while let Some(next) = Some(tried(best.0.width + step)).filter(|next| is_better(next, &best)) {
                best = next;
            }
        }
        Some(best)
    }

    /// Without noise, each node between the faces lies on a fillet of just one width, and on just one chamfer.
    fn exact_width(&self, is_round: bool) -> Option<f64> {
        let (sin, cos) = self.half_angle.sin_cos();
        let between =
            self.nodes.iter().map(|seen| seen.flat).filter(|flat| flat.x * sin - flat.y.abs() * cos > 3.0 * self.noise);
        let bulge = |flat: Flat| if is_round { ((flat.x * sin).powi(2) - (flat.y * cos).powi(2)).sqrt() } else { 0.0 };
        let widths: Vec<f64> = between.map(|flat| (flat.x + bulge(flat)) / cos).collect();
        quantile(widths.iter().copied(), 0.5).filter(|&width| widths.len() >= 3 && width < WINDOW)
    }

    /// The likeliest blend's surface and its nodes, if it is worth its price.
    fn patch(&self) -> Option<(Fit, Vec<usize>)> {
        let (blend, gain) = [false, true]
            .into_iter()
            .filter_map(|is_round| self.likeliest(is_round))
            .max_by(|a, b| a.1.total_cmp(&b.1))?;
        let (nodes, feet): (Vec<usize>, Vec<Sample>) =
            self.nodes.iter().filter_map(|seen| Some((seen.node, self.foot(seen, blend)?))).unzip();
        let fewest = if self.graph.is_clean { FEWEST } else { FEWEST_NOISY };
        if nodes.len() < fewest || gain < PRICE[0] + PRICE[1] * nodes.len() as f64 {
            return None;
        }
        // The nodes are too noisy to show a surface so narrow, but their feet on the profile are not.
        let surface = Fit::best(&spread_over(&feet, 200), &self.faces.map(|face| face.surface)).surface;
        let own = Fit::of(surface, &nodes.iter().map(|&node| self.graph.sample(node)).collect::<Vec<_>>());
        Some((Fit { surface, misfit: self.faces.iter().map(|face| face.misfit).fold(own.misfit, f64::max) }, nodes))
    }

    /// A node's nearest place on a blend, if it lies beside that and not beside a face.
    fn foot(&self, seen: &Seen, Blend { is_round, width }: Blend) -> Option<Sample> {
        let (sin, cos) = self.half_angle.sin_cos();
        let (normal, distance, is_beside) = if is_round {
            let way = seen.flat - Flat::new(width / cos, 0.0);
            (way.normalize(), way.norm() - width * sin / cos, -way.x > way.norm() * sin)
        } else {
            let way = Flat::new(seen.flat.x - width * cos, seen.flat.y.abs() - width * sin);
            (Flat::x(), way.x, way.dot(&Flat::new(cos, 1.0 + sin)) < 0.0)
        };
        let across = seen.axes[0] * normal.x + seen.axes[1] * normal.y;
        (is_beside && distance.abs() < 3.0 * self.noise).then(|| Sample {
            at: self.graph.points[seen.node] - across * distance,
            normal: across.normalize(),
            tolerance: (0.2 * self.noise).max(0.03) * across.norm(),
            rounding: 0.0,
        })
    }
}
