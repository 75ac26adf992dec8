//! From a scan of one object to a closed solid, and its files.

use std::io::Write;
use std::ops::Deref;
use std::path::Path;

use sfd_export::{MeshFormat, solid_to_json, write_step};
use sfd_faces::{Outside, Settings};
use sfd_io::Document;

use crate::{Detection, Detector, Error, FaceOptions, Options, Scene, Unit, write_mesh_in};

/// A solid that knows its unit. All three coordinates are in that of the file's x and y.
#[derive(Clone, Debug, PartialEq)]
pub struct Solid {
    /// Its faces, edges and vertices, its mesh, and how far the scan lies from it.
    pub found: sfd_brep::Solid,
    /// The length of its unit: the file's own, or else a millimetre.
    pub metres: f64,
}

impl Scene {
    /// The solid that its points bound, which got this `detection`. A `unit` overrules the file's.
    pub fn solid(&self, detection: &Detection, options: &FaceOptions, unit: Option<Unit>) -> Result<Solid, Error> {
        let (outward, height_scale) = (self.outward(), self.system.height_scale());
        let outside =
            Outside { normals: Some(&outward), viewpoint: options.viewpoint.map(|[x, y, z]| [x, y, z * height_scale]) };
        let settings = Settings { tolerance: options.tolerance, kinds: options.kinds };
        let faces = detection.evidence(&self.points).segment(&outside, &settings)?;
        let metres = unit.map(Unit::metres).or(self.system.unit).unwrap_or(Unit::MILLIMETRE.metres());
        Ok(Solid { found: sfd_brep::solid(&self.points, Some(&outward), &faces)?, metres })
    }
}

impl Detector {
    /// Does what `sfd solid` does to a file. [`Scene`] has the steps, with their options.
    pub fn solid(&self, document: Document) -> Result<Solid, Error> {
        let scene = Scene::of(document)?;
        scene.solid(&scene.detect(self, &Options::default())?, &FaceOptions::default(), None)
    }
}

fn has_extension(path: &Path, names: &[&str]) -> bool {
    path.extension().is_some_and(|own| names.iter().any(|name| own.eq_ignore_ascii_case(name)))
}

impl Solid {
    /// Refuses a file whose extension names no format for a solid.
    pub fn check_output(path: &Path) -> Result<(), Error> {
        let is_known = has_extension(path, &["step", "stp", "json"]) || MeshFormat::of(path).is_some();
        if is_known { Ok(()) } else { Err(Error::SolidExtension(path.into())) }
    }

    /// Writes it as `.step`, as a mesh or as `.json`, whole or not at all.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        Self::check_output(path)?;
        if MeshFormat::of(path).is_some() {
            return write_mesh_in(path, &self.mesh.mesh(), self.metres);
        }
        let written = sfd_io::replace(path, |file| match has_extension(path, &["json"]) {
            true => writeln!(file, "{}", solid_to_json(self)),
            false => write_step(&self.model, 1e3 * self.metres, file),
        });
        written.map_err(|cause| Error::Write { path: path.into(), cause })
    }

    /// Warnings: of facets, and of a scan that lies far from it.
    pub fn notes(&self) -> Vec<String> {
        let facets = self.model.faces.iter().filter(|face| face.is_facet).count();
        let size = sfd_cloud::Bounds::of(&self.mesh.mesh().vertices).map_or(0.0, |bounds| bounds.diagonal());
        let faceted = (facets > 0).then(|| format!("{facets} of its faces are facets, where no surfaces would meet"));
        let far = (self.distances[1] > 0.02 * size).then(|| {
            format!(
                "a twentieth of the scan lies over {:.3} from the solid; --crop leaves out what is not the part",
                self.distances[1]
            )
        });
        faceted.into_iter().chain(far).collect()
    }
}

impl Deref for Solid {
    type Target = sfd_brep::Solid;

    fn deref(&self) -> &sfd_brep::Solid {
        &self.found
    }
}
