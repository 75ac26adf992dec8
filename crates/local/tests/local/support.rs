use sfd_cloud::vector::{add, distance};
use sfd_cloud::{KdTree, Point, spacing};
use sfd_local::{Error, Support};

use crate::shapes::*;

fn support(points: &[Point]) -> Support {
    Support::new(points, None).unwrap()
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
fn mixed() -> Vec<Point> {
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
        assert!(support(&close_walls(gap)).points.len() == 40_000, "clean walls {gap} apart are no noise");
    }
    for points in [cube(32), cube(10_000), grid(70), noisy(&thin_wall, 0.04), thin_wall, noisy_cube, scan_lines(30, 3)]
    {
        let support = support(&points);
        assert!(support.points == points, "{} of {}", support.points.len(), points.len());
        assert!((0..points.len()).all(|row| support.sources(row).eq([(row as u32, 1.0)])));
    }
}

#[test]
fn deep_noise_is_thinned_to_under_a_spacing() {
    let points = deep_square(120_000, 4.0);
    let thinned = support(&points).points;
    assert!(depth(&points) > 3.9 && depth(&thinned) < 1.0, "{}", depth(&thinned));
    assert!(thinned.len() > 5000);
}

#[test]
fn scan_lines_are_thinned_until_neighbours_reach_the_next_line() {
    for (along, ray_noise) in [(8, 0.0), (10, 2.0), (60, 1.0)] {
        let flat = scan_lines(20, along);
        let shaken = noisy(&flat, ray_noise / along as f64);
        let thinned = support(&flat.iter().zip(shaken).map(|(p, q)| [p[0], p[1], q[2]]).collect::<Vec<_>>()).points;
        let leaves_line =
            |row: usize, near: &[u32]| near.iter().any(|&i| (thinned[i as usize][1] - thinned[row][1]).abs() > 0.5);
        let reaching = KdTree::new(&thinned).map_neighbours(17, leaves_line).into_iter().filter(|&yes| yes).count();
        assert!(reaching * 100 >= thinned.len() * 99 && thinned.len() >= 400, "{reaching} of {}", thinned.len());
    }
}

#[test]
fn near_duplicates_merge() {
    for copies in [2, 3, 30] {
        let count = support(&noisy(&cube(1500).repeat(copies), 0.005 * cube_spacing(1500))).points.len();
        assert!((700..1600).contains(&count), "{count} from {copies}");
    }
}

#[test]
fn a_wire_ends() {
    assert!((128..2000).contains(&support(&line(20_000)).points.len()));
}

#[test]
fn thinning_is_local() {
    let (points, support) = (mixed(), support(&mixed()));
    assert!(support.points[..3000] == points[..3000]);
    assert!(support.points.len() < 3000 + (points.len() - 3000) / 3);
    assert!(support.rows.iter().zip(&support.points).all(|(&row, &point)| distance(points[row as usize], point) < 0.5));
}

#[test]
fn a_scale_sets_the_spacing() {
    let (points, own) = (cube(30_000), cube_spacing(30_000));
    for scale in [1.0, 2.0, 3.5, 5.0, 9.0].map(|times| times * own) {
        let reached = spacing(&Support::new(&points, Some(scale)).unwrap().points).unwrap();
        assert!((0.65..1.5).contains(&(reached / scale)), "{reached} for {scale}");
    }
    assert!(Support::new(&points, Some(0.1 * own)).unwrap().points == points);
    assert!(Support::new(&points, Some(1e9)).unwrap().points.len() >= 128);
}

#[test]
fn values_come_back_to_every_row() {
    let mut points = mixed();
    let count = points.len();
    points.extend([points[5], points[4000], [f64::NAN, 0.0, 0.0]]);
    let support = support(&points);
    let values: Vec<f32> =
        (0..points.len()).map(|row| support.interpolate(row, |point| support.points[point][0] as f32)).collect();
    for row in 0..count {
        assert!((support.sources(row).map(|source| source.1).sum::<f32>() - 1.0).abs() < 1e-6);
        assert!((f64::from(values[row]) - points[row][0]).abs() < if row < 3000 { 1e-6 } else { 0.7 });
    }
    assert!(support.sources(count).eq([(5, 1.0)]) && support.sources(count + 1).eq(support.sources(4000)));
    assert!(support.sources(count + 2).next().is_none() && values[count + 2] == 0.0);
}

#[test]
fn pose_order_threads_and_an_outlier_change_nothing() {
    for points in [mixed(), deep_square(30_000, 4.0)] {
        let plain = on_threads(1, || support(&points));
        assert!(plain.points.len() < points.len() * 2 / 3);
        assert!(support(&with_outlier(&points)).points == with_outlier(&plain.points));

        let (mixed, rows) = shuffled(&points);
        let other = on_threads(3, || support(&mixed));
        let mut found: Vec<_> = other.rows.iter().map(|&row| rows[row as usize] as u32).zip(other.points).collect();
        found.sort_by_key(|found| found.0);
        assert!(found.into_iter().eq(plain.rows.iter().copied().zip(plain.points.iter().copied())));

        let elsewhere = KdTree::new(&support(&moved(&points)).points);
        let same = moved(&plain.points).into_iter().filter(|&point| elsewhere.nearest(point, 1)[0].1 < 1e-6).count();
        assert!(same * 1000 >= plain.points.len() * 998);
    }
}

#[test]
fn bad_requests_are_refused() {
    assert_eq!(Support::new(&[[1.0; 3]; 500], None).err(), Some(Error::TooFewPoints { found: 1, needed: 32 }));
    for scale in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(matches!(Support::new(&cube(100), Some(scale)), Err(Error::Scale(_))));
    }
    let absurd = [&scan_lines(20, 12)[..], &[[1e300, -1e300, 0.0], [f64::MIN, f64::MAX, 0.0]]].concat();
    let support = support(&absurd);
    assert!((0..absurd.len()).all(|row| (support.interpolate(row, |_| 1.0) - 1.0).abs() < 1e-6));
}
