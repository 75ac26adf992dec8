//! Shorthands for random draws.

use rand::RngExt;
use sfd_cloud::Random;

use crate::Vector;

/// Draws from the distributions that generators use.
pub(crate) trait Draw {
    fn chance(&mut self, probability: f64) -> bool;
    fn between(&mut self, low: f64, high: f64) -> f64;
    fn log_uniform(&mut self, low: f64, high: f64) -> f64;
    /// With these odds a [`log_uniform`](Self::log_uniform), and otherwise zero.
    fn sometimes(&mut self, probability: f64, low: f64, high: f64) -> f64;
    /// Standard normal.
    fn normal(&mut self) -> f64;
    /// From `low` to `high`, both included.
    fn count(&mut self, low: usize, high: usize) -> usize;
    /// An index, with these odds.
    fn pick(&mut self, weights: &[u32]) -> usize;
}

impl Draw for Random {
    fn chance(&mut self, probability: f64) -> bool {
        self.random_bool(probability)
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.random::<f64>()
    }

    fn log_uniform(&mut self, low: f64, high: f64) -> f64 {
        self.between(low.ln(), high.ln()).exp()
    }

    fn sometimes(&mut self, probability: f64, low: f64, high: f64) -> f64 {
        if self.chance(probability) { self.log_uniform(low, high) } else { 0.0 }
    }

    fn normal(&mut self) -> f64 {
        self.sample(rand_distr::StandardNormal)
    }

    fn count(&mut self, low: usize, high: usize) -> usize {
        self.random_range(low..=high)
    }

    fn pick(&mut self, weights: &[u32]) -> usize {
        self.sample(rand::distr::weighted::WeightedIndex::new(weights).expect("the odds are constants"))
    }
}

/// Standard normal noise on each axis.
pub(crate) fn gaussian(random: &mut Random) -> Vector {
    Vector::from_fn(|_, _| random.normal())
}
