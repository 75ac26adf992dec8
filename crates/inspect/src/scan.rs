//! A scan's distinct points, with normals and spacings.

use sfd_cloud::{KdTree, Point, median};
use sfd_mesh::Vector;

use crate::statistics::{Frame, evenly, quantile};
use crate::{Error, Rigid, place};

/// The fewest points that are a surface.
pub(crate) const FEWEST: usize = 50;
/// So many points give a normal.
const NEIGHBOURS: usize = 24;
/// The cosine of the widest angle between a scan and the face that it is of.
const ALIKE: f64 = 0.75;

/// A point of a surface.
#[derive(Clone, Copy)]
pub(crate) struct Probe {
    pub point: Vector,
    /// Of unit length. A scan's has either sign, since no method gets that right on every thin wall.
    pub normal: Vector,
    /// The side of the square that each point around it has to itself.
    pub spacing: f64,
}

impl Probe {
    pub fn moved(&self, motion: &Rigid) -> Self {
        Self { point: place(motion, self.point), normal: motion.rotation * self.normal, ..*self }
    }

    /// Whether it could lie in a surface with this normal.
    pub fn faces(&self, normal: Vector) -> bool {
        self.normal.dot(&normal).abs() > ALIKE
    }
}

pub(crate) struct Scan {
    pub index: KdTree,
    /// In the order of the index, which keeps neighbours together.
    pub probes: Vec<Probe>,
    /// The usual distance of a point from the plane of its neighbours.
    pub noise: f64,
    /// The spacing that strays are given. A point of a surface has a smaller one.
    pub widest: f64,
    /// The diagonal of the box around all but the strays.
    pub size: f64,
    /// The place of each row's point, or one past the end.
    places: Vec<u32>,
}

impl Scan {
    pub fn new(points: &[Point]) -> Result<Self, Error> {
        let (index, places) = KdTree::distinct(points);
        let points = index.points();
        if points.len() < FEWEST {
            return Err(Error::TooFew("scan"));
        }
        let fitted = index.map_nearest(points, NEIGHBOURS, |place, near| {
            let at = |place: &u32| Vector::from(points[*place as usize]);
            let (frame, point) = (Frame::of(near.iter().map(at)), Vector::from(points[place]));
            let spacing =
                (at(&near[NEIGHBOURS - 1]) - point).norm() * (std::f64::consts::PI / NEIGHBOURS as f64).sqrt();
            (Probe { point, normal: frame.axes[0], spacing }, frame.deviations[0])
        });
        let (mut probes, noises): (Vec<Probe>, Vec<f64>) = fitted.into_iter().unzip();
        // A stray's neighbours are far, and that must not make it near to anything.
        let widest = 3.0 * median(probes.iter().map(|probe| probe.spacing)).unwrap_or(0.0);
        probes.iter_mut().for_each(|probe| probe.spacing = probe.spacing.min(widest));
        let side = |axis: usize| {
            let mut values = Vec::from_iter(evenly(points, 10_000).map(|point| point[axis]));
            quantile(&mut values, 0.995) - quantile(&mut values, 0.005)
        };
        let size = Vector::from_fn(|axis, _| side(axis)).norm();
        Ok(Self { probes, noise: median(noises).unwrap_or(0.0), widest, size, places, index })
    }

    /// What each row's place has, and `none` for a row that is not finite.
    pub fn by_row<T: Copy>(&self, of_place: impl Fn(usize) -> T, none: T) -> Vec<T> {
        let of_row = |&place: &u32| if (place as usize) < self.probes.len() { of_place(place as usize) } else { none };
        self.places.iter().map(of_row).collect()
    }
}
