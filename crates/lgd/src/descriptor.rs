//! LGD: how evenly the normals around a point differ from its own, at three scales.

use sfd_cloud::vector::{dot, scale, sub};
use sfd_cloud::{Index, Moments, Point, Symmetric, is_finite};

use crate::signed_normal::signed_normal;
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
        let [small, medium, large] = self.sizes;
        if !(3 <= small && small < medium && medium < large) {
            return Err(Error::Sizes(self.sizes));
        }
        Error::unless_countable(points.len())?;
        let (index, places) = match self.variant {
            Variant::Invariant => Index::distinct(points),
            Variant::Authors => with_repeats(points),
        };
        let sorted = index.points();
        Error::unless_enough(sorted.len(), large)?;

        // Searching twice costs a little time, and saves holding every point's list.
        let normals = index.map_nearest(sorted, large, |place, near| self.normals(sorted, place, near));
        let values = index.map_nearest(sorted, large, |place, near| {
            [0, 1, 2].map(|size| {
                let normal = |place: usize| normals[place][size].map(f64::from);
                self.isotropy(normal(place), near[..self.sizes[size]].iter().map(|&other| normal(other as usize)))
            })
        });
        Ok(places.iter().map(|&place| values.get(place as usize).copied().unwrap_or([f32::NAN; 3])).collect())
    }

    fn normals(&self, points: &[Point], place: usize, near: &[u32]) -> [[f32; 3]; 3] {
        Moments::nested(near, self.sizes, |other| sub(points[other as usize], points[place])).map(|moments| {
            let normal = match self.variant {
                Variant::Invariant => moments.covariance().eigen().axes[0],
                Variant::Authors => signed_normal(&moments.covariance()),
            };
            normal.map(|value| value as f32)
        })
    }

    fn isotropy(&self, own: Point, others: impl Iterator<Item = Point>) -> f32 {
        let (mut spread, mut total) = (Symmetric::default(), 1e-8);
        let epsilon = match self.variant {
            Variant::Invariant => {
                for normal in others {
                    let change = sub(scale(normal, 1f64.copysign(dot(normal, own) + 0.0)), own);
                    let weight = dot(change, change) + 1e-8;
                    spread.add_outer(change, weight);
                    total += weight;
                }
                1e-6 * total
            }
            Variant::Authors => {
                others.map(|normal| sub(normal, own)).for_each(|change| spread.add_outer(change, dot(change, change)));
                f64::MIN_POSITIVE
            }
        };
        let [low, middle, high] = spread.eigen().values;
        ((low + middle) / (low + middle + high + epsilon)) as f32
    }
}

/// An index of all the finite points, and each row's place in it.
fn with_repeats(points: &[Point]) -> (Index, Vec<u32>) {
    let rows: Vec<u32> = (0..).zip(points).filter(|(_, point)| is_finite(point)).map(|(row, _)| row).collect();
    let index = Index::new(&rows.iter().map(|&row| points[row as usize]).collect::<Vec<_>>());
    let mut places = vec![Index::ABSENT; points.len()];
    index.rows().iter().zip(0..).for_each(|(&finite, place)| places[rows[finite as usize] as usize] = place);
    (index, places)
}
