//! Meshing STEP files with Gmsh. Each gets a process of its own, since some make it crash or go on for hours.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use sfd_simulate::Shape;
use tempfile::TempDir;

use crate::error::At;
use crate::{Error, Result, store};

const SCRIPT: &str = include_str!("../../../scripts/step_to_mesh.py");
const FACES: &str = include_str!("../../../scripts/step_faces.py");
const TIME_LIMIT: Duration = Duration::from_secs(300);

pub(crate) struct Gmsh {
    python: PathBuf,
    /// Holds the scripts.
    folder: TempDir,
    vertices: usize,
}

impl Gmsh {
    /// One that gives a mesh about this many `vertices` or more, if `python` can run it.
    pub fn new(python: &Path, vertices: usize) -> Result<Self> {
        let gmsh = Self { python: python.to_owned(), folder: tempfile::tempdir().at(&std::env::temp_dir())?, vertices };
        fs::write(gmsh.script(), SCRIPT).at(&gmsh.script())?;
        fs::write(gmsh.script().with_file_name("step_faces.py"), FACES).at(gmsh.folder.path())?;
        let cure = "STEP files need Python with Gmsh: run `pip install gmsh numpy`, or name another with --python";
        gmsh.run(|command, _| command.arg("--help")).map_err(|cause| Error::at(python, format!("{cause}. {cure}")))?;
        Ok(gmsh)
    }

    /// The surface of a STEP file with its faces and corners if Python has NumPy, or why there is none.
    pub fn shape(&self, step: &Path) -> std::result::Result<Shape, String> {
        let vertices = format!("--vertices={}", self.vertices);
        let out =
            self.run(|command, out| command.args([&vertices, "--faces", "--out"]).arg(out).arg("--").arg(step))?;
        let text = fs::read(out.path().join(store::stem(step) + ".obj")).map_err(|cause| cause.to_string())?;
        let brep = store::read_json(&out.path().join(store::stem(step) + ".json")).ok();
        Shape::from_cad(sfd_io::parse_obj(&text).map_err(|cause| cause.to_string())?, brep)
    }

    fn script(&self) -> PathBuf {
        self.folder.path().join("step_to_mesh.py")
    }

    /// Runs the script with a new folder for its output. The error is the last line that it wrote.
    fn run(
        &self,
        arguments: impl for<'a> FnOnce(&'a mut Command, &Path) -> &'a mut Command,
    ) -> std::result::Result<TempDir, String> {
        let run = || {
            let out = tempfile::tempdir_in(self.folder.path())?;
            let log = out.path().join("log");
            let mut command = Command::new(&self.python);
            command.arg(self.script()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log)?);
            let (mut child, start) = (arguments(&mut command, out.path()).spawn()?, Instant::now());
            while child.try_wait()?.is_none() && start.elapsed() < TIME_LIMIT {
                std::thread::sleep(Duration::from_millis(20));
            }
            child.kill()?;
            let (status, log) = (child.wait()?, fs::read(&log)?);
            let cause = match String::from_utf8_lossy(&log).lines().last() {
                _ if status.success() => return Ok(out),
                _ if start.elapsed() >= TIME_LIMIT => format!("Gmsh took over {} seconds", TIME_LIMIT.as_secs()),
                Some(line) => line.to_owned(),
                None => format!("Gmsh stopped with {status}"),
            };
            Err(std::io::Error::other(cause))
        };
        run().map_err(|cause| cause.to_string())
    }
}
