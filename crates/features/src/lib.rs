//! Classical keypoints and descriptors, registration and pose finding.
//!
//! Every function takes a cloud's rows as they are. Rows that are not finite are passed over, and repeated rows count
//! once. A length left as `None` is derived from the cloud's spacing. No result depends on the number of threads.

mod align;
mod error;
mod histograms;
mod keypoints;
mod neighbours;
mod normals;
mod orient;
mod recognise;
mod voxels;

pub use align::{LocateSettings, Pose, RegisterSettings, Registration, Transform, locate, register, rough_poses};
pub use error::{Error, Result};
pub use histograms::{HistogramSettings, VfhSettings, centroid, fpfh, pfh, vfh};
pub use keypoints::{HarrisSettings, IssSettings, Keypoints, harris_3d, harris_6d, iss};
pub use normals::{NormalSettings, complete_normals, normals};
pub use recognise::{Appearance, Match, recognise};
