//! PLY. ply-rs-bw reads the header. Rows are unpacked here, a column at a time: its own row reader refuses NaN and
//! rounds survey coordinates that a header calls `float`.

mod read;
mod write;

pub(crate) use read::{promised_rows, read, read_parts};
pub(crate) use write::layout;

/// CloudCompare shows a property as a scalar field only if its name starts with this.
const PREFIX: &str = "scalar_";

/// What a PLY file said that another PLY file can say again.
#[derive(Clone, Debug, Default)]
pub(crate) struct Source {
    /// Comment and `obj_info` lines; they name textures, among other things.
    remarks: Vec<Vec<u8>>,
    /// The vertex properties that had no prefix.
    unprefixed: Vec<String>,
}

impl Source {
    /// Whether the file had a vertex property of exactly this name.
    pub fn had(&self, name: &str) -> bool {
        self.unprefixed.iter().any(|old| old == name)
    }
}
