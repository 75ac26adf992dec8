//! What the faces add to the detector's creases, and what they take away.

use std::f64::consts::FRAC_PI_2;

use sfd_cloud::vector::distance;

use crate::oracle::*;

#[test]
fn two_planes_give_a_ridge_that_the_detector_missed() {
    let part = Part::roof(40.0);
    let mut labelled = part.labelled(1.0, 0.1, 0);
    labelled.sharp.fill(false);
    let wireframe = labelled.traced();
    assert_eq!(census(&wireframe).1, [1, 0, 0, 0]);
    let ridge = &wireframe.curves[0];
    assert!(ridge.length() > 48.0 && ridge.points.iter().all(|&end| way_to(&part.creases, end).norm() < 0.5));
}

#[test]
fn a_bare_strip_beside_a_crease_is_no_rim() {
    let mut labelled = Part::roof(90.0).labelled(1.0, 0.05, 0);
    for (point, boundary) in labelled.points.iter_mut().zip(&mut labelled.boundary) {
        let depth = if point[0] > 0.0 && (20.0..29.0).contains(&point[1]) { point[0].hypot(point[2]) } else { 9.0 };
        *boundary |= depth < 3.0;
        point[0] = if depth < 1.8 { f64::NAN } else { point[0] };
    }
    let wireframe = labelled.traced();
    assert_eq!(wireframe.curves.iter().filter(|curve| curve.boundary).count(), 6);
}

#[test]
fn a_small_fillet_leaves_no_crease_and_no_corner() {
    // The fourth upright edge of a block is rounded by 0.6 spacings, and the detector takes it for sharp.
    let fillet = (0..=12).map(|step| (FRAC_PI_2 * f64::from(step) / 12.0).sin_cos());
    let outline = [[-15.0, 10.0], [-15.0, -10.0], [15.0, -10.0]].into_iter();
    let outline: Vec<_> = outline.chain(fillet.map(|(sin, cos)| [14.4 + 0.6 * cos, 9.4 + 0.6 * sin])).collect();
    let mut part = Part::prism(&outline, 30.0);
    part.creases.push([[15.0, 10.0, 0.0], [15.0, 10.0, 30.0]]);
    let wireframe = part.labelled(1.0, 0.0, 0).traced();
    assert_eq!(wireframe.corners.len(), 6, "{:?}", wireframe.corners);
    assert!(
        wireframe.curves.iter().all(|curve| way_to(&Vec::from_iter(curve.segments()), [15.0, 10.0, 15.0]).norm() > 5.0)
    );
}

#[test]
fn a_thin_plate_s_short_creases_have_its_residual() {
    let wireframe = Part::block([40.0, 30.0, 2.0]).labelled(1.0, 0.0, 0).traced();
    let short_creases: Vec<_> =
        wireframe.curves.iter().filter(|curve| distance(curve.points[0], curve.points[1]) < 3.0).collect();
    assert!(short_creases.len() == 4 && short_creases.iter().all(|crease| crease.residual < 0.01), "{short_creases:?}");
}
