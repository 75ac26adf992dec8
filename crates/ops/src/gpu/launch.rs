//! Launching a kernel.

use cubecl::prelude::*;

/// The threads of a cube, unless a kernel has a reason for another number.
pub const THREADS: usize = 256;

/// How a launch's work is divided.
#[derive(Clone, Copy)]
pub struct Grid {
    pub cubes: usize,
    pub threads: usize,
    /// The most rows that one thread loops over.
    pub longest_loop: usize,
}

impl Grid {
    /// A thread for each of `count` values.
    pub fn each(count: usize) -> Self {
        Self::of(count.div_ceil(THREADS), 1)
    }

    pub fn of(cubes: usize, longest_loop: usize) -> Self {
        Self { cubes, threads: THREADS, longest_loop }
    }

    /// An axis holds at most 65,535 cubes, so a kernel may get a few more than it asked for.
    pub fn count(self) -> CubeCount {
        let rows = self.cubes.div_ceil(65_535).max(1);
        CubeCount::Static(self.cubes.div_ceil(rows) as u32, rows as u32, 1)
    }

    pub fn dim(self) -> CubeDim {
        CubeDim::new_1d(self.threads as u32)
    }
}

/// `launch!(gpu, grid, kernel(arguments))`. In an audit the arguments are evaluated twice.
macro_rules! launch {
    ($gpu:expr, $grid:expr, $kernel:ident($($argument:expr),* $(,)?)) => {{
        let (client, grid) = (&$gpu.client, $grid);
        $kernel::launch(client, grid.count(), grid.dim(), $($argument),*);
        if super::audit::report().is_some() {
            let (device, target) = (client.properties_shared(), client.target_properties_shared());
            let kernel = $kernel::create_dummy_kernel(device, target, grid.count(), grid.dim(), $($argument),*);
            if let Some(report) = super::audit::report().as_mut() {
                report.longest_loop = report.longest_loop.max(grid.longest_loop);
                report.kernels.insert(kernel.id(), (stringify!($kernel), Box::new(kernel)));
            }
        }
    }};
}
pub(super) use launch;
