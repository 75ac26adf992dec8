//! Each fused kernel against its plain twin, and against finite differences.

use std::sync::Arc;

use burn::prelude::*;
use rand::RngExt;
use sfd_cloud::{Random, seeded};
use sfd_local::graph::{EDGE_FEATURES, EDGE_VALUES, Edge, Links};

use super::*;

type Function<'a, const N: usize> = &'a dyn Fn([Tensor<2>; N]) -> Tensor<2>;

/// Sizes within one block, and across several blocks and parts.
const ROWS: [usize; 2] = [7, 1100];

fn numbers(count: usize, random: &mut Random) -> Vec<f32> {
    (0..count).map(|_| random.random_range(-1.0..1.0)).collect()
}

fn matrices<const N: usize>(shapes: [[usize; 2]; N], random: &mut Random) -> [Tensor<2>; N] {
    shapes.map(|[rows, width]| tensor(numbers(rows * width, random), width, &Device::flex()))
}

fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

fn assert_close(what: &str, actual: &[f32], expected: &[f32]) {
    assert_eq!(actual.len(), expected.len(), "{what}");
    let error: Vec<_> = actual.iter().zip(expected).map(|(a, b)| a - b).collect();
    let (error, size) = (dot(&error, &error).sqrt(), dot(expected, expected).sqrt());
    assert!(size > 0.0 && error <= 1e-4 * size, "{what} is off by {error} in {size}");
}

/// The output, a random direction for it, and the inputs' gradients in that direction.
fn differentiate<const N: usize>(
    function: Function<N>,
    inputs: &[Tensor<2>; N],
) -> (Vec<f32>, Vec<f32>, [Vec<f32>; N]) {
    let inputs = inputs.clone().map(|input| input.autodiff().require_grad());
    let output = function(inputs.clone());
    let [direction] = matrices([output.dims()], &mut seeded(0, "direction"));
    let gradients = (output.clone() * direction.clone()).sum().backward();
    (values(output), values(direction), inputs.map(|input| values(input.grad(&gradients).unwrap())))
}

fn check_slopes<const N: usize>(shapes: [[usize; 2]; N], fused: Function<N>) {
    let inputs = matrices(shapes, &mut seeded(1, "inputs"));
    let (_, direction, gradients) = differentiate(fused, &inputs);
    for (index, gradient) in gradients.iter().enumerate() {
        // Along the gradient itself, and small enough to cross few kinks.
        let length = 2e-4 * (gradient.len() as f64 / dot(gradient, gradient)).sqrt();
        let moved = |sign: f64| {
            let mut inputs = inputs.clone();
            inputs[index] =
                inputs[index].clone() + tensor(gradient.clone(), shapes[index][1], &Device::flex()) * (sign * length);
            dot(&values(fused(inputs)), &direction)
        };
        let (measured, expected) = ((moved(1.0) - moved(-1.0)) / (2.0 * length), dot(gradient, gradient));
        assert!((measured / expected - 1.0).abs() < 0.01, "input {index}: slope {measured}, gradient {expected}");
    }
}

fn check<const N: usize>(shapes: [[usize; 2]; N], fused: Function<N>, plain: Function<N>) {
    let inputs = matrices(shapes, &mut seeded(1, "inputs"));
    let (actual, expected) = (differentiate(fused, &inputs), differentiate(plain, &inputs));
    assert_close("the output", &actual.0, &expected.0);
    for (index, (actual, expected)) in actual.2.iter().zip(&expected.2).enumerate() {
        assert_close(&format!("gradient {index}"), actual, expected);
    }
    check_slopes(shapes, fused);
}

fn copies(rows: usize) -> Arc<[f32]> {
    (0..rows).map(|row| if row % 5 == 0 { 2.0 + (row % 7) as f32 } else { 1.0 }).collect()
}

fn links(rows: usize, sources: usize, fan: usize) -> Arc<Links> {
    let mut random = seeded(2, "links");
    let mut targets: Vec<u32> = (0..rows * fan).map(|_| random.random_range(0..sources as u32)).collect();
    let mut features =
        Vec::from_iter(numbers(rows * fan * EDGE_VALUES, &mut random).as_chunks().0.iter().copied().map(Edge::new));
    // A repeated link makes the maximum a tie.
    targets[1] = targets[0];
    features[1] = features[0];
    Arc::new(Links { targets, fan, features })
}

#[test]
fn linear_with_a_bias_or_a_residual() {
    for (rows, activation) in ROWS.into_iter().flat_map(|rows| [(rows, Activation::Relu), (rows, Activation::Identity)])
    {
        for (addend, [inputs, width]) in
            [1, rows].into_iter().flat_map(|addend| [(addend, [9, 21]), (addend, [32, 48])])
        {
            let fused = |[x, weight, addend]: [Tensor<2>; 3]| linear(x, weight, addend, activation);
            check([[rows, inputs], [inputs, width], [addend, width]], &fused, &|inputs| {
                linear::plain(inputs, activation)
            });
        }
    }
}

#[test]
fn batch_norm_and_its_moments() {
    for (rows, activation) in [(7, Activation::Relu), (1100, Activation::Relu), (300, Activation::Identity)] {
        let (shapes, copies) = ([[rows, 19], [1, 19], [1, 19]], copies(rows));
        let fused = |inputs| batch_norm(inputs, &copies, activation);
        let plain = |inputs| batch_norm::plain(inputs, &copies, activation);
        check(shapes, &|inputs| fused(inputs).0, &|inputs| plain(inputs).0);
        let inputs = matrices(shapes, &mut seeded(3, "moments"));
        let (actual, expected) = (fused(inputs.clone()).1, plain(inputs).1);
        assert_close("the mean", &values(actual.mean), &values(expected.mean));
        assert_close("the variance", &values(actual.variance), &values(expected.variance));
    }
}

