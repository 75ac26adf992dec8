//! The floor or table, and the object that stands on it.

use std::collections::HashMap;
use std::str::FromStr;

use rand::seq::IndexedRandom;
use sfd_cloud::{Bounds, Eigen, Groups, Moments, median, seeded, vector::perpendiculars};

use crate::{Error, Vector};

/// Planes are tried on about so many points.
const SAMPLE: usize = 3000;
/// Enough triples to hit a plane that has a sixth of the points, all but once in a hundred times.
const TRIALS: usize = 1000;
/// A floor that is in view has this share of the points, at least.
const LEAST_SHARE: f64 = 0.1;
/// A plane's inliers are first taken within this share of the scene's size.
const FIRST_TOLERANCE: f64 = 0.01;
/// A floor reaches beyond what stands on it, by this share of that thing's size.
const OVERHANG: f64 = 0.1;
/// Points farther apart than this share of the scene's size belong to different things.
const GAP: f64 = 0.025;

/// What is known of the floor.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Floor {
    /// It is used if it is in view.
    #[default]
    Find,
    /// There is none, and every point is the object's.
    Absent,
    /// It is `a x + b y + c z + d = 0`, with the object on the positive side.
    At(Plane),
}

impl TryFrom<&[f64]> for Floor {
    type Error = &'static str;

    fn try_from(numbers: &[f64]) -> Result<Self, Self::Error> {
        match *numbers {
            [a, b, c, d] if a.hypot(b).hypot(c).is_normal() && d.is_finite() => {
                let length = a.hypot(b).hypot(c);
                Ok(Self::At(Plane { normal: Vector::new(a, b, c) / length, offset: d / length }))
            }
            _ => Err("expected none, or a plane's A,B,C,D, as in 0,0,1,0"),
        }
    }
}

impl FromStr for Floor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "none" {
            return Ok(Self::Absent);
        }
        let numbers: Vec<f64> = text.split(',').map(|number| number.trim().parse().unwrap_or(f64::NAN)).collect();
        numbers.as_slice().try_into()
    }
}

/// The places where `normal · x + offset` is 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Plane {
    pub normal: Vector,
    pub offset: f64,
}

impl Plane {
    /// A place's signed distance.
    pub fn height(&self, at: Vector) -> f64 {
        self.normal.dot(&at) + self.offset
    }

    /// `a, b, c, d`.
    pub fn coefficients(&self) -> [f64; 4] {
        [self.normal.x, self.normal.y, self.normal.z, self.offset]
    }

    /// The same plane after every z has been multiplied by `scale`.
    pub fn with_heights_times(self, scale: f64) -> Self {
        let normal = Vector::new(self.normal.x, self.normal.y, self.normal.z / scale);
        Self { normal: normal.normalize(), offset: self.offset / normal.norm() }
    }

    pub(crate) fn through(point: Vector, normal: Vector) -> Self {
        Self { normal, offset: -normal.dot(&point) }
    }

    /// By least squares, and facing the origin.
    pub(crate) fn fitted(points: impl IntoIterator<Item = Vector>, near: Vector) -> Self {
        let mut moments = Moments::default();
        points.into_iter().for_each(|point| moments.add((point - near).into()));
        let [Eigen { values, axes }] = Eigen::of([moments.covariance()]);
        let normal = Vector::from(axes[if values[0] <= values[2] { 0 } else { 2 }]);
        let centroid = near + Vector::from(moments.centroid());
        Self::through(centroid, if normal.dot(&centroid) > 0.0 { -normal } else { normal })
    }
}

/// One object of a scene that is seen from the origin.
pub(crate) struct Standing {
    /// The object's points.
    pub members: Vec<usize>,
    pub floor: Option<Plane>,
    /// Below this height, the object's points could not be told from the floor's.
    pub band: f64,
}

impl Standing {
    pub fn find(points: &[Vector], floor: Floor) -> Result<Self, Error> {
        let sample: Vec<Vector> = points.sample(&mut seeded(0, "floor"), SAMPLE).copied().collect();
        let middle = Vector::from_fn(|axis, _| median(sample.iter().map(|point| point[axis])).unwrap_or(0.0));
        let size = 3.0 * median(sample.iter().map(|point| (point - middle).norm())).unwrap_or(0.0);
        let scene = Scene { points, sample, size };
        let whole = |floor| Self { members: (0..points.len()).collect(), floor, band: 0.0 };
        match floor {
            Floor::Absent => Ok(whole(None)),
            Floor::At(plane) => {
                let under = scene.sample.iter().filter(|&&point| plane.height(point) < -FIRST_TOLERANCE * size);
                if plane.offset <= 0.0 || 2 * under.count() > scene.sample.len() {
                    return Err(Error::UnderFloor);
                }
                Ok(scene.standing_on(plane).unwrap_or_else(|| whole(Some(plane))))
            }
            Floor::Find => {
                // A wall may be larger than the floor, and a box's side too.
                let (mut rest, mut walls) = (scene.sample.clone(), 0);
                while let Some(plane) = scene.largest_plane(&rest) {
                    if let Some(standing) = scene.standing_on(plane) {
                        return Ok(standing);
                    }
                    let behind =
                        scene.sample.iter().filter(|&&point| plane.height(point) < -3.0 * FIRST_TOLERANCE * size);
                    walls += usize::from(50 * behind.count() < scene.sample.len());
                    rest.retain(|&point| plane.height(point).abs() > FIRST_TOLERANCE * size);
                }
                // Planes with nothing behind them enclose a room, unless they are just two and bare, as a laptop's are.
                let is_room = walls > 2 || (walls == 2 && 4 * rest.len() > scene.sample.len());
                if is_room { Err(Error::NotOneObject) } else { Ok(whole(None)) }
            }
        }
    }
}

