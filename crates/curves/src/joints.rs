//! Where pieces meet: end to end, or an end against another's side.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use nalgebra::Matrix3;
use rayon::prelude::*;
use sfd_cloud::{KdTree, Point};

use crate::Vector;
use crate::piece::Piece;

/// A crease that turns by more than this has a corner.
pub(crate) const CORNER_TURN: f64 = 30f64.to_radians();
/// The most strain that uniting two joints may add.
const MOST_STRAIN: f64 = 8.0;
/// Ends that are more spacings apart would strain too much.
const FURTHEST: f64 = 14.0;

/// A place on a piece that is tied to a joint.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tie {
    pub piece: usize,
    /// 0 or 1, or `None` where the piece passes through.
    pub end: Option<usize>,
    place: f64,
    /// The spacing there.
    pub spacing: f64,
}

/// Every end of a piece has a joint, if only of its own.
#[derive(Clone, Debug)]
pub(crate) struct Joint {
    pub at: Vector,
    pub ties: Vec<Tie>,
    /// How badly its ties agree on `at`, as a sum of squared errors in standard deviations.
    strain: f64,
}

impl Joint {
    /// The point that least bends and stretches the tied pieces.
    fn new(ties: Vec<Tie>, pieces: &[Piece], tolerance: f64) -> Self {
        let mut at =
            ties.iter().map(|tie| pieces[tie.piece].primitive.at(tie.place)).sum::<Vector>() / ties.len() as f64;
        let mut strain = 0.0;
        // The springs depend on where the joint is, which settles at once.
        for _ in 0..if ties.len() > 1 { 3 } else { 0 } {
            let springs: Vec<_> = ties.iter().map(|tie| tie.spring(&pieces[tie.piece], at, tolerance)).collect();
            let stiffness: Matrix3<f64> = springs.iter().map(|spring| spring.1).sum();
            let pull: Vector = springs.iter().map(|(rest, stiffness)| stiffness * (rest - at)).sum();
            at += stiffness.cholesky().map_or(Vector::zeros(), |factors| factors.solve(&pull));
            strain = springs.iter().map(|(rest, stiffness)| (at - rest).dot(&(stiffness * (at - rest)))).sum();
        }
        Self { at, ties, strain }
    }

    /// If it is just two ends, the directions in which they arrive.
    pub fn outward(&self, pieces: &[Piece]) -> Option<[Vector; 2]> {
        let [a, b] = self.ties[..] else { return None };
        let outward = |tie: Tie| {
            Some(pieces[tie.piece].primitive.tangent(tie.place(self, pieces)) * (2.0 * tie.end? as f64 - 1.0))
        };
        Some([outward(a)?, outward(b)?])
    }

    /// If it is just two ends, the angle by which the curve turns.
    pub fn turn(&self, pieces: &[Piece]) -> Option<f64> {
        self.outward(pieces).map(|[a, b]| a.angle(&-b))
    }

    /// Whether one curve runs through without a kink.
    pub fn is_smooth(&self, pieces: &[Piece]) -> bool {
        // A free curve between two faces has kinks only because it was traced in pieces.
        let is_one = matches!(self.ties[..], [a, b] if pieces[a.piece].faces.is_some()
            && pieces[a.piece].faces == pieces[b.piece].faces);
        self.turn(pieces).is_some_and(|turn| turn <= if is_one { 2.0 * CORNER_TURN } else { CORNER_TURN })
    }
}

impl Tie {
    fn new(pieces: &[Piece], piece: usize, end: Option<usize>, place: f64) -> Self {
        let votes = &pieces[piece].votes;
        Self { piece, end, place, spacing: votes[pieces[piece].votes_before(place).min(votes.len() - 1)].spacing }
    }

    /// Where it would rest, and how stiffly it holds a joint near `at`: firmly across the piece, and loosely along it.
    fn spring(&self, piece: &Piece, at: Vector, tolerance: f64) -> (Vector, Matrix3<f64>) {
        let place = piece.primitive.place(at, self.place);
        let (tangent, length) = (piece.primitive.tangent(place), piece.length().max(1.0));
        let stretch = self.end.map_or(0.0, |end| (place - self.place) * (2.0 * end as f64 - 1.0) / self.spacing);
        // Votes often stop short of a corner, but seldom pass it. A short piece is less sure of its direction.
        let lengthways = match self.end {
            None => f64::INFINITY,
            Some(_) if stretch > 0.0 && piece.is_exact() => 2.0,
            Some(_) if stretch > 0.0 => (1.5 + 0.1 * length).min(3.0),
            Some(_) => 1.0,
        };
        let sideways = piece.error.unwrap_or(0.55 * tolerance) * (1.0 + (2.0 + stretch.max(0.0)) / length);
        let [lengthways, sideways] = [lengthways, sideways].map(|spread| (spread * self.spacing).powi(-2));
        let rest = piece.primitive.at(place) + tangent * (self.place - place);
        (rest, Matrix3::identity() * sideways + tangent * tangent.transpose() * (lengthways - sideways))
    }

