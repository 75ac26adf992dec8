//! `sfd complete`, and SDS-Complete through the library.

use std::cell::Cell;
use std::path::Path;
use std::process::{Command, Output};

use sfdnet::{Cloud, CompleteOptions, Device, Diffusion, Document, Guidance, Point, Render, SdsSettings, complete};

const VIEWPOINT: &str = "--viewpoint=5,-6,5";

/// The top and two sides of a box of 3 × 2 × 1.2, and the floor in front of it.
fn scene() -> Vec<Point> {
    let lattice = |[across, along]: [i32; 2]| {
        (0..across * along).map(move |i| [i % across, i / across].map(|k| f64::from(k) / 30.0))
    };
    let top = lattice([91, 61]).map(|[x, y]| [x - 1.5, y - 1.0, 1.2]);
    let sides =
        lattice([91, 36]).map(|[x, z]| [x - 1.5, -1.0, z]).chain(lattice([60, 36]).map(|[y, z]| [1.5, 1.0 - y, z]));
    let floor =
        lattice([90, 90]).map(|[x, y]| [2.5 * x - 3.75, 2.5 * y - 3.75, 0.0]).filter(|at| at[0] > 1.5 || at[1] < -1.0);
    top.chain(sides).chain(floor).collect()
}

fn sfd(home: &Path, line: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_sfd")).current_dir(home).args(line.split(' ')).output().unwrap()
}

fn home() -> tempfile::TempDir {
    let (home, mut cloud) = (tempfile::tempdir().unwrap(), Cloud::new(scene()));
    cloud.set_field("intensity", vec![7u16; cloud.len()].into());
    sfdnet::write(&home.path().join("scene.ply"), &Document::new(cloud)).unwrap();
    home
}

#[test]
fn a_box_becomes_a_mesh_or_a_marked_cloud_without_its_floor() {
    let home = home();
    let read = |name: &str| sfdnet::read(&home.path().join(name), &Default::default()).unwrap();
    let output = sfd(home.path(), &format!("complete scene.ply {VIEWPOINT} --out whole.obj --json"));
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(report["floor"][2].as_f64().unwrap() > 0.9999);
    let area = read("whole.obj").mesh().unwrap().area();
    assert!((area / 24.0 - 1.0).abs() < 0.05, "{area}");

    assert!(sfd(home.path(), &format!("complete scene.ply {VIEWPOINT} --out whole.ply --cloud")).status.success());
    let (cloud, seen) = (read("whole.ply").cloud, report["seen"].as_u64().unwrap() as usize);
    let [inferred, intensity] = ["inferred", "intensity"].map(|name| cloud.field(name).unwrap().to_f64());
    assert!(
        (0..cloud.len()).all(|row| [inferred[row], intensity[row]] == if row < seen { [0.0, 7.0] } else { [1.0, 0.0] })
    );
    assert_eq!(cloud.points[..5000], scene()[..5000]);
    assert!(cloud.points[seen..].iter().filter(|at| at[1] > 0.95).count() > 1000);
}

#[test]
fn what_cannot_be_completed_gets_one_line() {
    let home = home();
    let cases = [
        ("", "give --viewpoint"),
        (" --viewpoint=0,0,0.5", "whole room"),
        (" --viewpoint=5,-6,5 --floor=0,0,-1,0", "positive side"),
        (" --viewpoint=5,-6,5 --prompt=box --diffusion=model", "pip install 'sfdnet[diffusion]'"),
        (" --viewpoint=5,-6,5 --prompt=box --set=epochs=3", "unknown field `epochs`"),
    ];
    for (flags, advice) in cases {
        let output = sfd(home.path(), &format!("complete scene.ply --out whole.stl{flags}"));
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && said.contains(advice) && said.lines().count() == 1, "{said}");
    }
    assert!(!home.path().join("whole.stl").exists());
}

/// Wants brighter pictures, and fails after so many.
struct Brighter(usize);

impl Diffusion for Brighter {
    fn gradient(&mut self, render: &Render) -> Result<Vec<f32>, String> {
        self.0 = self.0.checked_sub(1).ok_or("out of memory")?;
        Ok(render.pixels.iter().map(|value| 100.0 * (value - 1.0)).collect())
    }
}

#[test]
fn an_interrupted_run_resumes_to_the_same_mesh() {
    let (home, document) = (tempfile::tempdir().unwrap(), Document::new(Cloud::new(scene())));
    let settings =
        SdsSettings { fitting: 95, steps: 12, resolution: 8, rays: 64, samples: 8, ..SdsSettings::default() };
    let (state, steps) = (home.path().join("state"), Cell::new(0));
    let run = |prompt, renders, state| {
        let (diffusion, device, progress) =
            (&mut Brighter(renders), &Device::flex(), &|_, _| steps.set(steps.get() + 1));
        let guidance = Guidance { prompt, diffusion, settings: &settings, seed: 1, device, state, progress };
        let options = CompleteOptions { viewpoint: Some([5.0, -6.0, 5.0]), ..CompleteOptions::default() };
        complete(&document, &options, Some(guidance)).map(|found| found.mesh).map_err(|error| error.to_string())
    };
    let whole = run("a box", 12, None).unwrap();
    assert!((whole.area() / 24.0 - 1.0).abs() < 0.3, "it does not start from the geometry: {}", whole.area());
    assert!(run("a box", 8, Some(&state)).unwrap_err().contains("out of memory"));
    assert!(run("a can", 12, Some(&state)).unwrap_err().contains("delete it"));
    steps.set(0);
    assert!(run("a box", 7, Some(&state)).unwrap().vertices == whole.vertices && steps.get() == 7);
}
