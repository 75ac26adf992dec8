//! Checkpoint files: our safetensors, and the authors' `.pth`.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use burn::prelude::*;
use burn::tensor::f16;
use pytorch_reader::PytorchReader;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::model::Model;
use crate::sfd_net::NetSettings;
use crate::spec::{Architecture, Spec};
use crate::weights::{Array, Arrays};

/// Raised when a file's meaning changes, SFD-Local's inputs included.
const FORMAT_VERSION: u64 = 3;
/// The oldest that was released: the shipped SFD-Net has it, and it means the same.
const OLDEST_VERSION: u64 = 2;
/// The one metadata key. Several would be written in random order.
const KEY: &str = "sfd";

/// Why a file is no usable checkpoint.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum CheckpointError {
    #[error("{0}")]
    Io(std::io::Error),
    #[error("not a safetensors file, or cut off ({0})")]
    Safetensors(String),
    #[error("not a PyTorch checkpoint with a model_state_dict, or cut off ({0})")]
    Pytorch(String),
    #[error("not a checkpoint of this program: its metadata {0}")]
    Metadata(String),
    #[error("the checkpoint has format version {0}, and this program reads up to {FORMAT_VERSION}; upgrade it")]
    Newer(u64),
    #[error("the checkpoint is damaged: its tensors do not match the `checksum` in its metadata")]
    Checksum,
    #[error("the checkpoint does not fit: {0}")]
    Misfit(String),
}

/// How finely a file stores matrices. Vectors, which are few and include tiny variances, always keep 32 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Precision {
    /// 32 bits.
    #[default]
    Single,
    /// 16 bits.
    Half,
}

impl Precision {
    /// The array in 16 bits, if it should be and its values fit.
    pub(crate) fn halved(self, array: &Array) -> Option<Vec<u8>> {
        let fits =
            self == Self::Half && array.shape.len() > 1 && array.values.iter().all(|value| value.abs() < 65_000.0);
        fits.then(|| array.values.iter().flat_map(|&value| f16::from_f32(value).to_le_bytes()).collect())
    }
}

/// The contents of a checkpoint file.
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    /// What the model is.
    pub spec: Spec,
    /// Its weights and, in a run's latest checkpoint, the optimiser's.
    pub arrays: Arrays,
    /// How far its run had come. `Null` outside a run.
    pub training: serde_json::Value,
}

impl Checkpoint {
    /// A model's weights and nothing else.
    pub fn of(model: &Model) -> Self {
        Self { spec: model.spec.clone(), arrays: model.weights.to_arrays(""), training: serde_json::Value::Null }
    }

    /// The model, on `device`.
    pub fn model(&self, device: &Device) -> Result<Model, CheckpointError> {
        let mut model = Model::build(self.spec.clone(), None, device).map_err(CheckpointError::Misfit)?;
        model.weights = model.weights.filled_from(&self.arrays, "").map_err(CheckpointError::Misfit)?;
        Ok(model)
    }

    /// Reads the authors' format if the name ends in `.pth` or `.pt`, and ours otherwise.
    pub fn read(path: &Path) -> Result<Self, CheckpointError> {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "pth" || extension == "pt" => Self::from_pytorch(path),
            _ => Self::from_bytes(&std::fs::read(path).map_err(CheckpointError::Io)?),
        }
    }

    /// Reads a safetensors file's bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, CheckpointError> {
        let damaged = |error: safetensors::SafeTensorError| CheckpointError::Safetensors(error.to_string());
        let invalid = |error: serde_json::Error| CheckpointError::Metadata(format!("is invalid ({error})"));
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let text = header.metadata().as_ref().and_then(|metadata| metadata.get(KEY));
        let text = text.ok_or(CheckpointError::Metadata(format!("has no `{KEY}` entry")))?;
        let metadata: serde_json::Value = serde_json::from_str(text).map_err(invalid)?;
        let version = metadata["format_version"].as_u64().filter(|&version| version >= OLDEST_VERSION);
        let version = version.ok_or(CheckpointError::Metadata("has no known format version".into()))?;
        if version > FORMAT_VERSION {
            return Err(CheckpointError::Newer(version));
        }
        let tensors = SafeTensors::deserialize(bytes).map_err(damaged)?.tensors();
        if metadata.get("checksum").is_some_and(|stored| *stored != checksum(&tensors)) {
            return Err(CheckpointError::Checksum);
        }
        let (training, spec) =
            (metadata["training"].clone(), serde_json::from_value::<Spec>(metadata).map_err(invalid)?);
        let mut arrays = Arrays::new();
        for (name, view) in tensors {
            let values = match view.dtype() {
                Dtype::F32 => bytemuck::pod_collect_to_vec(view.data()),
                Dtype::F16 => {
                    view.data().as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes).to_f32()).collect()
                }
                _ => continue,
            };
            arrays.insert(name, Array { shape: view.shape().to_vec(), values });
        }
        Ok(Self { spec, arrays, training })
    }

    fn from_pytorch(path: &Path) -> Result<Self, CheckpointError> {
        std::fs::metadata(path).map_err(CheckpointError::Io)?;
        let damaged = |error: &dyn std::fmt::Display| CheckpointError::Pytorch(error.to_string().replace('\n', " "));
        let reader = PytorchReader::with_top_level_key(path, "model_state_dict").map_err(|error| damaged(&error))?;
        let mut arrays = Arrays::new();
        for (name, tensor) in reader.tensors().iter().filter(|(_, tensor)| tensor.dtype() == pytorch_reader::DType::F32)
        {
            let values = bytemuck::pod_collect_to_vec(&tensor.read().map_err(|error| damaged(&error))?);
            arrays.insert(name.clone(), Array { shape: tensor.shape().to_vec(), values });
        }
        Ok(Self {
            spec: Architecture::SfdNet(NetSettings::default()).into(),
            arrays,
            training: serde_json::Value::Null,
        })
    }

    /// The bytes of a safetensors file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.to_bytes_with(Precision::Single, &[])
    }

    /// The same in any precision, and with some `counters`, which are integer zeros.
    pub(crate) fn to_bytes_with(&self, precision: Precision, counters: &[String]) -> Vec<u8> {
        let mut metadata = serde_json::json!(self.spec);
        metadata["format_version"] = FORMAT_VERSION.into();
        metadata["training"] = self.training.clone();
        let halves: Vec<_> = self.arrays.values().map(|array| precision.halved(array)).collect();
        let arrays = self.arrays.iter().zip(&halves).map(|((name, Array { shape, values }), half)| match half {
            Some(bytes) => (name, TensorView::new(Dtype::F16, shape.clone(), bytes)),
            None => (name, TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values))),
        });
        let counters = counters.iter().map(|name| (name, TensorView::new(Dtype::I64, Vec::new(), &[0; 8])));
        let views = arrays.chain(counters).map(|(name, view)| (name.clone(), view.expect("an array has its shape")));
        let views: Vec<_> = views.collect();
        metadata["checksum"] = checksum(&views).into();
        safetensors::serialize(views, Some(HashMap::from([(KEY.into(), metadata.to_string())])))
            .expect("the header is small")
    }
}

/// The CRC-32 of the tensors' bytes, in order of their names.
fn checksum(tensors: &[(String, TensorView)]) -> u32 {
    let by_name = BTreeMap::from_iter(tensors.iter().map(|(name, view)| (name, view.data())));
    let mut hasher = crc32fast::Hasher::new();
    by_name.values().for_each(|bytes| hasher.update(bytes));
    hasher.finalize()
}
