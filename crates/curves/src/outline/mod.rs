//! Each plane's polygon, and the open rims among its sides.

mod alpha;
mod rims;
mod shadow;
mod sides;
mod stretches;
mod valid;

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use sfd_cloud::{Curve, CurveShape, Point, Wireframe};
use sfd_faces::{Node, Surface};

use self::sides::{Creases, MEETING, Side, crossing};
use self::stretches::Stretch;
use crate::Vector;
use crate::beside::Surroundings;

/// A face of fewer square spacings shows no shape.
const TINY: f64 = 25.0;

/// Closed loops whose last point joins the first. The outer one is first, and runs anticlockwise about the normal.
/// No loop crosses or touches itself or another.
pub type Outline = Vec<Vec<Point>>;

/// One loop around a plane or in it.
struct Cycle {
    face: usize,
    normal: Vector,
    sides: Vec<Side>,
    /// Whether each side is an open rim.
    is_open: Vec<bool>,
    is_opening: bool,
    /// Whether it is a rectangle that stands for a ring too small to show its shape.
    is_tiny: bool,
}

/// Each face's outline, which is empty unless it is a plane. Adds the rims, and moves loose ends of creases to them.
pub(crate) fn outlines(surroundings: &Surroundings, boundary: &[bool], wireframe: &mut Wireframe) -> Vec<Outline> {
    let faces = surroundings.segmentation.faces.len();
    let (mut nodes, mut creases) = (vec![Vec::new(); faces], vec![Vec::new(); faces]);
    surroundings.segmentation.nodes.iter().for_each(|node| nodes[node.face].push(*node));
    for (number, curve) in wireframe.curves.iter().enumerate() {
        curve.faces.iter().for_each(|&face| creases[face].push(number));
    }
    let of_face = |face: usize| {
        let Some(Surface::Plane { point, normal }) = surroundings.surface(face) else { return Vec::new() };
        let rings = alpha::rings(&nodes[face], point, normal);
        let finest = nodes[face].iter().map(|node| node.spacing).fold(f64::INFINITY, f64::min);
        let own = creases[face].iter().map(|&number| &wireframe.curves[number]);
        let creases = Creases::new(&wireframe.curves, &creases[face], finest);
        let longest = rings.first().and_then(|outer| creases.longest_line(&outer.nodes, normal));
        let usual = usual_directions(own, longest, normal);
        let cycle = |ring: &alpha::Ring| {
            let (is_small, is_main) = (ring.size() < TINY, ring.island == rings[0].island);
            if is_small && !is_main {
                return None;
            }
            let is_tiny = is_small && rings.len() == 1 && !creases.touch(&ring.nodes);
            let sides: Vec<Side> = if is_tiny {
                Stretch::rectangle(&ring.nodes, normal, &usual).into_iter().map(Side::Own).collect()
            } else {
                let mut sides = creases.sides(&ring.nodes, normal, &usual);
                for side in &mut sides {
                    let Side::Own(own) = side else { continue };
                    own.move_to_rim(surroundings, normal);
                }
                sides
            };
            let is_open = rims::open_sides(&sides, ring, surroundings, boundary)?;
            Some(Cycle { face, normal, sides, is_open, is_tiny, is_opening: ring.area < 0.0 })
        };
        rings.iter().filter_map(cycle).collect()
    };
    let mut cycles: Vec<Cycle> = (0..faces).into_par_iter().flat_map_iter(of_face).collect();
    cycles.extend(cycles.iter().filter_map(|cycle| shadow::of(cycle, &cycles, surroundings)).collect::<Vec<_>>());
    cycles.sort_by_key(|cycle| cycle.face);
    meet_rims(&cycles, wireframe);

    let (mut outlines, mut rims) = (vec![Outline::new(); faces], Wireframe::default());
    for cycle in &cycles {
        let paths = cycle.paths(&wireframe.curves);
        rims::add(cycle, &paths, &mut rims);
        let mut polygon: Vec<Point> = paths.into_iter().flat_map(|path| path.points).map(Point::from).collect();
        polygon.dedup();
        polygon.truncate(polygon.len() - usize::from(polygon.len() > 1 && polygon.first() == polygon.last()));
        if polygon.len() > 2 && (area(&polygon, cycle.normal) > 0.0) != cycle.is_opening {
            outlines[cycle.face].push(polygon);
        }
    }
    add_small_openings(&cycles, &creases, &wireframe.curves, &mut outlines);
    wireframe.curves.extend(rims.curves);
    wireframe.boundary_corners.extend(rims.boundary_corners);
    let polygon = |(face, loops): (usize, &Outline)| match surroundings.surface(face) {
        Some(Surface::Plane { point, normal }) => polygon(loops, &nodes[face], point, normal),
        _ => Outline::new(),
    };
    outlines.par_iter().enumerate().map(polygon).collect()
}

