//! Which device scores a cloud.
//!
//! A small cloud stays on the CPU unless a GPU is named, since there its network needs at most about two seconds.

use std::sync::{Arc, Mutex, OnceLock};

use sfd_model::{
    Backend, Checkpoint, Device, DeviceError, Family, Frozen, Hardware, Model, is_forked, unless_out_of_memory,
};

use crate::Error;

/// The points that a core's network scores in about two seconds. Starting a GPU for less work would not pay.
const FEWEST_PER_THREAD_IN_GRAPH: usize = 200_000;
const FEWEST_PER_THREAD_IN_CHUNKS: usize = 20_000;

/// Told of the device before it is used, and again whenever that changes.
pub type Announce = Box<dyn Fn(&Hardware) + Send + Sync>;

/// A model, and where it runs.
#[derive(Clone)]
pub(crate) struct Placement {
    pub model: Frozen,
    /// With this, `model` is on the CPU, and large clouds go to a GPU.
    automatic: Option<Arc<Automatic>>,
}

struct Automatic {
    /// With its batch norms not yet folded.
    source: Model,
    on_gpu: OnceLock<Frozen>,
    announce: Announce,
    announced: Mutex<String>,
}

impl Placement {
    /// Where `model` is already.
    pub fn fixed(model: &Model) -> Self {
        Self { model: model.frozen(), automatic: None }
    }

    /// On `backend`, from a `model` on the CPU.
    pub fn on(model: &Model, backend: Backend, announce: Announce) -> Result<Self, Error> {
        if backend == Backend::Auto {
            let automatic =
                Automatic { source: model.clone(), on_gpu: OnceLock::new(), announce, announced: Mutex::default() };
            return Ok(Self { model: model.frozen(), automatic: Some(Arc::new(automatic)) });
        }
        let hardware = backend.open()?;
        announce(&hardware);
        Ok(Self::fixed(&moved(model, &hardware.device)))
    }

    /// Does `work` with the model on the device that suits this many `points`.
    pub fn run<T>(&self, points: usize, work: impl Fn(&Frozen) -> Result<T, Error>) -> Result<T, Error> {
        let guarded = |model: &Frozen| match model.model().is_on_cpu() {
            true => Ok(work(model)),
            false if is_forked() => Err(DeviceError::Forked),
            false => unless_out_of_memory("stop its other programs, or use --device cpu", || work(model)),
        };
        let Some(automatic) = &self.automatic else { return guarded(&self.model)? };
        if let Some(on_gpu) = automatic.gpu_for(points) {
            match guarded(on_gpu) {
                Ok(outcome) => return outcome,
                Err(_) => automatic.announce(&Hardware::cpu("the GPU ran out of memory")),
            }
        }
        work(&self.model)
    }
}

impl Automatic {
    fn gpu_for(&self, points: usize) -> Option<&Frozen> {
        let fewest = match self.source.spec.model.family() {
            Family::Graph => FEWEST_PER_THREAD_IN_GRAPH,
            Family::Chunks(_) => FEWEST_PER_THREAD_IN_CHUNKS,
        };
        let gains = points >= fewest * rayon::current_num_threads();
        let hardware = if gains { Backend::Auto.open().ok()? } else { Hardware::cpu("the cloud is too small to gain") };
        self.announce(&hardware);
        if hardware.device == Device::flex() {
            return None;
        }
        // Not `get_or_init`: while this thread waits on the pool, it may take up another cloud and come here again.
        if self.on_gpu.get().is_none() {
            drop(self.on_gpu.set(moved(&self.source, &hardware.device).frozen()));
        }
        self.on_gpu.get()
    }

    fn announce(&self, hardware: &Hardware) {
        // A forked process may find the lock held for ever.
        if let Ok(mut announced) = self.announced.try_lock()
            && *announced != hardware.to_string()
        {
            *announced = hardware.to_string();
            (self.announce)(hardware);
        }
    }
}

fn moved(model: &Model, device: &Device) -> Model {
    if model.device() == device {
        return model.clone();
    }
    Checkpoint::of(model).model(device).expect("a model's own weights fit it")
}
