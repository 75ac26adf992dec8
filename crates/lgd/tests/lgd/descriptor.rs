use nalgebra::{Matrix3, Vector3};
use sfd_cloud::{KdTree, Point};
use sfd_lgd::{Error, Lgd, Variant};

use crate::shapes::*;

const BOTH: [Variant; 2] = [Variant::Invariant, Variant::Authors];

fn invariant(points: &[Point]) -> Vec<[f32; 3]> {
    Lgd::new(Variant::Invariant).compute(points).unwrap()
}

/// The definition, one point at a time, on nalgebra.
fn plain_invariant(points: &[Point], size: usize) -> Vec<[f32; 1]> {
    let index = KdTree::new(points);
    let near = |point: &Point| index.nearest(*point, size).into_iter().map(|(row, _)| row as usize);
    let normal = |point| {
        let patch: Vec<Vector3<f64>> = near(point).map(|row| points[row].into()).collect();
        let mean = patch.iter().sum::<Vector3<f64>>() / size as f64;
        let eigen = patch.iter().map(|p| (p - mean) * (p - mean).transpose()).sum::<Matrix3<f64>>().symmetric_eigen();
        eigen.eigenvectors.column(eigen.eigenvalues.imin()).into_owned()
    };
    let normals: Vec<Vector3<f64>> = points.iter().map(normal).collect();
    let value = |(point, own): (&Point, &Vector3<f64>)| {
        let changes = near(point).map(|row| normals[row] * normals[row].dot(own).signum() - own);
        let (moment, total) = changes.fold((Matrix3::zeros(), 1e-8), |(moment, total), change| {
            let weight = change.norm_squared() + 1e-8;
            (moment + change * change.transpose() * weight, total + weight)
        });
        let values = (moment / total).symmetric_eigenvalues();
        [((values.sum() - values.max()) / (values.sum() + 1e-6)) as f32]
    };
    points.iter().zip(&normals).map(value).collect()
}

#[test]
fn invariant_is_its_definition_at_any_sizes() {
    let points = noisy(&cube(2000), 0.01);
    for sizes in [[20, 40, 80], [10, 20, 40], [5, 100, 210]] {
        let fast = Lgd { variant: Variant::Invariant, sizes }.compute(&points).unwrap();
        for (column, size) in sizes.into_iter().enumerate() {
            let fast: Vec<[f32; 1]> = fast.iter().map(|values| [values[column]]).collect();
            assert_eq!(share_alike(&fast, &plain_invariant(&points, size), 1e-4), 1.0, "{size}");
        }
    }
}

#[test]
fn authors_matches_a_program_built_on_eigen() {
    let wave = |i: usize, rate: f64| (i as f64 * rate).fract() * 2.0 - 1.0;
    let roof = |i| [wave(i, 0.754_877_666), wave(i, 0.569_840_291), 0.05 * wave(i * i, 0.414_213_562)];
    let points: Vec<Point> = (0..400).map(roof).map(|[x, y, z]| [x, y, z + 1.5 * x.abs() - y * y]).collect();
    // Every fortieth row, from Eigen 3.4's `SelfAdjointEigenSolver` and nanoflann.
    let expected: [[f32; 3]; 10] = [
        [0.001719, 0.001861, 0.019147],
        [0.005491, 0.004662, 0.016749],
        [0.011018, 0.082873, 0.118803],
        [0.076723, 0.12047, 0.122552],
        [0.002172, 0.003187, 0.020516],
        [0.000916, 0.002311, 0.020495],
        [0.004673, 0.007344, 0.012614],
        [0.009072, 0.059807, 0.1227],
        [0.081969, 0.122726, 0.116716],
        [0.001969, 0.006827, 0.036411],
    ];
    let values: Vec<_> = Lgd::new(Variant::Authors).compute(&points).unwrap().into_iter().step_by(40).collect();
    assert_eq!(share_alike(&values, &expected, 1e-5), 1.0);
}

#[test]
fn invariant_ignores_pose_and_size() {
    let points = noisy(&cube(10_000), 0.005);
    assert!(share_alike(&invariant(&points), &invariant(&moved(&points)), 1e-3) >= 0.999);
}

#[test]
fn invariant_ignores_repeats_and_an_outlier() {
    let points = noisy(&cube(3000), 0.005);
    let values = invariant(&points);
    assert_eq!(invariant(&with_outlier(&points))[..3000], values);
    let repeated = invariant(&[&points[..], &points[..1000], &[points[7]; 500]].concat());
    assert_eq!(repeated, [&values[..], &values[..1000], &[values[7]; 500]].concat());
}

#[test]
fn authors_counts_repeats() {
    let (points, lgd) = (noisy(&cube(1000), 0.005), Lgd::new(Variant::Authors));
    let twice = lgd.compute(&points.repeat(2)).unwrap();
    assert!(share_alike(&lgd.compute(&points).unwrap(), &twice[..1000], 1e-3) < 0.1);
}

#[test]
fn row_order_and_threads_change_nothing_even_with_ties() {
    let points: Vec<Point> = cube(6000).iter().map(|point| point.map(|x| (x * 16.0).round())).collect();
    let (mixed, rows) = shuffled(&points);
    for lgd in BOTH.map(Lgd::new) {
        let values = on_threads(1, || lgd.compute(&points).unwrap());
        let expected: Vec<_> = rows.iter().map(|&row| values[row]).collect();
        assert_eq!(on_threads(3, || lgd.compute(&mixed).unwrap()), expected);
    }
}

#[test]
fn rows_that_are_not_finite_take_no_part() {
    let points = noisy(&cube(500), 0.01);
    let spoilt = [&[[f64::NAN, 0.0, 0.0], [0.0, f64::INFINITY, 0.0]], &points[..]].concat();
    for lgd in BOTH.map(Lgd::new) {
        let values = lgd.compute(&spoilt).unwrap();
        assert!(values[..2].as_flattened().iter().all(|value| value.is_nan()));
        assert_eq!(values[2..], lgd.compute(&points).unwrap());
    }
}

#[test]
fn planes_give_zero_and_nothing_degenerate_gives_nan() {
    for plane in [grid(30), moved(&square(900))] {
        assert!(invariant(&plane).as_flattened().iter().all(|&value| value < 1e-6));
    }
    let absurd = [&cube(300)[..], &[[1e300, -1e300, 0.0], [f64::MIN, f64::MAX, 0.0]]].concat();
    for points in [grid(30), line(300), absurd] {
        for lgd in BOTH.map(Lgd::new) {
            assert!(lgd.compute(&points).unwrap().as_flattened().iter().all(|value| (0.0..0.67).contains(value)));
        }
    }
    assert_eq!(Lgd::new(Variant::Authors).compute(&[[1.0; 3]; 100]), Ok(vec![[0.0; 3]; 100]));
}

#[test]
fn bad_requests_are_refused() {
    let lgd = Lgd::new(Variant::Invariant);
    assert_eq!(lgd.compute(&[]), Err(Error::TooFewPoints { found: 0, needed: 80 }));
    assert_eq!(lgd.compute(&cube(79).repeat(3)), Err(Error::TooFewPoints { found: 79, needed: 80 }));
    assert_eq!(Lgd { sizes: [40, 20, 80], ..lgd }.compute(&cube(100)), Err(Error::Sizes([40, 20, 80])));
    assert_eq!("authors".parse(), Ok(Variant::Authors));
    assert_eq!("paper".parse::<Variant>(), Err(Error::UnknownVariant("paper".into())));
}
