//! One round of thinning.

use rayon::prelude::*;
use sfd_cloud::{KdTree, Point};

use super::symptoms::{Reason, Seed, Signs, Tally, diagnose};
use crate::thinning::{AROUND, Claim, choose, smoothed};

/// No round leaves fewer points than this.
const FEWEST: usize = 128;

/// The whole cloud after some rounds of thinning, by place.
pub(super) struct Rung {
    pub index: KdTree,
    /// The input row that each point grew from.
    pub rows: Vec<u32>,
    /// Why each point is better than the points of the rung below that gave way to it, if it is.
    pub reasons: Vec<Option<Reason>>,
    /// For each point of the rung below, the place here that it gave way to. Strays have [`KdTree::ABSENT`].
    pub parents: Vec<u32>,
}

impl Rung {
    /// The input's distinct points.
    pub fn first(index: KdTree) -> Self {
        let rows = index.rows().to_vec();
        Self { reasons: vec![Some(Reason::Sampling); rows.len()], rows, index, parents: Vec::new() }
    }

    /// The next rung, unless it is better nowhere.
    pub fn next(&self, scale: f64, round: usize) -> Option<Self> {
        let points = self.index.points();
        if points.len() <= FEWEST {
            return None;
        }
        let claim = |place: usize, near: &[u32]| {
            let (claim, signs) = (Claim::new(points, place, &near[1..]), Signs::new(points, near));
            // Near-duplicates merge with each other alone, which costs no detail.
            (if signs.twins > 0 { claim.against_nearest(signs.twins.into()) } else { claim }, signs)
        };
        let (claims, signs): (Vec<Claim>, Vec<Signs>) = self.index.par_nearest(points, AROUND + 1, claim).unzip();
        let kept = choose(points, &claims);
        let keepers: Vec<usize> = (0..points.len()).filter(|&place| kept[place]).collect();
        let (means, seeds) = self.means(&keepers, &signs);
        let (index, mean_places) = KdTree::distinct(&means);
        if index.points().len() < FEWEST {
            return None;
        }

        let mut parents = vec![KdTree::ABSENT; points.len()];
        keepers.iter().zip(mean_places).for_each(|(&keeper, place)| parents[keeper] = place);
        let mut tallies = vec![Tally::default(); index.points().len()];
        for (place, claim) in claims.into_iter().enumerate() {
            let winner = if kept[place] { Some(place as u32) } else { claim.winner(&kept) };
            if let Some(winner) = winner {
                parents[place] = parents[winner as usize];
                tallies[parents[place] as usize].add(signs[place], self.reasons[place]);
            }
        }

        let reasons = diagnose(&index, &tallies, &seeds, scale, round);
        let rows = index.rows().iter().map(|&mean| self.rows[keepers[mean as usize]]).collect();
        reasons.iter().any(Option::is_some).then_some(Self { index, rows, reasons, parents })
    }

    /// Each kept point's mean with its near-duplicates or, if it has none, with its neighbours.
    fn means(&self, keepers: &[usize], signs: &[Signs]) -> (Vec<Point>, Vec<Seed>) {
        let points = self.index.points();
        let queries: Vec<Point> = keepers.iter().map(|&keeper| points[keeper]).collect();
        let mean = |query: usize, near: &[u32]| {
            let twins = usize::from(signs[keepers[query]].twins);
            let others = &near[1..=if twins > 0 { twins + 1 } else { AROUND }];
            (smoothed(points, keepers[query], others), Seed::new(points, near, twins > 0))
        };
        self.index.par_nearest(&queries, AROUND + 1, mean).unzip()
    }
}
