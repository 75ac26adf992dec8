//! Point-to-plane ICP.

use nalgebra::{Matrix6, Rotation3, Translation3, Vector3, Vector6};
use rayon::prelude::*;

use super::Rigid;
use super::constraint::Pivot;
use super::surface::{Sample, Surface};

/// How samples are laid on a surface.
#[derive(Clone, Copy)]
pub(super) struct Icp<'a> {
    pub target: &'a Surface,
    /// How far off a partner may be.
    pub reach: f64,
    /// The distance from its partner's plane at which a sample is half believed.
    pub tolerance: f64,
}

impl Icp<'_> {
    /// Improves `motion` at most `rounds` times. A motion that the surface does not resist is left as it is.
    pub fn refine(&self, samples: &[Sample], mut motion: Rigid, rounds: usize) -> Rigid {
        let at_rest = Pivot::of(samples.iter().copied());
        for _ in 0..rounds {
            let pivot = Pivot { centre: motion.transform_point(&at_rest.centre.into()).into(), ..at_rest };
            // Fixed blocks, summed in order, give the same digits on any number of threads.
            let blocks: Vec<_> = samples.par_chunks(1024).map(|block| self.equations(block, &motion, &pivot)).collect();
            let (stiffness, pull) = blocks.into_iter().fold(Equations::default(), |a, b| (a.0 + b.0, a.1 + b.1));
            let damped = stiffness + Matrix6::identity() * (1e-4 * stiffness.trace());
            let Some(step) = damped.cholesky().map(|factors| factors.solve(&pull)) else { break };

            let (turn, centre) = (Rotation3::new(step.xyz() / pivot.size), Vector3::from(pivot.centre));
            let shift = Vector3::new(step[3], step[4], step[5]) + centre - turn * centre;
            motion = Rigid::from_parts(Translation3::from(shift), turn) * motion;
            if step.norm() < 1e-4 * self.tolerance {
                break;
            }
        }
        motion
    }

    /// The sample's partner once it is moved, if it lies within the tolerance, and how well: from 1 down to 0.
    #[inline]
    pub fn fit(&self, moved: &Sample) -> Option<(usize, f64)> {
        let place = self.target.partner(moved, self.reach)?;
        let off = self.target.samples[place].height(moved.point) / self.tolerance;
        (off.abs() < 1.0).then_some((place, 1.0 - off * off))
    }

    /// The mean fit of the samples.
    pub fn score(&self, samples: &[Sample], motion: &Rigid) -> f64 {
        let fits = samples.iter().filter_map(|sample| self.fit(&sample.moved(motion)));
        fits.map(|fit| fit.1).sum::<f64>() / samples.len() as f64
    }

    /// The root mean square distance to their partners' planes, of the samples that fit.
    pub fn residual(&self, samples: &[Sample], motion: &Rigid) -> f64 {
        let pairs = self.pairs(samples, motion);
        let squares: f64 = pairs.iter().map(|[moved, partner]| partner.height(moved.point).powi(2)).sum();
        (squares / pairs.len().max(1) as f64).sqrt()
    }

    /// Each sample that fits, moved, with its partner.
    pub fn pairs(&self, samples: &[Sample], motion: &Rigid) -> Vec<[Sample; 2]> {
        let moved = samples.iter().map(|sample| sample.moved(motion));
        moved.filter_map(|moved| Some([moved, self.target.samples[self.fit(&moved)?.0]])).collect()
    }

    fn equations(&self, samples: &[Sample], motion: &Rigid, pivot: &Pivot) -> Equations {
        let (mut stiffness, mut pull) = ([[0.0; 6]; 6], [0.0; 6]);
        for moved in samples.iter().map(|sample| sample.moved(motion)) {
            let Some(place) = self.target.partner(&moved, self.reach) else { continue };
            let partner = &self.target.samples[place];
            let (height, [rates]) = (partner.height(moved.point), pivot.rates(moved.point, partner.normal).data.0);
            let weight = (1.0 + 0.41 * (height / self.tolerance).powi(2)).powi(-2);
            for ((row, pull), rate) in stiffness.iter_mut().zip(&mut pull).zip(rates) {
                row.iter_mut().zip(rates).for_each(|(entry, other)| *entry += weight * rate * other);
                *pull -= weight * rate * height;
            }
        }
        (stiffness.into(), pull.into())
    }
}

/// The normal equations of one round.
type Equations = (Matrix6<f64>, Vector6<f64>);