    /// Where on its piece a joint lies.
    pub fn place(&self, joint: &Joint, pieces: &[Piece]) -> f64 {
        pieces[self.piece].primitive.place(joint.at, self.place)
    }
}

/// Pieces, and the joints that number them.
pub(crate) type Joined = (Vec<Piece>, Vec<Joint>);

pub(crate) fn join(pieces: Vec<Piece>, tolerance: f64) -> Joined {
    let mut joints = end_to_end(&pieces, tolerance);
    against_sides(&mut joints, &pieces, tolerance);
    (pieces, joints)
}

/// Starts with a joint at each end, and unites the pair that strains least until all would strain too much.
fn end_to_end(pieces: &[Piece], tolerance: f64) -> Vec<Joint> {
    let open = pieces.iter().enumerate().filter(|(_, piece)| !piece.closed);
    let ends = open.flat_map(|(piece, own)| [0, 1].map(|end| Tie::new(pieces, piece, Some(end), own.span[end])));
    let mut joints: Vec<Joint> = ends.map(|tie| Joint::new(vec![tie], pieces, tolerance)).collect();
    let index = KdTree::new(&joints.iter().map(|joint| joint.at.into()).collect::<Vec<Point>>());
    let united = |a: &Joint, b: &Joint| {
        // Only an arc of over half a turn may meet itself.
        let folds = |tie: &Tie| {
            let piece = &pieces[tie.piece];
            b.ties.iter().any(|other| other.piece == tie.piece)
                && piece.span[1] - piece.span[0] < piece.primitive.period() / 2.0
        };
        let both = Joint::new([&a.ties[..], &b.ties].concat(), pieces, tolerance);
        let strain = (both.strain - a.strain - b.strain).abs();
        let longest = |joint: &Joint| joint.ties.iter().map(|tie| pieces[tie.piece].length()).fold(0.0, f64::max);
        // Long pieces choose first, so that a short one cannot come between them.
        let rank = strain + 4.0 / longest(a).min(longest(b));
        (strain < MOST_STRAIN && !a.ties.iter().any(folds)).then_some((rank.to_bits(), both))
    };
    let spacing = |joint: usize| joints[joint].ties[0].spacing;
    let is_near = |&[a, b]: &[usize; 2]| (joints[a].at - joints[b].at).norm() < FURTHEST * spacing(a).max(spacing(b));
    let pairs = |a: usize, near: &[u32]| {
        Vec::from_iter(near[1..].iter().map(|&b| [a.min(b as usize), a.max(b as usize)]).filter(is_near))
    };
    let mut pairs = index.map_neighbours(12, pairs).concat();
    pairs.sort_unstable();
    pairs.dedup();
    let ranked = |[a, b]: [usize; 2]| united(&joints[a], &joints[b]).map(|(rank, _)| Reverse((rank, a, b)));
    let mut queue: BinaryHeap<_> = pairs.into_par_iter().with_min_len(64).filter_map(ranked).collect();
    let mut parent: Vec<usize> = (0..joints.len()).collect();
    while let Some(Reverse((expected, mut a, mut b))) = queue.pop() {
        while parent[a] != a || parent[b] != b {
            (a, b) = (parent[a], parent[b]);
        }
        match united(&joints[a], &joints[b]).filter(|_| a != b) {
            Some((rank, _)) if rank > expected => queue.push(Reverse((rank, a, b))),
            Some((_, both)) => (joints[a], parent[b]) = (both, a),
            None => {}
        }
    }
    joints.into_iter().enumerate().filter(|&(number, _)| parent[number] == number).map(|(_, joint)| joint).collect()
}

/// Ties each kink or loose end to a piece that passes through it.
fn against_sides(joints: &mut [Joint], pieces: &[Piece], tolerance: f64) {
    let votes =
        pieces.iter().enumerate().flat_map(|(number, piece)| piece.votes.iter().map(move |vote| (vote, number)));
    let (points, owners): (Vec<Point>, Vec<usize>) = votes.map(|(vote, owner)| (Point::from(vote.at), owner)).unzip();
    let index = KdTree::new(&points);
    for joint in joints.iter_mut().filter(|joint| !joint.is_smooth(pieces)) {
        let mut near: Vec<usize> =
            index.nearest(joint.at.into(), 16).iter().map(|near| owners[near.0 as usize]).collect();
        near.sort_unstable();
        near.dedup();
        let tied = |number: usize| {
            let piece = &pieces[number];
            let tie = Tie::new(pieces, number, None, piece.place(joint.at));
            let both = Joint::new([&joint.ties[..], &[tie]].concat(), pieces, tolerance);
            let (place, margin) = (piece.place(both.at), 1.5 * tie.spacing);
            let is_inside = piece.closed || (piece.span[0] + margin..piece.span[1] - margin).contains(&place);
            let is_new = joint.ties.iter().all(|tie| tie.piece != number);
            (is_inside && is_new && both.strain - joint.strain < MOST_STRAIN / 2.0).then_some(both)
        };
        if let Some(both) = near.into_iter().filter_map(tied).min_by(|a, b| a.strain.total_cmp(&b.strain)) {
            *joint = both;
        }
    }
}
