use sfd_cloud::Point;
use sfd_local::graph::{Graph, POINT_FEATURES, Pyramid};
use sfd_local::{Tile, tiles, tiles_with_margin};

use crate::shapes::*;

/// Each input row's features, and those of its nearest row in each coarser level.
fn features(points: &[Point]) -> Vec<Vec<f32>> {
    let Graph { levels, up, rows, .. } = Pyramid::new(points).unwrap().graph();
    let mut features = vec![Vec::new(); points.len()];
    for (place, row) in rows.into_iter().enumerate() {
        let above = |level: usize, place: usize| up[level].targets[place * up[level].fan] as usize;
        for (level, place) in levels.iter().zip([place, above(0, place), above(1, above(0, place))]) {
            features[row as usize].extend(&level.features[place * POINT_FEATURES..][..POINT_FEATURES]);
        }
    }
    features
}

#[test]
fn a_cloud_that_fits_is_one_tile() {
    assert!(tiles(&cube(100), 100).eq([Tile { rows: (0..100).collect(), core: 100, heard: 100 }]));
}

#[test]
fn every_row_is_one_tiles_own() {
    let cases = [(with_outlier(&cube(9000)), 1000), (grid(50), 2499), (line(900), 7), (vec![[1.0; 3]; 300], 64)];
    for (points, max_core) in cases {
        let mut owners = vec![0; points.len()];
        for Tile { mut rows, core, heard } in tiles(&points, max_core) {
            assert!((1..=max_core).contains(&core) && (core..=rows.len()).contains(&heard));
            rows[..core].iter().for_each(|&row| owners[row as usize] += 1);
            rows.sort_unstable();
            assert!(rows.windows(2).all(|pair| pair[0] < pair[1]));
        }
        assert!(owners.iter().all(|&count| count == 1));
    }
}

#[test]
fn margins_leave_no_seam_though_the_density_varies() {
    // A long strip, whose spacing grows fourfold from one end to the other.
    let stretch = |&[x, y, z]: &Point| [12.0 * (0.7 * x).exp(), y * (0.7 * x).exp(), z];
    let points = with_outlier(&noisy(&square(24_000), 0.002).iter().map(stretch).collect::<Vec<_>>());
    let whole = features(&points);
    let unchanged = |margin: f64| -> usize {
        let in_tile = |Tile { rows, core, .. }| {
            assert!(rows.len() < 17_000, "{}", rows.len());
            let own = features(&rows.iter().map(|&row| points[row as usize]).collect::<Vec<_>>());
            (0..core).filter(|&i| share_alike(&[&own[i]], &[&whole[rows[i] as usize]], 0.01) == 1.0).count()
        };
        tiles_with_margin(&points, 8500, margin).map(in_tile).sum()
    };
    assert!(unchanged(sfd_local::MARGIN) >= 23_976, "{}", unchanged(sfd_local::MARGIN));
    assert!(unchanged(10.0) < 22_000);
}
