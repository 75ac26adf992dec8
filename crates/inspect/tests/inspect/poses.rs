//! Alignment.

use sfd_cloud::vector::distance;
use sfd_cloud::{Mesh, Point};
use sfd_inspect::{Comparison, Error, Nominal, Settings, compare};

use crate::shapes::{block, boxes, posed, ring, scan};

/// The comparison from a random pose, and how far the worst point then is from where it was made.
fn realigned(points: &[Point], nominal: &Mesh, seed: u64) -> (Comparison, f64) {
    let moved = posed(points, seed);
    let found = compare(&moved, &Nominal::of_mesh(nominal).unwrap(), &Settings::default()).unwrap();
    let errors = moved.iter().zip(points).map(|(&from, &to)| distance(found.report.transform.apply(from), to));
    let worst = errors.fold(0.0, f64::max);
    (found, worst)
}

#[test]
fn neither_a_table_nor_a_raised_face_pulls_the_fit() {
    let raised = boxes([&[0.0, 70.0, 100.0], &[0.0, 40.0, 60.0], &[0.0, 12.3, 20.0]], |cell| cell != [1, 1, 1]);
    let mut points = scan(&raised, 0.02, 0);
    points.retain(|point| point[2] > 0.2);
    let on_part = points.len();
    let table = scan(&boxes([&[-30.0, 130.0], &[-30.0, 90.0], &[-9.0, 0.0]], |_| true), 0.02, 1).into_iter();
    points.extend(table.filter(|&[x, y, z]| z > -0.1 && !((0.0..100.0).contains(&x) && (0.0..60.0).contains(&y))));
    let (found, worst) = realigned(&points, &block(), 0);
    assert!(worst < 0.02 && found.report.warnings.is_empty(), "{worst} {:?}", found.report.warnings);
    assert!(found.face[on_part..].iter().filter(|&&face| face >= 0).count() < 20);
    assert!((found.report.summary.unseen - 6000.0 / block().area()).abs() < 0.02);
}

#[test]
fn the_outside_of_a_housing_is_not_laid_on_its_inside() {
    let grid: [&[f64]; 3] =
        [&[0.0, 2.0, 68.0, 70.0, 98.0, 100.0], &[0.0, 2.0, 38.0, 40.0, 58.0, 60.0], &[0.0, 28.0, 30.0]];
    let is_within = |[x, y, _]: [usize; 3]| x < 3 || y < 3;
    let is_hollow = |[x, y, z]: [usize; 3]| z == 0 && x > 0 && y > 0 && ((x < 4 && y < 2) || (x < 2 && y < 4));
    let housing = boxes(grid, |cell| is_within(cell) && !is_hollow(cell));
    for seed in 0..2 {
        let mut outside = scan(&boxes(grid, is_within), 0.02, seed);
        outside.retain(|point| point[2] > 4.0);
        let (_, worst) = realigned(&outside, &housing, seed);
        assert!(worst < 0.02, "{worst}");
    }
}

#[test]
fn a_small_key_fixes_the_turn_of_a_round_part_and_a_plain_one_takes_any() {
    let keyed = ring([0.0; 2], 20.0, 2.0);
    for seed in 0..2 {
        let points = scan(&keyed, 0.02, seed);
        let on_key = Vec::from_iter((0..points.len()).filter(|&row| points[row][0].hypot(points[row][1]) > 31.0));
        let (found, _) = realigned(&points, &keyed, seed);
        assert!(on_key.len() > 50 && on_key.iter().all(|&row| found.deviation[row].abs() < 0.15));
    }
    let plain = ring([0.0; 2], 20.0, 0.0);
    let report = realigned(&scan(&plain, 0.02, 0), &plain, 0).0.report;
    assert!(report.summary.rms < 0.025 && report.warnings.is_empty(), "{report:?}");
}

#[test]
fn a_scan_that_hides_what_tells_poses_apart_gets_a_warning() {
    let mut points = scan(&block(), 0.02, 0);
    points.retain(|point| point[0] < 45.0);
    let warnings = realigned(&points, &block(), 0).0.report.warnings;
    assert!(warnings.iter().any(|warning| warning.contains("another pose")), "{warnings:?}");
}

#[test]
fn another_part_another_unit_and_bad_input_are_errors() {
    let (nominal, settings) = (Nominal::of_mesh(&block()).unwrap(), Settings::default());
    let scaled = |factor: f64| Vec::from_iter(scan(&block(), 0.02, 0).iter().map(|point| point.map(|it| it * factor)));
    assert!(matches!(compare(&scaled(0.001), &nominal, &settings), Err(Error::Unit { .. })));
    let other = compare(&scan(&ring([0.0; 2], 50.0, 0.0), 0.02, 0), &nominal, &settings);
    assert!(matches!(other, Err(Error::NoAlignment(_))));
    assert_eq!(compare(&posed(&scaled(1.0), 0), &nominal, &Settings { align: false, ..settings }), Err(Error::Apart));
    assert_eq!(compare(&[[1.0; 3]; 500], &nominal, &settings), Err(Error::TooFew("scan")));
    assert!(compare(&scaled(1.0), &nominal, &Settings { tolerance: Some(f64::NAN), ..settings }).is_err());
    assert!(Nominal::of_mesh(&Mesh::default()).is_err() && Nominal::of_cloud(&[], None).is_err());
}
