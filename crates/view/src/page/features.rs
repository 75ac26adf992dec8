//! What can be picked and measured. Each is a point, a line or a plane to the page, with its sizes.

use serde_json::{Value, json};
use sfd_cloud::vector::{add, distance, scale, sub};
use sfd_cloud::{Curve, CurveShape, Point};
use sfd_faces::{Segmentation, Surface};

/// A face, as a click describes it.
#[derive(Clone, Debug)]
pub struct Feature {
    /// Such as `plane`. Those that are a `bore` are listed.
    pub kind: &'static str,
    /// What distances and angles are measured from.
    pub surface: Option<Surface>,
    /// Lengths, besides those of its surface.
    pub sizes: Vec<(&'static str, f64)>,
    /// The face that stands for it, if several are picked as one.
    pub same_as: Option<usize>,
}

impl Feature {
    /// One for each face.
    pub fn of(found: &Segmentation) -> Vec<Self> {
        let mut features = Vec::from_iter(found.faces.iter().map(|face| {
            let sizes = vec![(
                if face.surface.is_some_and(|it| it.is_plane()) { "flatness" } else { "form error" },
                face.form_error,
            )];
            Self { kind: face.kind(), surface: face.surface, sizes, same_as: None }
        }));
        found.fillets.iter().for_each(|fillet| features[fillet.face].kind = "fillet");
        for hole in &found.holes {
            let Self { kind, surface, sizes, .. } = &mut features[hole.face];
            let wall = Surface::Cylinder { point: hole.centre, axis: hole.axis, radius: hole.diameter / 2.0 };
            (*kind, *surface) = ("bore", Some(wall));
            sizes.insert(0, ("depth", hole.depth));
        }
        features
    }

    pub(super) fn json(&self) -> Value {
        let across = |radius: f64| if self.kind == "fillet" { ("radius", radius) } else { ("diameter", 2.0 * radius) };
        let (point, own) = match self.surface {
            Some(Surface::Plane { point, .. }) => (Some(point), vec![]),
            Some(Surface::Cylinder { point, radius, .. }) => (Some(point), vec![across(radius)]),
            Some(Surface::Cone { point, half_angle, .. }) => {
                (Some(point), vec![("half angle", half_angle.to_degrees())])
            }
            Some(Surface::Sphere { centre, radius }) => (Some(centre), vec![across(radius)]),
            Some(Surface::Torus { centre, major_radius, radius, .. }) => {
                (Some(centre), vec![("radius", radius), ("major radius", major_radius)])
            }
            None => (None, vec![]),
        };
        let normal = if let Some(Surface::Plane { normal, .. }) = self.surface { Some(normal) } else { None };
        let axis = self.surface.and_then(|surface| surface.axis()).map(|(_, axis)| axis);
        let [point, normal, axis] = [point, normal, axis].map(|vector| vector.map(Point::from));
        let sizes = [own, self.sizes.clone()].concat();
        json!({ "kind": self.kind, "point": point, "normal": normal, "axis": axis, "sizes": sizes, "same_as": self.same_as })
    }
}

/// A line is measured from itself, and an arc or a circle from its centre.
pub(super) fn of_curve(curve: &Curve) -> Value {
    let (mut sizes, mut point, mut axis) = (vec![("length", curve.length())], None, None);
    match (curve.shape, &curve.points[..]) {
        (CurveShape::Line, &[from, .., to]) => {
            point = Some(scale(add(from, to), 0.5));
            axis = Some(scale(sub(to, from), distance(from, to).recip()));
        }
        (CurveShape::Round { centre, radius, .. }, _) => {
            point = Some(centre);
            sizes.insert(0, if curve.closed { ("diameter", 2.0 * radius) } else { ("radius", radius) });
        }
        _ => {}
    }
    sizes.extend(curve.angle_deg.map(|angle| ("crease angle", angle)));
    json!({ "kind": curve.kind(), "point": point, "axis": axis, "sizes": sizes, "segments": curve.segments().count() })
}
