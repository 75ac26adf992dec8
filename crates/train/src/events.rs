//! TensorBoard's event files.

use std::path::Path;

use tensorboard_rs::summary_writer::SummaryWriter;

use crate::Result;
use crate::error::At;

pub(crate) struct Events(SummaryWriter);

impl Events {
    pub fn create(folder: &Path) -> Result<Self> {
        // The writer would panic where this fails.
        std::fs::create_dir_all(folder).at(folder)?;
        Ok(Self(SummaryWriter::new(folder)))
    }

    pub fn write(&mut self, step: usize, scalars: &[(&str, f64)]) {
        scalars.iter().for_each(|&(tag, value)| self.0.add_scalar(tag, value as f32, step));
        self.0.flush();
    }
}
