//! What the full-size networks ask of a GPU, counted on wgpu, and whether a run there follows its seed.
#![cfg(feature = "wgpu")]

use std::sync::Mutex;

use rand::RngExt;
use sfd_cloud::{Point, seeded};
use sfd_local::Pyramid;
use sfd_local::graph::Graph;
use sfd_model::ops::{Audit, Report};
use sfd_model::{Backend, Family, Input, Model, Target, normalised_rows};
use sfd_train::{Config, Optimizer, Request, Trainer};

/// An audit counts the whole process's work.
static GPU: Mutex<()> = Mutex::new(());

/// Points on a roof, which is flat enough for most groups to be full.
fn roof(count: usize, seed: u64) -> Vec<Point> {
    seeded(seed, "roof").random_iter().take(count).map(|[x, y]: [f64; 2]| [x, y, 0.5 * (x - 0.5).abs()]).collect()
}

/// A batch of the size that `config` trains on, and its points.
fn batch(config: &Config, model: &Model) -> (Input, usize) {
    let seeds = 0..config.batch as u64;
    match config.model.family() {
        Family::Chunks(chunking) => {
            let chunks = seeds.map(|seed| normalised_rows(&roof(chunking.size, seed), None));
            (model.pack(&Vec::from_iter(chunks)), config.batch * chunking.size)
        }
        Family::Graph => {
            let patches = seeds.map(|seed| Pyramid::new(&roof(config.patches.size, seed)).unwrap().graph());
            (model.link(Graph::concat(&Vec::from_iter(patches))), config.batch * config.patches.size)
        }
    }
}

/// The reports of a preset's second step, and of inference on a batch. Kernels are compiled, and not run.
fn audit(preset: &str) -> [Report; 2] {
    let _alone = GPU.lock();
    let path = format!("{}/../../configs/{preset}.toml", env!("CARGO_MANIFEST_DIR"));
    let config: Config =
        toml::from_str(&format!("base = '{preset}'\n{}", std::fs::read_to_string(path).unwrap())).unwrap();
    let mut model = Model::new(config.model.clone().into(), 0, &Backend::Wgpu.open().unwrap().device).unwrap();
    let mut optimizer = Optimizer::new(&config.optimizer, &model.weights);
    let [_, step] = [1, 2].map(|number| {
        let ((input, points), audit) = (batch(&config, &model), Audit::start());
        let targets = vec![Target::default(); points];
        let backward = model.backward(&input, &targets, &config.loss, Some(seeded(0, "dropout")));
        optimizer.step(&mut model.weights, &backward.gradients, number, 1e-3);
        model.track(&backward, 0.1);
        audit.finish()
    });
    let (frozen, input, audit) = (model.frozen(), batch(&config, &model).0, Audit::start());
    frozen.predict(&input);
    let reports = [step, audit.finish()];
    for (work, report) in ["step", "inference"].iter().zip(&reports) {
        println!("{preset}, {work}: {report}");
        // Burn adds up the gradients of a tensor that is used twice. Its sums over rows would be serial.
        let is_elementwise = |name: &str| name.contains("kernel::binary::") || name.contains("full_kernel");
        let others = Vec::from_iter(report.launches.keys().filter(|name| !name.starts_with("sfd_ops")));
        assert!(others.iter().all(|name| is_elementwise(name)), "{others:?}");
        assert!((16..=4096).contains(&report.longest_loop));
        #[cfg(feature = "cuda")]
        write_cuda_sources(report);
    }
    reports
}

/// For `scripts/compile_kernels.py`, if `SFD_CUDA_SOURCES` names a folder.
#[cfg(feature = "cuda")]
fn write_cuda_sources(report: &Report) {
    let Some(folder) = std::env::var_os("SFD_CUDA_SOURCES") else { return };
    for architecture in [80, 90] {
        let folder = std::path::Path::new(&folder).join(format!("sm_{architecture}"));
        std::fs::create_dir_all(&folder).unwrap();
        for (name, source) in report.cuda_sources(architecture) {
            std::fs::write(folder.join(format!("{name}.cu")), source).unwrap();
        }
    }
}

#[test]
fn gpu_counts_of_the_papers_network() {
    let [step, inference] = audit("paper");
    assert!(step.total_launches() <= 700);
    assert!(step.distinct.union(&inference.distinct).count() <= 80);
}

#[test]
fn gpu_counts_of_sfd_local() {
    let [step, tile] = audit("finetune");
    assert!(step.total_launches() <= 700 && tile.total_launches() <= 150);
    // A point brings about 1,400 bytes of features and edges. Sending the edges for each layer would make that 3,500.
    assert!(tile.uploaded < 4 * 1200 * 1600);
}

#[test]
fn gpu_runs_with_one_seed_give_the_same_weights() {
    let _alone = GPU.lock();
    let device = Backend::Wgpu.open().unwrap().device;
    let net = [
        "model.chunk=60",
        "model.heads=[2,2]",
        "model.decoder=[[8]]",
        "model.levels=[{centroids=40,branches=[{radius=0.4,size=8,widths=[8,8]}]}]",
    ];
    let local = ["model={widths=[16,16,16],rounds_down=[1,0,0],rounds_up=[0,0]}", "patches={steps=3,size=100}"];
    for (preset, model) in [("paper", &net[..]), ("scan", &local[..])] {
        let common = ["data.generate=[{count=10,sampling='surface',points=300}]", "epochs=1", "batch=2", "test=false"];
        let weights = || {
            let (folder, quiet) = (tempfile::tempdir().unwrap(), &|_: &str, _, _| {});
            let settings = model.iter().chain(&common).map(|&setting| setting.into()).collect();
            let (request, run) = (Request { source: preset.into(), settings, data: vec![] }, folder.path().join("run"));
            Trainer::open(&request, &run, false, &device, quiet).unwrap().train(quiet, &|_, _| {}).unwrap();
            std::fs::read(run.join("latest.safetensors")).unwrap()
        };
        assert!(weights() == weights(), "{preset}");
    }
}
