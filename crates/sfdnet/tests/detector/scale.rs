//! The scale follows the data, or the user.

use sfdnet::{Detector, Options};

use crate::shapes::*;

#[test]
fn denser_sampling_of_a_noisy_cube_keeps_the_f1() {
    let width = (6.0f64 / 10_000.0).sqrt();
    for sigma in [0.006, 0.012].map(|share| share * 3f64.sqrt()) {
        let [sparse, dense @ ..] = [10_000, 20_000, 40_000, 80_000, 160_000].map(|count| {
            let clean = cube(count);
            f1(&detect(&noisy(&clean, sigma)).sharp, &clean, width)
        });
        println!("{sparse}, {dense:?}");
        // Another draw of the 10,000 points moves their own score by about this much.
        assert!(dense.iter().all(|&score| score > sparse - 2.0), "{sparse}, {dense:?}");
    }
}

#[test]
fn a_coarser_scale_leaves_out_fine_detail() {
    // Grooves a fiftieth wide on the floor of a wide V.
    let height = |x: f64| (x - 0.5).abs() + 0.5 * ((x * 25.0).fract() - 0.5).abs() / 25.0;
    let points: Vec<_> = square(60_000).into_iter().map(|[x, y, _]| [x, y, height(x)]).collect();
    let sharp = |scale| {
        Detector::load("scan").unwrap().detect_with(&points, &Options { scale, ..Options::default() }).unwrap().sharp
    };
    let (fine, coarse) = (sharp(None), sharp(Some(0.04)));
    let aside = |flags: &[bool]| share(flags, &points, |point| (point[0] - 0.5).abs() > 0.1);
    let valley = share(&coarse, &points, |point| (point[0] - 0.5).abs() < 0.01);
    assert!(
        aside(&fine) > 0.1 && aside(&coarse) < 0.01 && valley > 0.8,
        "{} {} {valley}",
        aside(&fine),
        aside(&coarse)
    );
}

#[test]
fn near_duplicates_do_not_hide_the_edges() {
    let spacing = (6.0f64 / 1500.0).sqrt();
    for copies in [2, 3, 30] {
        let clean = cube(1500).repeat(copies);
        let score = f1(&detect(&noisy(&clean, 0.005 * spacing)).sharp, &clean, spacing);
        assert!(score > 85.0, "{score} from {copies}");
    }
}

#[test]
fn a_cloud_with_every_point_nearly_twice_has_the_labels_of_its_first_half() {
    let once = cube(10_000);
    let (plain, twinned) = (detect(&once).sharp, detect(&[once.clone(), noisy(&once, 1e-4)].concat()).sharp);
    let changed = plain.iter().cycle().zip(&twinned).filter(|(a, b)| a != b).count();
    assert!(changed < 100, "{changed} of 20,000");
}

#[test]
fn the_band_follows_the_scale_between_levels() {
    let points = cube(60_000);
    let detector = Detector::load("scan").unwrap();
    let shares = [0.03, 0.036, 0.043, 0.052, 0.062].map(|scale| {
        let found = detector.detect_with(&points, &Options { scale: Some(scale), ..Options::default() }).unwrap();
        share(&found.sharp, &points, |_| true) / (4.0 * scale)
    });
    // A band of this width covers four times that share of a cube. A level's own band would be off by up to √2.
    assert!(shares.iter().all(|share| (0.78..1.2).contains(share)), "{shares:?}");
}
