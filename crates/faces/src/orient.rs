//! Which side of each patch is outside the material.

use sfd_cloud::{Groups, KdTree, Point};

use crate::contacts::Contact;
use crate::fit::subsample;
use crate::graph::{Graph, LINKS};
use crate::patches::Patches;
use crate::{Surface, Vector};

/// What tells the outside of the material. Without either, a closed surface is a solid, and a height field faces up.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outside<'a> {
    /// One a row, pointing outwards. Those of zero length, or that are not finite, say nothing.
    pub normals: Option<&'a [Point]>,
    /// A place outside the material from which the surface was seen. It overrules the normals.
    pub viewpoint: Option<Point>,
}

/// For each patch: 1 if its surface's normal points outwards, -1 if inwards, and 0 if nothing tells.
pub(crate) fn sides(graph: &Graph, patches: &Patches, contacts: &[Contact], outside: &Outside) -> Vec<f64> {
    let direct = direct_sides(graph, patches, outside);
    // Patch `p` has the two sides `2p` and `2p + 1`, and sides that face the same air are united.
    let mut groups = Groups::new(2 * patches.all.len());
    for contact in contacts {
        let ([a, b], agreement) = (contact.patches.map(|patch| 2 * patch), agreement(graph, patches, contact));
        let is_known = groups.of(a) == groups.of(b) || groups.of(a) == groups.of(b + 1);
        if agreement.abs() > 0.4 && contact.pairs.len() >= 6 && !is_known {
            groups.unite(a, b + usize::from(agreement < 0.0));
            groups.unite(a + 1, b + usize::from(agreement > 0.0));
        }
    }
    let shell = |patch: usize| {
        let [front, back] = [0, 1].map(|side| groups.of(2 * patch + side));
        (front.min(back), if front < back { 1.0 } else { -1.0 })
    };
    let shells: Vec<(usize, f64)> = (0..patches.all.len()).map(shell).collect();
    let mut tallies = vec![Tally::default(); 2 * shells.len()];
    for (node, patch) in (0..graph.len()).filter_map(|node| Some((node, patches.of(node)?))) {
        let (shell, sign) = shells[patch];
        // Neighbours in another patch, such as a thin wall's other side, take none of this one's area.
        let share = (1 + graph.links(node).filter(|&other| patches.of(other) == Some(patch)).count()) as f64;
        let area = graph.spacing[node].powi(2) / share;
        let normal = patches.surface(patch).normal(graph.points[node]) * sign;
        let is_foreign = |other: usize| patches.of(other).is_none_or(|other| shells[other].0 != shell);
        tallies[shell].seams += f64::from(graph.links(node).take(6).any(is_foreign));
        tallies[shell].add(graph, node, normal, area, outside.viewpoint);
        tallies[shell].direct += direct[patch] * sign;
    }
    let side =
        |(&(shell, sign), own): (&(usize, f64), f64)| if own == 0.0 { sign * tallies[shell].side() } else { own };
    shells.iter().zip(direct).map(side).collect()
}

/// The sides that patches show by themselves: to the viewpoint, by the given normals, or to the sky.
fn direct_sides(graph: &Graph, patches: &Patches, outside: &Outside) -> Vec<f64> {
    let nodes: Vec<usize> = (0..graph.len()).filter(|&node| patches.of(node).is_some()).collect();
    let normal = |node: usize| patches.surface(patches.labels[node] as usize).normal(graph.points[node]);
    // A patch takes the side that most of its nodes vote for. Each votes for a direction that leaves it.
    let elect = |ways: &[Vector], quorum: f64| {
        let mut votes = vec![(0.0, 0.0); patches.all.len()];
        for (&node, way) in nodes.iter().zip(ways) {
            let (cosine, votes) = (normal(node).dot(way), &mut votes[patches.labels[node] as usize]);
            *votes = (votes.0 + if cosine.abs() > 0.05 { cosine.signum() } else { 0.0 }, votes.1 + 1.0);
        }
        votes
            .into_iter()
            .map(|(sum, count): (f64, f64)| if sum.abs() > quorum * count { sum.signum() } else { 0.0 })
            .collect()
    };
    // The way to an eye from each node that it sees squarely, and that no other hides in its `image`.
    let seen = |way: &(dyn Fn(Vector) -> Vector + Sync), image: &dyn Fn(Vector) -> Vector| {
        let tree = KdTree::new(&nodes.iter().map(|&node| image(graph.points[node]).into()).collect::<Vec<Point>>());
        tree.map_neighbours(LINKS / 2, |own, near| {
            let (at, normal) = (graph.points[nodes[own]], normal(nodes[own]));
            let (way, slack) = (way(at), graph.spacing[nodes[own]]);
            let hides = |&other: &u32| {
                normal.dot(&(graph.points[nodes[other as usize]] - at)) * normal.dot(&way).signum() > slack
            };
            if normal.dot(&way).abs() < 0.2 || near.iter().any(hides) { Vector::zeros() } else { way }
        })
    };
    // A scene is open to the sky if that sees most of it. A solid hides half of itself, and a wall is not seen.
    let sky = || {
        let is_most = |count: usize| 10 * count > 7 * nodes.len();
        let up: Vec<Vector> = nodes.iter().map(|&node| Vector::z() * f64::from(normal(node).z.abs() > 0.2)).collect();
        let count = |ways: &[Vector]| ways.iter().filter(|way| way.z > 0.0).count();
        let is_open = is_most(count(&up)) && is_most(count(&seen(&|_| Vector::z(), &|at| at.xy().push(0.0))));
        elect(if is_open { &up } else { &[] }, 0.5)
    };
    if let Some(eye) = outside.viewpoint.map(Vector::from) {
        let way = |at: Vector| (eye - at).try_normalize(0.0).unwrap_or_default();
        let (own, sky): (Vec<f64>, Vec<f64>) = (elect(&seen(&way, &way), 0.75), sky());
        let is_above = own.iter().zip(&sky).map(|(own, sky)| own * sky).sum::<f64>() > 0.0;
        own.into_iter().zip(sky).map(|(own, sky)| if is_above && sky != 0.0 { sky } else { own }).collect()
    } else if graph.outward.iter().any(|way| *way != Vector::zeros()) {
        elect(&nodes.iter().map(|&node| graph.outward[node]).collect::<Vec<_>>(), 0.5)
    } else if is_depth_image(graph) {
        elect(&nodes.iter().map(|&node| -graph.points[node].normalize()).collect::<Vec<_>>(), 0.5)
    } else {
        sky()
    }
}

