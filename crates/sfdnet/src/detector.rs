//! From points to labels.

use std::path::Path;

use sfd_cloud::{Field, Point};
use sfd_lgd::Lgd;
use sfd_model::{Backend, Device, Family, Hardware, Model, Spec};

use crate::placement::Placement;
use crate::{Error, chunks, load_model, local};

/// A trained model, ready to label clouds.
#[derive(Clone)]
pub struct Detector {
    pub(crate) placement: Placement,
}

/// What may be changed about a detection. The defaults suit any cloud.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// Points scoring above this are sharp. By default it is the model's own.
    pub threshold: Option<f32>,
    /// For SFD-Local: look at the cloud as if its points were this far apart, in place of choosing a spacing.
    pub scale: Option<f64>,
    /// For SFD-Local: points around the cloud that are looked at but not labelled, so that a cut is no boundary.
    /// [`Mosaic`](crate::Mosaic) finds them.
    pub margin: &'a [Point],
    /// For SFD-Net: each row's LGD, if it is known already.
    pub descriptor: Option<&'a [[f32; 3]]>,
    /// For SFD-Net with `model.fields`: the cloud's fields. A document brings its own.
    pub fields: &'a [Field],
    /// For SFD-Net: decides which points share a chunk.
    pub seed: u64,
    /// Called with the points done and their total.
    pub progress: Option<&'a (dyn Fn(usize, usize) + Sync)>,
}

/// The result for each input row. A row that is not finite scores 0, and is neither sharp nor boundary.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Detection {
    /// From 0 to 1: the probability of lying on a crease, which SFD-Local raises where the cloud is noisy.
    pub score: Vec<f32>,
    /// Whether the score is above the threshold.
    pub sharp: Vec<bool>,
    /// Whether the point lies on an open rim. SFD-Net never says so.
    pub boundary: Vec<bool>,
    /// The way to the nearest crease, in the cloud's units. It means something for sharp points, with SFD-Local.
    pub offset: Option<Vec<[f32; 3]>>,
    /// With SFD-Local, the spacing that each row was looked at with, in the cloud's units. It is 0 for a stray point.
    pub spacing: Option<Vec<f32>>,
    /// The threshold that was used.
    pub threshold: f32,
    /// The median noise that SFD-Local saw, in spacings.
    pub noise: Option<f32>,
}

impl Detector {
    /// A built-in model by name, a run folder, a `.safetensors` file or the authors' `.pth`, on the CPU.
    pub fn load(model: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_on(model, &Device::flex())
    }

    /// The same on any device; [`Backend::open`](crate::Backend::open) finds one.
    pub fn load_on(model: impl AsRef<Path>, device: &Device) -> Result<Self, Error> {
        Ok(Self::from(&load_model(model.as_ref(), device)?))
    }

    /// A model that is on the CPU, run on `backend`. With `Auto`, only clouds that are large enough go to a GPU.
    /// `announce` is told of the device before it is used.
    pub fn on(
        model: &Model,
        backend: Backend,
        announce: impl Fn(&Hardware) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Ok(Self { placement: Placement::on(model, backend, Box::new(announce))? })
    }

    /// What the model is.
    pub fn spec(&self) -> &Spec {
        &self.placement.model.model().spec
    }

    /// The descriptor that [`Options::descriptor`] would have to be, if the model can use one.
    pub fn lgd(&self) -> Option<Lgd> {
        self.spec().model.lgd()
    }

    /// Labels a cloud.
    pub fn detect(&self, points: &[Point]) -> Result<Detection, Error> {
        self.detect_with(points, &Options::default())
    }

    /// Labels a cloud, with options.
    pub fn detect_with(&self, points: &[Point], options: &Options) -> Result<Detection, Error> {
        self.check(options)?;
        let mut detection = self.placement.run(points.len(), |model| match self.spec().model.family() {
            Family::Chunks(chunking) => chunks::score(model, &chunking, points, options),
            Family::Graph => local::score(model, points, options),
        })?;
        if !detection.score.iter().all(|score| score.is_finite()) {
            return Err(Error::NotFinite);
        }
        detection.threshold = options.threshold.unwrap_or(self.spec().threshold.value());
        detection.sharp = detection.score.iter().map(|&score| score > detection.threshold).collect();
        Ok(detection)
    }

    /// Refuses options that would fail on any cloud.
    pub fn check(&self, options: &Options) -> Result<(), Error> {
        match (options.threshold, options.scale, self.spec().model.family()) {
            (Some(threshold), ..) if !(0.0..=1.0).contains(&threshold) => Err(Error::Threshold(threshold)),
            (_, Some(_), Family::Chunks(_)) => Err(Error::ScaleUnsupported),
            (_, Some(scale), _) if !(scale > 0.0 && scale.is_finite()) => Err(sfd_lgd::Error::Scale(scale).into()),
            _ => Ok(()),
        }
    }
}

impl From<&Model> for Detector {
    fn from(model: &Model) -> Self {
        Self { placement: Placement::fixed(model) }
    }
}

impl Options<'_> {
    pub(crate) fn report(&self, done: usize, total: usize) {
        self.progress.inspect(|progress| progress(done, total));
    }
}
