//! Fast point feature histograms (Rusu, Blodow and Beetz, 2009).

use sfd_cloud::vector::squared_distance;
use sfd_cloud::{KdTree, Point, vectorised};

use super::RADIUS_IN_SPACINGS;
use super::pairs::{Binning, Block, LANES, Signed, Unsigned};
use crate::neighbours::Distinct;
use crate::{HistogramSettings, Result, normals};

const BINS: usize = 11;

/// Three blocks of 11 bins for each row, each of which sums to 100. A row with no neighbour has zeros.
///
/// As in PCL, a point's own histogram enters only through its neighbours', which are weighted by the inverse of their
/// squared distance.
pub fn fpfh(points: &[Point], normals: Option<&[Point]>, settings: &HistogramSettings) -> Result<Vec<[f32; 33]>> {
    let cloud = Distinct::new(points);
    let radius = cloud.radius("radius", settings.radius, RADIUS_IN_SPACINGS)?;
    let normals = normals::oriented(&cloud, normals, &settings.normals)?;
    Ok(cloud.by_row(&by_place(&cloud.index, &normals, radius, &Signed::<5>::new()), [0.0; 33]))
}

/// The histograms, by place, of angles folded so that the normals' signs do not matter.
pub(crate) fn unsigned_fpfh(index: &KdTree, normals: &[Point], radius: f64) -> Vec<[f32; 33]> {
    by_place(index, normals, radius, &Unsigned)
}

fn by_place(index: &KdTree, normals: &[Point], radius: f64, binning: &impl Binning) -> Vec<[f32; 33]> {
    let points = index.points();
    let simple = index.map_within(points, radius, |place, near| {
        vectorised(
            #[inline(always)]
            || simple(points, normals, radius, place, near, binning),
        )
    });
    index.map_within(points, radius, |place, near| {
        vectorised(
            #[inline(always)]
            || blend(points, &simple, radius, place, near),
        )
    })
}

/// The share of a point's own pairs in each bin.
#[inline(always)]
fn simple(
    points: &[Point],
    normals: &[Point],
    radius: f64,
    place: usize,
    near: &[u32],
    binning: &impl Binning,
) -> [f32; 33] {
    let (own, mut counts) = (([0.0; 3], normals[place].map(|value| value as f32)), [[0u32; 16]; 3]);
    for near in near.chunks(LANES) {
        let bins = Block::gather(points, normals, points[place], radius, near).bins(own, binning);
        for (lane, &other) in near.iter().enumerate().take(LANES) {
            for feature in 0..3 {
                counts[feature][bins[feature][lane] as usize % 16] += u32::from(other as usize != place);
            }
        }
    }
    let share = ((near.len().max(2) - 1) as f32).recip();
    std::array::from_fn(|bin| counts[bin / BINS][bin % BINS] as f32 * share)
}

#[inline(always)]
fn blend(points: &[Point], simple: &[[f32; 33]], radius: f64, place: usize, near: &[u32]) -> [f32; 33] {
    let (reach, mut sums, mut total) = (radius * radius, [0.0f32; 33], 0.0);
    for other in near.iter().map(|&other| other as usize).filter(|&other| other != place) {
        let weight = (reach / squared_distance(points[other], points[place])).min(1e24) as f32;
        total += weight;
        for (sum, share) in sums.iter_mut().zip(&simple[other]) {
            *sum += weight * share;
        }
    }
    let unit = if total > 0.0 { 100.0 / total } else { 0.0 };
    sums.map(|sum| sum * unit)
}
