//! The best axis of revolution along one of the object's axes, and what the view says of each ring about it.

use std::f64::consts::TAU;

use crate::symmetry::{Frame, Support, climb};
use crate::{Grid, Sight, Surfel, Vector};

/// The angles by which surfels are turned to try an axis, in radians. None is a box's.
const ANGLES: [f64; 6] = [0.45, -0.45, 0.8, -0.8, 2.2, -2.2];
/// Rings are this far apart, in unit lengths, and are looked at in so many places.
const RING_STEP: f64 = 1.0 / 90.0;
const PLACES: usize = 32;
/// Of the rings' depths in the shadow.
const RING_UNIT: f32 = 0.02;

pub(crate) struct Revolution {
    /// Which of the frame's axes it is parallel to.
    pub axis: usize,
    /// A point of it, in the object's coordinates.
    centre: Vector,
    pub support: Support,
    /// By radius and height.
    rings: Grid<[f32; 4]>,
}

impl Revolution {
    pub fn find(sight: &Sight, frame: &Frame, sample: &[Surfel]) -> Self {
        let support = |axis: usize, centre: Vector, count: usize, tolerance: f64| {
            let (pivot, way) = (frame.unit(centre), nalgebra::Unit::new_unchecked(frame.axes[axis]));
            let turns = ANGLES.map(|angle| nalgebra::Rotation3::from_axis_angle(&way, angle));
            let images = sample.iter().take(count).zip(turns.iter().cycle());
            let images = images.map(|(s, turn)| Surfel { at: pivot + turn * (s.at - pivot), normal: turn * s.normal });
            Support::of(sight, images, tolerance)
        };
        let best_along = |axis: usize| {
            // It lies in every true mirror plane that is parallel to it.
            let across = [1, 2].map(|next| Vector::ith((axis + next) % 3, 1.0));
            let tried = across.iter().flat_map(|way| (-12..=12).map(move |i| way * 0.025 * f64::from(i)));
            let tried = tried.map(|centre| (centre, support(axis, centre, 96, 0.025).score()));
            let start = tried.max_by(|a, b| a.1.total_cmp(&b.1)).expect("some were tried").0;
            let moves = |centre: Vector, size: f64| across.map(|way| centre + way * size).into();
            let (centre, _) = climb(start, moves, |centre, tolerance| support(axis, centre, 300, tolerance).score());
            (axis, centre, support(axis, centre, sample.len(), 0.008))
        };
        // A ball has every axis. One along the line of sight fits best, and tells nothing of the back.
        let worth = |&(axis, _, support): &(usize, Vector, Support)| match settles(support) {
            true => 1.0 + frame.axes[axis].cross(&sight.eye.normalize()).norm(),
            false => support.score(),
        };
        let (axis, centre, support) =
            (0..3).map(best_along).max_by(|a, b| worth(a).total_cmp(&worth(b))).expect("there are axes");

        let ways: [Vector; PLACES] = std::array::from_fn(|i| {
            let (sin, cos) = (TAU * i as f64 / PLACES as f64).sin_cos();
            frame.axes[(axis + 1) % 3] * cos + frame.axes[(axis + 2) % 3] * sin
        });
        let ring = |at: Vector| {
            let middle = frame.unit(centre) + frame.axes[axis] * at.y;
            let mut shadows = ways.map(|way| sight.shadow(middle + way * at.x) as f32);
            shadows.sort_unstable_by(f32::total_cmp);
            let share = |each: fn(f32) -> f32| shadows.iter().map(|&shadow| each(shadow)).sum::<f32>() / PLACES as f32;
            let free = share(|shadow| (0.5 - shadow / 0.01).clamp(0.0, 1.0));
            [
                shadows[PLACES / 10] / RING_UNIT,
                shadows[PLACES / 3] / RING_UNIT,
                free,
                share(|shadow| (-shadow / 0.05).clamp(0.0, 1.0)),
            ]
        };
        let rings = Grid::over([Vector::new(0.0, -0.6, 0.0), Vector::new(0.6, 0.6, 0.0)], RING_STEP, ring);
        Self { axis, centre, support, rings }
    }

    /// Whether the view bears it out so well that it settles the shape.
    pub fn is_shown(&self) -> bool {
        settles(self.support)
    }

    /// How deep a place is in the largest solid of revolution that the view allows.
    pub fn room(&self, at: Vector) -> f32 {
        self.at(at).1[0] * RING_UNIT
    }

    /// A place after half a turn.
    pub fn opposite(&self, at: Vector) -> Vector {
        Vector::from_fn(|axis, _| if axis == self.axis { at[axis] } else { 2.0 * self.centre[axis] - at[axis] })
    }

    /// A surfel's images after each third of a turn, if the view allows its whole ring.
    pub fn images(&self, surfel: Surfel) -> impl Iterator<Item = Surfel> {
        let is_allowed = self.room(surfel.at - surfel.normal * RING_STEP) > 0.0;
        (1..3).filter(move |_| is_allowed).map(move |thirds| {
            let turn = nalgebra::Rotation3::new(Vector::ith(self.axis, TAU * f64::from(thirds) / 3.0));
            Surfel { at: self.centre + turn * (surfel.at - self.centre), normal: turn * surfel.normal }
        })
    }

    /// A place's distance from the axis, and how deep in the shadow and how free its ring is.
    pub fn at(&self, at: Vector) -> (f64, [f32; 4]) {
        let way = at - self.centre;
        let radius = (way.norm_squared() - way[self.axis].powi(2)).max(0.0).sqrt();
        (radius, self.rings.each_at(Vector::new(radius, way[self.axis], 0.0)))
    }
}

fn settles(Support { matched, refuted }: Support) -> bool {
    matched > 0.3 && refuted < 0.03 * matched
}
