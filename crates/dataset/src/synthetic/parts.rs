//! Machine parts, about one unit across.

use std::f64::consts::TAU;

use super::features::{add_features, slice};
use super::outline::{Corner, Outline, Planar, facets, polar};
use super::workshop::{Solid, Workshop, placed, shifted, union};
use crate::Vector;
use crate::dice::Dice;
use crate::sample::gaussian;

const PLAIN: [Corner; 2] = [Corner::Sharp; 2];

/// A kind of part: its odds, how to make its body, and the most groups of holes, pockets and bosses that it gets.
type Kind = (u32, fn(&mut Workshop) -> Solid, usize);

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

pub(super) fn part(shop: &mut Workshop) -> Solid {
    let (_, body, groups) = KINDS[shop.pick(&KINDS.map(|kind| kind.0))];
    let (body, groups) = (body(shop), shop.count(0, groups).max(shop.count(0, groups)));
    let up = Vector::ith(shop.count(0, 2), 1.0);
    placed(&add_features(shop, body, groups), Vector::zeros(), up)
}

fn drawn(shop: &mut Workshop, outline: &Outline, height: f64) -> Solid {
    let ends = shop.ends((0.45 * height).min(0.15 * outline.radius() + 0.02));
    shop.prism(outline, height, ends)
}

fn plate(shop: &mut Workshop) -> Solid {
    let (outline, thickness) = (shop.sketch(1.0), shop.scale(0.008, 0.12));
    drawn(shop, &outline, thickness)
}

fn block(shop: &mut Workshop) -> Solid {
    let (outline, height) = (shop.sketch(1.0), shop.between(0.12, 0.8));
    let body = if shop.chance(0.2) {
        let (draft, top) = (outline.leeway(-1.0).min(0.2) * shop.between(0.3, 1.0), Corner::Sharp);
        shop.loft(&outline, &[(Planar::zeros(), Corner::Sharp), (Planar::new(-draft, height), top)])
    } else {
        drawn(shop, &outline, height)
    };
    (0..shop.pick(&[6, 2, 1])).fold(body, |body, _| slice(shop, &body))
}

fn extrusion(shop: &mut Workshop) -> Solid {
    let size = shop.scale(0.08, 0.6);
    let depth = size * shop.between(0.5, 1.0);
    let outline = if shop.chance(0.6) { shop.stepped(size, depth) } else { shop.sketch(size) };
    drawn(shop, &outline, 1.2)
}

/// An angle, perhaps with a fillet in its crook and ribs across it.
fn bracket(shop: &mut Workshop) -> Solid {
    let (wall, height, width) = (shop.scale(0.03, 0.2), shop.between(0.4, 1.0), shop.between(0.25, 1.0));
    let points = [(0.0, 0.0), (1.0, 0.0), (1.0, wall), (wall, wall), (wall, height), (0.0, height)];
    let outline = shop.worked(&points.map(|(x, y)| Planar::new(x, y)), true, 1.5 * wall);
    let mut pieces = vec![drawn(shop, &outline, width)];
    let (ribs, thickness, reach) =
        (shop.count(0, 2), wall.min(0.15 * width) * shop.between(0.4, 1.0), shop.between(0.5, 0.9));
    let web = [(wall / 2.0, wall / 2.0), (reach, wall / 2.0), (wall / 2.0, reach * height)];
    let web = Outline::polygon(&web.map(|(x, y)| (Planar::new(x, y), Corner::Sharp)), true, shop.facet);
    for rib in 0..ribs {
        let z = width * (rib as f64 + 0.5) / ribs as f64 - thickness / 2.0;
        pieces.push(shifted(&shop.prism(&web, thickness, PLAIN), [0.0, 0.0, z]));
    }
    union(&pieces)
}

/// Bent sheet metal.
fn sheet(shop: &mut Workshop) -> Solid {
    let (thickness, width) = (shop.scale(0.008, 0.06), shop.scale(0.1, 0.9));
    let radius = thickness * shop.scale(0.8, 5.0);
    let (section, path) = (shop.rectangle(thickness, width, Corner::Sharp), shop.bent_path(radius));
    shop.pipe(&section, &path)
}

fn shaft(shop: &mut Workshop) -> Solid {
    let radius = shop.scale(0.04, 0.4);
    let body = turned(shop, radius, 1.1);
    let body = if shop.chance(0.45) { bored(shop, &body, radius, 1.1) } else { body };
    if !shop.chance(0.25) {
        return body;
    }
    // A flat or a keyway at one end.
    let (width, start) = (radius * shop.scale(0.3, 3.0), shop.between(0.5, 0.95));
    let key = shop.rectangle(2.0 * radius, width, Corner::Sharp);
    body.difference(&shifted(&shop.prism(&key, 1.0, PLAIN), [radius * shop.between(1.25, 1.7), 0.0, start]))
}

fn turned(shop: &mut Workshop, radius: f64, length: f64) -> Solid {
    let profile = shop.turning(radius, length);
    shop.lathe(&profile)
}

