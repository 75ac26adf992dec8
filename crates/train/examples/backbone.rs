//! Trains a backbone of your own with and without LGD: `cargo run --release --example backbone -- RUNS`.

use std::path::PathBuf;
use std::sync::Arc;

use sfd_model::chunks::{Neighbourhood, Plan};
use sfd_model::layers::{Builder, Head, Init, Shared};
use sfd_model::{Backbone, Device, Inputs, Packed, Pass, Row, Tensor, ops, register_backbone};
use sfd_train::{Request, Trainer};

/// Describes each point, pools the descriptions around 32 centroids, and tells each point its centroids' result.
struct Pooling {
    inputs: Inputs,
    describe: Vec<Shared>,
    head: Head,
}

fn pooling(builder: &mut Builder, inputs: Inputs) -> Arc<dyn Backbone> {
    let describe = builder.stack("describe", "describe_norm", inputs.channels(), &[32, 32], Init::Default);
    Arc::new(Pooling { inputs, describe, head: builder.head(64, 0.1) })
}

impl Backbone for Pooling {
    fn pack(&self, chunks: &[Vec<Row>]) -> Packed {
        Packed::new(chunks, self.inputs, &[Plan { centroids: 32, branches: vec![Neighbourhood::Nearest(16)] }])
    }

    fn forward(&self, pass: &mut Pass, input: &Packed) -> Tensor<2> {
        let (copies, level) = (&input.tiers[0].sequences.copies, &input.levels[0]);
        let points = pass.tensor(&input.features, self.inputs.channels());
        let own = self.describe.iter().fold(points, |x, layer| layer.forward(pass, x, copies));
        let pooled = ops::ragged_max(ops::mix(own.clone(), &level.branches[0].points()), &level.branches[0].spans);
        self.head.forward(pass, Tensor::cat(vec![own, ops::mix(pooled, &level.interpolation)], 1), copies)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let runs = PathBuf::from(std::env::args_os().nth(1).ok_or("name a folder for the runs")?);
    register_backbone("pooling", pooling);
    for inputs in ["xyz", "lgd"] {
        let settings = [
            "model.backbone=pooling",
            &format!("model.inputs={inputs}"),
            "data.generate=[{count=48,sampling='vertices',points=2000}]",
            "loss={dice=1,cross_entropy=0}",
            "optimizer.rate=0.01",
            "epochs=30",
        ];
        let request =
            Request { source: "plugin".into(), settings: settings.map(String::from).into(), data: Vec::new() };
        let quiet = &|_: &str, _, _| {};
        let outcome =
            Trainer::open(&request, &runs.join(inputs), true, &Device::flex(), quiet)?.train(quiet, &|_, _| {})?;
        let clean = outcome.test[0].1[0].figures;
        println!("{inputs}: macro F1 {:.1}, sharp F1 {:.1}", clean.macro_f1, clean.f1);
    }
    Ok(())
}
