//! Points with named attributes.

use crate::Point;

/// The rows of a file: coordinates, and every other column in its own type.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cloud {
    /// One position a row. Rows that are not finite are kept.
    pub points: Vec<Point>,
    /// Each has one value a row.
    pub fields: Vec<Field>,
}

/// One attribute of every row.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// The name, without any prefix that a file format adds.
    pub name: String,
    /// One value a row.
    pub values: Values,
}

/// A column in the type that its file gave it.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Values {
    U8(Vec<u8>),
    F32(Vec<f32>),
    F64(Vec<f64>),
}
