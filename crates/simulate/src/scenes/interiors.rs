//! Crowded rooms and table tops, in metres. Each comes with the box in which a sensor may stand.

use sfd_cloud::Random;

use super::furniture::{clutter, furniture};
use super::rooms::furnished_room;
use crate::Vector;
use crate::random::Draw;
use crate::shape::Shape;
use crate::solids::modeller::{Modeller, Solid, corners, shifted, union};
use crate::solids::parts::part;

/// A room with more furniture, small things, and shapes that only look as if they had creases.
pub(crate) fn office(random: &mut Random) -> Option<(Shape, (Vector, Vector))> {
    furnished_room(&mut Modeller::new(random, 0.06), |cad, [width, depth, height]| {
        let count = cad.count(2, 8);
        let thing = |_| {
            let at = [width * cad.between(-0.45, 0.45), depth * cad.between(-0.45, 0.45), -cad.between(0.006, 0.012)];
            let size = cad.log_uniform(0.15, 0.7);
            match cad.pick(&[5, 3, 1, 2]) {
                0 => shifted(&furniture(cad).rotate(0.0, 0.0, 90.0 * cad.count(0, 3) as f64), at),
                1 => shifted(&clutter(cad, size), at),
                2 => shifted(&cad.faceted(size, height * 2.0 * size), at),
                _ => {
                    let side = at[1].signum();
                    let fold = cad.shallow_fold(1.0 + 3.0 * size, height + 1.0).rotate(90.0 * side, 0.0, 0.0);
                    shifted(&fold, [at[0], side * (depth / 2.0 + 0.002), height / 2.0])
                }
            }
        };
        (0..count).map(thing).collect()
    })
}

/// Boxes, cans and machine parts, side by side and stacked, around the origin on a table.
pub(crate) fn still_life(random: &mut Random) -> Option<(Shape, (Vector, Vector))> {
    let cad = &mut Modeller::new(random, 0.012);
    let (width, depth, thickness) = (cad.between(0.7, 2.0), cad.between(0.6, 1.4), cad.log_uniform(0.02, 0.3));
    let mut things = vec![cad.cuboid([width, depth, thickness], [0.0, 0.0, -thickness])];
    let spread = cad.between(0.1, 0.3);
    for _ in 0..cad.count(2, 7) {
        let thing = object(cad).rotate(0.0, 0.0, cad.between(0.0, 360.0));
        let mut at = [cad.between(-spread, spread), cad.between(-spread, spread), -cad.between(0.001, 0.003)];
        let (low, high) = corners(&things[things.len() - 1]);
        if things.len() > 1 && high.z < 0.2 && cad.chance(0.3) {
            at = [(low.x + high.x) / 2.0 + 0.1 * at[0], (low.y + high.y) / 2.0 + 0.1 * at[1], high.z + at[2]];
        }
        things.push(shifted(&thing, at));
    }
    let wall = if cad.chance(0.3) { depth / 2.0 - 0.01 } else { cad.between(0.8, 2.0) };
    let air = cad.cuboid([6.0, 6.0, 3.5], [0.0, 3.0 - wall, -0.75]);
    let eyes = (Vector::new(-0.5, 0.3, 0.3), Vector::new(0.5, 0.85, 0.85));
    Some((cad.finish(&air.difference(&union(&things)), |_| true)?, eyes))
}

fn object(cad: &mut Modeller) -> Solid {
    let size = cad.between(0.08, 0.32);
    match cad.pick(&[10, 6, 2, 1, 3, 1]) {
        0 => {
            let sides = [size, size * cad.log_uniform(0.25, 1.0), cad.between(0.03, 0.26)];
            cad.cuboid(sides, [0.0; 3])
        }
        1 => clutter(cad, size),
        2 => cad.resized(1.5 * size, 0.05, part),
        3 => cad.faceted(size / 2.0, size),
        // A sheet, whose sides are low steps. It is sunk into the table by up to 3 mm.
        4 => {
            let thickness = 0.003 + cad.log_uniform(0.001, 0.01);
            cad.cuboid([1.5 * size, size, thickness], [0.0; 3])
        }
        _ => cad.shallow_fold(2.0 * size, 1.5 * size),
    }
}
