//! Things that stand in rooms and on tables, in metres. Each stands on `z = 0`, with its back towards `-y`.

use crate::random::Draw;
use crate::solids::modeller::{Modeller, Solid, corners, shifted, union};
use crate::solids::outline::Corner;
use crate::solids::parts::rounded;

impl Modeller<'_> {
    fn rounding(&mut self, odds: f64, most: f64) -> f64 {
        if self.chance(odds) { most * self.log_uniform(0.2, 1.0) } else { 0.0 }
    }

    /// Four legs, two side panels or a pedestal, up to `height`.
    fn legs(&mut self, [width, depth, height]: [f64; 3]) -> Vec<Solid> {
        let (thick, kind) = (self.between(0.025, 0.08), self.pick(&[4, 2, 2, 1]));
        let (x, y) = (width / 2.0 - thick, depth / 2.0 - thick);
        let feet = [[-x, -y, 0.0], [x, -y, 0.0], [x, y, 0.0], [-x, y, 0.0]];
        match kind {
            0 => feet.map(|at| self.cuboid([thick, thick, height], at)).to_vec(),
            1 => feet.map(|at| self.cylinder(thick / 2.0, height, at)).to_vec(),
            2 => [-x, x].map(|x| self.cuboid([thick, 2.0 * y, height], [x, 0.0, 0.0])).to_vec(),
            _ => vec![self.cylinder(thick, height, [0.0; 3]), self.cylinder(0.4 * depth, 0.04, [0.0, 0.0, -0.003])],
        }
    }
}

pub(super) fn furniture(cad: &mut Modeller) -> Solid {
    let make = [table, chair, shelves, cabinet, sofa, stairs, floor_clutter][cad.pick(&[5, 5, 3, 6, 2, 1, 6])];
    make(cad)
}

fn table(cad: &mut Modeller) -> Solid {
    let size = [cad.between(0.7, 2.2), cad.between(0.55, 1.0), cad.between(0.45, 0.95)];
    let (thickness, round) = (cad.log_uniform(0.025, 0.1), cad.rounding(0.3, 0.15));
    let mut pieces = cad.legs([size[0] - round, size[1] - round, size[2] + 0.01]);
    let top = cad.rectangle(size[0], size[1], if round > 0.0 { Corner::Round(round) } else { Corner::Sharp });
    pieces.push(shifted(&cad.prism(&top, thickness, [Corner::Sharp; 2]), [0.0, 0.0, size[2]]));
    for _ in 0..cad.count(0, 3) {
        let at = [size[0] * cad.between(-0.4, 0.4), size[1] * cad.between(-0.3, 0.3), size[2] + thickness - 0.004];
        let scale = cad.log_uniform(0.15, 0.5);
        pieces.push(shifted(&clutter(cad, scale), at));
    }
    union(&pieces)
}

fn chair(cad: &mut Modeller) -> Solid {
    let (width, seat, thick) = (cad.between(0.4, 0.55), cad.between(0.38, 0.5), cad.between(0.03, 0.1));
    let (round, back, lean) = (cad.rounding(0.5, 0.45 * thick), cad.between(0.3, 0.6), cad.between(0.0, 14.0));
    let mut pieces = cad.legs([width, width, seat + 0.01]);
    pieces.push(cad.cushion([width, width, thick], [0.0, 0.0, seat], round));
    let back = cad.cushion([0.94 * width, thick, back], [0.0; 3], round).rotate(lean, 0.0, 0.0);
    pieces.push(shifted(&back, [0.0, (thick - width) / 2.0 + 0.01, seat + thick / 2.0]));
    union(&pieces)
}

