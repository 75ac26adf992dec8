//! How far points may stray from their surface, as read from the cloud around them.

use rayon::prelude::*;
use sfd_cloud::{KdTree, Point, median};

use crate::fit::quantile;
use crate::graph::Graph;
use crate::patches::Patches;
use crate::probe::{Probe, among, lattice_step};

/// A tolerance is this many standard deviations.
pub(crate) const DEVIATIONS: f64 = 2.7;
/// The least noise, in spacings. It covers the facets of a fine mesh.
pub(crate) const LEAST_NOISE: f64 = 0.011;
/// The least and the most form error that real faces are allowed, as shares of their size.
const WARP: [f64; 2] = [0.003, 0.008];
/// Neighbours' errors have this correlation or more where a sensor smooths.
const SMOOTHED: f64 = 0.2;
/// In spacings. A tighter round surface passes through any narrow strip and the nodes on either side of it.
const LEAST_RADIUS: f64 = 1.5;
/// One node in so many is probed.
const PROBED: usize = 8;
/// What is rougher than this, in spacings, and far rougher than the sensor's noise, may be foliage.
const FOLIAGE: f64 = 0.42;
/// Rougher neighbourhoods than this, in spacings, show no surface: among all nodes, and among the probed ones.
const THICK: [f64; 2] = [0.45, 0.55];

/// Where a tolerance comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    /// Samples of a model, which has no form error and no rounded edge.
    Exact,
    Measured,
    /// Among leaves or clutter, or in a thin wall. Only a face with no more than the sensor's noise is believed there.
    Rough,
    /// The user's, which covers noise and form error together.
    Given,
}

/// The errors to expect at one place. Misfits and allowances are in units of its `noise`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tolerance {
    /// A standard deviation. It is 0 where there is no surface, as on a wire.
    pub noise: f64,
    /// The form error that faces may have, as a share of their size.
    pub warp: f64,
    /// From 0 for white noise to 1 if neighbours clearly share their errors, as they do where a sensor smooths.
    pub smoothing: f64,
    /// A tighter surface than this would only thread the nodes.
    pub least_radius: f64,
    pub source: Source,
}

impl Tolerance {
    pub fn is_exact(self) -> bool {
        self.source == Source::Exact
    }

    /// Whether neighbours share more of their errors than they do by chance.
    pub fn is_smoothed(self) -> bool {
        self.smoothing > 0.04
    }

    /// A smaller misfit is chance: a scan line, or a terrace of rounded coordinates, is exactly flat.
    pub fn least_misfit(self) -> f64 {
        match self.source {
            Source::Exact => 0.0,
            Source::Measured | Source::Rough => 0.6,
            Source::Given => 1.0,
        }
    }

    /// The form error that a face of this `size` may have.
    pub fn form(self, size: f64) -> f64 {
        self.warp * size / self.noise
    }

    /// The largest misfit of a face of this `size`. Smoothed noise is larger than a few neighbours show.
    pub fn most_misfit(self, size: f64) -> f64 {
        if self.source == Source::Measured { self.form(size).hypot(1.5) } else { 1.0 }
    }
}

