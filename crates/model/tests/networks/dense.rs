//! SFD-Net as the paper states it: every copy of every row, in Burn's own operations.

use burn::prelude::*;
use burn::tensor::activation::{relu, softmax};
use sfd_model::ops::tensor;
use sfd_model::{NetSettings, Row, Weights};

type Positions = Vec<Vec<[f32; 3]>>;

pub struct Dense<'a> {
    pub settings: &'a NetSettings,
    pub weights: &'a Weights,
    pub training: bool,
}

fn distance(a: [f32; 3], b: [f32; 3]) -> f64 {
    (0..3).map(|axis| (f64::from(a[axis]) - f64::from(b[axis])).powi(2)).sum::<f64>().sqrt()
}

fn farthest(points: &[[f32; 3]], count: usize) -> Vec<[f32; 3]> {
    let mut picks = vec![points[0]];
    while picks.len() < count {
        let gap = |point: [f32; 3]| match distance(point, [0.0; 3]).powi(2) > 1e-3 {
            true => picks.iter().map(|&pick| distance(point, pick)).fold(f64::MAX, f64::min),
            false => -1.0,
        };
        picks.push(*points.iter().rev().max_by(|a, b| gap(**a).total_cmp(&gap(**b))).unwrap());
    }
    picks
}

fn rows_of(x: &Tensor<2>, rows: Vec<usize>) -> Tensor<2> {
    let (count, rows) = (rows.len(), rows.into_iter().map(|row| row as i32).collect());
    x.clone().select(0, Tensor::from_data(TensorData::new::<i32, _>(rows, [count]), &Device::flex()))
}

