//! Histograms of the angles between pairs of normals, in PCL's bin order and scaling.

mod fpfh;
mod pairs;
mod pfh;
mod vfh;

pub use fpfh::fpfh;
pub(crate) use fpfh::unsigned_fpfh;
pub use pfh::pfh;
pub(crate) use vfh::vfh_of;
pub use vfh::{VfhSettings, centroid, vfh};

use crate::NormalSettings;

/// The settings of [`pfh`] and [`fpfh`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct HistogramSettings {
    /// Of the neighbourhood. By default 5 spacings.
    pub radius: Option<f64>,
    /// For the normals that are not given.
    pub normals: NormalSettings,
}

const RADIUS_IN_SPACINGS: f64 = 5.0;
