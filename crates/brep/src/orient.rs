//! Which way the samples face. A cell is wholly inside or wholly outside, so all its corners must agree on that.

use rayon::prelude::*;
use sfd_cloud::Groups;

use crate::delaunay::{Cell, Delaunay};
use crate::samples::Sample;

/// The votes of a sample whose side is known. One whose side is not takes part in some ten.
const KNOWN: f32 = 2.0;
/// What the vote of a sample at a border counts for.
const AT_BORDER: f64 = 0.1;
/// The set that stands for the outside itself.
const OUTSIDE: u32 = 0;

/// For each corner, the cosine between its normal and the way into the cell. A far corner has none.
pub(crate) fn facing(cell: &Cell, delaunay: &Delaunay, samples: &[Sample]) -> [Option<f64>; 4] {
    let middle = cell.corners.iter().map(|&corner| delaunay.points[corner as usize]).sum::<crate::Vector>() / 4.0;
    let cosine = |sample: &Sample| (middle - sample.at).try_normalize(0.0).map_or(0.0, |way| sample.normal.dot(&way));
    cell.corners.map(|corner| samples.get(corner as usize).map(cosine))
}

/// Turns all normals outwards. Around a closed surface, the far corners are outside.
pub(crate) fn orient(samples: &mut [Sample], delaunay: &Delaunay, is_closed: bool) {
    // The samples of a fitted face turn together, and each of the others by itself.
    let labels = samples.iter().map(|sample| sample.label + 1).max().unwrap_or(0);
    let set = |(sample, number): (&Sample, u32)| 1 + if sample.is_fitted { sample.label } else { labels + number };
    let sets: Vec<u32> = samples.iter().zip(0..).map(set).chain([OUTSIDE; 4]).collect();
    let of_cell = |cell: &Cell| {
        let (cosines, sets) = (facing(cell, delaunay, samples), cell.corners.map(|corner| sets[corner as usize]));
        // At an edge the outside reaches round a face, to cells that lie behind it.
        let trust = |corner: u32| {
            if samples[corner as usize].radius > samples[corner as usize].spacing { 1.0 } else { AT_BORDER }
        };
        let side = |a: usize| cosines[a].map_or(f64::from(is_closed), |cosine| cosine * trust(cell.corners[a])) as f32;
        let sides = [0, 1, 2, 3].map(side);
        let vote = move |a: usize| ([sets[a], sets[(a + 1) % 4]], sides[a] * sides[(a + 1) % 4]);
        (0..4).map(vote).filter(|&([a, b], _)| a != b)
    };
    let mut votes: Vec<([u32; 2], f32)> = delaunay.cells.par_iter().flat_map_iter(of_cell).collect();
    votes.extend(samples.iter().zip(&sets).map(|(sample, &set)| ([OUTSIDE, set], KNOWN * sample.side as f32)));
    let signs = agreed(1 + labels as usize + samples.len(), votes);
    for (sample, set) in samples.iter_mut().zip(sets) {
        sample.normal *= f64::from(signs[set as usize] * signs[OUTSIDE as usize]);
    }
}

/// A sign for each of some sets, from votes that two have the same one. In each round every group follows the neighbour
/// that it has the clearest sum of votes with, as in Borůvka's spanning tree.
fn agreed(count: usize, mut votes: Vec<([u32; 2], f32)>) -> Vec<f32> {
    // Set `s` is `2s` as it is and `2s + 1` turned, and those that agree are united.
    let mut groups = Groups::new(2 * count);
    let leader = |groups: &mut Groups, set: u32| {
        let [own, turned] = [0, 1].map(|side| groups.of(2 * set as usize + side));
        ((own.min(turned) / 2) as u32, if own.min(turned) == own { 1.0 } else { -1.0 })
    };
    let sign = |groups: &mut Groups, set: u32| {
        let (first, own) = leader(groups, set);
        (first, own * leader(groups, first).1)
    };
    loop {
        votes.retain_mut(|(sets, weight)| {
            let [(a, of_a), (b, of_b)] = sets.map(|set| sign(&mut groups, set));
            (*sets, *weight) = ([a.min(b), a.max(b)], *weight * of_a * of_b);
            a != b && *weight != 0.0
        });
        if votes.is_empty() {
            return (0..count as u32).map(|set| sign(&mut groups, set).1).collect();
        }
        votes.par_sort_by_key(|&([a, b], _)| u64::from(a) << 32 | u64::from(b));
        votes = votes.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|own| own.1).sum())).collect();
        let mut clearest = vec![([0; 2], 0f32); count];
        for &vote in &votes {
            for set in vote.0.map(|set| set as usize) {
                clearest[set] = if vote.1.abs() > clearest[set].1.abs() { vote } else { clearest[set] };
            }
        }
        for ([a, b], weight) in clearest {
            if leader(&mut groups, a).0 != leader(&mut groups, b).0 {
                let (a, b, turned) = (2 * a as usize, 2 * b as usize, usize::from(weight < 0.0));
                groups.unite(a, b + turned);
                groups.unite(a + 1, b + 1 - turned);
            }
        }
    }
}
