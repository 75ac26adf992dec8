//! The full-size network against PyTorch, on a case from `scripts/reference/make_case.py`.

use std::fs::File;
use std::path::PathBuf;

use ndarray_npy::ReadNpyExt;
use sfd_model::ops::values;
use sfd_model::*;

use crate::cases::*;

#[test]
#[ignore = "needs SFD_PYTORCH_CASE"]
fn probabilities_logits_and_gradients_match_pytorch() {
    let case = PathBuf::from(std::env::var("SFD_PYTORCH_CASE").unwrap());
    let mut archive = zip::ZipArchive::new(File::open(case.join("expected.npz")).unwrap()).unwrap();
    let mut expected = |name: &str| -> Vec<f32> {
        ndarray::ArrayD::read_npy(archive.by_name(&format!("{name}.npy")).unwrap()).unwrap().iter().copied().collect()
    };
    let text = std::fs::read_to_string(case.join("chunk.txt")).unwrap();
    let numbers: Vec<f32> = text.split_whitespace().map(|word| word.parse().unwrap()).collect();
    let (rows, targets): (Vec<Row>, Vec<Target>) = numbers
        .as_chunks()
        .0
        .iter()
        .map(|&[x, y, z, a, b, c, label]| ([x, y, z, a, b, c], Target { sharp: label, ..Target::default() }))
        .unzip();
    let model = Checkpoint::read(&case.join("best_f1_model.pth")).unwrap().model(&Device::flex()).unwrap();
    let input = model.pack(&[rows]);

    let probabilities = largest_difference(&model.frozen().predict(&input).sharp, &expected("eval_probability"));
    let step = model.backward(&input, &targets, &Loss::default(), None);
    let margins: Vec<f32> = expected("train_logits").chunks(2).map(|logits| logits[1] - logits[0]).collect();
    let logits = largest_difference(&values(step.output), &margins);
    let loss = largest_difference(&values(step.loss), &expected("train_loss"));
    let trained = step.gradients.to_arrays("grad.").into_iter().filter(|(name, _)| !name.contains("running_"));
    let (ours, theirs): (Vec<_>, Vec<_>) = trained.map(|(name, array)| (array.values, expected(&name))).unzip();
    let gradients = relative_error(&ours.concat(), &theirs.concat());

    println!("probabilities {probabilities:e}, logits {logits:e}, loss {loss:e}, gradients {gradients:e}");
    assert!(probabilities < 2e-4 && logits < 1e-3 && loss < 1e-5 && gradients < 0.02);
}