/// Each node's tolerance, unless one is `given`.
pub(crate) fn tolerances(graph: &Graph, given: Option<f64>) -> Vec<Tolerance> {
    let probed = &graph.shuffled[..graph.len().div_ceil(PROBED)];
    let probes: Vec<Probe> = probed.par_iter().map(|&node| Probe::at(graph, node as usize)).collect();
    // A regular grid on an exact solid is a lattice too, but is rough only at its creases.
    let rough = probes.iter().filter(|probe| probe.roughness > 3.0 * LEAST_NOISE && !graph.sharp[probe.node]);
    let step = lattice_step(graph).filter(|_| 4 * rough.count() > probes.len());

    // Low quantiles, since the probes at creases are rough. The sensor's noise is also taken as a length.
    let noise = |near: &[Probe], share: f64| quantile(near.iter().map(|probe| probe.noise), share).unwrap_or(0.0);
    let length = |near: &[Probe]| quantile(near.iter().map(|probe| probe.noise * graph.spacing[probe.node]), 0.4);
    let sensor = widely(graph, &probes, |near| [noise(near, 0.1), noise(near, 0.3), length(near).unwrap_or(0.0)]);
    let local = regional(graph, &probes, 48, |near| [0.3, 0.5, 0.7].map(|share| noise(near, share)));
    let is_thick = |node: usize| sensor[node][0] * graph.spacing[node] > THICK[0] * graph.scale[node];
    let sparse = (0..graph.len()).any(is_thick).then(|| {
        let usual = |near: &[[f64; 2]], which: usize| quantile(near.iter().map(|own| own[which]), 0.3).unwrap_or(0.0);
        widely(graph, &among(graph, probed), |near| [usual(near, 0), usual(near, 1)])
    });
    let tolerance = |node: usize| {
        let ([best, usual, length], [low, middle, high]) = (sensor[node], local[node]);
        let (spacing, scale, near) = (graph.spacing[node], graph.scale[node], &graph.near[node]);
        // A detector that looks more coarsely has seen bumps or terraces, which are too wide to show among neighbours.
        let least = (LEAST_NOISE * spacing).max(0.15 * (scale - spacing)).max(0.4 * step.unwrap_or(0.0));
        let roughness = if near.thickness > 0.8 * FOLIAGE * spacing { high } else { middle };
        let (noise, source) = match given {
            Some(given) => (given / DEVIATIONS, Source::Given),
            // No scanner leaves a tenth of a wide region flat to a thousandth of a spacing.
            _ if step.is_none() && best < 0.1 * LEAST_NOISE && usual < LEAST_NOISE => {
                (LEAST_NOISE * spacing, Source::Exact)
            }
            // The points fill a volume, unless fewer of them show a surface.
            _ if is_thick(node) => match sparse.as_ref().map(|sparse| sparse[node]) {
                Some([noise, roughness]) if roughness < THICK[1] => (noise, Source::Measured),
                _ => (0.0, Source::Rough),
            },
            _ if roughness > FOLIAGE.max(6.0 * best) => (0.6 * least.min(length).max(usual * spacing), Source::Rough),
            // What is far rougher than the sensor is a thin wall, or fine detail.
            _ => ((low.min((1.3 * usual).max(0.2)) * spacing).max(least).max(0.7 * length), Source::Measured),
        };
        let warp = if matches!(source, Source::Measured | Source::Rough) { WARP[0] } else { 0.0 };
        Tolerance {
            noise: if noise.is_normal() && !near.is_thread { noise } else { 0.0 },
            warp,
            smoothing: 0.0,
            least_radius: if source == Source::Exact { 0.0 } else { LEAST_RADIUS * spacing },
            source,
        }
    };
    (0..graph.len()).into_par_iter().map(tolerance).collect()
}

/// Reads each region's form error, and whether its sensor smooths, from the patches that it has so far.
pub(crate) fn learn_from_patches(graph: &mut Graph, patches: &Patches) {
    let shown = |&node: &u32| {
        let patch = patches.all[patches.of(node as usize)?];
        Some([patch.shared() * graph.tolerance[node as usize].noise / patch.size, patch.correlation])
    };
    let shown: Vec<Option<[f64; 2]>> = graph.shuffled[..graph.len().div_ceil(PROBED)].iter().map(shown).collect();
    let usual = widely(graph, &shown, |near| [0, 1].map(|which| median(near.iter().flatten().map(|own| own[which]))));
    for (tolerance, [warp, correlation]) in graph.tolerance.iter_mut().zip(usual).filter(|own| !own.0.is_exact()) {
        tolerance.smoothing = (correlation.unwrap_or(0.0) / SMOOTHED).powi(2).min(1.0);
        if tolerance.warp > 0.0 {
            tolerance.warp = WARP[1].min(2.5 * warp.unwrap_or(0.0)).max(WARP[0]);
        }
    }
}

/// As [`regional`], over some 60,000 nodes: for what holds of a sensor, or of a whole object.
fn widely<P: Copy + Sync, T: Copy + Send + Sync>(
    graph: &Graph,
    probes: &[P],
    summary: impl Fn(&[P]) -> T + Sync,
) -> Vec<T> {
    let count = probes.len().min(1000);
    regional(graph, &probes[..count.max(probes.len() / PROBED)], count, summary)
}

/// For each node, a `summary` of about the `count` nearest probes. Nodes that are close share one.
/// The probes are of the first nodes in the shuffled order.
fn regional<P: Copy + Sync, T: Copy + Send + Sync>(
    graph: &Graph,
    probes: &[P],
    count: usize,
    summary: impl Fn(&[P]) -> T + Sync,
) -> Vec<T> {
    let places: Vec<Point> =
        graph.shuffled[..probes.len()].iter().map(|&node| graph.points[node as usize].into()).collect();
    let (all, centres) = (KdTree::new(&places), KdTree::new(&places[..(8 * places.len()).div_ceil(count.max(8))]));
    let summaries = all.map_nearest(centres.points(), count, |_, near| {
        summary(&near.iter().map(|&place| probes[all.rows()[place as usize] as usize]).collect::<Vec<_>>())
    });
    centres.map_nearest(graph.tree.points(), 1, |_, nearest| summaries[nearest[0] as usize])
}
