//! A GPU's failures, which Burn raises as panics, as errors.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use super::{DeviceError, GPU_SUPPORT};

/// How CubeCL, CUDA and wgpu say so, in small letters and without spaces or punctuation.
const OUT_OF_MEMORY: [&str; 5] =
    ["outofmemory", "outofdevicememory", "buffertoobig", "cantallocate", "pagesizesexhausted"];
/// The rest of a message is its backtrace.
const LONGEST_CAUSE: usize = 300;

/// The calls under way that will report any panic themselves, and those that will report a lack of memory.
/// These are not per thread, since a device panics on a thread of its own.
static CATCHING_ALL: AtomicUsize = AtomicUsize::new(0);
static CATCHING_MEMORY: AtomicUsize = AtomicUsize::new(0);
/// How often a lack of memory went unprinted. After one on a device's own thread, the caller sees only its effects.
static SHORTAGES: AtomicUsize = AtomicUsize::new(0);
/// The messages of the other panics that went unprinted, for the same reason.
static CAUSES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Does `work`. If a GPU runs out of memory meanwhile, the error carries the `advice`.
pub fn unless_out_of_memory<T>(advice: &'static str, work: impl FnOnce() -> T) -> Result<T, DeviceError> {
    let (before, outcome) = (SHORTAGES.load(SeqCst), catch(&CATCHING_MEMORY, work));
    if SHORTAGES.load(SeqCst) != before || outcome.as_ref().is_err_and(|payload| is_out_of_memory(&**payload)) {
        return Err(DeviceError::OutOfMemory(advice));
    }
    Ok(outcome.unwrap_or_else(|payload| panic::resume_unwind(payload)))
}

/// Does `work`. If it panics, or a device's own thread does meanwhile, the error carries the first cause.
pub fn unless_gpu_fails<T>(work: impl FnOnce() -> T) -> Result<T, DeviceError> {
    unless_it_panics(work).map_err(DeviceError::Failed)
}

pub(super) fn unless_it_panics<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    let (earlier, shortages) = (causes().len(), SHORTAGES.load(SeqCst));
    let outcome = catch(&CATCHING_ALL, work);
    // What follows from a lack of memory has been reported as that.
    let first = causes().get(earlier).filter(|_| SHORTAGES.load(SeqCst) == shortages).cloned();
    match (outcome, first) {
        // Unwinding without a message is how a caller abandons the work.
        (Err(payload), _) if payload.is::<()>() => panic::resume_unwind(payload),
        (_, Some(cause)) => Err(cause),
        (outcome, None) => outcome.map_err(|payload| one_line(&*payload)),
    }
}

fn causes() -> MutexGuard<'static, Vec<String>> {
    CAUSES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn one_line(payload: &(dyn Any + Send)) -> String {
    Vec::from_iter(message(payload).split_whitespace()).join(" ").chars().take(LONGEST_CAUSE).collect()
}

fn catch<T>(calls: &AtomicUsize, work: impl FnOnce() -> T) -> std::thread::Result<T> {
    static HOOK: Once = Once::new();
    if GPU_SUPPORT {
        HOOK.call_once(print_only_what_is_not_caught);
    }
    calls.fetch_add(1, SeqCst);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    calls.fetch_sub(1, SeqCst);
    outcome
}

fn print_only_what_is_not_caught() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if CATCHING_MEMORY.load(SeqCst) > 0 && is_out_of_memory(panic.payload()) {
            SHORTAGES.fetch_add(1, SeqCst);
        } else if CATCHING_ALL.load(SeqCst) > 0 {
            causes().push(one_line(panic.payload()));
        } else {
            print(panic);
        }
    }));
}

fn message(payload: &(dyn Any + Send)) -> &str {
    payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied()).unwrap_or_default()
}

fn is_out_of_memory(payload: &(dyn Any + Send)) -> bool {
    let letters = message(payload).to_lowercase().replace(|letter: char| !letter.is_alphabetic(), "");
    OUT_OF_MEMORY.iter().any(|words| letters.contains(words))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lack_of_memory_becomes_advice() {
        let failing = |cause: &str| unless_out_of_memory("lower `batch`", || panic!("while reading data: {cause}"));
        for cause in ["out of device memory allocating 4 bytes", "DriverError(CUDA_ERROR_OUT_OF_MEMORY)"] {
            assert_eq!(failing(cause).unwrap_err().to_string(), "the GPU ran out of memory; lower `batch`");
        }
        assert!(panic::catch_unwind(|| failing("index out of bounds")).is_err());
    }
}
