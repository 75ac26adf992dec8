//! Choosing where a model runs.

#[cfg(feature = "cuda")]
mod cuda;
mod failure;
#[cfg(any(feature = "cuda", feature = "wgpu", test))]
mod runtime;
#[cfg(feature = "wgpu")]
mod wgpu;

use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

use burn::prelude::*;
use sfd_ops::{Activation, linear, tensor, values};

pub use self::failure::{unless_gpu_fails, unless_out_of_memory};

/// Whether this build has any GPU back end.
const GPU_SUPPORT: bool = cfg!(any(feature = "cuda", feature = "wgpu"));

/// The process that first reached for a GPU. Its driver's threads do not survive a fork.
static GPU_OWNER: OnceLock<u32> = OnceLock::new();

/// What a user may ask for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Backend {
    /// The first that works of CUDA, a real GPU through wgpu, and the CPU.
    #[default]
    Auto,
    /// All cores.
    Cpu,
    /// Vulkan, Metal or DirectX 12. Asked for by name, a software adapter will do.
    Wgpu,
    /// An NVIDIA GPU.
    Cuda,
}

/// Why a back end cannot be used, and what to do about it.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum DeviceError {
    #[error("this build has no {0} support; build it with `--features {0}`, or use --device cpu")]
    NotBuilt(&'static str),
    #[error("no CUDA device was found; check that `nvidia-smi` lists one")]
    NoCudaDevice,
    #[error("CUDA's {0} not found; install the CUDA toolkit, and set CUDA_PATH and the library path")]
    NoCudaToolkit(&'static str),
    #[error("wgpu found no GPU; install its Vulkan driver")]
    NoAdapter,
    #[error("{backend} failed its first kernel; check that the driver is as new as any CUDA toolkit ({cause})")]
    Broken { backend: &'static str, cause: String },
    #[error("the GPU failed ({0})")]
    Failed(String),
    #[error("a forked process cannot use its parent's GPU; start workers with the `spawn` method")]
    Forked,
    #[error("the GPU ran out of memory; {0}")]
    OutOfMemory(&'static str),
}

/// A device that works. Its `Display` names it, and says why a better one was passed over.
#[derive(Clone, Debug)]
pub struct Hardware {
    /// Burn's handle.
    pub device: Device,
    description: String,
}

impl Backend {
    /// Finds the device, and tries a GPU with one small kernel.
    pub fn open(self) -> Result<Hardware, DeviceError> {
        static BEST: OnceLock<Hardware> = OnceLock::new();
        match self {
            Self::Cpu => Ok(Hardware::cpu("")),
            Self::Auto if is_forked() => Ok(Hardware::cpu(&DeviceError::Forked.to_string())),
            Self::Auto => Ok(BEST.get_or_init(best).clone()),
            Self::Wgpu => tried("wgpu", || find_wgpu(true)),
            Self::Cuda => tried("cuda", find_cuda),
        }
    }
}

impl Hardware {
    /// The CPU. A build with GPU support gives the `reason` for it, unless that is empty.
    pub fn cpu(reason: &str) -> Self {
        let gpu = match reason {
            _ if !GPU_SUPPORT => "GPU support is not built in".into(),
            "" => "GPU support is built in".into(),
            _ => format!("GPU support is built in, but {reason}"),
        };
        Self { device: Device::flex(), description: format!("cpu, threads: {} ({gpu})", rayon::current_num_threads()) }
    }
}

/// Whether this process was forked from one that had reached for a GPU. Using that here would hang.
pub fn is_forked() -> bool {
    GPU_OWNER.get().is_some_and(|&owner| owner != std::process::id())
}

fn best() -> Hardware {
    let is_fault = |error: &DeviceError| matches!(error, DeviceError::NoCudaToolkit(_) | DeviceError::Broken { .. });
    let no_cuda = match tried("cuda", find_cuda) {
        Ok(hardware) => return hardware,
        Err(error) => error,
    };
    match tried("wgpu", || find_wgpu(false)) {
        Ok(gpu) if is_fault(&no_cuda) => Hardware { description: format!("{gpu} ({no_cuda})"), ..gpu },
        Ok(gpu) => gpu,
        Err(no_wgpu) => {
            let fault = [no_cuda, no_wgpu].into_iter().find(is_fault);
            Hardware::cpu(&fault.map_or("no GPU was found".into(), |fault| fault.to_string()))
        }
    }
}

/// The device that `find` gives, once it has computed a product. Nothing less shows a driver that is too old.
fn tried(
    backend: &'static str,
    find: impl FnOnce() -> Result<(Device, String), DeviceError>,
) -> Result<Hardware, DeviceError> {
    if GPU_SUPPORT && *GPU_OWNER.get_or_init(std::process::id) != std::process::id() {
        return Err(DeviceError::Forked);
    }
    let broken = |cause| DeviceError::Broken { backend, cause };
    let attempt = || {
        let (device, name) = find()?;
        let ones = |rows: usize| tensor(vec![1.0; rows * 64], 64, &device);
        if values(linear(ones(64), ones(64), ones(1), Activation::Identity)) != [65.0; 64 * 64] {
            return Err(broken("the result was wrong".into()));
        }
        Ok(Hardware { device, description: format!("{backend}, {name}") })
    };
    failure::unless_it_panics(attempt).map_err(broken)?
}

#[cfg(feature = "cuda")]
use self::cuda::find as find_cuda;
#[cfg(feature = "wgpu")]
use self::wgpu::find as find_wgpu;

#[cfg(not(feature = "cuda"))]
fn find_cuda() -> Result<(Device, String), DeviceError> {
    Err(DeviceError::NotBuilt("cuda"))
}

#[cfg(not(feature = "wgpu"))]
fn find_wgpu(_allow_software: bool) -> Result<(Device, String), DeviceError> {
    Err(DeviceError::NotBuilt("wgpu"))
}

impl FromStr for Backend {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "wgpu" => Ok(Self::Wgpu),
            "cuda" => Ok(Self::Cuda),
            _ => Err("expected auto, cpu, wgpu or cuda"),
        }
    }
}

impl fmt::Display for Hardware {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.description)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_that_panics_is_reported_on_one_line() {
        assert!(tried("cuda", || Ok((Device::flex(), String::new()))).is_ok());
        let error = tried("cuda", || panic!("CUDA_ERROR_UNSUPPORTED_PTX_VERSION\nCaused by:\n  {}", "x".repeat(999)));
        let message = error.unwrap_err().to_string();
        assert!(message.contains("UNSUPPORTED_PTX") && !message.contains('\n') && message.len() < 500, "{message}");
    }
}