/// What a plane's `loops` enclose. If they enclose nothing, the polygon follows its nodes, or is their rectangle.
fn polygon(loops: &[Vec<Point>], nodes: &[Node], point: Vector, normal: Vector) -> Outline {
    let through = |ring: &[Node]| ring.iter().map(|node| node.at.into()).collect::<Vec<Point>>();
    let rings = || alpha::rings(nodes, point, normal).iter().map(|ring| through(&ring.nodes)).collect::<Outline>();
    let rectangle = || {
        let flat = |node: &Node| Node { at: node.at - normal * normal.dot(&(node.at - point)), ..*node };
        let sides = Stretch::rectangle(&nodes.iter().map(flat).collect::<Vec<_>>(), normal, &[]);
        [sides.iter().map(|side| side.nodes[0].at.into()).collect()]
    };
    let polygon = valid::polygon(loops, point, normal).or_else(|| valid::polygon(&rings(), point, normal));
    polygon.or_else(|| valid::polygon(&rectangle(), point, normal)).unwrap_or_default()
}

/// Along and across a plane's three longest straight creases and its longest `rim`: built things are mostly square.
fn usual_directions<'a>(creases: impl Iterator<Item = &'a Curve>, rim: Option<Stretch>, normal: Vector) -> Vec<Vector> {
    let lines = creases.filter(|curve| curve.shape == CurveShape::Line);
    let mut ways: Vec<Vector> = lines.map(|line| Vector::from(line.points[1]) - Vector::from(line.points[0])).collect();
    ways.sort_by(|a, b| b.norm().total_cmp(&a.norm()));
    ways.truncate(3);
    ways.extend(rim.filter(|rim| rim.length() > 8.0).map(|rim| rim.primitive.tangent(0.0)));
    let mut usual = Vec::<Vector>::new();
    for across in ways.iter().filter_map(|way| normal.cross(way).try_normalize(0.0)) {
        if usual.iter().all(|known| known.dot(&across).abs() < 0.995) {
            usual.extend([across, across.cross(&normal)]);
        }
    }
    usual
}

/// Moves each loose end of a straight crease to where the rims beside it arrive, and makes it a corner.
fn meet_rims(cycles: &[Cycle], wireframe: &mut Wireframe) {
    let (curves, mut arrivals) = (&wireframe.curves, BTreeMap::<(usize, usize), Vec<(Vector, f64)>>::new());
    let mut uses = HashMap::<_, usize>::new();
    curves.iter().flat_map(Curve::ends).for_each(|end| *uses.entry(end.map(f64::to_bits)).or_default() += 1);
    for Cycle { sides, is_open, .. } in cycles {
        for (before, after) in (0..sides.len()).map(|number| (number, (number + 1) % sides.len())) {
            let end = match (is_open[before], is_open[after]) {
                (false, true) => sides[before].crease_end(1, curves),
                (true, false) => sides[after].crease_end(0, curves),
                _ => None,
            };
            let Some((curve, point)) = end else { continue };
            let (old, reach) = (curves[curve].points[point], MEETING * sides[before].spacing());
            if uses[&old.map(f64::to_bits)] == 1 {
                let weight: f64 =
                    [before, after].iter().filter_map(|&side| sides[side].own()).map(Stretch::weight).sum();
                let meet = crossing(&sides[before], &sides[after], curves);
                let meet = meet.filter(|meet| (meet - Vector::from(old)).norm() < reach);
                arrivals.entry((curve, point)).or_default().extend(meet.map(|meet| (meet, weight)));
            }
        }
    }
    for ((curve, point), places) in arrivals {
        let curve = &mut wireframe.curves[curve];
        let old = curve.points[point];
        if curve.shape == CurveShape::Line && !places.is_empty() {
            let (start, way) =
                (Vector::from(curve.points[1 - point]), Vector::from(old) - Vector::from(curve.points[1 - point]));
            let total: f64 = places.iter().map(|place| place.1).sum();
            let mean: Vector = places.iter().map(|(place, weight)| (place - start) * (weight / total)).sum();
            curve.points[point] = (start + way * (mean.dot(&way) / way.norm_squared()).max(0.2)).into();
        }
        wireframe.corners.retain(|&corner| corner != old);
        wireframe.corners.push(curve.points[point]);
    }
}