impl Dense<'_> {
    fn get(&self, name: String) -> Tensor<2> {
        self.weights.entries.iter().find(|entry| entry.name == name).expect(&name).tensor.clone()
    }

    fn linear(&self, name: &str, x: Tensor<2>) -> Tensor<2> {
        x.matmul(self.get(format!("{name}weight"))) + self.get(format!("{name}bias"))
    }

    fn norm(&self, name: &str, x: Tensor<2>, axis: usize) -> Tensor<2> {
        let (mean, variance) = match self.training || axis == 1 {
            true => (x.clone().mean_dim(axis), x.clone().var_bias(axis)),
            false => (self.get(format!("{name}running_mean")), self.get(format!("{name}running_var"))),
        };
        (x - mean) / (variance + 1e-5).sqrt() * self.get(format!("{name}weight")) + self.get(format!("{name}bias"))
    }

    fn stack(&self, linear: &str, norm: &str, layers: usize, x: Tensor<2>) -> Tensor<2> {
        (0..layers)
            .fold(x, |x, i| relu(self.norm(&format!("{norm}.{i}."), self.linear(&format!("{linear}.{i}."), x), 0)))
    }

    fn transformer(&self, name: &str, heads: usize, chunks: usize, mut x: Tensor<2>) -> Tensor<2> {
        let [rows, width] = x.dims();
        for layer in 0..2 {
            let name = |part: &str| format!("{name}.layers.{layer}.{part}");
            let projected = self.linear(&name("self_attn.in_proj_"), x.clone());
            let [q, k, v] = [0, 1, 2].map(|part| {
                projected
                    .clone()
                    .narrow(1, part * width, width)
                    .reshape([chunks, rows / chunks, heads, width / heads])
                    .swap_dims(1, 2)
            });
            let map = softmax(q.matmul(k.transpose()) / ((width / heads) as f32).sqrt(), 3);
            let attended = map.matmul(v).swap_dims(1, 2).reshape([rows, width]);
            x = self.norm(&name("norm1."), self.linear(&name("self_attn.out_proj."), attended) + x, 1);
            let hidden = relu(self.linear(&name("linear1."), x.clone()));
            x = self.norm(&name("norm2."), self.linear(&name("linear2."), hidden) + x, 1);
        }
        x
    }

    fn abstraction(&self, level: usize, fine: &Positions, coarse: &Positions, x: &Tensor<2>) -> Tensor<2> {
        let mut pooled = Vec::new();
        for (index, branch) in self.settings.levels[level].branches.iter().enumerate() {
            let (mut members, mut offsets) = (Vec::new(), Vec::new());
            for (chunk, (points, centroids)) in fine.iter().zip(coarse).enumerate() {
                for &centroid in centroids {
                    let mut group: Vec<_> =
                        (0..points.len()).filter(|&row| distance(points[row], centroid) < branch.radius).collect();
                    group.resize(branch.size, group[0]);
                    members.extend(group.iter().map(|row| chunk * points.len() + row));
                    offsets
                        .extend(group.iter().flat_map(|&row| [0, 1, 2].map(|axis| points[row][axis] - centroid[axis])));
                }
            }
            let rows = Tensor::cat(vec![rows_of(x, members), tensor(offsets, 3, &Device::flex())], 1);
            let [linear, norm] = ["conv", "bn"].map(|kind| format!("sa{}.{kind}_blocks.{index}", level + 1));
            let rows = self.stack(&linear, &norm, branch.widths.len(), rows);
            let [count, width] = rows.dims();
            pooled.push(
                rows.reshape([count / branch.size, branch.size, width])
                    .max_dim(1)
                    .reshape([count / branch.size, width]),
            );
        }
        Tensor::cat(pooled, 1)
    }

    fn interpolate(fine: &Positions, coarse: &Positions, x: &Tensor<2>) -> Tensor<2> {
        let (mut sources, mut shares) = (Vec::new(), Vec::new());
        for (chunk, (points, centroids)) in fine.iter().zip(coarse).enumerate() {
            for &point in points {
                let mut order: Vec<_> = (0..centroids.len()).collect();
                order.sort_by(|&a, &b| distance(point, centroids[a]).total_cmp(&distance(point, centroids[b])));
                let weights = [0, 1, 2].map(|rank| 1.0 / (distance(point, centroids[order[rank]]) + 1e-8));
                sources.extend(order[..3].iter().map(|row| chunk * centroids.len() + row));
                shares.extend(weights.map(|weight| (weight / weights.iter().sum::<f64>()) as f32));
            }
        }
        let (rows, width) = (sources.len() / 3, x.dims()[1]);
        (rows_of(x, sources) * tensor(shares, 1, &Device::flex()))
            .reshape([rows, 3, width])
            .sum_dim(1)
            .reshape([rows, width])
    }

    /// The sharp logit less the plain one, `[points, 1]`.
    pub fn forward(&self, chunks: &[Vec<Row>]) -> Tensor<2> {
        let (settings, depth, channels) = (self.settings, self.settings.levels.len(), self.settings.inputs.channels());
        let features = |&[x, y, z, a, b, c]: &Row| match channels {
            4 => vec![x, y, z, (a + b + c) / 3.0],
            _ => [x, y, z, a, b, c][..channels].to_vec(),
        };
        let mut states = vec![tensor(chunks.iter().flatten().flat_map(features).collect(), channels, &Device::flex())];
        let mut tiers: Vec<Positions> =
            vec![chunks.iter().map(|rows| rows.iter().map(|row| [row[0], row[1], row[2]]).collect()).collect()];
        for level in 0..depth {
            tiers.push(tiers[level].iter().map(|points| farthest(points, settings.levels[level].centroids)).collect());
            let x = self.abstraction(level, &tiers[level], &tiers[level + 1], &states[level]);
            states.push(if level == 0 && settings.transformer1 {
                self.transformer("transformer1", settings.heads[0], chunks.len(), x)
            } else {
                x
            });
        }
        let mut x = states[depth].clone();
        for (level, widths) in (0..depth).rev().zip(&settings.decoder) {
            x = Self::interpolate(&tiers[level], &tiers[level + 1], &x);
            if level > 0 {
                x = Tensor::cat(vec![states[level].clone(), x], 1);
            }
            x = self.stack(&format!("fp{}.mlp_convs", level + 1), &format!("fp{}.mlp_bns", level + 1), widths.len(), x);
            if level == depth - 1 && settings.transformer2 {
                x = self.transformer("transformer2", settings.heads[1], chunks.len(), x);
            }
        }
        let logits = self.linear("conv2.", relu(self.norm("bn1.", self.linear("conv1.", x), 0)));
        logits.clone().narrow(1, 1, 1) - logits.narrow(1, 0, 1)
    }
}