/// With a hole along the axis, perhaps counterbored, which may or may not go through.
fn bored(shop: &mut Workshop, body: &Solid, radius: f64, length: f64) -> Solid {
    let bore = radius * shop.between(0.12, 0.33);
    let outline = if shop.chance(0.8) { shop.circle(bore) } else { shop.regular(6, bore) };
    let bottom = if shop.chance(0.8) { -0.1 } else { length * shop.between(0.2, 0.8) };
    let mut cutters = vec![shifted(&shop.prism(&outline, 3.0, PLAIN), [0.0, 0.0, bottom])];
    if shop.chance(0.35) {
        let (wider, floor) = (bore * shop.between(1.3, 2.5), shop.corner(0.5 * bore));
        let wider = shop.circle(wider);
        cutters.push(shifted(
            &shop.prism(&wider, 2.0, [floor, Corner::Sharp]),
            [0.0, 0.0, length * shop.between(0.5, 0.9)],
        ));
    }
    body.difference(&union(&cutters))
}

/// Wheels, washers and flanges, with a circle of bolt holes.
fn flange(shop: &mut Workshop) -> Solid {
    let length = shop.scale(0.04, 0.6);
    let body = turned(shop, 0.5, length);
    let body = bored(shop, &body, 0.5, length);
    let holes = [0, 0, 3, 4, 4, 5, 6, 8, 12][shop.count(0, 8)];
    let (radius, pitch) = (shop.scale(0.015, 0.07), shop.between(0.28, 0.42));
    let hole = shop.circle(radius);
    let hole = shifted(&shop.prism(&hole, 1.0, PLAIN), [pitch, 0.0, -0.1]);
    let holes: Vec<_> =
        (0..holes).map(|index| hole.rotate(0.0, 0.0, 360.0 * f64::from(index) / f64::from(holes))).collect();
    body.difference(&union(&holes))
}

/// Tubes, rings, cups, trays and housings.
fn shell(shop: &mut Workshop) -> Solid {
    let (size, height) = if shop.chance(0.3) { (shop.scale(0.15, 0.7), 1.2) } else { (1.0, shop.scale(0.08, 0.9)) };
    let inside = match shop.pick(&[4, 4, 2]) {
        0 => shop.circle(size / 2.0),
        1 => {
            let (depth, corner) = (size * shop.between(0.4, 1.0), shop.corner(0.2 * size));
            shop.rectangle(size, depth, corner)
        }
        _ => shop.sketch(size),
    };
    let wall = (size * shop.scale(0.012, 0.15)).min(inside.leeway(1.0));
    let (floor, lip) = (shop.corner(0.15 * size.min(height)), shop.corner(0.45 * wall));
    let bottom = if shop.chance(0.45) { -0.5 } else { wall.min(0.4 * height) };
    let outside = shop.prism(&inside.offset(wall), height, [if bottom > 0.0 { floor } else { lip }, lip]);
    outside.difference(&shifted(&shop.prism(&inside, 2.5, [floor, Corner::Sharp]), [0.0, 0.0, bottom]))
}

fn gear(shop: &mut Workshop) -> Solid {
    let (outline, height, hub) = (shop.gear(0.5), shop.scale(0.04, 0.5), shop.between(0.18, 0.28));
    let mut pieces = vec![shop.prism(&outline, height, PLAIN)];
    if shop.chance(0.5) {
        let (hub, length) = (shop.circle(hub), height + shop.between(0.05, 0.3));
        pieces.push(shifted(&drawn(shop, &hub, length), [0.0, 0.0, 0.01]));
    }
    bored(shop, &union(&pieces), 0.5, height)
}

/// Nuts, bolts and screws.
fn fastener(shop: &mut Workshop) -> Solid {
    let nut = shop.chance(0.35);
    let radius = if nut { 0.5 } else { shop.between(0.13, 0.35) };
    let (height, shank) = (radius * shop.between(0.5, 1.2), radius * shop.between(0.45, 0.62));
    let head = if nut || shop.chance(0.5) {
        let (hexagon, rod) = (shop.regular(6, radius), shop.circle(1.02 * radius));
        let bevel = Corner::Chamfer(0.2 * radius, 0.115 * radius);
        let blank = shifted(&shop.prism(&hexagon, 3.0, PLAIN), [0.0, 0.0, -1.0]);
        blank.intersection(&shop.prism(&rod, height, [bevel; 2]))
    } else {
        let (rod, crown) = (shop.circle(radius), shop.corner(0.5 * height));
        let drive = if shop.chance(0.6) {
            shop.regular(6, 0.5 * radius)
        } else {
            shop.rectangle(1.0, 0.25 * radius, Corner::Sharp)
        };
        let drive = shifted(&shop.prism(&drive, 1.0, PLAIN), [0.0, 0.0, 0.5 * height - 1.0]);
        shop.prism(&rod, height, [crown, Corner::Sharp]).difference(&drive)
    };
    let (start, length) = if nut { (-0.1, 0.9) } else { (0.8 * height, shop.between(0.5, 1.0)) };
    let rod = if shop.chance(0.3) {
        let ridges = shop.count(8, 20);
        let depth = (0.5 * length / ridges as f64).min(0.3 * shank);
        let flank = |step: usize| {
            Planar::new(shank - depth * ((step + 1) % 2) as f64, length * step as f64 / (2 * ridges) as f64)
        };
        let thread: Vec<_> = (0..=2 * ridges).map(|step| (flank(step), Corner::Sharp)).collect();
        let thread = Outline::polygon(&thread, false, shop.facet);
        shop.lathe(&thread)
    } else {
        let (rod, tip) = (shop.circle(shank), shop.corner(0.4 * shank));
        shop.prism(&rod, length, [Corner::Sharp, tip])
    };
    let rod = shifted(&rod, [0.0, 0.0, start]);
    if nut { head.difference(&rod) } else { head.union(&rod) }
}

