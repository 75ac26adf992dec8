//! Shapes with known answers.

use sfd_cloud::{CurveShape, Wireframe};
use sfd_curves::{Evidence, Filter, trace};

use crate::oracle::*;

/// How far the traced creases stray from the true ones at most.
fn error(traced: &Wireframe, part: &Part) -> f64 {
    let points = traced.curves.iter().filter(|curve| !curve.boundary).flat_map(|curve| &curve.points);
    points.map(|&point| way_to(&part.creases, point).norm()).fold(0.0, f64::max)
}

#[test]
fn a_box_has_three_square_lines_at_each_of_eight_corners() {
    let part = Part::block([40.0, 25.0, 14.0]);
    // In the last, the detector has thinned a dense and noisy cloud, and its band is many points wide.
    for (density, noise, within) in [(1.0, 0.0, 0.05), (1.0, 0.3, 0.5), (16.0, 0.4, 0.5)] {
        for seed in 0..3 {
            let traced = part.labelled(density, noise, seed).traced();
            assert_eq!(census(&traced), (8, [12, 0, 0, 0]), "{density} {noise} {seed}");
            assert!(error(&traced, &part) < within, "{density} {noise} {seed}: {}", error(&traced, &part));
            for corner in &traced.corners {
                assert_eq!(traced.curves.iter().filter(|curve| curve.points.contains(corner)).count(), 3);
            }
            let angles: Vec<f64> = traced.curves.iter().map(|curve| curve.angle_deg.unwrap()).collect();
            assert!(angles.iter().all(|angle| (angle - 90.0).abs() < 1.0 + 30.0 * noise), "{angles:?}");
        }
    }
}

#[test]
fn a_thin_plate_has_its_short_edges_too() {
    let part = Part::block([50.0, 30.0, 2.5]);
    for seed in 0..3 {
        assert_eq!(census(&part.labelled(1.0, 0.0, seed).traced()), (8, [12, 0, 0, 0]), "{seed}");
    }
}

#[test]
fn a_cylinder_has_circles_and_a_hexagon_of_its_size_has_lines() {
    let traced = Part::prism(&ellipse([8.0; 2], 96), 12.0).labelled(1.0, 0.0, 0).traced();
    assert_eq!(census(&traced), (0, [0, 0, 2, 0]));
    for curve in traced.curves {
        let CurveShape::Round { centre, normal, radius } = curve.shape else { unreachable!() };
        assert!((radius - 8.0).abs() < 0.02 && centre[0].hypot(centre[1]) < 0.02 && normal[2].abs() > 0.9999);
    }
    assert_eq!(census(&Part::prism(&ellipse([8.0; 2], 6), 12.0).labelled(1.0, 0.0, 0).traced()), (12, [18, 0, 0, 0]));
}

#[test]
fn a_slot_is_lines_and_arcs_that_join_without_corners() {
    let outline: Vec<_> = ellipse([9.0; 2], 66).into_iter().map(|[x, y]| [x + 15.0 * x.signum(), y]).collect();
    let part = Part::prism(&outline, 10.0);
    let traced = part.labelled(1.0, 0.0, 0).traced();
    assert_eq!(census(&traced), (0, [4, 4, 0, 0]));
    assert!(error(&traced, &part) < 0.3);
    let ends = traced.curves.iter().flat_map(|curve| [curve.points[0], curve.points[curve.points.len() - 1]]);
    assert!(ends.clone().all(|end| ends.clone().filter(|&other| other == end).count() == 2));
}

#[test]
fn an_ellipse_is_a_closed_polyline() {
    let part = Part::prism(&ellipse([18.0, 11.0], 120), 10.0);
    let traced = part.labelled(1.0, 0.0, 0).traced();
    assert_eq!(census(&traced), (0, [0, 0, 0, 2]));
    assert!(traced.curves.iter().all(|curve| curve.closed) && error(&traced, &part) < 0.4);
}

#[test]
fn a_roof_has_its_angle_and_its_rim_stays_apart() {
    for angle in [25.0, 60.0, 130.0] {
        let part = Part::roof(angle);
        let traced = part.labelled(1.0, 0.0, 0).traced();
        assert_eq!(census(&traced), (2, [1, 0, 0, 0]), "{angle}");
        let (ridge, rims) = (&traced.curves[0], &traced.curves[1..]);
        assert!((ridge.angle_deg.unwrap() - angle).abs() < 1.0, "{ridge:?}");
        assert!(rims.iter().all(|rim| rim.boundary && rim.angle_deg.is_none()));
        assert!(rims.iter().flat_map(|rim| &rim.points).all(|&point| way_to(&part.rims, point).norm() < 1.5));
        assert!((160.0..185.0).contains(&rims.iter().map(|rim| rim.length()).sum::<f64>()), "{angle}");
    }
}

#[test]
fn a_line_of_sharp_vertices_needs_no_offsets() {
    let mut lattice = Labelled::default();
    for cell in 0..21 * 21 * 21 {
        let point = [cell % 21, cell / 21 % 21, cell / 441].map(f64::from);
        let faces = point.iter().filter(|&&x| x == 0.0 || x == 20.0).count();
        lattice.points.extend((faces > 0).then_some(point));
        lattice.sharp.extend((faces > 0).then_some(faces > 1));
    }
    lattice.score = lattice.sharp.iter().map(|&sharp| f32::from(sharp)).collect();
    lattice.boundary = vec![false; lattice.points.len()];
    let traced = trace(&Evidence { offset: None, spacing: None, ..lattice.evidence() }, &Filter::default()).unwrap();
    assert_eq!(census(&traced), (8, [12, 0, 0, 0]));
    assert!(traced.corners.as_flattened().iter().all(|x| ((x - 10.0).abs() - 10.0).abs() < 0.05));
}

#[test]
fn filters_drop_curves_and_the_corners_that_they_leave_bare() {
    // Its upright creases turn by 45° and are 30 long. The others turn by 90°, and are 15.3 long.
    let labelled = Part::prism(&ellipse([20.0; 2], 8), 30.0).labelled(1.0, 0.0, 0);
    let with = |min_angle_deg, min_length| trace(&labelled.evidence(), &Filter { min_angle_deg, min_length });
    let counts = [(0.0, 0.0), (60.0, 0.0), (0.0, 20.0), (60.0, 20.0)].map(|(a, l)| census(&with(a, l).unwrap()));
    assert_eq!(counts.map(|(corners, curves)| (corners, curves[0])), [(16, 24), (16, 16), (16, 8), (0, 0)]);
    assert!(with(f64::NAN, 0.0).is_err() && with(181.0, 0.0).is_err() && with(0.0, -1.0).is_err());
}
