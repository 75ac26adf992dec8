//! Growing patches from seeds, the flattest first.

use rayon::prelude::*;
use sfd_cloud::{KdTree, Point};

use crate::Surface;
use crate::fit::{EXACT, Fit, Sample, size, subsample, tolerance};
use crate::graph::{Graph, LINKS, Neighbourhood, neighbourhoods};
use crate::patches::{FEWEST, FREE, Patches};
use crate::probe::{flattest_plane, own_layer};
use crate::tolerance::{DEVIATIONS, Source};

/// A patch of more nodes than this grows no further from those on a crease. A narrow face has no others.
const WIDE: usize = 185;

struct Grower<'a> {
    graph: &'a Graph,
    patches: &'a mut Patches,
    /// A free node's neighbourhood among the free nodes alone, which other faces no longer disturb.
    near: &'a [Neighbourhood],
    /// The last search that reached each node.
    reached: Vec<u32>,
    search: u32,
}

/// Proposes patches among the nodes that no patch explains. The first are the wide ones, from plain seeds.
pub(crate) fn propose(graph: &Graph, patches: &mut Patches) {
    if patches.all.is_empty() {
        let mut grower = Grower::new(graph, patches, &graph.near);
        let seeds = grower.seeds().into_iter().filter(|&node| grower.is_plain(node) && !graph.sharp[node]).collect();
        grower.grow_all(seeds, 2 * LINKS);
        if !patches.all.is_empty() {
            return;
        }
    }
    let is_free = |node: &usize| patches.labels[*node] == FREE && graph.tolerance[*node].noise > 0.0;
    let free: Vec<usize> = (0..graph.len()).filter(is_free).collect();
    let tree = KdTree::new(&free.iter().map(|&node| graph.points[node].into()).collect::<Vec<Point>>());
    let node_at = |place: u32| free[tree.rows()[place as usize] as usize] as u32;
    let mut near = graph.near.clone();
    for (own, place) in neighbourhoods(&tree, &graph.outward, node_at).into_iter().zip(0..) {
        near[node_at(place) as usize] = own;
    }
    let mut grower = Grower::new(graph, patches, &near);
    grower.grow_all(grower.seeds(), LINKS / 2);
}

impl<'a> Grower<'a> {
    fn new(graph: &'a Graph, patches: &'a mut Patches, near: &'a [Neighbourhood]) -> Self {
        Self { graph, patches, near, reached: vec![0; graph.len()], search: 0 }
    }

    fn is_free(&self, node: usize) -> bool {
        self.patches.labels[node] == FREE && self.graph.tolerance[node].noise > 0.0
    }

    /// Whether its neighbourhood is thin enough for its normal to mean something.
    fn is_plain(&self, node: usize) -> bool {
        self.near[node].thickness < 1.2 * self.graph.tolerance[node].noise + 0.08 * self.graph.spacing[node]
    }

    /// The free nodes, those in the flattest surroundings first.
    fn seeds(&self) -> Vec<usize> {
        let graph = self.graph;
        let own = |node: usize| (self.near[node].thickness / graph.tolerance[node].noise).min(50.0);
        let blurred = |values: Vec<f64>| self.near.par_iter().map(|near| near.mean(&values)).collect::<Vec<_>>();
        let bend = blurred(blurred((0..graph.len()).map(own).collect()));
        let mut seeds: Vec<_> = graph.shuffled.iter().map(|&node| node as usize).filter(|&n| self.is_free(n)).collect();
        // In whole steps, so that rounding does not decide among exact planes.
        seeds.sort_by_cached_key(|&node| (40.0 * bend[node]) as u32);
        seeds
    }

    fn grow_all(&mut self, seeds: Vec<usize>, fewest: usize) {
        let mut tried = vec![false; self.graph.len()];
        for seed in seeds {
            if tried[seed] || !self.is_free(seed) {
                continue;
            }
            let (fit, members) = self.grow(seed);
            // Few points are seldom in one plane by accident.
            let is_exact = fit.is_some_and(|fit| fit.is_exact()) && fewest < LINKS;
            let gained = members.iter().filter(|&&node| self.is_free(node as usize)).count();
            match fit.filter(|_| gained >= if is_exact { FEWEST } else { fewest }) {
                Some(fit) => self.patches.push(self.graph, fit, &members),
                None => members.iter().for_each(|&node| tried[node as usize] = true),
            }
        }
    }

    /// Takes the nodes that fit and fits those, by turns, until no kind of surface gains more.
    fn grow(&mut self, seed: usize) -> (Option<Fit>, Vec<u32>) {
        let mut members: Vec<u32> = [seed as u32].into_iter().chain(self.free_links(seed)).collect();
        members.dedup();
        members.retain(|&other| !self.graph.are_opposed(seed, other as usize));
        let mut known = self.surfaces_beside(&members);
        let Some(mut fit) = self.first_fit(&members, &known) else {
            return (None, members[..members.len().min(4)].to_vec());
        };
        let (mut chosen_at, mut most_misfit) = (members.len(), 1.0);
        for step in 0..24 {
            let next = self.flood(&Fit { misfit: fit.misfit.min(most_misfit), ..fit }, &members);
            if next.len() < FEWEST {
                return (None, next);
            }
            let has_stalled = step > 0 && next.len() < members.len() + members.len() / 30 + 1;
            members = next;
            let (samples, kind) = (self.samples(&members), fit.surface.kind());
            let is_due =
                if has_stalled { members.len() > chosen_at + chosen_at / 10 } else { members.len() > 4 * chosen_at };
            let before = fit.misfit;
            most_misfit = tolerance(&samples).most_misfit(size(&samples));
            fit = Fit::refined(fit.surface, &samples, 3);
            if is_due && !fit.is_exact() {
                known.insert(0, fit.surface);
                (fit, chosen_at) = (Fit::best(&samples, &known, self.graph.kinds, 0.0), members.len());
                known.remove(0);
            }
            if has_stalled && fit.surface.kind() == kind && fit.misfit > 0.8 * before - EXACT {
                break;
            }
        }
        (Some(fit), members)
    }

