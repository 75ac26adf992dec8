//! `sfd complete`.

use std::path::PathBuf;

use anyhow::{Context as _, Result, anyhow, ensure};
use clap::Args;
use serde::Serialize;
use sfdnet::{CompleteOptions, Completion, Diffusion, Floor, Guidance, Point, SdsSettings, complete};

use crate::Context;
use crate::describe::parse_point;

/// Loads a diffusion model by its hub name or folder.
pub type DiffusionLoader = fn(&str) -> Result<Box<dyn Diffusion>, String>;

#[derive(Args)]
pub struct Complete {
    /// A depth image, or a cloud that was seen from one place
    input: PathBuf,
    /// A closed mesh as .stl, .obj, .ply or .glb; or in any other format, a cloud with the field `inferred`
    #[arg(long, short)]
    out: PathBuf,
    /// Write the cloud, also to .ply and .obj
    #[arg(long)]
    cloud: bool,
    /// Where the sensor stood [default: what the file says]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_point)]
    viewpoint: Option<Point>,
    /// The floor A x + B y + C z + D = 0, with the object on its positive side; or none [default: found, if it is in view]
    #[arg(long, value_name = "A,B,C,D", allow_hyphen_values = true)]
    floor: Option<Floor>,
    /// What the object is, for SDS-Complete, which takes hours on a GPU. It resumes from OUT.state
    #[arg(long, value_name = "TEXT")]
    prompt: Option<String>,
    /// Stable Diffusion 1 or 2, by its hub name or folder
    #[arg(long, value_name = "MODEL", requires = "prompt")]
    diffusion: Option<String>,
    /// Change one of SDS-Complete's settings, as in steps=20000
    #[arg(long, value_name = "KEY=VALUE", requires = "prompt")]
    set: Vec<String>,
}

#[derive(Serialize)]
struct Summary<'a> {
    seen: usize,
    inferred: usize,
    triangles: usize,
    floor: Option<[f64; 4]>,
    mirrors: &'a [[f64; 4]],
}

impl Complete {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { input, out, cloud, viewpoint, floor, prompt, diffusion, set } = self;
        let is_mesh = Completion::is_mesh_file(&out) && !cloud;
        if is_mesh {
            sfd_io::check_destination(&input, &out)?
        } else {
            sfd_io::check_output(&input, &out)?
        }
        let settings = SdsSettings::with(&set)?;
        let document = sfd_io::read(&input, &context.read_options())?;
        document.notes.iter().for_each(|note| context.console.warn(format!("{}: {note}", input.display())));
        let options = CompleteOptions { viewpoint, floor: floor.unwrap_or_default() };
        let named = |error| match error {
            sfdnet::Error::Complete(error) => anyhow!("{}: {error}", input.display()),
            other => other.into(),
        };

        let state = out.with_added_extension("state");
        let found = match &prompt {
            None => complete(&document, &options, None).map_err(named)?,
            Some(prompt) => {
                let load = context.diffusion.context(
                    "--prompt needs a diffusion model, and so the `sfd` of the Python package: pip install 'sfdnet[diffusion]'",
                )?;
                ensure!(!prompt.trim().is_empty(), "the prompt is empty");
                let name = diffusion
                    .context("--prompt needs --diffusion, the hub name or folder of Stable Diffusion 1 or 2")?;
                let mut model = load(&name).map_err(|cause| anyhow!("{name}: {cause}"))?;
                if state.exists() {
                    context.console.status(format!("resuming from {}", state.display()));
                }
                context.on_device(|device| {
                    let progress = &|done, all| context.console.progress("completing", done, Some(all));
                    let (diffusion, settings, seed) = (model.as_mut(), &settings, context.seed());
                    let guidance =
                        Guidance { prompt, diffusion, settings, seed, device, state: Some(&state), progress };
                    complete(&document, &options, Some(guidance)).map_err(named)
                })?
            }
        };
        found.write(&out, cloud)?.iter().for_each(|note| context.console.warn(format!("{}: {note}", out.display())));
        if prompt.is_some() {
            std::fs::remove_file(&state).with_context(|| state.display().to_string())?;
        }

        let Completion { mesh, cloud, rows, floor, mirrors } = &found;
        let (seen, inferred, triangles) = (rows.len(), cloud.cloud.len() - rows.len(), mesh.triangles.len());
        let written = if is_mesh { format!("{triangles} triangles") } else { format!("{inferred} inferred") };
        let plane = floor.map_or("none".into(), |plane| plane.map(|number| format!("{number:.4}")).join(","));
        let line = format!("{seen} seen points, {written}; mirror planes {}, floor {plane}", mirrors.len());
        context.console.result(&Summary { seen, inferred, triangles, floor: *floor, mirrors }, [line])
    }
}
