//! Rooms and table tops, in metres. A scene's solid is its air, whose surface is all that a scanner can see.

use super::furniture::{clutter, furniture};
use super::outline::{Corner, Outline, Planar};
use super::workshop::{Solid, Workshop, corners, shifted, union};
use crate::Vector;
use crate::dice::Dice;
use crate::scan::Subject;
use crate::shape::Shape;

/// Things stand this far into the floor, so that the two cross cleanly instead of touching.
const SINK: f64 = 0.006;
/// A recess that is deeper has no back: it is an open door, or glass.
const OPEN: f64 = 0.2;

pub(super) fn room(shop: &mut Workshop) -> Option<(Shape, Subject)> {
    furnished_room(shop, |_, _| Vec::new()).map(|(shape, eyes)| (shape, Subject::Room { eyes }))
}

/// A room that also holds what `more` makes for its size, and the box in which a scanner may stand.
pub(super) fn furnished_room(
    shop: &mut Workshop,
    more: impl FnOnce(&mut Workshop, [f64; 3]) -> Vec<Solid>,
) -> Option<(Shape, (Vector, Vector))> {
    let size = [shop.scale(3.0, 10.0), shop.scale(2.2, 7.0), shop.between(2.4, 4.0)];
    let [width, depth, height] = size;
    let mut air = vec![shop.cuboid(size, [0.0; 3])];
    let mut things = structure(shop, size);
    for (turn, length, distance) in
        [(0.0, width, depth), (90.0, depth, width), (180.0, width, depth), (270.0, depth, width)]
    {
        let (recesses, fittings) = wall(shop, length, height);
        let on_wall = |solid: &Solid| shifted(solid, [0.0, -distance / 2.0, 0.0]).rotate(0.0, 0.0, turn);
        air.extend(recesses.iter().map(on_wall));
        things.extend(fittings.iter().map(on_wall));
    }
    for _ in 0..shop.count(0, 6) {
        let turn = if shop.chance(0.5) { 90.0 * shop.count(0, 3) as f64 } else { shop.between(0.0, 360.0) };
        let at = [width * shop.between(-0.4, 0.4), depth * shop.between(-0.4, 0.4), -SINK * shop.between(1.0, 2.0)];
        things.push(shifted(&furniture(shop).rotate(0.0, 0.0, turn), at));
    }
    things.extend(more(shop, size));
    let solid = union(&air).difference(&union(&things));
    let outdoors = |at: &Vector| at.x.abs() > width / 2.0 + OPEN || at.y.abs() > depth / 2.0 + OPEN;
    let shape = shop.finish(&solid, |corners| !corners.iter().all(outdoors))?;
    let eyes = (Vector::new(-0.42 * width, -0.42 * depth, 0.5), Vector::new(0.42 * width, 0.42 * depth, 1.9));
    Some((shape, eyes))
}

/// Columns, beams, ducts, lamps, partitions, a sloping ceiling, and the corner that makes a room an L.
fn structure(shop: &mut Workshop, [width, depth, height]: [f64; 3]) -> Vec<Solid> {
    let piece = |_| {
        let (x, y, thick) = (width * shop.between(-0.5, 0.5), depth * shop.between(-0.5, 0.5), shop.between(0.2, 0.6));
        let (wall, drop) = (y.signum() * depth / 2.0, shop.scale(0.1, 0.5));
        match shop.pick(&[3, 1, 2, 3, 1, 3, 1, 1, 2]) {
            0 => shop.cuboid([thick, 1.3 * thick, height + 1.0], [x, wall, -0.5]),
            1 => shop.cuboid([thick, thick, height + 1.0], [x, y, -0.5]),
            2 => shop.cylinder(thick / 2.0, height + 1.0, [x, y, -0.5]),
            3 => shop.cuboid([thick, depth + 0.2, 1.0], [x, 0.0, height - drop]),
            4 => shifted(
                &shop.cylinder(thick / 3.0, depth + 0.2, [0.0; 3]).rotate(-90.0, 0.0, 0.0),
                [x, -depth / 2.0 - 0.1, height - drop],
            ),
            5 => shop.cuboid([2.5 * thick, thick, 1.0], [x, y, height - drop / 2.0]),
            6 => shop.cuboid([0.3 * thick, 0.9 * depth, height * 2.0 * thick], [x, wall, -0.1]),
            7 => {
                let slope = shop.between(20.0, 50.0) * -y.signum();
                shifted(
                    &shop.cuboid([width + 1.0, 12.0, 3.0], [0.0; 3]).rotate(slope, 0.0, 0.0),
                    [0.0, wall, height - 2.0 * thick],
                )
            }
            _ => {
                let turn = if shop.chance(0.6) { 0.0 } else { shop.between(20.0, 70.0) };
                let block = shop.cuboid([width * 1.3 * thick, depth * 0.6, height + 1.0], [0.0, 0.0, -0.5]);
                shifted(&block.rotate(0.0, 0.0, turn), [x.signum() * width / 2.0, wall, 0.0])
            }
        }
    };
    let mut pieces: Vec<_> = (0..6).map(piece).collect();
    pieces.truncate(shop.count(0, 6));
    pieces
}

