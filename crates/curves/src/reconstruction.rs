//! Faces and curves together.

use sfd_cloud::Wireframe;
use sfd_faces::{Segmentation, Surface};

use crate::{Outline, Vector};

/// All that is found in a cloud.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reconstruction {
    /// The faces, and each row's.
    pub segmentation: Segmentation,
    /// One a face. Only a plane's has loops.
    pub outlines: Vec<Outline>,
    /// The curves between the faces and around them.
    pub wireframe: Wireframe,
}

impl Reconstruction {
    /// With every position's z divided by `scale`, and normals and axes turned to match. Lengths stay as they are.
    pub fn with_heights_over(mut self, scale: f64) -> Self {
        if scale == 1.0 {
            return self;
        }
        let place = |point: &mut Vector, direction: &mut Vector, factor: f64| {
            point.z /= scale;
            direction.z *= factor;
            direction.normalize_mut();
        };
        let Segmentation { faces, holes, nodes, .. } = &mut self.segmentation;
        for surface in faces.iter_mut().filter_map(|face| face.surface.as_mut()) {
            match surface {
                Surface::Plane { point, normal } => place(point, normal, scale),
                Surface::Sphere { centre, .. } => centre.z /= scale,
                Surface::Cylinder { point, axis, .. }
                | Surface::Cone { point, axis, .. }
                | Surface::Torus { centre: point, axis, .. } => place(point, axis, scale.recip()),
            }
        }
        holes.iter_mut().for_each(|hole| place(&mut hole.centre, &mut hole.axis, scale.recip()));
        nodes.iter_mut().for_each(|node| node.at.z /= scale);
        self.outlines.iter_mut().flatten().flatten().for_each(|point| point[2] /= scale);
        Self { wireframe: self.wireframe.with_heights_over(scale), ..self }
    }
}
