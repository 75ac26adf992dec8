//! Bores and fillets.

use std::f64::consts::{FRAC_PI_2, TAU};

use sfd_cloud::KdTree;

use crate::fit::quantile;
use crate::surface::polar;
use crate::{Border, Face, Node, Surface, Vector};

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
    /// Whether nothing narrows it at either end.
    pub through: bool,
}

/// A rounded edge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fillet {
    /// The number of its face, a cylinder or a torus.
    pub face: usize,
    /// Across the edge.
    pub radius: f64,
    /// Whether it rounds an outer edge, if the material's side is known.
    pub convex: Option<bool>,
}

/// A face among the others.
pub(crate) struct Setting<'a> {
    pub number: usize,
    pub faces: &'a [Face],
    pub nodes: Vec<&'a Node>,
    pub borders: Vec<&'a Border>,
}

impl Setting<'_> {
    /// A hollow cylinder that goes most of the way round is a hole.
    pub fn hole(&self, cloud: &KdTree) -> Option<Hole> {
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
        let [low, high] =
            [low - (high - low) / 48.0, high + (high - low) / 48.0].map(|end| self.rim(end).unwrap_or(end));
        // A drill's tip reaches 0.6 of its radius beyond the wall.
        let is_narrowed = |end: f64| {
            let mut count = 0;
            cloud.each_within((point + axis * end).into(), radius, |place, _| {
                let (_, distance, _) = polar(Vector::from(cloud.points()[place as usize]) - point, axis);
                count += usize::from(distance < 0.9 * radius - 4.0 * face.residual);
            });
            count as f64 > 0.03 * face.count as f64 * radius / (high - low) + 2.0
        };
        let [is_low_shut, is_high_shut] = [low, high].map(is_narrowed);
        Some(Hole {
            face: self.number,
            centre: point + axis * ((low + high) / 2.0),
            axis: if is_high_shut && !is_low_shut { -axis } else { axis },
            diameter: 2.0 * radius,
            depth: high - low,
            through: !is_low_shut && !is_high_shut,
        })
    }

    /// The height at which another face cuts a cylinder, if one does so near this `height`.
    fn rim(&self, height: f64) -> Option<f64> {
        let own = self.faces[self.number].surface?;
        let (point, axis) = own.axis()?;
        self.borders.iter().filter(|border| !border.is_smooth).find_map(|border| {
            let other = self.faces[border.other(self.number)].surface?;
            let cut = |place: &Node| (Surface::intersection(&[own, other], place.at) - point).dot(&axis);
            let cut = quantile(border.nodes.iter().take(64).map(cut), 0.5)?;
            ((cut - height).abs() < 2.0 * border.nodes[0].spacing).then_some(cut)
        })
    }

    /// A cylinder or a torus that runs smoothly into a face on either side is a fillet.
    pub fn fillet(&self) -> Option<Fillet> {
        let face = &self.faces[self.number];
        let surface = face.surface.filter(|surface| matches!(surface.kind(), "cylinder" | "torus"))?;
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
        sides.iter().any(is_edge).then_some(Fillet { face: self.number, radius: surface.radius(), convex: face.convex })
    }
}
