//! The vertices that an isotropic mesher would give a shape, without making its triangles.
//!
//! As in a frontal mesher, points are spaced evenly along the borders of faces, and each then offers neighbours one
//! step away across the face, which stay if there is room.

use std::collections::{HashMap, VecDeque};
use std::f64::consts::{FRAC_PI_3, TAU};

use rand::RngExt;
use sfd_cloud::Random;

use super::borders::{Curve, curves, faces, is_border};
use crate::random::Draw;
use crate::shape::{Edge, Shape};
use crate::{Sample, Vector};

/// About as many vertices as ABC's meshes have.
const VERTICES: f64 = 16_000.0;
/// No two points of a face are closer than this many steps.
const ROOM: f64 = 0.75;

/// How a mesher refines around short and tightly bent curves.
#[derive(Clone, Copy)]
struct Grading {
    /// The least steps for a full turn.
    steps_a_turn: f64,
    /// The shortest step on a face, as a share of the longest.
    finest: f64,
    /// How much longer each step may be than the last, on leaving a finely meshed curve.
    growth: f64,
}

impl Grading {
    const NONE: Self = Self { steps_a_turn: 0.0, finest: 0.9, growth: 1.2 };

    fn draw(random: &mut Random) -> Self {
        if random.chance(0.45) {
            return Self::NONE;
        }
        Self {
            steps_a_turn: random.log_uniform(7.0, 40.0),
            finest: random.log_uniform(0.15, 0.5),
            growth: random.log_uniform(1.06, 1.3),
        }
    }
}

/// A point on a face that has yet to offer its neighbours.
#[derive(Clone, Copy)]
struct Seed {
    position: Vector,
    triangle: usize,
    heading: Vector,
    step: f64,
}

struct Mesher<'a> {
    shape: &'a Shape,
    faces: Vec<usize>,
    /// The longest step.
    step: f64,
    /// How far a step may stray from the lattice: 0 for one as regular as a frontal mesher's.
    jitter: f64,
    grading: Grading,
    /// Points with their faces, hashed by cell of a grid. A thin wall's far side is another face, so takes no room.
    buckets: Vec<Vec<(usize, Vector)>>,
    sample: Sample,
}

/// About 16,000 vertices; more if `count`, unless it is `usize::MAX`, asks for more than 10,000.
pub(super) fn vertices(shape: &Shape, count: usize, random: &mut Random) -> Sample {
    let scale = if count == usize::MAX { 1.0 } else { (count as f64 / 10_000.0).max(1.0) };
    let wanted = VERTICES * scale * random.random_range(0.7..1.15);
    // A shape that is nearly all border, such as a needle, would otherwise get points without end.
    let borders = shape.sides().filter(|&side| is_border(shape.edges[side])).map(|side| shape.ends(side));
    let border_length: f64 = borders.map(|[start, end]| (end - start).norm()).sum();
    let step = (1.04 * (shape.mesh.area() / wanted).sqrt()).max(border_length / wanted);
    let jitter = if random.random_bool(0.6) { 0.0 } else { random.random_range(0.05..0.25) };
    let sample = Sample { boundary: Some(Vec::new()), ..Sample::default() };
    let mut mesher = Mesher {
        shape,
        faces: faces(shape),
        step,
        jitter,
        grading: Grading::draw(random),
        buckets: vec![Vec::new(); (wanted as usize / 4).next_power_of_two()],
        sample,
    };

    let mut corners = HashMap::new();
    let mut seeds = Vec::new();
    for curve in curves(shape) {
        mesher.follow(&curve, &mut corners, &mut seeds);
    }
    // The first row follows every border. After it the fronts meet halfway, or one lattice takes the whole face.
    let first_row: Vec<Seed> = seeds.into_iter().flat_map(|seed| mesher.offer(seed, random)).collect();
    let together = if jitter > 0.0 || random.random_bool(0.3) { first_row.len().max(1) } else { 1 };
    for front in first_row.chunks(together) {
        mesher.grow(front, random);
    }
    for triangle in 0..shape.normals.len() {
        let [a, b, c] = shape.corners(triangle);
        let seed = Seed { position: (a + b + c) / 3.0, triangle, heading: (b - a).normalize(), step };
        if mesher.place(seed) {
            mesher.grow(&[seed], random);
        }
    }
    mesher.sample
}

