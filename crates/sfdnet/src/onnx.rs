//! What an exported ONNX graph is fed.

use std::io::{self, Seek, Write};

use ndarray::ArrayView;
use ndarray_npy::WriteNpyExt;
use sfd_cloud::Point;
use sfd_local::SOURCES;
use sfd_local::graph::Graph;
use sfd_model::{Correction, Data, Family, Named, graph_inputs};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::chunks::Shuffled;
use crate::{Detector, Error, Options, local};

/// SFD-Local's graph is in one piece here, and takes about 3 kB a point.
const MOST_LINKED: usize = 1_000_000;

/// A cloud as the arrays that a model's ONNX graph takes, by name.
pub struct OnnxInputs(pub Vec<Named>);

impl Detector {
    /// The inputs with which the exported graph gives the scores of [`detect_with`](Self::detect_with).
    /// For a network of chunks there is also `rows`, which says whose each score is.
    pub fn onnx_inputs(&self, points: &[Point], options: &Options) -> Result<OnnxInputs, Error> {
        self.check(options)?;
        let Family::Chunks(chunking) = self.spec().model.family() else {
            if points.len() > MOST_LINKED {
                return Err(Error::TooLargeForOnnx { found: points.len(), limit: MOST_LINKED });
            }
            return self.graph_inputs(points, options).map(OnnxInputs);
        };
        let (size, inputs) = (chunking.size, chunking.inputs);
        let shuffled = Shuffled::new(&self.spec().model, size, points, options)?;
        let ((chunks, fields), rows) = (shuffled.chunks(0..shuffled.rows.len(), size), shuffled.rows);
        let mut features = inputs.features(&chunks);
        inputs.fill(&mut features, &fields);
        // Only a point's first place in a chunk counts, so the padding belongs to no row.
        let rows = rows.into_iter().map(|row| row as i64).chain(std::iter::repeat(-1)).take(chunks.len() * size);
        Ok(OnnxInputs(vec![
            Named {
                name: "points".into(),
                shape: vec![chunks.len(), size, inputs.channels()],
                data: Data::Floats(features),
            },
            Named { name: "rows".into(), shape: vec![chunks.len(), size], data: Data::Indices(rows.collect()) },
        ]))
    }

    /// All tiles' graphs side by side.
    fn graph_inputs(&self, points: &[Point], options: &Options) -> Result<Vec<Named>, Error> {
        let (plan, rows) = (local::plan(self.placement.model.model(), points, options)?, points.len());
        // The first graph is no row's source. It is there since ONNX cannot gather from nothing.
        let (mut graphs, mut sources) = (vec![plan.pyramid.patch(0, 0, 1)], vec![[(0, 0.0); SOURCES]; rows]);
        let mut corrections = vec![Correction::NONE];
        for tile in plan.tiles(rows, local::tile_size(self.placement.model.model())) {
            let (tile, first) =
                (plan.graph(&tile, rows), graphs.iter().map(|graph| graph.rows.len() as u32).sum::<u32>());
            for (&row, own) in tile.rows.iter().zip(tile.sources) {
                sources[row as usize] = own.map(|(node, weight)| (first + node, weight));
            }
            corrections.extend(tile.conditions.iter().map(|&conditions| Correction::new(self.spec(), conditions)));
            graphs.push(tile.graph);
        }
        plan.repeats().take_while(|&(row, _)| row < rows).for_each(|(row, first)| sources[row] = sources[first]);
        Ok(graph_inputs(&Graph::concat(&graphs), &corrections, &sources))
    }
}

impl OnnxInputs {
    /// Writes NumPy's `.npz`.
    pub fn write_npz(&self, out: impl Write + Seek) -> io::Result<()> {
        let mut archive = ZipWriter::new(out);
        let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored).large_file(true);
        for Named { name, shape, data } in &self.0 {
            archive.start_file(format!("{name}.npy"), stored)?;
            let written = match data {
                Data::Floats(values) => {
                    ArrayView::from_shape(&shape[..], values).map(|array| array.write_npy(&mut archive))
                }
                Data::Indices(values) => {
                    ArrayView::from_shape(&shape[..], values).map(|array| array.write_npy(&mut archive))
                }
            };
            written.expect("an array has its shape").map_err(io::Error::other)?;
        }
        Ok(archive.finish().map(drop)?)
    }
}
