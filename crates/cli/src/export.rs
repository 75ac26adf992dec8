//! `sfd export`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail, ensure};
use clap::Args;
use sfd_model::{Device, Precision};
use sfdnet::{BEST, Detector, Options, load_model};

use crate::Context;
use crate::batch::read;

#[derive(Args)]
pub struct Export {
    /// A built-in model (scan, abc), a run folder, a .safetensors file or the authors' .pth
    model: PathBuf,
    /// The .safetensors or .onnx file to write; with --inputs, the .npz file
    #[arg(long, short)]
    out: PathBuf,
    /// Store the weights in 16 bits
    #[arg(long, conflicts_with = "inputs")]
    half: bool,
    /// Write the ONNX graph's inputs for this cloud, and not the model
    #[arg(long, value_name = "CLOUD")]
    inputs: Option<PathBuf>,
}

impl Export {
    pub fn run(self, context: &Context) -> Result<()> {
        let out = self.out.display().to_string();
        for source in [self.model.clone(), self.model.join(BEST)] {
            sfd_io::check_destination(&source, &self.out)?;
        }
        ensure!(
            !sfd_train::is_run_checkpoint(&self.out),
            "{out}: the output would replace a run's checkpoint; choose another name"
        );
        let model = load_model(&self.model, &Device::flex())?;
        let precision = if self.half { Precision::Half } else { Precision::Single };
        let extension = self.out.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let save = |bytes: Vec<u8>| sfd_io::replace(&self.out, |file| file.write_all(&bytes));
        let written = match (extension.as_str(), &self.inputs) {
            ("safetensors", None) => save(model.to_safetensors(precision)),
            ("onnx", None) => {
                let refusal = || format!("{} has no ONNX form; export it to .safetensors", model.spec.model.name());
                save(model.to_onnx(precision).with_context(refusal)?)
            }
            ("npz", Some(cloud)) => {
                let document = read(context, cloud)?;
                let descriptor = document.named_descriptor(&context.read_options());
                let (fields, seed) = (&document.cloud.fields, context.seed());
                let options = Options { descriptor: descriptor.as_deref(), fields, seed, ..Options::default() };
                let inputs = Detector::from(&model)
                    .onnx_inputs(&document.points().with_context(|| cloud.display().to_string())?, &options);
                let inputs = inputs.with_context(|| cloud.display().to_string())?;
                sfd_io::replace(&self.out, |file| inputs.write_npz(file))
            }
            _ => bail!("{out}: the name must end in .safetensors or .onnx, or with --inputs in .npz"),
        };
        written.with_context(|| format!("{out}: cannot write it"))?;
        let bytes = self.out.metadata()?.len();
        context.console.result(&serde_json::json!({ "output": out, "bytes": bytes }), [format!("{out}: {bytes} bytes")])
    }
}
