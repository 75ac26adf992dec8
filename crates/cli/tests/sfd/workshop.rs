//! A scratch folder to run `sfd` in.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use rand::RngExt;
use serde_json::Value;
use sfd_cloud::Point;

/// SFD-Net's shape, small enough to train in a blink.
const TINY_NET: &str = r#"
epochs = 3
batch = 4
[model]
chunk = 100
heads = [2, 2]
decoder = [[16], [16]]
levels = [
    { centroids = 128, branches = [{ radius = 0.2, size = 8, widths = [8, 16] }] },
    { centroids = 16, branches = [{ radius = 0.6, size = 8, widths = [16, 16] }] },
]
"#;

const TINY_LOCAL: &str = r#"
base = "scan"
epochs = 3
batch = 2
patches = { steps = 6, size = 300, validation_clouds = 2 }
model = { widths = [16, 16, 16], rounds_down = [1, 1, 1], rounds_up = [1, 0] }
"#;

pub struct Workshop(tempfile::TempDir);

impl Workshop {
    /// With `net.toml`, `local.toml`, and a box in `box.txt`.
    pub fn new() -> Self {
        let workshop = Self(tempfile::tempdir().unwrap());
        workshop.write("net.toml", TINY_NET);
        workshop.write("local.toml", TINY_LOCAL);
        workshop.write("box.txt", text(&cube(1500), |_| String::new()));
        workshop
    }

    /// Also with a small prepared set in `data`.
    pub fn with_data() -> Self {
        let workshop = Self::new();
        workshop.run("prepare synthetic --out data --count 20 --points 600");
        workshop
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn cloud(&self, name: &str) -> sfd_cloud::Cloud {
        sfd_io::read(&self.path(name), &Default::default()).unwrap().cloud
    }

    /// Of a run, or else of a built-in model.
    pub fn weights(&self, model: &str) -> Vec<Vec<f32>> {
        let name = Some(self.path(model)).filter(|run| run.exists()).unwrap_or(model.into());
        let arrays = sfdnet::load_model(&name, &sfdnet::Device::flex()).unwrap().weights.to_arrays("");
        arrays.into_values().map(|array| array.values).collect()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sfd"));
        command.current_dir(self.0.path()).args(line.split(' '));
        command
    }

    /// The JSON result of a command that must succeed.
    pub fn run(&self, line: &str) -> Value {
        let output = self.command(line).arg("--json").output().unwrap();
        assert!(output.status.success(), "sfd {line}: {}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// The warnings of a command that must succeed.
    pub fn warnings(&self, line: &str) -> String {
        let output = self.command(line).arg("--quiet").output().unwrap();
        let warnings = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "sfd {line}: {warnings}");
        warnings
    }

    /// Checks that a command fails with one line, which holds each of `words`.
    pub fn refuses(&self, line: &str, words: &[&str]) {
        let output = self.command(line).arg("--quiet").output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), message.lines().count()), (Some(1), 1), "sfd {line}: {message}");
        assert!(words.iter().all(|word| message.contains(word)), "sfd {line}: {message}");
    }
}

/// Points on the unit cube.
pub fn cube(count: usize) -> Vec<Point> {
    let mut random = sfd_cloud::seeded(0, "cube");
    let point = |index: usize| {
        let mut point: Point = random.random();
        point[index % 3] = (index % 2) as f64;
        point
    };
    (0..count).map(point).collect()
}

/// Rows of `x y z`, each followed by its `rest`.
pub fn text(points: &[Point], rest: impl Fn(&Point) -> String) -> String {
    points.iter().map(|point @ [x, y, z]| format!("{x} {y} {z}{}\n", rest(point))).collect()
}

/// ` 1` near an edge of the unit cube, and else ` 0`.
pub fn edge_label(point: &Point) -> String {
    format!(" {}", u8::from(point.iter().filter(|&&value| !(0.06..0.94).contains(&value)).count() > 1))
}
