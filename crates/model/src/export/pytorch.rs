//! Safetensors that the authors' PyTorch model loads strictly.

use crate::checkpoint::{Checkpoint, Precision};
use crate::model::Model;
use crate::spec::Architecture;
use crate::weights::Array;

impl Model {
    /// The bytes of a checkpoint. SFD-Net's has every tensor of the authors' model, in its shape there.
    pub fn to_safetensors(&self, precision: Precision) -> Vec<u8> {
        let mut checkpoint = Checkpoint::of(self);
        if !matches!(self.spec.model, Architecture::SfdNet(_)) {
            return checkpoint.to_bytes_with(precision, &[]);
        }
        let (mut unused, mut counters) = (Vec::new(), Vec::new());
        for (name, array) in &mut checkpoint.arrays {
            // Their model also holds the layer that each Transformer's were copied from, and never runs it.
            if let Some((transformer, tensor)) = name.split_once(".layers.0.") {
                let zeros = Array { shape: array.shape.clone(), values: vec![0.0; array.values.len()] };
                unused.push((format!("{transformer}_layer.{tensor}"), zeros));
            }
            counters.extend(name.strip_suffix("running_mean").map(|norm| format!("{norm}num_batches_tracked")));
            // Their other linear layers are convolutions of size 1: over groups in the abstractions, and else over points.
            if array.shape.len() == 2 && !name.starts_with("transformer") {
                array.shape.resize(if name.starts_with("sa") { 4 } else { 3 }, 1);
            }
        }
        checkpoint.arrays.extend(unused);
        checkpoint.to_bytes_with(precision, &counters)
    }
}
