//! What a network for chunks is told about each point.

use serde::{Deserialize, Serialize};
use sfd_cloud::Point;
use sfd_lgd::{Lgd, Variant};

use crate::check::require;

/// `x y z w0 w1 w2`.
pub type Row = [f32; 6];

/// The most fields that may stand in for LGD. VFH, the widest descriptor here, has 308.
const MOST_FIELDS: usize = 1024;

/// A network's input channels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Inputs {
    /// `x y z`.
    Xyz,
    /// `x y z` and the mean of LGD's three scales.
    MeanLgd,
    /// `x y z w0 w1 w2`.
    Lgd,
    /// `x y z` and this many of the user's fields, which `model.fields` names.
    #[serde(skip)]
    Fields(usize),
}

impl Inputs {
    /// Numbers a point.
    pub fn channels(self) -> usize {
        match self {
            Self::Xyz => 3,
            Self::MeanLgd => 4,
            Self::Lgd => 6,
            Self::Fields(count) => 3 + count,
        }
    }

    /// `[points, channels]`. A row has no room for the user's fields, so those await [`fill`](Self::fill).
    pub fn features(self, chunks: &[Vec<Row>]) -> Vec<f32> {
        let channels = |&row @ [x, y, z, w0, w1, w2]: &Row| {
            let all = if self == Self::MeanLgd { [x, y, z, (w0 + w1 + w2) / 3.0, 0.0, 0.0] } else { row };
            all.into_iter().chain(std::iter::repeat(0.0)).take(self.channels())
        };
        chunks.iter().flatten().flat_map(channels).collect()
    }

    /// Writes the user's `fields`, `[points, count]`, into the `[points, channels]` that `features` begin with.
    pub fn fill(self, features: &mut [f32], fields: &[f32]) {
        if let Self::Fields(count) = self {
            let points = features.chunks_exact_mut(self.channels()).zip(fields.chunks_exact(count));
            points.for_each(|(channels, own)| channels[3..].copy_from_slice(own));
        }
    }

    /// With the user's `fields`, if there are any, in place of LGD.
    pub(crate) fn with(self, fields: &[String]) -> Self {
        if self == Self::Lgd && !fields.is_empty() { Self::Fields(fields.len()) } else { self }
    }

    pub(crate) fn check(self, fields: &[String]) -> Result<(), String> {
        let is_new = |(index, name): (usize, &String)| !name.is_empty() && !fields[..index].contains(name);
        require(!matches!(self, Self::Fields(_)), "name the fields in model.fields, and leave model.inputs at lgd")?;
        require(fields.is_empty() || self != Self::MeanLgd, "model.fields cannot stand in for mean-lgd")?;
        require(
            fields.len() <= MOST_FIELDS && fields.iter().enumerate().all(is_new),
            &format!("model.fields takes up to {MOST_FIELDS} names, each once"),
        )
    }
}

/// How a cloud is cut up and described for a network.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chunking {
    /// Points that the network sees at once.
    pub size: usize,
    /// What each point brings besides its coordinates.
    pub inputs: Inputs,
    /// The descriptor, whether or not `inputs` uses it.
    pub descriptor: Lgd,
}

impl Chunking {
    pub(crate) fn new(size: usize, inputs: Inputs, variant: Variant, sizes: Option<[usize; 3]>) -> Self {
        Self { size, inputs, descriptor: Lgd { variant, sizes: sizes.unwrap_or(variant.sizes()) } }
    }

    /// The descriptor that the network needs, if any.
    pub fn lgd(&self) -> Option<Lgd> {
        matches!(self.inputs, Inputs::Lgd | Inputs::MeanLgd).then_some(self.descriptor)
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let [small, medium, large] = self.descriptor.sizes;
        require((2..=16_384).contains(&self.size), "model.chunk must be from 2 to 16384")?;
        require(3 <= small && small < medium && medium < large, "model.descriptor_sizes must rise from at least 3")
    }
}

/// A cloud's rows for SFD-Net: centred on its mean and divided by its largest radius. LGD stays as it is.
pub fn normalised_rows(points: &[Point], descriptor: Option<&[[f32; 3]]>) -> Vec<Row> {
    let mean: Point = [0, 1, 2].map(|axis| points.iter().map(|p| p[axis]).sum::<f64>() / points.len() as f64);
    let centred = |point: &Point| [0, 1, 2].map(|axis| point[axis] - mean[axis]);
    let length = |[x, y, z]: Point| (x * x + y * y + z * z).sqrt();
    let radius = points.iter().map(centred).map(length).fold(f64::MIN_POSITIVE, f64::max);
    let row = |(index, point)| {
        let [x, y, z] = centred(point).map(|value| (value / radius) as f32);
        let [w0, w1, w2] = descriptor.map_or([0.0; 3], |descriptor: &[[f32; 3]]| descriptor[index]);
        [x, y, z, w0, w1, w2]
    };
    points.iter().enumerate().map(row).collect()
}
