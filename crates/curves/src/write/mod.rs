//! Wireframes as files. Every coordinate keeps all its digits.

mod dxf;
mod lines;

use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};
use sfd_cloud::{Curve, CurveShape, Wireframe};

use crate::Error;

/// A kind of file that holds curves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Everything that is known: see [`to_json`].
    Json,
    /// An `l` line a curve, and a `p` line a corner.
    Obj,
    /// Vertices and edges.
    Ply,
    /// True lines, arcs and circles, for CAD.
    Dxf,
}

impl Format {
    /// The format that a file's extension names.
    pub fn of(path: &Path) -> Result<Self, Error> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("json") => Ok(Self::Json),
            Some("obj") => Ok(Self::Obj),
            Some("ply") => Ok(Self::Ply),
            Some("dxf") => Ok(Self::Dxf),
            _ => Err(Error::Extension(path.to_owned())),
        }
    }

    /// Writes a whole file, in many small pieces: give it a buffered writer.
    pub fn write(self, wireframe: &Wireframe, mut out: impl Write) -> io::Result<()> {
        match self {
            Self::Json => writeln!(out, "{}", to_json(wireframe)),
            Self::Obj => lines::obj(wireframe, out),
            Self::Ply => lines::ply(wireframe, out),
            Self::Dxf => dxf::write(wireframe, out),
        }
    }
}

/// `{"corners": [[x, y, z]], "curves": [{"kind", "closed", "boundary", "angle_deg", "points"}]}`.
/// Circles and arcs also have `centre`, `normal` and `radius`.
pub fn to_json(wireframe: &Wireframe) -> Value {
    let describe = |curve: &Curve| {
        let mut fields = json!({
            "kind": curve.kind(),
            "closed": curve.closed,
            "boundary": curve.boundary,
            "angle_deg": curve.angle_deg,
            "points": curve.points,
        });
        if let CurveShape::Round { centre, normal, radius } = curve.shape {
            (fields["centre"], fields["normal"], fields["radius"]) = (json!(centre), json!(normal), json!(radius));
        }
        fields
    };
    json!({ "corners": wireframe.corners, "curves": Value::from_iter(wireframe.curves.iter().map(describe)) })
}
