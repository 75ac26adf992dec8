//! Signs that a cloud is sampled too finely for its nearest points to hold a surface's shape.
//!
//! One neighbourhood proves nothing, so each sign is averaged over a region of about a thousand points.

use std::f64::consts::PI;

use rayon::prelude::*;
use sfd_cloud::vector::{distance, squared_distance, sub};
use sfd_cloud::{Eigen, KdTree, Moments, Point, Symmetric};

/// When this many nearest points lie on a line, the next line is over four times farther than the next point.
const NARROW: usize = 10;

/// The coarse neighbourhood, which covers about 200 fine points.
const WIDE: usize = 48;

/// The signs spread this many times, through every third of those neighbours.
const SPREADS: usize = 3;

/// The most rounds that signs may ask for, so that a wire does not thin for ever.
const ROUNDS: usize = 6;

/// Noise is no reason to leave fewer points than this in a whole cloud. With so few, a part's own walls
/// are as close together as noise is deep, and cannot be told from it.
const FEWEST_AFTER_NOISE: usize = 5000;

/// Why a coarse point stands in for the fine points that gave way to it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reason {
    /// The noise is well above the spacing.
    Noise,
    /// Scan lines, near-duplicates, or a spacing finer than was asked for.
    Sampling,
}

/// What a fine point's nearest neighbours show.
#[derive(Clone, Copy)]
pub(super) struct Signs {
    /// From 0 to 255, for none to a third of the variance lying across the plane.
    thickness: u8,
    linear: bool,
    /// How many neighbours are near-duplicates: four times nearer than all the rest.
    pub twins: u8,
}

impl Signs {
    /// `near` is the point and its 16 nearest.
    pub fn new(points: &[Point], near: &[u32]) -> Self {
        let away = |other: u32| squared_distance(points[other as usize], points[near[0] as usize]);
        let [nearest, small, larger] = Eigen::of(covariances(points, near, [5, NARROW, 13])).map(|eigen| eigen.values);
        // Two clean walls close together fill a volume too, but unlike noise they often leave five points in a plane.
        let is_clean = thickness(nearest) < 5e-4;
        Self {
            thickness: if is_clean { 0 } else { (thickness(larger) * 765.0).round() as u8 },
            linear: is_linear(small),
            twins: near[1..]
                .windows(2)
                .rposition(|pair| away(pair[1]) > 16.0 * away(pair[0]))
                .map_or(0, |i| i as u8 + 1),
        }
    }
}

/// The fine neighbourhood that a coarse point grew from.
pub(super) struct Seed {
    covariance: Symmetric,
    reach: f64,
    twinned: bool,
}

impl Seed {
    /// `near` is the kept point and its 16 nearest.
    pub fn new(points: &[Point], near: &[u32], twinned: bool) -> Self {
        let [covariance] = covariances(points, near, [NARROW]);
        Self { covariance, reach: reach(points, near), twinned }
    }
}

fn covariances<const N: usize>(points: &[Point], near: &[u32], sizes: [usize; N]) -> [Symmetric; N] {
    let offset = |other: u32| sub(points[other as usize], points[near[0] as usize]);
    Moments::nested(near, sizes, offset).map(|moments| moments.covariance())
}

fn reach(points: &[Point], near: &[u32]) -> f64 {
    distance(points[near[near.len() - 1] as usize], points[near[0] as usize])
}

fn thickness([low, middle, high]: [f64; 3]) -> f32 {
    (low / (low + middle + high + f64::MIN_POSITIVE)) as f32
}

fn is_linear([_, middle, high]: [f64; 3]) -> bool {
    middle < 0.15 * high
}

/// The signs around a coarse point. All but the thicknesses are shares of the points there.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Region {
    fine_thickness: f32,
    coarse_thickness: f32,
    /// On a single line, or on a ribbon that thins to one of several lines.
    lines: f32,
    twins: f32,
    /// In a clump that is far smaller than the distance to the next.
    clumps: f32,
    /// Closer together than was asked for.
    fine: f32,
    /// Standing in for finer points, and doing so because of noise.
    thinned: f32,
    denoised: f32,
}

/// Integer sums over the fine points that gave way to one coarse point, which no order of adding can change.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    count: u32,
    thickness: u32,
    linear: u32,
    twinned: u32,
    thinned: u32,
    denoised: u32,
}