    /// A surface through all of a seed's neighbourhood, or through its side of a thin wall, or a plane through much of it.
    fn first_fit(&self, members: &[u32], known: &[Surface]) -> Option<Fit> {
        if members.len() < FEWEST {
            return None;
        }
        let (seed, tolerance) = (members[0] as usize, self.graph.tolerance[members[0] as usize]);
        let plane = |within: f64, count: usize| {
            let (surface, height) = flattest_plane(self.graph, seed, &members[1..], count)?;
            (height < within * tolerance.noise).then_some(Fit { surface, misfit: within / 4.0 })
        };
        let exact = |count: usize| tolerance.is_exact().then(|| plane(EXACT, FEWEST.max(count))).flatten();
        let through = |nodes: &[u32]| {
            let fit = (tolerance.source != Source::Rough && nodes.len() >= members.len().min(LINKS / 2))
                .then(|| Fit::best(&self.samples(nodes), known, self.graph.kinds, 0.0));
            fit.filter(|fit| fit.misfit < 0.5 * DEVIATIONS * tolerance.most_misfit(0.0))
        };
        let layer = || {
            let way =
                |&node: &u32| (self.graph.points[node as usize] - self.graph.points[seed]) / self.graph.spacing[seed];
            let is_thick = self.near[seed].thickness > 0.3 * self.graph.spacing[seed];
            is_thick.then(|| {
                through(&own_layer(members, &members.iter().map(way).collect::<Vec<_>>(), self.near[seed].normal))
            })?
        };
        exact(members.len() / 2)
            .or_else(|| through(members))
            .or_else(layer)
            .or_else(|| exact(members.len() / 3))
            .or_else(|| plane(0.7 * DEVIATIONS, 8))
    }

    /// A fillet or a chamfer nearly always shares its axis with a neighbour.
    fn surfaces_beside(&self, members: &[u32]) -> Vec<Surface> {
        let beside = members.iter().flat_map(|&node| self.graph.links(node as usize));
        let mut patches: Vec<usize> = beside.filter_map(|other| self.patches.of(other)).collect();
        patches.sort_unstable();
        patches.dedup();
        let surfaces = patches.into_iter().map(|patch| self.patches.surface(patch));
        surfaces.filter(|surface| surface.axis().is_some()).take(3).collect()
    }

    fn free_links(&self, node: usize) -> impl Iterator<Item = u32> + '_ {
        // The links are long enough for a narrow face to hold together.
        let (at, longest) = (self.graph.points[node], 5.0 * self.graph.spacing[node]);
        let is_near = move |other: usize| (self.graph.points[other] - at).norm_squared() < longest * longest;
        self.near[node].links.into_iter().filter(move |&other| self.is_free(other as usize) && is_near(other as usize))
    }

    fn samples(&self, members: &[u32]) -> Vec<Sample> {
        let sample = |node: u32| Sample { normal: self.near[node as usize].normal, ..self.graph.sample(node as usize) };
        subsample(members, 160).into_iter().map(sample).collect()
    }

    /// The nodes that fit, outwards from `start`, up to three times as many: a fit says little about what is far away.
    fn flood(&mut self, fit: &Fit, start: &[u32]) -> Vec<u32> {
        self.search += 1;
        let (mut found, mut next, mut done) = (Vec::new(), start.to_vec(), 0);
        loop {
            for node in next.drain(..) {
                let is_new = std::mem::replace(&mut self.reached[node as usize], self.search) != self.search;
                found.extend((is_new && self.accepts(fit, node as usize)).then_some(node));
            }
            let Some(&member) = found.get(done).filter(|_| found.len() < 3 * start.len()) else { return found };
            done += 1;
            // A wide face ends at a crease. Beyond a low step, another face may happen to lie on its surface.
            let is_at_crease = self.graph.sharp[member as usize] && start.len() > WIDE;
            if self.is_free(member as usize) && !is_at_crease {
                let is_new = |other: &u32| self.reached[*other as usize] != self.search;
                next.extend(self.graph.near[member as usize].links.into_iter().filter(is_new));
                if !std::ptr::eq(self.near, &self.graph.near[..]) {
                    next.extend(self.free_links(member as usize));
                }
            }
        }
    }

    /// A node of another patch is taken if it fits clearly better: an earlier face has crept over its border.
    fn accepts(&self, fit: &Fit, node: usize) -> bool {
        let at = self.graph.points[node];
        let (distance, normal) = fit.surface.measure(at);
        distance.abs() < fit.reach() * self.graph.tolerance[node].noise
            && match self.patches.of(node) {
                Some(owner) => distance.abs() < 0.9 * self.patches.surface(owner).distance(at).abs(),
                None => fit.is_exact() || !self.is_plain(node) || normal.dot(&self.near[node].normal).abs() > 0.87,
            }
    }
}
