//! Point feature histograms (Rusu, Marton, Blodow and Beetz, 2008).

use sfd_cloud::vector::squared_distance;
use sfd_cloud::{Point, vectorised};

use super::RADIUS_IN_SPACINGS;
use super::pairs::{Block, LANES, Signed};
use crate::neighbours::{Distinct, spread};
use crate::{HistogramSettings, Result, normals};

/// A larger neighbourhood is evenly sampled. Next to a scanner, its pairs would take hours.
const MOST_NEIGHBOURS: usize = 1000;

/// A neighbourhood of up to this many points, or twice the cloud's median, has all of its pairs counted. A larger one
/// has as many of its pairs sampled, so that the dense parts of a scan do not take most of the time.
const ALL_PAIRS: usize = 128;

/// 5 × 5 × 5 bins for each row, over the pairs in its neighbourhood. They sum to 100, or to 0 with no neighbour.
pub fn pfh(points: &[Point], normals: Option<&[Point]>, settings: &HistogramSettings) -> Result<Vec<[f32; 125]>> {
    let cloud = Distinct::new(points);
    let radius = cloud.radius("radius", settings.radius, RADIUS_IN_SPACINGS)?;
    let normals = normals::oriented(&cloud, normals, &settings.normals)?;
    let (points, binning) = (cloud.points(), Signed::<2>::new());
    let exact = ALL_PAIRS.max(2 * sfd_cloud::median(cloud.neighbour_counts(radius)).unwrap_or(0.0) as usize);
    let histograms = cloud.map_within(radius, |place, near| {
        // Where both normals are as near to the line, the frame stands on the farther point, as in PCL.
        let mut near: Vec<u32> = spread(near, MOST_NEIGHBOURS).copied().collect();
        near.sort_by_cached_key(|&other| squared_distance(points[other as usize], points[place]).to_bits());
        let gather = |near| Block::gather(points, &normals, points[place], radius, near);
        let blocks: Vec<Block> = near.chunks(LANES).map(gather).collect();
        let stride = near.len().pow(2).div_ceil(exact.pow(2));
        vectorised(
            #[inline(always)]
            || histogram(&blocks, near.len(), stride, &binning),
        )
    });
    Ok(cloud.by_row(&histograms, [0.0; 125]))
}

/// Pairs each of the `count` points with every `stride`th block of those before it.
#[inline(always)]
fn histogram(blocks: &[Block], count: usize, stride: usize, binning: &Signed<2>) -> [f32; 125] {
    // A table a lane, so that the pairs of a plane do not all wait for one counter.
    let mut counts = [[0u32; 128]; LANES];
    for first in 1..count {
        let own = blocks[first / LANES].lane(first % LANES);
        for start in (first % stride * LANES..first).step_by(stride * LANES) {
            let [a, b, c] = blocks[start / LANES].bins(own, binning);
            for (lane, counts) in counts.iter_mut().enumerate() {
                counts[(a[lane] + 5 * b[lane] + 25 * c[lane]) as usize % 128] += u32::from(start + lane < first);
            }
        }
    }
    let sums: [u32; 125] = std::array::from_fn(|bin| counts.iter().map(|counts| counts[bin]).sum());
    let share = 100.0 / sums.iter().sum::<u32>().max(1) as f32;
    sums.map(|sum| sum as f32 * share)
}
