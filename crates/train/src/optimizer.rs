//! The optimisers, and the schedule of their rate.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};
use sfd_model::ops::{self, Parameter, Step};
use sfd_model::{Arrays, Entry, Role, Weights, require};

const PREFIXES: [&str; 2] = ["optimizer.mean.", "optimizer.square."];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OptimizerSettings {
    pub kind: Kind,
    /// The rate at the top of each cosine.
    pub rate: f64,
    /// The rate at the bottom.
    pub floor: f64,
    pub weight_decay: f64,
    /// The length of the first cosine, or 0 for one that spans the run.
    pub restart_epochs: f64,
    /// Each cosine's length over that of the one before.
    pub restart_growth: f64,
    /// The rate rises from 0 over this long.
    pub warmup_epochs: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// PyTorch's, whose weight decay is an L2 term in the gradient.
    Adam,
    /// Orthogonalised momentum for matrices, with decoupled decay, and Adam for the rest.
    Muon,
}

impl Default for OptimizerSettings {
    fn default() -> Self {
        Self {
            kind: Kind::Adam,
            rate: 1e-3,
            floor: 1e-5,
            weight_decay: 1e-4,
            restart_epochs: 0.0,
            restart_growth: 2.0,
            warmup_epochs: 0.0,
        }
    }
}

impl OptimizerSettings {
    /// The rate after `epoch` of `epochs`, fractions included.
    pub fn rate_at(&self, epoch: f64, epochs: usize) -> f64 {
        let (mut elapsed, mut period) =
            (epoch, if self.restart_epochs > 0.0 { self.restart_epochs } else { epochs as f64 });
        while elapsed >= period {
            (elapsed, period) = (elapsed - period, period * self.restart_growth);
        }
        let warmth = if epoch < self.warmup_epochs { epoch / self.warmup_epochs } else { 1.0 };
        warmth * (self.floor + (self.rate - self.floor) * (1.0 + (PI * elapsed / period).cos()) / 2.0)
    }

    pub fn check(&self) -> Result<(), String> {
        require(self.rate > 0.0 && self.rate.is_finite(), "optimizer.rate must be positive")?;
        require((0.0..=self.rate).contains(&self.floor), "optimizer.floor must be from 0 to the rate")?;
        require(
            self.weight_decay >= 0.0 && self.warmup_epochs >= 0.0,
            "optimizer.weight_decay and warmup_epochs must not be negative",
        )?;
        require(
            self.restart_epochs == 0.0 || self.restart_epochs >= 1.0,
            "optimizer.restart_epochs must be 0 or at least 1",
        )?;
        require(self.restart_growth >= 1.0, "optimizer.restart_growth must be at least 1")
    }
}

/// The paper's: 0.1, halved every 10 epochs, down to 0.01.
pub(crate) fn batch_norm_momentum(epoch: usize) -> f64 {
    (0.1 * 0.5f64.powi((epoch / 10) as i32)).max(0.01)
}

/// Adam or Muon, with its state.
pub struct Optimizer {
    settings: OptimizerSettings,
    /// Running means of each gradient and of its square.
    moments: [Weights; 2],
}

impl Optimizer {
    /// Before its first step on `weights`.
    pub fn new(settings: &OptimizerSettings, weights: &Weights) -> Self {
        Self { settings: settings.clone(), moments: [(); 2].map(|()| weights.map(Entry::zeros)) }
    }

    pub(crate) fn state(&self) -> Arrays {
        self.moments.iter().zip(PREFIXES).flat_map(|(moment, prefix)| moment.to_arrays(prefix)).collect()
    }

    pub(crate) fn restore(&mut self, state: &Arrays) -> Result<(), String> {
        for (moment, prefix) in self.moments.iter_mut().zip(PREFIXES) {
            *moment = moment.filled_from(state, prefix)?;
        }
        Ok(())
    }

    /// Takes step number `step`, counting from 1.
    pub fn step(&mut self, weights: &mut Weights, gradients: &Weights, step: usize, rate: f64) {
        let OptimizerSettings { kind, weight_decay, .. } = self.settings;
        let ([means, squares], mut by_adam, mut by_muon) = (&mut self.moments, Vec::new(), Vec::new());
        let moments = means.entries.iter_mut().zip(&mut squares.entries);
        for ((entry, gradient), (mean, square)) in weights.entries.iter_mut().zip(&gradients.entries).zip(moments) {
            let [weight, mean, square] = [&mut entry.tensor, &mut mean.tensor, &mut square.tensor];
            let parameter = Parameter { weight, gradient: &gradient.tensor, mean, square };
            match (entry.role, kind) {
                (Role::Statistic, _) => {}
                (Role::Matrix, Kind::Muon) => by_muon.push(parameter),
                _ => by_adam.push(parameter),
            }
        }
        let step = Step { number: step, rate, weight_decay };
        ops::muon(&mut by_muon, step);
        ops::adam(&mut by_adam, if kind == Kind::Adam { step } else { Step { weight_decay: 0.0, ..step } });
    }
}

#[cfg(test)]
mod tests {
    use sfd_model::Device;
    use sfd_model::ops::{tensor, values};

    use super::*;

    #[test]
    fn the_rate_restarts_at_10_30_and_70_epochs() {
        let paper = OptimizerSettings { restart_epochs: 10.0, ..OptimizerSettings::default() };
        let middle = (1e-3 + 1e-5) / 2.0;
        for (epoch, rate) in [
            (0.0, 1e-3),
            (5.0, middle),
            (9.9999, 1e-5),
            (10.0, 1e-3),
            (20.0, middle),
            (30.0, 1e-3),
            (70.0, 1e-3),
            (110.0, middle),
        ] {
            assert!((paper.rate_at(epoch, 200) - rate).abs() < 1e-9, "at {epoch}");
        }
        let single = OptimizerSettings { warmup_epochs: 1.0, ..OptimizerSettings::default() };
        assert!(single.rate_at(0.0, 40) == 0.0 && (single.rate_at(20.0, 40) - middle).abs() < 1e-9);
        assert_eq!([0, 9, 10, 30, 40, 199].map(batch_norm_momentum), [0.1, 0.1, 0.05, 0.0125, 0.01, 0.01]);
    }

    #[test]
    fn adam_follows_its_formula() {
        let single = |value| Weights {
            entries: vec![Entry {
                name: "w".into(),
                role: Role::Matrix,
                tensor: tensor(vec![value], 1, &Device::flex()),
            }],
        };
        let mut weights = single(1.0);
        let mut optimizer =
            Optimizer::new(&OptimizerSettings { weight_decay: 0.1, ..OptimizerSettings::default() }, &weights);
        let (mut expected, mut mean, mut square) = (1.0, 0.0, 0.0);
        for (step, gradient) in (1..).zip([0.5, -2.0, 0.0, 0.25]) {
            optimizer.step(&mut weights, &single(gradient as f32), step as usize, 0.05);
            let gradient: f64 = gradient + 0.1 * expected;
            (mean, square) = (0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient * gradient);
            expected -=
                0.05 * mean / (1.0 - 0.9f64.powi(step)) / ((square / (1.0 - 0.999f64.powi(step))).sqrt() + 1e-8);
            assert!((f64::from(values(weights.entries[0].tensor.clone())[0]) - expected).abs() < 1e-6);
        }
    }
}
