//! The face of a step or of a thin plate's rim, which was too narrow to be found.

use sfd_faces::Surface;

use crate::labelling::{Labelling, Patch, Plan};
use crate::meeting::Meeting;
use crate::tracing::smoothed;
use crate::{Geometry, Vector};

/// A wall's planes keep within so many spacings of its path.
const ASIDE: f64 = 0.9;

/// A stretch of a path, and the surface that stands on it.
type Piece = (usize, Geometry);

impl Labelling {
    /// Patches that stand square on two faces along the `path` between them, and a label for each point of that.
    pub fn add_wall(&mut self, patches: [usize; 2], path: Vec<Vector>, is_closed: bool, spacing: f64) -> Vec<u32> {
        let (meeting, path) = (self.meeting(&patches, &[], spacing), smoothed(path, is_closed, 4));
        let pieces = Wall::new(&meeting, &path).pieces(0, path.len() - 1);
        let mut labels = Vec::new();
        for (last, geometry) in pieces {
            let patch = Patch { measured: geometry.surface(), geometry, ..Patch::planned(Plan::AnySurface, spacing) };
            labels.resize(last + 1, self.add_patch(patch));
        }
        labels
    }
}

struct Wall<'a> {
    path: &'a [Vector],
    /// The normal of the face on the path's left, at each point.
    ups: Vec<Vector>,
    /// 1 if that face is the higher one, so that the wall looks to the right.
    side: f64,
    spacing: f64,
}

impl<'a> Wall<'a> {
    fn new(meeting: &Meeting, path: &'a [Vector]) -> Self {
        let measure = |side: usize, at: Vector| meeting.geometries[side].measure(at).unwrap_or_default();
        let height = |&at: &Vector| -measure(0, meeting.geometries[1].project(at)).0;
        let ups = path.iter().map(|&at| measure(0, at).1).collect();
        Self { path, ups, side: path.iter().map(height).sum::<f64>().signum(), spacing: meeting.spacing }
    }

    /// Douglas and Peucker's, with cylinders where they save planes.
    fn pieces(&self, first: usize, last: usize) -> Vec<Piece> {
        let (from, to, middle) = (self.path[first], self.path[last], (first + last) / 2);
        let outward = |at: usize| {
            (self.path[(at + 1).min(last)] - self.path[at.saturating_sub(1)]).cross(&self.ups[at]) * self.side
        };
        let normal = ((to - from).cross(&self.ups[middle]) * self.side).try_normalize(0.0);
        let aside = |at: usize| {
            normal.map_or((self.path[at] - from).norm(), |normal| normal.dot(&(self.path[at] - from)).abs())
        };
        let furthest = (first..=last).max_by(|&a, &b| aside(a).total_cmp(&aside(b))).unwrap_or(middle);
        if aside(furthest) < ASIDE * self.spacing || last - first < 4 {
            let normal = normal.unwrap_or_else(|| outward(middle).normalize());
            return vec![(last, Geometry::Analytic(Surface::Plane { point: from, normal }, true))];
        }
        let cut = furthest.clamp(first + 2, last - 2);
        let planes = [self.pieces(first, cut), self.pieces(cut, last)].concat();
        let rows = (first..=last).flat_map(|at| {
            [-2.0, 0.0, 2.0].map(|up| (self.path[at] + self.ups[at] * (up * self.spacing), outward(at).normalize()))
        });
        let round = (planes.len() > 2).then(|| Surface::fit(&Vec::from_iter(rows), 0.2 * self.spacing));
        let follows =
            |round: &Surface| self.path[first..=last].iter().all(|&at| round.distance(at).abs() < ASIDE * self.spacing);
        let piece = |round: Surface| {
            vec![(last, Geometry::Analytic(round, round.normal(self.path[middle]).dot(&outward(middle)) > 0.0))]
        };
        round.filter(|round| matches!(round, Surface::Cylinder { .. })).filter(follows).map_or(planes, piece)
    }
}
