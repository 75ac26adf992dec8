//! Chamfers and fillets, fitted to the faces beside them. Seen along a crease, all its nodes show one profile, which has
//! a single unknown. That finds those that are too narrow to grow under noise, and places their borders.

use std::collections::{BTreeMap, HashSet};
use std::f64::consts::FRAC_PI_2;

use nalgebra::Vector2;
use rayon::prelude::*;
use sfd_cloud::median;

use crate::Vector;
use crate::contacts::{Contact, contacts, widths};
use crate::cost::{Cost, price};
use crate::fit::{Fit, Sample, misfit, quantile, subsample};
use crate::graph::Graph;
use crate::limits::normal_cdf;
use crate::patches::{FEWEST, FREE, JUDGED, Patch, Patches};
use crate::tolerance::{LEAST_NOISE, Source, Tolerance};

/// A place in the section across a crease, in spacings: along the bisector of its faces, and across that.
type Flat = Vector2<f64>;

/// Nodes within this many spacings of a crease show its profile.
const WINDOW: f64 = 3.5;
/// A shallower crease hides its blend in the noise.
const LEAST_TURN: f64 = 0.5;

/// Gives each crease that has a chamfer or a fillet one patch for that, in place of any that have grown on it.
pub(crate) fn add(graph: &Graph, patches: &mut Patches) {
    let (contacts, members) = (contacts(graph, patches), patches.members(graph));
    let widths = widths(&contacts, &members);
    // The nodes along each crease: where its faces touch, and of the narrow patches between them.
    let (mut creases, mut wider) = (BTreeMap::<[usize; 2], Vec<u32>>::new(), vec![Vec::new(); members.len()]);
    for &Contact { patches: [a, b], ref pairs, turn, .. } in &contacts {
        if turn > LEAST_TURN && pairs.len() >= 16 {
            creases.entry([a, b]).or_default().extend(pairs.as_flattened().iter().map(|&node| node as u32));
        }
        for [own, other] in [[a, b], [b, a]] {
            wider[own].extend((widths[other] > widths[own]).then_some(other));
        }
    }
    for (patch, nodes) in members.iter().enumerate() {
        let is_narrow = widths[patch] < 12.0 && !graph.tolerance[nodes[0] as usize].is_exact();
        if let (&[a, b, ..], true) = (&wider[patch][..], is_narrow) {
            creases.entry([a.min(b), a.max(b)]).or_default().extend(nodes);
        }
    }
    // A sensor that smooths rounds off every crease.
    creases.retain(|_, along| !graph.tolerance[along[0] as usize].is_smoothed());
    let blend = |(&faces, along): (&[usize; 2], &Vec<u32>)| {
        let section = Section::new(graph, patches, &members, faces, along)?;
        let (fit, nodes) = section.patch()?;
        section.explains_pieces(&fit, patches, &members).then_some((fit, nodes, section.pieces, faces))
    };
    let mut blends: Vec<_> = creases.par_iter().filter_map(blend).collect();
    blends.sort_by_key(|blend| std::cmp::Reverse(blend.1.len()));
    let mut is_gone = vec![false; members.len()];
    for (fit, nodes, pieces, faces) in blends {
        if pieces.iter().chain(&faces).all(|&patch| !is_gone[patch]) {
            for piece in pieces {
                is_gone[piece] = true;
                members[piece].iter().for_each(|&node| patches.labels[node as usize] = FREE);
            }
            patches.push(graph, fit, &nodes);
        }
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
    faces: [Patch; 2],
    /// The patches that have grown on parts of the blend, with whatever surface fitted there.
    pieces: Vec<usize>,
    nodes: Vec<Seen>,
    half_angle: f64,
    /// The standard deviation, and how far from the crease the nodes reach, in spacings.
    noise: f64,
    window: f64,
    is_exact: bool,
}

impl<'a> Section<'a> {
    fn new(graph: &'a Graph, patches: &Patches, members: &[Vec<u32>], pair: [usize; 2], along: &[u32]) -> Option<Self> {
        let (faces, few) = (pair.map(|patch| patches.all[patch]), subsample(along, JUDGED));
        let spacing = median(few.iter().map(|&node| graph.spacing[node as usize]))?;
        let around = || few.iter().flat_map(|&node| graph.links(node as usize));
        // Each face lies to one side of the other.
        let signs = [0, 1].map(|side| {
            let others = around().filter(|&node| patches.of(node) == Some(pair[1 - side]));
            others.map(|node| faces[side].fit.surface.distance(graph.points[node])).sum::<f64>().signum()
        });
        let seen = |node: usize| {
            let [(from_a, away_a), (from_b, away_b)] = [0, 1].map(|side| {
                let (distance, normal) = faces[side].fit.surface.measure(graph.points[node]);
                (distance * signs[side] / spacing, normal * signs[side])
            });
            let (along, across) = (away_a + away_b, away_b - away_a);
            let flat = Flat::new((from_a + from_b) / along.norm(), (from_b - from_a) / across.norm());
            let axes = [along, across].map(|axis| axis.normalize() * spacing);
            Seen { node, flat, axes, half_angle: along.norm().atan2(across.norm()) }
        };
        let half_angle = median(few.iter().map(|&node| seen(node as usize).half_angle))?;
        let between =
            few.iter().map(|&node| node as usize).filter(|&node| !pair.contains(&(patches.labels[node] as usize)));
        let reach = quantile(between.map(|node| seen(node).flat.norm()), 0.8).unwrap_or(0.0);
        let window = WINDOW.max(1.5 * reach + 1.5);
        if !(0.5 * LEAST_TURN..FRAC_PI_2 - 0.5 * LEAST_TURN).contains(&half_angle) || window > 8.0 * WINDOW {
            return None;
        }
        // Outwards from the crease, to the edge of the window.
        let (mut known, mut nodes, mut next) = (HashSet::new(), Vec::new(), along.to_vec());
        for _ in 0..2 + (window / WINDOW) as usize {
            let first = nodes.len();
            let new = next.iter().filter(|&&node| known.insert(node)).map(|&node| seen(node as usize));
            nodes.extend(new.filter(|seen| seen.flat.norm() < window));
            next = nodes[first..].iter().flat_map(|seen| graph.near[seen.node].links).collect();
        }
        let mut counts = BTreeMap::<usize, usize>::new();
        let inner =
            nodes.iter().filter(|seen| seen.flat.norm() < window - 1.5).filter_map(|seen| patches.of(seen.node));
        inner.filter(|patch| !pair.contains(patch)).for_each(|patch| *counts.entry(patch).or_default() += 1);
        counts.retain(|&patch, count| 5 * *count >= 4 * members[patch].len());
        let is_own = |patch: usize| pair.contains(&patch) || counts.contains_key(&patch);
        nodes.retain(|seen| patches.of(seen.node).is_none_or(is_own) && (seen.half_angle - half_angle).abs() < 0.1);
        let noise = median(few.iter().map(|&node| graph.tolerance[node as usize].noise))? / spacing;
        let noise = (faces[0].fit.misfit.hypot(faces[1].fit.misfit) / 2f64.sqrt() * noise).max(LEAST_NOISE);
        let (pieces, is_exact) = (counts.into_keys().collect(), graph.tolerance[along[0] as usize].is_exact());
        Some(Self { graph, faces, pieces, nodes, half_angle, noise, window, is_exact })
    }

    /// Whether the nodes of the patches that a blend would replace cost less with it and the faces.
    fn explains_pieces(&self, blend: &Fit, patches: &Patches, members: &[Vec<u32>]) -> bool {
        let [a, b] = self.faces;
        let loss = |&piece: &usize| {
            let (samples, own) = (self.graph.samples(&members[piece], JUDGED), patches.surface(piece));
            let error = |sample: &Sample| [blend, &a.fit, &b.fit].map(|fit| sample.error(&fit.surface).abs());
            let errors = samples.iter().map(|sample| error(sample).into_iter().fold(f64::INFINITY, f64::min));
            let cost = Cost::new(members[piece].len(), a.correlation, &[a.shared(), b.shared(), 0.3 * blend.reach()]);
            cost.of(misfit(errors)) - cost.of(Fit::of(own, &samples).misfit) - price(own.kind())
        };
        self.pieces.iter().map(loss).sum::<f64>() <= 0.0
    }

    /// The corners of a polyline that follows both faces and a blend between them.
    fn profile(&self, blend: Blend) -> Vec<Flat> {
        let (sin, cos) = self.half_angle.sin_cos();
        let facets = if blend.is_round { 5 + blend.width as usize / 2 } else { 1 };
        let on_arc = |corner: usize| {
            let angle = (FRAC_PI_2 - self.half_angle) * (2.0 * corner as f64 / facets as f64 - 1.0);
            Flat::new(1.0 - sin * angle.cos(), sin * angle.sin()) * (blend.width / cos)
        };
        let [first, last] = [-sin, sin].map(|sin| Flat::new(cos, sin) * 2.0 * self.window);
        [first].into_iter().chain((0..=facets).map(on_arc)).chain([last]).collect()
    }

    /// The log-likelihood of the nodes, if they were spread evenly along the profile and then moved by the noise.
    fn likelihood(&self, blend: Blend) -> f64 {
        let segment = |&[from, to]: &[Flat; 2]| Some((from, (to - from).try_normalize(1e-9)?, (to - from).norm()));
        let segments: Vec<_> = self.profile(blend).array_windows().filter_map(segment).collect();
        let density = |seen: &Seen| -> f64 {
            let of_segment = |&(from, direction, length): &(Flat, Flat, f64)| {
                let way = (seen.flat - from) / self.noise;
                let (along, square, length) = (way.dot(&direction), way.perp(&direction).powi(2), length / self.noise);
                let is_near = square < 20.0 && (-4.0..length + 4.0).contains(&along);
                if is_near { (normal_cdf(along) - normal_cdf(along - length)) * (-square / 2.0).exp() } else { 0.0 }
            };
            // A little is kept for strays.
            0.01 + segments.iter().map(of_segment).sum::<f64>()
        };
        let length = segments.iter().map(|segment| segment.2).sum::<f64>() - 2.0 * self.window;
        let judged = subsample(&self.nodes, 20 * JUDGED);
        judged.iter().map(|seen| (density(seen) / length).ln()).sum::<f64>() * self.nodes.len() as f64
            / judged.len() as f64
    }

    /// The likeliest fillet or chamfer, and what it gains over a sharp crease.
    fn likeliest(&self, is_round: bool) -> Option<(Blend, f64)> {
        let sharp = self.likelihood(Blend { is_round: false, width: 0.0 });
        let tried = |width: f64| (Blend { is_round, width }, self.likelihood(Blend { is_round, width }) - sharp);
        if self.is_exact {
            return self.exact_width(is_round).map(tried);
        }
        let mut best = Some(tried((self.window - 2.6) * 0.65)).filter(|best| best.1 > 0.0)?;
        for step in [0.4, -0.2, 0.2, -0.1, 0.1, -0.05, 0.05, -0.025, 0.025].map(|step| step * self.window / WINDOW) {
            let is_better = |next: &(Blend, f64), best: &(Blend, f64)| {
                next.1 > best.1 && (0.0..self.window).contains(&next.0.width)
            };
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
        median(widths.iter().copied()).filter(|&width| widths.len() >= 3 && width < WINDOW)
    }

    /// The likeliest blend's surface and its nodes, if it is worth its price.
    fn patch(&self) -> Option<(Fit, Vec<u32>)> {
        let (blend, gain) = [false, true]
            .into_iter()
            .filter_map(|is_round| self.likeliest(is_round))
            .max_by(|a, b| a.1.total_cmp(&b.1))?;
        let (nodes, feet): (Vec<u32>, Vec<Sample>) =
            self.nodes.iter().filter_map(|seen| Some((seen.node as u32, self.foot(seen, blend)?))).unzip();
        let fewest = if self.is_exact { FEWEST } else { 16 };
        if nodes.len() < fewest || gain < 6.0 + 0.05 * nodes.len() as f64 {
            return None;
        }
        // The nodes are too noisy to show a surface so narrow, but their feet on the profile are not.
        let surface =
            Fit::best(&subsample(&feet, 200), &self.faces.map(|face| face.fit.surface), self.graph.kinds, 0.0).surface;
        let own = Fit::of(surface, &self.graph.samples(&nodes, JUDGED));
        let is_sound = self.is_exact || self.faces.iter().any(|face| own.misfit < 1.5 * face.fit.misfit.max(1.0));
        is_sound.then(|| {
            (Fit { surface, misfit: self.faces.iter().map(|face| face.fit.misfit).fold(own.misfit, f64::max) }, nodes)
        })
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
            tolerance: Tolerance {
                noise: (0.07 * self.noise).max(LEAST_NOISE) * across.norm(),
                warp: 0.0,
                smoothing: 0.0,
                least_radius: 0.0,
                source: Source::Exact,
            },
        })
    }
}
