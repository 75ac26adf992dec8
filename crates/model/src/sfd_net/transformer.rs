//! PyTorch's post-norm Transformer encoder, on packed rows.

use burn::prelude::*;

use crate::layers::{Builder, Init, Linear, Norm};
use crate::pass::Pass;
use sfd_ops::{Sequences, attention, dropout};

pub(crate) const LAYERS: usize = 2;

pub(super) struct Transformer {
    layers: Vec<Layer>,
    heads: usize,
    dropout: f32,
}

struct Layer {
    project_in: Linear,
    project_out: Linear,
    widen: Linear,
    narrow: Linear,
    norms: [Norm; 2],
}

impl Transformer {
    pub fn new(builder: &mut Builder, name: &str, width: usize, heads: usize, dropout: f32) -> Self {
        let layer = |index| {
            let name = |part: &str| format!("{name}.layers.{index}.{part}");
            Layer {
                project_in: builder.linear(&name("self_attn.in_proj_"), width, 3 * width, Init::XavierUniform),
                project_out: builder.linear(&name("self_attn.out_proj."), width, width, Init::XavierNormal),
                widen: builder.linear(&name("linear1."), width, 4 * width, Init::XavierNormal),
                narrow: builder.linear(&name("linear2."), 4 * width, width, Init::XavierNormal),
                norms: ["norm1.", "norm2."].map(|norm| builder.norm(&name(norm), width)),
            }
        };
        Self { layers: (0..LAYERS).map(layer).collect(), heads, dropout }
    }

    /// `[rows, width]` to the same.
    pub fn forward(&self, pass: &mut Pass, mut x: Tensor<2>, sequences: &Sequences) -> Tensor<2> {
        for layer in &self.layers {
            let [on_map, on_attended, on_hidden, on_fed] = [(); 4].map(|()| pass.draw(self.dropout));
            let attended = attention(layer.project_in.forward(pass, x.clone()), self.heads, sequences, on_map);
            x = layer.norms[0].forward(pass, dropout(layer.project_out.forward(pass, attended), on_attended) + x);
            let hidden = dropout(layer.widen.forward_relu(pass, x.clone()), on_hidden);
            x = layer.norms[1].forward(pass, dropout(layer.narrow.forward(pass, hidden), on_fed) + x);
        }
        x
    }
}
