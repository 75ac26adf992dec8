//! Finding an NVIDIA GPU.

use burn::prelude::*;
use burn::tensor::DeviceType;
use cubecl::config::cache::CacheConfig;
use cubecl::config::{CubeClRuntimeConfig, RuntimeConfig};

use super::DeviceError;

/// The first device, and its name.
pub fn find() -> Result<(Device, String), DeviceError> {
    cache_kernels();
    let device = Device::enumerate(DeviceType::Cuda).into_iter().next().ok_or(DeviceError::NoCudaDevice)?;
    // SAFETY: it only tries to open NVIDIA's library by name.
    if !unsafe { cudarc::nvrtc::sys::is_culib_present() } {
        return Err(DeviceError::NoCudaToolkit("libnvrtc was"));
    }
    if !cubecl::cuda::install::cuda_path().is_some_and(|path| path.join("include/cuda_runtime.h").exists()) {
        return Err(DeviceError::NoCudaToolkit("headers were"));
    }
    let name = device.identity().map(|identity| identity.name).unwrap_or_default();
    Ok((device, name))
}

/// Keeps NVRTC's output in the user's cache folder, unless the program has configured CubeCL itself.
/// For wgpu the drivers keep a cache of their own.
fn cache_kernels() {
    let mut config = CubeClRuntimeConfig::from_current_dir().override_from_env();
    config.compilation.cache = true;
    if matches!(config.environment.path, CacheConfig::Target) {
        config.environment.path = CacheConfig::Global;
    }
    CubeClRuntimeConfig::try_set(config);
}
