//! KITTI's `.bin`: rows of 32-bit floats, with no header. Other programs use the extension too, so the values are checked.

use sfd_cloud::Field;

use crate::columns::{Endian, Kind};
use crate::error::Outcome;
use crate::{Document, names};

const KITTI: [&str; 4] = ["x", "y", "z", "intensity"];
const NUSCENES: [&str; 5] = ["x", "y", "z", "intensity", "ring"];

pub(crate) fn read(bytes: &[u8], file_name: &str, user_names: Option<&[String]>) -> Outcome<Document> {
    let (usual, brightest) = if file_name.contains(".pcd.bin") { (&NUSCENES[..], 255.0) } else { (&KITTI[..], 1.0) };
    let usual: Vec<String> = usual.iter().map(|&name| name.into()).collect();
    let column_names = user_names.unwrap_or(&usual);
    let (width, stride) = (column_names.len(), 4 * column_names.len());
    let refusal = |cause: &str| {
        format!(
            "{cause}; name the 32-bit floats of a row, as in --columns x,y,z,intensity,ring, or export another \
             program's .bin from it as PLY"
        )
    };
    if !bytes.len().is_multiple_of(stride) {
        return Err(refusal(&format!("it is cut short, or its rows do not have {width} values")));
    }
    let column = |at| Field::new("", Kind::F32.column(bytes, stride, 4 * at, Endian::Little));
    let mut columns: Vec<Field> = (0..width).map(column).collect();
    names::rename(&mut columns, column_names)?;
    let is_length = |value: f64| value == 0.0 || value.is_nan() || (1e-30..1e8).contains(&value.abs());
    let is_intensity = |column: &Field| column.values.numbers().all(|value| (0.0..=brightest).contains(&value));
    let is_lidar = || columns[..3].iter().all(|axis| axis.values.numbers().all(is_length)) && is_intensity(&columns[3]);
    if user_names.is_none() && !is_lidar() {
        return Err(refusal(&format!("its rows are not x, y, z and an intensity from 0 to {brightest}")));
    }
    // Read at a wrong width, the second column and the fourth each hold some of the same values.
    let other_width = [3, 5, 6, 7].into_iter().find(|&other| other != width && bytes.len().is_multiple_of(4 * other));
    if let Some(other) = other_width.filter(|_| user_names.is_none() && is_intensity(&columns[1])) {
        return Err(refusal(&format!("nothing tells whether its rows have {width} values or {other}")));
    }
    names::into_document(columns)
}
