//! Faces, and the other tables that a file may hold beside its points.

use std::ops::Range;

use earcut::{Earcut, utils3d::project3d_to_2d};
use sfd_cloud::{Field, Point, Values};

use crate::columns::Kind;
use crate::error::Outcome;

/// An attribute with any number of values a row.
#[derive(Clone, Debug)]
pub(crate) struct List {
    pub name: String,
    /// Where each row's values end.
    pub ends: Vec<usize>,
    pub values: Values,
}

/// A table, as PLY has them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Element {
    pub name: String,
    pub count: usize,
    pub lists: Vec<List>,
    pub fields: Vec<Field>,
}

impl List {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn span(&self, row: usize) -> Range<usize> {
        row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        let (mut picked, mut ends) = (Vec::new(), Vec::new());
        for &row in rows {
            picked.extend(self.span(row));
            ends.push(picked.len());
        }
        Self { name: self.name.clone(), ends, values: self.values.select(&picked) }
    }
}

/// Whether an attribute of this name holds row numbers of the points.
fn names_points(name: &str) -> bool {
    matches!(name, "vertex_indices" | "vertex_index" | "vertex1" | "vertex2")
}

impl Element {
    /// Faces from their corners, end to end.
    pub fn faces(corners: Vec<i32>, ends: Vec<usize>) -> Self {
        let (count, list) = (ends.len(), List { name: "vertex_indices".into(), ends, values: corners.into() });
        Self { name: "face".into(), count, lists: vec![list], fields: Vec::new() }
    }

    /// Triangles as faces.
    pub fn triangles(corners: Vec<i32>) -> Self {
        let ends = (1..=corners.len() / 3).map(|face| 3 * face).collect();
        Self::faces(corners, ends)
    }

    /// This table once the cloud has only these rows, which are in order: faces and edges that lose a corner go, and
    /// the rest are renumbered. Grids and strips, which mean nothing with gaps, go whole.
    pub fn over(&self, rows: &[usize]) -> Option<Self> {
        let lists = || self.lists.iter().filter(|list| names_points(&list.name));
        let fields = || self.fields.iter().filter(|field| names_points(&field.name));
        if lists().count() + fields().count() == 0 {
            return Some(self.clone());
        }
        let new_row = |old: f64| rows.binary_search(&(old as usize)).ok();
        let whole = |&row: &usize| {
            lists().all(|list| list.span(row).all(|at| new_row(list.values.get(at)).is_some()))
                && fields().all(|field| new_row(field.values.get(row)).is_some())
        };
        let kept: Vec<usize> = (0..self.count).filter(whole).collect();
        let mut element = Self {
            name: self.name.clone(),
            count: kept.len(),
            lists: self.lists.iter().map(|list| list.select(&kept)).collect(),
            fields: self.fields.iter().map(|field| Field::new(&field.name, field.values.select(&kept))).collect(),
        };
        let lists = element.lists.iter_mut().map(|list| (&list.name, &mut list.values));
        for (name, values) in lists.chain(element.fields.iter_mut().map(|field| (&field.name, &mut field.values))) {
            if names_points(name) {
                *values = Kind::of(values).cast(values.numbers().filter_map(new_row).map(|row| row as f64));
            }
        }
        (element.count > 0 && matches!(self.name.as_str(), "face" | "edge")).then_some(element)
    }
}

/// The corners of the faces, if there are faces.
pub(crate) fn corners(elements: &[Element]) -> Option<&List> {
    elements.iter().find(|element| element.name == "face")?.lists.iter().find(|list| names_points(&list.name))
}

/// Has each face use the `new` row of each of its corners.
pub(crate) fn renumber(elements: &mut [Element], new: &[u32]) {
    for list in elements.iter_mut().flat_map(|element| &mut element.lists).filter(|list| names_points(&list.name)) {
        list.values = Kind::of(&list.values).cast(list.values.numbers().map(|old| new[old as usize].into()));
    }
}

/// Refuses a face with a corner that is not one of the points.
pub(crate) fn check(elements: &[Element], points: usize) -> Outcome<()> {
    let Some(corners) = corners(elements) else { return Ok(()) };
    match corners.values.numbers().position(|corner| !(0.0..points as f64).contains(&corner)) {
        Some(at) => {
            let face = corners.ends.partition_point(|&end| end <= at) + 1;
            Err(format!("face {face} uses a vertex that is not among the file's {points}"))
        }
        None => Ok(()),
    }
}

/// Cuts polygons, concave ones too, into triangles that face the same way.
pub(crate) fn triangulate(corners: &List, points: &[Point]) -> Vec<[u32; 3]> {
    let mut triangles = Vec::with_capacity(corners.len());
    let (mut earcut, mut polygon, mut flat, mut ears) = (Earcut::new(), Vec::new(), Vec::new(), Vec::<u32>::new());
    for face in 0..corners.len() {
        polygon.clear();
        polygon.extend(corners.span(face).map(|at| corners.values.get(at) as u32));
        ears.clear();
        if polygon.len() > 3 {
            let origin = points[polygon[0] as usize];
            let from_origin = |&row: &u32| [0, 1, 2].map(|axis| points[row as usize][axis] - origin[axis]);
            let outline: Vec<Point> = polygon.iter().map(from_origin).collect();
            let finite = outline.as_flattened().iter().all(|value| value.is_finite());
            if finite && project3d_to_2d(&outline, outline.len(), &mut flat) {
                earcut.earcut(flat.iter().copied(), &[], &mut ears);
            }
        }
        if ears.is_empty() {
            triangles.extend((2..polygon.len()).map(|i| [polygon[0], polygon[i - 1], polygon[i]]));
        }
        triangles.extend(ears.as_chunks::<3>().0.iter().map(|ear| ear.map(|corner| polygon[corner as usize])));
    }
    triangles
}
