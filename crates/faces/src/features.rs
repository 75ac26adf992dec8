//! Bores and fillets.

use std::cell::LazyCell;
use std::f64::consts::{FRAC_PI_2, TAU};

use sfd_cloud::{KdTree, median};

use crate::fit::quantile;
use crate::surface::polar;
use crate::{Border, Face, Kind, Node, Segmentation, Surface, Vector};

/// A round hole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hole {
    /// The number of its wall.
    pub face: usize,
    /// On its axis, halfway along.
    pub centre: Vector,
    /// Out of a blind hole.
    pub axis: Vector,
    /// Of its wall.
    pub diameter: f64,
    /// The length of its wall.
    pub depth: f64,
    /// Whether it was seen to open at both ends, or to be narrowed or shut at one. `None` if nothing tells.
    pub through: Option<bool>,
    /// The standard uncertainty of its diameter.
    pub diameter_uncertainty: f64,
    /// The same of its depth.
    pub depth_uncertainty: f64,
}

/// A rounded edge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fillet {
    /// The number of its face, a cylinder or a torus.
    pub face: usize,
    /// Across the edge.
    pub radius: f64,
    /// The standard uncertainty of that.
    pub radius_uncertainty: f64,
    /// Whether it rounds an outer edge, if the material's side is known.
    pub convex: Option<bool>,
}

/// The bores and the fillets among some faces.
pub(crate) fn of(found: &Segmentation) -> (Vec<Hole>, Vec<Fillet>) {
    let setting = |number| Setting { number, faces: &found.faces, nodes: Vec::new(), borders: Vec::new() };
    let mut settings: Vec<Setting> = (0..found.faces.len()).map(setting).collect();
    found.nodes.iter().for_each(|node| settings[node.face].nodes.push(node));
    for border in &found.borders {
        border.faces.iter().for_each(|&face| settings[face].borders.push(border));
    }
    let tree = LazyCell::new(|| KdTree::new(&found.nodes.iter().map(|node| node.at.into()).collect::<Vec<_>>()));
    let within = |at: Vector, radius: f64| {
        let mut near = Vec::new();
        tree.each_within(at.into(), radius, |place, _| near.push(&found.nodes[tree.rows()[place as usize] as usize]));
        near
    };
    let holes = settings.iter().filter_map(|setting| setting.hole(&within)).collect();
    (holes, settings.iter().filter_map(Setting::fillet).collect())
}

/// A face among the others.
struct Setting<'a> {
    number: usize,
    faces: &'a [Face],
    nodes: Vec<&'a Node>,
    borders: Vec<&'a Border>,
}

