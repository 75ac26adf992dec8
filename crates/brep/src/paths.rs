//! A border as a rough curve, and whether its surfaces cross or touch there.

use sfd_cloud::median;

use crate::Vector;
use crate::borders::{Border, Region, Split};
use crate::constraints::{Contact, Rejected};
use crate::labelling::Labelling;
use crate::tracing::smoothed;

/// An edge or a vertex lies within this many spacings of where the labels put it.
pub(crate) const REACH: f64 = 14.0;
/// The sine of the angle within which two normals count as one.
const TANGENT: f64 = 0.1;
/// A border is judged at so many places.
const PROBES: usize = 7;

/// A border, as a rough curve between two patches.
pub(crate) struct Path {
    pub patches: [usize; 2],
    pub points: Vec<Vector>,
    pub spacing: f64,
    pub is_tangent: bool,
}

impl Path {
    pub fn new(border: &Border, regions: &[Region], split: &Split, labelling: &Labelling, rejected: &Rejected) -> Self {
        let points = border.path.iter().map(|&vertex| split.mesh.vertices[vertex as usize]).collect();
        let spacings = border.path.iter().map(|&vertex| labelling.sample(split.samples(vertex)[0]).spacing);
        let mut patches = border.faces.map(|face| regions[face].label);
        patches.sort_unstable();
        let (points, spacing) = (smoothed(points, border.is_closed, 3), median(spacings).unwrap_or(labelling.slack));
        let path = Self { patches, points, spacing, is_tangent: false };
        Self { is_tangent: !rejected.contacts.contains(&patches[..]) && path.touches(labelling), ..path }
    }

    pub fn tangents(&self) -> &[[usize; 2]] {
        &std::slice::from_ref(&self.patches)[..usize::from(self.is_tangent)]
    }

    pub fn contact(&self) -> Contact {
        let count = PROBES.min(self.points.len().div_ceil(4));
        let steps = (0..count).map(|probe| (2 * probe + 1) * self.points.len() / (2 * count));
        let places = steps.map(|step| self.points[step]).collect();
        Contact {
            patches: self.patches.to_vec(),
            tangents: vec![self.patches],
            places,
            spacing: self.spacing,
            is_pinned: false,
        }
    }

    /// Whether two analytic surfaces have one normal along it, and so small a gap there that it may be none.
    fn touches(&self, labelling: &Labelling) -> bool {
        let [a, b] = self.patches.map(|patch| &labelling.patches[patch]);
        if a.measured.zip(b.measured).is_none_or(|(a, b)| a.is_plane() && b.is_plane()) {
            return false;
        }
        let [touching, crossing] =
            [&[self.patches][..], &[]].map(|tangents| labelling.meeting(&self.patches, tangents, self.spacing));
        let is_tangent = |&&seed: &&Vector| {
            let (at, cut) = (touching.place(seed), crossing.place(seed));
            let [first, second] = [a, b].map(|patch| patch.geometry.measure(at).unwrap_or_default());
            let crosses =
                crossing.miss(cut) < labelling.tolerance && (cut - seed).norm() < (at - seed).norm() + self.spacing;
            let allowed = if crosses { a.scatter.max(b.scatter).min(labelling.slack) } else { labelling.slack };
            (first.1 - second.1).norm() < TANGENT
                && (first.0 - second.0).abs() < allowed
                && (at - seed).norm() < REACH * self.spacing
        };
        let places = self.contact().places;
        4 * places.iter().filter(is_tangent).count() >= 3 * places.len()
    }
}