impl Mesher<'_> {
    /// Spaces points along a border. `corners` has the row of each vertex at which curves end.
    fn follow(&mut self, curve: &Curve, corners: &mut HashMap<u32, usize>, seeds: &mut Vec<Seed>) {
        let shape = self.shape;
        let path: Vec<Vector> =
            curve.vertices.iter().map(|&vertex| shape.mesh.vertices[vertex as usize].into()).collect();
        let pieces: Vec<Vector> = path.windows(2).map(|ends| ends[1] - ends[0]).collect();
        let length: f64 = pieces.iter().map(Vector::norm).sum();
        let turns = pieces.windows(2).map(|pair| pair[0].angle(&pair[1])).sum::<f64>() / TAU;
        let fine = (self.grading.steps_a_turn * turns.max(0.15)).min(length / (self.grading.finest * self.step));
        let steps = (length / self.step).max(fine).max(4.0 * turns).ceil().max(1.0) as usize;
        let step = length / steps as f64;

        let (mut piece, mut passed) = (0, 0.0);
        for index in 0..=steps {
            let distance = step * index as f64;
            while piece + 1 < pieces.len() && passed + pieces[piece].norm() < distance {
                (piece, passed) = (piece + 1, passed + pieces[piece].norm());
            }
            let heading = pieces[piece].try_normalize(0.0).unwrap_or_default();
            let (position, side) = (path[piece] + heading * (distance - passed), curve.sides[piece]);
            let row = match index {
                0 => *corners.entry(curve.vertices[0]).or_insert_with(|| self.push(position)),
                _ if index < steps => self.push(position),
                _ => *corners.entry(curve.vertices[pieces.len()]).or_insert_with(|| self.push(position)),
            };
            self.sample.sharp[row] |= shape.edges[side] == Edge::Crease;
            self.sample.boundary.get_or_insert_default()[row] |= shape.edges[side] == Edge::Rim;
            for triangle in
                [Some(side), shape.twins[side].map(|twin| twin as usize)].into_iter().flatten().map(|side| side / 3)
            {
                self.occupy(triangle, position);
                seeds.push(Seed { position, triangle, heading, step: step.max(self.grading.finest * self.step) });
            }
        }
    }

    fn grow(&mut self, front: &[Seed], random: &mut Random) {
        let mut queue = VecDeque::from(front.to_vec());
        while let Some(seed) = queue.pop_front() {
            queue.extend(self.offer(seed, random));
        }
    }

    /// Places those of a point's lattice neighbours that there is room for. The sixth is where it came from.
    fn offer(&mut self, seed: Seed, random: &mut Random) -> Vec<Seed> {
        let across = self.shape.normals[seed.triangle].cross(&seed.heading);
        let step = (seed.step * self.grading.growth).min(self.step);
        let neighbour = |sixths: f64| {
            let [turn, stretch] = [(); 2].map(|()| self.jitter * random.random_range(-1.0..1.0));
            let (sin, cos) = (sixths * FRAC_PI_3 + 2.0 * turn).sin_cos();
            let start = Seed { heading: seed.heading * cos + across * sin, step, ..seed };
            self.walk(start, step * (1.0 + stretch - self.jitter / 3.0)).filter(|&seed| self.place(seed))
        };
        [0.0, 1.0, -1.0, 2.0, -2.0].into_iter().filter_map(neighbour).collect()
    }

    /// Goes straight ahead over the surface, unless a border is in the way.
    fn walk(&self, mut seed: Seed, mut distance: f64) -> Option<Seed> {
        let shape = self.shape;
        let inward = |side: usize| {
            let [start, end] = shape.ends(side);
            (start, shape.normals[side / 3].cross(&(end - start)))
        };
        for _ in 0..100 {
            let exits = (3 * seed.triangle..3 * seed.triangle + 3).filter_map(|side| {
                let (start, inward) = inward(side);
                let closing = -seed.heading.dot(&inward);
                (closing > 0.0).then(|| (side, ((seed.position - start).dot(&inward) / closing).max(0.0)))
            });
            let (side, reach) = exits.min_by(|a, b| a.1.total_cmp(&b.1))?;
            seed.position += seed.heading * reach.min(distance);
            if reach >= distance {
                return Some(seed);
            }
            let twin = shape.twins[side].filter(|_| !is_border(shape.edges[side]))? as usize;
            let (from, onto) = (inward(side).1.try_normalize(0.0)?, inward(twin).1.try_normalize(0.0)?);
            seed.heading -= (from + onto) * seed.heading.dot(&from);
            (seed.triangle, distance) = (twin / 3, distance - reach);
        }
        None
    }

    fn place(&mut self, seed: Seed) -> bool {
        let (face, room) = (self.faces[seed.triangle], ROOM * seed.step);
        let crowds = |cell: [i32; 3]| {
            let near =
                |(own, other): &(usize, Vector)| *own == face && (other - seed.position).norm_squared() < room * room;
            self.buckets[self.bucket(cell)].iter().any(near)
        };
        let [low, high] = [-room, room].map(|shift| self.cell(seed.position.add_scalar(shift)));
        let crowded = crowds(self.cell(seed.position))
            || (low[0]..=high[0]).any(|x| (low[1]..=high[1]).any(|y| (low[2]..=high[2]).any(|z| crowds([x, y, z]))));
        if !crowded {
            self.push(seed.position);
            self.occupy(seed.triangle, seed.position);
        }
        !crowded
    }

    fn cell(&self, position: Vector) -> [i32; 3] {
        position.map(|coordinate| (coordinate / (4.0 * ROOM * self.step)).floor() as i32).into()
    }

    fn bucket(&self, cell: [i32; 3]) -> usize {
        let hash = cell.iter().fold(0u64, |hash, &place| (hash ^ place as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        (hash >> 32) as usize & (self.buckets.len() - 1)
    }

    fn occupy(&mut self, triangle: usize, position: Vector) {
        let bucket = self.bucket(self.cell(position));
        self.buckets[bucket].push((self.faces[triangle], position));
    }

    /// Adds a plain point, and gives its row.
    fn push(&mut self, position: Vector) -> usize {
        self.sample.points.push(position.into());
        self.sample.sharp.push(false);
        self.sample.boundary.get_or_insert_default().push(false);
        self.sample.points.len() - 1
    }
}
