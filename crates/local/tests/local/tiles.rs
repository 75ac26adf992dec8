use sfd_cloud::Point;
use sfd_local::{Focus, Plan, TileGraph};

use crate::plan::mixed;
use crate::shapes::*;

/// Each of the first `rows` rows' x, as blended from its tile's points, and how many tiles gave it one.
fn blended(points: &[Point], rows: usize, size: usize) -> Vec<(f64, usize)> {
    let (plan, mut found) = (Plan::new(points, None, Focus::EVERYTHING).unwrap(), vec![(0.0, 0); rows]);
    for tile in plan.tiles(rows, size) {
        let TileGraph { graph, rows, sources, .. } = plan.graph(&tile, rows);
        for (row, sources) in rows.into_iter().zip(sources) {
            assert!((sources.iter().map(|source| source.1).sum::<f32>() - 1.0).abs() < 1e-6);
            let x = sources.iter().map(|&(node, weight)| graph.points[node as usize][0] * f64::from(weight)).sum();
            found[row as usize] = (x, found[row as usize].1 + 1);
        }
    }
    plan.repeats().filter(|&(row, _)| row < rows).for_each(|(row, first)| found[row] = found[first]);
    found
}

#[test]
fn values_come_back_to_every_row_from_one_tile() {
    let mut points = mixed();
    let count = points.len();
    points.extend([points[5], points[4000], [f64::NAN, 0.0, 0.0]]);
    for size in [500, 100_000] {
        let found = blended(&points, points.len(), size);
        for (row, &(x, tiles)) in found[..count].iter().enumerate() {
            assert!(tiles == 1 && (x - points[row][0]).abs() <= if row < 3000 { 0.0 } else { 0.7 }, "row {row}");
        }
        assert!(found[count..] == [found[5], found[4000], (0.0, 0)]);
    }
}

#[test]
fn a_margin_gets_no_tiles_of_its_own() {
    let mut points = square(40_000);
    points.sort_by(|a, b| a[0].total_cmp(&b[0]));
    assert!(blended(&points, 2000, 100_000).iter().all(|&(_, tiles)| tiles == 1));
    let plan = Plan::new(&points, None, Focus::EVERYTHING).unwrap();
    let seen: usize = plan.tiles(2000, 100_000).iter().map(|tile| plan.graph(tile, 2000).graph.rows.len()).sum();
    assert!(seen < 9000, "{seen}");
}

#[test]
fn tiles_are_about_as_large_as_was_asked() {
    let plan = Plan::new(&square(60_000), None, Focus::EVERYTHING).unwrap();
    let tiles = plan.tiles(60_000, 15_000);
    assert_eq!(tiles.len(), 4);
    assert!(tiles.iter().all(|tile| plan.graph(tile, 60_000).graph.rows.len() < 24_000));
}

#[test]
fn absurd_points_harm_no_other() {
    let points = [&cube(2000)[..], &[[1e300, -1e300, 0.0], [f64::MIN, f64::MAX, 0.0]]].concat();
    assert!(blended(&points, 2002, 100_000).iter().zip(&points[..2000]).all(|(found, point)| *found == (point[0], 1)));
}
