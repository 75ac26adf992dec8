//! Point cloud and mesh files.
//!
//! [`read`] turns any known file into a [`Document`], and [`write()`] turns a document into any writable format, with
//! every row and attribute. [`Document::points`] gives the points to compute with. Each format has a module; `columns`,
//! `names` and `coordinates` hold what they share.

mod arrays;
mod atomic;
mod attributes;
mod colour;
mod columns;
mod coordinates;
mod crs;
mod degrees;
mod depth;
mod document;
mod e57;
mod error;
mod esri;
mod faces;
mod files;
mod folders;
mod format;
mod geometry;
mod glb;
mod histograms;
mod kitti;
mod labels;
mod las;
mod names;
mod npy;
mod npz;
mod obj;
mod off;
mod parts;
mod pcd;
mod place;
mod ply;
mod ptx;
mod rounding;
mod scores;
mod step;
mod stl;
mod text;
mod units;
mod words;

pub use arrays::Arrays;
pub use atomic::{Scratch, discard_unfinished, is_half_written, replace};
pub use crs::Crs;
pub use degrees::check_not_degrees;
pub use depth::Intrinsics;
pub use document::Document;
pub use error::Error;
pub use files::{ReadOptions, check_destination, check_fits, check_output, read, write};
pub use folders::{Listing, files_in};
pub use format::Format;
pub use geometry::{Choice, NONE_USED, Returns};
pub use histograms::{check_histogram_output, write_histograms};
pub use obj::parse_obj;
pub use parts::{Parts, Sink, promised_rows, write_parts};
pub use rounding::note_on_rounding;
pub use scores::read_scores;
pub use step::{Cad, CadFace, CadShape, read_cad};

/// The most rows that are read at once, since they are counted in 32 bits. [`Parts`] has no limit.
pub const MAX_POINTS: usize = u32::MAX as usize - 1;
/// The most values that a row may hold.
pub const MAX_COLUMNS: usize = 4096;
/// The most bytes that a gzipped file or an NPZ archive is unpacked to, since a small one can claim any size.
pub const MAX_BYTES: u64 = 16 << 30;
