//! Which device scores a cloud.
//!
//! A small cloud stays on the CPU unless a GPU is named, since there its network needs at most about two seconds.

use std::sync::{Arc, Mutex, OnceLock};

use sfd_model::{
    Backend, Checkpoint, Device, DeviceError, Family, Frozen, Hardware, Model, is_forked, unless_gpu_fails,
    unless_out_of_memory,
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
    /// Why the GPU is not tried again.
    failure: OnceLock<String>,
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
            return Ok(Self { model: model.frozen(), automatic: Some(Arc::new(Automatic::new(model, announce))) });
        }
        let hardware = backend.open()?;
        announce(&hardware);
        let fixed = || Self::fixed(&moved(model, &hardware.device));
        Ok(if hardware.device == Device::flex() { fixed() } else { guarded(fixed)? })
    }

    /// Does `work` with the model on the device that suits this many `points`.
    pub fn run<T>(&self, points: usize, work: impl Fn(&Frozen) -> Result<T, Error>) -> Result<T, Error> {
        match &self.automatic {
            None if !self.model.model().is_on_cpu() => guarded(|| work(&self.model))?,
            None => work(&self.model),
            Some(automatic) => {
                let on_gpu = automatic.gpu_for(points).and_then(|device| automatic.try_on(&device, &work));
                on_gpu.unwrap_or_else(|| work(&self.model))
            }
        }
    }
}

/// Does `work` that uses a GPU.
fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, DeviceError> {
    if is_forked() {
        return Err(DeviceError::Forked);
    }
    unless_gpu_fails(|| unless_out_of_memory("stop its other programs, or use --device cpu", work))?
}

impl Automatic {
    fn new(model: &Model, announce: Announce) -> Self {
        let (on_gpu, failure, announced) = Default::default();
        Self { source: model.clone(), on_gpu, failure, announce, announced }
    }

    fn gpu_for(&self, points: usize) -> Option<Device> {
        let fewest = match self.source.spec.model.family() {
            Family::Graph => FEWEST_PER_THREAD_IN_GRAPH,
            Family::Chunks(_) => FEWEST_PER_THREAD_IN_CHUNKS,
        };
        let hardware = match self.failure.get() {
            Some(failure) => Hardware::cpu(failure),
            None if points < fewest * rayon::current_num_threads() => Hardware::cpu("the cloud is too small to gain"),
            None => Backend::Auto.open().ok()?,
        };
        self.announce(&hardware);
        Some(hardware.device).filter(|device| *device != Device::flex())
    }

    /// What `work` gives on the GPU, unless that fails. Only a lack of memory may pass with the next cloud.
    fn try_on<T>(&self, gpu: &Device, work: impl Fn(&Frozen) -> T) -> Option<T> {
        let outcome = guarded(|| {
            // Not `get_or_init`: while this thread waits on the pool, it may take up another cloud and come here again.
            if self.on_gpu.get().is_none() {
                drop(self.on_gpu.set(moved(&self.source, gpu).frozen()));
            }
            self.on_gpu.get().map(work)
        });
        outcome.unwrap_or_else(|error| {
            self.announce(&Hardware::cpu(match error {
                DeviceError::OutOfMemory(_) => "the GPU ran out of memory",
                failure => self.failure.get_or_init(|| failure.to_string()),
            }));
            None
        })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_that_fails_is_given_up_but_one_that_lacks_memory_is_not() {
        let cpu = Device::flex();
        let automatic = Automatic::new(&crate::load_model("scan".as_ref(), &cpu).unwrap(), Box::new(|_| {}));
        let failing = |cause: &str| automatic.try_on(&cpu, |_| -> () { panic!("{cause}") });
        assert_eq!((automatic.try_on(&cpu, |_| 7), failing("out of device memory")), (Some(7), None));
        let abandoned = || automatic.try_on(&cpu, |_| -> () { std::panic::resume_unwind(Box::new(())) });
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(abandoned)).is_err());
        assert_eq!(automatic.failure.get(), None);

        assert_eq!(failing("FXC D3DCompile error\n  X3511: unable to unroll"), None);
        assert_eq!(automatic.failure.get().unwrap(), "the GPU failed (FXC D3DCompile error X3511: unable to unroll)");
        assert_eq!(automatic.gpu_for(usize::MAX), None);
    }
}
