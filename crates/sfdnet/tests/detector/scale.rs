//! The scale follows the data, or the user.

use sfdnet::{Detector, Options};

use crate::shapes::*;

#[test]
fn denser_sampling_of_a_noisy_cube_keeps_the_f1() {
    let width = (6.0f64 / 10_000.0).sqrt();
    for sigma in [0.006, 0.012].map(|share| share * 3f64.sqrt()) {
        let [sparse, dense @ .., low, high] = [10_000, 40_000, 160_000, 20_000, 80_000].map(|count| {
            let clean = cube(count);
            f1(&detect(&noisy(&clean, sigma)).sharp, &clean, width)
        });
        // Another draw of the 10,000 points moves their own score by about this much.
        assert!(dense.iter().all(|&score| score > sparse - 2.0), "{sparse}, {dense:?}");
        // A known shortfall: these are worked at a spacing of 0.7 times the band's width, and so get a narrower band.
        assert!(low.min(high) > sparse - 5.0, "{sparse}, {low}, {high}");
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
        // They merge by going up a level, which thins by a factor of four or five, and so can widen the band.
        let score = f1(&detect(&noisy(&clean, 0.005 * spacing)).sharp, &clean, spacing);
        assert!(score > 75.0, "{score} from {copies}");
    }
}
