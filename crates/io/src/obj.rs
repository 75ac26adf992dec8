//! Wavefront OBJ. Vertices keep their order, used or not, because ABC's curves refer to them by number.

use sfd_cloud::{Cloud, Field, Mesh, Point};

use crate::error::{Outcome, quoted};
use crate::faces::{self, Element};
use crate::names::{COLOUR, NORMAL};
use crate::text::{decode, numbers, statements};
use crate::{Document, Error};

/// The mesh in an OBJ file's bytes, with its vertices in the file's order.
pub fn parse_obj(bytes: &[u8]) -> Result<Mesh, Error> {
    let document = read(bytes).map_err(Error::Content)?;
    document.mesh().ok_or_else(|| Error::Content("it holds no faces".into()))
}

pub(crate) fn read(bytes: &[u8]) -> Outcome<Document> {
    let text = decode(bytes);
    let (mut points, mut colours, mut normals) = (Vec::new(), Vec::new(), Vec::new());
    let (mut corners, mut ends, mut values) = (Vec::new(), Vec::new(), Vec::new());
    let mut lines = statements(&text);
    while let Some((number, line)) = lines.next() {
        let mut joined = std::borrow::Cow::Borrowed(line);
        while joined.ends_with('\\') && line.starts_with(['v', 'f']) {
            joined.to_mut().pop();
            joined.to_mut().extend([" ", lines.next().map_or("", |(_, line)| line)]);
        }
        let mut words = joined.split_ascii_whitespace();
        let at_line = |cause: String| format!("line {number}: {cause}");
        match words.next() {
            Some("v") => {
                points.push(numbers(words, &mut values).map_err(at_line)?);
                colours.extend(values[3..].first_chunk::<3>());
            }
            Some("vn") => normals.extend(numbers(words, &mut values).ok()),
            Some("f") => {
                for word in words {
                    corners.push(corner(word, points.len()).map_err(at_line)?);
                }
                if corners.len() < ends.last().unwrap_or(&0) + 3 {
                    return Err(at_line("a face needs 3 corners".into()));
                }
                ends.push(corners.len());
            }
            _ => {}
        }
    }
    let mut cloud = Cloud::new(points);
    add_triple(&mut cloud, COLOUR, &colours);
    // With faces, normals belong to their corners, in an order of their own.
    if ends.is_empty() {
        add_triple(&mut cloud, NORMAL, &normals);
    }
    let elements = vec![Element::faces(corners, ends)];
    faces::check(&elements, cloud.len())?;
    Ok(Document { elements, ..Document::new(cloud) })
}

/// The row of `v`, `v/vt`, `v//vn` or `v/vt/vn`. Numbers start at 1, and negative ones count back.
fn corner(word: &str, vertices_so_far: usize) -> Outcome<i32> {
    match word.split('/').next().unwrap_or(word).parse::<i32>() {
        Ok(number) if number < 0 => Ok(vertices_so_far as i32 + number),
        Ok(number) => Ok(number - 1),
        Err(_) => Err(format!("{} is not a vertex's number", quoted(word))),
    }
}

fn add_triple(cloud: &mut Cloud, names: [&str; 3], rows: &[Point]) {
    if rows.len() == cloud.len() {
        let column = |i: usize| Field::new(names[i], rows.iter().map(|row| row[i]).collect::<Vec<_>>());
        cloud.fields.extend((0..3).map(column));
    }
}
