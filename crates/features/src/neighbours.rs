//! A cloud's distinct points, their neighbourhoods, and the way back to its rows.

use std::sync::OnceLock;

use rayon::prelude::*;
use sfd_cloud::vector::{dot, scale, sub};
use sfd_cloud::{Eigen, KdTree, Moments, Point};

use crate::error::check_length;
use crate::{Error, Result};

/// A radius is refused if it passes both: the mean number of neighbours, and their sum over the cloud.
const MOST_NEIGHBOURS: usize = 10_000;
const MOST_PAIRS: f64 = 5e10;

/// The distinct finite points of a cloud. Values "by place" are in the order of [`Self::points`].
pub(crate) struct Distinct {
    pub index: KdTree,
    /// Each row's place.
    places: Vec<u32>,
    spacing: OnceLock<f64>,
}

impl Distinct {
    pub fn new(points: &[Point]) -> Self {
        let (index, places) = KdTree::distinct(points);
        Self { index, places, spacing: OnceLock::new() }
    }

    pub fn points(&self) -> &[Point] {
        self.index.points()
    }

    /// The number of rows that the cloud has.
    pub fn rows(&self) -> usize {
        self.places.len()
    }

    /// A lone point has no neighbours at any radius, so any spacing serves it.
    pub fn spacing(&self) -> f64 {
        *self.spacing.get_or_init(|| sfd_cloud::spacing(self.points()).unwrap_or(1.0))
    }

    /// The given radius, or so many `spacings`, unless visiting every point's neighbours would take hours.
    pub fn radius(&self, name: &'static str, given: Option<f64>, spacings: f64) -> Result<f64> {
        let radius = check_length(name, given.unwrap_or_else(|| spacings * self.spacing()))?;
        let counts = self.neighbour_counts(radius);
        let samples = counts.len().max(1);
        let neighbours = counts.sum::<f64>() as usize / samples;
        if neighbours > MOST_NEIGHBOURS && neighbours as f64 * self.points().len() as f64 > MOST_PAIRS {
            return Err(Error::Crowded { radius, neighbours });
        }
        Ok(radius)
    }

    /// How many points lie within `radius` of each of 200 that are spread over the cloud.
    pub fn neighbour_counts(&self, radius: f64) -> impl ExactSizeIterator<Item = f64> {
        spread(self.points(), 200).map(move |&point| {
            let mut count = 0.0;
            self.index.each_within(point, radius, |_, _| count += 1.0);
            count
        })
    }

    /// Calls `each` with every place and the places nearer than `radius`, itself among them.
    pub fn map_within<T: Send>(&self, radius: f64, each: impl Fn(usize, &[u32]) -> T + Sync) -> Vec<T> {
        self.index.map_within(self.points(), radius, each)
    }

    /// Values by place, from each point's first row.
    pub fn by_place<T: Copy>(&self, by_row: &[T]) -> Vec<T> {
        self.index.rows().iter().map(|&row| by_row[row as usize]).collect()
    }

    /// Values by row, with `blank` where a row is not finite.
    pub fn by_row<T: Copy + Send + Sync>(&self, by_place: &[T], blank: T) -> Vec<T> {
        self.places.par_iter().map(|&place| by_place.get(place as usize).copied().unwrap_or(blank)).collect()
    }
}

/// At most `count` of the items, evenly spread over the slice.
pub(crate) fn spread<T>(items: &[T], count: usize) -> impl ExactSizeIterator<Item = &T> + Clone {
    let count = count.min(items.len());
    (0..count).map(move |taken| &items[taken * items.len() / count])
}

/// The principal axes of the `near` points, and the offset of their centroid from `centre`.
pub(crate) fn principal_axes(points: &[Point], centre: Point, near: &[u32]) -> (Eigen, Point) {
    let mut moments = Moments::default();
    near.iter().for_each(|&other| moments.add(sub(points[other as usize], centre)));
    let [eigen] = Eigen::of([moments.covariance()]);
    (eigen, moments.centroid())
}

/// The direction of a vector, if it has one.
pub(crate) fn unit(vector: Point) -> Option<Point> {
    let squared = dot(vector, vector);
    squared.is_normal().then(|| scale(vector, squared.sqrt().recip()))
}

/// `normal` or its opposite, whichever points along `direction`.
pub(crate) fn facing(normal: Point, direction: Point) -> Point {
    if dot(normal, direction) < 0.0 { scale(normal, -1.0) } else { normal }
}
