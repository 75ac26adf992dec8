//! Robust least squares, and the choice of the simplest kind that fits.

use std::f64::consts::FRAC_PI_2;

use nalgebra::{Isometry3, SMatrix, SVector, Translation3, UnitQuaternion};
use sfd_cloud::{Eigen, Moments};

use crate::cost::{Cost, price};
use crate::tolerance::{DEVIATIONS, Source, Tolerance};
use crate::{Kind, Kinds, Surface, Vector, guess};

/// A smaller misfit is as good as none: it is the rounding of an exact sample's coordinates.
pub(crate) const EXACT: f64 = 0.054;
/// Tukey's weight ends at this many standard deviations.
const TUKEY: f64 = 4.7;

/// A point to fit to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub at: Vector,
    /// A rough one, of either sign.
    pub normal: Vector,
    pub tolerance: Tolerance,
}

impl Sample {
    /// With a surface's normal in place of its own.
    pub fn on(self, surface: &Surface) -> Self {
        Self { normal: surface.normal(self.at), ..self }
    }

    /// Its signed distance from a surface, in units of its noise.
    #[inline]
    pub fn error(&self, surface: &Surface) -> f64 {
        surface.distance(self.at) / self.tolerance.noise
    }
}

/// A surface, and how well it fits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fit {
    pub surface: Surface,
    /// A robust standard deviation of the points' distances, in units of their noise.
    pub misfit: f64,
}

impl Fit {
    /// Of a surface as it is.
    pub fn of(surface: Surface, samples: &[Sample]) -> Self {
        let least = samples.first().map_or(0.0, |sample| sample.tolerance.least_misfit());
        Self { surface, misfit: misfit(samples.iter().map(|sample| sample.error(&surface))).max(least) }
    }

    /// The cheapest surface of some `kinds`, or a plane. The `known` ones are tried too, and so are their axes.
    pub fn best(samples: &[Sample], known: &[Surface], kinds: Kinds, correlation: f64) -> Self {
        let plane = Self::plane(samples);
        if plane.misfit < EXACT {
            return plane;
        }
        let nodes = Cost::new(samples.len(), correlation, &[3.0 * EXACT, form(samples)]);
        let cost = |fit: &Self| nodes.of(fit.misfit) + price(fit.surface.kind());
        let could_win =
            |kind: Kind, best: &Self| nodes.of(samples[0].tolerance.least_misfit()) + price(kind) < cost(best);
        if !could_win(Kind::Cylinder, &plane) {
            return plane;
        }
        let (few, mut best) = (subsample(samples, 48), plane);
        let guesses = guess::surfaces(&few, known).into_iter().filter(|guess| kinds.has(guess.kind()));
        let mut guesses: Vec<_> = guesses.map(|guess| Self::of(guess, &few)).collect();
        guesses.sort_by(|a, b| {
            price(a.surface.kind()).total_cmp(&price(b.surface.kind())).then(a.misfit.total_cmp(&b.misfit))
        });
        guesses.dedup_by_key(|guess| guess.surface.kind());
        for guess in guesses {
            if !could_win(guess.surface.kind(), &best) || guess.misfit > 2.0 * best.misfit {
                continue;
            }
            let rough = Self::refined(guess.surface, &few, 6);
            if rough.misfit < 1.2 * best.misfit {
                let fit = if few.len() < samples.len() { Self::refined(rough.surface, samples, 4) } else { rough };
                let is_resolved = fit.surface.radius() > samples[0].tolerance.least_radius;
                best = if is_resolved && cost(&fit) < cost(&best) { fit } else { best };
            }
        }
        best
    }

