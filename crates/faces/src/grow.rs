//! Growing patches from seeds, the flattest first.

use rayon::prelude::*;
use sfd_cloud::{KdTree, Point};

use crate::Surface;
use crate::fit::{EXACT, Fit, Sample, spread_over};
use crate::graph::{Graph, Neighbourhood, neighbourhoods};
use crate::noise::{DEVIATIONS, consensus};
use crate::patches::{FEWEST, FREE, Patches};

/// A growing surface is fitted to this many nodes at most.
const FITTED_TO: usize = 160;
/// The cosine of the angle by which a plain node's normal may differ from its surface's.
const ALIGNED: f64 = 0.87;
/// Free nodes are linked over this many spacings at most, so that a narrow face holds together.
const LONGEST_LINK: f64 = 5.0;
/// The fewest nodes of a wide patch, and of a narrow one.
const WIDE: usize = 40;
const NARROW: usize = 10;
/// A patch grows in this many steps at most.
const STEPS: usize = 24;
/// A seed's neighbourhood lies on one surface if that fits this well.
const FIRST_MISFIT: f64 = 0.5;

struct Grower<'a> {
    graph: &'a Graph,
    patches: &'a mut Patches,
    /// A free node's neighbourhood among the free nodes alone, which other faces no longer disturb.
    near: &'a [Neighbourhood],
    /// The last search that reached each node.
    reached: Vec<u32>,
    search: u32,
}

/// The wide faces, from seeds whose whole neighbourhood is plain.
pub(crate) fn wide(graph: &Graph) -> Patches {
    let mut patches = Patches { fits: Vec::new(), labels: vec![FREE; graph.len()] };
    let mut grower = Grower::new(graph, &mut patches, &graph.near);
    let seeds = grower.seeds().into_iter().filter(|&node| grower.is_plain(node) && !graph.sharp[node]).collect();
    grower.grow_all(seeds, WIDE);
    patches
}

/// The narrow and the small ones, among the nodes that are left.
pub(crate) fn narrow(graph: &Graph, patches: &mut Patches) {
    let is_free = |node: &usize| patches.labels[*node] == FREE && graph.tolerance[*node] > 0.0;
    let free: Vec<usize> = (0..graph.len()).filter(is_free).collect();
    let tree = KdTree::new(&free.iter().map(|&node| graph.points[node].into()).collect::<Vec<Point>>());
    let node_at = |place: u32| free[tree.rows()[place as usize] as usize] as u32;
    let mut near = graph.near.clone();
    for (own, place) in neighbourhoods(&tree, node_at).into_iter().zip(0..) {
        near[node_at(place) as usize] = own;
    }
    let mut grower = Grower::new(graph, patches, &near);
    grower.grow_all(grower.seeds(), NARROW);
}

impl<'a> Grower<'a> {
    fn new(graph: &'a Graph, patches: &'a mut Patches, near: &'a [Neighbourhood]) -> Self {
        Self { graph, patches, near, reached: vec![0; graph.len()], search: 0 }
    }

    fn is_free(&self, node: usize) -> bool {
        self.patches.labels[node] == FREE && self.graph.tolerance[node] > 0.0
    }

    /// Whether its neighbourhood is thin enough for its normal to mean something.
    fn is_plain(&self, node: usize) -> bool {
        let noise = self.graph.tolerance[node] / DEVIATIONS;
        self.near[node].thickness < 1.2 * noise + 0.08 * self.graph.spacing[node]
    }

