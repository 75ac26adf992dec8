//! Boxes, cylinders and extrusions.

use super::modeller::{Modeller, Solid, shifted};
use super::outline::{Corner, Outline, Planar};
use crate::random::Draw;

impl Modeller<'_> {
    /// A box whose base has its middle at `at`.
    pub fn cuboid(&mut self, size: [f64; 3], at: [f64; 3]) -> Solid {
        self.cushion(size, at, 0.0)
    }

    /// A box whose upright and top edges are rounded, if `round` is more than zero.
    pub fn cushion(&mut self, [width, depth, height]: [f64; 3], at: [f64; 3], round: f64) -> Solid {
        let corner = if round > 0.0 { Corner::Round(round) } else { Corner::Sharp };
        let outline = self.rectangle(width, depth, corner);
        shifted(&self.prism(&outline, height, [Corner::Sharp, corner]), at)
    }

    pub fn cylinder(&mut self, radius: f64, height: f64, at: [f64; 3]) -> Solid {
        let outline = self.circle(radius);
        shifted(&self.prism(&outline, height, [Corner::Sharp; 2]), at)
    }

    /// A section of `x` and `z`, anticlockwise, drawn out along the y axis to both sides.
    pub fn extruded(&mut self, section: &[([f64; 2], Corner)], length: f64) -> Solid {
        self.extruded_with(section, length, Corner::Sharp)
    }

    /// The same, with the edges of its ends worked.
    pub fn extruded_with(&mut self, section: &[([f64; 2], Corner)], length: f64, ends: Corner) -> Solid {
        let corners: Vec<_> = section.iter().map(|&(at, corner)| (Planar::from(at), corner)).collect();
        let outline = Outline::polygon(&corners, true, self.facet);
        shifted(&self.prism(&outline, length, [ends; 2]).rotate(90.0, 0.0, 0.0), [0.0, length / 2.0, 0.0])
    }

    /// An upright cylinder whose facets turn by too little to make creases.
    pub fn faceted(&mut self, radius: f64, height: f64) -> Solid {
        let sides = self.count(22, 40);
        let outline = self.regular(sides, radius);
        self.prism(&outline, height, [Corner::Sharp; 2])
    }

    /// A low ridge along the y axis, which folds by too little to make a crease.
    pub fn shallow_fold(&mut self, width: f64, length: f64) -> Solid {
        let rise = width / 2.0 * self.between(2.0, 7.5).to_radians().tan();
        self.extruded(&[[-width / 2.0, 0.0], [width / 2.0, 0.0], [0.0, rise]].map(|at| (at, Corner::Sharp)), length)
    }
}
