//! The perceptron that weighs the evidence. scripts/train/completion.py trains it, on simulated views.

use std::sync::LazyLock;

use nalgebra::{DMatrix, DVector};
use safetensors::SafeTensors;

use crate::Evidence;

static LAYERS: LazyLock<Vec<(DMatrix<f32>, DVector<f32>)>> = LazyLock::new(|| {
    let stored = include_bytes!("../../../checkpoints/completion.safetensors");
    let stored = SafeTensors::deserialize(stored).expect("the built-in weights are whole");
    let numbers = |name: String| Some(bytemuck::pod_collect_to_vec::<u8, f32>(stored.tensor(&name).ok()?.data()));
    let layer = |layer: usize| {
        let (weight, bias) = (numbers(format!("{layer}.weight"))?, numbers(format!("{layer}.bias"))?);
        Some((DMatrix::from_row_slice(bias.len(), weight.len() / bias.len(), &weight), DVector::from_vec(bias)))
    };
    (0..).map_while(layer).collect()
});

/// For each row of evidence, the logarithm of the odds that its place is inside the object.
pub(crate) fn odds(rows: Vec<f32>) -> Vec<f32> {
    let mut values = DMatrix::from_vec(Evidence::WIDTH, rows.len() / Evidence::WIDTH, rows);
    for (layer, (weight, bias)) in LAYERS.iter().enumerate() {
        let least = if layer + 1 < LAYERS.len() { 0.0 } else { f32::MIN };
        values = weight * values;
        for column in values.as_mut_slice().chunks_exact_mut(bias.len()) {
            column.iter_mut().zip(bias.as_slice()).for_each(|(value, bias)| *value = (*value + bias).max(least));
        }
    }
    values.data.into()
}
