//! SFD-Local as a whole.

use sfd_model::ops::values;
use sfd_model::*;

use crate::cases::*;

#[test]
fn gradients_match_finite_differences() {
    let (model, input) =
        (shaken(Architecture::SfdLocal(small_local()), &Device::flex()), Input::Graph(Linked::new(wedge(300))));
    let run = |model: &Model| model.backward(&input, &targets(300), &every_term(), None);
    let gradients = run(&model).gradients;
    for entry in &gradients.entries {
        assert!(values(entry.tensor.clone()).iter().any(|&value| value != 0.0), "{} is unused", entry.name);
    }
    let moved = |step: f32| {
        let (mut moved, mut gradients) = (model.clone(), gradients.entries.iter());
        moved.weights =
            model.weights.map(|entry| entry.tensor.clone() + gradients.next().unwrap().tensor.clone() * step);
        values(run(&moved).loss)[0]
    };
    let expected: f32 = flattened(&gradients).iter().map(|value| value * value).sum();
    let step = 2e-3 / expected.sqrt();
    let measured = (moved(step) - moved(-step)) / (2.0 * step);
    assert!((measured / expected - 1.0).abs() < 0.01, "slope {measured}, gradient {expected}");
}

#[test]
fn inference_by_blocks_of_rows_gives_what_training_does() {
    for settings in [LocalSettings::default(), small_local()] {
        let model = shaken(Architecture::SfdLocal(settings), &Device::flex());
        let input = Input::Graph(Linked::new(wedge(4000)));
        let whole = model.backward(&input, &targets(4000), &every_term(), None).output;
        let blocks = model.frozen().predict(&input);
        for ((whole, sharp), offset) in values(whole).chunks(5).zip(blocks.sharp).zip(blocks.offset) {
            assert!(((1.0 + (-whole[0]).exp()).recip() - sharp).abs() < 1e-5);
            assert!(largest_difference(&whole[2..], &offset) < 1e-4);
        }
    }
}
