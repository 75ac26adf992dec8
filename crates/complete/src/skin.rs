//! What the seen surface settles: a thin layer under it is inside, and what is just over it is not.

use crate::{Grid, Surfel, Vector};

/// In steps of the lattice. Anything thinner would fall through its nodes.
const THICKNESS: f64 = 1.8;

/// The least and the most depth that `surfels`, which are a `spacing` apart, allow each node; and a node under each.
pub(crate) fn under(surfels: &[Surfel], spacing: f64, lattice: &Grid<f32>) -> (Grid<[f32; 2]>, Vec<usize>) {
    let step = lattice.step;
    let (half, radius) = (THICKNESS * step / 2.0, (0.8 * step).max(0.9 * spacing));
    let span = (radius.max(2.0 * half) / step).ceil() as i32 + 1;
    let (side, middle) = (2 * span + 1, |surfel: &Surfel| surfel.at - surfel.normal * half);
    let offsets =
        (0..side.pow(3)).map(|i| Vector::from_fn(|axis, _| f64::from(i / side.pow(axis as u32) % side - span)));
    let offsets = Vec::from_iter(offsets.filter(|offset| offset.norm() <= f64::from(span) + 0.2));

    // For each node: the weights of the surfels near it, its weighed depths under them, and how near the nearest is.
    let mut near = lattice.with(|_| [0.0f32, 0.0, f32::MAX]);
    let nodes = Vec::from_iter(surfels.iter().map(|surfel| lattice.node(middle(surfel))));
    for (surfel, &node) in surfels.iter().zip(&nodes) {
        let first = lattice.place(node);
        for place in offsets.iter().map(|offset| first + offset * step) {
            let way = surfel.at - place;
            let weight = (radius * radius / (way.norm_squared() + 0.3 * radius * radius)).powi(4) as f32;
            let [weights, depths, gap] = &mut near.values[lattice.node(place)];
            (*weights, *depths) = (*weights + weight, *depths + weight * surfel.normal.dot(&way) as f32);
            *gap = gap.min((middle(surfel) - place).norm_squared() as f32);
        }
    }
    let depth = |node: usize| match near.values[node] {
        [0.0, ..] => [f32::MIN, f32::MAX],
        [weights, depths, gap] => {
            let (depth, half) = (depths / weights, half as f32);
            let least = (half - (depth - half).abs()).min(half + radius as f32 / 2.0 - gap.sqrt());
            let is_in_line = gap - (depth - half).powi(2) < (radius * radius) as f32;
            [least, if is_in_line { depth } else { f32::MAX }]
        }
    };
    (near.with(depth), nodes)
}
