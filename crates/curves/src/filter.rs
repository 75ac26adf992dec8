//! Which curves to keep.

use sfd_cloud::{Curve, Wireframe};

use crate::Error;

/// Which curves are too slight to keep. The default keeps all.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Filter {
    /// Creases across which the surface turns by less are left out. Curves without an angle stay.
    pub min_angle_deg: f64,
    /// Shorter curves are left out. It is in the cloud's units.
    pub min_length: f64,
}

/// A [`Filter`], and the kinds of curve to keep. The default keeps all.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Selection {
    /// The least angle and length.
    pub filter: Filter,
    /// Creases across which the surface turns by more are left out. Curves without an angle stay.
    pub max_angle_deg: Option<f64>,
    /// Keeps only the creases that are known to be convex, or only those known to be concave.
    pub convex: Option<bool>,
    /// Leaves out the open rims.
    pub no_boundaries: bool,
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

impl From<Filter> for Selection {
    fn from(filter: Filter) -> Self {
        Self { filter, ..Self::default() }
    }
}

impl Selection {
    /// Refuses values that make no sense for any cloud.
    pub fn check(&self) -> Result<(), Error> {
        self.filter.check()?;
        match self.max_angle_deg {
            Some(angle) if !(self.filter.min_angle_deg..=180.0).contains(&angle) => Err(Error::GreatestAngle(angle)),
            _ => Ok(()),
        }
    }

    /// A warning, if a side is asked for and no crease's is known, or if a room may have been taken for a block.
    pub fn note(&self, wireframe: &Wireframe) -> Option<&'static str> {
        let creases = || wireframe.curves.iter().filter(|curve| !curve.boundary);
        let is_closed = creases().count() == wireframe.curves.len();
        let wanted = self.convex.filter(|_| creases().next().is_some())?;
        if creases().all(|curve| curve.convex.is_none()) {
            return Some("nothing tells the material's side, so no crease is known to be convex or concave");
        }
        (!wanted && is_closed && creases().all(|curve| curve.convex != Some(false)))
            .then_some("no crease is concave; a closed surface is taken for a solid, and not for a room")
    }

    /// Drops the other curves, and the corners that they leave bare.
    pub fn apply(&self, wireframe: &mut Wireframe) {
        wireframe.curves.retain(|curve| self.keeps(curve));
        wireframe.drop_bare_corners();
    }

    fn keeps(&self, curve: &Curve) -> bool {
        let angles = self.filter.min_angle_deg..=self.max_angle_deg.unwrap_or(180.0);
        let is_of_kind = match curve.boundary {
            true => !self.no_boundaries,
            false => self.convex.is_none_or(|convex| curve.convex == Some(convex)),
        };
        is_of_kind
            && curve.angle_deg.is_none_or(|angle| angles.contains(&angle))
            && curve.length() >= self.filter.min_length
    }
}
