//! What a checkpoint says about itself.

use serde::{Deserialize, Serialize};
use sfd_lgd::Lgd;
use sfd_local::Focus;

use crate::chunks::{Chunking, Inputs};
use crate::plug_in::PlugInSettings;
use crate::sfd_local::LocalSettings;
use crate::sfd_net::NetSettings;

/// A network and its settings, the descriptor's included.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "architecture", rename_all = "kebab-case")]
pub enum Architecture {
    /// The paper's network.
    SfdNet(NetSettings),
    /// Ours, which sees each point's true neighbours.
    SfdLocal(LocalSettings),
    /// Another network for chunks, with or without LGD.
    PlugIn(PlugInSettings),
}

/// What a network is given, which decides how clouds are prepared for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Chunks of scattered points: SFD-Net and the plug-in backbones.
    Chunks(Chunking),
    /// The graph of each point's neighbours: SFD-Local.
    Graph,
}

impl Architecture {
    /// Says which setting, if any, makes no sense.
    pub fn check(&self) -> Result<(), String> {
        match self {
            Self::SfdNet(settings) => settings.chunking().check().and(settings.check()),
            Self::SfdLocal(settings) => settings.check(),
            Self::PlugIn(settings) => settings.chunking().check().and(settings.constructor().map(drop)),
        }
    }

    /// What the network is given.
    pub fn family(&self) -> Family {
        match self {
            Self::SfdNet(settings) => Family::Chunks(settings.chunking()),
            Self::SfdLocal(_) => Family::Graph,
            Self::PlugIn(settings) => Family::Chunks(settings.chunking()),
        }
    }

    /// The descriptor that the network takes as it is, if any.
    pub fn lgd(&self) -> Option<Lgd> {
        match self.family() {
            Family::Chunks(chunking) => chunking.lgd(),
            Family::Graph => None,
        }
    }

    /// The fields of the user's files that the network takes in place of LGD.
    pub fn fields(&self) -> &[String] {
        match self {
            Self::SfdNet(NetSettings { inputs: Inputs::Lgd, fields, .. })
            | Self::PlugIn(PlugInSettings { inputs: Inputs::Lgd, fields, .. }) => fields,
            _ => &[],
        }
    }

    /// As a user writes it.
    pub fn name(&self) -> &str {
        match self {
            Self::SfdNet(_) => "sfd-net",
            Self::SfdLocal(_) => "sfd-local",
            Self::PlugIn(settings) => &settings.backbone,
        }
    }
}

/// What a model was taught to call sharp.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Labels {
    /// Mesh vertices on a crease: a line one vertex wide.
    Vertices,
    /// Points within one spacing of a crease.
    Band,
    /// Whatever the user's files say.
    Custom,
}

/// The score from which a point is sharp.
///
/// Noise makes a network less sure, so SFD-Local's score is raised where the cloud is noisy, and one threshold serves all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Threshold {
    /// `(noise in spacings, threshold)` for the network's own probability, by rising noise. Straight lines join them, and
    /// the ends stay level.
    pub knots: Vec<(f32, f32)>,
    /// The threshold, if it is not the first knot's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<f32>,
}

impl Default for Threshold {
    fn default() -> Self {
        Self { knots: vec![(0.0, 0.5)], value: None }
    }
}

impl Threshold {
    /// Scores above this are sharp.
    pub fn value(&self) -> f32 {
        self.value.unwrap_or(self.knot_at(f32::NEG_INFINITY))
    }

    /// The factor on a score's odds that takes the knots' threshold at this noise to the first knot's.
    pub fn gain(&self, noise: f32) -> f32 {
        let odds_against = |noise: f32| self.knot_at(noise).clamp(0.001, 0.999).recip() - 1.0;
        odds_against(noise) / odds_against(f32::NEG_INFINITY)
    }

    fn knot_at(&self, noise: f32) -> f32 {
        let above = self.knots.partition_point(|knot| knot.0 <= noise);
        match (self.knots[..above].last(), self.knots.get(above)) {
            (Some(low), Some(high)) => low.1 + (high.1 - low.1) * (noise - low.0) / (high.0 - low.0),
            (low, high) => low.or(high).map_or(0.5, |knot| knot.1),
        }
    }
}

/// All that is needed, besides the weights, to use a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    /// The network.
    pub model: Architecture,
    /// The kind of label that it learned.
    pub labels: Labels,
    /// Its default threshold.
    pub threshold: Threshold,
    /// What SFD-Local passes over, if its `labels` do not tell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub focus: Option<Focus>,
}

impl Spec {
    /// What SFD-Local passes over. The selector knows creases as a band, so other labels may lie where it sees nothing.
    pub fn focus(&self) -> Focus {
        self.focus.unwrap_or(if self.labels == Labels::Band { Focus::FEATURES } else { Focus::EVERYTHING })
    }
}

impl From<Architecture> for Spec {
    /// The paper's labels and threshold.
    fn from(model: Architecture) -> Self {
        Self { model, labels: Labels::Vertices, threshold: Threshold::default(), focus: None }
    }
}
