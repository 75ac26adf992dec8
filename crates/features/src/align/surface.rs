//! Evenly spaced points with normals, and the search for one's partner in another surface.

use rayon::prelude::*;
use sfd_cloud::vector::{add, distance, dot, scale, sub};
use sfd_cloud::{KdTree, Point, median};

use super::Rigid;
use crate::neighbours::{principal_axes, spread, unit};

/// The fewest neighbours that give a normal. A point with fewer is a stray.
const SUPPORT: usize = 5;

/// The cosine of the widest angle between the normals of partners.
const ALIKE: f64 = 0.8;

/// How far off centre, in radii, the neighbours of a rim lie at least. Those on a straight rim lie 0.42 off.
const ONE_SIDED: f64 = 0.3;

/// How far off centre they lie at most, where the surface surely goes on all around.
const CENTRED: f64 = 0.15;

/// The most noise, in radii, at which a neighbourhood gives a good normal.
const FLAT: f64 = 0.14;

/// A plane with this share of a surface has half the weight of the smallest.
const RARE: f64 = 0.02;

/// A point of a surface, and a unit normal whose sign means nothing.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub point: Point,
    pub normal: Point,
    /// How far along the normal the plane of its neighbours lies. That is most of its noise.
    pub lift: f64,
    /// It stands for the edge of a thin wall, and its normal lies in the wall's plane.
    pub rim: bool,
    /// How much it says about a pose, beside the other samples of its surface.
    pub weight: f64,
}

impl Sample {
    pub fn new(point: Point, normal: Point) -> Self {
        Self { point, normal, lift: 0.0, rim: false, weight: 1.0 }
    }

    /// Moved onto the plane of its neighbours.
    #[inline]
    pub fn smoothed(&self) -> Self {
        Self { point: add(self.point, scale(self.normal, self.lift)), lift: 0.0, ..*self }
    }

    #[inline]
    pub fn moved(&self, motion: &Rigid) -> Self {
        let rows = motion.rotation.matrix().transpose().data.0;
        let turn = |vector| [dot(rows[0], vector), dot(rows[1], vector), dot(rows[2], vector)];
        Self { point: add(turn(self.point), motion.translation.vector.data.0[0]), normal: turn(self.normal), ..*self }
    }

    /// How far `point` is from this sample's plane, with a sign.
    #[inline]
    pub fn height(&self, point: Point) -> f64 {
        dot(self.normal, sub(point, self.point))
    }
}

/// Samples in spatial order.
pub(super) struct Surface {
    pub index: KdTree,
    pub samples: Vec<Sample>,
    /// The cosine that a partner's normal has to exceed.
    alike: f64,
}

impl Surface {
    pub fn new(samples: &[Sample]) -> Self {
        let index = KdTree::new(&samples.iter().map(|sample| sample.point).collect::<Vec<_>>());
        Self { samples: index.rows().iter().map(|&row| samples[row as usize]).collect(), index, alike: ALIKE }
    }

    /// One whose nearest sample is a partner, whatever its normal.
    pub fn of_any_normal(samples: &[Sample]) -> Self {
        Self { alike: -1.0, ..Self::new(samples) }
    }

    /// The `points`, with the normals of the `support` within `radius` of each.
    pub fn fitted(points: &KdTree, support: &KdTree, radius: f64) -> Self {
        let samples = support.map_within(points.points(), radius, |place, near| {
            let point = points.points()[place];
            (near.len() >= SUPPORT).then(|| {
                let (eigen, centroid) = principal_axes(support.points(), point, near);
                Sample { lift: dot(eigen.axes[0], centroid), ..Sample::new(point, eigen.axes[0]) }
            })
        });
        Self::new(&samples.into_iter().flatten().collect::<Vec<_>>())
    }

    /// With a second sample wherever the neighbours within `radius` lie to one side. A plate too thin to show its
    /// walls is told from a plane by these alone.
    pub fn with_rims(mut self, radius: f64) -> Self {
        let rims = self.index.map_within(self.index.points(), radius, |place, near| {
            let inwards = scale(self.inwards(place, near), radius.recip());
            let normal = unit(inwards).filter(|_| dot(inwards, inwards) > ONE_SIDED * ONE_SIDED)?;
            Some(Sample { normal, rim: true, ..self.samples[place] })
        });
        self.samples.extend(rims.into_iter().flatten());
        Self::new(&self.samples)
    }

    /// For each sample, whether its nearest neighbours lie all around it.
    pub fn interior(&self) -> Vec<bool> {
        let points = self.index.points();
        self.index.map_nearest(points, 24, |place, near| {
            let radius = distance(points[place], points[near[near.len() - 1] as usize]);
            distance(self.inwards(place, near), [0.0; 3]) < CENTRED * radius
        })
    }

    /// From a sample to the centroid of those `near` it, within its plane.
    fn inwards(&self, place: usize, near: &[u32]) -> Point {
        let Sample { point, normal, .. } = self.samples[place];
        let sum = near.iter().fold([0.0; 3], |sum, &other| add(sum, sub(self.samples[other as usize].point, point)));
        scale(sub(sum, scale(normal, dot(normal, sum))), (near.len() as f64).recip())
    }

