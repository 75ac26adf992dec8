//! Signs for normals, so that neighbours agree.
//!
//! Neighbours vote on whether their normals point to the same side. Patches then merge, the surest first, and their
//! votes add up. A crease is thus crossed on the word of its whole length, where a spanning tree would trust one pair.

use rayon::prelude::*;
use sfd_cloud::vector::{dot, scale, sub};
use sfd_cloud::{KdTree, Point};

use crate::centroid;
use crate::neighbours::unit;

const VOTERS: usize = 10;

/// The summed votes between two patches: positive if their normals agree.
#[derive(Clone, Copy)]
struct Link {
    ends: [u32; 2],
    vote: f32,
}

/// Flips some of the normals, which are by place. Each connected surface ends up facing away from the centroid.
pub(crate) fn orient(index: &KdTree, normals: &mut [Point]) {
    let points = index.points();
    let (mut patches, mut links) = (Patches::new(points.len()), votes(index, normals));
    while !links.is_empty() {
        patches.merge_surest(&links);
        links = patches.between(links);
    }

    let (centre, mut outwards) = (centroid(points).unwrap_or_default(), vec![0.0; points.len()]);
    for (place, &point) in points.iter().enumerate() {
        let (root, sign) = patches.find(place as u32);
        outwards[root as usize] += f64::from(sign) * dot(normals[place], sub(point, centre));
    }
    for (place, normal) in normals.iter_mut().enumerate() {
        let (root, sign) = patches.find(place as u32);
        *normal = scale(*normal, f64::from(sign) * if outwards[root as usize] < 0.0 { -1.0 } else { 1.0 });
    }
}

/// Normals are compared across the line between their points. That holds over a crease, and says nothing through a
/// thin wall.
fn votes(index: &KdTree, normals: &[Point]) -> Vec<Link> {
    let points = index.points();
    let links = index.map_nearest(points, VOTERS + 1, |place, near| {
        std::array::from_fn::<_, VOTERS, _>(|slot| {
            let other = near.get(slot + 1).map_or(place, |&other| other as usize);
            let line = unit(sub(points[other], points[place])).unwrap_or_default();
            let (a, b) = (normals[place], normals[other]);
            let vote = (dot(a, b) - dot(a, line) * dot(b, line)).powi(3) as f32;
            Link { ends: [place as u32, other as u32], vote }
        })
    });
    links.into_flattened()
}

/// A forest in which each point knows its parent, and the sign that makes it agree with that.
struct Patches(Vec<(u32, f32)>);

impl Patches {
    fn new(count: usize) -> Self {
        Self((0..count as u32).map(|place| (place, 1.0)).collect())
    }

    /// A point's root, and its sign against that.
    fn find(&mut self, mut place: u32) -> (u32, f32) {
        let mut total = 1.0;
        while self.0[place as usize].0 != place {
            let (parent, sign) = self.0[place as usize];
            let (above, further) = self.0[parent as usize];
            self.0[place as usize] = (above, sign * further);
            (place, total) = (above, total * sign * further);
        }
        (place, total)
    }

    /// Joins each patch to the neighbour that it is surest about.
    fn merge_surest(&mut self, links: &[Link]) {
        let mut surest: Vec<Option<&Link>> = vec![None; self.0.len()];
        for link in links.iter().filter(|link| link.ends[0] != link.ends[1]) {
            for end in link.ends {
                if surest[end as usize].is_none_or(|best| link.vote.abs() > best.vote.abs()) {
                    surest[end as usize] = Some(link);
                }
            }
        }
        for link in surest.into_iter().flatten() {
            let [(a, a_sign), (b, b_sign)] = link.ends.map(|end| self.find(end));
            if a != b {
                self.0[a.max(b) as usize] = (a.min(b), (a_sign * b_sign * link.vote).signum());
            }
        }
    }

    /// One link for each pair of patches that touch.
    fn between(&mut self, mut links: Vec<Link>) -> Vec<Link> {
        links.retain_mut(|link| {
            let [(a, a_sign), (b, b_sign)] = link.ends.map(|end| self.find(end));
            *link = Link { ends: [a.min(b), a.max(b)], vote: a_sign * b_sign * link.vote };
            a != b
        });
        links.par_sort_by_key(|link| u64::from(link.ends[0]) << 32 | u64::from(link.ends[1]));
        links.dedup_by(|next, first| {
            let same = next.ends == first.ends;
            first.vote += if same { next.vote } else { 0.0 };
            same
        });
        links
    }
}
