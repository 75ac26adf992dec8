//! All that a view tells of any place, as numbers for the prior to weigh.

use crate::revolution::Revolution;
use crate::surroundings::{CHANNELS, Surroundings};
use crate::symmetry::{Frame, Support, mirrored, sample};
use crate::{Observation, Plane, Surfel, Vector};

/// The sets of mirrors, as bits, in which each place is looked at.
const IMAGES: [usize; 6] = [0, 1, 2, 3, 4, 7];
/// The object may reach this far beyond its seen side and that side's images, in unit lengths.
const MARGIN: f64 = 0.12;
/// And no farther than this from its centre.
const REACH: f64 = 1.1;

/// An object's symmetries, and what follows from them.
pub struct Evidence<'a> {
    pub(crate) observation: &'a Observation,
    pub(crate) frame: Frame,
    /// In the object's coordinates: around the seen side and its trusted images.
    extent: [Vector; 2],
    /// Around all that may be inside.
    pub(crate) bounds: [Vector; 2],
    pub(crate) revolution: Revolution,
    pub(crate) surroundings: Surroundings,
}

impl<'a> Evidence<'a> {
    /// The numbers that [`Self::describe`] gives.
    pub const WIDTH: usize = 4 * IMAGES.len() + CHANNELS + 41;

    /// Searches for the symmetries.
    pub fn new(observation: &'a Observation) -> Self {
        let sight = &observation.sight;
        let sample = sample(sight);
        let frame = Frame::find(observation, &sample);
        let revolution = Revolution::find(sight, &frame, &sample);
        let surfels: Vec<Surfel> = sight.surfels().map(|surfel| frame.own_surfel(surfel)).collect();

        let images = frame.trusted().flat_map(|set| surfels.iter().map(move |surfel| (set, mirrored(surfel.at, set))));
        let possible = images.filter(|&(set, at)| set == 0 || sight.shadow(frame.unit(at)) > 0.0).map(|(_, at)| at);
        let extent = possible.fold([surfels[0].at; 2], |[low, high], at| [low.inf(&at), high.sup(&at)]);
        let middle = frame.own(Vector::zeros());
        let mut bounds = [
            extent[0].add_scalar(-MARGIN).sup(&middle.add_scalar(-REACH)),
            extent[1].add_scalar(MARGIN / 2.0).inf(&middle.add_scalar(REACH)),
        ];
        if revolution.support.is_shown() {
            let opposite = surfels.iter().map(|surfel| revolution.opposite(surfel.at));
            bounds[0] = opposite.fold(bounds[0], |low, at| low.inf(&at.add_scalar(-MARGIN / 2.0)));
        }
        if observation.floor.is_some() {
            bounds[0].z = (-sight.height(frame.origin) - 0.03).clamp(middle.z - REACH, extent[0].z);
        }
        let surroundings = Surroundings::new(sight, &frame, surfels, bounds);
        Self { observation, frame, extent, bounds, revolution, surroundings }
    }

    /// The mirror planes that the view bears out, in unit space.
    pub fn mirrors(&self) -> Vec<Plane> {
        let Frame { origin, axes, mirrors } = self.frame;
        let shown = (0..3).filter(|&axis| mirrors[axis].is_shown());
        shown.map(|axis| Plane::through(origin, axes[axis])).collect()
    }

    /// The place of unit space at some shares of the way through the box that may hold the object.
    pub fn within(&self, shares: Vector) -> Vector {
        self.frame.unit(self.bounds[0] + (self.bounds[1] - self.bounds[0]).component_mul(&shares))
    }

    /// Appends [`Self::WIDTH`] numbers about a place of unit space, each of them about as large as 1.
    pub fn describe(&self, at: Vector, row: &mut Vec<f32>) {
        let Self { observation: Observation { sight, floor, .. }, frame, surroundings, revolution, .. } = self;
        let own = frame.own(at);
        row.extend(surroundings.channels.each_at(own));
        let mut add = |values: &[f64]| row.extend(values.iter().map(|&value| value as f32));

        for set in IMAGES {
            let image = mirrored(own, set);
            let (shadow, nearest) = (sight.shadow(frame.unit(image)), surroundings.nearest(image));
            let way = nearest.at - image;
            add(&[
                soft(shadow, 0.008),
                soft(shadow, 0.05),
                soft(way.norm(), 0.04),
                soft(way.dot(&nearest.normal), 0.02),
            ]);
        }
        let (nearest, back) = (surroundings.nearest(own), frame.own_way((sight.eye - at).normalize()));
        add(nearest.normal.as_slice());
        add(back.as_slice());
        // The surface that hides the place.
        let (behind, facing) = sight.towards(at).map_or((-1.0, Vector::zeros()), |s| ((s.at - at).norm(), s.normal));
        add(&[soft(behind, 0.1), frame.own_way(facing).dot(&back), frame.axes[2].dot(&facing)]);

        for axis in 0..3 {
            let [low, high] = [own[axis] - self.extent[0][axis], self.extent[1][axis] - own[axis]];
            add(&[
                soft(low, 0.04),
                soft(high, 0.04),
                soft(own[axis], 0.1),
                self.extent[1][axis] - self.extent[0][axis],
            ]);
        }
        for Support { matched, refuted } in frame.mirrors.into_iter().chain([revolution.support]) {
            add(&[2.0 * matched.sqrt(), 2.0 * soft(refuted, 0.03)]);
        }
        let (radius, ring) = revolution.at(own);
        let [least, typical, free, clear] = ring.map(f64::from);
        add(&[soft(least, 0.5), soft(typical, 1.0), soft(free, 0.2), soft(clear, 0.1), 2.0 * radius]);
        add(&[f64::from(revolution.axis == 2), f64::from(floor.is_some()), soft(sight.beyond_frame(at), 0.03)]);
        add(&[
            soft(sight.height(at), 0.02),
            soft(sight.height(at), 0.2),
            soft(sight.pixel, 0.01),
            soft(sight.noise, 0.002),
        ]);
    }
}

/// From -1 to 1, and a half at `scale`.
fn soft(value: f64, scale: f64) -> f64 {
    value / (value.abs() + scale)
}
