//! Networks that LGD plugs into: ours, and any that a program registers.
//!
//! The paper does not say how it set these up. Ours share SFD-Net's chunks, sampling, grouping, head and schedule.
//! PointNet++ has 1024, 256, 64 and 16 centroids, radii from 0.1 to 0.8, and groups of 32. In RepSurf-U each point
//! describes the fan of triangles to its 8 nearest, and four levels each keep a quarter of the points, rounded up, with
//! groups of the 32 nearest.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, RwLock};

use serde::{Deserialize, Serialize};
use sfd_lgd::Variant;

use crate::chunks::{Backbone, Chunking, Inputs};
use crate::layers::Builder;
use crate::repsurf::RepSurf;
use crate::sfd_net::{NetSettings, SfdNet};

/// Makes a backbone's layers for points with these inputs.
pub type Constructor = fn(&mut Builder, Inputs) -> Arc<dyn Backbone>;

static BACKBONES: LazyLock<RwLock<BTreeMap<String, Constructor>>> = LazyLock::new(|| {
    let pointnet: Constructor = |builder, inputs| Arc::new(SfdNet::new(builder, &NetSettings::pointnet(inputs)));
    let repsurf: Constructor = |builder, inputs| Arc::new(RepSurf::new(builder, inputs));
    RwLock::new([("pointnet++".into(), pointnet), ("repsurf-u".into(), repsurf)].into())
});

/// Lets settings and checkpoints in this process name a backbone.
pub fn register_backbone(name: &str, constructor: Constructor) {
    BACKBONES.write().expect("nothing panics under the lock").insert(name.into(), constructor);
}

/// A backbone, and what it is fed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PlugInSettings {
    /// `pointnet++`, `repsurf-u`, or a name given to [`register_backbone`].
    pub backbone: String,
    /// The variant of LGD.
    pub descriptor: Variant,
    /// LGD's neighbourhood sizes, if not the variant's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub descriptor_sizes: Option<[usize; 3]>,
    /// What each point brings besides its coordinates.
    pub inputs: Inputs,
    /// Fields of the user's files that stand in for LGD.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// Points that the network sees at once.
    pub chunk: usize,
}

impl Default for PlugInSettings {
    fn default() -> Self {
        let NetSettings { descriptor, descriptor_sizes, inputs, fields, chunk, .. } = NetSettings::default();
        Self { backbone: "pointnet++".into(), descriptor, descriptor_sizes, inputs, fields, chunk }
    }
}

impl PlugInSettings {
    pub(crate) fn chunking(&self) -> Chunking {
        Chunking::new(self.chunk, self.inputs.with(&self.fields), self.descriptor, self.descriptor_sizes)
    }

    pub(crate) fn constructor(&self) -> Result<Constructor, String> {
        self.inputs.check(&self.fields)?;
        let known = BACKBONES.read().expect("nothing panics under the lock");
        let names = || Vec::from_iter(known.keys().cloned()).join(", ");
        let unknown = || format!("model.backbone is {:?}, and this program has only {}", self.backbone, names());
        known.get(&self.backbone).copied().ok_or_else(unknown)
    }
}