impl Tally {
    /// Counts a fine point, with the reason why it stands in for finer ones.
    pub fn add(&mut self, signs: Signs, reason: Option<Reason>) {
        self.count += 1;
        self.thickness += u32::from(signs.thickness);
        self.linear += u32::from(signs.linear);
        self.twinned += u32::from(signs.twins > 0);
        self.thinned += u32::from(reason.is_some());
        self.denoised += u32::from(reason == Some(Reason::Noise));
    }
}

impl Region {
    fn new(points: &[Point], near: &[u32], tally: Tally, seed: &Seed, scale: f64) -> Self {
        let share = |sum: u32| sum as f32 / tally.count as f32;
        let [small, wide] = Eigen::of(covariances(points, near, [NARROW, WIDE]));
        let (small, normal, wide) = (small.values, wide.axes[0], wide.values);
        // Noise along the ray widens a scan line to a ribbon, which is still a line when seen from above.
        let ribbon = thickness(wide) < 0.04 && is_linear(Eigen::of([seed.covariance.flattened(normal)])[0].values);
        let reach = reach(points, near);
        Self {
            fine_thickness: share(tally.thickness) / 765.0,
            coarse_thickness: thickness(wide),
            lines: share(tally.linear).max(f32::from((ribbon || is_linear(small)) && !is_linear(wide))),
            twins: share(tally.twinned),
            clumps: f32::from(reach > 8.0 * seed.reach),
            // A round doubles the spacing, so it comes closer to `scale` if it ends below √2 times that.
            fine: f32::from(reach * (PI / WIDE as f64).sqrt() < scale * 2f64.sqrt()),
            thinned: share(tally.thinned),
            denoised: share(tally.denoised),
        }
    }

    /// Thinning starts at noise of about 0.75 spacings, and once started goes on until the means keep about a third of one.
    /// Walls that are close together look like deep noise, so it does not start near any place that is `quiet`.
    fn is_noisy(&self, quiet: f32) -> bool {
        if self.denoised > 0.5 {
            self.fine_thickness > 0.085
        } else {
            self.fine_thickness > 0.12 && self.coarse_thickness > 0.003 && quiet < 0.05
        }
    }

    fn is_quiet(&self) -> bool {
        self.fine_thickness < 0.1
    }

    fn is_uneven(&self, seed: &Seed, round: usize) -> bool {
        self.lines > 0.5 || self.clumps > 0.6 || seed.twinned && self.twins > if round == 0 { 0.6 } else { 0.1 }
    }
}

/// For each coarse point, why it should stand in for its fine points, if it should.
/// `tallies` go by its place and `seeds` by its row.
/// `scale` is the spacing asked for, or zero.
pub(super) fn diagnose(
    coarse: &KdTree,
    tallies: &[Tally],
    seeds: &[Seed],
    scale: f64,
    round: usize,
) -> Vec<Option<Reason>> {
    let (points, by_signs) = (coarse.points(), round < ROUNDS);
    let seed = |place: usize| &seeds[coarse.rows()[place] as usize];
    let (regions, lists): (Vec<Region>, Vec<[u32; WIDE / 3]>) = coarse
        .par_nearest(points, WIDE, |place, near| {
            (Region::new(points, near, tallies[place], seed(place), scale), std::array::from_fn(|i| near[3 * i]))
        })
        .unzip();
    let regions: Vec<Region> = bytemuck::cast_vec(spread::<8>(bytemuck::cast_vec(regions), &lists, SPREADS));
    let quiet = spread(regions.iter().map(|region| [f32::from(region.is_quiet())]).collect(), &lists, 4 * SPREADS);
    let reason = |(place, region): (usize, &Region)| {
        if region.thinned <= 0.5 {
            None
        } else if by_signs && points.len() >= FEWEST_AFTER_NOISE && region.is_noisy(quiet[place][0]) {
            Some(Reason::Noise)
        } else {
            (by_signs && region.is_uneven(seed(place), round) || region.fine > 0.5).then_some(Reason::Sampling)
        }
    };
    regions.iter().enumerate().map(reason).collect()
}

/// Replaces each point's values by their mean over its list, several `times`.
fn spread<const N: usize>(values: Vec<[f32; N]>, lists: &[[u32; WIDE / 3]], times: usize) -> Vec<[f32; N]> {
    (0..times).fold(values, |values, _| {
        let mean = |near: &[u32; WIDE / 3]| {
            let mut sums = [0.0; N];
            for &place in near {
                sums.iter_mut().zip(values[place as usize]).for_each(|(sum, value)| *sum += value);
            }
            sums.map(|sum| sum / near.len() as f32)
        };
        lists.par_iter().with_min_len(4096).map(mean).collect()
    })
}
