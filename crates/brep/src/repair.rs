//! Changing the labels where a draft has faults. Each remedy is tried once, and facets always work.

use std::collections::HashSet;

use sfd_cloud::KdTree;

use crate::Vector;
use crate::draft::Draft;
use crate::labelling::{Labelling, Patch, Plan};
use crate::samples::index;
use crate::site::{Fit, Remedy, Site};

/// A fault within this many spacings of an earlier one is the same.
const SAME: f64 = 5.0;
/// A fault that so many remedies have not mended gets facets.
const PATIENCE: usize = 14;
/// The width of a blend, and the radius of a cap and of the first facets, in spacings.
const WIDTHS: [f64; 2] = [4.0, 2.0];

/// What was tried: each remedy's rank, the patches that it was for, and where.
#[derive(Default)]
pub(crate) struct History {
    tried: Vec<(u8, Vec<usize>, Vector)>,
    /// Where a remedy could be applied.
    applied: Vec<Vector>,
}

/// One round of changes to a labelling.
struct Round<'a> {
    labelling: &'a mut Labelling,
    draft: &'a Draft,
    samples: KdTree,
    /// The faces that are gone, and the places that have changed. Faults there wait for the next draft.
    gone: HashSet<usize>,
    changed: Vec<Vector>,
    /// The sides that get a new sample, and its label.
    middles: Vec<([u32; 2], u32)>,
}

impl History {
    /// Tries a new remedy for each fault. Facets come only if none is left for any, or it `is_late`.
    pub fn repair(&mut self, labelling: &mut Labelling, draft: &Draft, is_late: bool) {
        let faults = draft.faults.iter().map(|&fault| Site::of(fault, draft, labelling));
        let mut sites: Vec<Site> =
            faults.chain(draft.failed_facets.iter().map(|&(face, at)| Site::at(at, face))).collect();
        sites.sort_by_key(|site| draft.regions[site.faces[0]].samples.len());
        let fits: Vec<Fit> = (0..draft.borders.len()).map(|border| Fit::of(border, draft, labelling)).collect();
        let samples = index(labelling.mesh.samples.iter().map(|sample| sample.at));
        let mut round =
            Round { labelling, draft, samples, gone: HashSet::new(), changed: Vec::new(), middles: Vec::new() };
        for site in sites.iter().filter(|_| !is_late && draft.failed_facets.is_empty()) {
            if round.is_waiting(site) || self.applied.iter().filter(|&&at| round.is_near(site, at)).count() >= PATIENCE
            {
                continue;
            }
            let remedies = site.remedies(draft, round.labelling, &fits);
            if remedies.into_iter().any(|remedy| self.record(remedy, site, &round) == 0 && round.apply(remedy, site, 0))
            {
                self.applied.push(site.at);
            }
        }
        for site in sites.iter().take(if round.changed.is_empty() { usize::MAX } else { 0 }) {
            if !round.is_waiting(site) {
                let tries = self.record(Remedy::Facets, site, &round);
                round.apply(Remedy::Facets, site, tries);
            }
        }
        round.labelling.insert(&round.middles);
    }

    /// Returns how often it was tried there before.
    fn record(&mut self, remedy: Remedy, site: &Site, round: &Round) -> usize {
        let borders = &round.draft.borders;
        let (rank, faces) = match remedy {
            Remedy::Dissolve(face, slacks) => ((2.0 * slacks) as u8, vec![face]),
            Remedy::Extend(border, _) => (10, borders[border].faces.to_vec()),
            Remedy::Bridge(border) => (11, borders[border].faces.to_vec()),
            Remedy::Loosen(face) => (12, vec![face]),
            Remedy::Blend(_, border) => (13, borders[border].faces.to_vec()),
            Remedy::Refit(faces) => (15, faces.to_vec()),
            Remedy::Cap => (16, Vec::new()),
            Remedy::Facets => (14, Vec::new()),
            Remedy::Trim(face, radius) => (20 + radius as u8, vec![face]),
        };
        let mut labels: Vec<usize> = faces.into_iter().map(|face| round.draft.regions[face].label).collect();
        labels.sort_unstable();
        // These move their fault along, and must not follow it for ever.
        let reach =
            SAME * round.spacing(site) * if matches!(remedy, Remedy::Trim(..) | Remedy::Facets) { 4.0 } else { 1.0 };
        let tries = self
            .tried
            .iter()
            .filter(|old| (old.0, &old.1) == (rank, &labels) && (old.2 - site.at).norm() < reach)
            .count();
        self.tried.push((rank, labels, site.at));
        tries
    }
}

