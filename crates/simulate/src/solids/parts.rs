//! Machine parts, about one unit across.

use std::f64::consts::TAU;

use super::features::{add_features, slice};
use super::modeller::{Modeller, Solid, placed, shifted, union};
use super::outline::{Corner, Outline, Planar, facets, polar};
use crate::Vector;
use crate::random::{Draw, gaussian};

const PLAIN: [Corner; 2] = [Corner::Sharp; 2];

/// A kind of part: its odds, how to make its body, and the most groups of holes, pockets and bosses that it gets.
type Kind = (u32, fn(&mut Modeller) -> Solid, usize);

const KINDS: [Kind; 14] = [
    (14, plate, 5),
    (14, block, 5),
    (7, extrusion, 3),
    (6, bracket, 4),
    (6, sheet, 4),
    (11, shaft, 2),
    (9, flange, 1),
    (8, shell, 3),
    (4, gear, 2),
    (4, fastener, 0),
    (3, bent_tube, 0),
    (4, polyhedron, 1),
    (6, cluster, 3),
    (6, smooth, 0),
];

pub(crate) fn part(cad: &mut Modeller) -> Solid {
    let (_, body, groups) = KINDS[cad.pick(&KINDS.map(|kind| kind.0))];
    let (body, groups) = (body(cad), cad.count(0, groups).max(cad.count(0, groups)));
    let up = Vector::ith(cad.count(0, 2), 1.0);
    placed(&add_features(cad, body, groups), Vector::zeros(), up)
}

/// A box, a can or something round, whose edges may be worn or filleted.
pub(crate) fn worn(cad: &mut Modeller) -> Solid {
    let radius = cad.sometimes(0.7, 0.006, 0.09);
    let edge = if radius > 0.0 { Corner::Round(radius) } else { Corner::Sharp };
    let (width, height) = (cad.between(0.3, 1.0), cad.between(0.2, 0.9));
    let outline = match cad.pick(&[5, 3, 2]) {
        0 => cad.rectangle(1.0, width, edge),
        1 => cad.circle(width / 2.0),
        _ => return rounded(cad, 0.5),
    };
    let (body, groups) = (cad.prism(&outline, height, [edge; 2]), cad.pick(&[3, 2, 1]));
    add_features(cad, body, groups)
}

fn drawn(cad: &mut Modeller, outline: &Outline, height: f64) -> Solid {
    let ends = cad.ends((0.45 * height).min(0.15 * outline.radius() + 0.02));
    cad.prism(outline, height, ends)
}

fn plate(cad: &mut Modeller) -> Solid {
    let (outline, thickness) = (cad.sketch(1.0), cad.log_uniform(0.008, 0.12));
    drawn(cad, &outline, thickness)
}

fn block(cad: &mut Modeller) -> Solid {
    let (outline, height) = (cad.sketch(1.0), cad.between(0.12, 0.8));
    let body = if cad.chance(0.2) {
        let (draft, top) = (outline.leeway(-1.0).min(0.2) * cad.between(0.3, 1.0), Corner::Sharp);
        cad.loft(&outline, &[(Planar::zeros(), Corner::Sharp), (Planar::new(-draft, height), top)])
    } else {
        drawn(cad, &outline, height)
    };
    (0..cad.pick(&[6, 2, 1])).fold(body, |body, _| slice(cad, &body))
}

fn extrusion(cad: &mut Modeller) -> Solid {
    let size = cad.log_uniform(0.08, 0.6);
    let depth = size * cad.between(0.5, 1.0);
    let outline = if cad.chance(0.6) { cad.stepped(size, depth) } else { cad.sketch(size) };
    drawn(cad, &outline, 1.2)
}