    /// The best surface of one kind, if there is a guess at one.
    pub fn of_kind(samples: &[Sample], known: &[Surface], kind: Kind) -> Option<Self> {
        let few = subsample(samples, 48);
        let guesses = guess::surfaces(&few, known).into_iter().chain([Self::plane(&few).surface]);
        let guesses = guesses.filter(|guess| guess.kind() == kind).map(|guess| Self::of(guess, &few));
        Some(Self::refined(guesses.min_by(|a, b| a.misfit.total_cmp(&b.misfit))?.surface, samples, 8))
    }

    pub fn plane(samples: &[Sample]) -> Self {
        Self::refined(Surface::plane_through(samples.iter().map(|sample| sample.at)), samples, 4)
    }

    /// Whether it is a plane without noise.
    pub fn is_exact(&self) -> bool {
        self.misfit < EXACT && self.surface.is_plane()
    }

    /// How far from the surface its nodes may lie. An exact plane leaves a fillet all of its own.
    pub fn reach(&self) -> f64 {
        if self.is_exact() { 4.0 * EXACT } else { DEVIATIONS * self.misfit.max(1.0) }
    }

    /// Improves a surface by Levenberg and Marquardt's method, in so many steps at most.
    pub fn refined(surface: Surface, samples: &[Sample], steps: usize) -> Self {
        let (middle, spread) = covariance(samples.iter().map(|sample| sample.at));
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

    /// The next surface for each damping, which stills the unknowns that do nothing to it.
    fn step(&self, samples: &[Sample], middle: Vector, size: f64) -> impl Fn(f64) -> Option<Surface> + use<> {
        let (surface, (matrix, right)) = (self.surface, self.normal_equations(samples, middle, size));
        let least = samples.iter().map(|sample| sample.tolerance.noise).fold(f64::INFINITY, f64::min);
        move |damping| {
            let step = (matrix + SMatrix::identity() * (damping * matrix.trace())).cholesky()?.solve(&right);
            let turn = UnitQuaternion::new(step.fixed_rows::<3>(3) / size);
            let motion = Translation3::from(step.fixed_rows::<3>(0).into_owned())
                * Isometry3::rotation_wrt_point(turn, middle.into());
            let next = surface.changed(&motion, step[6], step[7] / shape_unit(&surface, size));
            Some(next.centred(middle)).filter(|next| is_sound(next, least))
        }
    }

    /// Every kind has the same unknowns, each a length: a shift, a turn, an offset and a change of shape.
    fn normal_equations(&self, samples: &[Sample], middle: Vector, size: f64) -> (SMatrix<f64, 8, 8>, SVector<f64, 8>) {
        let (surface, unit) = (self.surface, shape_unit(&self.surface, size));
        let (mut matrix, mut right) = (SMatrix::<f64, 8, 8>::zeros(), SVector::<f64, 8>::zeros());
        let reach = TUKEY * self.misfit.max(0.01 * EXACT);
        for &Sample { at, tolerance: Tolerance { noise, .. }, .. } in samples {
            let (distance, normal) = surface.measure(at);
            let root = (1.0 - (distance / (noise * reach)).powi(2)).max(0.0) * (size / noise);
            let (turn, reshape) = ((at - middle).cross(&normal) / size, surface.reshaping(at, normal) / unit);
            let row = [normal.x, normal.y, normal.z, turn.x, turn.y, turn.z, 1.0, reshape].map(|value| value * root);
            for (column, factor) in matrix.data.0.iter_mut().zip(row) {
                column.iter_mut().zip(row).for_each(|(sum, value)| *sum += factor * value);
            }
            right += SVector::from(row) * (root * distance);
        }
        (matrix, right)
    }

    /// The standard errors of a round surface's offset and of its change of shape, if the samples were independent.
    pub fn standard_errors(&self, samples: &[Sample]) -> [f64; 2] {
        let (middle, spread) = covariance(samples.iter().map(|sample| sample.at));
        let size = spread.values[2].sqrt();
        let (matrix, _) = self.normal_equations(samples, middle, size);
        // Through the damping twice, so that an unknown that does nothing has no error.
        let inverse = (matrix + SMatrix::identity() * (1e-10 * matrix.trace())).try_inverse().unwrap_or_default();
        let errors = (inverse * matrix * inverse).diagonal().map(|variance| variance.abs().sqrt() * self.misfit * size);
        [errors[6], errors[7] / shape_unit(&self.surface, size)]
    }
}

impl Surface {
    /// The simplest surface for some points, each with a rough normal, whose errors have this standard deviation.
    pub fn fit(points: &[(Vector, Vector)], noise: f64) -> Self {
        let tolerance = Tolerance { noise, warp: 0.0, smoothing: 0.0, least_radius: 0.0, source: Source::Given };
        let samples = subsample(points, 300).into_iter().map(|(at, normal)| Sample { at, normal, tolerance });
        Fit::best(&Vec::from_iter(samples), &[], Kinds::default(), 0.0).surface
    }

