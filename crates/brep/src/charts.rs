//! Surfaces for the regions that have none. One that no surface fits is halved, until each part is a height field.

use rayon::prelude::*;
use sfd_cloud::{Eigen, Moments, median};
use sfd_faces::{Kind, Surface};

use crate::borders::{Region, regions};
use crate::labelling::{FEWEST, Labelling, Patch, Plan, TOLERANCE};
use crate::samples::Sample;
use crate::spline::Sheet;
use crate::{Geometry, SplineSurface, Vector};

/// The cosine of the steepest slope of a spline over its plane.
const STEEPEST: f64 = 0.45;
/// This share of the samples must be no steeper. The others are on its rounded edges.
const GENTLE: f64 = 0.9;
/// A surface must fit this share of its samples.
const MOST: f64 = 0.97;
/// A torus whose ring is under this share of its tube is nearly a sphere, or a spindle.
pub(crate) const SPINDLE: f64 = 0.3;
/// A spline has so many poles at most.
const POLES: usize = 3000;
/// A region with fewer samples that no surface fits is not halved again.
const SMALLEST: usize = 4 * FEWEST;

impl Labelling {
    /// A torus fits nearly anything. It gives way to a simpler kind that is as near as an edge must be, and to a spline
    /// if it passes through itself so far that CAD cannot tell which part is meant.
    pub fn simplify_tori(&mut self) {
        for Region { label, samples } in regions(&self.mesh).0 {
            let Patch { measured: Some(torus @ Surface::Torus { .. }), scatter, uncertainty, .. } = self.patches[label]
            else {
                continue;
            };
            let is_odd = self.is_odd(&torus);
            let simpler =
                self.analytic(&samples, if is_odd { scatter.max(self.slack / 2.0) } else { 2.0 * self.tolerance });
            let simpler = simpler.filter(|patch| patch.geometry.kind() != Kind::Torus).map(|patch| Patch {
                uncertainty,
                scatter,
                ..patch
            });
            if let Some(patch) = simpler.or(is_odd.then(|| Patch::planned(Plan::Spline, scatter))) {
                let label = self.add_patch(patch);
                self.relabel(&samples, label);
            }
        }
    }

    /// Leaves no region without a surface, but for those that are to be facets.
    pub fn fit_charts(&mut self) {
        let is_open = |own: &Self, region: &Region| {
            let Patch { geometry, plan, .. } = &own.patches[region.label];
            *geometry == Geometry::Mesh && *plan != Plan::Facets
        };
        let mut has_dissolved = false;
        loop {
            // All facets have one label, so that those which touch are one region.
            let facets = self.patches.iter().position(|patch| patch.plan == Plan::Facets).unwrap_or(0) as u32;
            let faceted =
                self.mesh.samples.iter_mut().filter(|own| self.patches[own.label as usize].plan == Plan::Facets);
            faceted.for_each(|sample| sample.label = facets);
            let mut open = regions(&self.mesh).0;
            open.retain(|region| is_open(self, region));
            let count = open.len();
            open.retain(|region| {
                region.samples.len() >= FEWEST || has_dissolved || self.dissolve(&region.samples, self.slack).is_none()
            });
            has_dissolved = open.len() < count;
            if count == 0 {
                return;
            } else if has_dissolved {
                continue;
            }
            let patches: Vec<Option<Patch>> = open.par_iter().map(|region| self.fitted(region)).collect();
            for (region, patch) in open.iter().zip(patches) {
                match patch {
                    None if region.samples.len() >= SMALLEST => self.halve(region),
                    patch => {
                        let label = self.add_patch(patch.unwrap_or(Patch::planned(Plan::Facets, self.slack)));
                        self.relabel(&region.samples, label);
                    }
                }
            }
        }
    }

    fn fitted(&self, region: &Region) -> Option<Patch> {
        let patch = self.patches[region.label].clone();
        let limit = patch.scatter.max(self.slack / 2.0);
        let analytic = (patch.plan == Plan::AnySurface).then(|| self.analytic(&region.samples, limit)).flatten();
        analytic.or_else(|| {
            let sheet = self.sheet(&region.samples, Vec::new());
            let gentle = sheet.samples.iter().filter(|sample| sample.1.dot(&sheet.up) > STEEPEST).count();
            let mut splines = sheet.ever_finer(2.0 * sheet.spacing).map(Geometry::Spline);
            let fits = |geometry: &Geometry| self.fits(geometry, &region.samples, limit);
            (gentle as f64 >= GENTLE * sheet.samples.len() as f64)
                .then(|| Some(Patch { geometry: splines.find(fits)?, ..patch }))?
        })
    }

