use sfd_cloud::Point;
use sfd_cloud::vector::{dot, scale, sub};
use sfd_features::{NormalSettings, complete_normals, normals};

use crate::shapes::{BRACKET, noisy, solid, sphere};

fn share_within(cosine: f64, found: &[Point], truth: &[Point]) -> f64 {
    found.iter().zip(truth).filter(|(a, b)| dot(**a, **b) > cosine).count() as f64 / truth.len() as f64
}

#[test]
fn normals_point_outwards_over_creases_and_on_both_sides_of_a_thin_wall() {
    let plate = [[[0.0; 3], [1.0, 1.0, 0.06]]];
    for blocks in [&BRACKET[..], &plate] {
        let (points, truth) = solid(blocks, 4000.0, 0);
        let found = normals(&noisy(&points, 0.002, 0), &NormalSettings::default()).unwrap();
        assert!(share_within(0.0, &found, &truth) > 0.99);
        assert!(share_within(0.98, &found, &truth) > 0.65);
    }
}

#[test]
fn normals_face_a_viewpoint() {
    let (points, viewpoint) = (sphere(2000, 0), [0.1, 0.2, 0.0]);
    let found = normals(&points, &NormalSettings { viewpoint: Some(viewpoint), radius: None }).unwrap();
    let inwards: Vec<Point> = points.iter().map(|&point| sub([0.0; 3], point)).collect();
    assert_eq!(share_within(0.99, &found, &inwards), 1.0);
}

#[test]
fn missing_normals_are_estimated_to_agree_with_the_given_ones() {
    let points = sphere(2000, 0);
    let mut given: Vec<Point> = points.iter().map(|&point| scale(point, -3.0)).collect();
    (given[5], given[6]) = ([0.0; 3], [f64::NAN; 3]);
    let found = complete_normals(&points, Some(&given), &NormalSettings::default()).unwrap();
    for (row, (&normal, &point)) in found.iter().zip(&points).enumerate() {
        assert!((dot(normal, point) + 1.0).abs() < if row == 5 || row == 6 { 0.01 } else { 1e-12 });
    }
}
