//! Three mirror planes, square to each other, and how well the view bears each out.

use std::f64::consts::PI;

use rand::seq::IndexedRandom;
use rayon::prelude::*;
use sfd_cloud::{seeded, vector::perpendiculars};

use crate::{Observation, Plane, Sight, Surfel, Vector};

/// Planes are searched for with so many surfels, and refined with so many.
const FEW: usize = 100;
const MANY: usize = 1000;
/// How far off an image may be while searching, and in the end, in unit lengths.
const COARSE: f64 = 0.025;
const FINE: f64 = 0.008;
/// The angle between the planes that are tried.
const TURN: f64 = 8f64.to_radians();
/// So many of the best are refined.
const STARTS: usize = 4;
/// A point in space that was seen through counts as much against a symmetry as so many that match count for it.
const PENALTY: f64 = 4.0;
/// What it is worth that the surface is square to a plane or parallel with it, as made things are.
const SQUARENESS: f64 = 0.15;
/// Of planes that nothing speaks for or against, the nearest wins: this is the cost of a unit length.
const DISTANCE: f64 = 0.1;

/// What the view says of a moved copy of its surface, as shares of that.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Support {
    /// It lands on the seen surface.
    pub matched: f64,
    /// It lands where the sensor saw through.
    pub refuted: f64,
}

impl Support {
    pub fn of(sight: &Sight, images: impl Iterator<Item = Surfel>, tolerance: f64) -> Self {
        let (mut sum, mut count) = (Self::default(), 0.0);
        for image in images {
            let Self { matched, refuted } = Self::of_one(sight, image, tolerance);
            (sum.matched, sum.refuted, count) = (sum.matched + matched, sum.refuted + refuted, count + 1.0);
        }
        Self { matched: sum.matched / count, refuted: sum.refuted / count }
    }

    pub fn of_one(sight: &Sight, image: Surfel, tolerance: f64) -> Self {
        let tolerance = tolerance.max(0.7 * sight.pixel).max(1.5 * sight.noise);
        let (matched, is_hidden) = sight.towards(image.at).map_or((0.0, false), |seen| {
            let way = image.at - seen.at;
            let ahead = seen.normal.dot(&way);
            let off = (ahead * ahead + 0.05 * way.norm_squared()) / (3.0 * tolerance * tolerance);
            let alike = (4.0 * seen.normal.dot(&image.normal) - 2.4).clamp(0.0, 1.0);
            (if off < 1.0 { (1.0 - off).powi(2) * alike } else { 0.0 }, ahead < tolerance / 2.0)
        });
        let clearance = -sight.height(image.at).min(if is_hidden { 0.0 } else { sight.shadow(image.at) });
        Self { matched, refuted: (clearance / tolerance - 0.5).clamp(0.0, 2.0) / 2.0 }
    }

    pub fn score(&self) -> f64 {
        self.matched - PENALTY * self.refuted
    }

    /// Whether so little speaks against it that its images count as seen.
    pub fn is_trusted(&self) -> bool {
        self.refuted < 0.01 + 0.1 * self.matched
    }

    /// Whether enough speaks for it too.
    pub fn is_shown(&self) -> bool {
        self.is_trusted() && self.matched > 0.15
    }
}

/// The object's own coordinates. Each coordinate plane is the best mirror in its direction, true or not.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub origin: Vector,
    /// With a floor, the last points up. The others point to the sensor's side.
    pub axes: [Vector; 3],
    pub mirrors: [Support; 3],
}

impl Frame {
    pub fn find(observation: &Observation, sample: &[Surfel]) -> Self {
        let search = Search { sight: &observation.sight, sample };
        let [first, second, third] = match observation.floor {
            Some(floor) => {
                let first = search.best(&circle(floor.normal), &[floor.normal]);
                let second = search.best(&[floor.normal.cross(&first.normal)], &[]);
                [first, second, search.best(&[floor.normal], &[])]
            }
            None => {
                let first = search.best(&hemisphere(), &[Vector::x(), Vector::y(), Vector::z()]);
                let second = search.best(&circle(first.normal), &[first.normal]);
                [first, second, search.best(&[first.normal.cross(&second.normal)], &[])]
            }
        };
        let planes = [first, second, third];
        let mut axes = planes.map(|plane| plane.normal * plane.height(observation.sight.eye).signum());
        axes[2] = observation.floor.map_or(axes[2], |floor| floor.normal);
        let origin = planes.iter().map(|plane| -plane.offset * plane.normal).sum();
        Self { origin, axes, mirrors: planes.map(|plane| search.support(plane, MANY, FINE)) }
    }

    /// From unit space.
    pub fn own(&self, at: Vector) -> Vector {
        self.own_way(at - self.origin)
    }

    pub fn own_way(&self, way: Vector) -> Vector {
        self.axes.map(|axis| axis.dot(&way)).into()
    }

    pub fn own_surfel(&self, Surfel { at, normal }: Surfel) -> Surfel {
        Surfel { at: self.own(at), normal: self.own_way(normal) }
    }

    /// To unit space.
    pub fn unit(&self, at: Vector) -> Vector {
        self.origin + self.unit_way(at)
    }

    pub fn unit_way(&self, way: Vector) -> Vector {
        self.axes[0] * way.x + self.axes[1] * way.y + self.axes[2] * way.z
    }

    /// The sets of mirrors that are all trusted, as bits, with the empty one.
    pub fn trusted(&self) -> impl Iterator<Item = usize> + use<> {
        sets(self.mirrors.map(|mirror| mirror.is_trusted()))
    }

    /// The same for those that are shown.
    pub fn shown(&self) -> impl Iterator<Item = usize> + use<> {
        sets(self.mirrors.map(|mirror| mirror.is_shown()))
    }
}

