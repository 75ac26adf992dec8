//! File formats, by extension.

use std::fmt;
use std::path::{Path, PathBuf};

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
    /// Binary glTF, with meshes or points.
    Glb,
    /// Leica's scans, with their poses.
    Ptx,
    /// An archive of NumPy arrays.
    Npz,
    /// Rows of 32-bit floats from a vehicle's lidar.
    Kitti,
    /// An ESRI grid of heights, which has the extension of a table.
    Grid,
    /// A depth image.
    Png,
    /// A CAD model's solids, which are read as a mesh.
    Step,
}

const EXTENSIONS: [(&str, Format); 24] = [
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
    ("glb", Format::Glb),
    ("step", Format::Step),
    ("stp", Format::Step),
    ("ptx", Format::Ptx),
    ("npz", Format::Npz),
    ("bin", Format::Kitti),
    ("png", Format::Png),
];

impl Format {
    /// The format that a path's extension names, in either case.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = extension(path);
        EXTENSIONS.iter().find(|(known, _)| *known == extension).map(|&(_, format)| format)
    }

    /// The same for a path that may end in `.gz`.
    pub fn of_zipped(path: &Path) -> Option<Self> {
        Self::of(&unzipped(path))
    }

    /// Whether such files describe a surface, and are no table whose rows must be kept.
    pub fn is_mesh(self) -> bool {
        matches!(self, Self::Obj | Self::Stl | Self::Off | Self::Glb | Self::Step)
    }

    /// Whether [`write`](crate::write()) makes such files.
    pub fn is_writable(self) -> bool {
        matches!(self, Self::Ply | Self::Pcd | Self::Las | Self::Laz | Self::Text | Self::Npy)
    }

    /// Whether GIS programs keep its coordinate system in a `.prj` file beside it.
    pub(crate) fn takes_prj(self) -> bool {
        matches!(self, Self::Text | Self::Grid | Self::Las | Self::Laz)
    }

    /// Whether most files with its extension hold something else than points.
    pub(crate) fn is_seldom_a_cloud(self) -> bool {
        matches!(self, Self::Npz | Self::Kitti | Self::Png)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text => f.pad("text"),
            Self::Grid => f.pad("ESRI grid"),
            _ => f.pad(&format!("{self:?}").to_uppercase()),
        }
    }
}

/// The extension in lower case, or nothing.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The path without any `.gz`.
pub(crate) fn unzipped(path: &Path) -> PathBuf {
    if extension(path) == "gz" { path.with_extension("") } else { path.into() }
}

/// How to turn a file of an unknown format into a known one.
pub(crate) fn how_to_convert(path: &Path) -> &'static str {
    match extension(path).as_str() {
        "iges" | "igs" | "brep" | "sldprt" | "ipt" | "3dm" | "dwg" | "dxf" | "ifc" => {
            "export it as STEP from FreeCAD or your CAD program"
        }
        "gltf" | "fbx" | "dae" | "3mf" | "usdz" | "drc" | "blend" => "export it as GLB or PLY from Blender",
        "rcp" | "rcs" | "fls" | "zfs" | "lgs" | "rdbx" | "rxp" => "export it as E57 from the scanner's program",
        "tif" | "tiff" | "dem" | "img" => "convert a grid of heights with `gdal_translate -of AAIGrid IN OUT.asc`",
        "xls" | "xlsx" | "ods" | "parquet" => "save it as CSV",
        "bag" | "mcap" | "db3" => "save its clouds as PCD, with pcl_ros's `bag_to_pcd`",
        "h5" | "hdf5" | "mat" | "pt" | "pth" | "pkl" => "load it in Python, and write the points with `numpy.save`",
        "zip" | "7z" | "tar" | "bz2" | "xz" | "zst" | "rar" => "unpack it first",
        _ => "convert it to PLY or LAZ with CloudCompare or `pdal translate`",
    }
}

/// The extensions of the formats that pass, for a message.
pub(crate) fn list_extensions(wanted: impl Fn(Format) -> bool) -> String {
    let names = EXTENSIONS.iter().filter(|(_, format)| wanted(*format)).map(|(name, _)| format!(".{name}"));
    names.collect::<Vec<_>>().join(" ")
}