    /// The free nodes, those in the flattest surroundings first.
    fn seeds(&self) -> Vec<usize> {
        let graph = self.graph;
        let own = |node: usize| (self.near[node].thickness / graph.tolerance[node]).min(20.0);
        let blurred = |values: Vec<f64>| self.near.par_iter().map(|near| near.mean(&values)).collect::<Vec<_>>();
        let bend = blurred(blurred((0..graph.len()).map(own).collect()));
        let mut seeds: Vec<_> = graph.shuffled.iter().map(|&node| node as usize).filter(|&n| self.is_free(n)).collect();
        // In whole steps, so that rounding does not decide among exact planes.
        seeds.sort_by_cached_key(|&node| (100.0 * bend[node]) as u32);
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
            let is_exact = fit.is_some_and(|fit| fit.is_exact()) && self.graph.is_clean && fewest < WIDE;
            let gained = members.iter().filter(|&&node| self.is_free(node as usize)).count();
            match fit.filter(|_| gained >= if is_exact { FEWEST } else { fewest }) {
                Some(fit) => {
                    members
                        .iter()
                        .for_each(|&node| self.patches.labels[node as usize] = self.patches.fits.len() as u32);
                    self.patches.fits.push(fit);
                }
                None => members.iter().for_each(|&node| tried[node as usize] = true),
            }
        }
    }

    /// Takes the nodes that fit and fits those, by turns, until no kind of surface gains more.
    fn grow(&mut self, seed: usize) -> (Option<Fit>, Vec<u32>) {
        let mut members: Vec<u32> = [seed as u32].into_iter().chain(self.free_links(seed)).collect();
        members.dedup();
        let mut known = self.surfaces_beside(&members);
        let Some(mut fit) = self.first_fit(&members, &known) else {
            return (None, members[..members.len().min(4)].to_vec());
        };
        let mut chosen_at = members.len();
        for step in 0..STEPS {
            let next = self.flood(&fit, &members);
            if next.len() < FEWEST {
                return (None, next);
            }
            let has_stalled = step > 0 && next.len() < members.len() + members.len() / 30 + 1;
            members = next;
            let (samples, kind) = (self.samples(&members), fit.surface.kind());
            let is_due =
                if has_stalled { members.len() > chosen_at + chosen_at / 10 } else { members.len() > 4 * chosen_at };
            let before = fit.misfit;
            fit = Fit::refined(fit.surface, &samples, 3);
            if is_due && !fit.is_exact() {
                known.insert(0, fit.surface);
                (fit, chosen_at) = (Fit::best(&samples, &known), members.len());
                known.remove(0);
            }
            if has_stalled && fit.surface.kind() == kind && fit.misfit > 0.8 * before - EXACT {
                break;
            }
        }
        (Some(fit), members)
    }

    /// A surface through all of a seed's neighbourhood, or else a plane through much of it.
    fn first_fit(&self, members: &[u32], known: &[Surface]) -> Option<Fit> {
        if members.len() < FEWEST {
            return None;
        }
        let (seed, tolerance) = (members[0] as usize, self.graph.tolerance[members[0] as usize]);
        let plane = |share: f64, fewest: usize| {
            let (surface, count) = consensus(self.graph, seed, &members[1..], share * tolerance)?;
            (count >= fewest).then_some(Fit { surface, misfit: share / 4.0 })
        };
        let exact = self.graph.is_clean.then(|| plane(EXACT, FEWEST.max(members.len() / 3))).flatten();
        let whole = || Some(Fit::best(&self.samples(members), known)).filter(|fit| fit.misfit < FIRST_MISFIT);
        exact.or_else(whole).or_else(|| plane(0.7, 8))
    }

    /// A fillet or a chamfer nearly always shares its axis with a neighbour.
    fn surfaces_beside(&self, members: &[u32]) -> Vec<Surface> {
        let beside = members.iter().flat_map(|&node| self.graph.links(node as usize));
        let mut patches: Vec<usize> = beside.filter_map(|other| self.patches.of(other)).collect();
        patches.sort_unstable();
        patches.dedup();
        let surfaces = patches.into_iter().map(|patch| self.patches.fits[patch].surface);
        surfaces.filter(|surface| surface.axis().is_some()).take(3).collect()
    }

    fn free_links(&self, node: usize) -> impl Iterator<Item = u32> + '_ {
        let (at, longest) = (self.graph.points[node], LONGEST_LINK * self.graph.spacing[node]);
        let is_near = move |other: usize| (self.graph.points[other] - at).norm_squared() < longest * longest;
        self.near[node].links.into_iter().filter(move |&other| self.is_free(other as usize) && is_near(other as usize))
    }

    fn samples(&self, members: &[u32]) -> Vec<Sample> {
        let sample = |node: u32| Sample { normal: self.near[node as usize].normal, ..self.graph.sample(node as usize) };
        spread_over(members, FITTED_TO).into_iter().map(sample).collect()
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
            if self.is_free(member as usize) {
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
        distance.abs() < fit.reach().min(1.0) * self.graph.tolerance[node]
            && match self.patches.of(node) {
                Some(owner) => distance.abs() < 0.9 * self.patches.fits[owner].surface.distance(at).abs(),
                None => fit.is_exact() || !self.is_plain(node) || normal.dot(&self.near[node].normal).abs() > ALIGNED,
            }
    }
}