fn bent_tube(shop: &mut Workshop) -> Solid {
    let radius = shop.scale(0.025, 0.16);
    let bend = radius * shop.between(1.4, 3.0);
    let (path, section) = (shop.bent_path(bend), shop.circle(radius));
    let rod = shop.pipe(&section, &path);
    if shop.chance(0.5) {
        return rod;
    }
    // The bore runs out past both ends.
    let (mut longer, last) = (path.clone(), path.points.len() - 1);
    longer.points[0] += (path.points[0] - path.points[1]) * 0.1;
    longer.points[last] += (path.points[last] - path.points[last - 1]) * 0.1;
    let bore = radius * shop.between(0.6, 0.9);
    let bore = shop.circle(bore);
    rod.difference(&shop.pipe(&bore, &longer))
}

fn polyhedron(shop: &mut Workshop) -> Solid {
    let (outline, height) = (shop.sketch(1.0), shop.between(0.3, 1.0));
    let body = shop.prism(&outline, height, PLAIN);
    (0..shop.count(3, 14)).fold(body, |body, _| slice(shop, &body))
}

/// A few simple bodies run into each other, as in a fitting or a casting.
fn cluster(shop: &mut Workshop) -> Solid {
    let body = |_| {
        let (size, length) = (shop.scale(0.2, 0.8), shop.scale(0.15, 1.0));
        let solid = match shop.pick(&[5, 3, 1]) {
            0 => {
                let outline = shop.sketch(size);
                drawn(shop, &outline, length)
            }
            1 => turned(shop, size / 2.5, length),
            _ => shop.ball(size / 2.0, |at| at * size / 2.0),
        };
        let up = if shop.chance(0.8) { Vector::ith(shop.count(0, 2), 1.0) } else { gaussian(shop).normalize() };
        placed(&solid, gaussian(shop) * 0.08 - up * length * shop.between(0.0, 0.6), up)
    };
    let mut bodies: Vec<_> = (0..4).map(body).collect();
    bodies.truncate(shop.count(2, 4));
    union(&bodies)
}

/// A shape with no crease, unless it is then cut.
fn smooth(shop: &mut Workshop) -> Solid {
    let body = rounded(shop, 0.5);
    if shop.chance(0.3) { slice(shop, &body) } else { body }
}

/// A sphere, ellipsoid, blob, torus or pillow about the origin.
pub(super) fn rounded(shop: &mut Workshop, radius: f64) -> Solid {
    match shop.pick(&[2, 2, 4, 2, 2]) {
        0 => shop.ball(radius, |at| at * radius),
        1 => {
            let axes = Vector::new(1.0, shop.between(0.5, 1.0), shop.between(0.5, 1.0)) * radius;
            shop.ball(2.0 * radius, |at| at.component_mul(&axes))
        }
        2 => {
            let waves = [(); 5].map(|()| (gaussian(shop).normalize() * shop.between(1.5, 4.5), shop.between(0.0, TAU)));
            let swell =
                |at: Vector| waves.iter().map(|(wave, phase)| (wave.dot(&at) + phase).sin() / wave.norm()).sum::<f64>();
            shop.ball(radius.max(0.3), |at| at * radius * (0.85 + 0.2 * swell(at)))
        }
        3 => {
            let tube = radius * shop.between(0.1, 0.4);
            let section = Outline::smooth(facets(tube, TAU, 2.0 * shop.facet), |angle| {
                polar(tube, angle) + Planar::x() * (radius - tube)
            });
            shop.lathe(&section)
        }
        _ => {
            let (depth, height) = (radius * shop.between(0.8, 2.0), radius * shop.between(0.6, 1.6));
            let round = depth.min(height) * shop.between(0.2, 0.5);
            let outline = shop.rectangle(2.0 * radius, depth, Corner::Round(round));
            shifted(&shop.prism(&outline, height, [Corner::Round(round); 2]), [0.0, 0.0, -height / 2.0])
        }
    }
}
