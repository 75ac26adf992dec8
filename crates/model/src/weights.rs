//! A network's tensors, by name, apart from the layers that use them.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use burn::prelude::*;

use sfd_ops::{tensor, transposed, values};

/// Tensors in main memory by name, in PyTorch's orientation: what files hold.
pub type Arrays = BTreeMap<String, Array>;

/// A tensor in main memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    /// `[out, in]` for a linear layer's weight, `[width]` for a vector.
    pub shape: Vec<usize>,
    /// Row by row.
    pub values: Vec<f32>,
}

/// What a tensor is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// A trained `[in, out]` matrix.
    Matrix,
    /// A trained `[1, width]` row.
    Vector,
    /// A batch norm's running statistic, `[1, width]`.
    Statistic,
}

/// One of a network's tensors, or a value that goes with it, such as its gradient.
#[derive(Clone, Debug)]
pub struct Entry {
    /// For SFD-Net, the name in the authors' checkpoints.
    pub name: String,
    /// What it is for.
    pub role: Role,
    /// Its value.
    pub tensor: Tensor<2>,
}

/// The place of a tensor in its [`Weights`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Id(usize);

/// All of a network's tensors. Clones share their memory.
#[derive(Clone, Debug, Default)]
pub struct Weights {
    /// In the order in which the layers made them.
    pub entries: Vec<Entry>,
}

impl Weights {
    pub(crate) fn push(&mut self, entry: Entry) -> Id {
        self.entries.push(entry);
        Id(self.entries.len() - 1)
    }

    /// The number of trained values.
    pub fn parameters(&self) -> usize {
        let trained = self.entries.iter().filter(|entry| entry.role != Role::Statistic);
        trained.map(|entry| entry.tensor.shape().num_elements()).sum()
    }

    /// The same names, with `change` applied to each tensor.
    pub fn map(&self, mut change: impl FnMut(&Entry) -> Tensor<2>) -> Self {
        let entries = self.entries.iter().map(|entry| Entry { tensor: change(entry), ..entry.clone() });
        Self { entries: entries.collect() }
    }

    /// Copies the tensors to main memory, with `prefix` before each name.
    pub fn to_arrays(&self, prefix: &str) -> Arrays {
        let array = |entry: &Entry| Array {
            shape: entry.stored_shape(),
            values: transposed(&values(entry.tensor.clone()), entry.tensor.dims()[1]),
        };
        self.entries.iter().map(|entry| (format!("{prefix}{}", entry.name), array(entry))).collect()
    }

    /// These weights with the values that `arrays` has under `prefix`, or why they do not fit.
    pub fn filled_from(&self, arrays: &Arrays, prefix: &str) -> Result<Self, String> {
        let mut filled = self.clone();
        for entry in &mut filled.entries {
            let (name, expected) = (format!("{prefix}{}", entry.name), entry.stored_shape());
            let Array { shape, values: stored } = arrays.get(&name).ok_or(format!("the tensor {name} is missing"))?;
            // PyTorch's 1×1 convolutions have one or two more axes of length 1.
            if !shape.starts_with(&expected) || stored.len() != expected.iter().product::<usize>() {
                return Err(format!("the tensor {name} has the shape {shape:?}, and the network needs {expected:?}"));
            }
            if !stored.iter().fold(true, |all, value| all & value.is_finite()) {
                return Err(format!("the tensor {name} holds values that are not finite"));
            }
            let [rows, width] = entry.tensor.dims();
            entry.tensor = tensor(transposed(stored, rows), width, &entry.tensor.device());
        }
        Ok(filled)
    }
}

impl Entry {
    /// Zeros of its shape, on its device.
    pub fn zeros(&self) -> Tensor<2> {
        let [rows, width] = self.tensor.dims();
        tensor(vec![0.0; rows * width], width, &self.tensor.device().without_autodiff())
    }

    fn stored_shape(&self) -> Vec<usize> {
        let [rows, width] = self.tensor.dims();
        if self.role == Role::Matrix { vec![width, rows] } else { vec![width] }
    }
}

impl Index<Id> for Weights {
    type Output = Tensor<2>;

    fn index(&self, id: Id) -> &Tensor<2> {
        &self.entries[id.0].tensor
    }
}

impl IndexMut<Id> for Weights {
    fn index_mut(&mut self, id: Id) -> &mut Tensor<2> {
        &mut self.entries[id.0].tensor
    }
}
