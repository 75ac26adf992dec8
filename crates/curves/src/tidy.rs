//! Mending broken pieces, and dropping fragments.

use sfd_cloud::Groups;

use crate::fillets::rounded;
use crate::grow::LEAST_RADIUS;
use crate::joints::{Joined, join};
use crate::piece::{Piece, closeness};
use crate::primitive::Primitive;

/// Each round can double the length of a mended piece.
const ROUNDS: usize = 8;
/// A piece that leads nowhere must be this many spacings long.
const SPUR: f64 = 3.5;
/// The same for an intersection of faces.
const EXACT_SPUR: f64 = 2.5;
/// A piece of this many spacings is a fragment of a long one that it meets, if its votes lie within a spacing of that.
/// One of up to twice the length is, if they lie nearer still.
const FRAGMENT: f64 = 4.0;
/// Connected intersections of faces must be this many spacings long, whatever the noise.
const LEAST_EXACT: f64 = 5.0;
/// Length counts towards a group's worth as far as its strength is above this.
const DOUBT: f64 = 0.3;

/// The pieces worth keeping. A connected group must be `least` spacings long, and longer if it is faint.
pub(crate) fn tidy(mut pieces: Vec<Piece>, tolerance: f64, least: f64) -> Vec<Piece> {
    let joined = |pieces| join(pieces, tolerance);
    // A short piece is more easily an accident.
    pieces.retain(|piece| piece.is_exact() || piece.strength() > 0.25 + 0.8 / piece.length());
    for _ in 0..ROUNDS {
        let before = pieces.len();
        pieces = mended(joined(without_fragments(joined(without_spurs(joined(pieces))))), tolerance);
        if pieces.len() == before {
            break;
        }
    }
    without_islands(joined(rounded(joined(pieces), tolerance)), least)
}

fn kept(pieces: Vec<Piece>, keep: &[bool]) -> Vec<Piece> {
    pieces.into_iter().zip(keep).filter_map(|(piece, &keep)| keep.then_some(piece)).collect()
}

/// Drops short pieces that lead nowhere.
fn without_spurs((pieces, joints): Joined) -> Vec<Piece> {
    let mut keep = vec![true; pieces.len()];
    for joint in joints {
        if let [tie] = joint.ties[..] {
            keep[tie.piece] = pieces[tie.piece].length() > if pieces[tie.piece].is_exact() { EXACT_SPUR } else { SPUR };
        }
    }
    kept(pieces, &keep)
}

/// Drops short pieces that only go on where a long one stopped early, or that cut its corner.
fn without_fragments((pieces, joints): Joined) -> Vec<Piece> {
    let mut keep = vec![true; pieces.len()];
    for joint in joints {
        for tie in &joint.ties {
            let short = &pieces[tie.piece];
            let explains = |long: &Piece| {
                let aside = || short.mean(|vote| long.primitive.distance(vote.at) / vote.spacing);
                short.length() < 2.0 * FRAGMENT
                    && long.length() > FRAGMENT.max(3.0 * short.length())
                    && aside() < (2.0 - short.length() / FRAGMENT).min(if short.is_exact() { 0.3 } else { 1.0 })
            };
            keep[tie.piece] &= !joint.ties.iter().any(|other| explains(&pieces[other.piece]));
        }
    }
    kept(pieces, &keep)
}

/// Drops each group of connected pieces that is short, or of which the detector was unsure.
pub(crate) fn without_islands((pieces, joints): Joined, least: f64) -> Vec<Piece> {
    let mut groups = Groups::new(pieces.len());
    for pair in joints.iter().flat_map(|joint| joint.ties.windows(2)) {
        groups.unite(pair[0].piece, pair[1].piece);
    }
    let mut worth = vec![0.0; pieces.len()];
    for (number, piece) in pieces.iter().enumerate() {
        // A whole circle is seldom an accident.
        let bonus = if piece.closed { 2.0 } else { 1.0 };
        worth[groups.of(number)] += bonus * piece.length() * (piece.strength() - DOUBT) / (1.0 - DOUBT);
    }
    let keep: Vec<bool> = (0..pieces.len())
        .map(|number| worth[groups.of(number)] > if pieces[number].is_exact() { LEAST_EXACT } else { least })
        .collect();
    kept(pieces, &keep)
}

/// Makes one piece of two that meet end to end, if one line or circle fits them as well.
fn mended((mut pieces, joints): Joined, tolerance: f64) -> Vec<Piece> {
    let (mut keep, mut changed) = (vec![true; pieces.len()], vec![false; pieces.len()]);
    for joint in joints {
        let [a, b] = joint.ties[..] else { continue };
        if b.end.is_none() || changed[a.piece] || changed[b.piece] {
            continue;
        }
        let (a, b) = (a.piece, b.piece);
        if a != b && (pieces[a].is_exact() || pieces[b].is_exact()) {
            // A traced piece that only goes on where a face ended early is given up for the intersection.
            let (own, traced) = if pieces[a].is_exact() { (a, b) } else { (b, a) };
            if let Some(both) = extended(&pieces[own], &pieces[traced], tolerance) {
                pieces[own] = both;
                (keep[traced], changed[a], changed[b]) = (false, true, true);
            }
        } else if a == b {
            pieces[a].close();
        } else if let Some(both) = as_one(&pieces[a], &pieces[b], tolerance) {
            (pieces[a], keep[b], changed[a], changed[b]) = (both, false, true, true);
        }
    }
    kept(pieces, &keep)
}

fn extended(exact: &Piece, other: &Piece, tolerance: f64) -> Option<Piece> {
    let is_on = other.mean(|vote| closeness(&exact.primitive, vote, 1.5 * tolerance)) > 0.6;
    (is_on && (!other.is_exact() || other.faces == exact.faces)).then(|| Piece {
        faces: exact.faces,
        error: exact.error,
        ..Piece::new(exact.primitive, &[&exact.votes[..], &other.votes].concat())
    })
}

fn as_one(a: &Piece, b: &Piece, tolerance: f64) -> Option<Piece> {
    let votes = [&a.votes[..], &b.votes].concat();
    let points = votes.iter().map(|vote| (vote.at, vote.weight));
    let fits = |primitive: &Primitive| {
        [a, b].iter().all(|piece| {
            let fit = |primitive: &Primitive| piece.mean(|vote| closeness(primitive, vote, tolerance));
            fit(primitive) > fit(&piece.primitive) - 0.1 - 1.5 / piece.votes.len() as f64
        })
    };
    let circle = Primitive::circle(points.clone()).filter(|circle| circle.radius() > LEAST_RADIUS * a.spacing);
    let primitive = Primitive::line(points).filter(fits).or_else(|| circle.filter(fits))?;
    Some(Piece::new(primitive, &votes))
}
