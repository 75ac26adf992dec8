//! The whole method, a step a line.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;
use sfd_cloud::{KdTree, Point};

use crate::contacts::{Contact, contacts};
use crate::features::Setting;
use crate::fit::{Fit, Sample, spread, spread_over};
use crate::freeform::Errors;
use crate::graph::Graph;
use crate::limits::Limits;
use crate::merge::merge;
use crate::patches::{FITTED_TO, FREE, Patches};
use crate::relabel::{Choice, Phase, dissolve, relabel};
use crate::{Fillet, Hole, Outside, Surface, Vector, blends, clutter, facets, freeform, grow, orient};

/// The last fit of a face takes this many points at most.
const MOST_POINTS: usize = 20_000;

/// A cloud and what a detector said of it, with one entry a row. Rows may be repeated, or not finite.
#[derive(Clone, Copy, Debug)]
pub struct Labelled<'a> {
    /// The whole cloud.
    pub points: &'a [Point],
    /// Whether the point counts as lying on a crease.
    pub sharp: &'a [bool],
    /// Whether it lies on an open rim.
    pub boundary: &'a [bool],
    /// The spacing that the detector looked at each row with, if that can be coarser than the cloud's own.
    pub spacing: Option<&'a [f32]>,
}

/// A smooth part of the surface.
#[derive(Clone, Debug, PartialEq)]
pub struct Face {
    /// `None` for a free-form face. A plane's normal points out of the material, if that side is known.
    pub surface: Option<Surface>,
    /// Its distinct points.
    pub count: usize,
    /// Their root mean square distance from its surface, or from the patches that stand for a free-form one.
    pub residual: f64,
    /// Whether the material is inside a round surface, as a shaft's is and a bore's is not, if that is known.
    pub convex: Option<bool>,
}

/// A point of a face, from the cloud as it is thinned to the detail that it shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    /// Where it is.
    pub at: Vector,
    /// The number of its face.
    pub face: usize,
    /// Of its face. It points out of the material if `is_oriented`.
    pub normal: Vector,
    /// Whether the material's side is known.
    pub is_oriented: bool,
    /// Of the nodes around it.
    pub spacing: f64,
}

/// Where two faces touch.
#[derive(Clone, Debug, PartialEq)]
pub struct Border {
    /// The lower number first.
    pub faces: [usize; 2],
    /// The nodes of either face that have a neighbour in the other.
    pub nodes: Vec<Node>,
    /// Whether one face runs into the other with no crease and no step.
    pub is_smooth: bool,
    /// The share of it that the detector takes for a crease.
    pub sharp: f64,
}

/// A cloud's faces.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Segmentation {
    /// The largest first.
    pub faces: Vec<Face>,
    /// Each row's face, or -1.
    pub labels: Vec<i32>,
    /// The bores. Only the material's side tells one from a shaft, so there are none where that is unknown.
    pub holes: Vec<Hole>,
    /// The rounded edges.
    pub fillets: Vec<Fillet>,
    /// What outlines are drawn around.
    pub nodes: Vec<Node>,
    /// What creases are looked for along. The longest come first.
    pub borders: Vec<Border>,
    /// Whether the cloud has no noise.
    pub is_clean: bool,
    /// Whether neighbouring points share their errors. A narrow face along a crease may then be the sensor's doing.
    pub is_blurred: bool,
}

