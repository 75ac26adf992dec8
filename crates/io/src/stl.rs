//! STL. Corners at the same place become one vertex.

use std::io::Cursor;

use sfd_cloud::{Cloud, Mesh, Point};

use crate::Document;
use crate::error::{Outcome, check_promise};
use crate::faces::Element;
use crate::text::{decode, numbers, statements};

const HEADER: usize = 80;
const TRIANGLE: usize = 50;

pub(crate) fn read(mut bytes: Vec<u8>) -> Outcome<Document> {
    let count =
        bytes.get(HEADER..).and_then(|rest| rest.first_chunk()).map(|&count| u32::from_le_bytes(count) as usize);
    // Many binary files start with "solid" too, but their count of triangles holds a zero byte or gives their size.
    let start = decode(&bytes[..bytes.len().min(HEADER + 4)]).trim_start().to_lowercase();
    let sized = count.is_some_and(|count| bytes.len() == HEADER + 4 + count * TRIANGLE);
    let corners = if !sized && (start.starts_with("solid") || start.is_empty()) && !start.contains('\0') {
        read_ascii(&decode(&bytes))?
    } else {
        check_promise(count.ok_or("cut short in its header")?, TRIANGLE, bytes.len() - HEADER - 4)?;
        bytes[..HEADER].fill(0);
        let mesh = stl_io::read_stl(&mut Cursor::new(bytes)).map_err(|error| error.to_string())?;
        mesh.faces.iter().flat_map(|face| face.vertices).map(|at| mesh.vertices[at].0.map(f64::from)).collect()
    };
    let triangles = (0..corners.len() as u32 / 3).map(|face| [0, 1, 2].map(|corner| 3 * face + corner)).collect();
    let Mesh { vertices, triangles } = Mesh { vertices: corners, triangles }.welded();
    let elements = vec![Element::triangles(triangles.as_flattened().iter().map(|&vertex| vertex as i32).collect())];
    Ok(Document { elements, ..Document::new(Cloud::new(vertices)) })
}

/// stl_io stops after the first solid, and rounds to single precision.
fn read_ascii(text: &str) -> Outcome<Vec<Point>> {
    let (mut corners, mut values, mut closed) = (Vec::new(), Vec::new(), false);
    for (number, line) in statements(text) {
        let mut words = line.split_ascii_whitespace();
        let keyword = words.next().unwrap_or_default().to_ascii_lowercase();
        match keyword.as_str() {
            "vertex" => corners.push(numbers(words, &mut values).map_err(|cause| format!("line {number}: {cause}"))?),
            "endloop" if corners.len() % 3 != 0 => return Err(format!("line {number}: a facet needs 3 vertices")),
            _ => {}
        }
        closed = keyword == "endsolid" || keyword == "end" || (closed && keyword != "solid");
    }
    if closed && corners.len() % 3 == 0 { Ok(corners) } else { Err("cut short: there is no endsolid".into()) }
}
