//! RepSurf-U (Ran et al., CVPR 2022): a PointNet++ on nearest neighbours, whose points also describe their umbrella.

mod umbrella;

use burn::prelude::*;
use burn::tensor::activation::relu;

use self::umbrella::{CHANNELS, FAN, umbrellas};
use crate::chunks::{Backbone, Inputs, Neighbourhood, Packed, Plan, Row};
use crate::layers::{Builder, Head, Init, Linear, Shared};
use crate::pass::Pass;
use sfd_ops::{self as ops, Activation, Blend, Resident};

const NEIGHBOURS: usize = 32;
const ENCODER: [[usize; 3]; 4] = [[32, 32, 64], [64, 64, 128], [128, 128, 256], [256, 256, 512]];
const DECODER: [&[usize]; 4] = [&[256, 256], &[256, 256], &[256, 128], &[128, 128, 128]];

pub(crate) struct RepSurf {
    inputs: Inputs,
    umbrella: (Shared, Linear),
    /// Of a member's offset, and of its umbrella and features.
    abstractions: Vec<Junction>,
    /// Of the coarser level's result, and of the skip. Coarsest first.
    propagations: Vec<Junction>,
    head: Head,
}

/// Shared layers whose first adds one or two linear-and-norm branches before its ReLU.
struct Junction {
    main: Shared,
    side: Option<Shared>,
    rest: Vec<Shared>,
}

impl Junction {
    fn new(builder: &mut Builder, name: &str, main: usize, side: Option<usize>, widths: &[usize]) -> Self {
        let mut branch = |part: &str, inputs| {
            builder.shared(
                &format!("{name}.{part}."),
                &format!("{name}.{part}_norm."),
                inputs,
                widths[0],
                Init::Default,
            )
        };
        Self {
            main: branch("main", main),
            side: side.map(|side| branch("side", side)),
            rest: builder.stack(
                &format!("{name}.layers"),
                &format!("{name}.norms"),
                widths[0],
                &widths[1..],
                Init::Default,
            ),
        }
    }

    fn join(&self, pass: &mut Pass, main: Tensor<2>, side: Option<Tensor<2>>, copies: &Resident<f32>) -> Tensor<2> {
        let sum = relu(side.into_iter().fold(main, |main, side| main + side));
        self.rest.iter().fold(sum, |x, layer| layer.forward(pass, x, copies))
    }
}

impl RepSurf {
    pub fn new(builder: &mut Builder, inputs: Inputs) -> Self {
        let widths: Vec<usize> = [inputs.channels()].into_iter().chain(ENCODER.map(|layers| layers[2])).collect();
        let abstraction = |level: usize| {
            Junction::new(builder, &format!("sa{}", level + 1), 3, Some(CHANNELS + widths[level]), &ENCODER[level])
        };
        let abstractions = (0..ENCODER.len()).map(abstraction).collect();
        let mut width = widths[ENCODER.len()];
        let propagation = |(tier, layers): (usize, &[usize])| {
            let coarser = std::mem::replace(&mut width, layers[layers.len() - 1]);
            Junction::new(builder, &format!("fp{}", tier + 1), coarser, (tier > 0).then_some(widths[tier]), layers)
        };
        let propagations = (0..ENCODER.len()).rev().zip(DECODER).map(propagation).collect();
        let umbrella = (
            builder.shared("umbrella.0.", "umbrella.norm.", CHANNELS, CHANNELS, Init::Default),
            builder.linear("umbrella.1.", CHANNELS, CHANNELS, Init::Default),
        );
        Self { inputs, umbrella, abstractions, propagations, head: builder.head(width, 0.5) }
    }

    /// From `[points × FAN, CHANNELS]` to each point's sum over its fan.
    fn surface(&self, pass: &mut Pass, triangles: Tensor<2>) -> Tensor<2> {
        let count = triangles.dims()[0];
        let hidden = self.umbrella.0.forward(pass, triangles, &vec![1.0; count].into());
        let fans: Blend<FAN> =
            (0..count / FAN).map(|fan| std::array::from_fn(|rib| ((fan * FAN + rib) as u32, 1.0))).collect();
        ops::mix(self.umbrella.1.forward(pass, hidden), &fans)
    }
}

impl Backbone for RepSurf {
    /// The triangles follow the points' features.
    fn pack(&self, chunks: &[Vec<Row>]) -> Packed {
        let plan = |level: usize| Plan {
            centroids: chunks[0].len().div_ceil(4 << (2 * level)),
            branches: vec![Neighbourhood::Nearest(NEIGHBOURS)],
        };
        let mut packed = Packed::new(chunks, self.inputs, &Vec::from_iter((0..ENCODER.len()).map(plan)));
        packed.features.extend(chunks.iter().flat_map(|chunk| umbrellas(chunk)));
        packed
    }

    fn forward(&self, pass: &mut Pass, Packed { features, tiers, levels }: &Packed) -> Tensor<2> {
        let (features, triangles) = features.split_at(tiers[0].sequences.copies.len() * self.inputs.channels());
        let mut x = pass.tensor(features, self.inputs.channels());
        let mut surface = self.surface(pass, pass.tensor(triangles, CHANNELS));
        let mut skips = Vec::new();
        for (junction, level) in self.abstractions.iter().zip(levels) {
            let groups = &level.branches[0];
            let offsets = pass.tensor(groups.members.offsets.as_flattened(), 3);
            let offsets = junction.main.normalised(pass, offsets, &groups.copies);
            let described = junction.side.map(|side| {
                // The map is linear, so it runs once a point and not once a member.
                let mapped = side.linear.forward(pass, ops::join(surface.clone(), x.clone()));
                side.finish(pass, ops::mix(mapped, &groups.points()), &groups.copies, Activation::Identity)
            });
            let pooled = ops::ragged_max(junction.join(pass, offsets, described, &groups.copies), &groups.spans);
            skips.push(std::mem::replace(&mut x, pooled));
            surface = ops::mix(surface, &level.picks);
        }
        for (junction, (tier, skip)) in self.propagations.iter().zip(skips.into_iter().enumerate().rev()) {
            let [fine, coarse] = [tier, tier + 1].map(|tier| &tiers[tier].sequences.copies);
            let spread = ops::mix(junction.main.normalised(pass, x, coarse), &levels[tier].interpolation);
            let skip = junction.side.map(|side| side.normalised(pass, skip, fine));
            x = junction.join(pass, spread, skip, fine);
        }
        self.head.forward(pass, x, &tiers[0].sequences.copies)
    }
}
