//! Scores that can be worked out by hand.

use sfd_cloud::{Curve, CurveShape};
use sfd_curves::Agreement;

#[test]
fn curves_count_by_length_within_the_tolerance() {
    let line = |y: f64, length: f64, boundary| Curve {
        shape: CurveShape::Line,
        boundary,
        points: vec![[0.0, y, 0.0], [length, y, 0.0]],
        ..Curve::default()
    };
    let traced = [line(0.4, 40.0, false), line(0.6, 10.0, false), line(0.0, 80.0, true)];
    let score = Agreement::of_curves(&traced, &[[[0.0; 3], [80.0, 0.0, 0.0]]], 100.0);
    assert!((score.precision() - 0.8).abs() < 1e-9 && (score.recall() - 40.3 / 80.0).abs() < 1e-3, "{score:?}");
}

#[test]
fn corners_pool_and_nothing_matches_nothing() {
    let truth = [[0.0; 3], [10.0, 0.0, 0.0], [20.0, 0.0, 0.0]];
    let some = Agreement::of_corners(&[[0.9, 0.0, 0.0], [11.1, 0.0, 0.0]], &truth, 100.0);
    let (none, empty) = (Agreement::of_corners(&[], &truth, 100.0), Agreement::of_corners(&[], &[], 1.0));
    assert_eq!([some, none, some + none, empty].map(|score| score.f_score()), [0.4, 0.0, 0.25, 1.0]);
}
