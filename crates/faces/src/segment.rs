//! The whole method, a step a line.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;
use sfd_cloud::{KdTree, Point};

use crate::assign::{Choice, assign, assign_all};
use crate::contacts::{Contact, contacts};
use crate::graph::Graph;
use crate::grow::propose;
use crate::limits::Limits;
use crate::measure::Measured;
use crate::merge::{merge, separate};
use crate::patches::{FREE, JUDGED, Patches};
use crate::prune::prune;
use crate::tolerance::{DEVIATIONS, learn_from_patches};
use crate::{
    Border, Labelled, Node, Outside, Segmentation, Settings, Vector, blends, facets, features, freeform, orient,
};

/// Splits a cloud into faces, and fits them.
///
/// # Panics
/// If a slice has not one entry a row.
pub fn segment(labelled: &Labelled, outside: &Outside, settings: &Settings) -> Segmentation {
    let (cloud, places) = KdTree::distinct(labelled.points);
    let Some((mut graph, owners)) = Graph::new(&cloud, labelled, outside, settings) else {
        return Segmentation { labels: vec![-1; places.len()], count: cloud.rows().len(), ..Segmentation::default() };
    };

    // Wide faces come first. Each round leaves the next the narrower ones, with no wide one in their way.
    let mut patches = Patches::none(&graph);
    for round in 1..=3 {
        propose(&graph, &mut patches);
        assign(&graph, &mut patches, round < 3);
        patches.refit(&graph, JUDGED);
        learn_from_patches(&mut graph, &patches);
        merge(&graph, &mut patches);
        prune(&graph, &mut patches, false);
    }
    // A last round has every node in a patch that can be, and proposes what no seed shows.
    facets::unite(&graph, &mut patches);
    assign_all(&graph, &mut patches);
    separate(&graph, &mut patches);
    merge(&graph, &mut patches);
    prune(&graph, &mut patches, true);
    patches.refit(&graph, 10 * JUDGED);
    blends::add(&graph, &mut patches);
    assign_all(&graph, &mut patches);

    let contacts = contacts(&graph, &patches);
    let groups = freeform::groups(&graph, &patches, &contacts);
    let sides = orient::sides(&graph, &patches, &contacts, outside);
    let labels = label_cloud(&cloud, &owners, &graph, &patches, &contacts);
    let measured = Measured { cloud: &cloud, owners: &owners, labels: &labels, graph: &graph, patches: &patches };
    let (faces, face_of) = measured.faces(&groups, &contacts, &sides);

    let node = |node: usize| {
        let (patch, at) = (patches.of(node)?, graph.points[node]);
        let normal = patches.surface(patch).normal(at) * sides[patch].signum();
        Some(Node { at, face: face_of[patch]?, normal, is_oriented: sides[patch] != 0.0, spacing: graph.spacing[node] })
    };
    let face_at = |place: &u32| Some((*face_of.get(*labels.get(*place as usize)? as usize)?)? as i32);
    let found = Segmentation {
        labels: places.iter().map(|place| face_at(place).unwrap_or(-1)).collect(),
        nodes: graph.shuffled.iter().filter_map(|&number| node(number as usize)).collect(),
        borders: borders(&contacts, &face_of, node),
        count: cloud.rows().len(),
        faces,
        ..Segmentation::default()
    };
    let (holes, fillets) = features::of(&found);
    Segmentation { holes, fillets, ..found }
}

/// The patch of each place in the cloud, which may have been thinned to nodes.
fn label_cloud(cloud: &KdTree, owners: &[u32], graph: &Graph, patches: &Patches, contacts: &[Contact]) -> Vec<u32> {
    let limits = Limits::new(graph, patches, contacts);
    let choice = Choice { graph, patches, limits: Some(&limits), to_come: false };
    let label = |(&point, &owner): (&Point, &u32)| {
        let (at, node) = (Vector::from(point), graph.sample(owner as usize));
        let label = if at == node.at { FREE } else { choice.likeliest(owner as usize, at) };
        // Where a real wall bends away from its plane, a point follows the node that it lies level with.
        let is_level = node.normal.dot(&(at - node.at)).abs() <= DEVIATIONS * node.tolerance.noise;
        if label == FREE && is_level { patches.labels[owner as usize] } else { label }
    };
    cloud.points().par_iter().zip(owners).map(label).collect()
}

fn borders(contacts: &[Contact], face_of: &[Option<usize>], node: impl Fn(usize) -> Option<Node>) -> Vec<Border> {
    let mut borders = BTreeMap::new();
    for contact in contacts {
        let [Some(a), Some(b)] = contact.patches.map(|patch| face_of[patch]) else { continue };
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
