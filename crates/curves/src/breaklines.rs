//! Creases that no fitted surface can place: along rolling ground, or beside any other free-form face.

use nalgebra::Matrix3;
use sfd_cloud::{Groups, KdTree, median};
use sfd_faces::{Border, CREASE_ANGLE, Errors, Face, Node, Segmentation, Surface};

use crate::intersections::{LEAST_SHARP, REACH};
use crate::piece::Piece;
use crate::primitive::plane_axes;
use crate::votes::{Vote, Votes, index};
use crate::{Vector, grow};

/// A face's nodes within this many spacings show where it runs. They are enough to average the noise out.
const WINDOW: f64 = 6.0;
/// A face's normal is worth as much as one node that is this many spacings away. It holds a narrow face upright.
const LEVER: f64 = 2.0;
/// A node counts for little beyond this many spacings from the others' level. It may have been taken from the next face.
const STRAY: f64 = 0.5;
/// A surface cannot stand for its face at a crease if its form error is over the first of these many spacings, and a
/// fifth of the nodes there are further from it than the second. Heavy noise alone gives a form error of 1.5.
const UNEVEN: [f64; 2] = [2.0, 0.5];

/// How far from their line or arc the places on a crease may lie, in spacings.
const TOLERANCE: f64 = 0.3;
/// A shorter piece is a stray node's, in spacings.
const SHORTEST: f64 = 3.0;
/// Places within the first of these many spacings are in one run, and runs within the second are joined.
const GAP: [f64; 2] = [2.0, 12.0];

/// The nodes of all faces, ready to be searched.
pub(crate) struct Nodes<'a> {
    pub all: &'a [Node],
    pub tree: KdTree,
}

impl Nodes<'_> {
    /// The place near `start` where the nodes of two faces meet at a crease's angle.
    pub fn meeting(&self, faces: [usize; 2], start: Vector, spacing: f64) -> Option<Vector> {
        let plane = |side: usize, rough| self.tangent_plane(faces[side], start, spacing, rough);
        let rough = [plane(0, None)?, plane(1, None)?];
        let [a, b] = [0, 1].map(|side| plane(side, Some([rough[side], rough[1 - side]])).unwrap_or(rough[side]));
        let is_steep = a.normal(start).cross(&b.normal(start)).norm() > CREASE_ANGLE.sin();
        is_steep.then(|| Surface::intersection(&[a, b], start))
    }

    /// The least-squares plane of a face's nodes around a place. It starts from a `rough` one, if there is one, and
    /// then leaves out the nodes on the other face's.
    fn tangent_plane(&self, face: usize, at: Vector, spacing: f64, rough: Option<[Surface; 2]>) -> Option<Surface> {
        let mut near = Vec::new();
        self.tree.each_within(at.into(), WINDOW * spacing, |place, squared| {
            let node = &self.all[self.tree.rows()[place as usize] as usize];
            let is_own =
                node.face == face && rough.is_none_or(|[_, other]| other.distance(node.at).abs() > TOLERANCE * spacing);
            near.extend(is_own.then_some((node, 1.0 - squared / (WINDOW * spacing).powi(2))));
        });
        let nearest = near.iter().max_by(|a, b| a.1.total_cmp(&b.1))?.0;
        let normal = rough.map_or(nearest.normal, |[own, _]| own.normal(at));
        let [x, y] = plane_axes(normal);
        let level = median(near.iter().map(|(node, _)| normal.dot(&(node.at - at))))? / spacing;
        let (mut matrix, mut right) =
            (Matrix3::from_diagonal(&Vector::new(0.0, 1.0, 1.0)) * LEVER.powi(2), Vector::zeros());
        for (node, weight) in near {
            let way = (node.at - at) / spacing;
            let row = Vector::new(1.0, x.dot(&way), y.dot(&way));
            let weight = weight / (1.0 + ((normal.dot(&way) - level) / STRAY).powi(2)).powi(2);
            matrix += row * row.transpose() * weight;
            right += row * (weight * normal.dot(&way));
        }
        let [height, along_x, along_y] = matrix.cholesky()?.solve(&right).into();
        Some(Surface::Plane {
            point: at + normal * (height * spacing),
            normal: (normal - x * along_x - y * along_y).normalize(),
        })
    }
}

/// The lines and arcs along a border that [`wanders`].
pub(crate) fn pieces(border: &Border, nodes: &Nodes) -> Vec<Piece> {
    let vote = |node: &Node| {
        let at = nodes.meeting(border.faces, node.at, node.spacing)?;
        let vote = Vote { at, weight: 1.0, spacing: node.spacing, strength: 1.0, angle: None };
        ((at - node.at).norm() < REACH * node.spacing).then_some(vote)
    };
    let mut all: Vec<Vote> = border.nodes.iter().filter(|_| border.sharp > LEAST_SHARP).filter_map(vote).collect();
    all.extend(across_gaps(&all, |at, spacing| nodes.meeting(border.faces, at, spacing)));
    let pieces = grow::pieces(&Votes { all, tolerance: TOLERANCE }).into_iter().filter(|own| own.length() > SHORTEST);
    pieces.map(|piece| Piece { faces: Some(border.faces), error: Some(TOLERANCE / 1.5), ..piece }).collect()
}

/// Votes for the gaps between runs of them, wherever the faces still have a `meeting`. A low riser has few nodes.
fn across_gaps(votes: &[Vote], meeting: impl Fn(Vector, f64) -> Option<Vector>) -> Vec<Vote> {
    let (tree, mut pairs) = (index(votes), Vec::new());
    for (own, vote) in votes.iter().enumerate() {
        tree.each_within(vote.at.into(), GAP[1] * vote.spacing, |place, squared| {
            pairs.push((squared.sqrt() / vote.spacing, own, tree.rows()[place as usize] as usize))
        });
    }
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut runs, mut more) = (Groups::new(votes.len()), Vec::new());
    for (gap, from, to) in pairs {
        if runs.of(from) != runs.of(to) && gap > GAP[0] {
            let (steps, from, to) = ((2.0 * gap).ceil(), votes[from], votes[to]);
            let places = (1..steps as usize).map(|step| from.at.lerp(&to.at, step as f64 / steps));
            let is_on_crease =
                |at: &Vector| meeting(*at, from.spacing).is_some_and(|own| (own - at).norm() < from.spacing);
            more.extend(places.filter(is_on_crease).map(|at| Vote { at, ..from }));
        }
        runs.unite(from, to);
    }
    more
}

/// Whether a measured face is free-form beside a border, or strays from its surface too unevenly to stand for it there.
pub(crate) fn wanders(border: &Border, segmentation: &Segmentation) -> bool {
    let strays = |face: usize| {
        let Face { surface: Some(surface), form_error, .. } = segmentation.faces[face] else { return true };
        let own = border.nodes.iter().filter(|node| node.face == face);
        let is_off = |node: &&Node| surface.distance(node.at).abs() > UNEVEN[1] * node.spacing;
        form_error > UNEVEN[0] * border.nodes[0].spacing && 5 * own.clone().filter(is_off).count() > own.count()
    };
    !border.is_smooth && segmentation.errors(border.faces) != Errors::None && border.faces.into_iter().any(strays)
}
