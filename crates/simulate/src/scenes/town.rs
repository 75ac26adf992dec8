//! Streets and districts, in metres: the ground, with buildings, cars, trees and wires on it.

use std::f64::consts::TAU;

use sfd_cloud::Random;

use super::buildings::{building, car, with_facade};
use super::plants;
use crate::Vector;
use crate::clutter::Element;
use crate::field::Octaves;
use crate::random::Draw;
use crate::shape::Shape;
use crate::solids::modeller::{Modeller, Solid, shifted, union};
use crate::solids::outline::Corner;

/// The lie of the land.
pub(crate) struct Terrain {
    hills: Octaves,
    relief: f64,
}

impl Terrain {
    pub fn height(&self, at: Vector) -> f64 {
        self.relief * self.hills.vector(at.xy().push(0.0)).z
    }
}

/// A scene that is being built.
struct Town<'a> {
    cad: Modeller<'a>,
    solids: Vec<Solid>,
    elements: Vec<Element>,
    terrain: Terrain,
    /// Of the points that will show it.
    spacing: f64,
}

/// Blocks of houses or open country, over a square of this `side` around the origin, however it is turned.
pub(crate) fn district(side: f64, spacing: f64, random: &mut Random) -> Option<(Shape, Vec<Element>, Terrain)> {
    const CELLS: usize = 48;
    let (reach, is_hilly) = (0.6 * side + 5.0, random.chance(0.4));
    let cell = 3.0 * reach / CELLS as f64;
    // So low that the facets of the ground fold by less than a crease.
    let relief = if is_hilly { cell * random.log_uniform(0.1, 0.55) } else { 0.0 };
    let mut town = Town::new(Terrain { hills: Octaves::new(5.0 * cell, 2, 2.5, random), relief }, spacing, random);
    let ground = town.cad.height_field(3.0 * reach, if is_hilly { CELLS } else { 1 }, |at| town.terrain.height(at));
    town.solids.push(ground);

    let cad = &mut town.cad;
    let (lot, road) = (cad.log_uniform(10.0, 26.0).max(side / 9.0), cad.between(6.0, 14.0));
    let (built, wooded) = (cad.between(0.3, 1.5), cad.log_uniform(0.15, 2.0));
    let (is_terraced, is_askew, tallest) = (cad.chance(0.35), cad.chance(0.4), cad.log_uniform(5.0, 22.0));
    let mut y = -reach - cad.between(0.0, lot);
    while y < reach {
        // A road, and a block of two rows of lots.
        town.roadside(y + road / 2.0, road / 2.0, reach);
        if !is_hilly {
            town.pavement([3.0 * reach - 1.0, 2.0 * lot], y + road + lot);
        }
        for row in [0.5, 1.5] {
            let mut x = -reach;
            while x < reach {
                let cad = &mut town.cad;
                let width = lot * cad.between(0.5, 1.3);
                let fill = if is_terraced { 1.01 } else { cad.between(0.5, 0.85) };
                let size = [width * fill, lot * cad.between(0.45, 0.8), cad.between(2.6, tallest)];
                let turn = if is_askew && !is_terraced { cad.between(0.0, 360.0) } else { 0.0 };
                let at = Vector::new(x + width / 2.0, y + road + row * lot, 0.0);
                x += width;
                if at.norm() > 1.25 * reach {
                    continue;
                }
                if cad.chance(built.min(0.95)) {
                    let solid = building(cad, size).rotate(0.0, 0.0, turn);
                    town.put(&solid, at);
                } else if !is_hilly && cad.chance(0.4) {
                    let solid = earthwork(cad, lot).rotate(0.0, 0.0, turn);
                    town.put(&solid, at);
                }
                // Trees stand around the walls, so that many touch the roof or hang over it.
                for _ in 0..(wooded * lot / 15.0 + town.cad.between(0.0, 1.0)) as usize {
                    let ((sine, cosine), out) = (town.cad.between(0.0, TAU).sin_cos(), town.cad.between(0.55, 0.9));
                    // Some are small, and reach no higher than the eaves or the ridge.
                    let height = size[2].min(12.0) + if town.cad.chance(0.4) { 0.0 } else { 6.0 };
                    town.plant(at + Vector::new(cosine * size[0], sine * size[1], 0.0) * out, height);
                }
            }
        }
        y += road + 2.0 * lot;
    }
    town.finish()
}

