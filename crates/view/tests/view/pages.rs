//! What a page holds. `scripts/tests/test_viewer.py` drives one in a browser.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, from_value};
use sfd_cloud::vector::{add, distance};
use sfd_cloud::{KdTree, Point, Wireframe};
use sfd_view::{Page, Scores, threshold_between};

const THRESHOLD: f32 = 0.8765;

/// A square of 100 by 100 points, a centimetre apart.
fn sheet() -> Vec<Point> {
    (0..10_000).map(|at| [f64::from(at % 100) / 100.0, f64::from(at / 100) / 100.0, 0.0]).collect()
}

/// Every thousandth, so that many scores equal a stop.
fn score(row: usize) -> f32 {
    (row * 377 % 1001) as f32 / 1000.0
}

fn html(name: &str, points: &[Point], max_points: usize) -> String {
    let rows = 0..points.len();
    let (score, truth): (Vec<_>, Vec<_>) = rows.map(|row| (score(row), row % 50 == 0)).unzip();
    let wireframe = Wireframe::default();
    let page = Page {
        name,
        points,
        scores: Some(Scores { score: &score, threshold: THRESHOLD, boundary: &vec![false; points.len()] }),
        truth: Some(&truth),
        max_points,
        ..Page::new(&wireframe)
    };
    page.html().0
}

fn cloud(html: &str) -> Value {
    serde_json::from_str(html.split_once("id=\"cloud\">").unwrap().1.split_once("</script").unwrap().0).unwrap()
}

fn bytes(cloud: &Value, name: &str) -> Vec<u8> {
    BASE64_STANDARD.decode(cloud["points"][name].as_str().unwrap()).unwrap()
}

/// The points shown, back in the file's coordinates.
fn shown(cloud: &Value) -> Vec<Point> {
    let (origin, unit): (Point, _) = (from_value(cloud["origin"].clone()).unwrap(), cloud["unit"].as_f64().unwrap());
    let bytes = bytes(cloud, "position");
    let values: Vec<f64> = bytes.as_chunks().0.iter().map(|&four| unit * f64::from(f32::from_le_bytes(four))).collect();
    values.as_chunks().0.iter().map(|&point| add(point, origin)).collect()
}

fn widest_gap(points: &[Point], to: &[Point]) -> f64 {
    let index = KdTree::new(to);
    points.iter().map(|&point| index.nearest(point, 1)[0].1).fold(0.0, f64::max)
}

#[test]
fn counts_are_of_the_whole_cloud_at_every_stop() {
    let cloud = cloud(&html("", &sheet(), 500));
    let stops = cloud["stops"].as_array().unwrap();
    assert_eq!(stops.len(), 102);
    assert_eq!(stops[cloud["start"].as_u64().unwrap() as usize]["threshold"], THRESHOLD);
    for stop in stops {
        let sharp = (0..10_000).filter(|&row| score(row) > stop["threshold"].as_f64().unwrap() as f32);
        assert_eq!(stop["sharp"], sharp.clone().count());
        assert_eq!(stop["hits"], sharp.filter(|row| row % 50 == 0).count());
    }
}

#[test]
fn sharp_points_are_thinned_last_and_the_surface_stays() {
    let sharp = (0..10_000).filter(|&row| score(row) > THRESHOLD).count();
    for (limit, kept) in [(20_000, sharp..=sharp), (9_999, sharp..=sharp), (2_200, sharp..=sharp), (900, 500..=700)] {
        let cloud = cloud(&html("", &sheet(), limit));
        let drawn_sharp =
            bytes(&cloud, "level").into_iter().filter(|&level| Some(level.into()) > cloud["start"].as_u64());
        let drawn_sharp = drawn_sharp.count();
        assert!(kept.contains(&drawn_sharp) && cloud["sharp_shown"] == drawn_sharp, "{limit}: {drawn_sharp}");
        assert!(cloud["shown"] == limit.min(10_000) && cloud["shown"] == shown(&cloud).len());
        assert!(widest_gap(&sheet(), &shown(&cloud)) < 0.07);
    }
}

#[test]
fn crowded_parts_are_thinned_first() {
    let sparse: Vec<Point> = sheet().into_iter().step_by(37).map(|[x, y, _]| [50.0 * x, 50.0 * y, 5.0]).collect();
    let cloud = cloud(&html("", &[sheet(), sparse.clone()].concat(), 2_500));
    assert!(widest_gap(&sparse, &shown(&cloud)) < 1e-4);
}

#[test]
fn a_survey_keeps_its_precision_and_its_frame_among_bad_rows() {
    let survey: Vec<Point> = sheet().into_iter().map(|point| add(point, [512_345.678, 5_412_345.678, 300.0])).collect();
    let bad = [[f64::NAN; 3], [0.0, f64::INFINITY, 0.0], [f64::MAX, 0.0, -1e300]];
    let cloud = cloud(&html("", &[&survey[..], &bad, &[[0.0; 3]; 500]].concat(), 20_000));
    assert_eq!((&cloud["rows"], &cloud["shown"]), (&10_503.into(), &10_501.into()));
    assert!((cloud["unit"].as_f64().unwrap() - distance(survey[0], survey[9_999]) / 2.0).abs() < 1e-6);
    assert!(widest_gap(&survey, &shown(&cloud)) < 1e-7);
}

#[test]
fn tiny_clouds_have_a_page() {
    for count in 0..4 {
        let cloud = cloud(&html("", &sheet()[..count], 100));
        assert!(shown(&cloud).len() == count && cloud["unit"].as_f64().unwrap() > 0.0);
    }
}

#[test]
fn a_name_stays_text() {
    let name = "</script><!-- <script> \"' {three} \\u003c \u{2028}";
    let html = html(name, &sheet()[..50], 100);
    assert_eq!(cloud(&html)["name"], name);
    assert_eq!(["<script", "</script", "<!--"].map(|tag| html.matches(tag).count()), [3, 3, 0]);
}

#[test]
fn the_threshold_is_recovered_from_the_flags() {
    let between = |scores: [f32; 2]| threshold_between(&scores, &[false, true]);
    assert_eq!(between([0.1, 0.9]), Some(0.5));
    assert_eq!(between([0.349, 0.351]), Some(0.35));
    assert_eq!(between([0.351, 0.36]), Some(0.351));
    assert_eq!(between([f32::NAN, 0.2]), Some(0.19));
    assert_eq!([between([0.6, 0.6]), between([0.7, 0.6])], [None; 2]);
}
