//! Holes, pockets, slots, bosses and cuts, on any body.

use std::f64::consts::TAU;

use super::modeller::{Modeller, Solid, corners, mesh_of, placed, union};
use super::outline::{Corner, Outline, Planar, polar};
use crate::random::{Draw, gaussian};
use crate::vector::{Vector, frame};
use sfd_mesh::Triangles;

/// A tool's flared foot lies this far past the face, so that the two cross cleanly instead of touching.
const SINK: f64 = 2e-5;

/// A place on a body's surface.
#[derive(Clone, Copy)]
struct Site {
    at: Vector,
    normal: Vector,
}

/// With up to `groups` features, each alone or in a row, a grid or a circle.
pub(crate) fn add_features(cad: &mut Modeller, body: Solid, groups: usize) -> Solid {
    if groups == 0 {
        return body;
    }
    let (mesh, _) = mesh_of(&body);
    let surface = Triangles::new(&mesh);
    let (mut bosses, mut cutters) = (Vec::new(), Vec::new());
    let mut taken: Vec<(Vector, f64)> = Vec::new();
    let mut made = 0;
    for (at, triangle) in mesh.sample_triangles(12 * groups, cad) {
        let [a, b, c] = mesh.corners(triangle).map(Vector::from);
        let site = Site { at: at.into(), normal: (b - a).cross(&(c - a)).normalize() };
        let radius = cad.log_uniform(0.015, 0.28);
        let flat = is_flat(&surface, site, 1.3 * radius);
        // Some features break through an edge or sit on a curved face.
        if !flat && !cad.chance(0.12) {
            continue;
        }
        let Some((_, thickness)) = surface.cast(site.at - site.normal * 1e-6, -site.normal) else { continue };
        let outline = if cad.chance(0.55) { cad.circle(radius) } else { cad.sketch(1.6 * radius) };
        let is_boss = cad.chance(if flat { 0.3 } else { 0.15 });
        let tool = if is_boss { boss(cad, &outline, thickness, flat) } else { cutter(cad, &outline, thickness, flat) };
        let before = taken.len();
        for at in if flat { pattern(cad, site, radius) } else { vec![site.at] } {
            let free = taken.iter().all(|(other, room)| (other - at).norm() > 1.2 * (radius + room));
            if free && (!flat || is_flat(&surface, Site { at, ..site }, 1.3 * radius)) {
                taken.push((at, radius));
                let (tools, way) = if is_boss { (&mut bosses, 1.0) } else { (&mut cutters, -1.0) };
                tools.push(placed(&tool, at, site.normal * way));
            }
        }
        made += usize::from(taken.len() > before);
        if made == groups {
            break;
        }
    }
    body.difference(&union(&cutters)).union(&union(&bosses))
}

/// Whether the surface is one plane out to `radius`.
fn is_flat(surface: &Triangles, site: Site, radius: f64) -> bool {
    const ABOVE: f64 = 1e-3;
    let [x, y, z] = frame(site.normal);
    (0..8).map(|step| polar(radius, TAU * f64::from(step) / 8.0)).all(|shift| {
        let hit = surface.cast(site.at + x * shift.x + y * shift.y + z * ABOVE, -z);
        hit.is_some_and(|(_, range)| (range - ABOVE).abs() < 1e-7)
    })
}

fn pattern(cad: &mut Modeller, site: Site, radius: f64) -> Vec<Vector> {
    let [x, y, z] = frame(site.normal);
    match cad.pick(&[4, 3, 2, 1]) {
        0 => vec![site.at],
        1 => [(1.0, 1.0), (-1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)]
            .map(|(u, v)| x * site.at.dot(&x) * u + y * site.at.dot(&y) * v + z * site.at.dot(&z))
            .to_vec(),
        kind => {
            let (pitch, [along, across]) =
                (radius * cad.between(2.6, 6.0), if cad.chance(0.5) { [x, y] } else { [y, x] });
            let (columns, rows) = if kind == 2 { (cad.count(2, 7), 1) } else { (cad.count(2, 4), cad.count(2, 4)) };
            let shift = |index: usize, count: usize| pitch * (index as f64 - (count / 2) as f64);
            (0..columns * rows)
                .map(|at| site.at + along * shift(at % columns, columns) + across * shift(at / columns, rows))
                .collect()
        }
    }
}

