//! Curves across seams.
//!
//! A tile keeps each curve that it saw whole and has a fair share of. It cuts the others off a little beyond its seams,
//! where they overlap their next pieces and are spliced. Of what two tiles still both have, the longer stays.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use sfd_cloud::vector::{add, distance, dot, scale, sub};
use sfd_cloud::{Curve, CurveShape, KdTree, Point, Wireframe, median};

use super::faces::BAND;
use super::records::CurveFields;
use super::region::Region;
use super::tile::View;

/// Two tiles' views of a curve or a corner lie within this many spacings of each other.
const SAME: f64 = 1.5;
/// The cosine of the greatest angle between them.
const PARALLEL: f64 = 0.8;
/// So many of the nearest are tried for a match.
const CANDIDATES: usize = 8;

/// What a curve ends in.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum End {
    Loose,
    Corner,
    BoundaryCorner,
    /// It goes on in another tile.
    Cut,
}

/// A curve as one tile saw it.
#[derive(Serialize, Deserialize)]
pub(super) struct SeenCurve {
    #[serde(with = "CurveFields")]
    curve: Curve,
    ends: [End; 2],
    spacing: f64,
    is_on_seam: bool,
    /// Once it is spliced, it is no one tile's.
    #[serde(skip)]
    tile: Option<usize>,
}

/// The curves that a tile keeps.
pub(super) fn seen(Wireframe { corners, curves, boundary_corners }: Wireframe, view: &View) -> Vec<SeenCurve> {
    let bits = |point: &Point| point.map(f64::to_bits);
    let [corners, boundary_corners] =
        [corners, boundary_corners].map(|own| HashSet::<_>::from_iter(own.iter().map(bits)));
    let end = |point: &Point| match bits(point) {
        key if corners.contains(&key) => End::Corner,
        key if boundary_corners.contains(&key) => End::BoundaryCorner,
        _ => End::Loose,
    };
    // The middles too, since both ends of a long line may lie beyond the margin.
    let marks = |curve: &Curve| {
        Vec::from_iter(curve.points.iter().copied().chain(curve.segments().map(|ends| along(ends, 0.5))))
    };
    let mut places = view.places(&Vec::from_iter(curves.iter().flat_map(marks))).into_iter();
    let (region, mut seen) = (view.region, Vec::new());
    for curve in curves {
        let places = Vec::from_iter(places.by_ref().take(curve.points.len() + curve.segments().count()));
        let spacing = median(places.iter().map(|place| place.1).filter(|&spacing| spacing > 0.0)).unwrap_or(0.0);
        let inside = |curve: &Curve| -> f64 {
            curve.segments().filter_map(|ends| region.clip(ends, SAME * spacing)).map(|[a, b]| distance(a, b)).sum()
        };
        let is_on_seam = curve.points.iter().any(|&point| region.inset(point) <= BAND * spacing);
        let is_whole = places.iter().all(|place| place.0);
        let pieces = match is_whole {
            true => {
                Vec::from_iter((!is_on_seam || 3.0 * inside(&curve) >= curve.length()).then_some((curve, [false; 2])))
            }
            false => {
                Vec::from_iter(cut(&curve, region, BAND * spacing).into_iter().filter(|piece| inside(&piece.0) > 0.0))
            }
        };
        for (curve, are_cut) in pieces {
            let ends = [0, 1].map(|side| if are_cut[side] { End::Cut } else { end(&tip(&curve, side)) });
            seen.push(SeenCurve { curve, ends, spacing, is_on_seam, tile: None });
        }
    }
    seen
}

/// The pieces of a curve that lie within `slack` of a region, each with whether its ends were cut.
fn cut(curve: &Curve, region: Region, slack: f64) -> Vec<(Curve, [bool; 2])> {
    let mut runs: Vec<Vec<Point>> = Vec::new();
    for [from, to] in curve.segments().filter_map(|ends| region.clip(ends, slack)) {
        match runs.last_mut().filter(|run| run.last() == Some(&from)) {
            Some(run) => run.push(to),
            None => runs.push(vec![from, to]),
        }
    }
    if curve.closed && runs.last().and_then(|run| run.last()) == runs.first().map(|run| &run[0]) {
        match runs.pop() {
            Some(_) if runs.is_empty() => return vec![(curve.clone(), [false; 2])],
            Some(last) => drop(runs[0].splice(..1, last)),
            None => {}
        }
    }
    let piece = |points: Vec<Point>| {
        let piece = Curve { points, closed: false, faces: curve.faces.clone(), ..*curve };
        let are_cut = [0, 1].map(|side| curve.closed || tip(&piece, side) != tip(curve, side));
        (piece, are_cut)
    };
    runs.into_iter().map(piece).collect()
}