impl<'a> Setting<'a> {
    /// A hollow cylinder that goes most of the way round is a hole. `within` gives the nodes in a ball.
    fn hole(&self, within: &dyn Fn(Vector, f64) -> Vec<&'a Node>) -> Option<Hole> {
        let face = &self.faces[self.number];
        let (Some(Surface::Cylinder { point, axis, radius }), Some(false)) = (face.surface, face.convex) else {
            return None;
        };
        let places: Vec<_> = self.nodes.iter().map(|node| polar(node.at - point, axis)).collect();
        let across = places.first()?.2;
        let angle = |radial: Vector| radial.dot(&axis.cross(&across)).atan2(radial.dot(&across));
        let mut angles: Vec<f64> = places.iter().map(|place| angle(place.2)).collect();
        angles.sort_by(f64::total_cmp);
        angles.push(angles[0] + TAU);
        if angles.windows(2).any(|pair| pair[1] - pair[0] > FRAC_PI_2) {
            return None;
        }
        let height = |share: f64| quantile(places.iter().map(|place| place.0), share).unwrap_or(0.0);
        let (low, high) = (height(0.02), height(0.98));
        let ends = [low - (high - low) / 48.0, high + (high - low) / 48.0];
        let spacing = self.nodes[0].spacing;
        // Where no face cuts it, it ends within a spacing of its last points.
        let [(low, low_error), (high, high_error)] = ends.map(|end| self.rim(end).unwrap_or((end, spacing)));
        let is_open = |end: f64, way: Vector| {
            let at = point + axis * end;
            let is_inside = |node: &&Node| {
                node.face != self.number && polar(node.at - point, axis).1 < 0.9 * radius - 4.0 * face.residual
            };
            let inside = |at: Vector| within(at, radius).into_iter().filter(is_inside).collect::<Vec<_>>();
            let is_shut = |nodes: usize| nodes as f64 > 0.03 * self.nodes.len() as f64 * radius / (high - low) + 2.0;
            // An opening has faces around it that look out of the bore. A drill's tip reaches 0.6 radii beyond the wall.
            let around = within(at, 1.2 * radius + 3.0 * spacing);
            let looks_out = |node: &&&Node| node.face != self.number && node.normal.dot(&way) > 0.3;
            if is_shut(inside(at).len()) {
                Some(false)
            } else if around.iter().filter(looks_out).count() as f64 > 2.0 * radius / spacing {
                Some(true)
            } else {
                // The end was not seen. It is shut if the next face along the axis is the far side of the material.
                let mut further = (1..100).map(|step| inside(at + way * (f64::from(step) * radius)));
                let next = further.find(|nodes| is_shut(nodes.len()))?;
                (next.iter().map(|node| node.normal.dot(&way)).sum::<f64>() > 0.0).then_some(false)
            }
        };
        let ends = [is_open(low, -axis), is_open(high, axis)];
        Some(Hole {
            face: self.number,
            centre: point + axis * ((low + high) / 2.0),
            axis: if ends[0] == Some(true) && ends[1] != Some(true) || ends == [None, Some(false)] {
                -axis
            } else {
                axis
            },
            diameter: 2.0 * radius,
            depth: high - low,
            through: if ends.contains(&Some(false)) { Some(false) } else { ends[0].and(ends[1]) },
            diameter_uncertainty: 2.0 * face.uncertainty.radius,
            depth_uncertainty: low_error.hypot(high_error),
        })
    }

    /// The height at which another face cuts a cylinder, and its uncertainty, if one does so near this `height`.
    fn rim(&self, height: f64) -> Option<(f64, f64)> {
        let own = self.faces[self.number].surface?;
        let (point, axis) = own.axis()?;
        self.borders.iter().filter(|border| !border.is_smooth).find_map(|border| {
            let face = &self.faces[border.other(self.number)];
            let other = face.surface?;
            let cut = |place: &Node| (Surface::intersection(&[own, other], place.at) - point).dot(&axis);
            let cut = median(border.nodes.iter().take(64).map(cut))?;
            let error = (face.residual / (face.count as f64).sqrt()).hypot(face.form_error / 4.0);
            ((cut - height).abs() < 2.0 * border.nodes[0].spacing).then_some((cut, error))
        })
    }

    /// A cylinder or a torus that runs smoothly into a face on either side is a fillet.
    fn fillet(&self) -> Option<Fillet> {
        let face = &self.faces[self.number];
        let surface = face.surface.filter(|surface| matches!(surface.kind(), Kind::Cylinder | Kind::Torus))?;
        let (point, axis) = surface.axis()?;
        // The mean direction, across the edge, of the next face's normal along a border.
        let direction = |border: &&Border| {
            let across =
                |place: &Node| match (surface, place.normal * place.normal.dot(&surface.normal(place.at)).signum()) {
                    (Surface::Torus { .. }, normal) => {
                        Vector::new(normal.dot(&axis), normal.dot(&polar(place.at - point, axis).2), 0.0)
                    }
                    (_, normal) => normal,
                };
            let beyond = border.nodes.iter().filter(|node| node.face != self.number);
            beyond.clone().map(across).sum::<Vector>() / beyond.count() as f64
        };
        let smooth = self.borders.iter().filter(|border| border.is_smooth && border.nodes.len() >= 6);
        let sides: Vec<Vector> = smooth.map(direction).filter(|mean| mean.norm() > 0.95).collect();
        // Half a turn is the end of a slot.
        let is_edge = |a: &Vector| sides.iter().any(|b| (15.0..165.0).contains(&a.angle(b).to_degrees()));
        let (radius, radius_uncertainty) = (surface.radius(), face.uncertainty.radius);
        sides.iter().any(is_edge).then_some(Fillet {
            face: self.number,
            radius,
            radius_uncertainty,
            convex: face.convex,
        })
    }
}
