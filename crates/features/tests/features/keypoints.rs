use nalgebra::{Matrix3, Vector3};
use sfd_cloud::Point;
use sfd_cloud::vector::{distance, scale};
use sfd_features::{HarrisSettings, IssSettings, harris_3d, harris_6d, iss};

use crate::shapes::{BRACKET, CUBE, motion, moved, noisy, sheet, solid};

fn plain_iss(points: &[Point], radius: f64, suppression: f64, weighted: bool) -> Vec<(usize, f64)> {
    let near =
        |row: usize, radius| (0..points.len()).filter(move |&other| distance(points[row], points[other]) < radius);
    let weights: Vec<f64> =
        (0..points.len()).map(|row| if weighted { 1.0 / near(row, radius).count() as f64 } else { 1.0 }).collect();
    let strength = |row: usize| {
        let at = |row: usize| Vector3::from(points[row]);
        let total: f64 = near(row, radius).map(|other| weights[other]).sum();
        let centre = if weighted { at(row) } else { near(row, radius).map(at).sum::<Vector3<f64>>() / total };
        let outer = |other| (at(other) - centre) * (at(other) - centre).transpose() * weights[other] / total;
        let mut values = near(row, radius).map(outer).sum::<Matrix3<f64>>().symmetric_eigenvalues();
        values.as_mut_slice().sort_by(f64::total_cmp);
        let distinct = values[0] < 0.975 * values[1] && values[1] < 0.975 * values[2];
        if distinct && near(row, radius).count() >= 5 { values[0] } else { 0.0 }
    };
    let strengths: Vec<f64> = (0..points.len()).map(strength).collect();
    let is_peak = |&row: &usize| {
        let mut rivals = near(row, suppression);
        strengths[row] > 0.0 && rivals.clone().count() >= 5 && rivals.all(|other| strengths[other] <= strengths[row])
    };
    (0..points.len()).filter(is_peak).map(|row| (row, strengths[row])).collect()
}

#[test]
fn iss_finds_what_its_definition_does() {
    let points = noisy(&solid(&BRACKET, 500.0, 0).0, 0.005, 0);
    for weighted in [false, true] {
        let settings =
            IssSettings { radius: Some(0.2), suppression_radius: Some(0.09), weighted, ..Default::default() };
        let (found, plain) = (iss(&points, &settings).unwrap(), plain_iss(&points, 0.2, 0.09, weighted));
        assert!(plain.len() > 10);
        assert_eq!(found.rows, plain.iter().map(|peak| peak.0).collect::<Vec<_>>());
        assert!(found.strengths.iter().zip(plain).all(|(ours, plain)| (ours / plain.1 - 1.0).abs() < 1e-9));
    }
}

#[test]
fn a_plane_has_no_keypoints() {
    let plane = moved(&sheet(2000, 0, |u, v| [u, v, 0.0]), &motion(0, [1.0, 2.0, 3.0]));
    assert!(iss(&plane, &IssSettings::default()).unwrap().rows.is_empty());
    assert!(harris_3d(&plane, None, &HarrisSettings::default()).unwrap().rows.is_empty());
    assert!(harris_6d(&plane, None, &[7.0; 2000], &HarrisSettings::default()).unwrap().rows.is_empty());
}

#[test]
fn harris_finds_the_eight_corners_of_a_cube_in_any_pose_and_units() {
    let cube = noisy(&solid(&CUBE, 1500.0, 0).0, 0.001, 0);
    let large: Vec<Point> = cube.iter().map(|&point| scale(point, 300.0)).collect();
    let (elsewhere, settings) = (moved(&large, &motion(1, [5e5, 5e6, 0.0])), HarrisSettings::default());
    for found in
        [harris_3d(&elsewhere, None, &settings), harris_6d(&elsewhere, None, &vec![1.0; cube.len()], &settings)]
    {
        let rows = found.unwrap().rows;
        assert_eq!(rows.len(), 8);
        assert!(rows.iter().all(|&row| distance(cube[row], cube[row].map(f64::round)) < 0.1));
    }
}

#[test]
fn harris_6d_finds_the_corners_of_a_painted_square() {
    let plane = sheet(6000, 0, |u, v| [u, v, 0.0]);
    let off_centre = |point: Point| [(point[0] - 0.5).abs(), (point[1] - 0.5).abs(), 0.0];
    let find = |dark: f64, light: f64| {
        let paint = |&point: &Point| if off_centre(point).iter().all(|&off| off < 0.25) { dark } else { light };
        let mut intensity: Vec<f64> = plane.iter().map(paint).collect();
        intensity[0] = f64::NAN;
        harris_6d(&plane, None, &intensity, &HarrisSettings::default()).unwrap().rows
    };
    let rows = find(0.1, 0.9);
    assert_eq!(rows.len(), 4);
    // The response peaks inside a corner, where the window holds most of both edges: up to √2 radii of 0.052 from it.
    assert!(rows.iter().all(|&row| distance(off_centre(plane[row]), [0.25, 0.25, 0.0]) < 0.074));
    assert_eq!(find(2000.0, 60_000.0), rows);
}
