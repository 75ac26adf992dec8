//! Updates of weights and statistics, a tensor at a time.

use burn::prelude::*;

use crate::types::{Parameter, Step};

const BETAS: [f64; 2] = Step::BETAS;

pub fn adam(parameters: &mut [Parameter], step: Step) {
    let [mean_share, square_share] = step.shares();
    for Parameter { weight, gradient, mean, square } in parameters {
        let gradient = gradient.clone() + weight.clone() * step.weight_decay;
        mean.inplace(|mean| mean * BETAS[0] + gradient.clone() * (1.0 - BETAS[0]));
        square.inplace(|square| square * BETAS[1] + gradient.square() * (1.0 - BETAS[1]));
        let spread = (square.clone() / square_share).sqrt() + Step::EPSILON;
        weight.inplace(|weight| weight - mean.clone() / spread * (step.rate / mean_share));
    }
}

pub fn muon(parameters: &mut [Parameter], step: Step) {
    for Parameter { weight, gradient, mean, .. } in parameters {
        mean.inplace(|mean| mean * BETAS[0] + gradient.clone() * (1.0 - BETAS[0]));
        let direction = orthogonalised(mean.clone() * BETAS[0] + gradient.clone() * (1.0 - BETAS[0]));
        let rate = step.muon_rate(weight.dims());
        weight.inplace(|weight| weight * (1.0 - step.rate * step.weight_decay) - direction * rate);
    }
}

fn orthogonalised(matrix: Tensor<2>) -> Tensor<2> {
    let ([rows, width], [linear, cubic, quintic]) = (matrix.dims(), Step::NEWTON_SCHULZ);
    if rows > width {
        return orthogonalised(matrix.transpose()).transpose();
    }
    let norm = matrix.clone().square().sum().sqrt().reshape([1, 1]);
    (0..Step::ITERATIONS).fold(matrix / (norm + 1e-12), |x, _| {
        let gram = x.clone().matmul(x.clone().transpose());
        (gram.clone().matmul(gram.clone()) * quintic + gram * cubic).matmul(x.clone()) + x * linear
    })
}

pub fn moving_averages(averages: &[&Tensor<2>], latest: &[&Tensor<2>], momentum: f64) -> Vec<Tensor<2>> {
    let pairs = averages.iter().zip(latest);
    pairs.map(|(&average, &latest)| average.clone() * (1.0 - momentum) + latest.clone() * momentum).collect()
}
