//! Creases are found, and nothing else.

use sfdnet::{Detector, Point};

use crate::shapes::*;

#[test]
fn smooth_surfaces_are_not_sharp() {
    let cases = [
        ("a sphere", sphere(10_000)),
        ("a noisy sphere", noisy(&sphere(10_000), 0.02)),
        ("a plane", square(10_000)),
        ("a plane with a little noise", noisy(&square(10_000), 0.002)),
        ("a plane with a spacing of noise", noisy(&square(10_000), 0.01)),
        ("a plane with two spacings of noise", noisy(&square(10_000), 0.02)),
        ("rings", rings(60, 360)),
        ("noisy rings", noisy(&rings(60, 360), 0.003)),
        ("rings far apart", noisy(&rings(16, 1800), 0.002)),
    ];
    let shares = cases.map(|(name, points)| (name, share(&detect(&points).sharp, &points, |_| true)));
    println!("{shares:?}");
    assert!(shares.iter().all(|(_, share)| *share < 0.01), "{shares:?}");
}

#[test]
fn an_open_rim_is_boundary_and_not_sharp() {
    let points = square(10_000);
    let from_rim = |&[x, y, _]: &Point| x.min(y).min(1.0 - x).min(1.0 - y);
    for sigma in [0.0, 0.002] {
        let found = detect(&noisy(&points, sigma));
        let shares = [
            share(&found.boundary, &points, |point| from_rim(point) < 0.005),
            share(&found.boundary, &points, |point| from_rim(point) > 0.04),
            share(&found.sharp, &points, |point| from_rim(point) < 0.02),
        ];
        println!("{shares:?}");
        assert!(shares[0] > 0.8 && shares[1] < 0.01 && shares[2] < 0.01, "{shares:?}");
    }
}

#[test]
fn a_cubes_edges_are_found_and_the_offsets_lead_onto_them() {
    let (clean, spacing) = (cube(10_000), (6.0f64 / 10_000.0).sqrt());
    let points = noisy(&clean, 0.002);
    let found = detect(&points);
    assert!(f1(&found.sharp, &clean, spacing) > 88.0);
    assert!(share(&found.boundary, &points, |_| true) < 0.001);
    let offsets = found.offset.unwrap();
    let moved = (0..points.len())
        .filter(|&row| found.sharp[row])
        .map(|row| [0, 1, 2].map(|axis| points[row][axis] + f64::from(offsets[row][axis])));
    let misses: Vec<f64> = moved.map(|point| from_edge(&point) / spacing).collect();
    let mean = misses.iter().sum::<f64>() / misses.len() as f64;
    assert!(mean < 0.25, "{mean} spacings");
}

#[test]
fn abc_finds_a_line_one_vertex_wide() {
    let lattice =
        (0..41 * 41 * 41).map(|index| [index % 41, index / 41 % 41, index / 1681].map(|step| f64::from(step) / 40.0));
    let clean: Vec<Point> = lattice.filter(|point| point.iter().any(|&value| value == 0.0 || value == 1.0)).collect();
    let found = Detector::load("abc").unwrap().detect(&noisy(&clean, 0.001)).unwrap();
    assert!(f1(&found.sharp, &clean, 1e-9) > 97.0);
}

#[test]
fn awkward_clouds_give_finite_scores_or_a_refusal() {
    let line: Vec<Point> = (0..500).map(|step| [f64::from(step), 0.0, 0.0]).collect();
    let grid: Vec<Point> = (0..900).map(|step| [f64::from(step % 30), f64::from(step / 30), 0.0]).collect();
    let scaled = |factor: f64| cube(300).iter().map(|point| point.map(|value| value * factor)).collect();
    for points in [line, grid.clone(), cube(32), scaled(1e-30), scaled(1e30)] {
        assert!(detect(&points).score.iter().all(|score| (0.0..=1.0).contains(score)));
    }
    // Byte-swapped data has such values, whose differences square to zero.
    let speck = uniform(60).map(|point| point.map(|value| value * 1e-200));
    assert!(detect(&Vec::from_iter(cube(432).into_iter().chain(speck))).sharp.contains(&true));
    assert!(!detect(&grid).sharp.contains(&true));
    for points in [Vec::new(), cube(31), scaled(1e-200), vec![[1.0; 3]; 1000], vec![[f64::NAN; 3]; 100]] {
        assert!(Detector::load("scan").unwrap().detect(&points).unwrap_err().to_string().contains("too few points"));
    }
}