/// The wireframe of the whole, from each tile's curves and the `numbers` in the whole of its faces.
pub(super) fn join(tiles: impl Iterator<Item = Vec<SeenCurve>>, regions: &[Region], numbers: &[Vec<i32>]) -> Wireframe {
    let (mut curves, mut on_seams) = (Vec::new(), Vec::new());
    for (tile, own) in tiles.enumerate() {
        for mut seen in own {
            seen.curve.faces =
                seen.curve.faces.iter().filter_map(|&face| numbers[tile][face].try_into().ok()).collect();
            seen.curve.faces.dedup();
            seen.tile = Some(tile);
            if seen.is_on_seam { &mut on_seams } else { &mut curves }.push(seen);
        }
    }
    curves.extend(without_repeats(spliced(on_seams)));
    share_corners(&mut curves, regions);
    let corners = |kind: End| {
        let own = |seen: &SeenCurve| [0, 1].map(|side| (seen.ends[side] == kind).then(|| tip(&seen.curve, side)));
        Vec::from_iter(curves.iter().flat_map(own).flatten())
    };
    let (corners, boundary_corners) = (corners(End::Corner), corners(End::BoundaryCorner));
    let mut wireframe =
        Wireframe { corners, boundary_corners, curves: curves.into_iter().map(|seen| seen.curve).collect() };
    wireframe.drop_bare_corners();
    wireframe
}

/// With the pieces joined whose cut ends lie on each other.
fn spliced(pieces: Vec<SeenCurve>) -> Vec<SeenCurve> {
    let links = links(&pieces);
    let (mut pieces, mut chains) = (Vec::from_iter(pieces.into_iter().map(Some)), Vec::new());
    // Chains are walked from a free end. What is left then are loops.
    let starts = (0..links.len()).filter(|&end| links[end].is_none()).chain(0..links.len());
    for start in starts {
        let (mut chain, mut next) = (Vec::new(), Some(start));
        while let Some((end, piece)) = next.and_then(|end| Some((end, pieces[end / 2].take()?))) {
            chain.push(if end % 2 == 0 { piece } else { piece.reversed() });
            next = links[end ^ 1];
        }
        chains.extend((!chain.is_empty()).then(|| as_one(chain, next == Some(start))));
    }
    chains
}

/// For each end, numbered as twice its piece plus its side, the end that it goes on in.
fn links(pieces: &[SeenCurve]) -> Vec<Option<usize>> {
    let ends = Vec::from_iter((0..2 * pieces.len()).filter(|end| pieces[end / 2].ends[end % 2] == End::Cut));
    let at = |end: usize| tip(&pieces[end / 2].curve, end % 2);
    let tree = KdTree::new(&Vec::from_iter(ends.iter().map(|&end| at(end))));
    let mut pairs = Vec::new();
    for &a in &ends {
        // Where a curve crosses a seam at a slant, its two cut ends are far apart, with others between them.
        for b in tree.nearest(at(a), 4 * CANDIDATES).into_iter().map(|(row, _)| ends[row as usize]) {
            let (own, other) = (&pieces[a / 2], &pieces[b / 2]);
            if own.tile == other.tile || own.curve.boundary != other.curve.boundary {
                continue;
            }
            let gap = nearest(&other.curve, at(a)).1.max(nearest(&own.curve, at(b)).1) / own.spacing.max(other.spacing);
            // Ends that are side by side belong to two views of the same stretch.
            pairs.extend(
                (gap <= SAME && distance(at(a), at(b)) > BAND * own.spacing.min(other.spacing)).then_some((gap, a, b)),
            );
        }
    }
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut links = vec![None; 2 * pieces.len()];
    for (_, a, b) in pairs {
        if links[a].is_none() && links[b].is_none() {
            (links[a], links[b]) = (Some(b), Some(a));
        }
    }
    links
}

/// One curve of pieces that each start on the one before. The longest gives its attributes.
fn as_one(mut chain: Vec<SeenCurve>, closed: bool) -> SeenCurve {
    if chain.len() == 1 {
        return chain.remove(0);
    }
    // Each piece takes over where the one before it ends.
    let mut points = Vec::new();
    for (number, piece) in chain.iter().enumerate() {
        let before = (number > 0 || closed).then(|| &chain[(number + chain.len() - 1) % chain.len()].curve);
        points.extend(&piece.curve.points[before.map_or(0, |before| nearest(&piece.curve, tip(before, 1)).0 + 1)..]);
    }
    let ends = if closed { [End::Loose; 2] } else { [chain[0].ends[0], chain[chain.len() - 1].ends[1]] };
    let are_lines = !closed && chain.iter().all(|piece| piece.curve.shape == CurveShape::Line);
    chain.sort_by(|a, b| a.curve.length().total_cmp(&b.curve.length()));
    let SeenCurve { curve, spacing, .. } = chain.pop().expect("a chain has pieces");
    let chord = Curve { points: vec![points[0], points[points.len() - 1]], ..Curve::default() };
    let fits = |away: &dyn Fn(Point) -> f64| points.iter().all(|&point| away(point) <= spacing);
    let (shape, points) = match curve.shape {
        _ if are_lines && fits(&|point| nearest(&chord, point).1) => (CurveShape::Line, chord.points),
        CurveShape::Round { centre, normal, radius }
            if fits(&|point| (distance(point, centre) - radius).hypot(dot(sub(point, centre), normal))) =>
        {
            (curve.shape, points)
        }
        _ => (CurveShape::Polyline, points),
    };
    SeenCurve { curve: Curve { shape, closed, points, ..curve }, ends, spacing, is_on_seam: true, tile: None }
}