    /// A patch on the simplest surface that some samples lie within `limit` of, if there is one.
    pub fn analytic(&self, samples: &[u32], limit: f64) -> Option<Patch> {
        let points: Vec<_> = samples.iter().map(|&own| (self.sample(own).at, self.sample(own).normal)).collect();
        let surface = Surface::fit(&points, limit / 4.0);
        let geometry =
            Geometry::Analytic(surface, points.iter().map(|own| surface.normal(own.0).dot(&own.1)).sum::<f64>() > 0.0);
        (!self.is_odd(&surface) && self.fits(&geometry, samples, limit))
            .then(|| Patch { geometry, ..Patch::planned(Plan::AnySurface, limit).on(surface) })
    }

    /// Whether it is a torus that is a spindle, or thicker than the whole part.
    fn is_odd(&self, surface: &Surface) -> bool {
        matches!(*surface, Surface::Torus { major_radius, radius, .. } if major_radius < SPINDLE * radius || radius > self.tolerance / TOLERANCE)
    }

    fn fits(&self, geometry: &Geometry, samples: &[u32], limit: f64) -> bool {
        let is_near = |sample: &&Sample| {
            geometry.measure(sample.at).is_some_and(|own| own.0.abs() < limit && own.1.dot(&sample.normal) > -0.3)
        };
        samples.iter().map(|&sample| self.sample(sample)).filter(is_near).count() as f64 >= MOST * samples.len() as f64
    }

    pub fn sheet(&self, samples: &[u32], pins: Vec<Vector>) -> Sheet {
        let spacing = median(samples.iter().map(|&sample| self.sample(sample).radius)).unwrap_or(self.slack);
        let samples: Vec<_> = samples.iter().map(|&own| (self.sample(own).at, self.sample(own).normal)).collect();
        // The middle of the normals' range, which the furthest one pulls at ever more weakly.
        let up = (2..30).fold(samples.iter().map(|sample| sample.1).sum::<Vector>().normalize(), |up, step| {
            let far = samples.iter().map(|own| own.1 * (-8.0 * own.1.dot(&up).max(0.2)).exp()).sum::<Vector>();
            up.lerp(&far.normalize(), 0.5 / f64::from(step)).normalize()
        });
        Sheet { up, samples, pins, spacing }
    }

    /// By the way in which the normals differ most, or the places if the normals hardly do.
    pub fn halve(&mut self, region: &Region) {
        let spread = |values: &[Vector]| {
            let mut moments = Moments::default();
            values.iter().for_each(|value| moments.add((value - values[0]).into()));
            let [Eigen { values: variances, axes }] = Eigen::of([moments.covariance()]);
            (values[0] + Vector::from(moments.centroid()), Vector::from(axes[2]), variances[2].sqrt())
        };
        let places: Vec<Vector> = region.samples.iter().map(|&sample| self.sample(sample).at).collect();
        let mut normals: Vec<Vector> = region.samples.iter().map(|&sample| self.sample(sample).normal).collect();
        // Smooth normals give a smooth border.
        for _ in 0..12 {
            let around = |(sample, own): (&u32, &Vector)| {
                let near =
                    self.neighbours[*sample as usize].iter().flat_map(|other| region.samples.binary_search(other));
                near.fold(*own, |sum, other| sum + normals[other]).try_normalize(0.0).unwrap_or(*own)
            };
            normals = region.samples.iter().zip(&normals).map(around).collect();
        }
        let values = if spread(&normals).2 > 0.3 { normals } else { places };
        let ((middle, axis, _), patch) = (spread(&values), self.patches[region.label].clone());
        let patch = Patch { geometry: Geometry::Mesh, bent: None, ..patch };
        let labels = [patch.clone(), patch].map(|patch| self.add_patch(patch));
        for (&sample, value) in region.samples.iter().zip(&values) {
            self.relabel(&[sample], labels[usize::from((value - middle).dot(&axis) > 0.0)]);
        }
        // Halves that are too uneven would be made one again, and halved for ever.
        let first = region.samples.iter().filter(|&&sample| self.sample(sample).label == labels[0]).count();
        if first.min(region.samples.len() - first) < FEWEST || self.patches.len() > self.mesh.samples.len() / 8 {
            labels.into_iter().for_each(|label| self.patches[label as usize].plan = Plan::Facets);
            self.relabel(&region.samples, labels[0]);
        }
    }
}

impl Sheet {
    /// Its splines with ever more poles, down to knots that are `least` apart.
    pub fn ever_finer(&self, least: f64) -> impl Iterator<Item = SplineSurface> {
        let first = (0.5 * (self.samples.len() as f64).sqrt() * self.spacing).max(least);
        let steps = std::iter::successors(Some(first), move |step| Some(step / 1.6).filter(|&step| step >= least));
        steps.map_while(|step| self.fit(step, POLES))
    }
}
