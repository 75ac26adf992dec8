//! Robust least squares, and the choice of the simplest kind that fits.

use std::f64::consts::FRAC_PI_2;

use nalgebra::{Isometry3, SMatrix, SVector, Translation3, UnitQuaternion};
use sfd_cloud::{Eigen, Moments};

use crate::{Surface, Vector, guess};

/// The share of the points that a misfit counts.
const TRIM: f64 = 0.8;
/// The root mean square of that share of Gaussian noise, in standard deviations.
const TRIMMED_RMS: f64 = 0.662;
/// Tukey's weight ends at this many standard deviations.
const TUKEY: f64 = 4.7;
/// A smaller misfit is as good as none: rounding, or a fine mesh's facets.
pub(crate) const EXACT: f64 = 0.02;
/// Guesses are made from this many points at most.
const GUESSED_FROM: usize = 48;
/// What a parameter costs, as twice a log-likelihood.
const PRICE: f64 = 8.0;
/// What it costs for each point besides, since no surface is quite true.
const PRICE_A_POINT: f64 = 0.04;

/// A point to fit to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub at: Vector,
    /// A rough one, of either sign.
    pub normal: Vector,
    /// How far from its surface it may lie.
    pub tolerance: f64,
    /// The standard deviation that rounding has added to it.
    pub rounding: f64,
}

impl Sample {
    /// Whether a point lies within the tolerance of its tangent plane.
    pub fn is_level_with(&self, point: Vector) -> bool {
        self.normal.dot(&(point - self.at)).abs() < self.tolerance
    }
}

/// A surface, and how well it fits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fit {
    pub surface: Surface,
    /// A robust standard deviation of the points' distances, in tolerances.
    pub misfit: f64,
}

impl Fit {
    /// Of a surface as it is.
    pub fn of(surface: Surface, samples: &[Sample]) -> Self {
        let square = |sample: &Sample| (surface.distance(sample.at) / sample.tolerance).powi(2);
        let mut squares: Vec<f64> = samples.iter().map(square).collect();
        let count = (TRIM * squares.len() as f64).ceil() as usize;
        if count < squares.len() {
            squares.select_nth_unstable_by(count, f64::total_cmp);
        }
        let misfit = (squares[..count].iter().sum::<f64>() / count as f64).sqrt() / TRIMMED_RMS;
        // A terrace of rounded points fits exactly, and is no truer for that.
        let least = samples.first().map_or(0.0, |sample| 0.8 * sample.rounding / sample.tolerance);
        Self { surface, misfit: if misfit.is_nan() { f64::INFINITY } else { misfit.max(least) } }
    }

    /// The best surface of any kind. The `known` ones are tried too, and so are their axes.
    pub fn best(samples: &[Sample], known: &[Surface]) -> Self {
        let plane = Self::plane(samples);
        if plane.misfit < EXACT {
            return plane;
        }
        let (few, mut best) = (spread_over(samples, GUESSED_FROM), plane);
        let mut guesses: Vec<_> = guess::surfaces(&few, known).into_iter().map(|guess| Self::of(guess, &few)).collect();
        guesses.sort_by(|a, b| {
            parameters(&a.surface).total_cmp(&parameters(&b.surface)).then(a.misfit.total_cmp(&b.misfit))
        });
        guesses.dedup_by_key(|guess| guess.surface.kind());
        for guess in guesses {
            let could_win = Self { misfit: 0.0, ..guess }.cost(samples.len()) < best.cost(samples.len());
            if !could_win || guess.misfit > 2.0 * best.misfit {
                continue;
            }
            let rough = Self::refined(guess.surface, &few, 6);
            if rough.misfit < 1.2 * best.misfit {
                let fit = if few.len() < samples.len() { Self::refined(rough.surface, samples, 4) } else { rough };
                if fit.cost(samples.len()) < best.cost(samples.len()) {
                    best = fit;
                }
            }
        }
        best
    }

    pub fn plane(samples: &[Sample]) -> Self {
        let (point, spread) = spread(samples.iter().map(|sample| sample.at));
        Self::refined(Surface::Plane { point, normal: spread.axes[0].into() }, samples, 4)
    }

