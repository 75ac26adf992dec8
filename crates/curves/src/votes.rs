//! From a band of labelled points to a thin thread of votes, about two to a spacing.

use std::f64::consts::PI;
use std::ops::Range;

use rayon::prelude::*;
use sfd_cloud::vector::distance;
use sfd_cloud::{KdTree, Point, median};

use crate::primitive::Primitive;
use crate::{Evidence, Vector};

/// The local spacing is that of the disc with this many points.
const DISC: usize = 24;
/// Votes are linked to this many others at most.
const LINKS: usize = 24;
/// The longest link, in spacings.
const LINK: f64 = 4.0;
/// Points this many spacings from a crease, though not sharp, know the way to it.
const BESIDE: Range<f64> = 0.7..2.2;
/// Votes within this many spacings are pooled.
const POOL: f64 = 0.3;

/// A place where some points say that a curve passes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Vote {
    pub at: Vector,
    /// 1 for a usual vote of its neighbourhood.
    pub weight: f64,
    /// The spacing that the detector worked at here. Every tolerance is a multiple of it.
    pub spacing: f64,
    /// How sure the detector was, from 0 at its threshold to 1.
    pub strength: f64,
    /// How far the surface turns here, once the faces are known.
    pub angle: Option<f64>,
}

/// The votes for one kind of curve.
pub(crate) struct Votes {
    pub all: Vec<Vote>,
    /// How far from its curve a vote may lie, in spacings.
    pub tolerance: f64,
}

impl Votes {
    /// Sharp points, and those just beside them, moved by their offsets.
    pub fn for_creases(cloud: &KdTree, evidence: &Evidence) -> Self {
        let row = |place: usize| cloud.rows()[place] as usize;
        let offset = |place: usize| {
            let offset = evidence.offset.map_or(Vector::zeros(), |all| all[row(place)].map(f64::from).into());
            Some(offset).filter(|offset| offset.norm().is_finite())
        };
        let sharp = places(cloud, |place| evidence.sharp[row(place)] && offset(place).is_some());
        let score = |place: usize| f64::from(evidence.score[row(place)]);
        let threshold = sharp.iter().map(|&place| score(place)).fold(0.5, f64::min).max(0.0);
        let mut votes = unmoved(cloud, evidence, &sharp);
        for (vote, &place) in votes.iter_mut().zip(&sharp) {
            vote.at += offset(place).unwrap_or_default();
            vote.strength = ((score(place) - threshold) / (1.0 - threshold)).max(0.0);
        }
        let mut anchors = merged(&evened(votes));
        // Noise lowers every score, and a crease is to be judged against the others of its cloud.
        let usual = median(anchors.iter().map(|vote| vote.strength)).map_or(1.0, |usual| usual.max(0.7));
        anchors.iter_mut().for_each(|vote| vote.strength = (vote.strength / usual).min(1.0));
        if evidence.offset.is_none() {
            return Self::weighed(anchors);
        }

        // The points beside the band double the votes, and fill the gaps that chance leaves in it.
        let mut voters = vec![(f64::INFINITY, usize::MAX); cloud.points().len()];
        for (number, anchor) in anchors.iter().enumerate() {
            cloud.each_within(anchor.at.into(), (BESIDE.end + POOL) * anchor.spacing, |place, squared| {
                if squared < voters[place as usize].0 {
                    voters[place as usize] = (squared, number);
                }
            });
        }
        let vote = |(place, &(_, number)): (usize, &(f64, usize))| {
            let (anchor, offset) = (anchors.get(number)?, offset(place)?);
            let is_beside = BESIDE.contains(&(offset.norm() / anchor.spacing));
            let at = Vector::from(cloud.points()[place]) + offset;
            (evidence.sharp[row(place)] || is_beside).then_some(Vote { at, weight: 1.0, ..*anchor })
        };
        Self::weighed(merged(&voters.iter().enumerate().filter_map(vote).collect::<Vec<_>>()))
    }

    /// Boundary points, where they are.
    pub fn for_rims(cloud: &KdTree, evidence: &Evidence) -> Self {
        let is_rim = |place: usize| evidence.boundary[cloud.rows()[place] as usize];
        let mut votes = merged(&evened(unmoved(cloud, evidence, &places(cloud, is_rim))));
        // A scan's outskirts are strewn with points that are all boundary, and that outline nothing.
        let usual = median(votes.iter().map(|vote| vote.spacing)).unwrap_or(0.0);
        votes.retain(|vote| vote.spacing < 4.0 * usual);
        Self::weighed(votes)
    }

    /// With `better` votes in place of those near them.
    pub fn with(self, better: Vec<Vote>) -> Self {
        let tree = index(&better);
        let is_far = |vote: &Vote| !tree.has_within(vote.at.into(), vote.spacing);
        Self { all: self.all.iter().copied().filter(is_far).chain(better).collect(), ..self }
    }

    /// With each vote moved or dropped.
    pub fn changed(self, change: impl Fn(&Vote) -> Option<Vote> + Sync + Send) -> Self {
        Self { all: self.all.par_iter().filter_map(change).collect(), ..self }
    }

