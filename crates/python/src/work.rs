//! Long work without the GIL, and the arrays and errors that cross over.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::channel;
use std::time::Duration;

use pyo3::buffer::PyBuffer;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use sfd_cloud::Point;

/// How soon Ctrl-C is noticed.
const PATIENCE: Duration = Duration::from_millis(50);

/// A progress callback, which ends the work if nobody waits for it any more.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// Does `work` on `threads`, or one a core, while this thread listens for signals.
///
/// Each call has a pool of its own, since a shared one would hang in a forked process, such as a data loader's.
pub fn run<T: Send + 'static>(
    py: Python,
    threads: Option<usize>,
    work: impl FnOnce(Progress) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    if threads.is_some_and(|threads| !(1..=1024).contains(&threads)) {
        return Err(invalid("threads must be from 1 to 1024"));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build();
    let pool = pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
    let (abandoned, (sender, mut receiver)) = (Arc::new(AtomicBool::new(false)), channel());
    let flag = abandoned.clone();
    pool.spawn(move || {
        let progress = |_, _| {
            if flag.load(Ordering::Relaxed) {
                resume_unwind(Box::new(()))
            }
        };
        drop(sender.send(catch_unwind(AssertUnwindSafe(|| work(&progress)))));
    });
    loop {
        let waiting = &mut receiver;
        match py.detach(move || waiting.recv_timeout(PATIENCE)) {
            Ok(outcome) => return outcome.unwrap_or_else(|panic| resume_unwind(panic)),
            Err(_) => py.check_signals().inspect_err(|_| abandoned.store(true, Ordering::Relaxed))?,
        }
    }
}

pub fn invalid(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// A copy of an `N × 3` array of float64.
pub struct Triples(pub Vec<Point>);

impl FromPyObject<'_, '_> for Triples {
    type Error = PyErr;

    fn extract(array: Borrowed<PyAny>) -> PyResult<Self> {
        bytemuck::try_cast_vec(PyBuffer::<f64>::get(&array)?.to_vec(array.py())?)
            .map(Self)
            .map_err(|(error, _)| invalid(error))
    }
}

pub type Bytes<'py> = Bound<'py, PyByteArray>;

pub fn bytes<'py, T: bytemuck::NoUninit>(py: Python<'py>, values: &[T]) -> Bytes<'py> {
    PyByteArray::new(py, bytemuck::cast_slice(values))
}

pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::json!(value).to_string()
}
