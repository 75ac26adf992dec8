//! The whole method, a step a line.

use sfd_cloud::{Point, Wireframe};

use crate::Error;

/// A detector's output, with one entry an input row. Rows may be repeated, or not finite.
#[derive(Clone, Copy, Debug)]
pub struct Evidence<'a> {
    /// The whole cloud: the points beside a crease show its faces.
    pub points: &'a [Point],
    /// The probability of lying on a crease.
    pub score: &'a [f32],
    /// Whether the point counts as lying on a crease.
    pub sharp: &'a [bool],
    /// Whether it lies on an open rim.
    pub boundary: &'a [bool],
    /// The way to the nearest crease, in the cloud's units, if the model gives one.
    pub offset: Option<&'a [[f32; 3]]>,
}

/// Which curves to leave out. The default keeps all.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Filter {
    /// Creases across which the surface turns by less are left out. Open rims have no angle, and stay.
    pub min_angle_deg: f64,
    /// Shorter curves are left out. It is in the cloud's units.
    pub min_length: f64,
}

/// Finds the corners, the creases between them, and the open rims.
pub fn trace(evidence: &Evidence, filter: &Filter) -> Result<Wireframe, Error> {
    filter.check()?;
    evidence.check()?;
    Ok(Wireframe::default())
}

impl Evidence<'_> {
    fn check(&self) -> Result<(), Error> {
        let expected = self.points.len();
        let rows = [
            ("score", self.score.len()),
            ("sharp", self.sharp.len()),
            ("boundary", self.boundary.len()),
            ("offset", self.offset.map_or(expected, <[_]>::len)),
        ];
        match rows.into_iter().find(|&(_, found)| found != expected) {
            Some((name, found)) => Err(Error::Rows { name, found, expected }),
            None => Ok(()),
        }
    }
}

impl Filter {
    /// Refuses values that make no sense for any cloud.
    pub fn check(&self) -> Result<(), Error> {
        if !(0.0..=180.0).contains(&self.min_angle_deg) {
            return Err(Error::Angle(self.min_angle_deg));
        }
        if !(0.0..f64::INFINITY).contains(&self.min_length) {
            return Err(Error::Length(self.min_length));
        }
        Ok(())
    }
}
