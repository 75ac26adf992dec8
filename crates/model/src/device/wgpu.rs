//! Finding a GPU through Vulkan, Metal or DirectX 12.

use burn::prelude::*;
use burn::tensor::{DeviceKind, DeviceType};

use super::DeviceError;

/// The best adapter, and its name.
pub fn find(allow_software: bool) -> Result<(Device, String), DeviceError> {
    super::runtime::configure();
    let present = Device::enumerate(DeviceType::Wgpu);
    let real = [DeviceKind::DiscreteGpu(0), DeviceKind::IntegratedGpu(0), DeviceKind::VirtualGpu(0)];
    let mut best_first = real.into_iter().chain(allow_software.then_some(DeviceKind::Cpu)).map(Device::wgpu);
    let device = best_first.find(|device| present.contains(device)).ok_or(DeviceError::NoAdapter)?;
    let name = device.identity().map(|identity| identity.name).unwrap_or_default();
    Ok((device, name))
}
