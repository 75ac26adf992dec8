//! Buildings and cars, in metres. Each stands around the origin, with its front towards `-y`.

use crate::random::Draw;
use crate::solids::modeller::{Modeller, Solid, shifted, union};
use crate::solids::outline::Corner;

/// Walls go this far into the ground, which may slope.
const FOUNDATION: f64 = 6.0;

impl Modeller<'_> {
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
pub(super) fn building(cad: &mut Modeller, [width, depth, eaves]: [f64; 3]) -> Solid {
    let (span, length, heights) = (width.min(depth), width.max(depth), [-FOUNDATION, eaves]);
    let pitch = if cad.chance(0.12) { cad.between(2.0, 7.5) } else { cad.between(14.0, 55.0) };
    let slope = pitch.to_radians().tan().min(14.0 / span);
    let kind = cad.pick(&[8, 5, 2, 1, 1, 6]);
    let mut pieces = vec![match kind {
        0 => cad.gabled([span, length], heights, slope),
        1 => {
            let hips = cad.gabled([length, span + 1.0], [-FOUNDATION - 1.0, eaves + 0.01], slope);
            cad.gabled([span, length + 1.0], heights, slope).intersection(&hips.rotate(0.0, 0.0, 90.0))
        }
        2 => {
            let (knee, top) = (cad.between(0.55, 0.8), cad.between(0.5, 0.9));
            cad.roofed([span, length], heights, &[[knee, 0.5], [0.0, top], [-knee, 0.5]].map(|at| (at, Corner::Sharp)))
        }
        3 => cad.roofed([span, length], heights, &[([0.0, slope], Corner::Round(0.45 * span))]),
        4 => cad.roofed([span, length], heights, &[([0.8, 0.6 * slope], Corner::Sharp)]),
        _ => flat_roofed(cad, [span, length, eaves]),
    }];
    if kind < 2 {
        pieces.extend(roof_fittings(cad, [span, length, eaves], slope));
    }
    union(&pieces).rotate(0.0, 0.0, if width > depth { 90.0 } else { 0.0 })
}

/// With a parapet or none, and plant rooms.
fn flat_roofed(cad: &mut Modeller, [span, length, eaves]: [f64; 3]) -> Solid {
    let mut solid = cad.cuboid([span, length, eaves + FOUNDATION], [0.0, 0.0, -FOUNDATION]);
    if cad.chance(0.5) {
        let (wall, drop) = (cad.between(0.5, 1.2), cad.between(0.2, 1.1));
        solid = solid.difference(&cad.cuboid([span - wall, length - wall, 2.0], [0.0, 0.0, eaves - drop]));
    }
    for _ in 0..cad.count(0, 4) {
        let size = [span * cad.log_uniform(0.08, 0.45), length * cad.log_uniform(0.08, 0.45), cad.between(2.0, 4.5)];
        let at = [span * cad.between(-0.25, 0.25), length * cad.between(-0.25, 0.25), eaves - 1.5];
        solid = solid.union(&cad.cuboid(size, at));
    }
    solid
}

/// Dormers, chimneys and a cross wing, for a roof whose ridge runs along the y axis.
fn roof_fittings(cad: &mut Modeller, [span, length, eaves]: [f64; 3], slope: f64) -> Vec<Solid> {
    let (rise, mut pieces) = (slope * span / 2.0, Vec::new());
    for _ in 0..if rise > 2.5 { cad.count(0, 3) } else { 0 } {
        let (wide, side, own) = (cad.between(1.3, 3.0), cad.normal().signum(), cad.sometimes(0.5, 0.4, 0.9));
        let dormer = cad.gabled([wide, 0.4 * span], [eaves - 0.5, eaves + 0.55 * rise], own.max(0.03));
        pieces
            .push(shifted(&dormer.rotate(0.0, 0.0, 90.0), [side * 0.21 * span, length * cad.between(-0.3, 0.3), 0.0]));
    }
    for _ in 0..cad.count(0, 2) {
        let size = [cad.between(0.5, 1.0), cad.between(0.5, 1.6), rise + cad.between(0.5, 1.5)];
        let at = [span * cad.between(-0.25, 0.25), length * cad.between(-0.35, 0.35), eaves - 0.3];
        pieces.push(cad.cuboid(size, at));
    }
    if cad.chance(0.35) {
        let (plan, drop) = ([span * cad.between(0.5, 0.95), span * cad.between(0.6, 0.9)], cad.log_uniform(0.02, 1.0));
        let wing = cad.gabled(plan, [-FOUNDATION + 0.1, eaves - drop], slope).rotate(0.0, 0.0, 90.0);
        pieces.push(shifted(&wing, [-plan[1] / 2.0, (length - span) * cad.between(-0.45, 0.45), 0.0]));
    }
    pieces
}

