//! Random inputs, and comparisons of outputs and gradients.

use burn::prelude::*;
use rand::RngExt;
use sfd_cloud::{Random, seeded};
use sfd_ops::{Resident, tensor, values};

type Function<'a, const N: usize> = &'a dyn Fn([Tensor<2>; N]) -> Tensor<2>;

/// Sizes within one block or cube, and across several, with a ragged end.
pub const ROWS: [usize; 2] = [7, 1100];

/// The CPU, and wgpu's best adapter, which may be a software one.
pub fn devices() -> Vec<Device> {
    vec![
        Device::flex(),
        #[cfg(feature = "wgpu")]
        Device::wgpu(Default::default()),
    ]
}

pub fn numbers(count: usize, random: &mut Random) -> Vec<f32> {
    (0..count).map(|_| random.random_range(-1.0..1.0)).collect()
}

/// The same numbers on every device.
pub fn matrices<const N: usize>(shapes: [[usize; 2]; N], name: &str, device: &Device) -> [Tensor<2>; N] {
    let mut random = seeded(1, name);
    shapes.map(|[rows, width]| tensor(numbers(rows * width, &mut random), width, device))
}

pub fn copies(rows: usize) -> Resident<f32> {
    (0..rows).map(|row| if row % 5 == 0 { 2.0 + (row % 7) as f32 } else { 1.0 }).collect()
}

pub fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

pub fn assert_close(what: &str, actual: &[f32], expected: &[f32]) {
    assert_eq!(actual.len(), expected.len(), "{what}");
    let error: Vec<_> = actual.iter().zip(expected).map(|(a, b)| a - b).collect();
    let (error, size) = (dot(&error, &error).sqrt(), dot(expected, expected).sqrt());
    assert!(size > 0.0 && error <= 1e-4 * size, "{what} is off by {error} in {size}");
}

/// The output, a random direction for it, and the inputs' gradients in that direction.
pub fn differentiate<const N: usize>(
    function: Function<N>,
    inputs: &[Tensor<2>; N],
) -> (Vec<f32>, Vec<f32>, [Vec<f32>; N]) {
    let device = inputs[0].device();
    let inputs = inputs.clone().map(|input| input.autodiff().require_grad());
    let output = function(inputs.clone());
    let [direction] = matrices([output.dims()], "direction", &device);
    let gradients = (output.clone() * direction.clone()).backward();
    (values(output), values(direction), inputs.map(|input| values(input.grad(&gradients).unwrap())))
}

/// Holds the CPU's gradients to finite differences.
pub fn check_slopes<const N: usize>(shapes: [[usize; 2]; N], fused: Function<N>) {
    let inputs = matrices(shapes, "inputs", &Device::flex());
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

/// Holds `fused` on every device to `plain` on the CPU.
pub fn compare<const N: usize>(shapes: [[usize; 2]; N], fused: Function<N>, plain: Function<N>) {
    let expected = differentiate(plain, &matrices(shapes, "inputs", &Device::flex()));
    for device in devices() {
        let actual = differentiate(fused, &matrices(shapes, "inputs", &device));
        assert_close(&format!("on {device:?}, for {shapes:?}, the output"), &actual.0, &expected.0);
        for (index, (actual, expected)) in actual.2.iter().zip(&expected.2).enumerate() {
            assert_close(&format!("on {device:?}, for {shapes:?}, gradient {index}"), actual, expected);
        }
    }
}

/// Both.
pub fn check<const N: usize>(shapes: [[usize; 2]; N], fused: Function<N>, plain: Function<N>) {
    compare(shapes, fused, plain);
    check_slopes(shapes, fused);
}