    /// Scales the weights to their neighbourhood, and sets the tolerance.
    fn weighed(mut all: Vec<Vote>) -> Self {
        let links = links(&all);
        let usual: Vec<f64> = links.iter().map(|near| mean(near, |other| all[other].weight)).collect();
        all.iter_mut().zip(usual).for_each(|(vote, usual)| vote.weight /= usual);

        // Noise shows in how far a vote lies from the line through its nearest few.
        let scatter = |near: &Vec<u32>| {
            let line = Primitive::line(near.get(..7)?.iter().map(|&other| (all[other as usize].at, 1.0)))?;
            let own = all[near[0] as usize];
            Some(line.distance(own.at) / own.spacing)
        };
        let scatter = median(links.iter().filter_map(scatter)).unwrap_or(0.0);
        Self { all, tolerance: (0.2 + 2.5 * scatter).min(1.2) }
    }
}

/// Each vote's neighbours, nearest first, starting with itself.
pub(crate) fn links(all: &[Vote]) -> Vec<Vec<u32>> {
    index(all).map_neighbours(LINKS, |own, near| {
        let is_near = |other: &u32| (all[*other as usize].at - all[own].at).norm() <= LINK * all[own].spacing;
        near.iter().copied().filter(is_near).collect()
    })
}

pub(crate) fn index(votes: &[Vote]) -> KdTree {
    KdTree::new(&votes.iter().map(|vote| vote.at.into()).collect::<Vec<Point>>())
}

fn mean(near: &[u32], value: impl Fn(usize) -> f64) -> f64 {
    near.iter().map(|&other| value(other as usize)).sum::<f64>() / near.len() as f64
}

fn places(cloud: &KdTree, wanted: impl Fn(usize) -> bool) -> Vec<usize> {
    (0..cloud.points().len()).filter(|&place| wanted(place)).collect()
}

/// A vote at each of some points, with the detector's spacing there or else the cloud's own.
fn unmoved(cloud: &KdTree, evidence: &Evidence, places: &[usize]) -> Vec<Vote> {
    let vote = |place: usize, spacing| Vote {
        at: cloud.points()[place].into(),
        weight: 1.0,
        spacing,
        strength: 1.0,
        angle: None,
    };
    if let Some(spacings) = evidence.spacing {
        return places.iter().map(|&place| vote(place, spacings[cloud.rows()[place] as usize].into())).collect();
    }
    let points: Vec<Point> = places.iter().map(|&place| cloud.points()[place]).collect();
    cloud.map_nearest(&points, DISC, |query, disc| {
        let radius = distance(cloud.points()[disc[disc.len() - 1] as usize], points[query]);
        vote(places[query], radius * (PI / disc.len() as f64).sqrt())
    })
}

/// Gives each vote the median spacing of those around it.
fn evened(mut votes: Vec<Vote>) -> Vec<Vote> {
    let spacings = index(&votes)
        .map_neighbours(DISC, |_, near| median(near.iter().map(|&other| votes[other as usize].spacing)).unwrap_or(0.0));
    votes.iter_mut().zip(spacings).for_each(|(vote, spacing)| vote.spacing = spacing);
    // Offsets have 32 bits, so nothing beyond this range means anything, and within it no square overflows.
    votes.retain(|vote| (1e-30..1e30).contains(&vote.spacing));
    votes
}

/// Pools votes that nearly coincide, so that a dense cloud gives no more than a sparse one.
fn merged(votes: &[Vote]) -> Vec<Vote> {
    let index = index(votes);
    // The most crowded go first, which depends on neither pose nor row order.
    let room = index.map_neighbours(6, |own, near| mean(near, |other| (votes[other].at - votes[own].at).norm()));
    let mut order: Vec<usize> = (0..votes.len()).collect();
    order.sort_by(|&a, &b| room[a].total_cmp(&room[b]));

    let (mut taken, mut pooled) = (vec![false; votes.len()], Vec::new());
    for first in order {
        if taken[first] {
            continue;
        }
        let mut pool = Vote { weight: 0.0, ..votes[first] };
        index.each_within(pool.at.into(), POOL * pool.spacing, |place, _| {
            let row = index.rows()[place as usize] as usize;
            if !std::mem::replace(&mut taken[row], true) {
                pool.weight += 1.0;
                pool.at += (votes[row].at - pool.at) / pool.weight;
                pool.spacing += (votes[row].spacing - pool.spacing) / pool.weight;
                pool.strength = pool.strength.max(votes[row].strength);
            }
        });
        pooled.extend((pool.weight > 0.0).then_some(pool));
    }
    // Inverse spacings are averaged, so that a stray point's wide one cannot blur its dense neighbours.
    self::index(&pooled).map_neighbours(12, |own, near| {
        let spacings = mean(near, |other| pooled[other].weight / pooled[other].spacing);
        Vote { spacing: mean(near, |other| pooled[other].weight) / spacings, ..pooled[own] }
    })
}