/// A street along the x axis, to `reach` either way, and the distance from its middle to its kerbs.
pub(crate) fn street(reach: f64, spacing: f64, random: &mut Random) -> Option<(Shape, Vec<Element>, f64)> {
    let mut town = Town::new(Terrain { hills: Octaves::new(1.0, 0, 1.0, random), relief: 0.0 }, spacing, random);
    let (kerb, walk, tallest) =
        (town.cad.between(3.0, 6.0), town.cad.log_uniform(1.5, 7.0), town.cad.between(6.0, 16.0));
    let ground = town.cad.cuboid([200.0, 200.0, 10.0], [0.0, 0.0, -10.0]);
    let camber =
        town.cad.extruded(&[[-kerb, -0.01], [kerb, -0.01], [0.0, 0.03 * kerb]].map(|at| (at, Corner::Sharp)), 190.0);
    town.solids.extend([ground, camber.rotate(0.0, 0.0, 90.0)]);
    town.roadside(0.0, kerb, reach);
    let wooded = town.cad.log_uniform(0.3, 3.0);
    for side in [1.0, -1.0] {
        town.pavement([180.0, 60.0], side * (kerb + 30.0));
        let mut x = -reach * town.cad.between(0.6, 0.8);
        while x < 0.6 * reach {
            let cad = &mut town.cad;
            let size = [cad.between(7.0, 20.0), cad.between(7.0, 13.0), cad.between(3.0, tallest)];
            let at = Vector::new(x + size[0] / 2.0, side * (kerb + walk + cad.between(0.0, 1.5) + size[1] / 2.0), 0.0);
            x += size[0] + cad.sometimes(0.4, 1.0, 10.0) - 0.05;
            let solid = if side > 0.0 || cad.chance(0.3) { with_facade(cad, size) } else { building(cad, size) };
            town.put(&solid.rotate(0.0, 0.0, 90.0 - 90.0 * side), at);
            for _ in 0..(wooded + town.cad.between(0.0, 1.0)) as usize {
                let (along, back) = (town.cad.between(-0.6, 0.6), town.cad.between(0.2, 1.0));
                town.plant(Vector::new(at.x + along * size[0], side * (kerb + back * walk), 0.1), 9.0);
            }
        }
    }
    town.finish().map(|(shape, elements, _)| (shape, elements, kerb))
}

/// A ramp that is too gentle to have creases, or a bank with sharp or rounded shoulders.
fn earthwork(cad: &mut Modeller, size: f64) -> Solid {
    if cad.chance(0.4) {
        return cad.shallow_fold(size, size);
    }
    let (half, height) = (size / 2.0, size * cad.between(0.05, 0.2));
    let corner = if cad.chance(0.7) { Corner::Round(size * cad.between(0.05, 0.2)) } else { Corner::Sharp };
    let foot = |x: f64| ([x, -0.2], Corner::Sharp);
    cad.extruded(
        &[foot(-half), foot(half), ([0.4 * half, height], corner), ([-0.4 * half, height], corner)],
        1.5 * size,
    )
}

impl<'a> Town<'a> {
    fn new(terrain: Terrain, spacing: f64, random: &'a mut Random) -> Self {
        Self { cad: Modeller::new(random, 0.5), solids: Vec::new(), elements: Vec::new(), terrain, spacing }
    }

    fn on_ground(&self, at: Vector) -> Vector {
        at + Vector::z() * self.terrain.height(at)
    }

    fn put(&mut self, solid: &Solid, at: Vector) {
        self.solids.push(shifted(solid, self.on_ground(at).into()));
    }

    /// A slab around `y`, whose sides are kerbs.
    fn pavement(&mut self, [length, width]: [f64; 2], y: f64) {
        let height = self.cad.between(0.08, 0.2);
        self.solids.push(self.cad.cuboid([length, width, 1.0 + height], [0.0, y, -1.0]));
    }

    /// A tree of about this height, a bush, a hedge or tall grass.
    fn plant(&mut self, at: Vector, height: f64) {
        let (foot, spacing, random) = (self.on_ground(at), self.spacing, &mut *self.cad);
        self.elements.extend(match random.pick(&[12, 3, 2, 2, if spacing < 0.08 { 4 } else { 0 }]) {
            0 => plants::tree(foot, height * random.between(0.5, 1.5), spacing, random),
            1 => plants::bushes(foot, Vector::zeros(), spacing, random),
            2 => plants::bushes(foot, Vector::x() * random.between(2.0, 12.0), spacing, random),
            3 => plants::grass(foot, spacing, random),
            _ => plants::houseplant(foot + Vector::z(), random.between(0.5, 1.3), spacing, random),
        });
    }

    /// Parked cars, and poles with wires, along a road at `y` whose kerbs are `half` to either side.
    fn roadside(&mut self, y: f64, half: f64, reach: f64) {
        for _ in 0..self.cad.count(0, ((reach / 6.0) as usize).min(4)) {
            let at =
                Vector::new(self.cad.between(-reach, reach) * 0.7, y + (half - 1.1) * self.cad.normal().signum(), 0.0);
            let car = car(&mut self.cad);
            self.put(&car, at);
        }
        let (span, height, wires) =
            (self.cad.between(10.0, 35.0), self.cad.between(4.0, 12.0), self.cad.pick(&[4, 2, 2, 1, 1]));
        // A beam is wide, so a wire returns far more of them than its own width would.
        let (pole, thickness) = (self.cad.log_uniform(0.03, 0.15), self.spacing * self.cad.log_uniform(0.1, 0.5));
        let mut foot = Vector::new(-reach - self.cad.between(0.0, span), y + half + 0.4, 0.0);
        while foot.x < reach {
            let tops = [foot, foot + Vector::x() * span].map(|foot| self.on_ground(foot) + Vector::z() * height);
            self.elements.push(Element::Rod {
                ends: [tops[0] - Vector::z() * (height + 1.0), tops[0]],
                radius: pole.max(thickness),
            });
            for wire in 0..wires {
                let aside = Vector::new(0.0, -0.7, -0.3) * wire as f64;
                self.elements.extend(plants::wire(tops.map(|top| top + aside), thickness, &mut self.cad));
            }
            foot.x += span;
        }
    }

    fn finish(self) -> Option<(Shape, Vec<Element>, Terrain)> {
        Some((self.cad.finish(&union(&self.solids), |_| true)?, self.elements, self.terrain))
    }
}
