//! The `sfd` command: arguments, progress and reports.

mod batch;
mod console;
mod detect;
mod eval;
mod info;
mod lgd;
mod prepare;
mod table;
mod train;
mod view;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Parser, Subcommand};
use sfd_io::ReadOptions;
use sfd_model::{Backend, Device};

use crate::console::Console;

/// It keeps large buffers, where the system's allocator would fault each step's tensors in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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
    /// Show a cloud's sharp points and curves, as a page for a browser or as a picture
    View(view::View),
    /// Say what a file holds
    Info(info::Info),
    /// Add the local geometric descriptor, w0 w1 w2, to a cloud or a folder of them
    Lgd(lgd::Lgd),
    /// Make a labelled data set
    #[command(subcommand)]
    Prepare(prepare::Prepare),
    /// Train a model, and test it
    Train(train::Train),
    /// Score a model on labelled clouds or on S3DIS
    Eval(eval::Eval),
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
    /// Names for the columns of a text or NPY file, as in x,y,z,_,label
    #[arg(long, global = true, value_name = "NAMES", value_delimiter = ',')]
    columns: Option<Vec<String>>,
}

/// What every command works with.
struct Context {
    common: Common,
    console: Console,
}

impl Context {
    fn seed(&self) -> u64 {
        self.common.seed.unwrap_or(0)
    }

    fn read_options(&self) -> ReadOptions {
        ReadOptions { columns: self.common.columns.clone() }
    }

    /// Opens the device, and says which it is.
    fn device(&self) -> Result<Device> {
        let hardware = self.common.device.open()?;
        self.console.status(format!("device: {hardware}"));
        Ok(hardware.device)
    }
}

fn run(command: Command, context: &Context) -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(context.common.threads.map_or(0, usize::from)).build_global()?;
    match command {
        Command::Detect(command) => command.run(context),
        Command::View(command) => command.run(context),
        Command::Info(command) => command.run(context),
        Command::Lgd(command) => command.run(context),
        Command::Prepare(command) => command.run(context),
        Command::Train(command) => command.run(context),
        Command::Eval(command) => command.run(context),
    }
}

fn main() -> ExitCode {
    let Cli { command, common } = Cli::parse();
    let context = Context { console: Console::new(common.quiet, common.json), common };
    match run(command, &context) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            context.console.error(format!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}
