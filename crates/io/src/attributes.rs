//! Normals and intensities, however a file spells them.

use sfd_cloud::{Point, Values};

use crate::Document;
use crate::names::{NORMAL, find_colour, find_normal, key};

impl Document {
    /// Each row's normal as it stands in the file, if there are such fields.
    pub fn normals(&self) -> Option<Vec<Point>> {
        find_normal(&self.cloud.fields).map(|at| self.triples(at).collect())
    }

    /// Replaces the normals, under their own names and in double precision if they had that, or else adds `nx ny nz`.
    ///
    /// # Panics
    /// If there is not one normal a row.
    pub fn set_normals(&mut self, normals: &[Point]) {
        let found = find_normal(&self.cloud.fields);
        for axis in 0..3 {
            let old = found.map(|at| &self.cloud.fields[at[axis]]);
            let values = match old.map(|field| &field.values) {
                Some(Values::F64(_)) => Values::F64(normals.iter().map(|normal| normal[axis]).collect()),
                _ => Values::F32(normals.iter().map(|normal| normal[axis] as f32).collect()),
            };
            let name = old.map_or(NORMAL[axis].into(), |field| field.name.clone());
            self.cloud.set_field(&name, values);
        }
    }

    /// The field `intensity`, or the brightness of the colours if that is missing or the same in every row.
    pub fn intensity(&self) -> Option<Vec<f64>> {
        let field = self.cloud.fields.iter().find(|field| key(&field.name) == "intensity").map(|field| &field.values);
        let varies = |values: &&Values| values.numbers().any(|value| value != values.get(0));
        let brightness = |[red, green, blue]: Point| 0.299 * red + 0.587 * green + 0.114 * blue;
        match (field.filter(varies), find_colour(&self.cloud.fields)) {
            (None, Some(at)) => Some(self.triples(at).map(brightness).collect()),
            _ => field.map(Values::to_f64),
        }
    }

    fn triples(&self, at: [usize; 3]) -> impl Iterator<Item = Point> {
        (0..self.cloud.len()).map(move |row| at.map(|at| self.cloud.fields[at].values.get(row)))
    }
}
