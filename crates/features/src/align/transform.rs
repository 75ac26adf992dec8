//! Rigid motions: the one that users get, and the candidates on the way to it.

use nalgebra::{Translation3, Vector3};
use serde::Serialize;
use sfd_cloud::vector::{add, dot};
use sfd_cloud::{KdTree, Point};

use super::Rigid;

/// A rotation and then a translation, as the four rows of a matrix that multiplies columns `x y z 1`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Transform(pub [[f64; 4]; 4]);

impl Transform {
    /// From a motion between two clouds that were centred on these origins.
    pub(super) fn uncentred(motion: &Rigid, from: Point, to: Point) -> Self {
        let whole = Translation3::from(to) * motion * Translation3::from(-Vector3::from(from));
        Self(whole.to_homogeneous().transpose().into())
    }

    /// Where it takes a point.
    pub fn apply(&self, point: Point) -> Point {
        add(self.rotate(point), [0, 1, 2].map(|row| self.0[row][3]))
    }

    /// Where it takes a direction, such as a normal.
    pub fn rotate(&self, direction: Point) -> Point {
        [0, 1, 2].map(|row| dot([self.0[row][0], self.0[row][1], self.0[row][2]], direction))
    }
}

/// A motion, and how good it seems.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub motion: Rigid,
    pub score: f64,
}

/// Groups candidates that are within `distance` and `degrees` of a better one. Gives the best of each group, scored by
/// `merge` of the group's scores, and best first.
pub(super) fn cluster(
    mut candidates: Vec<Candidate>,
    distance: f64,
    degrees: f64,
    merge: impl Fn(f64, f64) -> f64,
) -> Vec<Candidate> {
    let best_first = |a: &Candidate, b: &Candidate| b.score.total_cmp(&a.score);
    candidates.retain(|candidate| candidate.motion.to_homogeneous().sum().is_finite());
    candidates.sort_by(best_first);
    let positions: Vec<Point> = candidates.iter().map(|candidate| candidate.motion.translation.into()).collect();
    let (index, least_trace) = (KdTree::new(&positions), 1.0 + 2.0 * degrees.to_radians().cos());
    let (mut taken, mut leaders) = (vec![false; candidates.len()], Vec::new());
    for (number, mut leader) in candidates.iter().copied().enumerate() {
        if std::mem::replace(&mut taken[number], true) {
            continue;
        }
        index.each_within(positions[number], distance, |place, _| {
            let row = index.rows()[place as usize] as usize;
            if !taken[row]
                && candidates[row].motion.rotation.matrix().dot(leader.motion.rotation.matrix()) > least_trace
            {
                (taken[row], leader.score) = (true, merge(leader.score, candidates[row].score));
            }
        });
        leaders.push(leader);
    }
    leaders.sort_by(best_first);
    leaders
}
