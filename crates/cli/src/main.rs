//! The `sfd` binary. The command is a library so that the Python package can have it too.

use std::process::ExitCode;

/// It keeps large buffers, where the system's allocator would fault each step's tensors in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    sfd_cli::main(std::env::args_os().collect()).into()
}
