//! Point feature histograms (Rusu, Marton, Blodow and Beetz, 2008).

use sfd_cloud::vector::squared_distance;
use sfd_cloud::{Point, vectorised};

use super::RADIUS_IN_SPACINGS;
use super::pairs::{Block, LANES, Signed};
use crate::neighbours::{Distinct, spread};
use crate::{HistogramSettings, Result, normals};

/// A larger neighbourhood is evenly sampled. Next to a scanner, its pairs would take hours.
const MOST_NEIGHBOURS: usize = 1000;

/// 5 × 5 × 5 bins for each row, over all pairs in its neighbourhood. They sum to 100, or to 0 with no neighbour.
pub fn pfh(points: &[Point], normals: Option<&[Point]>, settings: &HistogramSettings) -> Result<Vec<[f32; 125]>> {
    let cloud = Distinct::new(points);
    let radius = cloud.radius("radius", settings.radius, RADIUS_IN_SPACINGS)?;
    let normals = normals::oriented(&cloud, normals, &settings.normals)?;
    let (points, binning) = (cloud.points(), Signed::<2>::new());
    let histograms = cloud.map_within(radius, |place, near| {
        // Where both normals are as near to the line, the frame stands on the farther point, as in PCL.
        let mut near: Vec<u32> = spread(near, MOST_NEIGHBOURS).copied().collect();
        near.sort_by_cached_key(|&other| squared_distance(points[other as usize], points[place]).to_bits());
        let gather = |near| Block::gather(points, &normals, points[place], radius, near);
        let blocks: Vec<Block> = near.chunks(LANES).map(gather).collect();
        vectorised(
            #[inline(always)]
            || histogram(&blocks, near.len(), &binning),
        )
    });
    Ok(cloud.by_row(&histograms, [0.0; 125]))
}

#[inline(always)]
fn histogram(blocks: &[Block], count: usize, binning: &Signed<2>) -> [f32; 125] {
    // A table a lane, so that the pairs of a plane do not all wait for one counter.
    let mut counts = [[0u32; 128]; LANES];
    for first in 1..count {
        let own = blocks[first / LANES].lane(first % LANES);
        for (block, start) in blocks.iter().zip((0..first).step_by(LANES)) {
            let [a, b, c] = block.bins(own, binning);
            for (lane, counts) in counts.iter_mut().enumerate() {
                counts[(a[lane] + 5 * b[lane] + 25 * c[lane]) as usize % 128] += u32::from(start + lane < first);
            }
        }
    }
    let share = 100.0 / (count * (count - 1) / 2).max(1) as f32;
    std::array::from_fn(|bin| counts.iter().map(|counts| counts[bin] as f32).sum::<f32>() * share)
}
