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

#[test]
fn fields_that_hold_lgd_give_what_lgd_gives() {
    let chunks = [chunk(60, 0), chunk(60, 1)];
    let values = Vec::from_iter(chunks.iter().flatten().flat_map(|row| &row[3..]).copied());
    let bare = chunks.clone().map(|rows| rows.into_iter().map(|[x, y, z, ..]| [x, y, z, 0.0, 0.0, 0.0]).collect());
    let architectures = |fields: &[&str]| {
        let fields = Vec::from_iter(fields.iter().map(ToString::to_string));
        let plug_in =
            |name: &str| PlugInSettings { backbone: name.into(), fields: fields.clone(), ..Default::default() };
        let [pointnet, repsurf] = ["pointnet++", "repsurf-u"].map(|name| Architecture::PlugIn(plug_in(name)));
        [pointnet, repsurf, Architecture::SfdNet(NetSettings { fields, ..small_net() })]
    };
    for (with_lgd, with_fields) in architectures(&[]).into_iter().zip(architectures(&["a", "b", "c"])) {
        let [lgd, own] = [with_lgd, with_fields].map(|model| shaken(model, &Device::flex()).frozen());
        let expected = lgd.predict(&lgd.model().pack(&chunks)).sharp;
        assert_eq!(own.predict(&own.model().pack_with(&bare, &values)).sharp, expected);
        assert_ne!(lgd.predict(&lgd.model().pack(&bare)).sharp, expected);
    }
}

#[test]
fn gathered_statistics_are_the_mean_of_the_batches_own() {
    let mut model = shaken(Architecture::SfdNet(small_net()), &Device::flex());
    let batches = [0, 2, 4].map(|seed| model.pack(&[chunk(60, seed), chunk(60, seed + 1)]));
    let all = |model: &Model| Vec::from_iter(model.weights.to_arrays("").into_values().flat_map(|array| array.values));
    let each = batches.each_ref().map(|input| {
        let mut tracked = model.clone();
        tracked.track(&model.backward(input, &targets(120), &every_term(), None), 1.0);
        all(&tracked)
    });
    model.gather_statistics(&batches);
    let expected = Vec::from_iter((0..each[0].len()).map(|at| each.iter().map(|own| own[at]).sum::<f32>() / 3.0));
    assert!(relative_error(&all(&model), &expected) < 1e-5 && relative_error(&each[2], &expected) > 1e-3);
}