/// The recesses in a wall along the x axis, and what hangs on it or stands against it, on the side of `+y`.
fn wall(shop: &mut Workshop, length: f64, height: f64) -> (Vec<Solid>, Vec<Solid>) {
    let (mut recesses, mut fittings) = (Vec::new(), Vec::new());
    let bays = (length / shop.between(1.3, 2.2)).floor().max(1.0);
    for bay in 0..bays as usize {
        let (x, wide) = (length * ((bay as f64 + 0.5) / bays - 0.5), length / bays * shop.between(0.45, 0.85));
        let (deep, sill) = (shop.scale(0.04, 0.4), shop.between(0.7, 1.2));
        let tall = (height - sill) * shop.between(0.4, 0.85);
        match shop.pick(&[4, 2, 3, 2, 7, 1]) {
            0 => {}
            1 => recesses.push(shop.cuboid([wide.min(1.1), 2.0 * deep, 2.05], [x, 0.0, 0.0])),
            2 => recesses.push(shop.cuboid([wide, 2.0 * deep, tall], [x, 0.0, sill])),
            3 => fittings.push(shop.cuboid([wide, deep, 0.7 * tall], [x, 0.0, sill])),
            4 => {
                let thing = furniture(shop);
                let gap = if shop.chance(0.6) { -0.02 } else { shop.between(0.03, 0.3) };
                fittings.push(shifted(&thing, [x, gap - corners(&thing).0.y, -SINK * shop.between(1.0, 2.0)]));
            }
            _ => fittings.push(shifted(&curtain(shop, wide, height - 0.4), [x, 0.0, 0.2])),
        }
    }
    (recesses, fittings)
}

/// A slab with a softly folded front.
fn curtain(shop: &mut Workshop, width: f64, height: f64) -> Solid {
    let (folds, swell) = (shop.count(2, 6), shop.between(0.15, 0.4));
    let pitch = width / (2 * folds) as f64;
    let front = |step: usize| {
        (
            Planar::new(width / 2.0 - pitch * step as f64, 0.08 + 2.0 * swell * pitch * (step % 2) as f64),
            Corner::Round(pitch),
        )
    };
    let back = [-0.5, 0.5].map(|end| (Planar::new(end * width, -0.05), Corner::Sharp));
    let mut points: Vec<_> = back.into_iter().chain((0..=2 * folds).map(front)).collect();
    (points[2].1, points[2 * folds + 2].1) = (Corner::Sharp, Corner::Sharp);
    let outline = Outline::polygon(&points, true, shop.facet);
    shop.prism(&outline, height, [Corner::Sharp; 2])
}

pub(super) fn table_top(shop: &mut Workshop) -> Option<(Shape, Subject)> {
    shop.facet = 0.008;
    let (width, depth, thickness) = (shop.between(0.7, 1.6), shop.between(0.6, 1.0), shop.scale(0.02, 0.3));
    let mut things = vec![shop.cuboid([width, depth, thickness], [0.0, 0.0, -thickness])];
    for _ in 0..shop.count(1, 7) {
        let (size, at) =
            (shop.scale(0.08, 0.35), [width * shop.between(-0.35, 0.35), depth * shop.between(-0.35, 0.35), -0.002]);
        things.push(shifted(&clutter(shop, size), at));
    }
    // The table stands against a wall, or well away from it.
    let wall = if shop.chance(0.4) { depth / 2.0 - 0.01 } else { shop.between(0.7, 2.0) };
    let air = shop.cuboid([6.0, 6.0, 3.5], [0.0, 3.0 - wall, -0.75]);
    let eyes = (Vector::new(-0.9, 0.5, 0.25), Vector::new(0.9, 1.2, 1.0));
    Some((shop.finish(&air.difference(&union(&things)), |_| true)?, Subject::Table { eyes }))
}

/// A floor or a wall, with nothing on it.
pub(super) fn bare_plane(shop: &mut Workshop) -> Option<(Shape, Subject)> {
    let size = shop.scale(2.0, 12.0);
    let (outline, overhead) = (shop.sketch(size), shop.chance(0.6));
    let air = shifted(&shop.prism(&outline, 3.0, [Corner::Sharp; 2]), [0.0, 0.0, if overhead { -3.0 } else { 0.0 }]);
    let eye = Vector::z() * if overhead { -1.3 } else { 1.3 };
    let shape = shop.finish(&air, |corners| corners.iter().all(|corner| corner.z.abs() < 1.0))?;
    Some((shape, Subject::Room { eyes: (eye.add_scalar(-0.5), eye.add_scalar(0.5)) }))
}