/// An angle, perhaps with a fillet in its crook and ribs across it.
fn bracket(cad: &mut Modeller) -> Solid {
    let (wall, height, width) = (cad.log_uniform(0.03, 0.2), cad.between(0.4, 1.0), cad.between(0.25, 1.0));
    let points = [(0.0, 0.0), (1.0, 0.0), (1.0, wall), (wall, wall), (wall, height), (0.0, height)];
    let outline = cad.worked(&points.map(|(x, y)| Planar::new(x, y)), true, 1.5 * wall);
    let mut pieces = vec![drawn(cad, &outline, width)];
    let (ribs, thickness, reach) =
        (cad.count(0, 2), wall.min(0.15 * width) * cad.between(0.4, 1.0), cad.between(0.5, 0.9));
    let web = [(wall / 2.0, wall / 2.0), (reach, wall / 2.0), (wall / 2.0, reach * height)];
    let web = Outline::polygon(&web.map(|(x, y)| (Planar::new(x, y), Corner::Sharp)), true, cad.facet);
    for rib in 0..ribs {
        let z = width * (rib as f64 + 0.5) / ribs as f64 - thickness / 2.0;
        pieces.push(shifted(&cad.prism(&web, thickness, PLAIN), [0.0, 0.0, z]));
    }
    union(&pieces)
}

/// Bent sheet metal.
fn sheet(cad: &mut Modeller) -> Solid {
    let (thickness, width) = (cad.log_uniform(0.008, 0.06), cad.log_uniform(0.1, 0.9));
    let radius = thickness * cad.log_uniform(0.8, 5.0);
    let (section, path) = (cad.rectangle(thickness, width, Corner::Sharp), cad.bent_path(radius));
    cad.pipe(&section, &path)
}

fn shaft(cad: &mut Modeller) -> Solid {
    let radius = cad.log_uniform(0.04, 0.4);
    let body = turned(cad, radius, 1.1);
    let body = if cad.chance(0.45) { bored(cad, &body, radius, 1.1) } else { body };
    if !cad.chance(0.25) {
        return body;
    }
    // A flat or a keyway at one end.
    let (width, start) = (radius * cad.log_uniform(0.3, 3.0), cad.between(0.5, 0.95));
    let key = cad.rectangle(2.0 * radius, width, Corner::Sharp);
    body.difference(&shifted(&cad.prism(&key, 1.0, PLAIN), [radius * cad.between(1.25, 1.7), 0.0, start]))
}

fn turned(cad: &mut Modeller, radius: f64, length: f64) -> Solid {
    let profile = cad.turning(radius, length);
    cad.lathe(&profile)
}

/// With a hole along the axis, perhaps counterbored, which may or may not go through.
fn bored(cad: &mut Modeller, body: &Solid, radius: f64, length: f64) -> Solid {
    let bore = radius * cad.between(0.12, 0.33);
    let outline = if cad.chance(0.8) { cad.circle(bore) } else { cad.regular(6, bore) };
    let bottom = if cad.chance(0.8) { -0.1 } else { length * cad.between(0.2, 0.8) };
    let mut cutters = vec![shifted(&cad.prism(&outline, 3.0, PLAIN), [0.0, 0.0, bottom])];
    if cad.chance(0.35) {
        let (wider, floor) = (bore * cad.between(1.3, 2.5), cad.corner(0.5 * bore));
        let wider = cad.circle(wider);
        cutters
            .push(shifted(&cad.prism(&wider, 2.0, [floor, Corner::Sharp]), [0.0, 0.0, length * cad.between(0.5, 0.9)]));
    }
    body.difference(&union(&cutters))
}

/// Wheels, washers and flanges, with a circle of bolt holes.
fn flange(cad: &mut Modeller) -> Solid {
    let length = cad.log_uniform(0.04, 0.6);
    let body = turned(cad, 0.5, length);
    let body = bored(cad, &body, 0.5, length);
    let holes = [0, 0, 3, 4, 4, 5, 6, 8, 12][cad.count(0, 8)];
    let (radius, pitch) = (cad.log_uniform(0.015, 0.07), cad.between(0.28, 0.42));
    let hole = cad.circle(radius);
    let hole = shifted(&cad.prism(&hole, 1.0, PLAIN), [pitch, 0.0, -0.1]);
    let holes: Vec<_> =
        (0..holes).map(|index| hole.rotate(0.0, 0.0, 360.0 * f64::from(index) / f64::from(holes))).collect();
    body.difference(&union(&holes))
}

