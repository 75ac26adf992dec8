//! Training against PyTorch's, on the weights and batches of `scripts/reference/make_steps.py`.

use std::path::PathBuf;

use serde::Deserialize;
use sfd_model::ops::values;
use sfd_model::{Architecture, Checkpoint, Device, Inputs, NetSettings, Row, Target};
use sfd_train::{Config, Optimizer};

/// The step after which the script scores its batch.
const SCORED: usize = 5;

#[derive(Deserialize)]
struct Steps {
    batches: Vec<Vec<Vec<[f32; 4]>>>,
    losses: Vec<f32>,
    scores: Vec<f32>,
}

fn mean_difference(ours: &[f32], theirs: &[f32]) -> f32 {
    assert_eq!(ours.len(), theirs.len());
    ours.iter().zip(theirs).map(|(ours, theirs)| (ours - theirs).abs()).sum::<f32>() / ours.len() as f32
}

#[test]
#[ignore = "needs SFD_PYTORCH_CASE"]
fn training_follows_pytorch() {
    let case = PathBuf::from(std::env::var("SFD_PYTORCH_CASE").unwrap());
    let steps: Steps = serde_json::from_slice(&std::fs::read(case.join("steps.json")).unwrap()).unwrap();
    let paper: Config =
        toml::from_str(concat!("base = 'paper'\n", include_str!("../../../configs/paper.toml"))).unwrap();
    let mut start = Checkpoint::read(&case.join("start.pth")).unwrap();
    start.spec.model = Architecture::SfdNet(NetSettings { inputs: Inputs::Xyz, ..NetSettings::default() });
    let mut model = start.model(&Device::flex()).unwrap();

    let mut optimizer = Optimizer::new(&paper.optimizer, &model.weights);
    let (mut losses, mut scores) = (Vec::new(), Vec::new());
    for (batch, step) in steps.batches.iter().zip(1..) {
        let rows = |chunk: &Vec<[f32; 4]>| chunk.iter().map(|&[x, y, z, _]| [x, y, z, 0.0, 0.0, 0.0]).collect();
        let input = model.pack(&batch.iter().map(rows).collect::<Vec<Vec<Row>>>());
        let targets = Vec::from_iter(batch.iter().flatten().map(|row| Target { sharp: row[3], ..Target::default() }));
        let backward = model.backward(&input, &targets, &paper.loss, None);
        optimizer.step(&mut model.weights, &backward.gradients, step, paper.optimizer.rate);
        model.track(&backward, 0.1);
        losses.extend(values(backward.loss));
        if step == SCORED {
            scores = model.frozen().predict(&input).sharp;
        }
    }

    let (of_losses, of_scores) = (mean_difference(&losses, &steps.losses), mean_difference(&scores, &steps.scores));
    println!(
        "ours {losses:.4?}\nPyTorch's {:.4?}\nlosses differ by {of_losses:e}, scores by {of_scores:e}",
        steps.losses
    );
    // Training is chaotic: PyTorch's own losses move by up to 0.01 when its first weights change by a millionth.
    assert!(of_losses < 0.02 && of_scores < 0.01);
}
