//! Rigid motions: the one that users get, and the candidates on the way to it.

use nalgebra::{Matrix3, Rotation3, Translation3, Vector3};
use serde::Serialize;
use sfd_cloud::vector::{add, dot, sub};
use sfd_cloud::{KdTree, Point};

use super::Rigid;
use crate::{Error, Result};

/// A rotation and then a translation, as the four rows of a matrix that multiplies columns `x y z 1`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Transform(pub [[f64; 4]; 4]);

impl Transform {
    /// From a motion between two clouds that were centred on these origins.
    pub(super) fn uncentred(motion: &Rigid, from: Point, to: Point) -> Self {
        let whole = Translation3::from(to) * motion * Translation3::from(-Vector3::from(from));
        Self(whole.to_homogeneous().transpose().into())
    }

    /// The reverse of [`Self::uncentred`]. A rotation that was rounded is mended about `from`, which keeps its image.
    pub(super) fn centred(&self, from: Point, to: Point) -> Result<Rigid> {
        let matrix = Matrix3::from_fn(|row, column| self.0[row][column]);
        let is_affine =
            self.0[3] == [0.0, 0.0, 0.0, 1.0] && self.0.as_flattened().iter().all(|value| value.is_finite());
        let rotation = nearest_rotation(matrix).filter(|rotation| is_affine && (rotation - matrix).amax() < 0.1);
        let rotation = Rotation3::from_matrix_unchecked(rotation.ok_or(Error::NotRigid)?);
        Ok(Rigid::from_parts(sub(self.apply(from), to).into(), rotation))
    }

    /// The same motion for clouds whose z is divided by these scales, the moved cloud's first.
    pub(super) fn with_heights_over(mut self, [from, to]: [f64; 2]) -> Self {
        self.0[..3].iter_mut().for_each(|row| row[2] *= from);
        self.0[2] = self.0[2].map(|value| value / to);
        self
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

pub(super) fn nearest_rotation(matrix: Matrix3<f64>) -> Option<Matrix3<f64>> {
    let factors = matrix.normalize().try_svd(true, true, 1e-12, 100)?;
    let (u, v) = (factors.u?, factors.v_t?);
    Some(u * Matrix3::from_diagonal(&Vector3::new(1.0, 1.0, (u * v).determinant().signum())) * v)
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
