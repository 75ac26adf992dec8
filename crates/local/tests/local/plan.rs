use sfd_cloud::vector::add;
use sfd_cloud::{KdTree, Point, spacing};
use sfd_local::{Error, Focus, Plan};

use crate::shapes::*;

/// The points that are worked at, in the order of the rows that they grew from.
fn working_at(points: &[Point], scale: Option<f64>) -> Vec<Point> {
    let plan = Plan::new(points, scale, Focus::EVERYTHING).unwrap();
    let mut found: Vec<_> =
        plan.points().map(|(level, index)| (plan.pyramid.row(level, index), level, index)).collect();
    found.sort_unstable();
    found.into_iter().map(|(_, level, index)| plan.pyramid.levels[level].points()[index as usize]).collect()
}

fn working(points: &[Point]) -> Vec<Point> {
    working_at(points, None)
}

/// Lines one unit apart, with `along` points to a unit.
fn scan_lines(lines: usize, along: usize) -> Vec<Point> {
    let length = lines * along;
    (0..lines * length).map(|i| [(i % length) as f64 / along as f64, (i / length) as f64, 0.0]).collect()
}

/// The noise of a square, in spacings.
fn depth(points: &[Point]) -> f64 {
    (points.iter().map(|point| point[2] * point[2]).sum::<f64>() / 4.0).sqrt()
}

fn deep_square(count: usize, spacings: f64) -> Vec<Point> {
    noisy(&square(count), spacings * (4.0 / count as f64).sqrt())
}

/// Clean surface, and beside it scan lines.
pub fn mixed() -> Vec<Point> {
    let lines = noisy(&scan_lines(20, 12), 0.01).into_iter().map(|point| add(point, [3.0, 0.0, 0.0]));
    cube(3000).into_iter().chain(lines).collect()
}

#[test]
fn ordinary_clouds_are_untouched() {
    let thin_wall: Vec<Point> = cube(10_000).iter().map(|&[x, y, z]| [x, y, 0.03 * z]).collect();
    let noisy_cube = noisy(&cube(40_000), 0.5 * cube_spacing(40_000));
    let close_walls = |gap: f64| {
        [square(20_000), noisy(&square(40_000)[20_000..], 1e-5).iter().map(|p| add(*p, [0.0, 0.0, gap])).collect()]
            .concat()
    };
    for gap in [0.01, 0.015, 0.02, 0.025] {
        assert!(working(&close_walls(gap)).len() == 40_000, "clean walls {gap} apart are no noise");
    }
    for points in [cube(32), cube(10_000), grid(70), noisy(&thin_wall, 0.04), thin_wall, noisy_cube, scan_lines(30, 3)]
    {
        let working = working(&points);
        assert!(working == points, "{} of {}", working.len(), points.len());
    }
}

#[test]
fn deep_noise_is_thinned_to_under_a_spacing() {
    let points = deep_square(120_000, 4.0);
    let thinned = working(&points);
    assert!(depth(&points) > 3.9 && depth(&thinned) < 1.0, "{}", depth(&thinned));
    assert!(thinned.len() > 1000, "{}", thinned.len());
}

#[test]
fn scan_lines_are_thinned_until_neighbours_reach_the_next_line() {
    for (along, ray_noise) in [(8, 0.0), (10, 2.0), (60, 1.0)] {
        let flat = scan_lines(20, along);
        let shaken = noisy(&flat, ray_noise / along as f64);
        let thinned = working(&flat.iter().zip(shaken).map(|(p, q)| [p[0], p[1], q[2]]).collect::<Vec<_>>());
        let leaves_line =
            |row: usize, near: &[u32]| near.iter().any(|&i| (thinned[i as usize][1] - thinned[row][1]).abs() > 0.5);
        let reaching = KdTree::new(&thinned).map_neighbours(17, leaves_line).into_iter().filter(|&yes| yes).count();
        assert!(reaching * 100 >= thinned.len() * 99 && thinned.len() >= 400, "{reaching} of {}", thinned.len());
    }
}