/// Tubes, rings, cups, trays and housings.
fn shell(cad: &mut Modeller) -> Solid {
    let (size, height) =
        if cad.chance(0.3) { (cad.log_uniform(0.15, 0.7), 1.2) } else { (1.0, cad.log_uniform(0.08, 0.9)) };
    let inside = match cad.pick(&[4, 4, 2]) {
        0 => cad.circle(size / 2.0),
        1 => {
            let (depth, corner) = (size * cad.between(0.4, 1.0), cad.corner(0.2 * size));
            cad.rectangle(size, depth, corner)
        }
        _ => cad.sketch(size),
    };
    let wall = (size * cad.log_uniform(0.012, 0.15)).min(inside.leeway(1.0));
    let (floor, lip) = (cad.corner(0.15 * size.min(height)), cad.corner(0.45 * wall));
    let bottom = if cad.chance(0.45) { -0.5 } else { wall.min(0.4 * height) };
    let outside = cad.prism(&inside.offset(wall), height, [if bottom > 0.0 { floor } else { lip }, lip]);
    outside.difference(&shifted(&cad.prism(&inside, 2.5, [floor, Corner::Sharp]), [0.0, 0.0, bottom]))
}

fn gear(cad: &mut Modeller) -> Solid {
    let (outline, height, hub) = (cad.gear(0.5), cad.log_uniform(0.04, 0.5), cad.between(0.18, 0.28));
    let mut pieces = vec![cad.prism(&outline, height, PLAIN)];
    if cad.chance(0.5) {
        let (hub, length) = (cad.circle(hub), height + cad.between(0.05, 0.3));
        pieces.push(shifted(&drawn(cad, &hub, length), [0.0, 0.0, 0.01]));
    }
    bored(cad, &union(&pieces), 0.5, height)
}

/// Nuts, bolts and screws.
fn fastener(cad: &mut Modeller) -> Solid {
    let nut = cad.chance(0.35);
    let radius = if nut { 0.5 } else { cad.between(0.13, 0.35) };
    let (height, shank) = (radius * cad.between(0.5, 1.2), radius * cad.between(0.45, 0.62));
    let head = if nut || cad.chance(0.5) {
        let (hexagon, rod) = (cad.regular(6, radius), cad.circle(1.02 * radius));
        let bevel = Corner::Chamfer(0.2 * radius, 0.115 * radius);
        let blank = shifted(&cad.prism(&hexagon, 3.0, PLAIN), [0.0, 0.0, -1.0]);
        blank.intersection(&cad.prism(&rod, height, [bevel; 2]))
    } else {
        let (rod, crown) = (cad.circle(radius), cad.corner(0.5 * height));
        let drive = if cad.chance(0.6) {
            cad.regular(6, 0.5 * radius)
        } else {
            cad.rectangle(1.0, 0.25 * radius, Corner::Sharp)
        };
        let drive = shifted(&cad.prism(&drive, 1.0, PLAIN), [0.0, 0.0, 0.5 * height - 1.0]);
        cad.prism(&rod, height, [crown, Corner::Sharp]).difference(&drive)
    };
    let (start, length) = if nut { (-0.1, 0.9) } else { (0.8 * height, cad.between(0.5, 1.0)) };
    let rod = if cad.chance(0.3) {
        let ridges = cad.count(8, 20);
        let depth = (0.5 * length / ridges as f64).min(0.3 * shank);
        let flank = |step: usize| {
            Planar::new(shank - depth * ((step + 1) % 2) as f64, length * step as f64 / (2 * ridges) as f64)
        };
        let thread: Vec<_> = (0..=2 * ridges).map(|step| (flank(step), Corner::Sharp)).collect();
        let thread = Outline::polygon(&thread, false, cad.facet);
        cad.lathe(&thread)
    } else {
        let (rod, tip) = (cad.circle(shank), cad.corner(0.4 * shank));
        cad.prism(&rod, length, [Corner::Sharp, tip])
    };
    let rod = shifted(&rod, [0.0, 0.0, start]);
    if nut { head.difference(&rod) } else { head.union(&rod) }
}

