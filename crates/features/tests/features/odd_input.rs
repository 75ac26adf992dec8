//! What every function promises, whatever it is given.

use sfd_cloud::Point;
use sfd_cloud::vector::scale;
use sfd_features::*;

use crate::shapes::{BRACKET, motion, moved, noisy, sheet, solid};

fn bracket(seed: u64) -> Vec<Point> {
    noisy(&solid(&BRACKET, 500.0, seed).0, 0.002, seed)
}

/// Every result, as text, for the first `rows` of a cloud.
fn everything(points: &[Point], rows: usize) -> Vec<String> {
    let (intensity, other): (Vec<f64>, _) = (points.iter().map(|point| point[0].sin()).collect(), bracket(9));
    vec![
        format!("{:?}", normals(points, &Default::default()).map(|all| all[..rows].to_vec())),
        format!("{:?}", pfh(points, None, &Default::default()).map(|all| all[..rows].to_vec())),
        format!("{:?}", fpfh(points, None, &Default::default()).map(|all| all[..rows].to_vec())),
        format!("{:?}", vfh(points, None, &VfhSettings { distances: true, ..Default::default() })),
        format!("{:?}", iss(points, &Default::default())),
        format!("{:?}", harris_3d(points, None, &Default::default())),
        format!("{:?}", harris_6d(points, None, &intensity, &Default::default())),
        format!("{:?}", Appearance::of(points)),
        format!("{:?}", register(points, &other, &Default::default())),
        format!("{:?}", locate(&other, points, &Default::default())),
    ]
}

#[test]
fn threads_repeats_and_rows_that_are_not_finite_change_nothing() {
    let clean = moved(&bracket(0), &motion(0, [5e5, 5e6, 0.0]));
    let dirty = [&clean, &clean[..400], &[[f64::NAN, 0.0, 0.0], [0.0, f64::INFINITY, 0.0]]].concat();
    let on = |threads, points: &[Point]| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| everything(points, clean.len()))
    };
    for (number, (ours, expected)) in on(5, &dirty).into_iter().zip(on(1, &clean)).enumerate() {
        assert!(expected.starts_with("Ok") && expected != "Ok([])" && ours == expected, "result {number}");
    }
    let histograms = fpfh(&dirty, None, &Default::default()).unwrap();
    assert_eq!((histograms[clean.len() + 3], histograms[dirty.len() - 1]), (histograms[3], [0.0; 33]));
}

#[test]
fn degenerate_clouds_give_numbers_or_a_reason() {
    let line: Vec<Point> = (0..200).map(|step| [f64::from(step) / 200.0, 0.0, 0.0]).collect();
    let lattice: Vec<Point> = (0..216).map(|i| [i % 6, i / 6 % 6, i / 36].map(|step| f64::from(step) / 6.0)).collect();
    let with_strays = [&bracket(0)[..300], &[[1e9, 0.0, 0.0], [1e300, -1e300, 0.0]]].concat();
    let [huge, tiny] = [1e200, 1e-200].map(|size| lattice.iter().map(|&point| scale(point, size)).collect());
    let few = [vec![], vec![[f64::NAN; 3]], vec![[1.0; 3]; 50], vec![[0.0; 3], [1.0; 3]]];
    for (number, cloud) in few.into_iter().chain([line, lattice, with_strays, huge, tiny]).enumerate() {
        let mut results = everything(&cloud, cloud.len());
        results.push(format!("{:?}", register(&cloud, &cloud, &Default::default())));
        results.push(format!("{:?}", locate(&cloud, &cloud, &Default::default())));
        for (which, result) in results.iter().enumerate().filter(|result| result.1.starts_with("Ok")) {
            assert!(!result.contains("NaN") && !result.contains("inf"), "cloud {number}, result {which}");
        }
    }
}

#[test]
fn an_isolated_point_has_empty_histograms() {
    let cloud = [vec![[9.0; 3]], bracket(0)].concat();
    assert_eq!(fpfh(&cloud, None, &Default::default()).unwrap()[0], [0.0; 33]);
    assert_eq!(pfh(&cloud, None, &Default::default()).unwrap()[0], [0.0; 125]);
}

#[test]
fn wrong_settings_and_hopeless_jobs_are_refused() {
    let (cloud, within) = (bracket(0), |radius| HistogramSettings { radius: Some(radius), ..Default::default() });
    for radius in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(matches!(fpfh(&cloud, None, &within(radius)), Err(Error::Setting { name: "radius", .. })));
    }
    assert!(matches!(fpfh(&cloud, Some(&cloud[1..]), &within(0.1)), Err(Error::Count { .. })));
    assert!(matches!(pfh(&sheet(230_000, 0, |u, v| [u, v, 0.0]), None, &within(9.0)), Err(Error::Crowded { .. })));
    let in_millimetres: Vec<Point> = cloud.iter().map(|&point| scale(point, 1000.0)).collect();
    assert_eq!(register(&cloud, &in_millimetres, &Default::default()), Err(Error::TooSmall("source")));
    assert_eq!(locate(&in_millimetres, &cloud, &Default::default()), Err(Error::TooSmall("scene")));
}
