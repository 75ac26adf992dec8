//! A scan against its nominal: their units, and the files that show the result.

use std::io::Write;
use std::path::Path;

use sfd_cloud::{Mesh, Point, Wireframe};
use sfd_inspect::{Comparison, Nominal, Report, Settings};
use sfd_io::{Document, Format, ReadOptions};
use sfd_view::{Deviations, Feature, Page, Picture, Table};

use crate::{Error, Sampling, Unit};

/// What a scan should be.
pub struct Reference {
    nominal: Nominal,
    /// With its coordinate system and the reader's notes.
    pub document: Document,
}

impl Reference {
    /// A STEP file with its own faces, or any other file as [`Reference::new`] takes it.
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Self, Error> {
        if Format::of_zipped(path) != Some(Format::Step) {
            return Self::new(sfd_io::read(path, options)?);
        }
        let cad = sfd_io::read_cad(path)?;
        Ok(Self { document: cad.document(), nominal: Nominal::of_cad(cad)? })
    }

    /// A mesh or a cloud.
    pub fn new(document: Document) -> Result<Self, Error> {
        let points = document.points()?;
        let nominal = match document.mesh() {
            Some(mesh) => Nominal::of_mesh(&Mesh { vertices: points.into_owned(), ..mesh }),
            None => Nominal::of_cloud(&points, document.outward().as_deref()),
        };
        Ok(Self { nominal: nominal?, document })
    }
}

/// The settings of [`compare`].
#[derive(Clone, Copy, Debug, Default)]
pub struct CompareOptions {
    /// The tolerance is in the nominal's unit.
    pub settings: Settings,
    /// The scan's unit, in place of any that it states.
    pub unit: Option<Unit>,
}

/// What [`compare`] gives.
pub struct Inspection {
    /// The scan in the nominal's frame and unit, with the fields `deviation` and `nominal_face`.
    pub document: Document,
    /// Its `transform` takes the scan's file to the nominal's, and so scales if their units differ.
    pub comparison: Comparison,
    /// The nominal's triangles, if it has any.
    pub mesh: Option<Mesh>,
}

/// Lays a scan on its nominal, and measures every row. A nominal that states no unit has the scan's, or is in
/// millimetres if that is given in `options`.
pub fn compare(mut scan: Document, reference: &Reference, options: &CompareOptions) -> Result<Inspection, Error> {
    let (given, millimetre) = (options.unit.map(Unit::metres), Unit::MILLIMETRE.metres());
    let to = reference.document.coordinate_system().unit.or(given.and(Some(millimetre)));
    let scale = given.or(scan.coordinate_system().unit).zip(to).map_or(1.0, |(from, to)| from / to);

    // A coarse mesh that keeps its rows is judged by samples of its surface too.
    let samples = Sampling { count: None, seed: options.settings.seed }.rows_among(&mut scan)?;
    let points = Vec::from_iter(scan.points()?.iter().chain(&samples).map(|point| point.map(|value| value * scale)));
    let mut comparison = sfd_inspect::compare(&points, &reference.nominal, &options.settings)?;
    comparison.deviation.truncate(scan.cloud.len());
    comparison.face.truncate(scan.cloud.len());

    let matrix = &mut comparison.report.transform.0;
    let factors = [scale, scale, scale * scan.height_scale(), 1.0];
    matrix[..3].iter_mut().for_each(|row| *row = [0, 1, 2, 3].map(|column| row[column] * factors[column]));
    matrix[2] = matrix[2].map(|value| value / reference.document.height_scale());
    scan.move_to(&reference.document, matrix);
    scan.set_deviations(comparison.deviation.iter().map(|&value| value as f32).collect(), comparison.face.clone());
    Ok(Inspection { document: scan, comparison, mesh: reference.nominal.mesh().cloned() })
}

impl Inspection {
    /// Refuses, before any work is done, a file that [`Inspection::write`] cannot write or that is an input.
    pub fn check_output(input: &Path, output: &Path) -> Result<(), Error> {
        let is_cloud = !["html", "png", "json"].contains(&extension(output).as_str());
        Ok(if is_cloud { sfd_io::check_output(input, output) } else { sfd_io::check_destination(input, output) }?)
    }

    /// Writes a page, a picture, the report as JSON, or the scan, as the extension says. It returns notes on what the
    /// format has no place for.
    pub fn write(&self, path: &Path, view: Picture) -> Result<Vec<String>, Error> {
        match extension(path).as_str() {
            "json" => self.write_report(path)?,
            "html" => save(path, self.page(view)?.as_bytes())?,
            "png" => save(path, &view.render_deviations(&self.document.points()?, &self.deviations(&self.judged())))?,
            _ => {
                let notes = sfd_io::check_fits(path, &self.document)?;
                return Ok(sfd_io::write(path, &self.document).map(|()| notes)?);
            }
        }
        Ok(Vec::new())
    }

    /// Writes the report as CSV if the name ends so, and else as JSON.
    pub fn write_report(&self, path: &Path) -> Result<(), Error> {
        let report = &self.comparison.report;
        let json = || serde_json::to_string_pretty(report).expect("a report has only plain values");
        save(path, if extension(path) == "csv" { report.csv() } else { json() }.as_bytes())
    }

    /// The deviations of the rows that are on a face, and NaN for the rest.
    fn judged(&self) -> Vec<f32> {
        let rows = self.comparison.deviation.iter().zip(&self.comparison.face);
        rows.map(|(&deviation, &face)| if face < 0 { f32::NAN } else { deviation as f32 }).collect()
    }

    fn deviations<'a>(&self, values: &'a [f32]) -> Deviations<'a> {
        Deviations { values, tolerance: self.comparison.report.tolerance }
    }

    fn page(&self, view: Picture) -> Result<String, Error> {
        let Comparison { face, report, .. } = &self.comparison;
        let (points, judged): (&[Point], _) = (&self.document.points()?, self.judged());
        let wireframe = Wireframe::default();
        let page = Page {
            name: &self.document.path().file_name().unwrap_or("scan".as_ref()).to_string_lossy(),
            points,
            height_scale: self.document.height_scale(),
            faces: Some(face),
            features: &self.features(),
            deviations: Some(self.deviations(&judged)),
            report: &report.tables().map(|table| Table { header: table.header, rows: table.rows }),
            warnings: &report.warnings,
            mesh: self.mesh.as_ref(),
            view,
            ..Page::new(&wireframe)
        };
        Ok(page.html().0)
    }

    /// The nominal's faces as they were measured.
    fn features(&self) -> Vec<Feature> {
        let Comparison { surfaces, report: Report { faces, bores, .. }, .. } = &self.comparison;
        let mut features = Vec::from_iter(faces.iter().zip(surfaces).map(|(face, &surface)| {
            let figures =
                [("offset", face.offset), ("form error", face.form_error), ("min", face.min), ("max", face.max)];
            Feature { kind: face.kind, surface, sizes: known(&figures), same_as: None }
        }));
        for bore in bores {
            for &face in &bore.faces {
                let Feature { kind, sizes, same_as, .. } = &mut features[face];
                sizes.splice(..0, known(&[("nominal diameter", Some(bore.nominal_diameter)), ("shift", bore.shift)]));
                (*kind, *same_as) = ("bore", Some(bore.faces[0]));
            }
        }
        features
    }
}

fn known(figures: &[(&'static str, Option<f64>)]) -> Vec<(&'static str, f64)> {
    figures.iter().filter_map(|&(name, value)| Some((name, value?))).collect()
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn save(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    sfd_io::replace(path, |file| file.write_all(bytes)).map_err(|cause| Error::Write { path: path.into(), cause })
}
