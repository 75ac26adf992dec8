//! A cloud, with all that its file said about it.

use std::path::{Path, PathBuf};

use sfd_cloud::{Cloud, CoordinateSystem, Field, Mesh, Point};

use crate::faces::{self, Element, List};
use crate::names::DESCRIPTOR;
use crate::{Choice, Error, Format, ReadOptions, colour, labels, las, pcd, ply};

/// The contents of a file.
#[derive(Clone, Debug, Default)]
pub struct Document {
    /// Every row, in the file's units. Compute with [`Document::points`], and drop rows with [`Document::retain`], which
    /// keeps faces and grids right.
    pub cloud: Cloud,
    /// The format that it was read from.
    pub format: Format,
    /// Warnings for the user, one line each, without the file's name.
    pub notes: Vec<String>,
    /// The file that it was read from, for messages.
    pub(crate) path: PathBuf,
    /// The file did not name its columns, so whatever reads it next goes by their order.
    pub(crate) headerless: bool,
    /// Whether x and y are longitude and latitude, once that is settled.
    pub(crate) degrees: Option<bool>,
    pub(crate) system: CoordinateSystem,
    pub(crate) choice: Choice,
    /// No field decides which rows are used.
    pub(crate) uses_every_row: bool,
    /// Attributes with several values a row.
    pub(crate) lists: Vec<List>,
    /// Faces, and a PLY file's other elements.
    pub(crate) elements: Vec<Element>,
    /// For samples of a mesh, the outward normal of each one's triangle. They are no field, and are not written.
    pub(crate) sample_normals: Option<Vec<Point>>,
    /// Where the scanner stood for each scan, as far as the file says.
    pub(crate) scanners: Vec<Option<Point>>,
    pub(crate) ply: ply::Source,
    pub(crate) pcd: pcd::Source,
    pub(crate) las: Option<las::Source>,
}

impl Document {
    /// A document that came from no file.
    pub fn new(cloud: Cloud) -> Self {
        Self { cloud, ..Self::default() }
    }

    /// The file that it was read from, or an empty path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The faces as triangles over all the rows, if there are faces.
    pub fn mesh(&self) -> Option<Mesh> {
        let triangles = faces::triangulate(faces::corners(&self.elements)?, &self.cloud.points);
        (!triangles.is_empty()).then(|| Mesh { vertices: self.cloud.points.clone(), triangles })
    }

    /// The number of faces, before they are cut into triangles.
    pub fn face_count(&self) -> usize {
        faces::corners(&self.elements).map_or(0, List::len)
    }

    /// Keeps the marked rows, and the faces that lose no corner.
    ///
    /// # Panics
    /// If there is not one mark a row.
    pub fn retain(&mut self, keep: &[bool]) {
        assert_eq!(keep.len(), self.cloud.len(), "one mark a row");
        let rows: Vec<usize> = (0..keep.len()).filter(|&row| keep[row]).collect();
        if rows.len() == keep.len() {
            return;
        }
        self.cloud = self.cloud.select(&rows);
        self.sample_normals.iter_mut().for_each(|normals| *normals = rows.iter().map(|&row| normals[row]).collect());
        self.lists = self.lists.iter().map(|list| list.select(&rows)).collect();
        self.elements = self.elements.iter().filter_map(|element| element.over(&rows)).collect();
    }

    /// Keeps only the first of the faces' vertices at each place, with its attributes.
    pub fn weld(&mut self) {
        let Some(first) = self.mesh().map(|mesh| mesh.first_at_each_place()) else { return };
        faces::renumber(&mut self.elements, &first);
        self.retain(&Vec::from_iter(first.iter().zip(0..).map(|(&first, row)| first == row)));
    }

    /// The same file's header around another cloud. Faces and lists stay only if it has the `same_rows`, in order.
    pub fn with_cloud(&self, cloud: Cloud, same_rows: bool) -> Self {
        let sample_normals = self.sample_normals.clone().filter(|_| cloud.points == self.cloud.points);
        let kept = Self { cloud, headerless: false, sample_normals, ..self.clone() };
        if same_rows { kept } else { Self { lists: Vec::new(), elements: Vec::new(), ..kept } }
    }

