//! `sfd prepare`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use sfd_dataset::{Noise, Recipe, Report, Sampling, prepare};

use crate::Context;

#[derive(Subcommand)]
pub enum Prepare {
    /// From ABC's obj and feat chunks, without unpacking them
    Abc {
        /// The meshes: a 7z or zip archive, or a folder
        #[arg(long, value_name = "PATH")]
        obj: PathBuf,
        /// The features, likewise
        #[arg(long, value_name = "PATH")]
        feat: PathBuf,
        /// Take the first this many models that load and have a sharp curve
        #[arg(long, value_name = "N", default_value_t = 1000)]
        limit: usize,
        #[command(flatten)]
        lists: Lists,
        #[command(flatten)]
        set: Set,
    },
    /// From generated CAD-like parts and, with a scanner or sensor for --sampling, scenes
    Synthetic {
        /// How many
        #[arg(long, value_name = "N", default_value_t = 200)]
        count: usize,
        #[command(flatten)]
        set: Set,
    },
    /// From your own meshes, whose creases are where faces meet at over 18°
    Meshes {
        /// A folder of STL, OBJ, OFF or PLY meshes
        folder: PathBuf,
        #[command(flatten)]
        lists: Lists,
        #[command(flatten)]
        set: Set,
    },
    /// From STEP files, which Gmsh meshes
    Step {
        /// A folder of .step or .stp files
        folder: PathBuf,
        /// A Python that has Gmsh (pip install gmsh)
        #[arg(long, value_name = "PATH", default_value = "python3")]
        python: PathBuf,
        #[command(flatten)]
        lists: Lists,
        #[command(flatten)]
        set: Set,
    },
}

#[derive(Args)]
pub struct Lists {
    /// A folder with shuffled_{train,val,test}_file_list.json [default: split by the seed]
    #[arg(long, value_name = "DIR")]
    split: Option<PathBuf>,
}

#[derive(Args)]
pub struct Set {
    /// The folder to write. The same command goes on where it was stopped
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// Points a cloud, or `all` of a mesh's vertices
    #[arg(long, value_name = "N|all", default_value = "10000", value_parser = parse_points)]
    points: Points,
    /// Noise levels, in percent of the diagonal
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "none,0.125,0.6,1.2")]
    noise: Vec<Noise>,
    /// Where the points lie: vertices, surface, scan, stereo or fused; for `synthetic` also depth, smoothed, airborne,
    /// mobile or laser
    #[arg(long, default_value_t)]
    sampling: Sampling,
}

#[derive(Clone)]
struct Points(Option<usize>);

fn parse_points(text: &str) -> Result<Points, &'static str> {
    (text != "all").then(|| text.parse()).transpose().map(Points).map_err(|_| "expected a number or `all`")
}

impl Prepare {
    pub fn run(self, context: &Context) -> Result<()> {
        let (Self::Abc { set, .. } | Self::Synthetic { set, .. } | Self::Meshes { set, .. } | Self::Step { set, .. }) =
            &self;
        let recipe =
            Recipe { points: set.points.0, noise: set.noise.clone(), sampling: set.sampling, seed: context.seed() };
        let progress = &|stage: &str, done, total| context.console.progress(stage, done, total);
        let report = match &self {
            Self::Abc { obj, feat, limit, lists, .. } => {
                prepare::abc(obj, feat, lists.split.as_deref(), *limit, &recipe, &set.out, progress)
            }
            Self::Synthetic { count, .. } => prepare::synthetic(*count, &recipe, &set.out, progress),
            Self::Meshes { folder, lists, .. } => {
                prepare::meshes(folder, lists.split.as_deref(), &recipe, &set.out, progress)
            }
            Self::Step { folder, python, lists, .. } => {
                prepare::step(folder, python, lists.split.as_deref(), &recipe, &set.out, progress)
            }
        }?;
        let Report { written, reused, skipped, split: [train, val, test], points, sharp } = &report;
        skipped.iter().for_each(|(id, reason)| context.console.warn(format!("skipped {id}: {reason}")));
        let lines = [
            format!(
                "{}: {written} models written, {reused} there already, {} skipped",
                set.out.display(),
                skipped.len()
            ),
            format!("{train} for training, {val} for validation and {test} for testing"),
            format!(
                "{points} points a noise level, {sharp} of them sharp ({:.1}%)",
                100.0 * *sharp as f64 / *points as f64
            ),
        ];
        context.console.result(&report, lines)
    }
}