fn bent_tube(cad: &mut Modeller) -> Solid {
    let radius = cad.log_uniform(0.025, 0.16);
    let bend = radius * cad.between(1.4, 3.0);
    let (path, section) = (cad.bent_path(bend), cad.circle(radius));
    let rod = cad.pipe(&section, &path);
    if cad.chance(0.5) {
        return rod;
    }
    // The bore runs out past both ends.
    let (mut longer, last) = (path.clone(), path.points.len() - 1);
    longer.points[0] += (path.points[0] - path.points[1]) * 0.1;
    longer.points[last] += (path.points[last] - path.points[last - 1]) * 0.1;
    let bore = radius * cad.between(0.6, 0.9);
    let bore = cad.circle(bore);
    rod.difference(&cad.pipe(&bore, &longer))
}

fn polyhedron(cad: &mut Modeller) -> Solid {
    let (outline, height) = (cad.sketch(1.0), cad.between(0.3, 1.0));
    let body = cad.prism(&outline, height, PLAIN);
    (0..cad.count(3, 14)).fold(body, |body, _| slice(cad, &body))
}

/// A few simple bodies run into each other, as in a fitting or a casting.
fn cluster(cad: &mut Modeller) -> Solid {
    let body = |_| {
        let (size, length) = (cad.log_uniform(0.2, 0.8), cad.log_uniform(0.15, 1.0));
        let solid = match cad.pick(&[5, 3, 1]) {
            0 => {
                let outline = cad.sketch(size);
                drawn(cad, &outline, length)
            }
            1 => turned(cad, size / 2.5, length),
            _ => cad.ball(size / 2.0, |at| at * size / 2.0),
        };
        let up = if cad.chance(0.8) { Vector::ith(cad.count(0, 2), 1.0) } else { gaussian(cad).normalize() };
        placed(&solid, gaussian(cad) * 0.08 - up * length * cad.between(0.0, 0.6), up)
    };
    let mut bodies: Vec<_> = (0..4).map(body).collect();
    bodies.truncate(cad.count(2, 4));
    union(&bodies)
}

/// A shape with no crease, unless it is then cut.
fn smooth(cad: &mut Modeller) -> Solid {
    let body = rounded(cad, 0.5);
    if cad.chance(0.3) { slice(cad, &body) } else { body }
}

/// A sphere, ellipsoid, blob, torus or pillow about the origin.
pub(crate) fn rounded(cad: &mut Modeller, radius: f64) -> Solid {
    match cad.pick(&[2, 2, 4, 2, 2]) {
        0 => cad.ball(radius, |at| at * radius),
        1 => {
            let axes = Vector::new(1.0, cad.between(0.5, 1.0), cad.between(0.5, 1.0)) * radius;
            cad.ball(2.0 * radius, |at| at.component_mul(&axes))
        }
        2 => {
            let waves = [(); 5].map(|()| (gaussian(cad).normalize() * cad.between(1.5, 4.5), cad.between(0.0, TAU)));
            let swell =
                |at: Vector| waves.iter().map(|(wave, phase)| (wave.dot(&at) + phase).sin() / wave.norm()).sum::<f64>();
            cad.ball(radius.max(0.3), |at| at * radius * (0.85 + 0.2 * swell(at)))
        }
        3 => {
            let tube = radius * cad.between(0.1, 0.4);
            let section = Outline::smooth(facets(tube, TAU, 2.0 * cad.facet), |angle| {
                polar(tube, angle) + Planar::x() * (radius - tube)
            });
            cad.lathe(&section)
        }
        _ => {
            let (depth, height) = (radius * cad.between(0.8, 2.0), radius * cad.between(0.6, 1.6));
            let round = depth.min(height) * cad.between(0.2, 0.5);
            let outline = cad.rectangle(2.0 * radius, depth, Corner::Round(round));
            shifted(&cad.prism(&outline, height, [Corner::Round(round); 2]), [0.0, 0.0, -height / 2.0])
        }
    }
}
