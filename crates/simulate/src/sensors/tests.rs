//! Sensors in scenes with known answers.

use std::collections::HashSet;

use sfd_cloud::{Random, seeded};

use super::depth::Camera;
use super::image::Grid;
use super::merged::Survey;
use super::rays::{Return, Scene};
use super::{laser, truth};
use crate::clutter::Element;
use crate::field::Octaves;
use crate::lattice::lattice;
use crate::random::gaussian;
use crate::solids::modeller::{Modeller, Solid, shifted};
use crate::solids::outline::Corner;
use crate::{Sample, Sampling, Vector, generate};
use sfd_mesh::Segments;

fn scene(elements: Vec<Element>, make: impl FnOnce(&mut Modeller) -> Solid) -> Scene {
    let mut random = seeded(0, "scene");
    let mut cad = Modeller::new(&mut random, 0.05);
    let solid = make(&mut cad);
    Scene::new(cad.finish(&solid, |_| true).unwrap(), elements)
}

fn floor(cad: &mut Modeller) -> Solid {
    cad.cuboid([300.0, 300.0, 1.0], [0.0, 0.0, -1.0])
}

fn labelled(scene: &Scene, returns: &[Return]) -> Sample {
    truth::label(&scene.shape, returns).unwrap().0
}

fn count(flags: &[bool]) -> usize {
    flags.iter().filter(|&&flag| flag).count()
}

fn rms(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value * value, count + 1.0));
    (sum / count).sqrt()
}

#[test]
fn every_scan_is_labelled_consistently() {
    for sampling in Sampling::ALL.into_iter().filter(|sampling| sampling.is_scan()) {
        let (mut sharp, mut in_clutter) = (0, 0);
        for seed in 0..3 {
            let draft = generate(sampling, 3_000, &mut seeded(seed, "scan")).unwrap();
            let sample = draft.at(0.006, &mut seeded(seed, "noise"));
            let creases = Segments::new(draft.creases.segments.iter().map(|ends| ends.map(Vector::from)).collect());
            let (clutter, resolution) = (sample.clutter.unwrap(), sample.resolution.unwrap());
            let (boundary, to_crease) = (sample.boundary.unwrap(), sample.to_crease.unwrap());
            assert!((1_000..=3_000).contains(&sample.points.len()), "{sampling}: {}", sample.points.len());
            assert_eq!([clutter.len(), resolution.len()], [sample.points.len(); 2]);
            for (row, local) in resolution.into_iter().enumerate() {
                assert!(local.gap.is_normal() && local.noise > 0.0 && local.blur >= 0.0, "{sampling}: {local:?}");
                assert!(count(&[sample.sharp[row], boundary[row], clutter[row]]) <= 1);
                let end = Vector::from(sample.points[row]) + Vector::from(to_crease[row].map(f64::from));
                assert!(!sample.sharp[row] || creases.nearest(end, 1e-3 * f64::from(local.gap)).is_some());
            }
            (sharp, in_clutter) = (sharp + count(&sample.sharp), in_clutter + count(&clutter));
        }
        assert!(sharp > 0 && (in_clutter > 0 || !sampling.is_sensor()), "{sampling}: {sharp}, {in_clutter}");
    }
}

#[test]
fn a_floor_has_the_stated_noise_and_nothing_but_its_outer_rim() {
    let (scene, eye, target) = (scene(Vec::new(), floor), Vector::new(1.0, 0.0, 2.0), Vector::zeros());
    type Sensor<'a> = &'a dyn Fn(&mut Random) -> Vec<Return>;
    let sensors: [(&str, Sensor); 5] = [
        ("depth", &|random| Camera { eye, target, focal: 300.0 }.scan(&scene, 10_000, random).unwrap()),
        ("merged", &|random| Survey { eyes: vec![eye; 3], target, spacing: 0.02 }.scan(&scene, 6_000, 1.0, random)),
        ("standing", &|random| laser::standing(&scene, eye, target, 6_000, random)),
        ("driving", &|random| laser::driving(&scene, eye, 5.0, 6_000, random)),
        ("flying", &|random| laser::flying(&scene, 20.0, 6_000.0, random)),
    ];
    for (name, sensor) in sensors {
        let (mut ratios, mut rims) = (Vec::new(), Vec::new());
        for seed in 0..5 {
            let sample = labelled(&scene, &sensor(&mut seeded(seed, name)));
            let (clutter, resolution) = (sample.clutter.unwrap(), sample.resolution.unwrap());
            let on_floor = (0..clutter.len()).filter(|&row| !clutter[row]);
            ratios.push(rms(on_floor.map(|row| sample.points[row][2] / f64::from(resolution[row].noise))));
            rims.push(count(&sample.boundary.unwrap()) as f64 / clutter.len() as f64);
            assert_eq!(count(&sample.sharp), 0);
        }
        assert!((0.8..1.25).contains(&rms(ratios.iter().copied())), "{name}: {ratios:?}");
        assert!((0.01..0.15).contains(&rms(rims.iter().copied())), "{name}: {rims:?}");
    }
}

