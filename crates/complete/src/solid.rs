//! The whole object on a lattice: what the prior takes for inside, held to what was seen.

use rayon::prelude::*;
use sfd_cloud::Mesh;

use crate::symmetry::{Frame, mirrored};
use crate::{Evidence, Grid, Observation, Surfel, Vector, creases, pieces, prior, skin};

/// Of the lattice, in unit lengths.
const STEP: f64 = 1.0 / 150.0;
/// Depths are first asked for on a lattice this coarse, and then on the fine one only near the surface.
const COARSE: f64 = 2.0 * STEP;
/// A layer of nodes lies this high over the floor, so that the thin bottom of a bowl has some.
const LOWEST: f64 = 0.1 * STEP;
/// The depth inside the object that 1 of the prior's odds stands for.
const SOFTNESS: f32 = 0.003;
/// A mirror image this near to the seen surface adds nothing to it.
const KNOWN: f64 = 0.03;
/// The cost of a joint through a node that was seen through. One that is nearly inside costs 1.
const FREE_COST: u8 = 120;

/// A closed shape in unit space.
pub struct Solid {
    frame: Frame,
    /// Positive inside, and near the surface about the distance from it. In the object's coordinates.
    field: Grid<f32>,
}

impl Solid {
    /// The object that the evidence makes likely.
    pub fn new(evidence: &Evidence) -> Self {
        let Evidence { observation, frame, bounds, .. } = evidence;
        let room = |at: Vector| observation.sight.room(frame.unit(at)) as f32;
        let depths = |grid: &Grid<f32>, nodes: &[usize]| {
            let ask = |nodes: &[usize]| {
                let mut rows = Vec::with_capacity(nodes.len() * Evidence::WIDTH);
                nodes.iter().for_each(|&node| evidence.describe(frame.unit(grid.place(node)), &mut rows));
                prior::odds(rows)
            };
            nodes.par_chunks(256).flat_map_iter(ask).map(|odds| SOFTNESS * odds.clamp(-4.0, 4.0)).collect()
        };
        let coarse = Grid::over(*bounds, COARSE, room);
        let coarse = asked(&coarse, |node| (coarse.values[node] < -COARSE as f32).then_some(-4.0 * SOFTNESS), depths);
        let [mut low, high] = *bounds;
        if observation.floor.is_some() {
            low.z += (LOWEST - observation.sight.height(frame.unit(low))).rem_euclid(STEP);
        }
        let room = Grid::over([low, high], STEP, room);
        let rough = refined(&coarse, &room, 2.0 * SOFTNESS, depths);
        let smooth = rough.with(|node| [rough.values[node]]).blurred(0.7 * STEP);
        let revolution = Some(&evidence.revolution).filter(|revolution| revolution.is_shown());
        let depths = room.with(|node| {
            let (at, own) = (room.place(node), smooth.values[node][0]);
            // The prior knows the near half of a turned body best. What stands clear of it, as legs do, is not turned.
            match revolution.map(|revolution| (revolution.room(at) + 0.2 * STEP as f32, revolution.opposite(at))) {
                Some((turned, opposite)) if turned > -KNOWN as f32 => own.max(smooth.each_at(opposite)[0]).min(turned),
                _ => own,
            }
        });

        // The prior is unsure just where a thin part's image is, and so would leave it out.
        let seen = || observation.sight.surfels().map(|surfel| frame.own_surfel(surfel));
        let images =
            frame.shown().skip(1).flat_map(|set| seen().map(move |surfel| surfel.map(|way| mirrored(way, set))));
        let images = images.chain(revolution.into_iter().flat_map(|all| seen().flat_map(|surfel| all.images(surfel))));
        let is_missing = |&Surfel { at, normal }: &Surfel| {
            let within = at - normal * STEP;
            room.at(within) > 0.3 * STEP as f32
                && depths.at(within) < 0.0
                && (evidence.surroundings.nearest(at).at - at).norm() > KNOWN
        };
        Self::held_to(observation, *frame, &room, &depths, images.filter(is_missing))
    }

