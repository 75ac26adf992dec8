//! The `sfd` command: arguments, progress and reports.

mod adjacent;
mod batch;
mod compare;
mod complete;
mod console;
mod curves;
mod describe;
mod detect;
mod eval;
mod experiment;
mod export;
mod faces;
mod first_run;
mod info;
mod keypoints;
mod lgd;
mod locate;
mod poses;
mod prepare;
mod reading;
mod reconstruct;
mod register;
#[cfg(unix)]
mod signals;
mod solid;
mod subset;
mod surface;
mod table;
mod time;
mod train;
mod view;

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use clap::{Args, CommandFactory, Parser, Subcommand};
use sfd_io::ReadOptions;
use sfd_model::{Backend, Device, unless_gpu_fails};
use sfdnet::{Detector, load_model};

pub use crate::complete::DiffusionLoader;
use crate::console::Console;

/// Find creases and corners in point clouds.
#[derive(Parser)]
#[command(name = "sfd", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    /// Label the sharp points of a cloud, a mesh, or a folder of them
    Detect(detect::Detect),
    /// Trace corners, lines, arcs and circles, for CAD and GIS
    Curves(curves::Curves),
    /// Fit planes, cylinders, cones, spheres and tori, and measure bores and fillets
    Faces(faces::Faces),
    /// Turn a scan of one object into a closed solid, as STEP for CAD or as a watertight mesh
    Solid(solid::Solid),
    /// Fill in the unseen side of an object that was seen from one place
    Complete(complete::Complete),
    /// Show a cloud's sharp points and curves, as a page for a browser or as a picture
    View(view::View),
    /// Measure how a scan deviates from its CAD model, a mesh or another scan
    Compare(compare::Compare),
    /// Say what a file holds
    Info(info::Info),
    /// Add the local geometric descriptor, w0 w1 w2, to a cloud or a folder of them
    Lgd(lgd::Lgd),
    /// Find ISS or Harris keypoints, or corners, in a cloud or a folder of them
    Keypoints(keypoints::Keypoints),
    /// Compute PFH, FPFH or VFH histograms, or recognise a part among known ones
    Describe(describe::Describe),
    /// Align one scan with another, from any starting pose
    Register(register::Register),
    /// Find the poses of a part in a cluttered scene
    Locate(locate::Locate),
    /// Make a labelled data set
    #[command(subcommand)]
    Prepare(prepare::Prepare),
    /// Train a model, and test it
    Train(train::Train),
    /// Score a model on labelled clouds or on S3DIS
    Eval(eval::Eval),
    /// Run one of the paper's tables: train each row, test it, and write a report
    Experiment(experiment::Experiment),
    /// Write a model for PyTorch or ONNX Runtime
    Export(export::Export),
    /// Time SFD-Net on a device, and check a GPU's results against the CPU's
    Time(time::Time),
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
struct Common {
    /// Where the network runs: auto, cpu, wgpu or cuda
    #[arg(long, global = true, default_value = "auto")]
    device: Backend,
    /// CPU threads [default: one a core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Fixes everything that is drawn at random [default: 0]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    seed: Option<u64>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Show no progress, only results, warnings and errors
    #[arg(long, global = true)]
    quiet: bool,
    #[command(flatten)]
    reading: reading::Reading,
}

/// What every command works with.
struct Context {
    common: Common,
    console: Arc<Console>,
    diffusion: Option<DiffusionLoader>,
}

impl Context {
    fn seed(&self) -> u64 {
        self.common.seed.unwrap_or(0)
    }

    fn progress(&self) -> impl Fn(&str, usize, usize) + Sync {
        |stage, done, total| self.console.progress(stage, done, Some(total))
    }

    fn read_options(&self) -> ReadOptions {
        self.common.reading.options()
    }

    /// Does long `work` on the device, and says which that is. If a GPU that `auto` took fails, `work` is called a
    /// second time, on the CPU.
    fn on_device<T>(&self, mut work: impl FnMut(&Device) -> Result<T>) -> Result<T> {
        let hardware = self.common.device.open()?;
        self.console.status(format!("device: {hardware}"));
        if hardware.device == Device::flex() {
            return work(&hardware.device);
        }
        match unless_gpu_fails(|| work(&hardware.device)) {
            Err(failure) if self.common.device == Backend::Auto => {
                self.console.warn(format!("{failure}, so the CPU takes over"));
                work(&Device::flex())
            }
            outcome => outcome?,
        }
    }

    /// Loads a model that takes the device which suits each cloud, and says which that is.
    fn detector(&self, model: &Path) -> Result<Detector> {
        let (model, console) = (load_model(model, &Device::flex())?, self.console.clone());
        Ok(Detector::on(&model, self.common.device, move |hardware| console.status(format!("device: {hardware}")))?)
    }
}

fn run(command: Command, context: &Context) -> Result<()> {
    #[cfg(unix)]
    signals::clean_up_on_exit()?;
    rayon::ThreadPoolBuilder::new().num_threads(context.common.threads.map_or(0, usize::from)).build_global()?;
    match command {
        Command::Detect(command) => command.run(context),
        Command::Curves(command) => command.run(context),
        Command::Faces(command) => command.run(context),
        Command::Solid(command) => command.run(context),
        Command::Complete(command) => command.run(context),
        Command::View(command) => command.run(context),
        Command::Compare(command) => command.run(context),
        Command::Info(command) => command.run(context),
        Command::Lgd(command) => command.run(context),
        Command::Keypoints(command) => command.run(context),
        Command::Describe(command) => command.run(context),
        Command::Register(command) => command.run(context),
        Command::Locate(command) => command.run(context),
        Command::Prepare(command) => command.run(context),
        Command::Train(command) => command.run(context),
        Command::Eval(command) => command.run(context),
        Command::Experiment(command) => command.run(context),
        Command::Time(command) => command.run(context),
        Command::Export(command) => command.run(context),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "sfd", &mut script);
            console::print(String::from_utf8(script)?.trim_end())
        }
    }
}

/// Runs the command that `arguments` spell, the program's name first, and returns its exit status.
pub fn main(arguments: Vec<OsString>) -> u8 {
    main_with(arguments, None)
}

/// The same, with a way to load the model of `sfd complete --diffusion`.
pub fn main_with(arguments: Vec<OsString>, diffusion: Option<DiffusionLoader>) -> u8 {
    let Cli { command, common } = Cli::parse_from(arguments);
    let context = Context { console: Arc::new(Console::new(common.quiet, common.json)), common, diffusion };
    match run(command, &context) {
        Ok(()) => 0,
        Err(error) if error.is::<compare::OutOfTolerance>() => compare::OutOfTolerance::STATUS,
        Err(error) => {
            context.console.error(format!("{error:#}"));
            1
        }
    }
}
