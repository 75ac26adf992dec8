//! The operations that follow indices.

use std::panic::AssertUnwindSafe;

use burn::prelude::*;
use rand::RngExt;
use sfd_cloud::seeded;
use sfd_ops::*;

use crate::checks::*;
use crate::plain;

#[test]
fn mix_with_repeated_and_unused_sources() {
    for rows in ROWS {
        let mut random = seeded(4, "blend");
        let blend: Blend<3> =
            (0..rows).map(|_| [(); 3].map(|_| (2 * random.random_range(0..5), random.random()))).collect();
        check([[12, 11]], &|[x]| mix(x, &blend), &|[x]| plain::mix(x, &blend));
    }
}

#[test]
fn the_first_layer_of_groups() {
    for (rows, inputs, width, activation) in [(7, 6, 5, Activation::Relu), (1100, 37, 48, Activation::Identity)] {
        let mut random = seeded(4, "members");
        let members = Members {
            points: Vec::from_iter((0..rows).map(|_| random.random_range(0..90))).into(),
            offsets: numbers(3 * rows, &mut random).as_chunks().0.iter().copied().collect(),
        };
        check(
            [[93, inputs], [inputs + 3, width], [1, width]],
            &|inputs| group_linear(inputs, &members, activation),
            &|inputs| plain::group_linear(inputs, &members, activation),
        );
    }
}

#[test]
fn ragged_max_with_ties() {
    for count in [3, 400] {
        let groups = Spans::new([3, 1, 5].into_iter().cycle().take(count));
        check([[groups.rows(), 11]], &|[x]| ragged_max(x, &groups), &|[x]| plain::ragged_max(x, &groups));
    }
    for device in devices() {
        let tied = [tensor(vec![2.0, 2.0, 1.0], 1, &device)];
        let (_, direction, [gradient]) = differentiate(&|[x]| ragged_max(x, &Spans::new([3])), &tied);
        assert_eq!(gradient, [direction[0], 0.0, 0.0]);
    }
}

#[test]
fn attention_over_uneven_sequences() {
    let sequences = Sequences { spans: Spans::new([150, 1, 49]), copies: copies(200) };
    for (heads, depth) in [(2, 6), (3, 16), (1, 70)] {
        let shapes = [[200, 3 * heads * depth]];
        let plain = |[x]: [Tensor<2>; 1]| plain::attention(x * 3.0, heads, &sequences);
        check(shapes, &|[x]| attention(x * 3.0, heads, &sequences, None), &plain);
    }
    // The masks are the CPU kernel's own, so with dropout that is the twin.
    let dropped = |[x]: [Tensor<2>; 1]| attention(x, 2, &sequences, Some(Dropout { rate: 0.3, seed: u32::MAX }));
    check([[200, 36]], &dropped, &dropped);
}

#[test]
fn attention_dropout_spares_repeated_keys() {
    let [x] = matrices([[20, 12]], "attention", &Device::flex());
    for (copies, is_spared) in [(2.0, true), (1.0, false)] {
        let sequences = Sequences { spans: Spans::new([20]), copies: vec![copies; 20].into() };
        let [with, without] =
            [Some(Dropout { rate: 0.5, seed: 1 }), None].map(|draw| values(attention(x.clone(), 2, &sequences, draw)));
        assert_eq!(with == without, is_spared);
    }
}

#[test]
fn messages_within_and_between_levels() {
    for (rows, width, degree) in [(7, 16, 16), (1100, 32, 16), (45, 48, 6), (30, 64, 12), (9, 16, 5)] {
        let mut random = seeded(2, "edges");
        let mut edge = |_| (random.random_range(0..23), [(); _].map(|()| random.random_range(-4096..4096)));
        let (mut sources, mut values): (Vec<u32>, Vec<[i16; EDGE_VALUES]>) = (0..rows * degree).map(&mut edge).unzip();
        // A repeated edge makes the maximum a tie.
        (sources[1], values[1]) = (sources[0], values[0]);
        let edges = Edges { sources: sources.into(), degree, values: values.into(), unit: 1.0 / 4096.0 };
        let fused = |[own, own_vectors, source, source_vectors, weight]: [Tensor<2>; 5]| {
            messages([own, own_vectors], [source, source_vectors], weight, &edges, 0)
        };
        let both = |Aggregated { scalars, vectors }| join(scalars, vectors);
        let shapes = [[rows, width], [rows, 3 * VECTORS], [25, width], [25, 3 * VECTORS], [EDGE_FEATURES, width]];
        check(shapes, &|inputs| both(fused(inputs)), &|inputs| plain::messages(inputs, &edges));
        if rows < 10 {
            let scalars = |inputs| plain::messages(inputs, &edges).narrow(1, 0, 2 * width + VECTORS);
            compare(shapes, &|inputs| fused(inputs).scalars, &scalars);
        }
    }
}

#[test]
fn a_row_that_is_not_there_is_refused() {
    for device in devices() {
        let blend: Blend<1> = [[(3, 1.0)]].into_iter().collect();
        let gathered =
            |rows| std::panic::catch_unwind(AssertUnwindSafe(|| mix(Tensor::ones([rows, 2], &device), &blend)));
        assert!(gathered(4).is_ok() && gathered(3).is_err());
    }
}
