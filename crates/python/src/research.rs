//! Our metrics and data sets, for other methods.

use std::path::PathBuf;

use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use sfd_dataset::{Dataset, Noise, Split};
use sfd_model::normalised_rows;
use sfd_train::{Counts, Ranking};
use sfdnet::{Lgd, Variant};

use crate::work::{Bytes, bytes, invalid, json, run};

/// The figures as JSON, and the average precision.
#[pyfunction]
pub fn evaluate(py: Python, scores: PyBuffer<f32>, predicted: &[u8], truth: &[u8]) -> PyResult<(String, f64)> {
    let [predicted, truth] = [predicted, truth].map(|flags| Vec::from_iter(flags.iter().map(|&flag| flag != 0)));
    let scores = scores.to_vec(py)?;
    run(py, Some(1), move |_| {
        let average_precision = Ranking::of(&scores, &truth).average_precision();
        Ok((json(&Counts::of(predicted.into_iter().zip(truth)).figures()), average_precision))
    })
}

/// One split of a set, at one noise level.
#[pyclass(frozen)]
pub struct Clouds {
    dataset: Dataset,
    noise: Noise,
    lgd: Lgd,
    #[pyo3(get)]
    ids: Vec<String>,
}

#[pymethods]
impl Clouds {
    #[new]
    fn new(py: Python, path: PathBuf, split: String, noise: String, variant: String) -> PyResult<Self> {
        run(py, None, move |_| {
            let dataset = Dataset::open(&path, &Default::default()).map_err(invalid)?;
            let (noise, split) = (noise.parse().map_err(invalid)?, split.parse::<Split>().map_err(invalid)?);
            let lgd = Lgd::new(variant.parse::<Variant>().map_err(invalid)?);
            Ok(Self { ids: dataset.ids(noise, split).map_err(invalid)?, dataset, noise, lgd })
        })
    }

    /// Rows of `x y z w0 w1 w2` as SFD-Net gets them, and their labels.
    fn load<'py>(&self, py: Python<'py>, id: &str, threads: Option<usize>) -> PyResult<[Bytes<'py>; 2]> {
        let (sample, lgd) = (py.detach(|| self.dataset.load(self.noise, id)).map_err(invalid)?, self.lgd);
        let rows = run(py, threads, move |_| {
            Ok(normalised_rows(&sample.points, Some(&lgd.compute(&sample.points).map_err(invalid)?)))
        })?;
        Ok([bytes(py, &rows), bytes(py, &sample.sharp)])
    }
}
