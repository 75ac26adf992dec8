//! Point-pair features and voting (Drost, Ulrich, Navab and Ilic, 2010).
//!
//! A pair of samples has a distance and three angles. If a scene's pair is one of the model's, the model's first sample
//! and a turn about its normal fix the pose. Every pair from one scene sample votes for such a sample and turn.

use std::f64::consts::{FRAC_PI_2, TAU};

use nalgebra::{Matrix3, Rotation3, Vector3};
use rand::seq::SliceRandom;
use rayon::prelude::*;
use sfd_cloud::vector::{dot, perpendiculars, scale, sub};
use sfd_cloud::{Point, Random};

use super::Rigid;
use super::surface::{Sample, Surface};
use super::transform::Candidate;

/// Bins of an angle between lines. Their centres are 15° apart, and include 0° and 90°, which parts are full of.
const ANGLES: usize = 7;

/// The first angle keeps its sign.
const SIGNED_ANGLES: usize = 2 * ANGLES - 1;

/// Bins of the turn about the first normal.
const TURNS: usize = 32;

/// The most pairs that are kept for one feature.
const BUCKET: usize = 100;

/// A pair of the model: its first sample, and the direction of its second about that one's normal, in 256ths of a turn.
#[derive(Clone, Copy)]
struct Entry {
    first: u16,
    turn: u8,
}

/// The model's pairs by their features. The features are few, so their number is the hash.
pub(super) struct PairTable<'a> {
    model: &'a [Sample],
    quantiser: Quantiser,
    buckets: Vec<Vec<Entry>>,
}

impl<'a> PairTable<'a> {
    /// For up to 65,536 samples that are `step` apart, and pairs shorter than `reach`.
    pub fn new(model: &'a Surface, step: f64, reach: f64, random: &mut Random) -> Self {
        let quantiser = Quantiser::new(step, reach);
        let mut buckets = vec![Vec::new(); quantiser.keys()];
        for (sample, first) in model.samples.iter().zip(0..=u16::MAX) {
            quantiser.each_pair(sample, model, |[key, _], turn| buckets[key].push(Entry { first, turn }));
        }
        // The pairs within a plane are legion and say little. Thinning them saves most of the time, and lets the rare
        // pairs be heard.
        for bucket in buckets.iter_mut().filter(|bucket| bucket.len() > BUCKET) {
            bucket.shuffle(random);
            bucket.truncate(BUCKET);
        }
        Self { model: &model.samples, quantiser, buckets }
    }

    /// For each of `firsts`, and for each sign of its normal, the pose with the most votes.
    pub fn vote(&self, firsts: &[Sample], scene: &Surface) -> Vec<Candidate> {
        let empty = || (vec![[0u16; TURNS]; 2 * self.model.len()], vec![0u32; self.buckets.len()]);
        let poll = |(votes, heard): &mut (Vec<[u16; TURNS]>, Vec<u32>), first: &Sample| {
            votes.fill([0; TURNS]);
            heard.fill(0);
            let (upright, flipped) = votes.split_at_mut(self.model.len());
            self.quantiser.each_pair(first, scene, |keys, turn| {
                // Pairs that differ in nothing vote once, or a table top would outvote the part on it.
                let bit = 1 << (turn >> 3);
                if heard[keys[0]] & bit == 0 {
                    heard[keys[0]] |= bit;
                    self.cast(upright, keys[0], turn);
                    self.cast(flipped, keys[1], turn.wrapping_neg());
                }
            });
            [self.winner(upright, first, 1.0), self.winner(flipped, first, -1.0)]
        };
        let winners = firsts.par_iter().with_min_len(16).map_init(empty, poll);
        winners.flatten_iter().filter(|candidate| candidate.score > 0.0).collect()
    }

    #[inline]
    fn cast(&self, votes: &mut [[u16; TURNS]], key: usize, turn: u8) {
        for entry in &self.buckets[key] {
            let count = &mut votes[usize::from(entry.first)][usize::from(turn.wrapping_sub(entry.turn) >> 3)];
            *count = count.saturating_add(1);
        }
    }

    fn winner(&self, votes: &[[u16; TURNS]], first: &Sample, sign: f64) -> Candidate {
        let votes = votes.as_flattened();
        let most = votes.iter().copied().fold(0, u16::max);
        let best = votes.iter().position(|&count| count == most).unwrap_or(0);
        let (sample, bin) = (best / TURNS, best % TURNS);
        let [before, after] = [TURNS - 1, 1].map(|step| f64::from(votes[sample * TURNS + (bin + step) % TURNS]));
        let score = before + f64::from(most) + after;
        let angle = (bin as f64 + 0.5 + (after - before) / score.max(1.0)) * TAU / TURNS as f64;

        let frame = |normal: Point, sign: f64| {
            let [u, v] = perpendiculars(normal);
            Matrix3::from([scale(normal, sign), u, scale(v, sign)])
        };
        let (from, turn) = (&self.model[sample], Rotation3::from_axis_angle(&Vector3::x_axis(), angle));
        let rotation = frame(first.normal, sign) * turn * frame(from.normal, 1.0).transpose();
        let shift = Vector3::from(first.point) - rotation * Vector3::from(from.point);
        Candidate { motion: Rigid::from_parts(shift.into(), Rotation3::from_matrix_unchecked(rotation)), score }
    }
}

struct Quantiser {
    step: f64,
    reach: f64,
    /// The bin of the angle with each of these evenly spaced sines.
    angles: [u8; 1025],
}

impl Quantiser {
    fn new(step: f64, reach: f64) -> Self {
        let bin = |sine: usize| ((sine as f64 / 1024.0).asin() / FRAC_PI_2 * (ANGLES - 1) as f64).round() as u8;
        Self { step, reach, angles: std::array::from_fn(bin) }
    }

    fn keys(&self) -> usize {
        ((self.reach / self.step) as usize + 2) * ANGLES * ANGLES * SIGNED_ANGLES
    }

    /// Calls `visit` for each pair from `first`, with its keys for either sign of the first normal, and its turn.
    #[inline]
    fn each_pair(&self, first: &Sample, surface: &Surface, mut visit: impl FnMut([usize; 2], u8)) {
        let [u, v] = perpendiculars(first.normal);
        let angle = |sine: f64| usize::from(self.angles[((sine.abs() * 1024.0 + 0.5) as usize).min(1024)]);
        surface.index.each_within(first.point, self.reach, |place, squared| {
            let (second, length) = (&surface.samples[place as usize], squared.sqrt());
            if length < self.step {
                return;
            }
            let line = scale(sub(second.point, first.point), length.recip());
            let rest = (length / self.step) as usize * ANGLES + angle(dot(second.normal, line));
            let level = (rest * ANGLES + angle(dot(second.normal, first.normal))) * SIGNED_ANGLES + ANGLES - 1;
            let rise = dot(first.normal, line);
            let (above, below) = (level + angle(rise), level - angle(rise));
            let turn = (dot(v, line) as f32).atan2(dot(u, line) as f32) * (256.0 / TAU as f32);
            visit(if rise < 0.0 { [below, above] } else { [above, below] }, (turn + 256.5) as u32 as u8);
        });
    }
}