/// Splits a cloud into faces, and fits them.
///
/// # Panics
/// If a slice has not one entry a row.
pub fn segment(labelled: &Labelled, outside: &Outside) -> Segmentation {
    let (cloud, places) = KdTree::distinct(labelled.points);
    // A file of the sharp points alone shows no face.
    let has_faces =
        10 * cloud.rows().iter().filter(|&&row| labelled.sharp[row as usize]).count() < 9 * cloud.rows().len();
    let Some((mut graph, owners)) = has_faces.then(|| Graph::new(&cloud, labelled)).flatten() else {
        return Segmentation { labels: vec![-1; places.len()], ..Segmentation::default() };
    };
    let (mut patches, errors) = patches(&mut graph);
    let contacts = contacts(&graph, &patches);
    let groups = freeform::groups(&graph, &patches, &contacts);
    let limits = Limits::new(&graph, &patches, &contacts);
    let (labels, squares) = fit_to_cloud(&cloud, &owners, &graph, &limits, &mut patches);
    let sides = orient::sides(&graph, &patches, &contacts, outside);
    let (faces, face_of) = faces(&patches, &groups, &squares, &sides);

    let node = |node: usize| {
        let (patch, at) = (patches.of(node)?, graph.points[node]);
        let normal = patches.fits[patch].surface.normal(at) * sides[patch].signum();
        Some(Node { at, face: face_of[patch], normal, is_oriented: sides[patch] != 0.0, spacing: graph.spacing[node] })
    };
    let face_at = |place: &u32| Some(*face_of.get(*labels.get(*place as usize)? as usize)? as i32);
    let mut found = Segmentation {
        labels: places.iter().map(|place| face_at(place).unwrap_or(-1)).collect(),
        nodes: graph.shuffled.iter().filter_map(|&number| node(number as usize)).collect(),
        borders: borders(&contacts, &face_of, node),
        is_clean: graph.is_clean,
        is_blurred: errors != Errors::Independent,
        faces,
        ..Segmentation::default()
    };
    found.find_features(&cloud);
    found
}

fn patches(graph: &mut Graph) -> (Patches, Errors) {
    let settle = |graph: &Graph, patches: &mut Patches, change_kind: bool| {
        relabel(graph, patches, &Limits::default(), 2, Phase::Growing);
        patches.refit(graph, FITTED_TO, change_kind);
        merge(graph, patches);
        dissolve(graph, patches);
    };
    let mut patches = grow::wide(graph);
    settle(graph, &mut patches, false);
    grow::narrow(graph, &mut patches);
    settle(graph, &mut patches, true);
    let errors = freeform::errors(graph, &patches);
    if errors == Errors::Uneven {
        clutter::clear_crowns(graph, &mut patches);
        freeform::flatten(graph, &mut patches);
        clutter::clear_leaves(graph, &mut patches);
    } else {
        grow::narrow(graph, &mut patches);
        settle(graph, &mut patches, true);
        facets::unite(graph, &mut patches);
    }
    clutter::clear(graph, &mut patches);
    let share_out = |patches: &mut Patches| {
        let limits = Limits::new(graph, patches, &contacts(graph, patches));
        relabel(graph, patches, &limits, 2, Phase::Final);
    };
    share_out(&mut patches);
    // Where two faces are tangent, a slight error in either moves their border far.
    patches.refit(graph, 5 * FITTED_TO, false);
    if errors == Errors::Independent {
        blends::add(graph, &mut patches);
    }
    share_out(&mut patches);
    patches.set_members(&patches.members(graph));
    (patches, errors)
}

/// Gives every point of the cloud a patch, and fits each to its points. Returns the labels by place, and each patch's
/// count and sum of squared distances.
fn fit_to_cloud(
    cloud: &KdTree,
    owners: &[u32],
    graph: &Graph,
    limits: &Limits,
    patches: &mut Patches,
) -> (Vec<u32>, Vec<(usize, f64)>) {
    let choice = Choice { graph, patches, limits, phase: Phase::Final };
    let label = |(&point, &owner): (&Point, &u32)| match Vector::from(point) {
        at if at == graph.points[owner as usize] => patches.labels[owner as usize],
        at => match choice.likeliest(owner as usize, at) {
            // Where a real wall bends away from its plane, a point follows the node that it lies level with.
            FREE if graph.sample(owner as usize).is_level_with(at) => patches.labels[owner as usize],
            label => label,
        },
    };
    let labels: Vec<u32> = cloud.points().par_iter().zip(owners).map(label).collect();
    let mut members = vec![Vec::new(); patches.fits.len()];
    for (place, &label) in labels.iter().enumerate() {
        members.get_mut(label as usize).into_iter().for_each(|places| places.push(place));
    }
    let fit = |(fit, places): (&mut Fit, &Vec<usize>)| {
        let sample = |place: usize| Sample { at: cloud.points()[place].into(), ..graph.sample(owners[place] as usize) };
        let samples: Vec<Sample> = spread_over(places, MOST_POINTS).into_iter().map(sample).collect();
        *fit = Fit::refined(fit.surface, &samples, 3);
        fit.surface = fit.surface.centred(spread(places.iter().map(|&place| sample(place).at)).0);
        (places.len(), places.iter().map(|&place| fit.surface.distance(sample(place).at).powi(2)).sum())
    };
    (labels, patches.fits.par_iter_mut().zip(&members).map(fit).collect())
}

