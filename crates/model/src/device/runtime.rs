//! CubeCL's settings, which it takes once, before any device is opened.

use std::path::{Path, PathBuf};

/// Gives all threads one stream, and has CUDA's kernels cached, unless the program has configured CubeCL itself.
#[cfg(any(feature = "cuda", feature = "wgpu"))]
pub fn configure() {
    use cubecl::config::cache::CacheConfig;
    use cubecl::config::streaming::StreamPolicy;
    use cubecl::config::{CubeClRuntimeConfig, RuntimeConfig};

    let mut config = CubeClRuntimeConfig::from_current_dir().override_from_env();
    // Else each thread gets a stream with a memory pool of its own, and each call from Python has new threads.
    config.streaming.policy = StreamPolicy::Single;
    // For wgpu the drivers keep a cache of their own.
    if let Some(version) = nvrtc_version() {
        let is_chosen = !matches!(config.environment.path, CacheConfig::Target);
        let root = if is_chosen { config.environment.path.root() } else { CacheConfig::Global.root() };
        (config.compilation.cache, config.environment.path) =
            (true, CacheConfig::Directory(kernel_folder(&root, version)));
    }
    CubeClRuntimeConfig::try_set(config);
}

#[cfg(feature = "cuda")]
use super::cuda::nvrtc_version;

#[cfg(all(feature = "wgpu", not(feature = "cuda")))]
fn nvrtc_version() -> Option<[i32; 2]> {
    None
}

/// CubeCL's key for a kernel lacks the compiler's version. So the PTX of a toolkit that was too new for the driver would
/// be served, and fail, even after the toolkit was changed.
fn kernel_folder(root: &Path, [major, minor]: [i32; 2]) -> PathBuf {
    root.join(format!("nvrtc-{major}.{minor}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_version_of_the_compiler_has_a_cache_of_its_own() {
        let folders = [[13, 0], [13, 2], [1, 30]].map(|version| kernel_folder("cache".as_ref(), version));
        assert_eq!(folders, ["nvrtc-13.0", "nvrtc-13.2", "nvrtc-1.30"].map(|name| Path::new("cache").join(name)));
    }
}
