//! A GPU back end gives the CPU's outputs and gradients, dropout included.

use sfd_model::ops::values;
use sfd_model::*;

use crate::cases::*;

/// Sixty points, in the form that `model` takes on its device.
fn sixty_points(model: &Model) -> Input {
    match model.spec.model.family() {
        Family::Chunks(_) => model.pack(&[chunk(30, 0), chunk(30, 1)]),
        Family::Graph => model.link(wedge(60)),
    }
}

fn compare(backend: Backend) {
    let hardware = backend.open().unwrap();
    println!("on {hardware}");
    for architecture in [Architecture::SfdNet(small_net()), Architecture::SfdLocal(small_local())] {
        let [cpu, gpu] = [&Device::flex(), &hardware.device].map(|device| {
            let mut model = shaken(architecture.clone(), device);
            let input = sixty_points(&model);
            let step = model.backward(&input, &targets(60), &every_term(), Some(sfd_cloud::seeded(0, "dropout")));
            model.track(&step, 0.5);
            [values(step.output), model.frozen().predict(&input).sharp, flattened(&step.gradients)]
        });
        let (logits, scores) = (largest_difference(&gpu[0], &cpu[0]), largest_difference(&gpu[1], &cpu[1]));
        let gradients = relative_error(&gpu[2], &cpu[2]);
        println!("{}: logits {logits:e}, probabilities {scores:e}, gradients {gradients:e}", architecture.name());
        assert!(logits < 1e-3 && scores < 2e-4 && gradients < 1e-3);
    }
}

#[cfg(feature = "wgpu")]
#[test]
fn wgpu_matches_the_cpu() {
    compare(Backend::Wgpu);
}

#[cfg(feature = "cuda")]
#[test]
#[ignore = "needs an NVIDIA GPU"]
fn cuda_matches_the_cpu() {
    compare(Backend::Cuda);
}
