//! The `sfd` binary. The command is a library so that the Python package can have it too.

use std::process::ExitCode;

/// It keeps large buffers, where the system's allocator would fault each step's tensors in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Freed memory is kept this many milliseconds, since the next tile or step will want it again.
const KEPT_FOR: std::ffi::c_long = 20_000;

fn main() -> ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, KEPT_FOR);
    sfd_cli::main(std::env::args_os().collect()).into()
}
