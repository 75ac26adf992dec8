//! The named arrays of an NPZ archive that is no cloud.

use std::path::Path;

use crate::npy::Array;
use crate::npz::unzip;

/// An archive's members.
pub struct Arrays(Vec<(String, Vec<u8>)>);

impl Arrays {
    /// The error is the cause alone, without the path.
    pub fn read(path: &Path) -> Result<Self, String> {
        unzip(&std::fs::read(path).map_err(|cause| cause.to_string())?).map(Self)
    }

    fn member(&self, name: &str) -> Option<&[u8]> {
        self.0.iter().find(|member| member.0 == name).map(|member| &member.1[..])
    }

    /// An array of numbers, row after row, if there is one of that name.
    pub fn numbers(&self, name: &str) -> Option<Vec<f64>> {
        Some(Array::parse(self.member(name)?).ok()?.flat().ok()?.to_f64())
    }

    /// An array of strings, which NumPy stores as UTF-32 of one width.
    pub fn texts(&self, name: &str) -> Option<Vec<String>> {
        let (length, rest) = self.member(name)?.get(8..)?.split_first_chunk()?;
        let (header, data) = rest.split_at_checked(u16::from_le_bytes(*length).into())?;
        let width: u16 = str::from_utf8(header).ok()?.split_once("'<U")?.1.split_once('\'')?.0.parse().ok()?;
        let letter = |bytes: &[u8; 4]| char::from_u32(u32::from_le_bytes(*bytes)).filter(|&letter| letter != '\0');
        let texts = data.as_chunks().0.chunks(usize::from(width.max(1)));
        Some(texts.map(|text| text.iter().filter_map(letter).collect()).collect())
    }
}
