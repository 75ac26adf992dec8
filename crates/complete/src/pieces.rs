//! An object is one piece: what was seen of it is joined, behind what hides the joints.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Grid;

/// A piece with less than this share of the seen surface is noise.
const LEAST_SHARE: f64 = 0.002;
/// Pieces that cannot be joined without crossing free space stay apart, up to so many.
const MOST_PIECES: usize = 5;

/// Drops the pieces of `field` that hold few of the `seen` nodes, joins the rest, and fills their cavities.
/// A joint takes the cheapest way by `costs`, in which 0 bars a node.
pub(crate) fn join(field: &mut Grid<f32>, seen: &[usize], costs: &[u8]) {
    let small = 0.3 * field.step as f32;
    let (labels, weights) = weighed(field, seen);
    let is_kept = |label: u32| weights[label as usize] as f64 >= LEAST_SHARE * seen.len() as f64;
    field
        .values
        .iter_mut()
        .zip(&labels)
        .filter(|&(_, &label)| label > 0 && !is_kept(label))
        .for_each(|(v, _)| *v = -small);

    // Dijkstra's search grows from one piece. Each piece that it reaches is joined, and then starts from nothing too.
    let mut reached: Vec<(u32, u32)> = vec![(u32::MAX, 0); labels.len()];
    let mut waiting: Vec<u32> = (1..weights.len() as u32).filter(|&label| is_kept(label)).collect();
    waiting.sort_by_key(|&label| weights[label as usize]);
    let mut queue = BinaryHeap::new();
    let mut next = waiting.last().copied();
    while let Some(piece) = next.filter(|_| waiting.len() > 1) {
        waiting.retain(|&label| label != piece);
        for node in (0..labels.len()).filter(|&node| labels[node] == piece) {
            reached[node].0 = 0;
            if field.neighbours(node).any(|other| labels[other] != piece) {
                queue.push(Reverse((0, node)));
            }
        }
        next = waiting.last().copied();
        while let Some(Reverse((cost, mut node))) = queue.pop() {
            if waiting.contains(&labels[node]) {
                next = Some(labels[node]);
                while reached[node].0 > 0 {
                    field.values[node] = field.values[node].max(small);
                    node = reached[node].1 as usize;
                }
                break;
            }
            for other in field.neighbours(node).filter(|&other| costs[other] > 0) {
                let total = cost + u32::from(costs[other]);
                if total < reached[other].0 {
                    reached[other] = (total, node as u32);
                    queue.push(Reverse((total, other)));
                }
            }
        }
    }

    let (labels, weights) = weighed(field, seen);
    let mut largest: Vec<u32> = (1..weights.len() as u32).collect();
    largest.sort_by_key(|&label| Reverse(weights[label as usize]));
    largest.truncate(MOST_PIECES);
    field
        .values
        .iter_mut()
        .zip(&labels)
        .filter(|(_, label)| **label > 0 && !largest.contains(label))
        .for_each(|(v, _)| *v = -small);
    let (gaps, _) = components(field, |value| value <= 0.0);
    field.values.iter_mut().zip(gaps).filter(|&(_, gap)| gap > 1).for_each(|(value, _)| *value = small);
}

/// Each node's piece, and how many of the `seen` nodes each piece holds.
fn weighed(field: &Grid<f32>, seen: &[usize]) -> (Vec<u32>, Vec<usize>) {
    let (labels, count) = components(field, |value| value > 0.0);
    let mut weights = vec![0; count + 1];
    seen.iter().for_each(|&node| weights[labels[node] as usize] += 1);
    (labels, weights)
}

/// Numbers the connected sets of chosen nodes from 1, in the order of their first nodes, and counts them.
fn components(field: &Grid<f32>, is_chosen: fn(f32) -> bool) -> (Vec<u32>, usize) {
    let (mut labels, mut count) = (vec![0; field.values.len()], 0);
    for start in 0..labels.len() {
        if labels[start] > 0 || !is_chosen(field.values[start]) {
            continue;
        }
        count += 1;
        labels[start] = count;
        let mut stack = vec![start];
        while let Some(node) = stack.pop() {
            for other in field.neighbours(node) {
                if labels[other] == 0 && is_chosen(field.values[other]) {
                    labels[other] = count;
                    stack.push(other);
                }
            }
        }
    }
    (labels, count as usize)
}
