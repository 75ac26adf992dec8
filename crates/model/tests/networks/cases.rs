//! Small networks, inputs and comparisons.

use rand::RngExt;
use sfd_cloud::{Point, seeded};
use sfd_local::Pyramid;
use sfd_local::graph::Graph;
use sfd_model::ops::{tensor, values};
use sfd_model::*;

pub fn small_net() -> NetSettings {
    let level = |centroids, radius: f64, width| LevelSettings {
        centroids,
        branches: vec![
            BranchSettings { radius, size: 4, widths: vec![6, width] },
            BranchSettings { radius: 2.0 * radius, size: 8, widths: vec![5, 7, width] },
        ],
    };
    NetSettings {
        heads: [2, 3],
        decoder: vec![vec![12], vec![10, 10], vec![8]],
        levels: vec![level(48, 0.15, 6), level(24, 0.3, 8), level(6, 0.6, 10)],
        ..NetSettings::default()
    }
}

pub fn plug_in(backbone: &str) -> Architecture {
    Architecture::PlugIn(PlugInSettings { backbone: backbone.into(), ..PlugInSettings::default() })
}

pub fn small_local() -> LocalSettings {
    LocalSettings { widths: [16, 32, 16], rounds_down: [1, 1, 1], rounds_up: [1, 0] }
}

/// A model whose biases, scales and statistics are not their tidy first values.
pub fn shaken(architecture: Architecture, device: &Device) -> Model {
    let (mut model, mut random) = (Model::new(architecture.into(), 1, device).unwrap(), seeded(1, "shake"));
    model.weights = model.weights.map(|entry| {
        let shaken = values(entry.tensor.clone()).into_iter().map(|value| value + random.random_range(-0.1..0.1));
        tensor(shaken.collect(), entry.tensor.dims()[1], device)
    });
    model
}

/// Rows drawn with replacement, so that some repeat, and with some next to the origin.
pub fn chunk(rows: usize, seed: u64) -> Vec<Row> {
    let mut random = seeded(seed, "chunk");
    let mut pool: Vec<Row> = (0..2 * rows).map(|_| [(); 6].map(|()| random.random_range(-0.5..0.5))).collect();
    pool.iter_mut().step_by(7).for_each(|row| row[..3].iter_mut().for_each(|value| *value *= 0.03));
    let first = pool[seed as usize % 2];
    [first].into_iter().chain((1..rows).map(|_| pool[random.random_range(0..pool.len())])).collect()
}

pub fn wedge(count: usize) -> Graph {
    let mut random = seeded(2, "wedge");
    let point = |_| -> Point {
        let [x, y, noise] = [(); 3].map(|()| random.random_range(-1.0..1.0f64));
        [x, y, x.abs() + 0.01 * noise]
    };
    Pyramid::new(&(0..count).map(point).collect::<Vec<_>>()).unwrap().graph()
}

pub fn targets(count: usize) -> Vec<Target> {
    let target = |row: usize| Target {
        sharp: (row % 3) as f32 / 2.0,
        boundary: Some(row.is_multiple_of(5).into()),
        offset: (row.is_multiple_of(2)).then_some([0.5, -0.2, 0.1]),
    };
    (0..count).map(target).collect()
}

pub fn every_term() -> Loss {
    Loss { cross_entropy: 0.5, boundary: 0.5, offset: 0.5, ..Loss::default() }
}

pub fn flattened(weights: &Weights) -> Vec<f32> {
    weights.entries.iter().flat_map(|entry| values(entry.tensor.clone())).collect()
}

pub fn largest_difference(actual: &[f32], expected: &[f32]) -> f32 {
    assert_eq!(actual.len(), expected.len());
    actual.iter().zip(expected).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap()
}

pub fn relative_error(actual: &[f32], expected: &[f32]) -> f64 {
    assert_eq!(actual.len(), expected.len());
    let error: f64 = actual.iter().zip(expected).map(|(a, b)| f64::from(a - b).powi(2)).sum();
    (error / expected.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>()).sqrt()
}
