//! A cloud file with labels of its own.

use std::path::Path;

use sfd_cloud::{Cloud, Field};
use sfd_io::ReadOptions;

use crate::error::At;
use crate::{Result, Sample, store};

/// Reads a file with a `label` field, or with 0s and 1s in its last column. Rows that are not finite are dropped.
pub fn read_labelled(path: &Path, options: &ReadOptions) -> Result<Sample> {
    Ok(read_with_fields(path, options)?.0)
}

/// The same, and the file's fields for the rows that are kept.
pub(crate) fn read_with_fields(path: &Path, options: &ReadOptions) -> Result<(Sample, Vec<Field>)> {
    let document = sfd_io::read(path, options)?;
    let points = document.points().at(path)?.into_owned();
    let (sharp, descriptor) = (document.labels()?, document.named_descriptor(options));
    let sample = Sample { id: store::stem(path), points, sharp, descriptor, ..Sample::default() };
    let Cloud { fields, .. } = document.cloud.select(&store::finite_rows(&sample));
    Ok((store::finite(sample, path)?, fields))
}