#[test]
fn a_card_before_a_wall_has_rims_and_mixed_pixels_but_no_crease() {
    let scene = scene(Vec::new(), |cad| floor(cad).union(&cad.cuboid([0.3, 0.3, 1e-4], [0.0, 0.0, 0.5])));
    let camera = Camera { eye: Vector::new(0.2, 0.0, 2.0), target: Vector::z() / 2.0, focal: 200.0 };
    let mut mixed = 0;
    for seed in 0..8 {
        let sample = labelled(&scene, &camera.scan(&scene, 8_000, &mut seeded(seed, "card")).unwrap());
        let (boundary, clutter) = (sample.boundary.unwrap(), sample.clutter.unwrap());
        let rows = |low: f64, high: f64| {
            let points = &sample.points;
            (0..points.len()).filter(move |&row| (low..high).contains(&points[row][2]))
        };
        assert_eq!(count(&sample.sharp), 0);
        let rim: Vec<_> = rows(0.4, 0.6).filter(|&row| boundary[row]).map(|row| sample.points[row]).collect();
        let sectors: HashSet<_> =
            rim.iter().map(|[x, y, _]| (y.atan2(*x).to_degrees() / 30.0).floor() as i32).collect();
        assert!(sectors.len() == 12 && rim.iter().all(|[x, y, _]| x.hypot(*y) > 0.05), "seed {seed}: {sectors:?}");
        assert!(rows(0.15, 0.35).all(|row| clutter[row]));
        mixed += rows(0.15, 0.35).count();
    }
    assert!(mixed > 0);
}

#[test]
fn a_ridge_is_sharp_beside_a_tree_and_a_shallow_fold_is_not() {
    for (rise, is_crease) in [(10.0, true), (2.5, false)] {
        let tree = Element::Tuft { centre: Vector::new(2.5, 0.0, rise), radii: Vector::repeat(2.0), free_path: 1.5 };
        let section = [[-20.0, 0.0], [20.0, 0.0], [0.0, rise]].map(|at| (at, Corner::Sharp));
        let scene = scene(vec![tree], |cad| cad.extruded(&section, 60.0));
        let returns = laser::flying(&scene, 20.0, 5_000.0, &mut seeded(0, "ridge"));
        let (sample, creases) = truth::label(&scene.shape, &returns).unwrap();
        let length: f64 = creases.segments.iter().map(|&[a, b]| (Vector::from(a) - Vector::from(b)).norm()).sum();
        assert!(if is_crease { length > 15.0 } else { length == 0.0 }, "{length}");
        assert!(sample.points.iter().zip(&sample.sharp).all(|(point, &sharp)| !sharp || point[0].abs() < 0.8));
        assert!(count(&sample.clutter.unwrap()) > 80);
    }
}

#[test]
fn a_faceted_column_has_no_crease_along_it() {
    let scene = scene(Vec::new(), |cad| shifted(&cad.faceted(1.0, 20.0), [0.0, 0.0, -10.0]));
    let survey = Survey { eyes: vec![Vector::x() * 5.0; 2], target: Vector::x(), spacing: 0.03 };
    assert_eq!(count(&labelled(&scene, &survey.scan(&scene, 4_000, 0.0, &mut seeded(0, "column"))).sharp), 0);
}

#[test]
fn the_gap_is_the_distance_between_lines_on_the_surface() {
    let (steps, ray) = ([Vector::x() * 0.01, Vector::new(0.3, 0.04, 0.0)], -Vector::z());
    for (normal, expected) in [(Vector::z(), 0.04), (Vector::new(0.0, 0.6, 0.8), 0.05)] {
        let (spacing, gap) = lattice(steps, ray, normal);
        assert!((gap - expected).abs() < 1e-12 && (spacing * spacing - 0.01 * expected).abs() < 1e-12);
    }
}

#[test]
fn a_blur_keeps_planes_and_the_jump_between_them() {
    let image: Vec<_> =
        (0..40 * 30).map(|pixel| f64::from(pixel % 40 + pixel / 40 * 2 + 99 * (pixel % 40 / 20))).collect();
    let blurred = Grid([40, 30]).blurred(&image, 3.0, 0.0, |a, b| (image[a] - image[b]).abs() < 5.0);
    assert!(image.iter().zip(blurred).all(|(before, after)| (before - after).abs() < 1e-9));
}

#[test]
fn random_fields_have_a_deviation_of_one() {
    let random = &mut seeded(0, "fields");
    let octaves = Octaves::new(1.0, 3, 1.5, random);
    let smooth = rms((0..5_000).map(|_| octaves.vector(gaussian(random) * 100.0).y));
    let bumps = rms(Grid([200, 150]).noise(1.5, 0.3, random).into_iter());
    assert!((smooth - 1.0).abs() < 0.05 && (bumps - 1.0).abs() < 0.05, "{smooth}, {bumps}");
}
