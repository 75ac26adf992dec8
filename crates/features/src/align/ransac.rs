//! RANSAC over matches, of which one in a hundred may be right.
//!
//! A rigid motion keeps distances and angles. So each draw takes a first match, keeps the matches that agree with it on
//! those, and tries triples only among them.

use nalgebra::{Matrix3, Rotation3, Vector3};
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use sfd_cloud::vector::{dot, squared_distance, sub};
use sfd_cloud::{Random, seeded};

use super::Rigid;
use super::surface::Sample;
use super::transform::{Candidate, nearest_rotation};

type Match = [Sample; 2];

/// First matches; and for each, the most pairs of others that are drawn, and the most that agree and are counted.
const DRAWS: usize = 1500;
const TRIES: usize = 200;
const TRIPLES: usize = 12;

/// How much a cosine may differ between the two clouds.
const SLACK: f64 = 0.2;

/// The best motion of each draw, scored by the weight of the matches that it brings within `tolerance`.
pub(super) fn candidates(matches: &[Match], tolerance: f64, seed: u64) -> Vec<Candidate> {
    let firsts = matches.sample_weighted(&mut seeded(seed, "matches"), DRAWS, weight);
    let firsts: Vec<&Match> = firsts.expect("the weights are positive").collect();
    let draw = |(number, first)| best_with(first, matches, tolerance, &mut seeded(seed, &format!("draw {number}")));
    firsts.into_par_iter().enumerate().filter_map(draw).collect()
}

fn best_with(first: &Match, matches: &[Match], tolerance: f64, random: &mut Random) -> Option<Candidate> {
    let friends: Vec<&Match> = matches.iter().filter(|other| agree(first, other, tolerance)).collect();
    let inliers = |motion: Rigid| {
        friends.iter().copied().filter(move |[from, to]| {
            let moved = from.moved(&motion);
            squared_distance(moved.point, to.point) < 2.25 * tolerance * tolerance
                && dot(moved.normal, to.normal).abs() > 0.9
        })
    };
    let draws = (0..TRIES).filter_map(|_| Some([first, friends.choose(random)?, friends.choose(random)?]));
    let triples = draws.filter(|[_, b, c]| agree(b, c, tolerance)).take(TRIPLES);
    let scored = triples.filter_map(of_triple).map(|motion| (motion, inliers(motion).map(weight).sum::<f64>()));
    let (best, score) = scored.max_by(|a, b| a.1.total_cmp(&b.1))?;
    let inliers: Vec<&Match> = inliers(best).chain([first]).collect();
    let motion = if inliers.len() > 3 { least_squares(&inliers)? } else { best };
    Some(Candidate { motion, score })
}

fn weight([from, to]: &Match) -> f64 {
    from.weight.min(to.weight)
}

/// Whether two matches could both be right, and are far enough apart to give a direction.
#[inline]
fn agree(a: &Match, b: &Match, tolerance: f64) -> bool {
    let (from, to) = (sub(b[0].point, a[0].point), sub(b[1].point, a[1].point));
    let (length, other_length) = (dot(from, from).sqrt(), dot(to, to).sqrt());
    let alike = |ours: f64, theirs: f64, slack: f64| (ours.abs() - theirs.abs()).abs() < slack;
    let rise = |ends: &Match| alike(dot(ends[0].normal, from), dot(ends[1].normal, to), SLACK * length);
    alike(length, other_length, tolerance)
        && length > 3.0 * tolerance
        && alike(dot(a[0].normal, b[0].normal), dot(a[1].normal, b[1].normal), SLACK)
        && rise(a)
        && rise(b)
}

/// The motion that takes one triangle's frame and centroid to the other's.
fn of_triple(triple: [&Match; 3]) -> Option<Rigid> {
    let frame = |side: usize| {
        let [a, b, c] = triple.map(|ends| Vector3::from(ends[side].point));
        let (along, across) = ((b - a).try_normalize(0.0)?, (b - a).cross(&(c - a)).try_normalize(0.0)?);
        Some((Matrix3::from_columns(&[along, across, along.cross(&across)]), (a + b + c) / 3.0))
    };
    let ((from_axes, from), (to_axes, to)) = (frame(0)?, frame(1)?);
    Some(joining(to_axes * from_axes.transpose(), from, to))
}

/// Kabsch's solution.
fn least_squares(matches: &[&Match]) -> Option<Rigid> {
    let point = |ends: &Match, side: usize| Vector3::from(ends[side].point);
    let mean = |side| matches.iter().map(|ends| point(ends, side)).sum::<Vector3<f64>>() / matches.len() as f64;
    let (from, to) = (mean(0), mean(1));
    let products: Matrix3<f64> = matches.iter().map(|m| (point(m, 1) - to) * (point(m, 0) - from).transpose()).sum();
    Some(joining(nearest_rotation(products)?, from, to))
}

fn joining(rotation: Matrix3<f64>, from: Vector3<f64>, to: Vector3<f64>) -> Rigid {
    Rigid::from_parts((to - rotation * from).into(), Rotation3::from_matrix_unchecked(rotation))
}