fn sets(allowed: [bool; 3]) -> impl Iterator<Item = usize> {
    (0..8).filter(move |set| (0..3).all(|axis| allowed[axis] || set >> axis & 1 == 0))
}

/// A place in the object's coordinates, in a set of mirrors.
pub(crate) fn mirrored(at: Vector, set: usize) -> Vector {
    Vector::from_fn(|axis, _| if set >> axis & 1 == 1 { -at[axis] } else { at[axis] })
}

/// Some of the seen surface, in random order.
pub(crate) fn sample(sight: &Sight) -> Vec<Surfel> {
    Vec::from_iter(sight.surfels()).sample(&mut seeded(0, "symmetry"), MANY).copied().collect()
}

/// Climbs from `start` by the `moves` of a given size, halving that down to a fraction of `FINE`.
pub(crate) fn climb<T: Copy>(start: T, moves: impl Fn(T, f64) -> Vec<T>, score: impl Fn(T, f64) -> f64) -> (T, f64) {
    let mut best = (start, 0.0);
    for (size, tolerance) in [(0.016, COARSE), (0.008, 2.0 * FINE), (0.004, FINE), (0.0015, FINE)] {
        best.1 = score(best.0, tolerance);
        for _ in 0..8 {
            let tried = [size, -size].into_iter().flat_map(|size| moves(best.0, size));
            match tried.map(|next| (next, score(next, tolerance))).max_by(|a, b| a.1.total_cmp(&b.1)) {
                Some(next) if next.1 > best.1 => best = next,
                _ => break,
            }
        }
    }
    best
}

struct Search<'a> {
    sight: &'a Sight,
    sample: &'a [Surfel],
}

impl Search<'_> {
    /// The best plane with about one of the `normals`, which may turn about the `hinges`.
    fn best(&self, normals: &[Vector], hinges: &[Vector]) -> Plane {
        let best_along = |&normal: &Vector| {
            let heights = || self.sample.iter().map(|surfel| normal.dot(&surfel.at));
            let (low, high) = (heights().fold(f64::MAX, f64::min), heights().fold(f64::MIN, f64::max));
            // The object's middle is no nearer than that of its seen side.
            let (middle, away) = ((low + high) / 2.0, -normal.dot(&self.sight.eye).signum());
            let count = ((high - low) / 2.0 / (0.7 * COARSE)) as i32 + 3;
            let planes =
                (-count / 2..=count).map(|i| Plane { normal, offset: -middle - away * f64::from(i) * 0.7 * COARSE });
            let scored = planes.map(|plane| (plane, self.score(plane, FEW, COARSE)));
            scored.max_by(|a, b| a.1.total_cmp(&b.1)).expect("some planes were tried")
        };
        let mut tried: Vec<_> = normals.par_iter().map(best_along).collect();
        tried.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut starts: Vec<Plane> = Vec::new();
        for (plane, _) in tried {
            if starts.len() < STARTS
                && starts.iter().all(|other| other.normal.dot(&plane.normal).abs() < (2.5 * TURN).cos())
            {
                starts.push(plane);
            }
        }
        let moves = |Plane { normal, offset }, size: f64| {
            let turned =
                |hinge: &Vector| Plane { normal: (normal + hinge.cross(&normal) * 2.0 * size).normalize(), offset };
            hinges.iter().map(turned).chain([Plane { normal, offset: offset + size }]).collect()
        };
        let refined = starts.par_iter().map(|&start| {
            climb(start, moves, |plane, tolerance| {
                self.score(plane, (0.6 * MANY as f64 * FINE / tolerance) as usize, tolerance)
            })
        });
        refined.max_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a normal").0
    }

    fn support(&self, plane: Plane, count: usize, tolerance: f64) -> Support {
        let image = |&Surfel { at, normal }: &Surfel| Surfel {
            at: at - 2.0 * plane.height(at) * plane.normal,
            normal: normal - 2.0 * plane.normal.dot(&normal) * plane.normal,
        };
        Support::of(self.sight, self.sample.iter().take(count).map(image), tolerance)
    }

    fn score(&self, plane: Plane, count: usize, tolerance: f64) -> f64 {
        let sample = &self.sample[..count.min(self.sample.len())];
        let square = |surfel: &Surfel| {
            let cosine = surfel.normal.dot(&plane.normal).abs();
            // A plane through the sensor matches much by chance, and one that faces it can match little.
            (1.0 - 25.0 * cosine * cosine).max(0.0) + 2.0 * (1.0 - 50.0 * (1.0 - cosine)).max(0.0)
        };
        let squareness = sample.iter().map(square).sum::<f64>() / sample.len() as f64;
        self.support(plane, count, tolerance).score() + SQUARENESS * squareness - DISTANCE * plane.offset.abs()
    }
}

/// Normals square to an axis, for half a turn.
fn circle(axis: Vector) -> Vec<Vector> {
    let [u, v] = perpendiculars(axis.into()).map(Vector::from);
    let count = (2.0 * PI / TURN) as usize;
    (0..count).map(|i| (PI * i as f64 / count as f64).sin_cos()).map(|(sin, cos)| u * cos + v * sin).collect()
}

/// Normals on a Fibonacci spiral.
fn hemisphere() -> Vec<Vector> {
    let count = (2.0 * PI / (TURN * TURN)) as usize;
    let normal = |i: usize| {
        let (z, (sin, cos)) = ((i as f64 + 0.5) / count as f64, (i as f64 * PI * (3.0 - 5f64.sqrt())).sin_cos());
        Vector::new(cos * (1.0 - z * z).sqrt(), sin * (1.0 - z * z).sqrt(), z)
    };
    (0..count).map(normal).collect()
}
