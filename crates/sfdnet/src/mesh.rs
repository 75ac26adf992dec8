//! The one rule for meshes, whatever their format.
//!
//! A scanned mesh holds no more detail than its triangles, so its vertices are the cloud. A CAD export's long triangles
//! are exact, so it is [coarse](Mesh::is_coarse), and stands for samples of its surface. A scan that was reduced
//! until its faces are bare keeps its vertices, and gains samples between them.

use sfd_cloud::{Mesh, Point};
use sfd_io::Document;

use crate::{Detection, Detector, Error, Options};

/// How a mesh becomes points.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sampling {
    /// So many samples stand for any mesh. By default only a coarse one is sampled, as densely as it needs.
    pub count: Option<usize>,
    /// Decides where the samples fall.
    pub seed: u64,
}

/// Whether a document is a mesh whose vertices are no cloud.
pub fn is_coarse(document: &Document) -> bool {
    document.mesh().is_some_and(|mesh| mesh.welded().is_coarse())
}

impl Sampling {
    /// Makes a mesh the cloud that stands for it, and leaves anything else alone.
    pub fn make_cloud(&self, document: &mut Document) -> Result<(), Error> {
        if let Some(mesh) = self.make_rows(document)? {
            *document = self.sample(document, &mesh)?;
        }
        Ok(())
    }

    /// The same, but a coarse mesh that is a scan, or a table of rows as in PLY, keeps its rows. Its surface is then
    /// returned, so that they can be scored among its samples.
    pub fn make_rows(&self, document: &mut Document) -> Result<Option<Mesh>, Error> {
        let is_table = !document.format.is_mesh();
        if !is_table {
            document.weld();
        }
        let Some(mesh) = document.mesh() else { return Ok(None) };
        let is_coarse = if is_table { mesh.welded().is_coarse() } else { mesh.is_coarse() || !mesh.area().is_normal() };
        if is_coarse && (is_table || (self.count.is_none() && mesh.is_scanned())) {
            return Ok(Some(mesh));
        }
        if is_coarse || self.count.is_some() {
            *document = self.sample(document, &mesh)?;
        }
        Ok(None)
    }

    /// Samples of a document's `mesh`, coarse or not.
    pub fn sample(&self, document: &Document, mesh: &Mesh) -> Result<Document, Error> {
        let samples = mesh.surface(self.count, self.seed).ok_or(Error::NoArea)?;
        let mut sampled = document.with_samples(mesh, &samples);
        if self.count.is_none() && samples.len() == Mesh::MOST_SAMPLES {
            sampled.notes.push(format!("the mesh is too thin for {} samples; --points gives more", samples.len()));
        }
        Ok(sampled)
    }

    /// [Makes the rows](Self::make_rows) that are labelled, and gives any samples to score them among.
    pub fn rows_among(&self, document: &mut Document) -> Result<Vec<Point>, Error> {
        let Some(mesh) = self.make_rows(document)? else { return Ok(Vec::new()) };
        let samples = self.sample(document, &mesh)?;
        document.notes.clone_from(&samples.notes);
        Ok(samples.points()?.into_owned())
    }
}

impl Detector {
    /// Does what `sfd detect` does to a file: a mesh becomes [rows](Sampling::make_rows), and each row gets the
    /// [fields](Detection::add_to) of its label. The offsets are in the file's units.
    pub fn label(&self, document: &mut Document, options: &Options) -> Result<Detection, Error> {
        let samples = Sampling { count: None, seed: options.seed }.rows_among(document)?;
        let mut detection = self.detect_in(document, &samples, options)?;
        detection.add_to(&mut document.cloud);
        let scale = document.height_scale() as f32;
        detection.offset.iter_mut().flatten().for_each(|offset| offset[2] /= scale);
        Ok(detection)
    }

    /// Labels a file's rows, among the `samples` of its surface if it is a coarse mesh.
    pub fn detect_in(&self, document: &Document, samples: &[Point], options: &Options) -> Result<Detection, Error> {
        // A tile may hold nothing of the chosen classes. The reader has said so.
        if document.unused() == document.cloud.len() {
            return Ok(Detection::default().resized(document.cloud.len()));
        }
        self.detect_among(&document.points()?, samples, &Options { fields: &document.cloud.fields, ..*options })
    }

    /// Labels `vertices` as points among the `samples` of their [surface](sfd_cloud::Mesh::surface).
    pub fn detect_among(&self, vertices: &[Point], samples: &[Point], options: &Options) -> Result<Detection, Error> {
        if samples.is_empty() {
            return self.detect_with(vertices, options);
        }
        Ok(self.detect_with(&[vertices, samples].concat(), options)?.resized(vertices.len()))
    }
}

impl Detection {
    /// Cut down to so many rows, or filled up with unscored ones.
    pub fn resized(mut self, rows: usize) -> Self {
        self.score.resize(rows, 0.0);
        self.sharp.resize(rows, false);
        self.boundary.resize(rows, false);
        self.offset.iter_mut().for_each(|offset| offset.resize(rows, [0.0; 3]));
        self.spacing.iter_mut().for_each(|spacing| spacing.resize(rows, 0.0));
        self
    }
}
