//! What lies around each place, on a coarse lattice in the object's coordinates.

use crate::symmetry::{Frame, Support, mirrored};
use crate::{Grid, Sight, Surfel, Vector};

/// Of the lattice, in unit lengths.
const STEP: f64 = 1.0 / 52.0;
/// The lengths over which things are averaged.
const BLURS: [f64; 2] = [0.025, 0.08];
/// For each of six ways and two hulls, a length and a slope; and five densities at each blur.
pub(crate) const CHANNELS: usize = 6 * 2 * 2 + 5 * BLURS.len();

pub(crate) struct Surroundings {
    /// In the object's coordinates.
    surfels: Vec<Surfel>,
    nearest: Grid<u32>,
    pub channels: Grid<[f32; CHANNELS]>,
}

impl Surroundings {
    pub fn new(sight: &Sight, frame: &Frame, surfels: Vec<Surfel>, bounds: [Vector; 2]) -> Self {
        // With a node on each mirror plane, nodes are each other's images.
        let bounds = [bounds[0].map(|x| (x / STEP).floor() * STEP), bounds[1]];
        let nearest = nearest(&surfels, bounds);
        let gap = |at: Vector| {
            let surfel = surfels[nearest.values[nearest.node(at)] as usize];
            ((surfel.at - at).norm_squared(), surfel.normal)
        };
        let under = |sets: &[usize], node: usize| {
            let at = nearest.place(node);
            let least = |least: f64, &set| {
                if least < -STEP { least } else { least.min(sight.shadow(frame.unit(mirrored(at, set)))) }
            };
            let hidden = sets.iter().fold(1.0, least);
            let gaps = sets.iter().map(|&set| (set, gap(mirrored(at, set))));
            let (set, (gap, normal)) = gaps.min_by(|a, b| a.1.0.total_cmp(&b.1.0)).expect("the empty set is one");
            let (height, closeness) = (sight.height(frame.unit(at)), (2.0 - gap.sqrt() / STEP).clamp(0.0, 1.0));
            let normal = if height < STEP { Vector::z() } else { mirrored(normal, set) * closeness };
            Node {
                hidden: (hidden.min(height) / STEP + 0.5).clamp(0.0, 1.0) as f32,
                closeness: closeness as f32,
                normal,
            }
        };
        // The hull is the space that may hold the object: as seen, and with what the trusted mirrors rule out.
        let hulls = [vec![0], frame.trusted().collect()].map(|sets| nearest.with(|node| under(&sets, node)));
        let runs: Vec<_> = hulls.iter().flat_map(|hull| (0..6).map(|way| runs(hull, way))).collect();

        let densities = nearest.with(|node| {
            let (own, both) = (hulls[0].values[node], hulls[1].values[node]);
            let [first, second] = [1, 2].map(|set| {
                let Surfel { at, normal } = surfels[nearest.values[node] as usize];
                let image =
                    || Surfel { at: frame.unit(mirrored(at, set)), normal: frame.unit_way(mirrored(normal, set)) };
                if own.closeness > 0.0 { Support::of_one(sight, image(), 0.01) } else { Support::default() }
            });
            let vote = |Support { matched, refuted }| 3.0 * own.closeness * (matched - 2.0 * refuted) as f32;
            [own.hidden, both.hidden, 2.0 * both.closeness, vote(first), vote(second)]
        });
        let blurred = BLURS.map(|length| densities.blurred(length));
        let channels = nearest.with(|node| {
            let mut values =
                runs.iter().flat_map(|runs| runs.values[node]).chain(blurred.iter().flat_map(|b| b.values[node]));
            std::array::from_fn(|_| values.next().expect("there are so many"))
        });
        Self { surfels, nearest, channels }
    }

    /// About the nearest piece of the seen surface.
    pub fn nearest(&self, at: Vector) -> Surfel {
        self.surfels[self.nearest.values[self.nearest.node(at)] as usize]
    }
}

#[derive(Clone, Copy)]
struct Node {
    /// From 0 outside the hull to 1 inside.
    hidden: f32,
    /// From 1 on the surface to 0 away from it.
    closeness: f32,
    /// Of the surface or the floor, if that is close.
    normal: Vector,
}

/// How far one can go one way within the hull, and how squarely one then leaves through a seen surface or the floor.
fn runs(hull: &Grid<Node>, way: usize) -> Grid<[f32; 2]> {
    let sign = if way.is_multiple_of(2) { -1.0 } else { 1.0 };
    let mut runs = hull.with(|node| [hull.values[node].hidden, 0.0]);
    runs.sweep(way, |runs, node, before| {
        let (Node { hidden, normal, .. }, [length, slope]) = (hull.values[node], runs.values[before]);
        let through = hidden * hull.values[before].hidden;
        let own = sign * normal[way / 2] as f32;
        runs.values[node] = [hidden * (length + STEP as f32), through * slope + (1.0 - through) * own];
    });
    runs.values.iter_mut().for_each(|[length, _]| *length /= *length + 0.1);
    runs
}

/// Each node's nearest surfel, or one that is nearly so.
fn nearest(surfels: &[Surfel], bounds: [Vector; 2]) -> Grid<u32> {
    let mut nearest = Grid::over(bounds, STEP, |at| (0, at, (surfels[0].at - at).norm_squared()));
    let offer = |(best, at, least): &mut (u32, Vector, f64), other: u32| {
        let squared = (surfels[other as usize].at - *at).norm_squared();
        if squared < *least {
            (*best, *least) = (other, squared);
        }
    };
    for (surfel, number) in surfels.iter().zip(0..) {
        let node = nearest.node(surfel.at);
        offer(&mut nearest.values[node], number);
    }
    for way in 0..6 {
        nearest.sweep(way, |Grid { values, .. }, node, before| {
            let other = values[before].0;
            offer(&mut values[node], other);
        });
    }
    nearest.with(|node| nearest.values[node].0)
}
