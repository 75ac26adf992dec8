//! The shipped models give the scores on record in `golden/`.
//!
//! After a change that is meant to move them: `SFD_WRITE_GOLDEN=1 cargo test --release --test detector golden`.

use std::f64::consts::TAU;
use std::fs;
use std::path::Path;

use rand::RngExt;
use sfd_cloud::seeded;
use sfdnet::{Detector, Point};

const POINTS: usize = 1500;
/// One row in this many is on record.
const STRIDE: usize = 11;
/// Room for another order of summation. Most scores are tiny, and those under a tenth get less, in proportion.
const TOLERANCE: f32 = 2e-4;

/// From three uniform numbers to a point on a surface.
type Shape = fn([f64; 3]) -> Point;

/// Small and clean, so that no choice of scale thins them.
const SHAPES: [(&str, Shape); 3] = [("box", on_box), ("cup", on_cup), ("roof", on_roof)];

/// Straight creases and corners.
fn on_box([u, v, face]: [f64; 3]) -> Point {
    let face = (6.0 * face) as usize;
    let mut point = [u, v, (face % 2) as f64];
    point.rotate_left(face / 2);
    point
}

/// A curved face, a round crease and a rim.
fn on_cup([u, v, face]: [f64; 3]) -> Point {
    let (radius, height) = if face < 1.0 / 3.0 { (v.sqrt(), 0.0) } else { (1.0, v) };
    [radius * (TAU * u).cos(), radius * (TAU * u).sin(), height]
}

/// A blunt crease that runs into a rim.
fn on_roof([u, v, _]: [f64; 3]) -> Point {
    [u, v, -0.4 * (u - 0.5).abs()]
}

/// For each row on record: its name, then its score, its boundary flag and any offset.
fn measure(detector: &Detector) -> Vec<(String, Vec<f32>)> {
    let mut rows = Vec::new();
    for (name, shape) in SHAPES {
        let points: Vec<Point> = seeded(0, name).random_iter().take(POINTS).map(shape).collect();
        let found = detector.detect(&points).unwrap();
        rows.extend((0..POINTS).step_by(STRIDE).map(|row| {
            let mut values = vec![found.score[row], found.boundary[row].into()];
            values.extend(found.offset.iter().flat_map(|offsets| offsets[row]));
            (format!("{name}/{row}"), values)
        }));
    }
    rows
}

fn compare(model: &str) {
    let home = Path::new(env!("CARGO_MANIFEST_DIR"));
    let rows = measure(&Detector::load(home.join(format!("../../checkpoints/{model}.safetensors"))).unwrap());
    let path = home.join(format!("tests/detector/golden/{model}.txt"));
    if std::env::var_os("SFD_WRITE_GOLDEN").is_some() {
        let cells = |values: &[f32]| String::from_iter(values.iter().map(|value| format!(" {value:.5e}")));
        let lines = rows.iter().map(|(name, values)| format!("{name}{}\n", cells(values)));
        fs::write(&path, String::from_iter(lines)).unwrap();
    }
    let golden = fs::read_to_string(path).unwrap();
    assert_eq!(golden.lines().count(), rows.len());
    for (line, (name, values)) in golden.lines().zip(rows) {
        let expected: Vec<f32> = line.split(' ').skip(1).map(|cell| cell.parse().unwrap()).collect();
        let close = values.iter().zip(&expected).all(|(value, expected)| (value - expected).abs() < TOLERANCE);
        let close = close && (values[0] - expected[0]).abs() < 10.0 * TOLERANCE * expected[0] + 1e-12;
        assert!(close && values.len() == expected.len(), "{model}, {name}: {values:?}, and not {expected:?}");
    }
}

#[test]
fn scan() {
    compare("scan");
}

#[test]
fn abc() {
    compare("abc");
}

#[test]
fn sfd_net() {
    compare("sfd-net");
}