/// Whether the nodes lie in the pixel columns of a camera at the origin that looks along z. Its z is not up.
fn is_depth_image(graph: &Graph) -> bool {
    let distinct = |value: fn(&Vector) -> f64| {
        let mut values: Vec<f64> = graph.points.iter().map(value).collect();
        values.sort_unstable_by(f64::total_cmp);
        let same = 0.1 * (values[values.len() * 9 / 10] - values[values.len() / 10]) / values.len() as f64;
        values.array_windows().filter(|[a, b]| b - a > same).count()
    };
    graph.points.iter().all(|at| at.z > 0.0) && 4 * distinct(|at| at.x / at.z) < distinct(|at| at.x)
}

/// From 1 if the two surfaces' normals point to the same side all along a border, to -1 if they never do.
fn agreement(graph: &Graph, patches: &Patches, contact: &Contact) -> f64 {
    let [a, b] = contact.patches.map(|patch| patches.surface(patch));
    let pairs = subsample(&contact.pairs, 64).into_iter();
    let feet =
        pairs.map(|[own, other]| (a.project(graph.points[own]), b.project(graph.points[other]), graph.spacing[own]));
    // Noise puts the nodes nearest to a crease on either side of it, so votes count by their size.
    let balance = |votes: Vec<f64>| votes.iter().sum::<f64>() / votes.iter().map(|vote| vote.abs()).sum::<f64>();
    if contact.is_smooth() {
        return balance(feet.map(|(own, other, _)| a.normal(own).dot(&b.normal(other))).collect());
    }
    // At a crease each face lies behind the other, or each in front. Faces that do not meet say nothing.
    let meeting =
        feet.clone().filter(|&(own, _, spacing)| (Surface::intersection(&[a, b], own) - own).norm() < 4.0 * spacing);
    let (from_a, from_b): (Vec<f64>, Vec<f64>) =
        meeting.map(|(own, other, _)| (a.distance(other), b.distance(own))).unzip();
    if 2 * from_a.len() < feet.count() || contact.turn < 0.1 { 0.0 } else { balance(from_a) * balance(from_b) }
}

/// Sums over a shell of patches whose normals agree.
#[derive(Clone, Copy, Default)]
struct Tally {
    origin: Option<Vector>,
    nodes: f64,
    rims: f64,
    /// The nodes that touch another shell, or points on no face.
    seams: f64,
    area: f64,
    /// Of the normals by area, which a closed surface's cancel in.
    flux: Vector,
    volume: f64,
    /// The votes of the nodes whose patches show their side by themselves.
    direct: f64,
    /// The solid angle from the viewpoint, and its size regardless of sign.
    seen: [f64; 2],
    /// The same with the nearer nodes counting for more, since they hide the others.
    nearest: f64,
}

impl Tally {
    fn add(&mut self, graph: &Graph, node: usize, normal: Vector, area: f64, viewpoint: Option<Point>) {
        let at = graph.points[node];
        self.nodes += 1.0;
        self.rims += f64::from(graph.boundary[node]);
        self.area += area;
        self.flux += normal * area;
        self.volume += normal.dot(&(at - *self.origin.get_or_insert(at))) * area;
        if let Some(ray) = viewpoint.map(|viewpoint| Vector::from(viewpoint) - at) {
            let distance = ray.norm().max(graph.spacing[node]);
            let angle = area * normal.dot(&ray) / distance.powi(3);
            self.seen = [self.seen[0] + angle, self.seen[1] + angle.abs()];
            self.nearest += angle / distance.powi(2);
        }
    }

    fn side(&self) -> f64 {
        // The root of the nodes is the shell's width, in spacings.
        let is_whole = self.rims < 0.1 * self.nodes.sqrt() && self.seams < 0.05 * self.nodes;
        let is_closed = is_whole && self.flux.norm() < 0.08 * self.area && self.nodes > 100.0;
        let is_enclosed = self.seen[0].abs() > 0.5 * self.seen[1];
        if self.direct.abs() > 0.1 * self.nodes {
            self.direct.signum()
        } else if self.seen[1] > 0.0 && (is_enclosed || !is_closed) {
            self.nearest.signum()
        } else if is_closed {
            self.volume.signum()
        } else {
            0.0
        }
    }
}
