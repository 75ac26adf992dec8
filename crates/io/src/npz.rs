//! NumPy's archives: an array of points, with the arrays of the same length as its fields.

use std::io::Cursor;

use sfd_cloud::{Field, Values};
use zip::ZipArchive;

use crate::error::{Outcome, check_size, quoted};
use crate::faces::{self, Element};
use crate::files::inflate;
use crate::names::{self, AXES, COLOUR, NORMAL, key};
use crate::npy::Array;
use crate::{Document, MAX_BYTES, ReadOptions};

/// As [`key`] gives them, the surest first.
const POINTS: [&str; 13] = [
    "points",
    "xyz",
    "coord",
    "coords",
    "pos",
    "positions",
    "vertices",
    "verts",
    "pointcloud",
    "cloud",
    "pc",
    "pts",
    "depth",
];

pub(crate) fn read(bytes: &[u8], options: &ReadOptions) -> Outcome<Document> {
    let members = unzip(bytes)?;
    let (mut arrays, mut left_out) = (Vec::new(), Vec::new());
    for (name, bytes) in &members {
        match Array::parse(bytes) {
            Ok(array) => arrays.push((name.as_str(), array)),
            Err(_) => left_out.push(name.as_str()),
        }
    }
    let mut document = take_points(&mut arrays, options)?;
    for (name, array) in &arrays {
        if attach(&mut document, name, array).is_none() {
            left_out.push(name);
        }
    }
    faces::check(&document.elements, document.cloud.len())?;
    if !left_out.is_empty() {
        let names = quoted(&left_out.join(" "));
        document.notes.push(format!("the arrays {names} do not have values for each point, and are left out"));
    }
    Ok(Document { headerless: false, ..document })
}

pub(crate) fn unzip(bytes: &[u8]) -> Outcome<Vec<(String, Vec<u8>)>> {
    let damaged = |error| format!("it is not a whole NPZ archive: {error}");
    let (mut archive, mut room) = (ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?, MAX_BYTES);
    let member = |index| {
        let member = archive.by_index(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(member.name_raw()).trim_end_matches(".npy").to_owned();
        let bytes = inflate(member, room)?;
        room -= bytes.len() as u64;
        Ok((name, bytes))
    };
    let count = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?.len();
    check_size(0, count)?;
    (0..count).map(member).collect()
}

/// Takes the arrays `x`, `y` and `z`, or the one that is named for points, or the only one that could hold them.
fn take_points(arrays: &mut Vec<(&str, Array)>, options: &ReadOptions) -> Outcome<Document> {
    let own_names: Vec<&str> = arrays.iter().map(|&(name, _)| name).collect();
    if let [Some(x), Some(y), Some(z)] = names::find_axes(&own_names)
        && [y, z].iter().all(|&at| arrays[at].1.shape() == arrays[x].1.shape())
    {
        let axis = |(at, name): (usize, &str)| Ok(Field::new(name, arrays[at].1.flat()?));
        let axes = [x, y, z].into_iter().zip(AXES).map(axis).collect::<Outcome<_>>()?;
        arrays.retain(|(name, _)| ![x, y, z].iter().any(|&at| own_names[at] == *name));
        return names::into_document(axes);
    }
    let named = POINTS.iter().find_map(|wanted| own_names.iter().position(|name| key(name) == *wanted));
    let could_be = |&at: &usize| arrays[at].1.shape().len() > 1 && !names::is_attribute(own_names[at]);
    let at = match (named, (0..arrays.len()).filter(could_be).collect::<Vec<_>>().as_slice()) {
        (Some(at), _) | (None, &[at]) => at,
        _ if arrays.len() == 1 => 0,
        _ => return Err(format!("save the coordinates as `points`; its arrays are {}", quoted(&own_names.join(" ")))),
    };
    arrays.remove(at).1.document(options)
}

/// Adds an array as faces or as fields, if it is either.
fn attach(document: &mut Document, name: &str, array: &Array) -> Option<()> {
    let (rows, values) = (document.cloud.len(), array.flat().ok()?);
    if let ("faces" | "triangles", &[count, sides @ (3..)]) = (key(name).as_str(), array.shape()) {
        let (corners, ends) = (values.numbers().map(|row| row as i32), (1..=count).map(|face| sides * face));
        document.elements.push(Element::faces(corners.collect(), ends.collect()));
        return Some(());
    }
    let width = match array.shape() {
        [_, ..] if values.len() == rows => 1,
        [_, .., width] if values.len() == rows * width => *width,
        _ => return None,
    };
    check_size(0, document.cloud.fields.len() + width).ok()?;
    for column in 0..width {
        let name = match (key(name).trim_end_matches('s'), width) {
            ("label", 1) => "label".into(),
            (_, 1) => name.into(),
            ("normal", 3) => NORMAL[column].into(),
            ("color" | "colour" | "rgb", 3) => COLOUR[column].into(),
            _ => format!("{name}_{column}"),
        };
        let own: Values = values.select(&(0..rows).map(|row| row * width + column).collect::<Vec<_>>());
        document.cloud.fields.push(Field { name, values: own });
    }
    Some(())
}
