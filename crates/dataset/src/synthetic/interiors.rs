//! Crowded rooms and table tops, in metres. Each comes with the box in which a sensor may stand.

use sfd_cloud::Random;

use super::furniture::{clutter, furniture};
use super::outline::Corner;
use super::parts::part;
use super::scenes::furnished_room;
use super::workshop::{Solid, Workshop, corners, shifted, union};
use crate::Vector;
use crate::dice::Dice;
use crate::shape::Shape;

/// A room with more furniture, small things, and shapes that only look as if they had creases.
pub(crate) fn office(random: &mut Random) -> Option<(Shape, (Vector, Vector))> {
    furnished_room(&mut Workshop::new(random, 0.06), |shop, [width, depth, height]| {
        let count = shop.count(2, 8);
        let thing = |_| {
            let at =
                [width * shop.between(-0.45, 0.45), depth * shop.between(-0.45, 0.45), -shop.between(0.006, 0.012)];
            let size = shop.scale(0.15, 0.7);
            match shop.pick(&[5, 3, 1, 2]) {
                0 => shifted(&furniture(shop).rotate(0.0, 0.0, 90.0 * shop.count(0, 3) as f64), at),
                1 => shifted(&clutter(shop, size), at),
                2 => shifted(&shop.faceted(size, height * 2.0 * size), at),
                _ => {
                    let side = at[1].signum();
                    let fold = shop.shallow_fold(1.0 + 3.0 * size, height + 1.0).rotate(90.0 * side, 0.0, 0.0);
                    shifted(&fold, [at[0], side * (depth / 2.0 + 0.002), height / 2.0])
                }
            }
        };
        (0..count).map(thing).collect()
    })
}

/// Boxes, cans and machine parts, side by side and stacked, around the origin on a table.
pub(crate) fn still_life(random: &mut Random) -> Option<(Shape, (Vector, Vector))> {
    let shop = &mut Workshop::new(random, 0.012);
    let (width, depth, thickness) = (shop.between(0.7, 2.0), shop.between(0.6, 1.4), shop.scale(0.02, 0.3));
    let mut things = vec![shop.cuboid([width, depth, thickness], [0.0, 0.0, -thickness])];
    let spread = shop.between(0.1, 0.3);
    for _ in 0..shop.count(2, 7) {
        let thing = object(shop).rotate(0.0, 0.0, shop.between(0.0, 360.0));
        let mut at = [shop.between(-spread, spread), shop.between(-spread, spread), -shop.between(0.001, 0.003)];
        let (low, high) = corners(&things[things.len() - 1]);
        if things.len() > 1 && high.z < 0.2 && shop.chance(0.3) {
            at = [(low.x + high.x) / 2.0 + 0.1 * at[0], (low.y + high.y) / 2.0 + 0.1 * at[1], high.z + at[2]];
        }
        things.push(shifted(&thing, at));
    }
    let wall = if shop.chance(0.3) { depth / 2.0 - 0.01 } else { shop.between(0.8, 2.0) };
    let air = shop.cuboid([6.0, 6.0, 3.5], [0.0, 3.0 - wall, -0.75]);
    let eyes = (Vector::new(-0.5, 0.3, 0.3), Vector::new(0.5, 0.85, 0.85));
    Some((shop.finish(&air.difference(&union(&things)), |_| true)?, eyes))
}

fn object(shop: &mut Workshop) -> Solid {
    let size = shop.between(0.08, 0.32);
    match shop.pick(&[10, 6, 2, 1, 1]) {
        0 => {
            let sides = [size, size * shop.scale(0.25, 1.0), shop.between(0.03, 0.26)];
            shop.cuboid(sides, [0.0; 3])
        }
        1 => clutter(shop, size),
        2 => shop.resized(1.5 * size, 0.05, part),
        3 => shop.faceted(size / 2.0, size),
        _ => shop.shallow_fold(2.0 * size, 1.5 * size),
    }
}

impl Workshop<'_> {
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