struct Scene<'a> {
    points: &'a [Vector],
    sample: Vec<Vector>,
    size: f64,
}

impl Scene<'_> {
    /// By RANSAC, if it is large enough for a floor.
    fn largest_plane(&self, among: &[Vector]) -> Option<Plane> {
        let inliers = |plane: Plane, tolerance: f64| {
            among.iter().copied().filter(move |&point| plane.height(point).abs() < tolerance)
        };
        let (mut random, mut tolerance) = (seeded(0, "planes"), FIRST_TOLERANCE * self.size);
        let trials = (0..TRIALS).filter_map(|_| {
            let [a, b, c] = among.sample_array(&mut random)?;
            Some(Plane::through(a, (b - a).cross(&(c - a)).try_normalize(0.0)?))
        });
        let mut plane = trials.max_by_key(|&plane| inliers(plane, tolerance).count())?;
        if (inliers(plane, tolerance).count() as f64) < LEAST_SHARE * self.sample.len() as f64 {
            return None;
        }
        for _ in 0..3 {
            plane = Plane::fitted(inliers(plane, tolerance), among[0]);
            tolerance = self.band(plane)?;
        }
        Some(plane)
    }

    /// Four standard deviations of the plane's noise.
    fn band(&self, plane: Plane) -> Option<f64> {
        let widest = 2.0 * FIRST_TOLERANCE * self.size;
        let errors = self.sample.iter().map(|&point| plane.height(point).abs()).filter(|&error| error < widest);
        Some((6.0 * median(errors)?).clamp(0.05 * widest, widest))
    }

    /// The largest thing on a plane, if the plane is in view around it.
    fn standing_on(&self, plane: Plane) -> Option<Standing> {
        let band = self.band(plane)?;
        let [u, v] = perpendiculars(plane.normal.into()).map(Vector::from);
        let placed = |point: Vector| [u.dot(&point), v.dot(&point), plane.height(point)];
        let on: Vec<_> = self.sample.iter().map(|&point| placed(point)).filter(|at| at[2].abs() <= band).collect();
        // An object's own top has its sides right under it.
        let sides =
            self.sample.iter().filter(|&&point| (-0.15 * self.size..-2.0 * band).contains(&plane.height(point)));
        if (on.len() as f64) < LEAST_SHARE * self.sample.len() as f64 || 10 * sides.count() > on.len() {
            return None;
        }

        let above: Vec<usize> = (0..self.points.len()).filter(|&row| plane.height(self.points[row]) > band).collect();
        let mut things = self.clusters(&above);
        let bounds = |rows: &[usize]| Bounds::of(&Vec::from_iter(rows.iter().map(|&row| placed(self.points[row]))));
        let is_surrounded = |rows: &[usize]| {
            let overhang = OVERHANG * bounds(rows).map_or(0.0, |bounds| bounds.diagonal());
            let is_beyond = |turn: &u32| {
                let (sin, cos) = (f64::from(*turn) * std::f64::consts::FRAC_PI_8).sin_cos();
                let along = |at: [f64; 3]| cos * at[0] + sin * at[1];
                let end = rows.iter().map(|&row| along(placed(self.points[row]))).fold(f64::MIN, f64::max);
                200 * on.iter().filter(|&&at| along(at) > end + overhang).count() > on.len()
            };
            // The far side may be hidden, or beyond the frame.
            (0..16).filter(is_beyond).count() >= 11
        };
        things.retain(|rows| 100 * rows.len() >= above.len());
        let first = things.iter().position(|rows| is_surrounded(rows))?;
        let mut members = things.remove(first);
        let main = bounds(&members).filter(|main| main.max[2] > 3.0 * band)?;
        // What hides one part of an object parts it from the rest.
        for rows in things.iter().skip(first) {
            let near = main.widened(0.25 * main.diagonal());
            if bounds(rows).is_some_and(|part| near.holds(part.min) && near.holds(part.max)) {
                members.extend(rows);
            }
        }
        members.sort_unstable();
        Some(Standing { members, floor: Some(plane), band })
    }

    /// Sets of rows in touching voxels, the largest first.
    fn clusters(&self, rows: &[usize]) -> Vec<Vec<usize>> {
        let voxel = |row: usize| self.points[row].map(|x| (x / (GAP * self.size)).floor() as i32);
        let firsts: HashMap<_, _> = rows.iter().rev().map(|&row| (voxel(row), row)).collect();
        let mut groups = Groups::new(self.points.len());
        for (voxel, &row) in &firsts {
            let around =
                (0..27).map(|i| voxel.map_with_location(|axis, _, x| x.saturating_add(i / [1, 3, 9][axis] % 3 - 1)));
            around.filter_map(|voxel| firsts.get(&voxel)).for_each(|&other| groups.unite(row, other));
        }
        let mut clusters: HashMap<usize, Vec<usize>> = HashMap::new();
        rows.iter().for_each(|&row| clusters.entry(groups.of(firsts[&voxel(row)])).or_default().push(row));
        let mut clusters = Vec::from_iter(clusters.into_values());
        clusters.sort_by_key(|rows| (usize::MAX - rows.len(), rows[0]));
        clusters
    }
}
