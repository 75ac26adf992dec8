//! Meshes with known creases, under each sampling.

use sfd_cloud::{Point, seeded};
use sfd_dataset::{Noise, Sample, Sampling, prepare};

use crate::common::*;

/// The clean and the noisy cloud of one mesh.
fn prepared(obj: &str, sampling: Sampling, points: usize) -> [Sample; 2] {
    let folder = tempfile::tempdir().unwrap();
    let (set, recipe) = (folder.path().join("set"), recipe(sampling, points));
    put(folder.path().join("part.obj"), obj);
    prepare::meshes(folder.path(), None, &recipe, &set, QUIET).unwrap();
    [0, 1].map(|level| load(&set, recipe.noise[level], "part"))
}

fn from_cube_edge(point: Point) -> f64 {
    let mut gaps = point.map(|x| x.abs().min((1.0 - x).abs()));
    gaps.sort_by(f64::total_cmp);
    gaps[0].hypot(gaps[1])
}

fn offsets_end_on_edges(sample: &Sample) -> bool {
    let mut rows =
        sample.points.iter().zip(sample.to_crease.as_ref().unwrap()).filter(|(_, offset)| offset[0].is_finite());
    rows.all(|(point, offset)| from_cube_edge([0, 1, 2].map(|axis| point[axis] + f64::from(offset[axis]))) < 1e-5)
}

#[test]
fn surface_points_are_sharp_within_one_spacing() {
    let [clean, noisy] = prepared(CUBE, Sampling::Surface, 6_000);
    let spacing = 0.001f64.sqrt();
    for (row, &point) in clean.points.iter().enumerate() {
        assert_eq!(clean.sharp[row], from_cube_edge(point) <= spacing);
        assert_eq!(clean.to_crease.as_ref().unwrap()[row][0].is_finite(), from_cube_edge(point) < 4.0 * spacing);
    }
    assert_eq!((&noisy.sharp, count(noisy.boundary.as_ref().unwrap())), (&clean.sharp, 0));
    let shifts = noisy.points.as_flattened().iter().zip(clean.points.as_flattened()).map(|(a, b)| (a - b).powi(2));
    assert!(((shifts.sum::<f64>() / 18_000.0).sqrt() / (0.006 * 3f64.sqrt()) - 1.0).abs() < 0.03);

    let mut random = seeded(0, "test");
    let derived = noisy.thinned(1_000, &mut random).with_noise(0.1, &mut random);
    assert_eq!(derived.points.len(), 1_000);
    assert!(offsets_end_on_edges(&noisy) && offsets_end_on_edges(&derived));
}

#[test]
fn a_coarse_mesh_gets_vertices_of_its_own_however_it_is_wound_or_joined() {
    let flipped = CUBE.replace("f 5 6 7 8", "f 8 7 5\nf 5 6 7");
    let apart = CUBE.replace("f 5 6 7 8", "v 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1\nf 9 10 11 12");
    for obj in [CUBE, &flipped, &apart] {
        let [clean, _] = prepared(obj, Sampling::Vertices, 10_000);
        assert_eq!((clean.points.len(), count(clean.boundary.as_ref().unwrap())), (10_000, 0));
        assert!((250..700).contains(&count(&clean.sharp)));
        assert!(clean.points.iter().zip(&clean.sharp).all(|(&point, &sharp)| sharp == (from_cube_edge(point) < 1e-6)));
    }
}

#[test]
fn a_fold_is_a_crease_above_eighteen_degrees_and_a_rim_is_boundary() {
    for (degrees, is_crease) in [(17.0f64, false), (19.0, true)] {
        let (z, x) = degrees.to_radians().sin_cos();
        let obj = format!("v -1 0 0\nv 0 0 0\nv 0 1 0\nv -1 1 0\nv {x} 0 {z}\nv {x} 1 {z}\nf 1 2 3 4\nf 2 5 6 3\n");
        let [clean, _] = prepared(&obj, Sampling::Surface, 5_000);
        assert_eq!(count(&clean.sharp) > 0, is_crease);
        // A band of one spacing, 0.02, inside a rim 6 long, on an area of 2.
        assert!((240..360).contains(&count(clean.boundary.as_ref().unwrap())));
    }
}

#[test]
fn a_scan_marks_only_the_edges_of_a_cube() {
    let [clean, noisy] = prepared(CUBE, Sampling::Scan, 8_000);
    assert!((7_000..=8_000).contains(&clean.points.len()));
    assert!(count(&clean.sharp) + count(clean.boundary.as_ref().unwrap()) > 200);
    assert!(clean.points.iter().zip(&clean.sharp).all(|(&point, &sharp)| !sharp || from_cube_edge(point) < 0.1));
    assert!(offsets_end_on_edges(&noisy));
}

#[test]
fn stereo_noise_is_shared_by_neighbouring_pixels() {
    let [clean, noisy] = prepared(CUBE, Sampling::Stereo, 8_000);
    let error = |row: usize| sfd_cloud::vector::sub(noisy.points[row], clean.points[row]);
    let size: f64 = (0..6_000).map(|row| sfd_cloud::vector::squared_distance(error(row), [0.0; 3])).sum();
    let change: f64 = (0..6_000).map(|row| sfd_cloud::vector::squared_distance(error(row), error(row + 1))).sum();
    // Independent errors would change by twice their size.
    assert!(size > 0.0 && change < 0.7 * size, "{change} against {size}");
    assert!(offsets_end_on_edges(&noisy));
}

#[test]
fn survey_coordinates_are_centred_rather_than_blurred() {
    let far = CUBE.replace("v 0", "v 5000000").replace("v 1", "v 5000001");
    let [clean, _] = prepared(&far, Sampling::Surface, 500);
    assert!(clean.points.iter().all(|point| point.iter().any(|x| (x.abs() - 0.5).abs() < 1e-6)));
}

#[test]
fn broken_meshes_are_skipped_and_an_edited_one_is_not_reused() {
    let folder = tempfile::tempdir().unwrap();
    let (set, recipe) = (folder.path().join("set"), recipe(Sampling::Surface, 200));
    let run = || prepare::meshes(folder.path(), None, &recipe, &set, QUIET);
    assert_refused(run(), "holds no OBJ");
    put(folder.path().join("line.obj"), "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n");
    put(folder.path().join("points.obj"), "v 0 0 0\n");
    assert_refused(run(), "no model could be prepared (line: it has no area)");

    put(folder.path().join("cube.obj"), CUBE);
    assert_eq!(run().unwrap().skipped[1], ("points".into(), "it has no faces".into()));
    assert_eq!(open(&set).unwrap().all_ids(Noise::NONE).unwrap(), ["cube"]);
    put(folder.path().join("cube.obj"), CUBE.replace("v 1", "v 2"));
    assert_refused(run(), "holds a set made from");
}

#[test]
fn step_files_without_gmsh_are_refused_with_the_cure() {
    let folder = tempfile::tempdir().unwrap();
    let (set, python) = (folder.path().join("set"), folder.path().join("no-python"));
    let prepare = || prepare::step(folder.path(), &python, None, &recipe(Sampling::Surface, 200), &set, QUIET);
    assert_refused(prepare(), "no .step or .stp file");
    put(folder.path().join("part.STEP"), "ISO-10303-21;");
    assert_refused(prepare(), "pip install gmsh");
    assert!(!set.exists());
}
