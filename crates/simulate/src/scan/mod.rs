//! A generic scanner, for any shape and any noise level.
//!
//! `stations` says where it stands and how its rays are laid out, `view` casts them, `labels` finds the creases and
//! rims that were seen, and `errors` adds what a real instrument gets wrong.
//!
//! Scans have up to ten stations, occlusion, dark patches, thinning and up to 2% strays.
//!
//! - `scan` is a rotating laser or a camera, with noise that neighbouring rays partly share, and misregistered views.
//! - `stereo` is a camera whose error is a mean over a matching window of 7 to 21 pixels.
//! - `fused` is a scan with one point a voxel, blurred after its noise by 0.7 to 2 spacings.

mod errors;
mod labels;
mod stations;
mod view;

use std::collections::BTreeMap;

use errors::Errors;
use sfd_cloud::{Random, median};
use stations::Survey;
use view::{Hit, View};

use crate::random::Draw;
use crate::shape::Shape;
use crate::subject::Subject;
use crate::{Draft, Sampling, Vector};
use sfd_mesh::Triangles;

/// The most pixels that one view may have for each point that is wanted, and in all.
const MOST_PIXELS: (f64, f64) = (150.0, 5e7);

/// A scan of at most `count` points, and nearly that many; none if several tries saw too little.
pub(crate) fn simulate(
    shape: &Shape,
    subject: &Subject,
    sampling: Sampling,
    count: usize,
    random: &mut Random,
) -> Option<Draft> {
    let (surface, is_fused) = (Triangles::new(&shape.mesh), sampling == Sampling::Fused);
    (0..8).find_map(|_| {
        let survey = Survey::plan(shape, &surface, subject, sampling == Sampling::Stereo, random)?;
        let strays = if !is_fused && random.chance(0.6) {
            (count as f64 * random.log_uniform(0.0005, 0.02)) as usize
        } else {
            0
        };
        let thinning = match sampling {
            Sampling::Stereo => Thinning::Random(1.0),
            Sampling::Fused => Thinning::Voxels(random.between(2.5, 4.5)),
            _ => Thinning::draw(random),
        };
        let views = cast(&survey, shape, &surface, (count - strays) as f64 * thinning.surplus(), random)?;
        let hits = thinning.apply(&views, count - strays, random);
        let (mut clean, creases, spacing) = labels::label(shape, &views, &hits, thinning.surplus().sqrt());
        let mut errors = Errors::draw(&survey, &views, &hits, !matches!(thinning, Thinning::Voxels(_)), random);
        errors.blur = is_fused.then(|| random.between(0.7, 2.0) * spacing);
        errors::add_strays(&mut clean, &views, strays, spacing, random);
        let length = match subject {
            Subject::Part => shape.extent().1,
            // A room's diagonal says nothing about its scanner. This makes 1.2% one to two spacings.
            _ => spacing / 0.012 * random.log_uniform(0.9, 2.2),
        };
        Some(Draft {
            clean,
            creases,
            faces: None,
            length,
            add_noise: Box::new(move |clean, sigma, random| errors.apply(clean, sigma, random)),
        })
    })
}

/// The views, at the resolution that gives just under `wanted` points between them.
fn cast(survey: &Survey, shape: &Shape, surface: &Triangles, wanted: f64, random: &mut Random) -> Option<Vec<View>> {
    let mut pixels = wanted / 6.0;
    for _ in 0..8 {
        let cast = |station| View::cast(survey, station, pixels, shape, surface, random);
        let views: Vec<View> = survey.stations.iter().map(cast).collect();
        let share = views.iter().map(|view| view.hits.len()).sum::<usize>() as f64 / wanted;
        if (0.88..=1.0).contains(&share) {
            return Some(views);
        }
        pixels *= 0.95 / share.max(0.02);
        if pixels > (MOST_PIXELS.0 * wanted).min(MOST_PIXELS.1) {
            break;
        }
    }
    None
}

/// What was done to a scan before it reached us. Each holds how many points were cast for one that is kept.
#[derive(Clone, Copy)]
enum Thinning {
    /// Returns lost or dropped at random.
    Random(f64),
    /// One mean point a voxel, as fusion and down-sampling leave.
    Voxels(f64),
}

impl Thinning {
    fn draw(random: &mut Random) -> Self {
        match random.pick(&[10, 3, 3, 4]) {
            0 => Self::Random(1.0),
            1 => Self::Random(random.between(1.1, 1.3)),
            2 => Self::Random(random.between(1.5, 3.5)),
            _ => Self::Voxels(random.between(2.0, 4.5)),
        }
    }

    fn surplus(self) -> f64 {
        let (Self::Random(surplus) | Self::Voxels(surplus)) = self;
        surplus
    }

    fn apply(self, views: &[View], count: usize, random: &mut Random) -> Vec<Hit> {
        let mut hits: Vec<Hit> = views.iter().flat_map(|view| &view.hits).copied().collect();
        if let Self::Voxels(surplus) = self {
            let mut side = median(hits.iter().map(|hit| hit.spacing)).expect("the scan has points") * surplus.sqrt();
            let turn = nalgebra::Rotation3::new(crate::random::gaussian(random) * f64::from(random.chance(0.7)));
            let mut means = Vec::new();
            for _ in 0..4 {
                means = voxel_means(&hits, |at| (turn * at / side).map(|cell| cell.floor() as i32).into());
                side *= (means.len() as f64 / (0.97 * count as f64)).powf(0.6);
            }
            hits = means;
        }
        let mut rows = rand::seq::index::sample(random, hits.len(), count.min(hits.len())).into_vec();
        rows.sort_unstable();
        rows.into_iter().map(|row| hits[row]).collect()
    }
}

fn voxel_means(hits: &[Hit], voxel: impl Fn(Vector) -> [i32; 3]) -> Vec<Hit> {
    let mut voxels: BTreeMap<[i32; 3], (Hit, f64)> = BTreeMap::new();
    for hit in hits {
        let (mean, count) = voxels.entry(voxel(hit.at)).or_insert((*hit, 0.0));
        *count += 1.0;
        mean.at += (hit.at - mean.at) / *count;
    }
    voxels.into_values().map(|(mean, _)| mean).collect()
}
