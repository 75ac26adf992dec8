//! One view of one object, at a standard size.

use sfd_cloud::{Point, is_finite};

use crate::floor::Standing;
use crate::{Error, Floor, Plane, Sight, Vector};

/// Fewer show no shape.
pub(crate) const FEWEST_POINTS: usize = 100;
/// An object lies within this angle of the way to it. A room surrounds the sensor.
const WIDEST: f64 = 65f64.to_radians();
/// Depth cameras leave up to this share of the image's width empty along its border.
const BLIND_BORDER: f64 = 0.06;
/// What covers this share of an image is a scene.
const FULLEST: f64 = 0.7;

/// What a sensor gave.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    /// Those that are not finite are passed over.
    pub points: &'a [Point],
    /// Where it stood.
    pub viewpoint: Point,
    /// For a depth image, the least and the most of `x / z` and of `y / z` in it. Nothing is known beyond those.
    pub frame: Option<[[f64; 2]; 2]>,
}

impl View<'_> {
    /// The frame of `points` in rows of `width`, if they are the pixels of a pinhole camera at 0 that looks along z.
    pub fn frame_of(points: &[Point], width: usize) -> Option<[[f64; 2]; 2]> {
        let ends = |axis: usize| {
            let pixels = points.iter().enumerate().filter(|(_, point)| is_finite(point));
            let tangents = pixels.map(|(i, point)| ([i % width, i / width][axis] as f64, point[axis] / point[2]));
            let by_index = |a: &(f64, f64), b: &(f64, f64)| a.0.total_cmp(&b.0);
            let (first, last) = (tangents.clone().min_by(by_index)?, tangents.clone().max_by(by_index)?);
            let step = (last.1 - first.1) / (last.0 - first.0);
            let at = |index: f64| first.1 + (index - first.0) * step;
            let [a, b] = [at(0.0), at([width, points.len() / width][axis] as f64 - 1.0)];
            tangents
                .clone()
                .all(|(index, tangent)| (at(index) - tangent).abs() < step.abs())
                .then_some([a.min(b), a.max(b)])
        };
        Some([ends(0)?, ends(1)?])
    }
}

/// An object's seen side. All but `centre` and `size` is in *unit space*, where it fills a ball of diameter 1 about 0.
pub struct Observation {
    /// The rows of the view that are the object's.
    pub rows: Vec<usize>,
    /// Their points.
    pub points: Vec<Vector>,
    /// What it stands on.
    pub floor: Option<Plane>,
    /// The floor's normal, or else the top of the image, or else z.
    pub up: Vector,
    /// What the sensor saw, and saw through.
    pub sight: Sight,
    /// Of the ball, in the view's coordinates.
    pub centre: Vector,
    /// The ball's diameter.
    pub size: f64,
}

impl Observation {
    /// Takes the largest object on the floor, if the floor is in view, and else all the points.
    pub fn new(view: &View, mut floor: Floor) -> Result<Self, Error> {
        let eye = Vector::from(view.viewpoint);
        let finite: Vec<usize> = (0..view.points.len()).filter(|&row| is_finite(&view.points[row])).collect();
        let enough = |count| if count < FEWEST_POINTS { Err(Error::TooFewPoints(count)) } else { Ok(()) };
        enough(finite.len())?;
        let rays: Vec<Vector> = finite.iter().map(|&row| Vector::from(view.points[row]) - eye).collect();
        if let Floor::At(plane) = &mut floor {
            plane.offset = plane.height(eye);
        }
        if !is_ahead(&rays) {
            return Err(Error::NotOneObject);
        }
        let Standing { members, floor, band } = Standing::find(&rays, floor)?;
        enough(members.len())?;
        if view.frame.is_some() && members.len() as f64 > FULLEST * view.points.len() as f64 {
            return Err(Error::NotOneObject);
        }

        let rays: Vec<Vector> = members.iter().map(|&member| rays[member]).collect();
        let (middle, size) = ball(&rays);
        if !size.is_normal() {
            return Err(Error::NoSurface);
        }
        let points: Vec<Vector> = rays.iter().map(|ray| (ray - middle) / size).collect();
        let floor = floor.map(|plane| Plane { offset: plane.height(middle) / size, ..plane });
        let borders = view.frame.map_or(Vec::new(), |frame| borders(frame, &rays));
        let sight = Sight::new(&points, -middle / size, borders, floor.map(|plane| (plane, band / size)))?;
        let rows = members.iter().map(|&member| finite[member]).collect();
        let up = floor.map_or(if view.frame.is_some() { -Vector::y() } else { Vector::z() }, |floor| floor.normal);
        Ok(Self { rows, points, floor, up, sight, centre: eye + middle, size })
    }

    /// A place of unit space in the view's coordinates.
    pub fn to_view(&self, at: Vector) -> Point {
        (self.centre + at * self.size).into()
    }

    /// A plane of unit space in the view's coordinates.
    pub fn plane_in_view(&self, Plane { normal, offset }: Plane) -> Plane {
        Plane { normal, offset: offset * self.size - normal.dot(&self.centre) }
    }
}

fn is_ahead(rays: &[Vector]) -> bool {
    let ways = || rays.iter().filter_map(|ray| ray.try_normalize(0.0));
    let ahead = ways().sum::<Vector>().normalize();
    20 * ways().filter(|way| way.dot(&ahead) > WIDEST.cos()).count() > 19 * rays.len()
}

/// The centre and diameter of a ball around all but a few stray points.
fn ball(points: &[Vector]) -> (Vector, f64) {
    let most = |value: &dyn Fn(&Vector) -> f64| {
        let mut values: Vec<f64> = points.iter().map(value).collect();
        *values.select_nth_unstable_by(points.len() * 499 / 500, f64::total_cmp).1
    };
    let centre = Vector::from_fn(|axis, _| (most(&|point| point[axis]) - most(&|point| -point[axis])) / 2.0);
    (centre, 2.0 * most(&|point| (point - centre).norm()))
}

/// The outward normals of the planes that bound the view. Where the object comes near one, it is taken to be cut off.
fn borders(frame: [[f64; 2]; 2], rays: &[Vector]) -> Vec<Vector> {
    let blind = BLIND_BORDER * (frame[0][1] - frame[0][0]);
    let border = |(axis, sign): (usize, f64)| {
        let limit = frame[axis].map(|end| sign * end).into_iter().fold(f64::MIN, f64::max);
        let reached = rays.iter().map(|ray| sign * ray[axis] / ray.z).fold(f64::MIN, f64::max);
        let end = if reached > limit - blind { reached - 0.1 * blind } else { limit };
        (Vector::ith(axis, sign) - Vector::z() * end).normalize()
    };
    [(0, -1.0), (0, 1.0), (1, -1.0), (1, 1.0)].map(border).into()
}
