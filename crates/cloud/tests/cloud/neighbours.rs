use rand::RngExt;
use sfd_cloud::vector::{distance, squared_distance};
use sfd_cloud::{Bounds, KdTree, Point, seeded, spacing};

fn scattered(count: usize) -> Vec<Point> {
    let mut random = seeded(count as u64, "scattered");
    (0..count).map(|_| random.random()).collect()
}

fn reshaped(count: usize, change: impl Fn(Point) -> Point) -> Vec<Point> {
    scattered(count).into_iter().map(change).collect()
}

fn awkward_clouds() -> Vec<Vec<Point>> {
    vec![
        scattered(1),
        scattered(5),
        scattered(33),
        scattered(1000),
        reshaped(1000, |[x, y, _]| [x * 1e-3 + 5e6, y * 1e-3 - 5e6, 7.0]),
        reshaped(1000, |point| point.map(|x| (x * 9.0).round())),
        reshaped(700, |[x, ..]| [x, 2.0 * x, 0.0]),
        reshaped(1000, |point| point.map(|x| (x * point[0].powi(3)).powi(5))),
        reshaped(300, |point| point.map(|x| x * 1e-160)),
        (0..900).map(|i| [f64::from(i % 30) * 0.1, f64::from(i / 30) * 0.1, 0.0]).collect(),
        [scattered(500), vec![[0.5; 3]; 600]].concat(),
        // Single precision cannot tell these apart, nor hold the next.
        reshaped(900, |point| point.map(|x| (x * 1.9).floor() * 1e3 + x * 1e-6)),
        reshaped(300, |point| point.map(|x| x * 1e25)),
        reshaped(900, |point| point.map(|x| (x * 9.0).round() + x * 1e-7)),
        [scattered(600), vec![[1e12, 0.0, 0.0], [-1e300, 1e300, 0.0]]].concat(),
    ]
}

/// All rows, by distance, then coordinates, then row.
fn brute_force(points: &[Point], query: Point) -> Vec<u32> {
    let mut all: Vec<_> =
        points.iter().zip(0..).map(|(&point, row)| (squared_distance(point, query), point, row)).collect();
    all.sort_by(|a, b| a.partial_cmp(b).unwrap());
    all.into_iter().map(|found| found.2).collect()
}

#[test]
fn neighbours_are_those_of_brute_force() {
    for points in awkward_clouds() {
        let index = KdTree::new(&points);
        let mut expected: Vec<Vec<u32>> = points.iter().map(|&point| brute_force(&points, point)).collect();
        for (row, near) in expected.iter_mut().enumerate() {
            near.sort_by_key(|&other| other as usize != row);
        }
        for k in [0, 1, 2, 17, 82, 250, 600] {
            for (row, found) in index.map_neighbours(k, |_, near| near.to_vec()).into_iter().enumerate() {
                assert_eq!(found, expected[row][..k.min(points.len())], "{} points, k = {k}", points.len());
            }
        }
    }
}

#[test]
fn other_queries_get_the_same_answers() {
    let queries = KdTree::new(&reshaped(200, |point| point.map(|x| 3.0 * x - 1.0))).points().to_vec();
    for points in awkward_clouds() {
        let index = KdTree::new(&points);
        let rows = |_, near: &[u32]| near.iter().map(|&place| index.rows()[place as usize]).collect::<Vec<_>>();
        for (&query, batched) in queries.iter().zip(index.map_nearest(&queries, 12, rows)) {
            assert_eq!(batched, brute_force(&points, query)[..points.len().min(12)]);
            let measured = batched.iter().map(|&row| (row, distance(points[row as usize], query)));
            assert!(index.nearest(query, 12).into_iter().eq(measured));
        }
    }
    assert!(KdTree::new(&[]).nearest([0.0; 3], 3).is_empty());
    assert!(KdTree::new(&[]).map_neighbours(3, |row, _| row).is_empty());
}

#[test]
fn a_large_cloud_agrees_with_brute_force() {
    let points = reshaped(20_000, |[x, y, z]| [x, y, (6.0 * x).sin() + 0.01 * z]);
    let lists = KdTree::new(&points).map_neighbours(82, |_, near| near.to_vec());
    for (&point, near) in points.iter().zip(&lists).step_by(41) {
        assert_eq!(near[..], brute_force(&points, point)[..82]);
    }
}

#[test]
fn heaps_of_equal_points_take_no_quadratic_time() {
    let points = [vec![[0.5; 3]; 100_000], scattered(2000)].concat();
    let starts_with_itself = KdTree::new(&points).map_neighbours(8, |row, near| near[0] as usize == row);
    assert!(starts_with_itself.into_iter().all(|yes| yes));
}

#[test]
fn distinct_points_share_places() {
    let (index, places) = KdTree::distinct(&[[1.0; 3], [f64::NAN; 3], [-0.0; 3], [1.0; 3], [0.0; 3]]);
    assert_eq!((index.points(), index.rows()), (&[[0.0; 3], [1.0; 3]][..], &[2, 0][..]));
    assert_eq!(places, [1, KdTree::ABSENT, 0, 1, 0]);
}

#[test]
fn spacing_is_the_root_of_area_over_count() {
    let square = reshaped(10_000, |[x, y, _]| [x, y, 0.0]);
    let spoilt = [square.repeat(3), vec![[f64::NAN; 3], [1e12; 3]]].concat();
    let grid: Vec<Point> = (0..10_000).map(|i| [f64::from(i % 100) * 0.01, f64::from(i / 100) * 0.01, 0.0]).collect();
    for points in [square, spoilt, grid] {
        assert!((spacing(&points).unwrap() - 0.01).abs() < 5e-4);
    }
    assert_eq!([spacing(&[]), spacing(&[[1.0; 3]; 9])], [None, None]);
}

#[test]
fn bounds_hold_the_finite_points() {
    let bounds = Bounds::of(&[[1.0, 5.0, 0.0], [f64::INFINITY, 9.0, 0.0], [4.0, 1.0, 12.0]]).unwrap();
    assert_eq!((bounds.min, bounds.max, bounds.diagonal()), ([1.0, 1.0, 0.0], [4.0, 5.0, 12.0], 13.0));
    assert_eq!(Bounds::of(&[[f64::NAN; 3]]), None);
}
