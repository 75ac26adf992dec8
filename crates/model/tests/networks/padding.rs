//! The padding that a GPU's batches get changes nothing.

use sfd_model::ops::values;
use sfd_model::*;

use crate::cases::*;

#[test]
fn padded_batches_give_the_same_logits_gradients_and_statistics() {
    for architecture in [Architecture::SfdNet(small_net()), plug_in("repsurf-u"), Architecture::SfdLocal(small_local())]
    {
        let model = shaken(architecture, &Device::flex());
        let padded = match sixty_points(&model) {
            Input::Chunks(packed) => Input::Chunks(packed.padded()),
            Input::Graph(_) => Input::Graph(Linked::padded(wedge(60))),
        };
        let [plain, padded] = [sixty_points(&model), padded].map(|input| {
            let (step, mut tracking) = (model.backward(&input, &targets(60), &every_term(), None), model.clone());
            tracking.track(&step, 1.0);
            [values(step.output.sharp), flattened(&step.gradients), flattened(&tracking.weights)]
        });
        for (padded, plain) in padded.iter().zip(&plain) {
            assert!(relative_error(padded, plain) < 1e-5, "{}", model.spec.model.name());
        }
    }
}
