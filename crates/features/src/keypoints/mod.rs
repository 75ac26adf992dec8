//! Points that stand out from their surroundings.

mod harris;
mod iss;

pub use harris::{HarrisSettings, harris_3d, harris_6d};
pub use iss::{IssSettings, iss};

use crate::neighbours::Distinct;

/// Some of a cloud's rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Keypoints {
    /// In increasing order. Of repeated rows, the first.
    pub rows: Vec<usize>,
    /// Each one's response, which is positive.
    pub strengths: Vec<f64>,
}

impl Keypoints {
    /// The points whose strength is above `floor`, and the greatest among at least `fewest` within `radius`.
    fn peaks(cloud: &Distinct, strengths: &[f64], floor: f64, radius: f64, fewest: usize) -> Self {
        let is_peak = cloud.map_within(radius, |place, near| {
            let beats = |&other: &u32| (strengths[place], place) >= (strengths[other as usize], other as usize);
            strengths[place] > floor && near.len() >= fewest && near.iter().all(beats)
        });
        let places = (0..strengths.len()).filter(|&place| is_peak[place]);
        let mut peaks: Vec<_> = places.map(|place| (cloud.index.rows()[place] as usize, strengths[place])).collect();
        peaks.sort_unstable_by_key(|peak| peak.0);
        let (rows, strengths) = peaks.into_iter().unzip();
        Self { rows, strengths }
    }
}
