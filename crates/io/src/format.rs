//! File formats, by extension.

use std::fmt;
use std::path::Path;

/// A kind of file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Stanford's polygon format, with or without faces.
    #[default]
    Ply,
    /// The Point Cloud Library's format.
    Pcd,
    /// The ASPRS lidar format.
    Las,
    /// Compressed LAS.
    Laz,
    /// The ASTM format for scanners.
    E57,
    /// A table of numbers, one point a line.
    Text,
    /// A NumPy array.
    Npy,
    /// A Wavefront mesh.
    Obj,
    /// A stereolithography mesh.
    Stl,
    /// A Geomview mesh.
    Off,
}

const EXTENSIONS: [(&str, Format); 17] = [
    ("ply", Format::Ply),
    ("pcd", Format::Pcd),
    ("las", Format::Las),
    ("laz", Format::Laz),
    ("e57", Format::E57),
    ("xyz", Format::Text),
    ("txt", Format::Text),
    ("csv", Format::Text),
    ("tsv", Format::Text),
    ("pts", Format::Text),
    ("asc", Format::Text),
    ("xyzn", Format::Text),
    ("xyzrgb", Format::Text),
    ("npy", Format::Npy),
    ("obj", Format::Obj),
    ("stl", Format::Stl),
    ("off", Format::Off),
];

impl Format {
    /// The format that a path's extension names, in either case.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = extension(path);
        EXTENSIONS.iter().find(|(known, _)| *known == extension).map(|&(_, format)| format)
    }

    /// Whether such files describe a surface, of which the vertices are only the corners.
    pub fn is_mesh(self) -> bool {
        matches!(self, Self::Obj | Self::Stl | Self::Off)
    }

    /// Whether [`write`](crate::write()) makes such files.
    pub fn is_writable(self) -> bool {
        !self.is_mesh() && self != Self::E57
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::Text { f.pad("text") } else { f.pad(&format!("{self:?}").to_uppercase()) }
    }
}

/// The extension in lower case, or nothing.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The extensions of the formats that pass, for a message.
pub(crate) fn list_extensions(wanted: impl Fn(Format) -> bool) -> String {
    let names = EXTENSIONS.iter().filter(|(_, format)| wanted(*format)).map(|(name, _)| format!(".{name}"));
    names.collect::<Vec<_>>().join(" ")
}