#[test]
fn near_duplicates_merge() {
    for copies in [2, 3, 30] {
        let count = working(&noisy(&cube(1500).repeat(copies), 0.005 * cube_spacing(1500))).len();
        assert!((700..1600).contains(&count), "{count} from {copies}");
    }
}

#[test]
fn noise_is_measured_in_spacings() {
    let median = |spacings: f64| {
        let plan = Plan::new(&deep_square(4000, spacings), None, Focus::EVERYTHING).unwrap();
        let conditions = plan.graph(&plan.tiles(4000, 4000)[0], 4000).conditions;
        sfd_cloud::median(conditions.iter().map(|own| own.noise.into())).unwrap()
    };
    assert!(median(0.0) < 0.01, "{}", median(0.0));
    assert!((0.15..0.25).contains(&median(0.25)), "{}", median(0.25));
}

#[test]
fn a_wire_ends() {
    assert!(working(&line(20_000)).len() >= 128);
}

#[test]
fn thinning_is_local() {
    let (points, working) = (mixed(), working(&mixed()));
    assert!(working[..3000] == points[..3000]);
    assert!(working.len() < 3000 + (points.len() - 3000) / 3);
}

#[test]
fn a_scale_sets_the_spacing() {
    let (points, own) = (cube(30_000), cube_spacing(30_000));
    for scale in [1.0, 2.0, 3.5, 5.0, 9.0].map(|times| times * own) {
        let reached = spacing(&working_at(&points, Some(scale))).unwrap();
        assert!((0.65..1.5).contains(&(reached / scale)), "{reached} for {scale}");
        let plan = Plan::new(&points, Some(scale), Focus::FEATURES).unwrap();
        let said = (0..points.len()).map(|row| plan.spacing(row)).sum::<f64>() / points.len() as f64;
        assert!((said / reached - 1.0).abs() < 0.15, "{said} for {reached}");
    }
    assert!(working_at(&points, Some(0.1 * own)) == points);
    assert!(working_at(&points, Some(1e9)).len() >= 128);
}

#[test]
fn a_scale_may_be_finer_than_the_selectors() {
    let (points, own) = (deep_square(60_000, 4.0), (4.0f64 / 60_000.0).sqrt());
    let [finest, finer] = [1.0, 3.0].map(|times| working_at(&points, Some(times * own)).len());
    assert!(finest == points.len() && finer < finest / 2 && working(&points).len() < finer / 2, "{finer}");
}

#[test]
fn plain_surface_is_passed_over_and_creases_are_not() {
    let (points, spacing) = (cube(60_000), cube_spacing(60_000));
    let plan = Plan::new(&points, None, Focus::FEATURES).unwrap();
    let scored: Vec<Point> =
        plan.scored_points().map(|(level, index)| plan.pyramid.levels[level].points()[index as usize]).collect();
    let in_band = |points: &[Point]| points.iter().filter(|&&point| from_edge(point) < spacing).count();
    assert!(scored.len() < points.len() / 5 && in_band(&scored) == in_band(&points), "{}", scored.len());
}

#[test]
fn pose_order_threads_and_an_outlier_change_nothing() {
    for points in [mixed(), deep_square(30_000, 4.0)] {
        let plain = on_threads(1, || working(&points));
        assert!(plain.len() < points.len() * 2 / 3);
        assert!(working(&with_outlier(&points)) == plain);

        let sorted = |points: &[Point]| KdTree::distinct(points).0.points().to_vec();
        assert!(sorted(&on_threads(3, || working(&shuffled(&points).0))) == sorted(&plain));

        let elsewhere = KdTree::new(&working(&moved(&points)));
        let same = moved(&plain).into_iter().filter(|&point| elsewhere.nearest(point, 1)[0].1 < 1e-6).count();
        assert!(same * 1000 >= plain.len() * 998);
    }
}

#[test]
fn bad_requests_are_refused() {
    let plan = |points: &[Point], scale| Plan::new(points, scale, Focus::FEATURES).err();
    assert_eq!(plan(&[[1.0; 3]; 500], None), Some(Error::TooFewPoints { found: 1, needed: 32 }));
    for scale in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(matches!(plan(&cube(100), Some(scale)), Some(Error::Scale(_))));
    }
}
