//! PointNet++ and RepSurf-U.

use sfd_model::*;

use crate::cases::*;

#[test]
fn each_has_about_its_published_size() {
    for (name, published) in [("pointnet++", 0.97e6), ("repsurf-u", 0.98e6)] {
        let parameters = Model::new(plug_in(name).into(), 0, &Device::flex()).unwrap().weights.parameters();
        assert!((parameters as f64 / published - 1.0).abs() < 0.01, "{name}: {parameters}");
    }
}

#[test]
fn inference_with_a_batchs_statistics_is_training_on_that_batch() {
    for name in ["pointnet++", "repsurf-u"] {
        let mut model = Model::new(plug_in(name).into(), 0, &Device::flex()).unwrap();
        let input = model.pack(&Vec::from_iter((0..24).map(|seed| chunk(260, seed))));
        let step = model.backward(&input, &targets(24 * 260), &every_term(), None);
        model.track(&step, 1.0);
        let trained = ops::values(burn::tensor::activation::sigmoid(step.output));
        // Not exactly: the tracked variance is the unbiased one.
        let error = relative_error(&model.frozen().predict(&input).sharp, &trained);
        assert!(error < 0.02, "{name}: {error}");
        let matrices = step.gradients.entries.iter().filter(|entry| entry.role == Role::Matrix);
        matrices.for_each(|entry| {
            assert!(ops::values(entry.tensor.clone()).iter().any(|&value| value != 0.0), "{}", entry.name)
        });
    }
}

#[test]
fn the_smallest_chunks_have_finite_scores() {
    for name in ["pointnet++", "repsurf-u"] {
        let model = Model::new(plug_in(name).into(), 0, &Device::flex()).unwrap();
        let scores = model.frozen().predict(&model.pack(&[chunk(2, 0), vec![[0.0; 6]; 2]])).sharp;
        assert!(scores.len() == 4 && scores.iter().all(|score| score.is_finite()), "{name}");
    }
}

#[test]
fn an_unknown_backbone_is_refused_with_the_known_ones() {
    let message = plug_in("dgcnn").check().unwrap_err();
    assert!(message.contains("dgcnn") && message.contains("pointnet++, repsurf-u"), "{message}");
}