    /// A document of `samples` on the triangles of this one's `mesh`, in its system. The vertices that no triangle uses
    /// are points of their own, and follow them.
    pub fn with_samples(&self, mesh: &Mesh, samples: &[(Point, usize)]) -> Self {
        let outward = mesh.outward();
        let loose = mesh.vertices.iter().zip(mesh.used_vertices()).filter(|&(_, used)| !used);
        let rows = samples.iter().map(|&(point, triangle)| (point, outward[triangle]));
        let (points, normals) = rows.chain(loose.map(|(&point, _)| (point, [0.0; 3]))).unzip();
        Self {
            notes: self.notes.clone(),
            path: self.path.clone(),
            degrees: self.degrees,
            system: self.system.clone(),
            sample_normals: Some(normals),
            ..Self::new(Cloud::new(points))
        }
    }

    /// Whether its rows are [samples](Self::with_samples) of a mesh.
    pub fn is_sampled(&self) -> bool {
        self.sample_normals.is_some()
    }

    /// Sets the field `face`: the number of the surface's face that each row lies on, or -1.
    ///
    /// # Panics
    /// If there is not one label a row.
    pub fn set_faces(&mut self, labels: Vec<i32>) {
        self.cloud.set_field("face", labels.into());
        self.headerless = false;
    }

    /// Sets the fields `deviation` and `nominal_face`, which is -1 for a row that belongs to no face.
    ///
    /// # Panics
    /// If there is not one of each a row.
    pub fn set_deviations(&mut self, deviations: Vec<f32>, faces: Vec<i32>) {
        self.cloud.set_field("deviation", deviations.into());
        self.cloud.set_field("nominal_face", faces.into());
        self.headerless = false;
    }

    /// Replaces the colours: grey at a score of 0, through yellow, to red at 1.
    ///
    /// # Panics
    /// If there is not one score a row.
    pub fn colour_by(&mut self, scores: &[f32]) {
        colour::paint(&mut self.cloud, scores);
        self.headerless = false;
    }

    /// Which rows are sharp: the field `label`, or else a last unnamed column of 0s and 1s.
    pub fn labels(&self) -> Result<Vec<bool>, Error> {
        labels::find(&self.cloud).map_err(|cause| Error::new(&self.path, cause))
    }

    /// The fields `w0`, `w1` and `w2`, if `options` named them. A file's own header does not say which variant they are.
    pub fn named_descriptor(&self, options: &ReadOptions) -> Option<Vec<[f32; 3]>> {
        let named = |name: &str| options.columns.iter().flatten().any(|column| column.eq_ignore_ascii_case(name));
        let [a, b, c] = DESCRIPTOR.map(|name| self.cloud.field(name).filter(|_| named(name)));
        let columns = [a?, b?, c?];
        Some((0..self.cloud.len()).map(|row| columns.map(|values| values.get(row) as f32)).collect())
    }

    /// Puts the fields `w0`, `w1` and `w2` first after the coordinates, in place of any earlier ones.
    ///
    /// # Panics
    /// If there is not one descriptor a row.
    pub fn add_descriptor(&mut self, descriptor: &[[f32; 3]]) {
        assert_eq!(descriptor.len(), self.cloud.len(), "one descriptor a row");
        let new = [0, 1, 2].map(|i| Field::new(DESCRIPTOR[i], descriptor.iter().map(|w| w[i]).collect::<Vec<_>>()));
        let fields = &mut self.cloud.fields;
        // A headerless output cannot name its descriptor, but columns that hold these very values are no guess.
        let repeats = |(old, new): (&Field, &Field)| {
            let same = |(a, b): (f64, f64)| a as f32 == b as f32 || (a.is_nan() && b.is_nan());
            old.name.is_empty() && old.values.numbers().zip(new.values.numbers()).all(same)
        };
        if fields.len() >= 3 && fields.iter().zip(&new).all(repeats) {
            fields.drain(..3);
        }
        fields.retain(|field| !DESCRIPTOR.contains(&field.name.as_str()));
        fields.splice(..0, new);
    }
}