    /// Weights each sample by the inverse of the share of all that lie in its plane, within `tolerance`. A floor that
    /// meets a floor is one coincidence however large it is, and says no more than a chair's seat does.
    pub fn weighted_by_rarity(mut self, tolerance: f64) -> Self {
        let probes = self.some(400);
        self.samples.par_iter_mut().for_each(|sample| {
            let is_coplanar = |probe: &&Sample| {
                let offset = sub(probe.point, sample.point);
                let tilt = dot(offset, sample.normal).abs().min(dot(offset, probe.normal).abs());
                (dot(sample.normal, probe.normal).abs() > 0.95) & (tilt < tolerance)
            };
            sample.weight = RARE / (RARE + probes.iter().filter(is_coplanar).count() as f64 / probes.len() as f64);
        });
        self
    }

    /// Samples at least `distance` apart, unless their normals differ by over 30°. So small faces keep a sample.
    pub fn sparse(&self, distance: f64) -> Self {
        let (mut covered, mut kept) = (vec![false; self.samples.len()], Vec::new());
        for (place, sample) in self.samples.iter().enumerate() {
            if !covered[place] {
                kept.push(*sample);
                self.index.each_within(sample.point, distance, |other, _| {
                    covered[other as usize] |= dot(sample.normal, self.samples[other as usize].normal).abs() > 0.866;
                });
            }
        }
        Self::new(&kept)
    }

    /// The `points` that are within `reach` of a sample, each with the normal of the nearest. Such a normal is too
    /// rough near a crease to choose partners by.
    pub fn over(&self, points: &[Point], reach: f64) -> Self {
        let borrow = |&point: &Point| {
            let nearest = self.nearest(point, reach, |sample| !sample.rim)?;
            Some(Sample { point, ..self.samples[nearest] })
        };
        Self::of_any_normal(&points.par_iter().filter_map(borrow).collect::<Vec<_>>())
    }

    /// At most `count` samples, evenly spread.
    pub fn some(&self, count: usize) -> Vec<Sample> {
        spread(&self.samples, count).copied().collect()
    }

    pub fn weight(&self) -> f64 {
        self.samples.iter().map(|sample| sample.weight).sum()
    }

    /// `count` samples, drawn evenly by weight.
    pub fn drawn(&self, count: usize) -> Vec<Sample> {
        let (total, mut due, mut chosen) = (self.weight(), 0.5, Vec::new());
        for sample in &self.samples {
            due += sample.weight / total * count as f64;
            chosen.extend(std::iter::repeat_n(sample, due as usize));
            due = due.fract();
        }
        chosen
    }

    /// The place of the nearest sample within `reach` that is `wanted`.
    #[inline]
    pub fn nearest(&self, point: Point, reach: f64, wanted: impl Fn(&Sample) -> bool) -> Option<usize> {
        let (mut least, mut found) = (f64::INFINITY, None);
        self.index.each_within(point, reach, |place, squared| {
            if squared < least && wanted(&self.samples[place as usize]) {
                (least, found) = (squared, Some(place as usize));
            }
        });
        found
    }

    /// Whether any sample is within `reach`.
    pub fn is_near(&self, point: Point, reach: f64) -> bool {
        self.nearest(point, reach, |_| true).is_some()
    }

    /// The place of the nearest sample within `reach` that has a like normal.
    #[inline]
    pub fn partner(&self, sample: &Sample, reach: f64) -> Option<usize> {
        self.nearest(sample.point, reach, |other| dot(other.normal, sample.normal).abs() > self.alike)
    }
}

/// How planes fit a cloud's neighbourhoods of one radius.
#[derive(Clone, Copy)]
pub(super) struct Flatness {
    pub radius: f64,
    /// The usual deviation from the plane.
    pub noise: f64,
}

impl Flatness {
    /// At the smallest of a few radii that rises clear of the noise of both clouds, which were thinned to `voxel`.
    pub fn of(clouds: [&KdTree; 2], voxel: f64) -> Self {
        let at = |voxels: f64| {
            let radius = voxels * voxel;
            let [a, b] = clouds.map(|cloud| noise(cloud, radius));
            Self { radius, noise: a.max(b) }
        };
        let (tried, roughness) = ([2.5, 3.5, 5.0].map(at), |fit: &Self| fit.noise / fit.radius);
        tried.into_iter().find(|fit| roughness(fit) < FLAT).unwrap_or(tried[0])
    }
}

fn noise(cloud: &KdTree, radius: f64) -> f64 {
    let deviation = |&point: &Point| {
        let mut near = Vec::new();
        cloud.each_within(point, radius, |place, _| near.push(place));
        (near.len() >= SUPPORT).then(|| principal_axes(cloud.points(), point, &near).0.values[0].sqrt())
    };
    median(spread(cloud.points(), 500).filter_map(deviation)).unwrap_or(0.0)
}
