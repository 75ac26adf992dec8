//! What must not matter, and what must hold whatever comes in.

use nalgebra::Rotation3;
use rand::RngExt;
use sfd_cloud::vector::distance;
use sfd_cloud::{CurveShape, Point, is_finite, seeded};
use sfd_curves::{Evidence, Filter, trace};

use crate::oracle::*;

fn block() -> Labelled {
    Part::block([30.0, 20.0, 12.0]).labelled(1.0, 0.2, 0)
}

#[test]
fn row_order_repeats_bad_rows_and_threads_change_nothing() {
    fn twice_backwards<T: Copy>(rows: &[T], extra: T) -> Vec<T> {
        rows.iter().chain(rows).copied().chain([extra]).rev().collect()
    }
    let plain = block();
    let messy = Labelled {
        points: twice_backwards(&plain.points, [f64::NAN; 3]),
        score: twice_backwards(&plain.score, 1.0),
        sharp: twice_backwards(&plain.sharp, true),
        boundary: twice_backwards(&plain.boundary, true),
        offset: twice_backwards(&plain.offset, [0.0; 3]),
        spacing: twice_backwards(&plain.spacing, 0.0),
    };
    let threads = |count| rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap();
    assert_eq!(threads(1).install(|| plain.traced()), threads(3).install(|| messy.traced()));
}

#[test]
fn pose_and_units_hardly_matter() {
    let (plain, turn) = (block(), Rotation3::new(Vector::new(0.4, -1.1, 0.7)));
    let expected = plain.traced();
    for (unit, origin) in [(1e-9, Vector::zeros()), (0.01, Vector::new(5e5, 5e6, 100.0)), (1e9, Vector::zeros())] {
        let place = |point: &Point| Point::from(turn * Vector::from(*point) * unit + origin);
        let offset = |offset: &[f32; 3]| (turn * Vector::from(offset.map(f64::from)) * unit).cast().into();
        let (points, offset) = (plain.points.iter().map(place).collect(), plain.offset.iter().map(offset).collect());
        let traced =
            Labelled { points, offset, spacing: vec![unit as f32; plain.points.len()], ..plain.clone() }.traced();
        assert_eq!(census(&traced), (8, [12, 0, 0, 0]));
        for corner in expected.corners.iter().map(place) {
            assert!(traced.corners.iter().any(|&own| distance(own, corner) < 0.1 * unit), "{unit}");
        }
    }
}

#[test]
fn spacing_may_vary_over_the_cloud() {
    let (mut both, far) = (block(), block());
    both.points.extend(far.points.iter().map(|point| point.map(|x| 20.0 * x + 1000.0)));
    both.offset.extend(far.offset.iter().map(|offset| offset.map(|x| 20.0 * x)));
    both.spacing.extend(far.spacing.iter().map(|spacing| 20.0 * spacing));
    both.score.extend(far.score);
    both.sharp.extend(far.sharp);
    both.boundary.extend(far.boundary);
    assert_eq!(census(&both.traced()), (16, [24, 0, 0, 0]));
}

#[test]
fn any_evidence_gives_a_sound_wireframe() {
    let mut curves = 0;
    for seed in 0..120 {
        let mut random = seeded(seed, "nonsense");
        let count = [0, 1, 2, 30, 500, 500][seed as usize % 6];
        let sides = [(); 3].map(|()| [0.0, 1.0, 8.0, 40.0, 40.0][random.random_range(0..5)]);
        let mut number = |size: f64| match random.random_range(0..300) {
            0 => [f64::NAN, f64::INFINITY, 1e300, -1e30][random.random_range(0..4)],
            _ if seed % 4 == 0 => (size * random.random::<f64>()).round(),
            _ => size * random.random::<f64>(),
        };
        let labelled = Labelled {
            points: (0..count).map(|_| sides.map(&mut number)).collect(),
            score: (0..count).map(|_| 0.5 + number(0.5) as f32).collect(),
            sharp: (0..count).map(|_| number(1.0) > 0.3).collect(),
            boundary: (0..count).map(|_| number(1.0) > 0.5).collect(),
            offset: (0..count).map(|_| [(); 3].map(|()| number(0.3) as f32)).collect(),
            spacing: (0..count).map(|_| 0.5 + number(2.0) as f32).collect(),
        };
        let traced = labelled.traced();
        curves += traced.curves.len();
        for curve in &traced.curves {
            assert!(curve.points.len() >= 2 && curve.points.iter().all(is_finite), "{seed}: {curve:?}");
            assert!(curve.angle_deg.is_none_or(|angle| (0.0..=180.0).contains(&angle)), "{seed}: {curve:?}");
            let CurveShape::Round { centre, normal, radius } = curve.shape else { continue };
            for [from, to] in curve.segments().map(|ends| ends.map(|end| Vector::from(end) - Vector::from(centre))) {
                let is_on_circle =
                    (from.norm() / radius - 1.0).abs() < 1e-6 && from.dot(&Vector::from(normal)).abs() < 1e-6 * radius;
                assert!(is_on_circle && from.cross(&to).dot(&Vector::from(normal)) > 0.0, "{seed}: {curve:?}");
            }
        }
    }
    assert!(curves > 100, "{curves}");
}

#[test]
fn rows_must_match() {
    let labelled = block();
    let error = trace(&Evidence { sharp: &[true], ..labelled.evidence() }, &Filter::default()).unwrap_err();
    assert!(error.to_string().starts_with("`sharp` has 1 rows"));
}
