//! Curves and faces as files.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use sfd_cloud::{CoordinateSystem, Wireframe};
use sfd_curves::Reconstruction;

use crate::{Error, dxf, faces, flatgeobuf, gis, lines};

/// A kind of file that holds curves or faces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Everything that is known: see [`Drawing::to_json`].
    Json,
    /// An `l` line a curve and a `p` line a corner, or a group of `f` lines a face.
    Obj,
    /// Vertices and edges.
    Ply,
    /// True lines, arcs and circles, for CAD. z is in the unit of x and y.
    Dxf,
    /// Features with attributes, for GIS, as text.
    GeoJson,
    /// The same in binary. A file has one kind of geometry, so the points [are written apart](Drawing::write_points).
    FlatGeobuf,
}

/// What a file shows. JSON always holds both, but has the loops of round and free-form faces only for the faces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Curves and corners.
    Curves,
    /// The faces, and the bores.
    Faces,
}

/// What is to be written.
#[derive(Clone, Copy, Debug)]
pub struct Drawing<'a> {
    /// In the file's units.
    pub found: &'a Reconstruction,
    /// The part of it that is wanted.
    pub content: Content,
    /// The input's.
    pub system: &'a CoordinateSystem,
}

impl Format {
    /// The format that a file's extension names.
    pub fn of(path: &Path) -> Result<Self, Error> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("json") => Ok(Self::Json),
            Some("obj") => Ok(Self::Obj),
            Some("ply") => Ok(Self::Ply),
            Some("dxf") => Ok(Self::Dxf),
            Some("geojson") => Ok(Self::GeoJson),
            Some("fgb") => Ok(Self::FlatGeobuf),
            _ => Err(Error::Extension(path.to_owned())),
        }
    }

    /// The same for curves or for faces, which PLY holds only as a cloud's field.
    pub fn for_content(path: &Path, content: Content) -> Result<Self, Error> {
        match (content, Self::of(path)) {
            (Content::Faces, Ok(Self::Ply) | Err(_)) => Err(Error::FaceExtension(path.to_owned())),
            (_, format) => format,
        }
    }

    /// Writes a whole file of curves, in many small pieces: give it a buffered writer.
    pub fn write(self, wireframe: &Wireframe, out: impl Write) -> io::Result<()> {
        let found = &Reconstruction { wireframe: wireframe.clone(), ..Reconstruction::default() };
        Drawing { found, content: Content::Curves, system: &CoordinateSystem::default() }.write(self, out)
    }
}

impl Drawing<'_> {
    /// Writes a whole file, in many small pieces: give it a buffered writer.
    pub fn write(&self, format: Format, out: impl Write) -> io::Result<()> {
        match (format, self.content) {
            (Format::Json, _) => self.object().write(out),
            (Format::Obj, Content::Curves) => lines::obj(&self.found.wireframe, out),
            (Format::Obj, Content::Faces) => faces::obj(self, out),
            (Format::Ply, _) => lines::ply(&self.found.wireframe, out),
            (Format::Dxf, _) => {
                let system = &CoordinateSystem { height_unit: None, ..self.system.clone() };
                dxf::write(&Drawing { found: &self.in_one_unit(), system, ..*self }, out)
            }
            (Format::GeoJson, _) => gis::geojson(self, out),
            (Format::FlatGeobuf, Content::Curves) => flatgeobuf::write(self, flatgeobuf::LINE, out),
            (Format::FlatGeobuf, Content::Faces) => flatgeobuf::write(self, flatgeobuf::POLYGON, out),
        }
    }

    /// With z in the unit of x and y. Only then are round faces round, and DXF has no second unit.
    pub(crate) fn in_one_unit(&self) -> Cow<'_, Reconstruction> {
        match self.system.height_scale() {
            1.0 => Cow::Borrowed(self.found),
            scale => Cow::Owned(self.found.clone().with_heights_over(scale.recip())),
        }
    }

    /// Whether a GIS gets points too: corners, or bores and the faces that have no polygon.
    pub fn has_points(&self) -> bool {
        gis::features(self).any(|feature| matches!(feature.geometry, gis::Geometry::Point(_)))
    }

    /// Writes those as FlatGeobuf.
    pub fn write_points(&self, out: impl Write) -> io::Result<()> {
        flatgeobuf::write(self, flatgeobuf::POINT, out)
    }

    /// A warning, if a file of this format will not say what its coordinates mean.
    pub fn note(&self, format: Format) -> Option<&'static str> {
        let (CoordinateSystem { wkt, is_stated, .. }, has_two_units) = (self.system, self.system.height_scale() != 1.0);
        if (format, self.content) == (Format::Obj, Content::Faces) && !faces::can_be_meshed(self.found) {
            return Some(
                "faces that were joined from tiles give only their planes' polygons; crop the cloud for a mesh",
            );
        }
        let is_gis = matches!(format, Format::GeoJson | Format::FlatGeobuf);
        Some(match (is_gis || format == Format::Json, wkt.is_some()) {
            (true, true) => return None,
            (true, false) if *is_stated => {
                "the input's coordinate system has no WKT or EPSG code that fits, and is left out; give it with --crs"
            }
            (true, false) if is_gis => {
                "the input names no coordinate system, so GIS programs may take its lengths for degrees; give it with --crs"
            }
            _ if has_two_units && format != Format::Dxf => {
                "z keeps a unit of its own, as in the input, but this file cannot say so"
            }
            _ if *is_stated => "this format has no place for the coordinate system; .fgb, .geojson and .json keep it",
            _ => return None,
        })
    }
}
