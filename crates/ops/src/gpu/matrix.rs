//! Row-major matrices in a GPU's memory, and their place in Burn's tensors.

use burn::backend::{Cube, DispatchDevice};
use burn::prelude::*;
use burn::tensor::DType;
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::tensor::CubeTensor;
use bytemuck::Pod;
use cubecl::prelude::{BufferArg, Client};
use cubecl::server::Handle;

use super::audit;
use crate::autodiff;
use crate::resident::Resident;

pub fn tensor(values: Vec<f32>, width: usize, device: &Device) -> Tensor<2> {
    Gpu::of(device).matrix(&values, width).tensor()
}

pub fn largest_tensor(device: &Device) -> usize {
    // Kernels count bytes in 32 bits.
    (Gpu::of(device).client.properties().memory.max_page_size.min(u32::MAX.into()) / 4) as usize
}

/// A device, ready for work.
#[derive(Clone)]
pub struct Gpu {
    pub client: Client,
    device: cubecl::Device,
}

impl Gpu {
    fn of(device: &Device) -> Self {
        let DispatchDevice::Cube(device) = device.clone().without_autodiff().as_dispatch().clone() else {
            panic!("{device:?} is neither the CPU nor a GPU")
        };
        Self { client: device.client(), device }
    }

    /// Its values are whatever the memory held.
    pub fn empty(&self, rows: usize, width: usize) -> Matrix {
        Matrix { gpu: self.clone(), handle: self.client.empty(4 * rows * width), rows, width }
    }

    pub fn matrix(&self, values: &[f32], width: usize) -> Matrix {
        Matrix { gpu: self.clone(), handle: self.upload(values), rows: values.len() / width, width }
    }

    /// `values` as a kernel's argument, uploaded unless they have been.
    pub fn resident<T: Pod>(&self, values: &Resident<T>) -> BufferArg {
        argument(self.handle(values))
    }

    /// The same as a matrix.
    pub fn resident_rows<const N: usize>(&self, rows: &Resident<[f32; N]>) -> Matrix
    where
        [f32; N]: Pod,
    {
        Matrix { gpu: self.clone(), handle: self.handle(rows), rows: rows.len(), width: N }
    }

    fn handle<T: Pod>(&self, values: &Resident<T>) -> Handle {
        let first = values.uploaded.get_or_init(|| self.upload(values));
        if first.service == self.client.service_id() { first.clone() } else { self.upload(values) }
    }

    fn upload<T: Pod>(&self, values: &[T]) -> Handle {
        if let Some(report) = audit::report().as_mut() {
            report.uploaded += size_of_val(values);
        }
        self.client.create_from_slice(bytemuck::cast_slice(values))
    }
}

fn argument(handle: Handle) -> BufferArg {
    let words = handle.size_in_used() as usize / 4;
    // SAFETY: the length is the buffer's own, and kernels take only 32-bit values.
    unsafe { BufferArg::from_raw_parts(handle, words) }
}

/// Rows that lie end to end. Burn's own tensors on CUDA may have gaps between them.
#[derive(Clone)]
pub struct Matrix {
    pub gpu: Gpu,
    pub handle: Handle,
    pub rows: usize,
    pub width: usize,
}

impl Matrix {
    pub fn of(x: &Tensor<2>) -> Self {
        x.clone().without_autodiff().try_into_primitive::<Cube>().expect("the tensor is on a GPU").into()
    }

    pub fn count(&self) -> usize {
        self.rows * self.width
    }

    /// An unfilled matrix of the same shape.
    pub fn like(&self) -> Self {
        self.gpu.empty(self.rows, self.width)
    }

    pub fn arg(&self) -> BufferArg {
        argument(self.handle.clone())
    }

    pub fn tensor(self) -> Tensor<2> {
        Tensor::from_primitive::<Cube>(self.into())
    }

    /// This matrix as a function of `inputs`. `rule` gets its gradient, and which inputs want theirs.
    pub fn record<const N: usize>(
        self,
        inputs: [Tensor<2>; N],
        rule: impl FnOnce(Self, [bool; N]) -> [Option<Self>; N] + Send + 'static,
    ) -> Tensor<2> {
        let rule = |gradient: CubeTensor, wanted| rule(gradient.into(), wanted).map(|found| found.map(Self::into));
        autodiff::record::<Cube, N>(inputs, self.into(), Box::new(rule))
    }
}

impl From<CubeTensor> for Matrix {
    fn from(tensor: CubeTensor) -> Self {
        let CubeTensor { client, device, handle, meta, .. } = into_contiguous(tensor);
        Self { gpu: Gpu { client, device }, handle, rows: meta.shape()[0], width: meta.shape()[1] }
    }
}

impl From<Matrix> for CubeTensor {
    fn from(Matrix { gpu, handle, rows, width }: Matrix) -> Self {
        Self::new_contiguous(gpu.client, gpu.device, [rows, width].into(), handle, DType::F32)
    }
}