    /// The plane that is nearest to some points.
    pub fn plane_through(points: impl Iterator<Item = Vector>) -> Self {
        let (point, spread) = covariance(points);
        Self::Plane { point, normal: spread.axes[0].into() }
    }
}

/// What makes a length of a change of shape: a cone's is an angle.
fn shape_unit(surface: &Surface, size: f64) -> f64 {
    if surface.kind() == Kind::Cone { size } else { 1.0 }
}

/// The standard deviation of some errors, from the smallest four fifths.
pub(crate) fn misfit(errors: impl Iterator<Item = f64>) -> f64 {
    let mut squares: Vec<f64> = errors.map(|error| error * error).collect();
    let count = (4 * squares.len()).div_ceil(5);
    if count < squares.len() {
        squares.select_nth_unstable_by(count, f64::total_cmp);
    }
    // That part of Gaussian noise has 0.662 of its deviation.
    let misfit = (squares[..count].iter().sum::<f64>() / count as f64).sqrt() / 0.662;
    if misfit.is_nan() { f64::INFINITY } else { misfit }
}

/// A face's size: the root mean square radius of a disc that is as large.
pub(crate) fn size(samples: &[Sample]) -> f64 {
    let [_, width, length] = covariance(samples.iter().map(|sample| sample.at)).1.values;
    (2.0 * (width * length).sqrt()).sqrt()
}

/// The mean tolerance of some samples.
pub(crate) fn tolerance(samples: &[Sample]) -> Tolerance {
    let noise = samples.iter().map(|sample| sample.tolerance.noise).sum::<f64>() / samples.len() as f64;
    Tolerance { noise, ..samples[0].tolerance }
}

/// The form error that a face with these samples may have.
pub(crate) fn form(samples: &[Sample]) -> f64 {
    tolerance(samples).form(size(samples))
}

/// A tube as thin as the `noise` would fit any thread of points.
pub(crate) fn is_sound(surface: &Surface, noise: f64) -> bool {
    let is_folded = matches!(surface, Surface::Cone { half_angle, .. } if half_angle.abs() > FRAC_PI_2 - 0.005);
    surface.is_plane() || ((4.0 * noise..1e7 * noise).contains(&surface.radius()) && !is_folded)
}

/// The mean of some points, and their covariance.
pub(crate) fn covariance(mut points: impl Iterator<Item = Vector>) -> (Vector, Eigen) {
    let (origin, mut moments) = (points.next().unwrap_or_default(), Moments::default());
    moments.add([0.0; 3]);
    points.for_each(|point| moments.add((point - origin).into()));
    (origin + Vector::from(moments.centroid()), Eigen::of([moments.covariance()])[0])
}

/// At most `count` items, at even steps.
pub(crate) fn subsample<T: Copy>(items: &[T], count: usize) -> Vec<T> {
    let count = count.min(items.len());
    (0..count).map(|step| items[step * items.len() / count]).collect()
}

/// The value that a `share` of them are below.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    let rank = (share * values.len().checked_sub(1)? as f64).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}