/// The faces, and each patch's number among them.
fn faces(
    patches: &Patches,
    groups: &[(usize, bool)],
    squares: &[(usize, f64)],
    sides: &[f64],
) -> (Vec<Face>, Vec<usize>) {
    let mut members = BTreeMap::<usize, Vec<usize>>::new();
    groups.iter().enumerate().for_each(|(patch, group)| members.entry(group.0).or_default().push(patch));
    let count = |patches: &[usize]| patches.iter().map(|&patch| squares[patch].0).sum::<usize>();
    let mut members: Vec<Vec<usize>> = members.into_values().collect();
    members.sort_by_key(|patches| Reverse(count(patches)));

    let mut face_of = vec![0; groups.len()];
    let face = |(number, own): (usize, &Vec<usize>)| {
        own.iter().for_each(|&patch| face_of[patch] = number);
        let main = own.iter().copied().max_by_key(|&patch| squares[patch].0).unwrap_or_default();
        let surface = match patches.fits[main].surface {
            _ if groups[main].1 => None,
            Surface::Plane { point, normal } => Some(Surface::Plane { point, normal: normal * sides[main].signum() }),
            round => Some(round),
        };
        Face {
            surface,
            count: count(own),
            residual: (own.iter().map(|&patch| squares[patch].1).sum::<f64>() / count(own) as f64).sqrt(),
            convex: surface.filter(|surface| !surface.is_plane() && sides[main] != 0.0).map(|_| sides[main] > 0.0),
        }
    };
    (members.iter().enumerate().map(face).collect(), face_of)
}

fn borders(contacts: &[Contact], face_of: &[usize], node: impl Fn(usize) -> Option<Node>) -> Vec<Border> {
    let mut borders = BTreeMap::new();
    for contact in contacts {
        let [a, b] = contact.patches.map(|patch| face_of[patch]);
        let (faces, is_smooth, sharp) = ([a.min(b), a.max(b)], contact.is_smooth(), contact.sharp);
        let mut seen = HashSet::new();
        if a != b {
            let border = borders.entry(faces).or_insert(Border { faces, nodes: Vec::new(), is_smooth, sharp });
            border.nodes.extend(
                contact.pairs.as_flattened().iter().filter(|&own| seen.insert(own)).filter_map(|&own| node(own)),
            );
        }
    }
    let mut borders: Vec<Border> = borders.into_values().collect();
    borders.sort_by_key(|border| Reverse(border.nodes.len()));
    borders
}

impl Face {
    /// Its surface's, or `freeform`.
    pub fn kind(&self) -> &'static str {
        self.surface.as_ref().map_or("freeform", Surface::kind)
    }
}

impl Border {
    /// The face across it from one of its two.
    pub fn other(&self, face: usize) -> usize {
        self.faces[0] + self.faces[1] - face
    }
}

impl Segmentation {
    fn find_features(&mut self, cloud: &KdTree) {
        let setting = |number| Setting { number, faces: &self.faces, nodes: Vec::new(), borders: Vec::new() };
        let mut settings: Vec<Setting> = (0..self.faces.len()).map(setting).collect();
        self.nodes.iter().for_each(|node| settings[node.face].nodes.push(node));
        for border in &self.borders {
            border.faces.iter().for_each(|&face| settings[face].borders.push(border));
        }
        self.holes = settings.iter().filter_map(|setting| setting.hole(cloud)).collect();
        self.fillets = settings.iter().filter_map(Setting::fillet).collect();
    }
}
