use sfd_cloud::vector::{distance, dot, scale, sub};
use sfd_cloud::{KdTree, Point};
use sfd_local::graph::*;
use sfd_local::{Error, Pyramid};

use crate::shapes::*;

const GAP_AMONG_41: usize = 32;
const QUARTILE_OF_RESIDUALS: usize = 40;
const CLOSENESS_TO_CREASE: usize = 44;

fn graph_of(points: &[Point]) -> Graph {
    Pyramid::new(points).unwrap().graph()
}

/// Each set of links, with the levels that it leads from and to.
fn all_links(graph: &Graph) -> Vec<(&Links, usize, usize)> {
    let within = (0..LEVELS).map(|l| (&graph.levels[l].links, l, l));
    within.chain((0..LEVELS - 1).flat_map(|l| [(&graph.down[l], l + 1, l), (&graph.up[l], l, l + 1)])).collect()
}

fn assert_well_formed(graph: &Graph) {
    let bounded = |values: &[f32]| values.iter().all(|value| value.abs() <= 4.0);
    for (links, from, to) in all_links(graph) {
        assert_eq!(links.targets.len(), graph.levels[from].rows() * links.fan);
        assert_eq!(links.features.len(), links.targets.len());
        assert!(links.targets.iter().all(|&target| (target as usize) < graph.levels[to].rows()));
        assert!(
            bounded(&links.values()) && bounded(&graph.levels[from].features) && bounded(&graph.levels[from].vectors)
        );
        assert_eq!(graph.levels[from].vectors.len(), graph.levels[from].rows() * 3 * POINT_VECTORS);
    }
    let rows = graph.levels[0].rows();
    assert_eq!([graph.rows.len(), graph.spacing.len()], [rows, rows]);
    assert!(graph.spacing.iter().all(|spacing| spacing.is_normal()));
}

/// A link's features, and its step's dot products with itself and with its row's vectors.
fn unturned(edge: &Edge, vectors: &[f32]) -> Vec<f32> {
    let [features @ .., x, y, z] = edge.values();
    let along = |vector: usize| dot([x, y, z], [0, 1, 2].map(|axis| vectors[axis * POINT_VECTORS + vector]));
    features.into_iter().chain([dot([x, y, z], [x, y, z])]).chain((0..POINT_VECTORS).map(along)).collect()
}

/// For each input row, all that it meets on the way up to the coarsest level through each level's nearest row.
fn views(graph: &Graph, rows: usize) -> Vec<Vec<f32>> {
    let links = all_links(graph);
    let mut views = vec![Vec::new(); graph.rows.len()];
    for (mut place, &row) in graph.rows.iter().enumerate() {
        for level in 0..LEVELS {
            views[row as usize].extend(&graph.levels[level].features[place * POINT_FEATURES..][..POINT_FEATURES]);
            for (links, ..) in links.iter().filter(|links| links.1 == level) {
                let vectors = &graph.levels[level].vectors[place * 3 * POINT_VECTORS..];
                let edges = &links.features[place * links.fan..][..links.fan];
                views[row as usize].extend(edges.iter().flat_map(|edge| unturned(edge, vectors)));
            }
            place = graph.up.get(level).map_or(0, |up| up.targets[place * up.fan] as usize);
        }
    }
    views.truncate(rows);
    views
}

/// The mean of one feature over the points that `chosen` picks.
fn mean_feature(points: &[Point], feature: usize, chosen: impl Fn(Point) -> bool) -> f32 {
    let graph = graph_of(points);
    let rows = graph.rows.iter().zip(graph.levels[0].features.chunks(POINT_FEATURES));
    let values: Vec<f32> = rows.filter(|row| chosen(points[*row.0 as usize])).map(|row| row.1[feature]).collect();
    values.iter().sum::<f32>() / values.len() as f32
}

#[test]
fn links_lead_to_the_nearest_rows_and_levels_keep_a_quarter() {
    let points = noisy(&cube(4000), 0.01);
    let pyramid = Pyramid::new(&points).unwrap();
    let graph = pyramid.graph();
    assert_well_formed(&graph);
    for (links, from, to) in all_links(&graph) {
        let (index, own) = (KdTree::new(pyramid.levels[to].points()), usize::from(from == to));
        for (&point, targets) in pyramid.levels[from].points().iter().zip(links.targets.chunks(links.fan)) {
            assert!(index.nearest(point, links.fan + own)[own..].iter().map(|near| &near.0).eq(targets));
        }
    }
    for pair in graph.levels.windows(2) {
        assert!((0.21..0.29).contains(&(pair[1].rows() as f64 / pair[0].rows() as f64)));
    }
    let point = |place: usize| points[graph.rows[place] as usize];
    let links = &graph.levels[0].links;
    for (link, (&target, edge)) in links.targets.iter().zip(&links.features).enumerate() {
        let [.., x, y, z] = edge.values().map(f64::from);
        let way =
            scale(sub(point(target as usize), point(link / EDGES)), f64::from(graph.spacing[link / EDGES]).recip());
        assert!(distance([x, y, z], way) < 3e-4);
    }
    let mean_spacing = f64::from(graph.spacing.iter().sum::<f32>()) / 4000.0;
    assert!((mean_spacing / cube_spacing(4000) - 1.0).abs() < 0.05);
}