/// A closed crease that no ring follows is an opening too small to leave a gap among the points.
fn add_small_openings(cycles: &[Cycle], creases: &[Vec<usize>], curves: &[Curve], outlines: &mut [Outline]) {
    for own in cycles.chunk_by(|a, b| a.face == b.face) {
        let (face, normal) = (own[0].face, own[0].normal);
        let is_followed = |number: usize| {
            own.iter()
                .flat_map(|cycle| &cycle.sides)
                .any(|side| matches!(side, Side::Crease { curve, .. } if *curve == number))
        };
        for &number in creases[face].iter().filter(|&&number| curves[number].closed && !is_followed(number)) {
            let mut opening = curves[number].points.clone();
            if area(&opening, normal) > 0.0 {
                opening.reverse();
            }
            if outlines[face].first().is_some_and(|outer| surrounds(outer, opening[0].into(), normal)) {
                outlines[face].push(opening);
            }
        }
    }
}

/// Positive if the polygon runs anticlockwise about the normal.
pub fn area(polygon: &[Point], normal: Vector) -> f64 {
    let way = |corner: Point| Vector::from(corner) - Vector::from(polygon[0]);
    polygon.windows(2).map(|pair| way(pair[0]).cross(&way(pair[1])).dot(&normal)).sum::<f64>() / 2.0
}

fn surrounds(polygon: &[Point], point: Vector, normal: Vector) -> bool {
    let turn = |(&from, &to): (&Point, &Point)| {
        let [from, to] = [from, to].map(|corner| Vector::from(corner) - point);
        from.cross(&to).dot(&normal).atan2(from.dot(&to))
    };
    polygon.iter().zip(polygon.iter().cycle().skip(1)).map(turn).sum::<f64>().abs() > 1.0
}

/// A side as it is drawn, from the point where it meets the last to that where it meets the next.
struct Path {
    shape: CurveShape,
    points: Vec<Vector>,
}

impl Cycle {
    fn paths(&self, curves: &[Curve]) -> Vec<Path> {
        let count = self.sides.len();
        let meetings: Vec<[Vector; 2]> = (0..count)
            .map(|next| meeting(&self.sides[(next + count - 1) % count], &self.sides[next], curves))
            .collect();
        let path = |(number, side): (usize, &Side)| {
            let ends = [meetings[number][1], meetings[(number + 1) % count][0]];
            match side {
                Side::Own(own) => rims::path(own, ends, count == 1),
                &Side::Crease { curve, mut span, .. } => {
                    let crease = &curves[curve];
                    if count == 1 && crease.closed {
                        span = [0.0, (crease.points.len() as f64).copysign(span[1] - span[0])];
                    }
                    let to_end = |end: usize| {
                        side.crease_end(end, curves).filter(|at| crease.points[at.1] == Point::from(ends[end]))
                    };
                    let [first, last] = [0, 1].map(|end| to_end(end).map_or(span[end], |at| at.1 as f64));
                    let inner = (first.min(last).floor() as i64 + 1..first.max(last).ceil() as i64).map(|point| {
                        Vector::from(crease.points[point.rem_euclid(crease.points.len() as i64) as usize])
                    });
                    let inner: Vec<Vector> = if first < last { inner.collect() } else { inner.rev().collect() };
                    let ends = if count == 1 && crease.closed { [crease.points[0].into(); 2] } else { ends };
                    Path { shape: crease.shape, points: [&[ends[0]], &inner[..], &[ends[1]]].concat() }
                }
            }
        };
        self.sides.iter().enumerate().map(path).collect()
    }
}

/// Where one side ends and the next starts. That is one point, unless both are creases that do not meet.
fn meeting(before: &Side, after: &Side, curves: &[Curve]) -> [Vector; 2] {
    let point = |(curve, point): (usize, usize)| Vector::from(curves[curve].points[point]);
    let ends = [before.crease_end(1, curves).map(point), after.crease_end(0, curves).map(point)];
    let [from, to] = [before.end(1, curves)[0], after.end(0, curves)[0]];
    let (meet, spacing) = (crossing(before, after, curves), before.spacing().max(after.spacing()));
    let is_vague = [before, after].iter().filter_map(|side| side.own()).any(|own| own.length() < 10.0);
    let is_near = |end: &Vector| is_vague || meet.is_none_or(|meet| (meet - end).norm() < 0.6 * MEETING * spacing);
    match (before, after) {
        (Side::Crease { .. }, Side::Crease { .. }) => match ends {
            [Some(a), Some(b)] => [a, b],
            _ => [ends[0].or(ends[1]).filter(is_near).or(meet).unwrap_or(from.lerp(&to, 0.5)); 2],
        },
        (Side::Crease { .. }, _) => [ends[0].filter(is_near).or(meet).unwrap_or(from); 2],
        (_, Side::Crease { .. }) => [ends[1].filter(is_near).or(meet).unwrap_or(to); 2],
        (Side::Own(before), Side::Own(after)) => {
            let [first, second] = [before, after].map(Stretch::weight);
            [meet.unwrap_or(from.lerp(&to, second / (first + second))); 2]
        }
    }
}
