//! Finding a model by name or path.

use std::path::Path;

use sfd_model::{Checkpoint, Device, Model};

use crate::Error;

/// The model for anyone's scan.
pub const DEFAULT_MODEL: &str = "scan";

/// The checkpoint in a run folder that did best on the validation clouds.
pub const BEST: &str = "best.safetensors";

const BUILT_IN: [(&str, &[u8]); 2] = [
    ("scan", include_bytes!("../../../checkpoints/scan.safetensors")),
    ("abc", include_bytes!("../../../checkpoints/abc.safetensors")),
];

/// Whether `model` names a built-in one that learned from the ABC part of this `id`, which starts with ABC's 8 digits.
pub fn was_trained_on(model: &Path, id: &str) -> bool {
    let lists = include_str!("../../../checkpoints/abc-ids.txt");
    let training =
        lists.lines().skip_while(|line| line.trim() != "# train").skip(1).take_while(|line| !line.starts_with('#'));
    let number = id.split(|letter: char| !letter.is_ascii_digit()).next();
    BUILT_IN.iter().any(|(name, _)| model.as_os_str() == *name)
        && training.flat_map(str::split_whitespace).any(|part| Some(part) == number)
}

/// Loads a built-in model by name, a run folder's best checkpoint, a `.safetensors` file or the authors' `.pth`.
pub fn load_model(name: &Path, device: &Device) -> Result<Model, Error> {
    let path = if name.is_dir() { name.join(BEST) } else { name.to_owned() };
    let checkpoint = match BUILT_IN.iter().find(|(built_in, _)| name.as_os_str() == *built_in) {
        Some((_, bytes)) => Checkpoint::from_bytes(bytes),
        None if path.exists() => Checkpoint::read(&path),
        None if name.is_dir() => return Err(Error::NoCheckpoint(name.to_owned())),
        None => return Err(Error::NoModel { path, built_in: BUILT_IN.map(|(name, _)| name).join(", ") }),
    };
    checkpoint.and_then(|checkpoint| checkpoint.model(device)).map_err(|cause| Error::Checkpoint { path, cause })
}
