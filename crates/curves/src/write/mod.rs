//! Curves and faces as files. Every coordinate keeps all its digits.

mod dxf;
mod flatgeobuf;
mod gis;
mod json;
mod lines;
mod polygons;

use std::io::{self, Write};
use std::path::Path;

use sfd_cloud::{CoordinateSystem, Wireframe};

pub use self::json::to_json;
use crate::{Error, Reconstruction};

/// A kind of file that holds curves or faces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Everything that is known: see [`Drawing::to_json`].
    Json,
    /// An `l` line a curve and a `p` line a corner, or a group of `f` lines a plane.
    Obj,
    /// Vertices and edges.
    Ply,
    /// True lines, arcs and circles, for CAD.
    Dxf,
    /// Features with attributes, for GIS, as text.
    GeoJson,
    /// The same in binary.
    FlatGeobuf,
}

/// What a file shows. JSON always holds both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Curves and corners.
    Curves,
    /// The planes' polygons, and the bores.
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

    /// The same for faces, which PLY holds only as a cloud's field.
    pub fn for_faces(path: &Path) -> Option<Self> {
        Self::of(path).ok().filter(|&format| format != Self::Ply)
    }

    /// Writes a whole file of curves, in many small pieces: give it a buffered writer.
    pub fn write(self, wireframe: &Wireframe, out: impl Write) -> io::Result<()> {
        let found = &Reconstruction { wireframe: wireframe.clone(), ..Reconstruction::default() };
        Drawing { found, content: Content::Curves, system: &CoordinateSystem::default() }.write(self, out)
    }
}

impl Drawing<'_> {
    /// Writes a whole file, in many small pieces: give it a buffered writer.
    pub fn write(&self, format: Format, mut out: impl Write) -> io::Result<()> {
        match (format, self.content) {
            (Format::Json, _) => writeln!(out, "{}", self.to_json()),
            (Format::Obj, Content::Curves) => lines::obj(&self.found.wireframe, out),
            (Format::Obj, Content::Faces) => polygons::obj(self.found, out),
            (Format::Ply, _) => lines::ply(&self.found.wireframe, out),
            (Format::Dxf, _) => dxf::write(self, out),
            (Format::GeoJson, _) => gis::geojson(self, out),
            (Format::FlatGeobuf, _) => flatgeobuf::write(self, out),
        }
    }

    /// A warning, if a file of this format will not say where on Earth it lies although its input did.
    pub fn note(&self, format: Format) -> Option<&'static str> {
        match format {
            _ if !self.system.is_stated => None,
            _ if self.system.wkt.is_none() => {
                Some("the input's coordinate system has no WKT or EPSG code, and is left out")
            }
            Format::Json | Format::GeoJson | Format::FlatGeobuf => None,
            _ => Some("this format has no place for the coordinate system; .fgb, .geojson and .json keep it"),
        }
    }
}
