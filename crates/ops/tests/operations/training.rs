//! The loss and the optimisers. On the CPU these are Burn's own operations, and so are the twins.

use burn::prelude::*;
use sfd_ops::*;

use crate::checks::*;

#[test]
fn every_term_of_the_loss() {
    let loss = Loss { cross_entropy: 0.5, boundary: 0.4, offset: 0.2, ..Loss::default() };
    for (rows, width) in [(7, 1), (7, 5), (1100, 1), (1100, 5)] {
        let target = |row: usize| Target {
            sharp: (row % 3) as f32 / 2.0,
            boundary: (!row.is_multiple_of(4)).then_some(row.is_multiple_of(5).into()),
            offset: row.is_multiple_of(2).then_some([0.5, -0.2, 0.1]),
        };
        let targets = Vec::from_iter((0..rows).map(target));
        let function = |[output]: [Tensor<2>; 1]| loss.of(output * 4.0, &targets).reshape([1, 1]);
        compare([[rows, width]], &function, &function);
    }
}

/// More tensors than one launch copies, wide and tall, and some of several tiles.
fn shapes() -> [[usize; 2]; 30] {
    std::array::from_fn(|index| [[70, 131], [133, 66]].get(index).copied().unwrap_or([1 + index % 7, 2 + index % 5]))
}

/// The weights' changes in three steps, and the two running means.
fn trained(optimizer: fn(&mut [Parameter], Step), device: &Device) -> [Vec<f32>; 3] {
    let first = matrices(shapes(), "weights", device);
    let [mut means, mut squares] = [(); 2].map(|()| shapes().map(|shape| Tensor::zeros(shape, device)));
    let mut weights = first.clone();
    for number in 1..=3 {
        let gradients = matrices(shapes(), &format!("gradients {number}"), device);
        let all = weights.iter_mut().zip(&gradients).zip(means.iter_mut().zip(&mut squares));
        let all = all.map(|((weight, gradient), (mean, square))| Parameter { weight, gradient, mean, square });
        optimizer(&mut Vec::from_iter(all), Step { number, rate: 0.05, weight_decay: 0.1 });
    }
    let [first, weights, means, squares] = [first, weights, means, squares].map(|all| all.map(values).concat());
    [weights.iter().zip(first).map(|(last, first)| last - first).collect(), means, squares]
}

#[test]
fn optimisers_take_the_same_steps_on_every_device() {
    for (optimizer, used) in [(adam as fn(&mut [Parameter], Step), 3), (muon, 2)] {
        let expected = trained(optimizer, &Device::flex());
        for device in &devices()[1..] {
            for (actual, expected) in trained(optimizer, device).iter().zip(&expected).take(used) {
                assert_close("the optimiser's state", actual, expected);
            }
        }
    }
}

#[test]
fn muon_evens_out_the_singular_values() {
    for device in devices() {
        let gradient = &tensor(vec![0.0, -30.0, 1.0, 0.0, 0.0, 0.0], 2, &device);
        let [weight, mean, square] = &mut [(); 3].map(|()| gradient.zeros_like());
        let step = Step { number: 1, rate: 5.0 / 3f64.sqrt(), weight_decay: 0.0 };
        muon(&mut [Parameter { weight, gradient, mean, square }], step);
        let result = values(weight.clone());
        assert!((0.6..1.3).contains(&result[1]) && (0.6..1.3).contains(&-result[2]), "{result:?}");
        assert_eq!([result[0], result[3], result[4], result[5]], [0.0; 4]);
    }
}

#[test]
fn moving_averages_leave_their_inputs_alone() {
    for device in devices() {
        let [first, latest] = ["averages", "latest"].map(|name| matrices(shapes(), name, &device));
        let once = moving_averages(&first.each_ref(), &latest.each_ref(), 0.5);
        let twice = moving_averages(&Vec::from_iter(&once), &latest.each_ref(), 0.5);
        for (moved, share) in [(once, 0.5), (twice, 0.75)] {
            for ((moved, first), latest) in moved.into_iter().zip(first.clone()).zip(latest.clone()) {
                assert_close("the average", &values(moved), &values(first * (1.0 - share) + latest * share));
            }
        }
    }
}
