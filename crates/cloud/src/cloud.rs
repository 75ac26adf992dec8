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
    /// The name, without any prefix that a file format adds. Empty for a column that its file did not name.
    pub name: String,
    /// One value a row.
    pub values: Values,
}

impl Field {
    /// A field from anything that names it and any vector of a column type.
    pub fn new(name: impl Into<String>, values: impl Into<Values>) -> Self {
        Self { name: name.into(), values: values.into() }
    }
}

impl Cloud {
    /// A cloud with no attributes.
    pub fn new(points: Vec<Point>) -> Self {
        Self { points, fields: Vec::new() }
    }

    /// The number of rows, finite or not.
    pub fn len(&self) -> usize {
        self.points.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.points.is_empty()
    }

    /// The values of the field with this name.
    pub fn field(&self, name: &str) -> Option<&Values> {
        self.position(name).map(|at| &self.fields[at].values)
    }

    /// The same, or else those of a field whose name differs only in case, as some programs save it.
    pub fn field_in_any_case(&self, name: &str) -> Option<&Values> {
        let is_alike = |field: &&Field| field.name.eq_ignore_ascii_case(name);
        self.field(name).or(self.fields.iter().find(is_alike).map(|field| &field.values))
    }

    /// Replaces the field with this name where it stands, or else appends one.
    ///
    /// # Panics
    /// If there is not one value a row.
    pub fn set_field(&mut self, name: &str, values: Values) {
        assert_eq!(values.len(), self.len(), "the field {name} needs one value a row");
        match self.position(name) {
            Some(at) => self.fields[at].values = values,
            None => self.fields.push(Field::new(name, values)),
        }
    }

    /// Takes out the field with this name.
    pub fn remove_field(&mut self, name: &str) -> Option<Values> {
        self.position(name).map(|at| self.fields.remove(at).values)
    }

    /// The given rows, in the given order, with all their attributes.
    pub fn select(&self, rows: &[usize]) -> Cloud {
        let fields = self.fields.iter().map(|field| Field::new(&field.name, field.values.select(rows))).collect();
        Cloud { points: pick(&self.points, rows), fields }
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| !name.is_empty() && field.name == name)
    }
}

fn pick<T: Clone>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row].clone()).collect()
}

macro_rules! values {
    ($($variant:ident($number:ident)),*) => {
        /// A column in the type that its file gave it.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Values {
            $(#[doc = concat!("A column of `", stringify!($number), "`.")] $variant(Vec<$number>),)*
            /// A column that holds more than numbers, such as a table's point names.
            Text(Vec<String>),
        }

        $(impl From<Vec<$number>> for Values {
            fn from(values: Vec<$number>) -> Self {
                Self::$variant(values)
            }
        })*

        impl Values {
            /// The number of rows.
            pub fn len(&self) -> usize {
                match self {
                    $(Self::$variant(values) => values.len(),)*
                    Self::Text(values) => values.len(),
                }
            }

            /// Rust's name for the type of number, or `text`.
            pub fn type_name(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => stringify!($number),)*
                    Self::Text(_) => "text",
                }
            }

            /// One row as a number; NaN for text that is none.
            #[inline]
            pub fn get(&self, row: usize) -> f64 {
                match self {
                    $(Self::$variant(values) => values[row] as f64,)*
                    Self::Text(values) => values[row].parse().unwrap_or(f64::NAN),
                }
            }

            /// The given rows, in the given order.
            pub fn select(&self, rows: &[usize]) -> Values {
                match self {
                    $(Self::$variant(values) => Self::$variant(pick(values, rows)),)*
                    Self::Text(values) => Self::Text(pick(values, rows)),
                }
            }
        }
    };
}

values!(U8(u8), I8(i8), U16(u16), I16(i16), U32(u32), I32(i32), U64(u64), I64(i64), F32(f32), F64(f64));

impl From<Vec<String>> for Values {
    fn from(values: Vec<String>) -> Self {
        Self::Text(values)
    }
}

impl Values {
    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every row as a number, as [`Values::get`] gives it.
    pub fn numbers(&self) -> impl ExactSizeIterator<Item = f64> + Clone + '_ {
        (0..self.len()).map(|row| self.get(row))
    }

    /// A copy of [`Values::numbers`].
    pub fn to_f64(&self) -> Vec<f64> {
        self.numbers().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_are_replaced_in_place_and_follow_their_rows() {
        let mut cloud = Cloud::new(vec![[0.0; 3], [1.0; 3]]);
        cloud.set_field("a", vec![1u8, 2].into());
        cloud.set_field("", vec![3i64, 4].into());
        cloud.set_field("", vec!["p".to_owned(), "q".to_owned()].into());
        cloud.set_field("a", vec![0.5f32, 1.5].into());
        let picked = cloud.select(&[1]);
        assert_eq!(picked.points, [[1.0; 3]]);
        let expected =
            [Field::new("a", vec![1.5f32]), Field::new("", vec![4i64]), Field::new("", vec!["q".to_owned()])];
        assert_eq!(picked.fields, expected);
        assert_eq!(cloud.remove_field("a").map(|values| values.to_f64()), Some(vec![0.5, 1.5]));
        assert_eq!(cloud.field(""), None);
    }
}
