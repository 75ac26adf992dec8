//! Faces across seams.
//!
//! Two tiles' faces are one if they hold the same rows along their seam. The tile with most of a face's points gives
//! it, if it saw all of it. A face that no tile saw whole is joined by its surface.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use sfd_cloud::{Groups, Point};
use sfd_curves::{Outline, Reconstruction};
use sfd_faces::{Face, Fillet, Hole, Node, Segmentation, Vector};

use super::outlines;
use super::records::{Bore, FaceFields, Findings, NodeFields, Rounding};
use super::region::Region;
use super::tile::View;

/// Tiles compare their rows and curves within this many spacings of a seam.
pub(super) const BAND: f64 = 6.0;
/// A tile that saw a face whole has at least this share of the points that all tiles give it.
const NEARLY_ALL: f64 = 0.8;

/// A face as one tile saw it.
#[derive(Serialize, Deserialize)]
pub(super) struct SeenFace {
    #[serde(with = "FaceFields")]
    pub face: Face,
    pub outline: Outline,
    /// One of its nodes.
    #[serde(with = "NodeFields")]
    pub node: Node,
    hole: Option<Bore>,
    fillet: Option<Rounding>,
    /// How many of its points lie in the tile.
    own: usize,
    /// Whether it ends before the margin does.
    is_whole: bool,
}

/// The faces that have points in a tile, and the rows along its seams with their faces.
pub(super) fn seen(found: &Reconstruction, view: &View, points: &[Point]) -> (Vec<Option<SeenFace>>, Vec<(u64, u32)>) {
    let Segmentation { faces, labels, nodes, holes, fillets, .. } = &found.segmentation;
    // For each face, its rows in the tile, all its rows, and whether all were seen well.
    let (mut counts, mut seam) = (vec![(0, 0, true); faces.len()], Vec::new());
    for ((row, &label), (is_seen, spacing)) in view.rows.iter().zip(labels).zip(view.places(points)) {
        let Ok(face) = usize::try_from(label) else { continue };
        let (own, all, is_whole) = counts[face];
        counts[face] = (own + usize::from(view.region.holds(row.point)), all + 1, is_whole && is_seen);
        seam.extend((view.region.inset(row.point).abs() <= BAND * spacing).then_some((row.number, face as u32)));
    }
    let mut marks = vec![None; faces.len()];
    let inside = nodes.iter().filter(|node| view.region.holds(node.at.into()));
    inside.chain(nodes).for_each(|node| _ = marks[node.face].get_or_insert(*node));
    let face = |(number, face): (usize, &Face)| {
        let ((own, all, is_whole), node) = (counts[number], marks[number]?);
        // Repeated rows count once.
        let own = (own > 0).then(|| (face.count * own).div_ceil(all))?;
        let outline = found.outlines[number].clone();
        Some(SeenFace { face: face.clone(), outline, node, hole: None, fillet: None, own, is_whole })
    };
    let mut seen = Vec::from_iter(faces.iter().enumerate().map(face));
    holes.iter().for_each(|&hole| seen[hole.face].iter_mut().for_each(|face| face.hole = Some(Bore(hole))));
    fillets.iter().for_each(|&own| seen[own.face].iter_mut().for_each(|face| face.fillet = Some(Rounding(own))));
    seam.retain(|&(_, face)| seen[face as usize].is_some());
    (seen, seam)
}

/// The faces of the whole, their outlines, and for each tile the number in the whole of each of its faces, or -1.
pub(super) fn join(tiles: &mut [Findings], regions: &[Region]) -> (Segmentation, Vec<Outline>, Vec<Vec<i32>>) {
    let mut numbers = Vec::from_iter(tiles.iter().map(|tile| vec![-1; tile.faces.len()]));
    let (mut faces, mut places, mut seams) = (Vec::new(), Vec::new(), Vec::new());
    for (tile, findings) in tiles.iter_mut().enumerate() {
        seams.extend(
            std::mem::take(&mut findings.seam).into_iter().map(|(row, face)| (row, faces.len() + face as usize)),
        );
        places.extend((0..findings.faces.len()).map(|face| (tile, face)));
        faces.extend(std::mem::take(&mut findings.faces));
    }
    let mut groups = groups(&faces, &places, seams);
    let mut members =
        Vec::from_iter((0..faces.len()).filter(|&face| faces[face].is_some()).map(|face| (groups.of(face), face)));
    members.sort_unstable();
    let mut joined = Vec::new();
    for group in members.chunk_by(|a, b| a.0 == b.0) {
        let seen = group.iter().filter_map(|&(_, face)| Some((faces[face].take()?, regions[places[face].0])));
        joined.extend(as_one(seen.collect()).map(|face| (face, group)));
    }
    drop(faces);
    joined.sort_by_key(|(seen, _)| Reverse(seen.face.count));
    let mut whole = Segmentation { count: tiles.iter().map(|tile| tile.count).sum(), ..Segmentation::default() };
    let mut outlines = Vec::new();
    for (face, (seen, group)) in joined.into_iter().enumerate() {
        group.iter().map(|&(_, member)| places[member]).for_each(|(tile, own)| numbers[tile][own] = face as i32);
        whole.nodes.push(Node { face, ..seen.node });
        whole.holes.extend(seen.hole.map(|Bore(hole)| Hole { face, ..hole }));
        whole.fillets.extend(seen.fillet.map(|Rounding(fillet)| Fillet { face, ..fillet }));
        whole.faces.push(seen.face);
        outlines.push(seen.outline);
    }
    (whole, outlines, numbers)
}

