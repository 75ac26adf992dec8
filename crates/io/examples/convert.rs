//! Writes a file's rows and faces in another format, as they are read: `convert part.step part.ply`.

use std::path::PathBuf;
use std::process::ExitCode;

fn main() -> ExitCode {
    let [input, output] = [1, 2].map(|at| PathBuf::from(std::env::args_os().nth(at).unwrap_or_default()));
    let written = sfd_io::read(&input, &Default::default()).and_then(|document| sfd_io::write(&output, &document));
    written.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