impl SeenCurve {
    fn reversed(mut self) -> Self {
        self.curve.points.reverse();
        self.ends.reverse();
        if let CurveShape::Round { normal, .. } = &mut self.curve.shape {
            *normal = scale(*normal, -1.0);
        }
        self
    }

    /// Places along it about a spacing apart, each with its direction there.
    fn marks(&self) -> impl Iterator<Item = (Point, Point)> {
        /// The most on one segment.
        const MOST: usize = 100_000;
        self.curve.segments().filter(|[from, to]| from != to).flat_map(|[from, to]| {
            let length = distance(from, to);
            let (count, way) =
                (((length / self.spacing).ceil() as usize).min(MOST), scale(sub(to, from), length.recip()));
            (0..count).map(move |step| (along([from, to], (step as f64 + 0.5) / count as f64), way))
        })
    }
}

/// Without the curves that run beside longer ones of other tiles for most of their length.
fn without_repeats(mut curves: Vec<SeenCurve>) -> Vec<SeenCurve> {
    curves.sort_by(|a, b| b.curve.length().total_cmp(&a.curve.length()));
    let marks =
        curves.iter().enumerate().flat_map(|(number, seen)| seen.marks().map(move |(at, way)| (at, (number, way))));
    let (places, marks): (Vec<Point>, Vec<(usize, Point)>) = marks.unzip();
    let (tree, mut kept) = (KdTree::new(&places), Vec::<bool>::new());
    for seen in &curves {
        let is_covered = |&(at, way): &(Point, Point)| {
            let near = tree.nearest(at, 2 * CANDIDATES).into_iter().filter(|&(_, away)| away <= SAME * seen.spacing);
            near.map(|(mark, _)| marks[mark as usize]).any(|(number, other_way)| {
                let other = &curves[number];
                let is_other_view = other.tile != seen.tile || seen.tile.is_none();
                kept.get(number) == Some(&true) && is_other_view && dot(way, other_way).abs() >= PARALLEL
            })
        };
        kept.push(2 * seen.marks().filter(is_covered).count() <= seen.marks().count());
    }
    curves.into_iter().zip(kept).filter_map(|(seen, kept)| kept.then_some(seen)).collect()
}

/// Moves the corners of curves on seams to where another tile has them, if that one has the better claim.
fn share_corners(curves: &mut [SeenCurve], regions: &[Region]) {
    let is_corner = |&end: &usize| matches!(curves[end / 2].ends[end % 2], End::Corner | End::BoundaryCorner);
    let ends = Vec::from_iter((0..2 * curves.len()).filter(is_corner));
    let places = Vec::from_iter(ends.iter().map(|end| tip(&curves[end / 2].curve, end % 2)));
    // The tile that holds a corner comes first, and spliced curves last.
    let claim = |row: usize| {
        let tile = curves[ends[row] / 2].tile;
        (tile.is_none(), !tile.is_some_and(|tile| regions[tile].holds(places[row])), tile)
    };
    let (tree, mut moves) = (KdTree::new(&places), Vec::new());
    for (row, &end) in ends.iter().enumerate().filter(|(_, end)| curves[*end / 2].is_on_seam) {
        let near =
            tree.nearest(places[row], CANDIDATES).into_iter().filter(|near| near.1 <= SAME * curves[end / 2].spacing);
        let others = near.map(|near| near.0 as usize).filter(|&other| claim(other).2 != claim(row).2);
        let best = others.filter(|&other| claim(other) < claim(row)).min_by_key(|&other| claim(other));
        moves.extend(best.map(|other| (end, places[other])));
    }
    for (end, to) in moves {
        let curve = &mut curves[end / 2].curve;
        let (last, far) = (curve.points.len() - 1, tip(curve, 1 - end % 2));
        if to != far {
            curve.points[last * (end % 2)] = to;
        }
    }
}

/// A curve's first point for side 0, and its last for 1.
fn tip(curve: &Curve, side: usize) -> Point {
    curve.points[side * (curve.points.len() - 1)]
}

fn along([from, to]: [Point; 2], share: f64) -> Point {
    add(from, scale(sub(to, from), share))
}

/// The number of a curve's segment that is nearest to a point, and its distance.
fn nearest(curve: &Curve, point: Point) -> (usize, f64) {
    let away = |[from, to]: [Point; 2]| {
        let way = sub(to, from);
        distance(
            point,
            along([from, to], (dot(sub(point, from), way) / dot(way, way).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)),
        )
    };
    curve.segments().map(away).enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((0, f64::INFINITY))
}
