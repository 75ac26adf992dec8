//! A labelled cloud that can be had at any noise level.

use sfd_cloud::Random;

use crate::{Creases, Faces, Sample};

/// Gives a cloud noise of a standard deviation, in its units.
type AddNoise = dyn Fn(&Sample, f64, &mut Random) -> Sample;

/// A labelled cloud before a noise level is chosen.
pub struct Draft {
    /// The cloud at no noise level. A real kind of sensor has left its own noise in it.
    pub clean: Sample,
    /// What the cloud shows of its shape's creases.
    pub creases: Creases,
    /// Each row's true face, for surface samples of a CAD model.
    pub faces: Option<Faces>,
    /// What a noise level is a fraction of.
    pub(crate) length: f64,
    pub(crate) add_noise: Box<AddNoise>,
}

impl Draft {
    /// One whose noise is Gaussian, and the same on each axis.
    pub(crate) fn new(clean: Sample, creases: Creases, length: f64) -> Self {
        Self { clean, creases, faces: None, length, add_noise: Box::new(Sample::with_noise) }
    }

    /// The cloud at a noise level. For a part, that is a `fraction` of its diagonal.
    pub fn at(&self, fraction: f64, random: &mut Random) -> Sample {
        (self.add_noise)(&self.clean, fraction * self.length, random)
    }
}
