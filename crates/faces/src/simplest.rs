//! The simplest kind that the tolerance allows a face. Its patches may have followed its form error.

use sfd_cloud::median;

use crate::contacts::Contact;
use crate::fit::{Fit, Sample, misfit, size, subsample, tolerance};
use crate::graph::Graph;
use crate::patches::{JUDGED, Patches};
use crate::surface::angle_between;
use crate::{Kind, Surface};

/// A measured face is a plane if half of it is turned from one by less than this.
pub(crate) const FLAT: f64 = 2f64.to_radians();
/// A plane may bow by this share of its size, and by more only within half a spacing.
const BOW: f64 = 0.013;
/// A round surface may leave this share of a plane's misfit.
const ROUND: f64 = 0.2;
/// A patch that has this share of a face's nodes stands for it.
const MAIN: f64 = 0.85;

/// The surface of a face's `nodes`, unless it is free-form. `contacts` are those of its `main` patch.
pub(crate) fn surface(
    graph: &Graph,
    patches: &Patches,
    main: usize,
    nodes: &[u32],
    contacts: &[&Contact],
) -> Option<Surface> {
    let (patch, nodes) = (patches.all[main], subsample(nodes, 2 * JUDGED));
    let own_surface = |node: u32| patches.surface(patches.labels[node as usize] as usize);
    let samples: Vec<Sample> = nodes.iter().map(|&node| graph.sample(node as usize).on(&own_surface(node))).collect();
    let own = misfit(nodes.iter().zip(&samples).map(|(&node, sample)| sample.error(&own_surface(node))));
    let mean =
        |value: &dyn Fn(usize) -> f64| nodes.iter().map(|&node| value(node as usize)).sum::<f64>() / nodes.len() as f64;
    let is_main = mean(&|node| f64::from(patches.of(node) == Some(main))) > MAIN;

    // Between two creases, a sensor that smooths makes an arch of a narrow face. A fillet runs into its neighbours.
    let length = |is_smooth| {
        contacts.iter().filter(|own| own.is_smooth() == is_smooth).map(|own| own.pairs.len()).sum::<usize>()
    };
    let is_outer = |node: usize| graph.links(node).any(|other| patches.of(other) != Some(main));
    let is_between_creases = is_main && 4 * length(true) < length(false);
    let arch = mean(&|node| if is_between_creases && is_outer(node) { graph.rounding(node, 1.0) } else { 0.0 });
    let (form, tolerance) = (FormError::of(graph, &nodes), tolerance(&samples));
    let is_allowed = |fit: &Fit| {
        let is_flat = fit.surface.is_plane() && tolerance.warp > 0.0 && turn(&fit.surface, &samples) < FLAT;
        // The misfit of exact samples is their facets' sag, which a richer kind can follow a little.
        if tolerance.is_exact() {
            return fit.misfit < 1.5 * own;
        }
        is_flat || (arch > 0.0 && fit.misfit < arch.hypot(own)) || form.explains(&fit.surface, &samples, own, 1.0)
    };
    let limit = if is_main { patch.fit.surface.kind() } else { Kind::Freeform };
    let simpler = Kind::ALL.into_iter().take_while(|&kind| kind != limit).filter(|&kind| graph.kinds.has(kind));
    // Some vast torus passes near any rolling ground. A face of several patches is round only if that is most of its shape.
    let is_round = |fit: &Fit| fit.misfit < ROUND * Fit::plane(&samples).misfit;
    let simpler = simpler.filter_map(|kind| Fit::of_kind(&samples, &[patch.fit.surface], kind));
    let simpler = simpler.filter(|fit| is_main || fit.surface.is_plane() || is_round(fit)).find(is_allowed);

    // A round surface that misses its nodes by more than a real one does, and than noise, is only an approximation.
    let most = (0.4 * BOW * patch.size).hypot(0.2 * mean(&|node| graph.scale[node])) / tolerance.noise;
    let is_true = limit == Kind::Plane || patch.shared() < most.max(1.0) || !graph.kinds.has(Kind::Freeform);
    simpler.or((is_main && is_true && graph.kinds.has(limit)).then_some(patch.fit)).map(|fit| fit.surface)
}

/// How far a face may be from a round surface and from a plane, as shares of its size.
pub(crate) struct FormError {
    size: f64,
    round: f64,
    flat: f64,
}

impl FormError {
    pub fn of(graph: &Graph, nodes: &[u32]) -> Self {
        let samples = graph.samples(nodes, nodes.len());
        let (size, warp) = (size(&samples), samples[0].tolerance.warp);
        let scale = nodes.iter().map(|&node| graph.scale[node as usize]).sum::<f64>() / nodes.len() as f64;
        // Flat things bow far more than round ones do.
        Self { size, round: 1.4 * warp, flat: (4.0 * warp).min(BOW.max(0.5 * scale / size)) }
    }

    /// Whether it explains how some samples, whose `own` misfit is less, differ from a surface in place and in normal.
    /// Their normals may differ by `slack` times what a bow turns them by.
    pub fn explains(&self, surface: &Surface, samples: &[Sample], own: f64, slack: f64) -> bool {
        let share = if surface.is_plane() { self.flat } else { self.round };
        Fit::of(*surface, samples).misfit <= (1.2 * own).hypot(share * self.size / tolerance(samples).noise)
            && turn(surface, samples) <= slack * 5.0 * self.flat
    }
}

/// The median angle between some samples' normals and a surface's.
pub(crate) fn turn(surface: &Surface, samples: &[Sample]) -> f64 {
    median(samples.iter().map(|sample| angle_between(sample.normal, surface.normal(sample.at)))).unwrap_or(0.0)
}
