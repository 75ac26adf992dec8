//! Counts of what a GPU is asked to do, which say how fast it can be without timing it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

use cubecl::dry_run::DryRun;
use cubecl::launched::LaunchedKernels;
use cubecl::logging::{LaunchObservation, LaunchObserver};
use cubecl::prelude::*;

/// What all threads asked of any GPU during an [`Audit`].
#[derive(Default)]
pub struct Report {
    /// The launches of each kernel by name, Burn's own included.
    pub launches: BTreeMap<&'static str, usize>,
    /// A hash of each variant of a kernel that they needed.
    pub distinct: HashSet<u128>,
    /// Bytes of tensors and indices sent to the device.
    pub uploaded: usize,
    /// The most rows that a thread of one of this crate's kernels looped over.
    pub longest_loop: usize,
    /// This crate's variants, with their kernels' names.
    pub(super) kernels: HashMap<KernelId, (&'static str, Box<dyn CubeKernel>)>,
}

impl Report {
    /// Of all kernels.
    pub fn total_launches(&self) -> usize {
        self.launches.values().sum()
    }

    /// This crate's variants as CubeCL writes them for a card from `sm_70` on, each with a name of its own.
    #[cfg(feature = "cuda")]
    pub fn cuda_sources(&self, architecture: u32) -> Vec<(String, String)> {
        use cubecl::Compiler;
        let mut options = cubecl::cuda::CudaCompilationOptions::default();
        let features = &mut options.cpp.supports_features;
        (features.fast_math, features.dp4a, features.grid_constants, features.fast_tanh) = (true, true, true, true);
        (features.clusters, features.elect_sync) = (architecture >= 90, architecture >= 90);
        let source = |(id, (name, kernel)): (&KernelId, &(_, Box<dyn CubeKernel>))| {
            let compiled = cubecl::cuda::CudaCompiler::default().compile(kernel.define(), &options);
            (format!("{name}-{:x}", id.stable_hash()), compiled.expect("a kernel has a CUDA form").to_string())
        };
        self.kernels.iter().map(source).collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (launches, kernels, megabytes) = (self.total_launches(), self.distinct.len(), self.uploaded as f64 / 1e6);
        write!(formatter, "{launches} launches of {kernels} kernels, {megabytes:.1} MB uploaded, ")?;
        write!(formatter, "and at most {} rows a thread", self.longest_loop)
    }
}

/// Counting in progress, for the whole process. Meanwhile kernels are compiled and not run, so results mean nothing.
pub struct Audit {
    kernels: LaunchedKernels,
    _guards: (LaunchObservation, DryRun),
}

impl Audit {
    /// Starts counting.
    pub fn start() -> Self {
        *report() = Some(Report::default());
        Self { kernels: LaunchedKernels::new(), _guards: (LaunchObservation::new(Arc::new(Counter)), DryRun::new()) }
    }

    /// Stops.
    pub fn finish(self) -> Report {
        Report { distinct: self.kernels.finish().into_iter().collect(), ..report().take().unwrap_or_default() }
    }
}

/// The report so far, if there is an audit.
pub(super) fn report() -> MutexGuard<'static, Option<Report>> {
    static OPEN: Mutex<Option<Report>> = Mutex::new(None);
    OPEN.lock().expect("nothing panics under the lock")
}

struct Counter;

impl LaunchObserver for Counter {
    fn launched(&self, kernel: &'static str) {
        if let Some(report) = report().as_mut() {
            *report.launches.entry(kernel).or_default() += 1;
        }
    }
}