    /// Improves a surface by Levenberg and Marquardt's method, in so many steps at most.
    pub fn refined(surface: Surface, samples: &[Sample], steps: usize) -> Self {
        let (middle, spread) = spread(samples.iter().map(|sample| sample.at));
        let size = spread.values[2].sqrt();
        let mut fit = Self::of(surface.centred(middle), samples);
        for _ in 0..steps {
            let step = fit.step(samples, middle, size);
            let tries = [1e-10, 1e-5, 1e-2].into_iter().filter_map(step).map(|surface| Self::of(surface, samples));
            let Some(next) = tries.into_iter().find(|next| next.misfit < 1.02 * fit.misfit) else { break };
            let is_settled = next.misfit > 0.97 * fit.misfit || next.misfit < 0.1 * EXACT;
            fit = next;
            if is_settled {
                break;
            }
        }
        fit
    }

    /// The next surface for each damping. Every kind has the same unknowns: a shift, a turn, an offset and a change of
    /// shape. The damping stills those that do nothing to it.
    fn step(&self, samples: &[Sample], middle: Vector, size: f64) -> impl Fn(f64) -> Option<Surface> + use<> {
        let surface = self.surface;
        let unit = if matches!(surface, Surface::Cone { .. }) { size } else { 1.0 };
        let (mut matrix, mut right) = (SMatrix::<f64, 8, 8>::zeros(), SVector::<f64, 8>::zeros());
        let reach = TUKEY * self.misfit.max(0.01 * EXACT);
        for &Sample { at, tolerance, .. } in samples {
            let (distance, normal) = surface.measure(at);
            let root = (1.0 - (distance / (tolerance * reach)).powi(2)).max(0.0) * (size / tolerance);
            let (turn, reshape) = ((at - middle).cross(&normal) / size, surface.reshaping(at, normal) / unit);
            let row = [normal.x, normal.y, normal.z, turn.x, turn.y, turn.z, 1.0, reshape].map(|value| value * root);
            for (column, factor) in matrix.data.0.iter_mut().zip(row) {
                column.iter_mut().zip(row).for_each(|(sum, value)| *sum += factor * value);
            }
            right += SVector::from(row) * (root * distance);
        }
        let least = samples.iter().map(|sample| sample.tolerance).fold(f64::INFINITY, f64::min);
        move |damping| {
            let step = (matrix + SMatrix::identity() * (damping * matrix.trace())).cholesky()?.solve(&right);
            let turn = UnitQuaternion::new(step.fixed_rows::<3>(3) / size);
            let motion = Translation3::from(step.fixed_rows::<3>(0).into_owned())
                * Isometry3::rotation_wrt_point(turn, middle.into());
            Some(surface.changed(&motion, step[6], step[7] / unit).centred(middle)).filter(|next| is_sound(next, least))
        }
    }

    /// What models are compared by: a kind with more parameters has to fit better, the more so on few points.
    fn cost(&self, count: usize) -> f64 {
        let price = PRICE / count as f64 + PRICE_A_POINT;
        (self.misfit.powi(2) + (3.0 * EXACT).powi(2)).ln() + price * parameters(&self.surface)
    }
}

/// A sphere counts for more than its four, since any narrow ring lies on one.
pub(crate) fn parameters(surface: &Surface) -> f64 {
    match surface {
        Surface::Plane { .. } => 3.0,
        Surface::Cylinder { .. } => 5.0,
        Surface::Cone { .. } => 6.0,
        Surface::Sphere { .. } => 6.2,
        Surface::Torus { .. } => 7.5,
    }
}

/// A tube as thin as the `tolerance` would fit any thread of points.
pub(crate) fn is_sound(surface: &Surface, tolerance: f64) -> bool {
    let is_folded = matches!(surface, Surface::Cone { half_angle, .. } if half_angle.abs() > FRAC_PI_2 - 0.005);
    surface.is_plane() || ((1.5 * tolerance..1e7 * tolerance).contains(&surface.radius()) && !is_folded)
}

/// The mean of some points, and their covariance.
pub(crate) fn spread(mut points: impl Iterator<Item = Vector>) -> (Vector, Eigen) {
    let (origin, mut moments) = (points.next().unwrap_or_default(), Moments::default());
    moments.add([0.0; 3]);
    points.for_each(|point| moments.add((point - origin).into()));
    (origin + Vector::from(moments.centroid()), Eigen::of([moments.covariance()])[0])
}

/// At most `count` items, at even steps.
pub(crate) fn spread_over<T: Copy>(items: &[T], count: usize) -> Vec<T> {
    let count = count.min(items.len());
    (0..count).map(|step| items[step * items.len() / count]).collect()
}

/// The value that a `share` of them are below.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    let rank = (share * values.len().checked_sub(1)? as f64).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}
