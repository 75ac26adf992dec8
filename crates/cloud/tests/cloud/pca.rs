use nalgebra::{Matrix3, Rotation3, Vector3};
use rand::RngExt;
use sfd_cloud::{Eigen, Moments, Point, Symmetric, seeded};

fn packed(m: Matrix3<f64>) -> Symmetric {
    Symmetric([m.m11, m.m22, m.m33, m.m12, m.m13, m.m23])
}

fn assert_close(a: Symmetric, b: Symmetric) {
    assert!(a.0.iter().zip(b.0).all(|(a, b)| (a - b).abs() < 1e-12), "{a:?} {b:?}");
}

#[test]
fn eigenpairs_are_right_even_when_values_coincide() {
    let mut random = seeded(0, "eigen");
    let special = [[0.0, 1.0, 1.0], [0.0, 0.0, 1.0], [1.0; 3], [1e-12, 1e-9, 1.0], [1.0, 2.0, 3.0], [0.0; 3]];
    for case in 0..3000 {
        let mut values: Point = special.get(case % 10).copied().unwrap_or_else(|| random.random());
        values.sort_by(f64::total_cmp);
        let size = [1.0, 1e-100, 1e100][case % 3];
        let turn = Rotation3::new(Vector3::from(random.random::<Point>()) * if case < 30 { 0.0 } else { 4.0 });
        let matrix = turn * Matrix3::from_diagonal(&values.into()) * turn.inverse();

        let [_, eigen, _] = Eigen::of([Symmetric::default(), packed(matrix * size), Symmetric([f64::NAN; 6])]);
        let axes = Matrix3::from_columns(&eigen.axes.map(Vector3::from));
        assert!((Vector3::from(eigen.values) / size - Vector3::from(values)).norm() < 1e-12, "{values:?}");
        assert!((axes.transpose() * axes - Matrix3::identity()).norm() < 1e-12);
        assert!((matrix * axes - axes * Matrix3::from_diagonal(&values.into())).norm() < 1e-11);
    }
}

#[test]
fn moments_and_flattening_match_matrix_algebra() {
    let mut random = seeded(0, "moments");
    let points: Vec<Vector3<f64>> = (0..9).map(|_| random.random::<Point>().into()).collect();
    let sums = Moments::nested(&[0, 1, 2, 3, 4, 5, 6, 7, 8], [4, 9], |i| points[i as usize].into());
    for (sums, points) in sums.into_iter().zip([&points[..4], &points]) {
        let mean = points.iter().sum::<Vector3<f64>>() / points.len() as f64;
        let plain =
            points.iter().map(|p| (p - mean) * (p - mean).transpose()).sum::<Matrix3<f64>>() / points.len() as f64;
        assert_close(sums.covariance(), packed(plain));

        let normal = mean.normalize();
        let flatten = Matrix3::identity() - normal * normal.transpose();
        assert_close(sums.covariance().flattened(normal.into()), packed(flatten * plain * flatten));
    }
}
