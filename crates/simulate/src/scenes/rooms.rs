//! Rooms and table tops, in metres. A scene's solid is its air, whose surface is all that a scanner can see.

use super::furniture::{clutter, furniture};
use crate::Vector;
use crate::random::Draw;
use crate::shape::Shape;
use crate::solids::modeller::{Modeller, Solid, corners, shifted, union};
use crate::solids::outline::{Corner, Outline, Planar};
use crate::subject::Subject;

/// Things stand this far into the floor, so that the two cross cleanly instead of touching.
const SINK: f64 = 0.006;
/// A recess that is deeper has no back: it is an open door, or glass.
const OPEN: f64 = 0.2;

pub(crate) fn room(cad: &mut Modeller) -> Option<(Shape, Subject)> {
    furnished_room(cad, |_, _| Vec::new()).map(|(shape, eyes)| (shape, Subject::Room { eyes }))
}

/// A room that also holds what `more` makes for its size, and the box in which a scanner may stand.
pub(crate) fn furnished_room(
    cad: &mut Modeller,
    more: impl FnOnce(&mut Modeller, [f64; 3]) -> Vec<Solid>,
) -> Option<(Shape, (Vector, Vector))> {
    let size = [cad.log_uniform(3.0, 10.0), cad.log_uniform(2.2, 7.0), cad.between(2.4, 4.0)];
    let [width, depth, height] = size;
    let mut air = vec![cad.cuboid(size, [0.0; 3])];
    let mut things = structure(cad, size);
    for (turn, length, distance) in
        [(0.0, width, depth), (90.0, depth, width), (180.0, width, depth), (270.0, depth, width)]
    {
        let (recesses, fittings) = wall(cad, length, height);
        let on_wall = |solid: &Solid| shifted(solid, [0.0, -distance / 2.0, 0.0]).rotate(0.0, 0.0, turn);
        air.extend(recesses.iter().map(on_wall));
        things.extend(fittings.iter().map(on_wall));
    }
    for _ in 0..cad.count(0, 6) {
        let turn = if cad.chance(0.5) { 90.0 * cad.count(0, 3) as f64 } else { cad.between(0.0, 360.0) };
        let at = [width * cad.between(-0.4, 0.4), depth * cad.between(-0.4, 0.4), -SINK * cad.between(1.0, 2.0)];
        things.push(shifted(&furniture(cad).rotate(0.0, 0.0, turn), at));
    }
    things.extend(more(cad, size));
    let solid = union(&air).difference(&union(&things));
    let outdoors = |at: &Vector| at.x.abs() > width / 2.0 + OPEN || at.y.abs() > depth / 2.0 + OPEN;
    let shape = cad.finish(&solid, |corners| !corners.iter().all(outdoors))?;
    let eyes = (Vector::new(-0.42 * width, -0.42 * depth, 0.5), Vector::new(0.42 * width, 0.42 * depth, 1.9));
    Some((shape, eyes))
}

/// Columns, beams, ducts, lamps, partitions, a sloping ceiling, and the corner that makes a room an L.
fn structure(cad: &mut Modeller, [width, depth, height]: [f64; 3]) -> Vec<Solid> {
    let piece = |_| {
        let (x, y, thick) = (width * cad.between(-0.5, 0.5), depth * cad.between(-0.5, 0.5), cad.between(0.2, 0.6));
        let (wall, drop) = (y.signum() * depth / 2.0, cad.log_uniform(0.1, 0.5));
        match cad.pick(&[3, 1, 2, 3, 1, 3, 1, 1, 2]) {
            0 => cad.cuboid([thick, 1.3 * thick, height + 1.0], [x, wall, -0.5]),
            1 => cad.cuboid([thick, thick, height + 1.0], [x, y, -0.5]),
            2 => cad.cylinder(thick / 2.0, height + 1.0, [x, y, -0.5]),
            3 => cad.cuboid([thick, depth + 0.2, 1.0], [x, 0.0, height - drop]),
            4 => shifted(
                &cad.cylinder(thick / 3.0, depth + 0.2, [0.0; 3]).rotate(-90.0, 0.0, 0.0),
                [x, -depth / 2.0 - 0.1, height - drop],
            ),
            5 => cad.cuboid([2.5 * thick, thick, 1.0], [x, y, height - drop / 2.0]),
            6 => cad.cuboid([0.3 * thick, 0.9 * depth, height * 2.0 * thick], [x, wall, -0.1]),
            7 => {
                let slope = cad.between(20.0, 50.0) * -y.signum();
                shifted(
                    &cad.cuboid([width + 1.0, 12.0, 3.0], [0.0; 3]).rotate(slope, 0.0, 0.0),
                    [0.0, wall, height - 2.0 * thick],
                )
            }
            _ => {
                let turn = if cad.chance(0.6) { 0.0 } else { cad.between(20.0, 70.0) };
                let block = cad.cuboid([width * 1.3 * thick, depth * 0.6, height + 1.0], [0.0, 0.0, -0.5]);
                shifted(&block.rotate(0.0, 0.0, turn), [x.signum() * width / 2.0, wall, 0.0])
            }
        }
    };
    let mut pieces: Vec<_> = (0..6).map(piece).collect();
    pieces.truncate(cad.count(0, 6));
    pieces
}

