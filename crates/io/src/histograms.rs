//! A histogram for each row, as NumPy and PCL take them.

use std::io::Write;
use std::path::Path;

use py_literal::Value;

use crate::{Document, Error, Format, check_output, npy, replace, write};

/// [`check_output`], for [`write_histograms`].
pub fn check_histogram_output(input: &Path, output: &Path) -> Result<(), Error> {
    match Format::of(output) {
        Some(Format::Npy | Format::Pcd) => check_output(input, output),
        _ => Err(Error::new(output, "histograms are written to .npy or .pcd")),
    }
}

/// To NPY, writes the histograms alone as rows of 32-bit floats. To PCD, writes the document with one more field, of
/// this `name` and `N` values a row.
///
/// # Panics
/// For PCD, if there is not one histogram a row.
pub fn write_histograms<const N: usize>(
    path: &Path,
    mut document: Document,
    name: &str,
    histograms: &[[f32; N]],
) -> Result<(), Error> {
    if Format::of(path) == Some(Format::Npy) {
        let written = replace(path, |out| {
            npy::write_header(out, Value::String("<f4".into()), vec![histograms.len(), N])?;
            histograms.iter().try_for_each(|bins| out.write_all(bins.map(f32::to_le_bytes).as_flattened()))
        });
        return written.map_err(|error| Error::new(path, format!("cannot write it: {error}")));
    }
    for bin in 0..N {
        let values: Vec<f32> = histograms.iter().map(|bins| bins[bin]).collect();
        document.cloud.set_field(&format!("{name}_{bin}"), values.into());
    }
    document.pcd.arrays.push((name.into(), N));
    write(path, &document)
}