    /// What has negative `distances`, within a `reach` of the centre and outside the space that was seen through.
    /// It is `None` if nothing has.
    pub fn of_distances(evidence: &Evidence, reach: f64, distances: impl Fn(&[Vector]) -> Vec<f32>) -> Option<Self> {
        let Evidence { observation, frame, .. } = evidence;
        let room = |at: Vector| observation.sight.room(frame.unit(at)) as f32;
        let depths = |grid: &Grid<f32>, nodes: &[usize]| {
            let places = Vec::from_iter(nodes.iter().map(|&node| frame.unit(grid.place(node))));
            distances(&places).into_iter().map(|distance| -distance).collect()
        };
        let (middle, step) = (frame.own(Vector::zeros()), 2.0 * COARSE);
        let coarse = Grid::over([middle.add_scalar(-reach), middle.add_scalar(reach)], step, room);
        let is_open = |node: usize| coarse.values[node] > -step as f32 && (coarse.place(node) - middle).norm() < reach;
        let coarse = asked(&coarse, |node| (!is_open(node)).then_some(-step as f32), depths);

        let inside = (0..coarse.values.len()).filter(|&node| coarse.values[node] > 0.0).map(|node| coarse.place(node));
        let (first, seen) = (inside.clone().next()?, observation.sight.surfels().map(|surfel| frame.own(surfel.at)));
        let [low, high] = inside.chain(seen).fold([first; 2], |[low, high], at| [low.inf(&at), high.sup(&at)]);
        let room = Grid::over([low.add_scalar(-2.0 * step), high.add_scalar(2.0 * step)], STEP, room);
        Some(Self::held_to(observation, *frame, &room, &refined(&coarse, &room, COARSE as f32, depths), [].into_iter()))
    }

    /// What has `depths` and `room`, with a skin under the seen surface and its `images`; over the floor, and in one piece.
    fn held_to(
        Observation { sight, .. }: &Observation,
        frame: Frame,
        room: &Grid<f32>,
        depths: &Grid<f32>,
        images: impl Iterator<Item = Surfel>,
    ) -> Self {
        let lifted = |Surfel { at, normal }| {
            let lift = (2.0 * LOWEST - sight.height(frame.unit(at))).max(0.0);
            Surfel { at: at + Vector::z() * lift, normal }
        };
        let surfels = Vec::from_iter(sight.surfels().map(|surfel| frame.own_surfel(surfel)).chain(images).map(lifted));
        let (skin, skin_nodes) = skin::under(&surfels, sight.pixel, room);
        let height = |node: usize| sight.height(frame.unit(room.place(node)));
        let mut field = room.with(|node| {
            let [least, most] = skin.values[node];
            let depth = room.values[node].min(depths.values[node]).max(least).min(most).min(height(node) as f32);
            if room.is_outermost(node) { depth.min(-0.5 * STEP as f32) } else { depth }
        });
        let costs = room.with(|node| match room.values[node] {
            _ if room.is_outermost(node) || height(node) < STEP => 0,
            free if free < -0.5 * STEP as f32 => FREE_COST,
            _ => (1.0 - 2.0 * depths.values[node] / SOFTNESS).clamp(1.0, 20.0) as u8,
        });
        pieces::join(&mut field, &skin_nodes, &costs.values);
        Self { frame, field }
    }

    /// Its surface in the view's coordinates: closed, manifold, and wound anticlockwise from outside.
    pub fn mesh(&self, observation: &Observation) -> Mesh {
        let mut mesh = self.field.isosurface();
        mesh.vertices.iter_mut().for_each(|vertex| *vertex = self.frame.unit((*vertex).into()).into());
        let [x, y, z] = self.frame.axes;
        if x.cross(&y).dot(&z) < 0.0 {
            mesh.triangles.iter_mut().for_each(|triangle| triangle.reverse());
        }
        let mut mesh = creases::sharpened(&mesh, observation).unwrap_or(mesh);
        mesh.vertices.iter_mut().for_each(|vertex| *vertex = observation.to_view((*vertex).into()));
        mesh
    }
}

/// The `coarse` depths on the lattice of `room`. They are asked for again where they are `near` 0, and there is room.
fn refined(
    coarse: &Grid<f32>,
    room: &Grid<f32>,
    near: f32,
    ask: impl Fn(&Grid<f32>, &[usize]) -> Vec<f32>,
) -> Grid<f32> {
    let known = |node| match room.values[node] {
        free if free < -1.5 * STEP as f32 => Some(-near),
        _ => Some(coarse.at(room.place(node))).filter(|depth| depth.abs() > near),
    };
    asked(room, known, ask)
}

/// The `known` values, and at the other nodes those that are asked for.
fn asked(
    grid: &Grid<f32>,
    known: impl Fn(usize) -> Option<f32> + Sync + Send,
    ask: impl Fn(&Grid<f32>, &[usize]) -> Vec<f32>,
) -> Grid<f32> {
    let mut all = grid.with(|node| known(node).unwrap_or(f32::NAN));
    let unknown: Vec<usize> = (0..all.values.len()).filter(|&node| all.values[node].is_nan()).collect();
    unknown.iter().zip(ask(grid, &unknown)).for_each(|(&node, answer)| all.values[node] = answer);
    all
}
