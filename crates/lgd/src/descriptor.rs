//! LGD: how evenly the normals around a point differ from its own, at three scales.

use std::sync::atomic::{AtomicUsize, Ordering};

use sfd_cloud::vector::sub;
use sfd_cloud::{Eigen, KdTree, Moments, Point, Symmetric, is_finite, vectorised};

use crate::signed_normal::signed_normal;
use crate::spread::{Sign, normal_spread};
use crate::{Error, Variant};

/// The descriptor's settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lgd {
    /// How the signs of normals are treated.
    pub variant: Variant,
    /// The sizes of the three nested neighbourhoods, the point itself included.
    pub sizes: [usize; 3],
}

impl Lgd {
    /// A variant with its usual sizes.
    pub fn new(variant: Variant) -> Self {
        Self { variant, sizes: variant.sizes() }
    }

    /// Three values for each row, from 0 to 2/3. Rows that are not finite take no part, and get NaN.
    pub fn compute(&self, points: &[Point]) -> Result<Vec<[f32; 3]>, Error> {
        self.compute_with(points, &|_, _| {})
    }

    /// The same, telling `progress` now and then how much of how much work is done.
    pub fn compute_with(
        &self,
        points: &[Point],
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Vec<[f32; 3]>, Error> {
        let [small, medium, large] = self.sizes;
        if !(3 <= small && small < medium && medium < large) {
            return Err(Error::Sizes(self.sizes));
        }
        Error::unless_countable(points.len())?;
        let (index, places) = match self.variant {
            Variant::Invariant => KdTree::distinct(points),
            Variant::Authors => with_repeats(points),
        };
        Error::unless_enough(index.points().len(), large)?;
        let passes = Passes { sizes: self.sizes, index: &index, done: AtomicUsize::new(0), progress };
        let values = match self.variant {
            Variant::Invariant => passes.invariant(),
            Variant::Authors => passes.authors(),
        };
        Ok(places.iter().map(|&place| values.get(place as usize).copied().unwrap_or([f32::NAN; 3])).collect())
    }
}

/// The two passes over a cloud: for the normals, and for how they differ.
struct Passes<'a> {
    sizes: [usize; 3],
    index: &'a KdTree,
    done: AtomicUsize,
    progress: &'a (dyn Fn(usize, usize) + Sync),
}

impl Passes<'_> {
    /// Places between two reports.
    const STRETCH: usize = 1 << 15;

    fn each_place<T: Send>(&self, each: impl Fn(usize, &[u32]) -> T + Sync) -> Vec<T> {
        let points = self.index.points();
        self.index.map_nearest(points, self.sizes[2], |place, near| {
            if (place + 1).is_multiple_of(Self::STRETCH) {
                (self.progress)(self.done.fetch_add(Self::STRETCH, Ordering::Relaxed), 2 * points.len());
            }
            each(place, near)
        })
    }

    fn invariant(&self) -> Vec<[f32; 3]> {
        let normals = self.normals(|covariances| Eigen::of(covariances).map(|eigen| eigen.axes[0].map(|x| x as f32)));
        self.isotropies(&normals, Sign::TURNED, [1e-8, 1e-6])
    }

    /// Without epsilons, even the smallest differences between normals count, so these stay in double precision.
    fn authors(&self) -> Vec<[f32; 3]> {
        let normals = self.normals(|covariances| covariances.each_ref().map(signed_normal));
        self.isotropies(&normals, Sign::KEPT, [0.0; 2])
    }

    fn normals<T: Send>(&self, solve: impl Fn([Symmetric; 3]) -> T + Sync) -> Vec<T> {
        let points = self.index.points();
        self.each_place(|place, near| {
            let offset = |other: u32| sub(points[other as usize], points[place]);
            let sums = vectorised(
                #[inline(always)]
                || Moments::nested(near, self.sizes, offset),
            );
            solve(sums.map(|sums| sums.covariance()))
        })
    }

    /// Searches again, which costs a little time and saves holding every point's list.
    fn isotropies<T: Copy + Into<f64> + Sync>(
        &self,
        normals: &[[[T; 3]; 3]],
        sign: Sign,
        [in_weights, in_trace]: [f64; 2],
    ) -> Vec<[f32; 3]> {
        self.each_place(|_, near| {
            let spreads = [0, 1, 2].map(|size| {
                let normal = |other: u32| normals[other as usize][size].map(Into::into);
                normal_spread(&near[..self.sizes[size]], normal, sign, in_weights)
            });
            Eigen::of(spreads).map(|Eigen { values: [low, middle, high], .. }| {
                ((low + middle) / (low + middle + high + in_trace + f64::MIN_POSITIVE)) as f32
            })
        })
    }
}

/// An index of all the finite points, and each row's place in it.
fn with_repeats(points: &[Point]) -> (KdTree, Vec<u32>) {
    let rows: Vec<u32> = (0..).zip(points).filter(|(_, point)| is_finite(point)).map(|(row, _)| row).collect();
    let index = KdTree::new(&rows.iter().map(|&row| points[row as usize]).collect::<Vec<_>>());
    let mut places = vec![KdTree::ABSENT; points.len()];
    index.rows().iter().zip(0..).for_each(|(&finite, place)| places[rows[finite as usize] as usize] = place);
    (index, places)
}
