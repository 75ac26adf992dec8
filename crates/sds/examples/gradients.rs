//! Prints steps' batches and each loss's gradients, for scripts/reference/sds_torch.py to check.
//!
//! It is also a [`Diffusion`] model in another process: it prints each render as a line of JSON, and reads a line back.

use serde_json::json;
use sfd_complete::{Evidence, Observation, Solid, View};
use sfd_ops::values;
use sfd_sds::{Diffusion, Losses, Render, Run, Settings};

struct Piped;

impl Diffusion for Piped {
    fn gradient(&mut self, &Render { pixels, side, prompt, guidance, seed }: &Render) -> Result<Vec<f32>, String> {
        println!("{}", json!({ "pixels": pixels, "side": side, "prompt": prompt, "guidance": guidance, "seed": seed }));
        let line = std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
        serde_json::from_str(&line).map_err(|error| error.to_string())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A dome on the floor. The field is fitted so briefly that every loss has something to say.
    let grid = (0..1600).map(|i| [i % 40, i / 40].map(|index| f64::from(index) / 20.0 - 1.0));
    let points = Vec::from_iter(grid.map(|[x, y]| [x, y, (1.0 - x * x - y * y).sqrt() / 2.0]));
    let observation =
        Observation::new(&View { points: &points, viewpoint: [1.0, -2.0, 4.0], frame: None }, "0,0,1,0".parse()?)?;
    let start = Solid::new(&Evidence::new(&observation)).mesh(&observation);
    let settings = Settings { steps: 20, fitting: 5, resolution: 20, rays: 600, samples: 32, ..Settings::default() };
    let mut run = Run::new((&observation, &start), "a box", &settings, 0, &burn::tensor::Device::flex())?;
    (0..settings.fitting).try_for_each(|_| run.step(&mut Piped))?;

    let picks: [fn(Losses) -> _; 7] =
        [|l| l.points, |l| l.mask, |l| l.depth, |l| l.floor, |l| l.eikonal, |l| l.distillation, Losses::total];
    for _ in 0..4 {
        let (batch, mut gradients) = (run.batch(), Vec::new());
        for pick in picks {
            let tracked = run.fields().tracked();
            let loss = pick(Losses::of(&tracked, &batch, "a box", &settings, &mut Piped)?);
            gradients.push(Vec::from_iter(tracked.gradients(loss).into_iter().flat_map(values)));
        }
        let weights = Vec::from_iter(run.fields().tensors.iter().map(|tensor| (tensor.dims(), values(tensor.clone()))));
        println!("{}", json!({ "weights": weights, "batch": batch, "gradients": gradients }));
        run.step(&mut Piped)?;
    }
    Ok(())
}