fn shelves(cad: &mut Modeller) -> Solid {
    let [width, depth, height] = [cad.between(0.6, 2.0), cad.between(0.28, 0.55), cad.between(0.8, 2.1)];
    let (board, rows) = (cad.between(0.02, 0.06), (height / cad.between(0.3, 0.5)).ceil());
    let pitch = (height - board) / rows;
    let (mut bays, mut books) = (Vec::new(), Vec::new());
    for z in (0..rows as usize).map(|row| board + pitch * row as f64) {
        bays.push(cad.cuboid([width - 2.0 * board, depth, pitch - board], [0.0, board, z]));
        for _ in 0..cad.count(0, 2) {
            let size = [cad.between(0.1, 0.3) * width, cad.between(0.5, 0.85) * depth, cad.between(0.4, 0.8) * pitch];
            let at = [cad.between(-0.3, 0.3) * width, 0.0, z - 0.005];
            books.push(cad.cuboid(size, at));
        }
    }
    cad.cuboid([width, depth, height], [0.0; 3]).difference(&union(&bays)).union(&union(&books))
}

fn cabinet(cad: &mut Modeller) -> Solid {
    let (size, round) =
        ([cad.log_uniform(0.4, 2.0), cad.between(0.3, 0.9), cad.log_uniform(0.4, 2.1)], cad.rounding(0.2, 0.06));
    cad.cushion(size, [0.0; 3], round)
}

fn sofa(cad: &mut Modeller) -> Solid {
    let (width, round, arm) = (cad.between(0.9, 2.2), cad.rounding(0.85, 0.13), cad.between(0.2, 0.3));
    let mut pieces = vec![
        cad.cushion([width, 0.8, 0.42], [0.0; 3], round),
        cad.cushion([width + 0.05, 0.28, 0.85], [0.0, -0.3, -0.002], round),
    ];
    pieces.extend([-0.5, 0.5].map(|side| cad.cushion([arm, 0.86, 0.62], [side * width, 0.01, -0.004], round)));
    union(&pieces)
}

fn stairs(cad: &mut Modeller) -> Solid {
    let (width, steps, rise, run) =
        (cad.between(0.9, 1.8), cad.count(2, 7), cad.between(0.15, 0.2), cad.between(0.25, 0.33));
    let step = |index: usize| {
        let depth = run * (steps - index) as f64;
        cad.cuboid([width, depth, rise * (index + 1) as f64], [0.0, depth / 2.0, 0.0])
    };
    union(&(0..steps).map(step).collect::<Vec<_>>())
}

fn floor_clutter(cad: &mut Modeller) -> Solid {
    let size = cad.log_uniform(0.3, 1.0);
    clutter(cad, size)
}

/// A box, can, mug, vase, screen, tilted slab or soft thing, about `size` across.
pub(super) fn clutter(cad: &mut Modeller, size: f64) -> Solid {
    let (radius, height) = (size * cad.between(0.2, 0.45), size * cad.between(0.5, 1.3));
    let solid = match cad.pick(&[5, 2, 2, 2, 1, 1, 5]) {
        0 => {
            let (depth, round) = (size * cad.between(0.4, 1.0), cad.rounding(0.3, 0.15 * size));
            let height = height * cad.log_uniform(0.3, 1.0);
            cad.cushion([size, depth, height], [0.0; 3], round.min(0.4 * height))
        }
        1 => cad.cylinder(radius, height, [0.0; 3]),
        2 => cad.cylinder(radius, height, [0.0; 3]).difference(&cad.cylinder(
            0.88 * radius,
            height,
            [0.0, 0.0, 0.1 * height],
        )),
        3 => {
            let profile = cad.turning(radius, height);
            cad.lathe(&profile)
        }
        4 => cad.cuboid([1.3 * size, 0.1 * size, 0.8 * size], [0.0, 0.0, 0.25 * size]).union(&cad.cylinder(
            0.12 * size,
            0.4 * size,
            [0.0; 3],
        )),
        5 => cad.cuboid([size, size, 0.3 * size], [0.0; 3]).rotate(cad.between(20.0, 70.0), 0.0, 0.0),
        _ => {
            let soft = rounded(cad, size / 2.0);
            let (low, high) = corners(&soft);
            shifted(&soft, [0.0, 0.0, -low.z - (high.z - low.z) * cad.between(0.03, 0.4)])
        }
    };
    solid.rotate(0.0, 0.0, cad.between(0.0, 360.0))
}
