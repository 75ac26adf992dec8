//! From junctions, where three labels meet, to vertices, where any number of faces do.

use std::collections::HashMap;

use rayon::prelude::*;
use sfd_cloud::Groups;

use crate::borders::{Border, Split};
use crate::constraints::{Contact, Rejected};
use crate::labelling::Labelling;
use crate::paths::{Path, REACH};
use crate::tracing::length;
use crate::{Geometry, Vector};

/// Surfaces that meet more spacings away from their junction are brought to it.
const PINNED: f64 = 3.0;
/// An opening with no wall is none if it is fewer spacings round.
const PINHOLE: f64 = 12.0;
/// Vertices that are nearer than this many spacings may be one.
const SHORT: f64 = 0.7;
/// That is doubled where the surfaces are unsure by so many spacings.
const UNSURE: f64 = 1.0 / 30.0;

/// One or more junctions that are one vertex.
#[derive(Clone, Default)]
pub(crate) struct Corner {
    patches: Vec<usize>,
    tangents: Vec<[usize; 2]>,
    seed: Vector,
    spacing: f64,
}

/// The vertices, those at each border's ends, and whether each border is an edge. One is not if its ends are one point,
/// as where four faces meet.
pub(crate) fn corners(
    borders: &[Border],
    paths: &[Path],
    split: &Split,
    labelling: &Labelling,
    rejected: &Rejected,
) -> (Vec<Corner>, Vec<[usize; 2]>, Vec<bool>) {
    let (mut numbers, mut corners, mut ends) = (HashMap::new(), Vec::<Corner>::new(), Vec::new());
    for (border, path) in borders.iter().zip(paths) {
        ends.push(border.ends().map(|vertex| {
            let number = *numbers.entry(vertex).or_insert(corners.len());
            let own = Corner { seed: split.mesh.vertices[vertex as usize], spacing: path.spacing, ..Corner::default() };
            corners.extend((number == corners.len()).then(|| own.clone()));
            corners[number] = corners[number].with(&Corner {
                patches: path.patches.to_vec(),
                tangents: path.tangents().to_vec(),
                ..own
            });
            number
        }));
    }
    let places: Vec<Vector> = corners.par_iter().map(|corner| corner.place(labelling)).collect();
    let apart = |border: usize| (places[ends[border][0]] - places[ends[border][1]]).norm() / paths[border].spacing;
    let is_short = |&border: &usize| {
        let Path { points, spacing, .. } = &paths[border];
        !borders[border].is_closed
            && length(points) < REACH * spacing
            && (apart(border) < 2.0 * SHORT || points.len() < 8)
    };
    let mut short: Vec<usize> = (0..borders.len()).filter(is_short).collect();
    short.sort_by(|&a, &b| apart(a).total_cmp(&apart(b)));
    let (mut groups, mut is_edge) = (Groups::new(corners.len()), vec![true; borders.len()]);
    for (border, path) in paths.iter().enumerate().filter(|own| borders[own.0].is_closed) {
        // A thin wall may have a pinhole where its samples are sparse.
        let [a, b] =
            path.patches.map(|patch| labelling.patches[patch].geometry.measure(path.points[0]).unwrap_or_default().1);
        let is_elsewhere = |face: &usize| borders.iter().any(|other| !other.is_closed && other.faces.contains(face));
        is_edge[border] = a.dot(&b) > -0.9
            || length(&path.points) > PINHOLE * path.spacing
            || !borders[border].faces.iter().all(is_elsewhere);
    }
    for border in short {
        let [a, b] = ends[border].map(|end| groups.of(end));
        let mut both = corners[a].with(&corners[b]);
        let patches = || both.patches.iter().map(|&patch| &labelling.patches[patch]);
        let allowed = patches().map(|patch| patch.uncertainty).fold(labelling.tolerance, f64::max);
        let is_meshed = patches().any(|patch| patch.geometry == Geometry::Mesh);
        let (tangents, fitted) = (both.tangents.len(), patches().filter(|patch| patch.measured.is_some()).count());
        // Beside tangents, surfaces meet nearly everywhere, so only the ends' own places tell.
        let is_loose = tangents > 0 || fitted < 4;
        let reach = if is_loose { SHORT * (1.0 + (allowed / (UNSURE * both.spacing)).min(1.0)) } else { f64::INFINITY };
        both.tangents.retain(|&pair| pair != paths[border].patches);
        let meets = || labelling.meeting(&both.patches, &[], both.spacing).miss(both.place(labelling)) < allowed;
        let is_rejected = both.contact(labelling).is_some_and(|own| rejected.contacts.contains(&own.patches));
        if a != b
            && !is_meshed
            && !is_rejected
            && (apart(border) < reach || !is_near(&places, ends[border], &paths[border]))
            && meets()
        {
            (corners[a], is_edge[border]) = (both, false);
            groups.unite(a, b);
        }
    }
    let kept: Vec<usize> = (0..corners.len()).filter(|&corner| groups.of(corner) == corner).collect();
    let ends = ends
        .iter()
        .map(|own| own.map(|end| kept.binary_search(&groups.of(end)).expect("it leads its group")))
        .collect();
    (kept.into_iter().map(|corner| corners[corner].clone()).collect(), ends, is_edge)
}

/// Whether a path's vertices were found near its ends, and in its order.
fn is_near(places: &[Vector], [from, to]: [usize; 2], Path { points, spacing, .. }: &Path) -> bool {
    let (first, last) = (points[0], points[points.len() - 1]);
    (places[from] - first).norm().max((places[to] - last).norm()) < 0.5 * REACH * spacing
        && (places[to] - places[from]).dot(&(last - first)) > 0.0
}

impl Corner {
    fn with(&self, other: &Self) -> Self {
        fn united<T: Ord + Clone>(a: &[T], b: &[T]) -> Vec<T> {
            std::collections::BTreeSet::from_iter(a.iter().chain(b)).into_iter().cloned().collect()
        }
        let (patches, tangents) = (united(&self.patches, &other.patches), united(&self.tangents, &other.tangents));
        Self { patches, tangents, seed: self.seed.lerp(&other.seed, 0.5), spacing: self.spacing }
    }

    pub fn place(&self, labelling: &Labelling) -> Vector {
        labelling.meeting(&self.patches, &self.tangents, self.spacing).vertex(self.seed)
    }

    /// Three surfaces meet by themselves, unless they cross so gently that they do so far away. More must be made to.
    pub fn contact(&self, labelling: &Labelling) -> Option<Contact> {
        let patches: Vec<usize> =
            self.patches.iter().copied().filter(|&own| labelling.patches[own].measured.is_some()).collect();
        let meeting = labelling.meeting(&patches, &self.tangents, self.spacing);
        let (near, exact) = (meeting.crossing(self.seed), meeting.place(self.seed));
        let is_apart = self.tangents.is_empty() && patches.len() < 4 && meeting.miss(exact) > labelling.tolerance;
        let is_far = (exact - near).norm() > self.spacing * if self.tangents.is_empty() { PINNED } else { 0.5 * REACH };
        let is_pinned = (is_apart || is_far) && self.patches.len() > 2 && meeting.miss(near) < 0.4 * labelling.slack;
        let (tangents, places) = (if is_pinned { Vec::new() } else { self.tangents.clone() }, vec![near]);
        (patches.len() > 3 || is_pinned).then_some(Contact {
            patches,
            tangents,
            places,
            spacing: self.spacing,
            is_pinned,
        })
    }
}
