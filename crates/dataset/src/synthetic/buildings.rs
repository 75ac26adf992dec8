//! Buildings and cars, in metres. Each stands around the origin, with its front towards `-y`.

use super::outline::{Corner, Outline, Planar};
use super::workshop::{Solid, Workshop, shifted, union};
use crate::dice::Dice;

/// Walls go this far into the ground, which may slope.
const FOUNDATION: f64 = 6.0;

impl Workshop<'_> {
    /// A section of `x` and `z`, anticlockwise, drawn out along the y axis to both sides.
    pub fn extruded(&mut self, section: &[([f64; 2], Corner)], length: f64) -> Solid {
        self.extruded_with(section, length, Corner::Sharp)
    }

    fn extruded_with(&mut self, section: &[([f64; 2], Corner)], length: f64, ends: Corner) -> Solid {
        let corners: Vec<_> = section.iter().map(|&(at, corner)| (Planar::from(at), corner)).collect();
        let outline = Outline::polygon(&corners, true, self.facet);
        shifted(&self.prism(&outline, length, [ends; 2]).rotate(90.0, 0.0, 0.0), [0.0, length / 2.0, 0.0])
    }

    /// Walls from `base` up to `eaves`, under a roof whose section is `roof`, from right to left above the eaves.
    fn roofed(&mut self, [span, length]: [f64; 2], [base, eaves]: [f64; 2], roof: &[([f64; 2], Corner)]) -> Solid {
        let (half, sharp) = (span / 2.0, |at| (at, Corner::Sharp));
        let mut section = [[-half, eaves], [-half, base], [half, base], [half, eaves]].map(sharp).to_vec();
        section.extend(roof.iter().map(|&([x, z], corner)| ([x * half, eaves + z * half], corner)));
        self.extruded(&section, length)
    }

    fn gabled(&mut self, plan: [f64; 2], heights: [f64; 2], slope: f64) -> Solid {
        self.roofed(plan, heights, &[([0.0, slope], Corner::Sharp)])
    }
}

/// A building of this width, depth and height to the eaves, with a gabled, hipped, mansard, barrel, shed or flat roof.
pub(super) fn building(shop: &mut Workshop, [width, depth, eaves]: [f64; 3]) -> Solid {
    let (span, length, heights) = (width.min(depth), width.max(depth), [-FOUNDATION, eaves]);
    let pitch = if shop.chance(0.12) { shop.between(2.0, 7.5) } else { shop.between(14.0, 55.0) };
    let slope = pitch.to_radians().tan().min(14.0 / span);
    let kind = shop.pick(&[8, 5, 2, 1, 1, 6]);
    let mut pieces = vec![match kind {
        0 => shop.gabled([span, length], heights, slope),
        1 => {
            let hips = shop.gabled([length, span + 1.0], [-FOUNDATION - 1.0, eaves + 0.01], slope);
            shop.gabled([span, length + 1.0], heights, slope).intersection(&hips.rotate(0.0, 0.0, 90.0))
        }
        2 => {
            let (knee, top) = (shop.between(0.55, 0.8), shop.between(0.5, 0.9));
            shop.roofed([span, length], heights, &[[knee, 0.5], [0.0, top], [-knee, 0.5]].map(|at| (at, Corner::Sharp)))
        }
        3 => shop.roofed([span, length], heights, &[([0.0, slope], Corner::Round(0.45 * span))]),
        4 => shop.roofed([span, length], heights, &[([0.8, 0.6 * slope], Corner::Sharp)]),
        _ => flat_roofed(shop, [span, length, eaves]),
    }];
    if kind < 2 {
        pieces.extend(roof_fittings(shop, [span, length, eaves], slope));
    }
    union(&pieces).rotate(0.0, 0.0, if width > depth { 90.0 } else { 0.0 })
}

/// With a parapet or none, and plant rooms.
fn flat_roofed(shop: &mut Workshop, [span, length, eaves]: [f64; 3]) -> Solid {
    let mut solid = shop.cuboid([span, length, eaves + FOUNDATION], [0.0, 0.0, -FOUNDATION]);
    if shop.chance(0.5) {
        let (wall, drop) = (shop.between(0.5, 1.2), shop.between(0.2, 1.1));
        solid = solid.difference(&shop.cuboid([span - wall, length - wall, 2.0], [0.0, 0.0, eaves - drop]));
    }
    for _ in 0..shop.count(0, 4) {
        let size = [span * shop.scale(0.08, 0.45), length * shop.scale(0.08, 0.45), shop.between(2.0, 4.5)];
        let at = [span * shop.between(-0.25, 0.25), length * shop.between(-0.25, 0.25), eaves - 1.5];
        solid = solid.union(&shop.cuboid(size, at));
    }
    solid
}