/// The recesses in a wall along the x axis, and what hangs on it or stands against it, on the side of `+y`.
fn wall(cad: &mut Modeller, length: f64, height: f64) -> (Vec<Solid>, Vec<Solid>) {
    let (mut recesses, mut fittings) = (Vec::new(), Vec::new());
    let bays = (length / cad.between(1.3, 2.2)).floor().max(1.0);
    for bay in 0..bays as usize {
        let (x, wide) = (length * ((bay as f64 + 0.5) / bays - 0.5), length / bays * cad.between(0.45, 0.85));
        let (deep, sill) = (cad.log_uniform(0.04, 0.4), cad.between(0.7, 1.2));
        let tall = (height - sill) * cad.between(0.4, 0.85);
        match cad.pick(&[4, 2, 3, 2, 7, 1]) {
            0 => {}
            1 => recesses.push(cad.cuboid([wide.min(1.1), 2.0 * deep, 2.05], [x, 0.0, 0.0])),
            2 => recesses.push(cad.cuboid([wide, 2.0 * deep, tall], [x, 0.0, sill])),
            3 => fittings.push(cad.cuboid([wide, deep, 0.7 * tall], [x, 0.0, sill])),
            4 => {
                let thing = furniture(cad);
                let gap = if cad.chance(0.6) { -0.02 } else { cad.between(0.03, 0.3) };
                fittings.push(shifted(&thing, [x, gap - corners(&thing).0.y, -SINK * cad.between(1.0, 2.0)]));
            }
            _ => fittings.push(shifted(&curtain(cad, wide, height - 0.4), [x, 0.0, 0.2])),
        }
    }
    (recesses, fittings)
}

/// A slab with a softly folded front.
fn curtain(cad: &mut Modeller, width: f64, height: f64) -> Solid {
    let (folds, swell) = (cad.count(2, 6), cad.between(0.15, 0.4));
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
    let outline = Outline::polygon(&points, true, cad.facet);
    cad.prism(&outline, height, [Corner::Sharp; 2])
}

pub(crate) fn table_top(cad: &mut Modeller) -> Option<(Shape, Subject)> {
    cad.facet = 0.008;
    let (width, depth, thickness) = (cad.between(0.7, 1.6), cad.between(0.6, 1.0), cad.log_uniform(0.02, 0.3));
    let mut things = vec![cad.cuboid([width, depth, thickness], [0.0, 0.0, -thickness])];
    for _ in 0..cad.count(1, 7) {
        let (size, at) =
            (cad.log_uniform(0.08, 0.35), [width * cad.between(-0.35, 0.35), depth * cad.between(-0.35, 0.35), -0.002]);
        things.push(shifted(&clutter(cad, size), at));
    }
    // The table stands against a wall, or well away from it.
    let wall = if cad.chance(0.4) { depth / 2.0 - 0.01 } else { cad.between(0.7, 2.0) };
    let air = cad.cuboid([6.0, 6.0, 3.5], [0.0, 3.0 - wall, -0.75]);
    let eyes = (Vector::new(-0.9, 0.5, 0.25), Vector::new(0.9, 1.2, 1.0));
    Some((cad.finish(&air.difference(&union(&things)), |_| true)?, Subject::Table { eyes }))
}

/// A floor or a wall, with nothing on it.
pub(crate) fn bare_plane(cad: &mut Modeller) -> Option<(Shape, Subject)> {
    let size = cad.log_uniform(2.0, 12.0);
    let (outline, overhead) = (cad.sketch(size), cad.chance(0.6));
    let air = shifted(&cad.prism(&outline, 3.0, [Corner::Sharp; 2]), [0.0, 0.0, if overhead { -3.0 } else { 0.0 }]);
    let eye = Vector::z() * if overhead { -1.3 } else { 1.3 };
    let shape = cad.finish(&air, |corners| corners.iter().all(|corner| corner.z.abs() < 1.0))?;
    Some((shape, Subject::Room { eyes: (eye.add_scalar(-0.5), eye.add_scalar(0.5)) }))
}