#[test]
fn tracked_variance_is_unbiased_over_the_copies() {
    let row = |value: f32| tensor(vec![value], 1, &Device::flex());
    let (_, moments) = batch_norm(
        [tensor(vec![0.0, 4.0], 1, &Device::flex()), row(1.0), row(0.0)],
        &[3.0, 1.0].into(),
        Activation::Relu,
    );
    assert_eq!((values(moments.mean), values(moments.variance)), (vec![1.0], vec![4.0]));
}

#[test]
fn layer_norm_of_each_row() {
    for (rows, width) in ROWS.into_iter().cycle().zip([16, 48, 19]) {
        check(
            [[rows, width], [1, width], [1, width]],
            &|[x, scale, shift]| layer_norm(x, scale, shift),
            &layer_norm::plain,
        );
    }
}

#[test]
fn mix_with_repeated_sources() {
    for rows in ROWS {
        let mut random = seeded(4, "blend");
        let blend: Blend<3> =
            (0..rows).map(|_| [(); 3].map(|_| (random.random_range(0..5), random.random()))).collect();
        check([[5, 11]], &|[x]| mix(x, &blend), &|[x]| mix::plain(x, &blend));
    }
}

#[test]
fn ragged_max_with_ties() {
    for rows in ROWS {
        let groups: Arc<[_]> = matrix::pieces(0..rows, 4).flat_map(|run| matrix::pieces(run, 3)).collect();
        check([[rows, 11]], &|[x]| ragged_max(x, &groups), &|[x]| ragged_max::plain(x, &groups));
    }
    let tied = [tensor(vec![2.0, 2.0, 1.0], 1, &Device::flex())];
    let groups: Arc<[_]> = matrix::pieces(0..3, 3).collect();
    let (_, direction, [gradient]) = differentiate(&|[x]| ragged_max(x, &groups), &tied);
    assert_eq!(gradient, [direction[0], 0.0, 0.0]);
}

#[test]
fn attention_over_uneven_sequences() {
    let sequences = Sequences { spans: [0..150, 150..151, 151..200].into(), copies: copies(200) };
    let plain = attention::Attention { heads: 2, sequences: sequences.clone(), dropout: None };
    check([[200, 36]], &|[x]| attention(x * 3.0, 2, &sequences, None), &|[x]| plain.plain(x * 3.0));
    check_slopes([[200, 36]], &|[x]| attention(x, 2, &sequences, Some(Dropout { rate: 0.3, seed: 5 })));
}

#[test]
fn attention_dropout_spares_repeated_keys() {
    let [x] = matrices([[20, 12]], &mut seeded(5, "attention"));
    for (copies, is_spared) in [(2.0, true), (1.0, false)] {
        let sequences = Sequences { spans: matrix::pieces(0..20, 20).collect(), copies: [copies; 20].into() };
        let [with, without] =
            [Some(Dropout { rate: 0.5, seed: 1 }), None].map(|draw| values(attention(x.clone(), 2, &sequences, draw)));
        assert_eq!(with == without, is_spared);
    }
}

#[test]
fn dropout_has_its_rate_and_follows_its_seed() {
    let ones = Tensor::<2>::ones([1000, 100], &Device::flex());
    let draw = |seed| values(dropout(ones.clone(), Some(Dropout { rate: 0.2, seed })));
    let (first, second, plain) = (draw(1), draw(2), values(Dropout { rate: 0.2, seed: 0 }.mask_like(&ones)));
    assert_eq!(first, draw(1));
    for mask in [&first, &plain] {
        assert!(mask.iter().all(|&factor| factor == 0.0 || (factor - 1.25).abs() < 1e-6));
        assert!((mask.iter().sum::<f32>() / 1e5 - 1.0).abs() < 0.01);
    }
    assert!((dot(&first, &second) / 1e5 - 1.0).abs() < 0.015, "two seeds are independent");
    check_slopes([[300, 9]], &|[x]| dropout(x, Some(Dropout { rate: 0.5, seed: 3 })));
}

#[test]
fn messages_within_and_between_levels() {
    for (rows, width, fan) in [(7, 16, 16), (1100, 32, 16), (45, 48, 6), (30, 64, 12), (9, 16, 5)] {
        let links = links(rows + 3, 23, fan);
        let plain = messages::Messages { links: links.clone(), span: 2 * fan..(2 + rows) * fan };
        let fused = |[own, own_vectors, theirs, their_vectors, weight]: [Tensor<2>; 5]| {
            let Pooled { scalars, vectors } = messages([own, own_vectors], [theirs, their_vectors], weight, &links, 2);
            Tensor::cat(vec![scalars, vectors], 1)
        };
        let shapes = [[rows, width], [rows, 3 * VECTORS], [23, width], [23, 3 * VECTORS], [EDGE_FEATURES, width]];
        check(shapes, &fused, &|inputs| plain.plain(inputs));
    }
}

#[test]
fn some_columns() {
    for rows in ROWS {
        check([[rows, 9]], &|[x]| columns::columns(x, 2..7), &|[x]| x.narrow(1, 2, 5));
    }
}

#[test]
fn exp_is_accurate() {
    for x in (0..4000).map(|step| step as f32 * -0.01) {
        assert!((simd::exp(x) / x.exp() - 1.0).abs() < 5e-6, "at {x}");
    }
}
