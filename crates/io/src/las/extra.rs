//! Extra bytes: the attributes that a file describes for itself.

use super::{padded, text};
use crate::columns::Kind;

/// The size of a description.
pub(super) const SIZE: usize = 192;
pub(super) const NAME_LENGTH: usize = 32;
/// By their numbers in a description, from 1.
const KINDS: [Kind; 10] =
    [Kind::U8, Kind::I8, Kind::U16, Kind::I16, Kind::U32, Kind::I32, Kind::U64, Kind::I64, Kind::F32, Kind::F64];

/// An attribute of one or more values.
#[derive(Clone, Debug)]
pub(super) struct Extra {
    pub description: [u8; SIZE],
    pub kind: Kind,
    /// The field for each value.
    pub names: Vec<String>,
}

impl Extra {
    pub fn parse(description: &[u8; SIZE]) -> Option<Self> {
        let (kind, count) = match usize::from(description[2]) {
            0 => (Kind::U8, usize::from(description[3])),
            number @ ..=30 => (KINDS[(number - 1) % 10], number.div_ceil(10)),
            _ => return None,
        };
        let name = text(&description[4..4 + NAME_LENGTH]);
        let names = (0..count).map(|i| if count == 1 { name.clone() } else { format!("{name}_{i}") }).collect();
        Some(Self { description: *description, kind, names })
    }

    pub fn new(name: &str, kind: Kind) -> Self {
        let mut description = [0; SIZE];
        description[2] = KINDS.iter().position(|&known| known == kind).map_or(0, |at| at as u8 + 1);
        description[4..4 + NAME_LENGTH].copy_from_slice(&padded::<NAME_LENGTH>(name));
        Self { description, kind, names: vec![name.into()] }
    }

    pub fn size(&self) -> usize {
        self.names.len() * self.kind.size()
    }

    /// The scale and offset that turn the stored number of this value into the real one, if there are any.
    pub fn scaling(&self, value: usize) -> Option<(f64, f64)> {
        let options = if self.description[2] == 0 { 0 } else { self.description[3] };
        let number = |bit: u8, start: usize| {
            let bytes = self.description.get(start + 8 * value..)?.first_chunk().filter(|_| options & bit != 0);
            bytes.map(|&bytes| f64::from_le_bytes(bytes))
        };
        let (scale, offset) = (number(8, 112).filter(|scale| scale.is_normal()), number(16, 136));
        scale.or(offset).map(|_| (scale.unwrap_or(1.0), offset.unwrap_or(0.0)))
    }
}
