//! Faces and curves that know their coordinate system, and their files.

use std::ops::{Deref, DerefMut};
use std::path::Path;

use sfd_cloud::CoordinateSystem;
use sfd_curves::Reconstruction;
use sfd_export::{Content, Drawing, Format};

use crate::Error;

/// All that was found in a [`Scene`](crate::Scene), in its files' own coordinates.
#[derive(Clone, Debug, PartialEq)]
pub struct Shapes {
    /// The faces and curves.
    pub found: Reconstruction,
    /// The files'.
    pub system: CoordinateSystem,
}

impl Shapes {
    /// Its curves or its faces, to be written.
    pub fn drawing(&self, content: Content) -> Drawing<'_> {
        Drawing { found: &self.found, content, system: &self.system }
    }

    /// Writes its curves or its faces in the format of the extension, whole or not at all. Returns warnings.
    pub fn write(&self, path: &Path, content: Content) -> Result<Vec<String>, Error> {
        let (drawing, format) = (self.drawing(content), Format::for_content(path, content)?);
        let failure = |path: &Path, cause| Error::Write { path: path.into(), cause };
        sfd_io::replace(path, |file| drawing.write(format, file)).map_err(|cause| failure(path, cause))?;
        let mut notes = Vec::from_iter(drawing.note(format).map(String::from));
        // A file of points from an earlier run must not pass for this one's.
        let beside = path.with_extension("points.fgb");
        if format == Format::FlatGeobuf && (drawing.has_points() || beside.exists()) {
            sfd_io::replace(&beside, |file| drawing.write_points(file)).map_err(|cause| failure(&beside, cause))?;
            notes.push(format!("FlatGeobuf holds one kind of geometry, so the points are in {}", beside.display()));
        }
        Ok(notes)
    }
}

impl Deref for Shapes {
    type Target = Reconstruction;

    fn deref(&self) -> &Reconstruction {
        &self.found
    }
}

impl DerefMut for Shapes {
    fn deref_mut(&mut self) -> &mut Reconstruction {
        &mut self.found
    }
}