/// Unites faces that share most of the rows which one has in the other's tile. `seams` has each row with a face of it.
fn groups(faces: &[Option<SeenFace>], places: &[(usize, usize)], mut seams: Vec<(u64, usize)>) -> Groups {
    seams.sort_unstable();
    let (mut shared, mut towards) = (BTreeMap::<_, usize>::new(), HashMap::<_, usize>::new());
    for views in seams.chunk_by(|a, b| a.0 == b.0) {
        for (&(_, a), &(_, b)) in views.iter().flat_map(|a| views.iter().map(move |b| (a, b))).filter(|(a, b)| a != b) {
            *shared.entry((a.min(b), a.max(b))).or_default() += usize::from(a < b);
            *towards.entry((a, places[b].0)).or_default() += 1;
        }
    }
    let mut pairs = Vec::from_iter(shared);
    pairs.sort_by_key(|&(_, count)| Reverse(count));
    let mut groups = Groups::new(faces.len());
    for ((a, b), count) in pairs {
        let [most_of_a, most_of_b] = [(a, b), (b, a)].map(|(own, other)| 2 * count > towards[&(own, places[other].0)]);
        let [mut first, mut second] = [a, b].map(|face| groups.of(face));
        let seen = |face: usize| faces[face].as_ref().expect("a seam's rows have faces that were kept");
        if seen(first).own < seen(second).own {
            (first, second) = (second, first);
        }
        let are_same = most_of_a && most_of_b && (seen(a).is_whole || seen(b).is_whole);
        // The largest stands for its group, so that gently bent ground does not become one plane step by step.
        if are_same
            || ((most_of_a || most_of_b) && [a, b, second].iter().all(|&other| seen(first).carries(seen(other))))
        {
            groups.unite(first, second);
        }
    }
    groups
}

impl SeenFace {
    /// Whether another face lies on its surface.
    fn carries(&self, other: &Self) -> bool {
        let tolerance = self.face.tolerance + other.face.tolerance;
        let is_near = |at: Vector| self.face.surface.is_none_or(|surface| surface.distance(at).abs() <= tolerance);
        let on_its_surface = other.face.surface.map_or(other.node.at, |surface| surface.project(other.node.at));
        let rim = other.outline.iter().take(1).flatten().map(|&point| point.into());
        self.face.kind() == other.face.kind() && rim.chain([on_its_surface]).all(is_near)
    }
}

/// One face from its views. There is none if its points lie mostly in a tile that gave them to other faces.
fn as_one(mut views: Vec<(SeenFace, Region)>) -> Option<SeenFace> {
    let count: usize = views.iter().map(|(seen, _)| seen.own).sum();
    let has_all = |seen: &SeenFace| seen.is_whole && seen.face.count as f64 >= NEARLY_ALL * count as f64;
    views.sort_by_key(|(seen, _)| Reverse((has_all(seen), seen.own)));
    let first = &views[0].0;
    if has_all(first) {
        let is_main = 3 * count >= first.face.count;
        let seen = views.swap_remove(0).0;
        return is_main.then_some(SeenFace { face: Face { count, ..seen.face }, ..seen });
    }
    let squares: f64 = views.iter().map(|(seen, _)| seen.own as f64 * seen.face.residual.powi(2)).sum();
    let form_error = views.iter().map(|(seen, _)| seen.face.form_error).fold(0.0, f64::max);
    let outline = outlines::union(&views);
    let seen = views.swap_remove(0).0;
    let face = Face { count, residual: (squares / count as f64).sqrt(), form_error, ..seen.face };
    Some(SeenFace { face, outline, ..seen })
}