#[test]
fn pose_size_and_mirroring_change_nothing() {
    for sigma in [0.0, 0.005, 0.08] {
        let points = noisy(&cube(4000), sigma);
        let share = share_alike(&views(&graph_of(&points), 4000), &views(&graph_of(&moved(&points)), 4000), 0.01);
        assert!(share > 0.995, "{share} at {sigma}");
    }
}

#[test]
fn row_order_and_threads_change_nothing() {
    for points in [noisy(&cube(4000), 0.01), grid(60)] {
        let (mixed, rows) = shuffled(&points);
        let mut graph = on_threads(3, || graph_of(&mixed));
        graph.rows.iter_mut().for_each(|row| *row = rows[*row as usize] as u32);
        assert!(graph == on_threads(1, || graph_of(&points)));
    }
}

#[test]
fn a_far_outlier_changes_nothing() {
    for points in [noisy(&cube(4000), 0.01), grid(60), cube(500), cube(MIN_POINTS)] {
        assert!(views(&graph_of(&points), points.len()) == views(&graph_of(&with_outlier(&points)), points.len()));
    }
}

#[test]
fn degenerate_clouds_have_graphs_and_tiny_ones_are_refused() {
    let absurd = [&cube(300)[..], &[[1e300, -1e300, 0.0], [f64::MIN, f64::MAX, 0.0]]].concat();
    for points in [cube(MIN_POINTS), line(MIN_POINTS), line(500), grid(6), grid(40), absurd] {
        let pyramid = Pyramid::new(&points).unwrap();
        assert_well_formed(&pyramid.graph());
        [1, 5, 100].into_iter().for_each(|size| assert_well_formed(&pyramid.patch(0, 3, size)));
    }
    assert_eq!(Pyramid::new(&cube(31)).err(), Some(Error::TooFewPoints { found: 31, needed: 32 }));
}

#[test]
fn features_tell_creases_rims_and_noise() {
    let (cube, spacing) = (cube(6000), cube_spacing(6000));
    let near = |feature| mean_feature(&cube, feature, |point| from_edge(point) < spacing);
    let far = |feature| mean_feature(&cube, feature, |point| from_edge(point) > 6.0 * spacing);
    assert!(near(CLOSENESS_TO_CREASE) > far(CLOSENESS_TO_CREASE) + 2.0);

    let on_rim = mean_feature(&square(4000), GAP_AMONG_41, |point| point[0] > 0.995);
    assert!(on_rim > near(GAP_AMONG_41) + 2.0);

    let in_noise = mean_feature(&noisy(&cube, 0.5 * spacing), QUARTILE_OF_RESIDUALS, |_| true);
    assert!(in_noise > near(QUARTILE_OF_RESIDUALS) + 1.0);
}

#[test]
fn a_patch_is_a_piece_of_the_graph() {
    let points = noisy(&cube(4000), 0.01);
    let pyramid = Pyramid::new(&points).unwrap();
    let whole = pyramid.graph();
    assert!(pyramid.patch(0, 0, 4000) == whole);
    assert_well_formed(&pyramid.patch(2, 5, 60));

    let (patch, mut inner) = (pyramid.patch(0, pyramid.indices[17], 600), 0);
    assert_well_formed(&patch);
    assert!(KdTree::new(&points).nearest(points[17], 600).iter().all(|near| patch.rows.contains(&near.0)));
    let links = |graph: &Graph, place: usize| -> Vec<(u32, Vec<f32>)> {
        let Links { targets, features, .. } = &graph.levels[0].links;
        let link = |i: usize| (graph.rows[targets[i] as usize], features[i].values().to_vec());
        (place * EDGES..(place + 1) * EDGES).map(link).collect()
    };
    let features =
        |graph: &Graph, place: usize| graph.levels[0].features[place * POINT_FEATURES..][..POINT_FEATURES].to_vec();
    for (place, row) in patch.rows.iter().enumerate() {
        let in_whole = whole.rows.iter().position(|r| r == row).unwrap();
        assert!(features(&patch, place) == features(&whole, in_whole));
        let (own, original) = (links(&patch, place), links(&whole, in_whole));
        assert!(own.iter().all(|link| original.contains(link)));
        inner += usize::from(own == original);
    }
    assert!((400..580).contains(&inner));
}

#[test]
fn joined_graphs_keep_their_links() {
    let pyramid = Pyramid::new(&noisy(&cube(2000), 0.01)).unwrap();
    let parts = [pyramid.patch(0, 0, 300), pyramid.patch(1, 1, 200)];
    let joined = Graph::concat(&parts);
    assert_well_formed(&joined);
    for (set, (links, _, to)) in all_links(&joined).into_iter().enumerate() {
        let [first, second] = parts.each_ref().map(|part| all_links(part)[set].0);
        let shifted = second.targets.iter().map(|target| target + parts[0].levels[to].rows() as u32);
        assert!(first.targets.iter().copied().chain(shifted).eq(links.targets.iter().copied()));
        assert!(links.features == [&first.features[..], &second.features].concat());
    }
}