/// A building whose front has windows, sills, ledges, a coved cornice, pilasters and a faceted bay.
pub(super) fn with_facade(cad: &mut Modeller, size @ [width, depth, eaves]: [f64; 3]) -> Solid {
    let (bays, storeys) = ((width / cad.between(2.2, 4.0)).ceil(), (eaves / cad.between(2.8, 4.2)).ceil());
    let (bay, storey, front) = (width / bays, eaves / storeys, -depth / 2.0);
    let pane = [bay * cad.between(0.3, 0.7), 2.0 * cad.log_uniform(0.08, 0.5), storey * cad.between(0.4, 0.62)];
    let (sill, pilaster) = (cad.sometimes(0.4, 0.1, 1.6), cad.sometimes(0.3, 0.2, 0.8));
    let (mut pieces, mut windows) = (vec![building(cad, size)], Vec::new());
    for x in (0..bays as usize).map(|number| bay * (number as f64 + 0.5) - width / 2.0) {
        for z in (0..storeys as usize).map(|number| storey * (number as f64 + 0.25)) {
            windows.push(cad.cuboid(pane, [x, front, z]));
            pieces.extend((sill > 0.0).then(|| cad.cuboid([pane[0] + 0.2, sill, 0.14], [x, front, z - 0.15])));
        }
        pieces
            .extend((pilaster > 0.0).then(|| cad.cuboid([0.15 * bay, pilaster, eaves], [x + 0.42 * bay, front, -0.3])));
    }
    for number in 1..=storeys as usize {
        if cad.chance(if number == storeys as usize { 0.75 } else { 0.25 }) {
            let (out, thick) = (cad.log_uniform(0.15, 0.9), cad.log_uniform(0.1, 0.4));
            let cove = if cad.chance(0.6) { Corner::Round(out * cad.between(0.4, 0.9)) } else { Corner::Sharp };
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
            let ledge = cad.extruded(&section, width - 0.02).rotate(0.0, 0.0, -90.0);
            pieces.push(shifted(&ledge, [0.0, front, storey * number as f64 - 0.02]));
        }
    }
    let mut solid = union(&pieces).difference(&union(&windows));
    if cad.chance(0.25) {
        let (radius, x) = (cad.log_uniform(0.3, 2.0), width * cad.between(-0.4, 0.4));
        solid = solid.union(&shifted(&cad.faceted(radius, 0.9 * eaves), [x, front, -0.4]));
    }
    solid
}

/// A car or a van that faces along the x axis.
pub(super) fn car(cad: &mut Modeller) -> Solid {
    let (half, roof, boot) = (cad.between(1.8, 2.6), cad.between(1.35, 1.9), cad.between(0.55, 0.9));
    let round = Corner::Round(cad.between(0.15, 0.4));
    let side = [
        [-half, 0.2],
        [half, 0.2],
        [half, 0.8],
        [0.5 * half, 0.95],
        [0.15 * half, roof],
        [-boot * half, roof],
        [-half, 0.9],
    ];
    let (width, shoulder) = (cad.between(1.6, 1.9), Corner::Round(cad.between(0.08, 0.2)));
    cad.extruded_with(&side.map(|at| (at, round)), width, shoulder)
}