impl Round<'_> {
    fn spacing(&self, site: &Site) -> f64 {
        self.labelling.sample(self.draft.regions[site.faces[0]].samples[0]).spacing
    }

    fn is_near(&self, site: &Site, at: Vector) -> bool {
        (at - site.at).norm() < SAME * self.spacing(site)
    }

    fn is_waiting(&self, site: &Site) -> bool {
        site.faces.iter().any(|face| self.gone.contains(face)) || self.changed.iter().any(|&at| self.is_near(site, at))
    }

    /// The samples within a `radius` of some places, and at least the nearest three.
    fn around(&self, places: &[Vector], radius: f64) -> Vec<u32> {
        let mut found = Vec::new();
        for &at in places {
            found.extend(self.samples.nearest(at.into(), 3).into_iter().map(|own| own.0));
            self.samples.each_within(at.into(), radius, |place, _| found.push(self.samples.rows()[place as usize]));
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Whether it could be done, after so many `tries`.
    fn apply(&mut self, remedy: Remedy, site: &Site, tries: usize) -> bool {
        let (draft, spacing, slack) = (self.draft, self.spacing(site), self.labelling.slack);
        let label = |face: usize| draft.regions[face].label;
        let path = |border: usize| {
            Vec::from_iter(draft.borders[border].path.iter().map(|&own| draft.split.mesh.vertices[own as usize]))
        };
        let across = |border: usize, label: u32| {
            draft.borders[border]
                .inner()
                .iter()
                .map(move |&vertex| ([0, 1].map(|end| draft.split.samples(vertex)[end]), label))
        };
        let of_face = |own: &Self, face: usize, mut samples: Vec<u32>| {
            samples.retain(|&sample| own.labelling.sample(sample).label as usize == label(face));
            samples
        };
        let loosen = |own: &mut Self, face: usize, samples: &[u32]| {
            let loose =
                own.labelling.add_patch(Patch::planned(Plan::Spline, own.labelling.patches[label(face)].scatter));
            own.labelling.relabel(samples, loose);
        };
        match remedy {
            Remedy::Dissolve(face, slacks)
                if self.labelling.dissolve(&draft.regions[face].samples, slacks * slack).is_none() =>
            {
                return false;
            }
            Remedy::Dissolve(..) => {}
            Remedy::Extend(border, face) => self.middles.extend(across(border, label(face) as u32)),
            Remedy::Bridge(border) => {
                let own = &draft.borders[border];
                let labels = self.labelling.add_wall(own.faces.map(label), path(border), own.is_closed, spacing);
                self.middles.extend(
                    across(border, 0).zip(&labels[usize::from(!own.is_closed)..]).map(|(side, &label)| (side.0, label)),
                );
            }
            Remedy::Refit(faces) => {
                let samples = faces.map(|face| &draft.regions[face].samples[..]).concat();
                let old = faces.map(|face| &self.labelling.patches[label(face)]);
                let most = (old[0].geometry.kind() as usize).max(old[1].geometry.kind() as usize)
                    + usize::from(faces[0] != faces[1]);
                let patch =
                    self.labelling.analytic(&samples, old[0].scatter.max(old[1].scatter).clamp(0.5 * slack, slack));
                let Some(patch) = patch.filter(|patch| (patch.geometry.kind() as usize) < most) else { return false };
                let label = self.labelling.add_patch(patch);
                self.labelling.relabel(&samples, label);
                self.gone.extend(faces);
            }
            Remedy::Trim(face, radius) => {
                let own = of_face(self, face, self.around(&[site.at], radius * spacing));
                if own.is_empty() || self.labelling.spread_over(&own, 2.0 * slack, own.len()).is_none() {
                    return false;
                }
            }
            Remedy::Loosen(face) if self.labelling.patches[label(face)].measured.is_none() => {
                self.labelling.halve(&draft.regions[face])
            }
            Remedy::Loosen(face) => loosen(self, face, &draft.regions[face].samples),
            Remedy::Blend(face, border) => {
                let strip = of_face(self, face, self.around(&path(border), WIDTHS[0] * spacing));
                loosen(self, face, &strip);
            }
            Remedy::Cap => {
                let (samples, cap) = (
                    self.around(&[site.at], WIDTHS[1] * spacing),
                    self.labelling.add_patch(Patch::planned(Plan::AnySurface, slack)),
                );
                self.labelling.relabel(&samples, cap);
            }
            Remedy::Facets => {
                let open = site
                    .borders
                    .iter()
                    .filter(|&&border| draft.is_open[border] && tries > 0)
                    .flat_map(|&border| path(border));
                let samples = [
                    self.around(&[site.at], WIDTHS[1] * spacing * 1.3f64.powi(tries as i32)),
                    self.around(&Vec::from_iter(open), spacing),
                ];
                let facets = self.labelling.add_patch(Patch::planned(Plan::Facets, 0.0));
                self.labelling.relabel(&samples.concat(), facets);
            }
        }
        self.changed.push(site.at);
        match remedy {
            Remedy::Extend(border, _) | Remedy::Bridge(border) | Remedy::Blend(_, border) => {
                self.changed.extend(path(border))
            }
            Remedy::Dissolve(face, _) | Remedy::Loosen(face) => _ = self.gone.insert(face),
            Remedy::Refit(_) | Remedy::Trim(..) | Remedy::Cap | Remedy::Facets => {}
        }
        true
    }
}
