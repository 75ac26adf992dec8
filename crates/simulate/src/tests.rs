//! Solids with known answers, and what the samplers make of them.

use std::f64::consts::{PI, TAU};

use sfd_cloud::{KdTree, seeded};

use crate::scan::simulate;
use crate::scenes::rooms;
use crate::shape::{Edge, Shape};
use crate::solids::modeller::{Modeller, Solid};
use crate::solids::outline::Corner;
use crate::solids::{faceted, parts};
use crate::{Creases, Draft, Sampling, Vector};

fn shape(seed: u64, make: impl FnOnce(&mut Modeller) -> Solid) -> Shape {
    let mut random = seeded(seed, "shape");
    let mut cad = Modeller::new(&mut random, 0.015);
    let solid = make(&mut cad);
    cad.finish(&solid, |_| true).unwrap()
}

fn rounded_cube(round: f64) -> Shape {
    shape(0, |cad| {
        let outline = cad.rectangle(1.0, 1.0, Corner::Round(round));
        cad.prism(&outline, 1.0, [Corner::Round(round); 2])
    })
}

fn draft(shape: &Shape, sampling: Sampling, points: Option<usize>, seed: u64) -> Draft {
    crate::sample(shape, sampling, points.unwrap_or(usize::MAX), &mut seeded(seed, "draft")).unwrap()
}

fn length(shape: &Shape, kind: Edge) -> f64 {
    shape.segments(kind).ends.iter().map(|[start, end]| (end - start).norm()).sum()
}

fn share(flags: &[bool]) -> f64 {
    flags.iter().filter(|&&flag| flag).count() as f64 / flags.len() as f64
}

#[test]
fn a_drilled_cube_has_twelve_edges_two_circles_and_two_seams() {
    let drilled = shape(0, |cad| cad.cuboid([1.0; 3], [0.0; 3]).difference(&cad.cylinder(0.2, 2.0, [0.0, 0.0, -0.5])));
    assert!((length(&drilled, Edge::Crease) - 12.0 - 2.0 * TAU * 0.2).abs() < 1e-3);
    assert!((length(&drilled, Edge::Seam) - 2.0).abs() < 1e-9);
    assert!((drilled.mesh.area() - (6.0 - 2.0 * PI * 0.04 + TAU * 0.2)).abs() < 1e-3);
}

#[test]
fn smooth_shapes_have_no_crease() {
    for seed in 0..30 {
        let radius = if seed % 2 == 0 { 0.5 } else { 0.1 };
        assert_eq!(length(&shape(seed, |cad| parts::rounded(cad, radius)), Edge::Crease), 0.0, "seed {seed}");
    }
}

#[test]
fn a_folded_slab_has_creases_only_where_a_box_has() {
    for seed in 0..10 {
        let slab = shape(seed, faceted::folded_slab);
        assert_eq!(Creases::of(&slab).corners.len(), 8, "seed {seed}");
        assert!(slab.sides().any(|side| (0.05..0.3).contains(&slab.angle(side))), "seed {seed}");
    }
}

#[test]
fn parts_are_closed() {
    for seed in 0..40 {
        assert!(shape(seed, parts::part).twins.iter().all(Option::is_some), "seed {seed}");
    }
}

#[test]
fn vertices_are_even_and_lie_on_the_surface() {
    let can = shape(0, |cad| cad.cylinder(0.5, 1.0, [0.0; 3]));
    for seed in 0..4 {
        let sample = draft(&can, Sampling::Vertices, None, seed).clean;
        assert!((10_000..21_000).contains(&sample.points.len()), "{} vertices", sample.points.len());
        let spacing = (can.mesh.area() / sample.points.len() as f64).sqrt();
        let index = KdTree::new(&sample.points);
        for (&[x, y, z], &sharp) in sample.points.iter().zip(&sample.sharp) {
            let (on_side, on_end) = ((x.hypot(y) - 0.5).abs() < 3e-4, z.min(1.0 - z).abs() < 1e-9);
            assert!(on_side || on_end);
            assert_eq!(sharp, on_side && on_end);
            assert!(index.nearest([x, y, z], 2)[1].1 > 0.6 * spacing);
        }
        let probes = can.mesh.sample(2_000, &mut seeded(seed, "probes"));
        assert!(probes.into_iter().all(|probe| index.nearest(probe, 1)[0].1 < 1.5 * spacing));
    }
}

#[test]
fn a_scan_takes_only_a_narrow_fillet_for_a_crease() {
    let sharp = |shape: &Shape, sampling| {
        (0..4).map(|seed| share(&draft(shape, sampling, Some(5_000), seed).clean.sharp)).sum::<f64>() / 4.0
    };
    assert!(sharp(&rounded_cube(0.01), Sampling::Scan) > 0.03);
    assert_eq!(sharp(&rounded_cube(0.3), Sampling::Scan), 0.0);
    assert_eq!(sharp(&rounded_cube(0.01), Sampling::Surface), 0.0);
}

#[test]
fn a_scanned_plane_has_a_rim_and_no_crease() {
    let scan = |seed| {
        let mut random = seeded(seed, "plane");
        let (shape, subject) = rooms::bare_plane(&mut Modeller::new(&mut random, 0.03))?;
        simulate(&shape, &subject, Sampling::Scan, 5_000, &mut random)
    };
    let scans: Vec<_> = (0..8).filter_map(scan).collect();
    assert!(scans.len() >= 6);
    for draft in scans {
        assert_eq!(share(&draft.clean.sharp), 0.0);
        let rim = share(draft.clean.boundary.as_ref().unwrap());
        assert!((0.003..0.25).contains(&rim), "{rim}");
    }
}

#[test]
fn a_scan_has_about_the_noise_that_was_asked_for() {
    let ball = shape(0, |cad| cad.ball(0.5, |at| at / 2.0));
    for seed in 0..8 {
        let draft = draft(&ball, Sampling::Scan, Some(3_000), seed);
        let noisy = draft.at(0.006, &mut seeded(seed, "noise"));
        let squares = noisy
            .points
            .iter()
            .zip(&draft.clean.points)
            .map(|(&a, &b)| (Vector::from(a) - Vector::from(b)).norm_squared());
        let ratio = (squares.sum::<f64>() / noisy.points.len() as f64).sqrt() / (0.006 * 3f64.sqrt());
        assert!((0.7..2.5).contains(&ratio), "seed {seed}: {ratio}");
        assert_eq!(draft.at(0.0, &mut seeded(seed, "noise")).points, draft.clean.points);
    }
}
