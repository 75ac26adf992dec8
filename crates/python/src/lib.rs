//! The native half of the Python package. Arrays come in through the buffer protocol, and go out as their bytes.

mod compare;
mod complete;
mod detector;
mod faces;
mod features;
mod files;
mod research;
mod solid;
mod tiles;
mod work;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::compare::Inspection;
    #[pymodule_export]
    use crate::complete::complete;
    #[pymodule_export]
    use crate::detector::{Model, lgd};
    #[pymodule_export]
    use crate::faces::{check_finishing, reconstruct};
    #[pymodule_export]
    use crate::features::{describe, harris, iss, locate, normals, recognise, register};
    #[pymodule_export]
    use crate::files::{Source, check_points, read, surface, write};
    #[pymodule_export]
    use crate::research::{Clouds, evaluate};
    #[pymodule_export]
    use crate::solid::Solid;
    #[pymodule_export]
    use crate::tiles::{Survey, clear_beside, inputs_in, outputs_for};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Deletes the files that interrupted calls are still writing.
    #[pyfunction]
    fn discard_unfinished() {
        drop(sfd_io::discard_unfinished());
    }

    /// Runs the `sfd` command, and returns its exit status.
    #[pyfunction]
    fn command(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| sfd_cli::main_with(arguments, Some(crate::complete::load_diffusion)))
    }
}
