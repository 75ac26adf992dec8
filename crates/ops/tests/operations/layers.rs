//! The operations that need no indices.

use burn::prelude::*;
use sfd_ops::Activation::{Identity, Relu};
use sfd_ops::*;

use crate::checks::*;
use crate::plain;

#[test]
fn linear_with_a_bias_a_residual_or_nothing() {
    for (rows, [inputs, width]) in [(7, [9, 21]), (1100, [32, 48]), (300, [130, 100]), (150, [3, 70])] {
        for (addend, activation) in [(1, Relu), (1, Identity), (rows, Relu), (rows, Identity)] {
            check(
                [[rows, inputs], [inputs, width], [addend, width]],
                &|[x, weight, addend]| linear(x, weight, addend, activation),
                &|[x, weight, addend]| activation.apply(x.matmul(weight) + addend),
            );
        }
        check([[rows, inputs], [inputs, width]], &|[x, weight]| product(x, weight), &|[x, weight]| x.matmul(weight));
    }
}

#[test]
fn linear_after_a_relu() {
    for (rows, [inputs, width]) in [(1, [5, 64]), (300, [64, 96]), (70, [130, 196]), (9, [196, 100])] {
        for addend in [1, rows] {
            check(
                [[rows, inputs], [inputs, width], [addend, width]],
                &|[x, weight, addend]| linear(Relu.apply(x), weight, addend, Relu),
                &|[x, weight, addend]| Relu.apply(Relu.apply(x).matmul(weight) + addend),
            );
        }
    }
}

#[test]
fn a_nan_gets_through_a_relu() {
    for device in devices() {
        let [x, one] = [f32::NAN, 1.0].map(|value| tensor(vec![value], 1, &device));
        assert!(values(linear(x, one.clone(), one, Relu))[0].is_nan());
    }
}

#[test]
fn batch_norm_and_its_moments() {
    for (rows, width, activation) in [(7, 19, Relu), (1100, 5, Relu), (321, 70, Identity)] {
        let (shapes, copies) = ([[rows, width], [1, width], [1, width]], copies(rows));
        let fused = |inputs| batch_norm(inputs, &copies, activation);
        let plain = |inputs| plain::batch_norm(inputs, &copies, activation);
        check(shapes, &|inputs| fused(inputs).0, &|inputs| plain(inputs)[0].clone());
        // Far from zero, where the mean of squares would cancel.
        let far = |device: &Device| matrices(shapes, "moments", device).map(|x| x + 100.0);
        let [_, mean, variance] = plain(far(&Device::flex())).map(values);
        for device in devices() {
            let actual = fused(far(&device)).1;
            assert_close("the mean", &values(actual.mean), &mean);
            assert_close("the variance", &values(actual.variance), &variance);
        }
    }
}

#[test]
fn pooled_batch_norm_is_the_maximum_of_a_batch_norm() {
    for (count, width) in [(3, 19), (300, 5), (70, 48)] {
        let groups = Spans::new((0..count).map(|group| 1 + group * 5 % 9));
        let copies = copies(groups.rows());
        check(
            [[groups.rows(), width], [1, width], [1, width]],
            &|inputs| pooled_batch_norm(inputs, &copies, &groups).0,
            &|inputs| ragged_max(plain::batch_norm(inputs, &copies, Relu)[0].clone(), &groups),
        );
    }
}

#[test]
fn tracked_variance_is_unbiased_over_the_copies() {
    for device in devices() {
        let inputs = [vec![0.0, 4.0], vec![1.0], vec![0.0]].map(|column| tensor(column, 1, &device));
        let (_, moments) = batch_norm(inputs, &vec![3.0, 1.0].into(), Relu);
        assert_close("the moments", &[values(moments.mean), values(moments.variance)].concat(), &[1.0, 4.0]);
    }
}

#[test]
fn layer_norm_of_each_row() {
    for (rows, width) in [(7, 16), (1100, 48), (7, 19), (33, 272)] {
        let shapes = [[rows, width], [1, width], [1, width]];
        check(shapes, &|[x, scale, shift]| layer_norm(x, scale, shift), &plain::layer_norm);
    }
}

#[test]
fn dropout_has_its_rate_and_follows_its_seed_on_every_device() {
    let draw =
        |seed, device: &Device| values(dropout(Tensor::ones([1000, 100], device), Some(Dropout { rate: 0.2, seed })));
    let [first, second] = [1, 2].map(|seed| draw(seed, &Device::flex()));
    assert!(devices().iter().all(|device| draw(1, device) == first));
    assert!(first.iter().all(|&factor| factor == 0.0 || (factor - 1.25).abs() < 1e-6));
    assert!((first.iter().sum::<f32>() / 1e5 - 1.0).abs() < 0.01);
    assert!((dot(&first, &second) / 1e5 - 1.0).abs() < 0.015, "two seeds are independent");
    let mask = tensor(first, 100, &Device::flex()).narrow(0, 0, 31);
    check([[31, 100]], &|[x]| dropout(x, Some(Dropout { rate: 0.2, seed: 1 })), &|[x]| x * mask.clone());
}

#[test]
fn joined_columns() {
    for rows in ROWS {
        check([[rows, 2], [rows, 9]], &|[left, right]| join(left, right), &|both| Tensor::cat(both.into(), 1));
    }
}

#[test]
fn weighted_sums_of_vectors() {
    for rows in ROWS {
        let plain = |[vectors, weights]: [Tensor<2>; 2]| {
            let axis = |axis| (vectors.clone().narrow(1, axis * VECTORS, VECTORS) * weights.clone()).sum_dim(1);
            Tensor::cat((0..3).map(axis).collect(), 1)
        };
        check([[rows, 3 * VECTORS], [rows, VECTORS]], &|[vectors, weights]| weighted_vectors(vectors, weights), &plain);
    }
}

/// An axis of a GPU's grid has at most 65,535 cubes of 256 threads.
#[cfg(feature = "wgpu")]
#[test]
fn more_cubes_than_one_axis_holds() {
    let rows = 65_537 * 2 + 1;
    let half = |start: usize| tensor((0..rows).flat_map(|row| [(start + row) as f32; 64]).collect(), 64, &devices()[1]);
    let joined = values(join(half(0), half(rows)));
    let is_right = |(row, values): (usize, &[f32])| [values[0], values[127]] == [row as f32, (rows + row) as f32];
    assert!(joined.len() == 128 * rows && joined.chunks(128).enumerate().all(is_right));
}
