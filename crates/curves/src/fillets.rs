//! Giving a small rounded turn the arc that its neighbours left it too few votes for.

use crate::Vector;
use crate::joints::{Joined, Tie};
use crate::piece::{Piece, closeness};
use crate::primitive::Primitive;
use crate::votes::Vote;

/// A longer piece, in spacings, is no chord of a missed arc.
const LONGEST_CHORD: f64 = 10.0;
/// In spacings. The detector's votes round off a true corner by nearly this much.
const LEAST_RADIUS: f64 = 2.8;

/// Replaces a kink, or a short piece between two, by an arc, if that fits as well and leaves no kink.
pub(crate) fn rounded((mut pieces, joints): Joined, tolerance: f64) -> Vec<Piece> {
    // For each end of each piece: the one end that it meets, and whether at a kink.
    let mut beyond = vec![[None; 2]; pieces.len()];
    let mut kinks = Vec::new();
    for joint in joints {
        if let [a @ Tie { end: Some(i), .. }, b @ Tie { end: Some(j), .. }] = joint.ties[..] {
            let is_kink = !joint.is_smooth(&pieces);
            (beyond[a.piece][i], beyond[b.piece][j]) = (Some((b, is_kink)), Some((a, is_kink)));
            kinks.extend(is_kink.then_some((None, [a, b])));
        }
    }
    let chord = |(middle, ends): (usize, &[Option<(Tie, bool)>; 2])| {
        let [a, b] = [ends[0]?, ends[1]?];
        ((a.1 || b.1) && pieces[middle].length() < LONGEST_CHORD).then_some((Some(middle), [a.0, b.0]))
    };
    let mut turns: Vec<_> = beyond.iter().enumerate().filter_map(chord).collect();
    let length = |middle: Option<usize>| middle.map_or(0.0, |middle| pieces[middle].length());
    turns.sort_by(|a, b| length(a.0).total_cmp(&length(b.0)));
    turns.extend(kinks);

    let mut changed = vec![[false; 2]; pieces.len()];
    for (middle, sides) in turns {
        let is_stale = |tie: &Tie| changed[tie.piece][tie.end.unwrap_or(0)];
        let is_stale = sides.iter().any(is_stale) || middle.is_some_and(|middle| changed[middle] != [false; 2]);
        let is_exact = sides.iter().map(|tie| tie.piece).chain(middle).any(|piece| pieces[piece].is_exact());
        if is_stale || is_exact || sides[0].piece == sides[1].piece {
            continue;
        }
        let lenders = sides.map(|tie| (&pieces[tie.piece], tie.end == Some(1)));
        let tries = [1.0, 2.0, 3.0].map(|loan| arc(middle.map(|middle| &pieces[middle]), lenders, loan, tolerance));
        let Some((_, [a, arc, b])) = tries.into_iter().flatten().max_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
        (pieces[sides[0].piece], pieces[sides[1].piece]) = (a, b);
        sides.iter().for_each(|tie| changed[tie.piece][tie.end.unwrap_or(0)] = true);
        match middle {
            Some(middle) => (pieces[middle], changed[middle]) = (arc, [true; 2]),
            None => pieces.push(arc),
        }
    }
    pieces
}

/// The arc through `middle` and the last `loan` spacings of its `sides`, with what it gains and what is left of them.
/// A side comes with whether it is its far end that meets the arc.
fn arc(middle: Option<&Piece>, sides: [(&Piece, bool); 2], loan: f64, tolerance: f64) -> Option<(f64, [Piece; 3])> {
    let fit = |primitive: &Primitive, votes: &[Vote]| -> f64 {
        votes.iter().map(|vote| vote.weight * closeness(primitive, vote, tolerance)).sum()
    };
    let mut votes = middle.map_or(Vec::new(), |middle| middle.votes.clone());
    // An arc for a kink is one piece more, and has to earn that. For a chord, a tie will do.
    let mut before = middle.map_or(1.0, |middle| fit(&middle.primitive, &votes) - 0.5);
    let [a, b] = sides.map(|(piece, is_far)| {
        let end = piece.span[usize::from(is_far)];
        let is_lent = |vote: &Vote| (piece.place(vote.at) - end).abs() < loan * piece.spacing;
        let (lent, kept): (Vec<Vote>, Vec<Vote>) = piece.votes.iter().copied().partition(is_lent);
        before += fit(&piece.primitive, &lent);
        votes.extend(lent);
        let rest = (kept.len() >= 3).then(|| Piece::new(piece.primitive, &kept))?;
        let end = rest.span[usize::from(is_far)];
        let outward = rest.primitive.tangent(end) * if is_far { 1.0 } else { -1.0 };
        Some((rest.primitive.at(end), outward, rest))
    });
    let (a, b) = (a?, b?);
    let arc = Piece::new(Primitive::circle(votes.iter().map(|vote| (vote.at, vote.weight)))?, &votes);
    let flows = |(at, outward, _): &(Vector, Vector, Piece)| {
        // Tangent curves touch where the circle runs as the side does.
        let Primitive::Circle { centre, normal, .. } = arc.primitive else { return false };
        let miss = ((centre - at).cross(outward).norm() - arc.primitive.radius()) / arc.spacing;
        miss.abs() < 0.8 * tolerance && normal.dot(outward).abs() < 0.35
    };
    let gain = fit(&arc.primitive, &votes) - before;
    let is_clear = arc.primitive.radius() > LEAST_RADIUS * arc.spacing && !arc.closed;
    (gain > 0.0 && is_clear && flows(&a) && flows(&b)).then_some((gain, [a.2, arc, b.2]))
}
