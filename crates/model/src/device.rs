//! Choosing where a model runs.

use std::fmt;
use std::str::FromStr;

use burn::prelude::*;

/// What a user may ask for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Backend {
    /// CUDA, or else a real GPU through wgpu, or else the CPU.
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
    #[error("no CUDA device was found; check that `nvidia-smi` lists one, or use --device cpu")]
    NoCudaDevice,
    #[error("CUDA's {0} not found; install the CUDA toolkit, set CUDA_PATH and the library path, or use --device cpu")]
    NoCudaToolkit(&'static str),
    #[error("wgpu found no adapter; install your GPU's Vulkan driver, or use --device cpu")]
    NoAdapter,
}

/// A device that is there. Its `Display` names it, and says whether GPU support is built in.
#[derive(Clone, Debug)]
pub struct Hardware {
    /// Burn's handle.
    pub device: Device,
    description: String,
}

impl Backend {
    /// Finds the device.
    pub fn open(self) -> Result<Hardware, DeviceError> {
        match self {
            Self::Auto => {
                Ok(cuda().or_else(|reason| wgpu(false).map_err(|_| reason)).unwrap_or_else(|reason| cpu(Some(reason))))
            }
            Self::Cpu => Ok(cpu(None)),
            Self::Wgpu => wgpu(true),
            Self::Cuda => cuda(),
        }
    }
}

fn cpu(no_cuda: Option<DeviceError>) -> Hardware {
    let gpu = match no_cuda {
        _ if !cfg!(any(feature = "cuda", feature = "wgpu")) => "GPU support is not built in".into(),
        None => "GPU support is built in".into(),
        Some(DeviceError::NoCudaToolkit(part)) => format!("GPU support is built in, but CUDA's {part} not found"),
        Some(_) => "GPU support is built in, but no GPU was found".into(),
    };
    Hardware { device: Device::flex(), description: format!("cpu, threads: {} ({gpu})", rayon::current_num_threads()) }
}

#[cfg(any(feature = "cuda", feature = "wgpu"))]
fn gpu(backend: &str, device: Device) -> Hardware {
    let name = device.identity().map(|identity| identity.name).unwrap_or_default();
    Hardware { device, description: format!("{backend}, {name}") }
}

#[cfg(feature = "cuda")]
fn cuda() -> Result<Hardware, DeviceError> {
    let device =
        Device::enumerate(burn::tensor::DeviceType::Cuda).into_iter().next().ok_or(DeviceError::NoCudaDevice)?;
    // Without these two, the first kernel would panic.
    // SAFETY: it only tries to open NVIDIA's library by name.
    if !unsafe { cudarc::nvrtc::sys::is_culib_present() } {
        return Err(DeviceError::NoCudaToolkit("libnvrtc was"));
    }
    if !cubecl::cuda::install::cuda_path().is_some_and(|path| path.join("include/cuda_runtime.h").exists()) {
        return Err(DeviceError::NoCudaToolkit("headers were"));
    }
    Ok(gpu("cuda", device))
}

#[cfg(not(feature = "cuda"))]
fn cuda() -> Result<Hardware, DeviceError> {
    Err(DeviceError::NotBuilt("cuda"))
}

#[cfg(feature = "wgpu")]
fn wgpu(allow_software: bool) -> Result<Hardware, DeviceError> {
    use burn::tensor::{DeviceKind, DeviceType};
    let present = Device::enumerate(DeviceType::Wgpu);
    let real = [DeviceKind::DiscreteGpu(0), DeviceKind::IntegratedGpu(0), DeviceKind::VirtualGpu(0)];
    let mut best_first = real.into_iter().chain(allow_software.then_some(DeviceKind::Cpu)).map(Device::wgpu);
    best_first.find(|device| present.contains(device)).map(|device| gpu("wgpu", device)).ok_or(DeviceError::NoAdapter)
}

#[cfg(not(feature = "wgpu"))]
fn wgpu(_allow_software: bool) -> Result<Hardware, DeviceError> {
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
