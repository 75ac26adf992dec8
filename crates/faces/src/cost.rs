//! The one cost that kinds, merges and removals are chosen by: a description length, in nats.
//!
//! A face pays a price for each parameter, and for each node the logarithm of its misfit. Two things make that fit
//! measured surfaces. A misfit below the allowance gains next to nothing. And errors that neighbours share are one
//! error, so that more points of a warped face are not more evidence against it.

use crate::Kind;

/// Of a parameter.
pub(crate) const PRICE: f64 = 4.0;
/// Of a node whose neighbours are all in other patches.
pub(crate) const BORDER: f64 = 0.35;
/// The most nodes that a face is worth as evidence if their errors are independent, and if they are shared.
const EVIDENCE: [f64; 2] = [200.0, 60.0];

/// What a kind's parameters cost.
pub(crate) fn price(kind: Kind) -> f64 {
    PRICE * kind.parameters()
}

/// How some nodes are judged.
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    /// How many independent nodes they are worth.
    pub evidence: f64,
    /// The misfit that tells nothing about their surface, in units of the noise.
    allowance: f64,
}

impl Cost {
    /// For `count` nodes, with a `correlation` between neighbours' errors. The `allowances` are independent.
    pub fn new(count: usize, correlation: f64, allowances: &[f64]) -> Self {
        Self {
            evidence: ((count as f64).recip() + EVIDENCE[0].recip() + correlation / EVIDENCE[1]).recip(),
            allowance: allowances.iter().map(|allowance| allowance * allowance).sum::<f64>().sqrt(),
        }
    }

    /// Of the nodes, if they miss their surface by so much.
    pub fn of(self, misfit: f64) -> f64 {
        self.evidence * misfit.hypot(self.allowance).ln()
    }
}