/// Dormers, chimneys and a cross wing, for a roof whose ridge runs along the y axis.
fn roof_fittings(shop: &mut Workshop, [span, length, eaves]: [f64; 3], slope: f64) -> Vec<Solid> {
    let (rise, mut pieces) = (slope * span / 2.0, Vec::new());
    for _ in 0..if rise > 2.5 { shop.count(0, 3) } else { 0 } {
        let (wide, side, own) = (shop.between(1.3, 3.0), shop.normal().signum(), shop.sometimes(0.5, 0.4, 0.9));
        let dormer = shop.gabled([wide, 0.4 * span], [eaves - 0.5, eaves + 0.55 * rise], own.max(0.03));
        pieces
            .push(shifted(&dormer.rotate(0.0, 0.0, 90.0), [side * 0.21 * span, length * shop.between(-0.3, 0.3), 0.0]));
    }
    for _ in 0..shop.count(0, 2) {
        let size = [shop.between(0.5, 1.0), shop.between(0.5, 1.6), rise + shop.between(0.5, 1.5)];
        let at = [span * shop.between(-0.25, 0.25), length * shop.between(-0.35, 0.35), eaves - 0.3];
        pieces.push(shop.cuboid(size, at));
    }
    if shop.chance(0.35) {
        let (plan, drop) = ([span * shop.between(0.5, 0.95), span * shop.between(0.6, 0.9)], shop.scale(0.02, 1.0));
        let wing = shop.gabled(plan, [-FOUNDATION + 0.1, eaves - drop], slope).rotate(0.0, 0.0, 90.0);
        pieces.push(shifted(&wing, [-plan[1] / 2.0, (length - span) * shop.between(-0.45, 0.45), 0.0]));
    }
    pieces
}

/// A building whose front has windows, sills, ledges, a coved cornice, pilasters and a faceted bay.
pub(super) fn with_facade(shop: &mut Workshop, size @ [width, depth, eaves]: [f64; 3]) -> Solid {
    let (bays, storeys) = ((width / shop.between(2.2, 4.0)).ceil(), (eaves / shop.between(2.8, 4.2)).ceil());
    let (bay, storey, front) = (width / bays, eaves / storeys, -depth / 2.0);
    let pane = [bay * shop.between(0.3, 0.7), 2.0 * shop.scale(0.08, 0.5), storey * shop.between(0.4, 0.62)];
    let (sill, pilaster) = (shop.sometimes(0.4, 0.1, 1.6), shop.sometimes(0.3, 0.2, 0.8));
    let (mut pieces, mut windows) = (vec![building(shop, size)], Vec::new());
    for x in (0..bays as usize).map(|number| bay * (number as f64 + 0.5) - width / 2.0) {
        for z in (0..storeys as usize).map(|number| storey * (number as f64 + 0.25)) {
            windows.push(shop.cuboid(pane, [x, front, z]));
            pieces.extend((sill > 0.0).then(|| shop.cuboid([pane[0] + 0.2, sill, 0.14], [x, front, z - 0.15])));
        }
        pieces.extend(
            (pilaster > 0.0).then(|| shop.cuboid([0.15 * bay, pilaster, eaves], [x + 0.42 * bay, front, -0.3])),
        );
    }
    for number in 1..=storeys as usize {
        if shop.chance(if number == storeys as usize { 0.75 } else { 0.25 }) {
            let (out, thick) = (shop.scale(0.15, 0.9), shop.scale(0.1, 0.4));
            let cove = if shop.chance(0.6) { Corner::Round(out * shop.between(0.4, 0.9)) } else { Corner::Sharp };
            let section = [
                [-0.1, 0.0],
                [-0.1, -thick - 2.0 * out],
                [0.004, -thick - 2.0 * out],
                [0.004, -thick],
                [out, -thick],
                [out, 0.0],
            ];
            let mut section = section.map(|at| (at, Corner::Sharp));
            section[3].1 = cove;
            let ledge = shop.extruded(&section, width - 0.02).rotate(0.0, 0.0, -90.0);
            pieces.push(shifted(&ledge, [0.0, front, storey * number as f64 - 0.02]));
        }
    }
    let mut solid = union(&pieces).difference(&union(&windows));
    if shop.chance(0.25) {
        let (radius, x) = (shop.scale(0.3, 2.0), width * shop.between(-0.4, 0.4));
        solid = solid.union(&shifted(&shop.faceted(radius, 0.9 * eaves), [x, front, -0.4]));
    }
    solid
}

/// A car or a van that faces along the x axis.
pub(super) fn car(shop: &mut Workshop) -> Solid {
    let (half, roof, boot) = (shop.between(1.8, 2.6), shop.between(1.35, 1.9), shop.between(0.55, 0.9));
    let round = Corner::Round(shop.between(0.15, 0.4));
    let side = [
        [-half, 0.2],
        [half, 0.2],
        [half, 0.8],
        [0.5 * half, 0.95],
        [0.15 * half, roof],
        [-boot * half, roof],
        [-half, 0.9],
    ];
    let (width, shoulder) = (shop.between(1.6, 1.9), Corner::Round(shop.between(0.08, 0.2)));
    shop.extruded_with(&side.map(|at| (at, round)), width, shoulder)
}