fn boss(cad: &mut Modeller, outline: &Outline, thickness: f64, flat: bool) -> Solid {
    let (radius, height) = (outline.radius(), cad.log_uniform(0.015, 0.35));
    let sunk = if flat { SINK } else { radius.min(0.8 * thickness) };
    let solid = stub(cad, outline, sunk, height, flat);
    if !cad.chance(0.35) {
        return solid;
    }
    let bore = outline.offset(-outline.leeway(-1.0).min(0.6 * radius) * cad.between(0.3, 0.8));
    let bore = cad.prism(&bore, 1.0, [Corner::Sharp; 2]);
    solid.difference(&placed(&bore, Vector::z() * height * cad.between(0.1, 0.6), Vector::z()))
}

/// The tool for a hole or pocket, pointing into the body.
fn cutter(cad: &mut Modeller, outline: &Outline, thickness: f64, flat: bool) -> Solid {
    let radius = outline.radius();
    let through = cad.chance(if thickness < 0.05 { 0.9 } else { 0.5 });
    let depth = if through { thickness + 2.0 * radius } else { thickness.min(0.5) * cad.log_uniform(0.1, 0.85) };
    let hole = stub(cad, outline, if flat { SINK } else { 2.0 * radius }, depth, flat && thickness > 0.4 * radius);
    if !(flat && through && thickness > 0.04 && cad.chance(0.25)) {
        return hole;
    }
    let counterbore = outline.offset(outline.leeway(1.0).min(0.28 * radius));
    let depth = thickness * cad.between(0.2, 0.6);
    hole.union(&stub(cad, &counterbore, 0.01, depth, false))
}

/// A prism from `-sunk` up to `height`, with a worked tip, and a foot that may flare out into the face.
fn stub(cad: &mut Modeller, outline: &Outline, sunk: f64, height: f64, may_flare: bool) -> Solid {
    let radius = outline.radius();
    let foot =
        if may_flare && cad.chance(0.6) { cad.corner((0.28 * radius).min(0.45 * height)) } else { Corner::Sharp };
    let tip = if cad.chance(0.6) { cad.corner((0.8 * radius).min(0.45 * height)) } else { Corner::Sharp };
    let draft =
        if cad.chance(0.12) { outline.leeway(-1.0).min(height).min(radius) * cad.between(0.1, 0.5) } else { 0.0 };
    let flare = foot.setbacks()[0].min(outline.leeway(1.0));
    let inset = tip.setbacks()[1].min(outline.leeway(-1.0) - draft);
    let mut section = vec![(Planar::new(0.0, -sunk), foot), (Planar::new(-draft, height), tip)];
    if flare > 1e-3 {
        section.insert(0, (Planar::new(flare, -sunk), Corner::Sharp));
    }
    if inset > 1e-3 {
        section.push((Planar::new(-draft - inset, height), Corner::Sharp));
    }
    cad.loft(outline, &section)
}

/// With a corner or an edge taken off by a plane, or scooped out by a large cylinder.
pub(crate) fn slice(cad: &mut Modeller, body: &Solid) -> Solid {
    let mut normal = gaussian(cad);
    if cad.chance(0.6) {
        normal[cad.count(0, 2)] = 0.0;
    }
    let normal = normal.normalize();
    let (low, high) = corners(body);
    let centre = (low + high) / 2.0;
    let heights = mesh_of(body).0.vertices.into_iter().map(|vertex| (Vector::from(vertex) - centre).dot(&normal));
    let at = centre + normal * heights.fold(0.0, f64::max) * cad.between(0.45, 0.85);
    let tool = if cad.chance(0.8) {
        let slab = cad.rectangle(6.0, 6.0, Corner::Sharp);
        placed(&cad.prism(&slab, 3.0, [Corner::Sharp; 2]), at, normal)
    } else {
        let (radius, axis) = (cad.log_uniform(0.2, 0.9), frame(normal)[0]);
        let round = cad.circle(radius);
        placed(&cad.prism(&round, 6.0, [Corner::Sharp; 2]), at + normal * radius - axis * 3.0, axis)
    };
    body.difference(&tool)
}
