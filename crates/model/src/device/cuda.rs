//! Finding an NVIDIA GPU.

use burn::prelude::*;
use burn::tensor::DeviceType;
use cudarc::nvrtc::sys as nvrtc;

use super::DeviceError;

/// The first device, and its name.
pub fn find() -> Result<(Device, String), DeviceError> {
    super::runtime::configure();
    let device = Device::enumerate(DeviceType::Cuda).into_iter().next().ok_or(DeviceError::NoCudaDevice)?;
    if nvrtc_version().is_none() {
        return Err(DeviceError::NoCudaToolkit("libnvrtc was"));
    }
    if !cubecl::cuda::install::cuda_path().is_some_and(|path| path.join("include/cuda_runtime.h").exists()) {
        return Err(DeviceError::NoCudaToolkit("headers were"));
    }
    let name = device.identity().map(|identity| identity.name).unwrap_or_default();
    Ok((device, name))
}

/// The major and minor version of NVIDIA's compiler, if its library is there.
pub fn nvrtc_version() -> Option<[i32; 2]> {
    let (mut major, mut minor) = (0, 0);
    // SAFETY: the first call only tries to open the library by name, and the second only writes the two numbers.
    let is_known = unsafe { nvrtc::is_culib_present() && nvrtc::nvrtcVersion(&mut major, &mut minor).result().is_ok() };
    is_known.then_some([major, minor])
}
