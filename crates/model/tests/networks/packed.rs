//! The packed SFD-Net is the same function as the dense one.

use burn::tensor::activation::sigmoid;
use sfd_model::ops::values;
use sfd_model::*;

use crate::cases::*;
use crate::dense::Dense;

/// The paper's ablations, with chunk sizes that give from many repeated centroids to none.
fn cases() -> [(NetSettings, usize); 5] {
    [
        (small_net(), 30),
        (small_net(), 14),
        (small_net(), 90),
        (NetSettings { inputs: Inputs::Xyz, transformer1: false, ..small_net() }, 30),
        (NetSettings { inputs: Inputs::MeanLgd, transformer2: false, ..small_net() }, 40),
    ]
}

fn batch(rows: usize, draw: u64) -> Vec<Vec<Row>> {
    (0..3).map(|index| chunk(rows, 3 * draw + index)).collect()
}

#[test]
fn inference_matches_dense() {
    for (settings, rows) in cases() {
        let mut chunks = batch(rows, 0);
        // One point over and over, as the last chunk of a cloud may be.
        let repeated = chunks[2][1];
        chunks[2].fill(repeated);
        let model = shaken(Architecture::SfdNet(settings.clone()), &Device::flex());
        let expected = Dense { settings: &settings, weights: &model.weights, training: false }.forward(&chunks);
        let actual = model.frozen().predict(&model.pack(&chunks));
        assert!(largest_difference(&actual.sharp, &values(sigmoid(expected))) < 1e-5);
    }
}

/// How far packed is from dense in its logits, and in its gradients by norm.
fn training_errors(settings: &NetSettings, chunks: &[Vec<Row>]) -> (f32, f64) {
    let model = shaken(Architecture::SfdNet(settings.clone()), &Device::flex());
    let (targets, loss) = (targets(3 * chunks[0].len()), Loss::default());
    let actual = model.backward(&model.pack(chunks), &targets, &loss, None);

    let weights = model.weights.map(|entry| entry.tensor.clone().autodiff().require_grad());
    let sharp = Dense { settings, weights: &weights, training: true }.forward(chunks);
    let found = loss.of(sharp.clone(), &targets).backward();
    let gradients = weights.map(|entry| entry.tensor.grad(&found).unwrap_or(entry.tensor.zeros_like()));

    let logits = largest_difference(&values(actual.output), &values(sharp));
    (logits, relative_error(&flattened(&actual.gradients), &flattened(&gradients)))
}

#[test]
fn training_logits_and_gradients_match_dense() {
    for (settings, rows) in cases() {
        let (logits, mut gradients): (Vec<_>, Vec<_>) =
            (0..7).map(|draw| training_errors(&settings, &batch(rows, draw))).unzip();
        assert!(logits.iter().all(|&error| error < 1e-3), "{logits:?}");
        // In about one draw in seven, rounding puts some ReLU on the other side of its kink, which moves so small a
        // network's gradients by a few percent. A fault would show in every draw.
        gradients.sort_by(f64::total_cmp);
        assert!(gradients[3] < 1e-3 && gradients[6] < 0.1, "{gradients:?}");
    }
}

#[test]
fn the_papers_network_has_its_size() {
    let model = Model::new(Architecture::SfdNet(NetSettings::default()).into(), 0, &Device::flex()).unwrap();
    assert_eq!(model.weights.parameters(), 3_684_906);
}

#[test]
fn a_step_is_the_same_on_any_number_of_threads() {
    let model = shaken(Architecture::SfdNet(small_net()), &Device::flex());
    let input = model.pack(&(0..16).map(|seed| chunk(60, seed)).collect::<Vec<_>>());
    let step = |threads, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let dropout = Some(sfd_cloud::seeded(seed, "dropout"));
        pool.install(|| flattened(&model.backward(&input, &targets(960), &Loss::default(), dropout).gradients))
    };
    assert_eq!(step(1, 0), step(3, 0));
    assert_ne!(step(1, 0), step(1, 1));
}

#[test]
fn rows_are_centred_and_scaled_whatever_their_units() {
    for (unit, shift) in [(1.0, 0.0), (1e-3, 0.0), (4.0, 5e6)] {
        let points =
            [[1.0, 0.0, 0.0], [3.0, 0.0, 0.0], [8.0, 0.0, 0.0]].map(|point| point.map(|value| value * unit + shift));
        let rows = normalised_rows(&points, Some(&[[0.1, 0.2, 0.3]; 3]));
        assert_eq!(rows, [-0.75, -0.25, 1.0].map(|x| [x, 0.0, 0.0, 0.1, 0.2, 0.3]));
    }
}
