//! What goes into [`segment`](crate::segment), and what comes out.

use sfd_cloud::Point;

use crate::{Fillet, Hole, Kind, Kinds, Surface, Vector};

/// A cloud and what a detector said of it, with one entry a row. Rows may be repeated, or not finite.
#[derive(Clone, Copy, Debug)]
pub struct Labelled<'a> {
    /// The whole cloud.
    pub points: &'a [Point],
    /// Whether the point counts as lying on a crease.
    pub sharp: &'a [bool],
    /// Whether it lies on an open rim.
    pub boundary: &'a [bool],
    /// The spacing that the detector looked at each row with, if that can be coarser than the cloud's own.
    pub spacing: Option<&'a [f32]>,
}

/// Choices that are otherwise made from the cloud.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Settings {
    /// How far from its face a point may lie, in the cloud's units: the noise and the form error together.
    pub tolerance: Option<f64>,
    /// The kinds that faces may have.
    pub kinds: Kinds,
}

/// What a face's errors are like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Errors {
    /// It was sampled from a model.
    None,
    /// White noise.
    Independent,
    /// Neighbours share them: the face is warped, or the sensor smooths, and so rounds off creases.
    Shared,
}

/// The standard uncertainties of a face's sizes. Those that its kind does not have are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Uncertainty {
    pub radius: f64,
    pub major_radius: f64,
    /// In radians.
    pub half_angle: f64,
}

/// A smooth part of the surface.
#[derive(Clone, Debug, PartialEq)]
pub struct Face {
    /// `None` for a free-form face. A plane's normal points out of the material, if that side is known.
    pub surface: Option<Surface>,
    /// Its distinct points.
    pub count: usize,
    /// Their root mean square distance from its surface, or from the patches that stand for a free-form one.
    pub residual: f64,
    /// Whether the material is inside a round surface, as a shaft's is and a bore's is not, if that is known.
    pub convex: Option<bool>,
    /// How far from its surface a point was allowed to lie.
    pub tolerance: f64,
    /// The range of its distances from its surface, with the noise averaged out: a plane's flatness.
    pub form_error: f64,
    /// Of its sizes.
    pub uncertainty: Uncertainty,
    /// What its points' errors are like.
    pub errors: Errors,
}

/// A point of a face, from the cloud as it is thinned to the detail that it shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    /// Where it is.
    pub at: Vector,
    /// The number of its face.
    pub face: usize,
    /// Of its face. It points out of the material if `is_oriented`.
    pub normal: Vector,
    /// Whether the material's side is known.
    pub is_oriented: bool,
    /// Of the nodes around it.
    pub spacing: f64,
}

/// Where two faces touch.
#[derive(Clone, Debug, PartialEq)]
pub struct Border {
    /// The lower number first.
    pub faces: [usize; 2],
    /// The nodes of either face that have a neighbour in the other.
    pub nodes: Vec<Node>,
    /// Whether one face runs into the other with no crease and no step.
    pub is_smooth: bool,
    /// The share of it that the detector takes for a crease.
    pub sharp: f64,
}

/// A cloud's faces.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Segmentation {
    /// The largest first.
    pub faces: Vec<Face>,
    /// Each row's face, or -1.
    pub labels: Vec<i32>,
    /// The distinct points that were used.
    pub count: usize,
    /// The bores. Only the material's side tells one from a shaft, so there are none where that is unknown.
    pub holes: Vec<Hole>,
    /// The rounded edges.
    pub fillets: Vec<Fillet>,
    /// What outlines are drawn around.
    pub nodes: Vec<Node>,
    /// What creases are looked for along. The longest come first.
    pub borders: Vec<Border>,
}

impl Face {
    /// Its surface's, or `freeform`.
    pub fn kind(&self) -> &'static str {
        self.surface.as_ref().map_or(Kind::Freeform, Surface::kind).name()
    }
}

impl Border {
    /// The face across it from one of its two.
    pub fn other(&self, face: usize) -> usize {
        self.faces[0] + self.faces[1] - face
    }
}

impl Segmentation {
    /// A warning, if most points are on no face.
    pub fn note(&self) -> Option<String> {
        let (on_faces, used) = (self.faces.iter().map(|face| face.count).sum::<usize>(), self.count);
        (2 * on_faces < used).then(|| {
            format!("only {on_faces} of {used} points are on a face: the rest are clutter, or need a larger tolerance")
        })
    }

    /// The worse errors of two faces.
    pub fn errors(&self, faces: [usize; 2]) -> Errors {
        self.faces[faces[0]].errors.max(self.faces[faces[1]].errors)
    }
}
