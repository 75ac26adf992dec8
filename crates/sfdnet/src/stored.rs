//! A detection as the fields of a cloud.

use sfd_cloud::Cloud;

use crate::{Detection, Error};

impl Detection {
    /// Sets the fields `sharp_score`, `sharp` and `boundary` of the cloud that was labelled.
    pub fn add_to(&self, cloud: &mut Cloud) {
        let bytes = |flags: &[bool]| flags.iter().copied().map(u8::from).collect::<Vec<_>>();
        cloud.set_field("sharp_score", self.score.clone().into());
        cloud.set_field("sharp", bytes(&self.sharp).into());
        cloud.set_field("boundary", bytes(&self.boundary).into());
    }

    /// The labels of several clouds that were [stored](Self::stored_in), as those of their rows one after another.
    pub fn joined(parts: &[Self]) -> Self {
        Self {
            score: parts.iter().flat_map(|part| part.score.clone()).collect(),
            sharp: parts.iter().flat_map(|part| part.sharp.clone()).collect(),
            boundary: parts.iter().flat_map(|part| part.boundary.clone()).collect(),
            threshold: parts.first().map_or(0.5, |part| part.threshold),
            ..Self::default()
        }
    }

    /// What those fields hold, if there is a `sharp` or a `sharp_score`. The scores decide where there is a `threshold`,
    /// and at a half where there is no `sharp`, for which they must be probabilities.
    pub fn stored_in(cloud: &Cloud, threshold: Option<f32>) -> Result<Option<Self>, Error> {
        let numbers = |name| {
            cloud.field_in_any_case(name).map(|values| Vec::from_iter(values.numbers().map(|value| value as f32)))
        };
        let above = |values: &[f32], limit: f32| Vec::from_iter(values.iter().map(|&value| value > limit));
        let (flags, limit) = (numbers("sharp"), threshold.unwrap_or(0.5));
        let Some(score) = numbers("sharp_score").or(flags.clone()) else { return Ok(None) };
        let farthest =
            score.iter().filter(|score| score.is_finite()).max_by(|a, b| (*a - 0.5).abs().total_cmp(&(*b - 0.5).abs()));
        // Sums of probabilities are rounded.
        if let Some(&wrong) =
            farthest.filter(|score| flags.is_none() && threshold.is_none() && (*score - 0.5).abs() > 0.501)
        {
            return Err(Error::NotProbabilities(wrong));
        }
        Ok(Some(Self {
            sharp: above(flags.as_ref().filter(|_| threshold.is_none()).unwrap_or(&score), limit),
            boundary: numbers("boundary").map_or(vec![false; cloud.len()], |flags| above(&flags, 0.5)),
            score,
            threshold: limit,
            ..Self::default()
        }))
    }
}
