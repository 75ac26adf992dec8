//! Geomview's OFF, with normals and colours.

use sfd_cloud::{Cloud, Field};

use crate::Document;
use crate::columns::narrowest;
use crate::error::{Outcome, check_promise, cut_short};
use crate::faces::{self, Element};
use crate::names::{COLOUR, NORMAL};
use crate::text::{decode, numbers, statements};

pub(crate) fn read(bytes: &[u8]) -> Outcome<Document> {
    let text = decode(bytes);
    let mut lines = statements(&text);
    // ModelNet runs the counts on after the keyword, as in `OFF490 518 0`.
    let keyword = lines.next().and_then(|(_, line)| line.split_once("OFF"));
    let (extras, rest) = keyword.ok_or("it is not an OFF file: the first line does not say OFF")?;
    if rest.contains("BINARY") || extras.contains(['4', 'n']) {
        return Err("only OFF files in text, with 3 coordinates, are supported".into());
    }
    let counts = if rest.is_empty() { lines.next().map_or("", |(_, line)| line) } else { rest };
    let mut counts = counts.split_ascii_whitespace().map(|count| count.parse::<usize>().ok());
    let (Some(Some(vertices)), Some(Some(face_count))) = (counts.next(), counts.next()) else {
        return Err("its header does not count the vertices and faces".into());
    };
    check_promise(vertices.saturating_add(face_count), 4, text.len())?;
    let (mut cloud, mut values, mut columns) = (Cloud::default(), Vec::new(), Vec::<Vec<f64>>::new());
    for row in 0..vertices {
        let (number, line) = lines.next().ok_or_else(|| cut_short(vertices, row))?;
        let point = numbers(line.split_ascii_whitespace(), &mut values);
        cloud.points.push(point.map_err(|cause| format!("line {number}: {cause}"))?);
        if row == 0 {
            columns.resize(values.len() - 3, Vec::new());
        }
        if values.len() != 3 + columns.len() {
            return Err(format!("line {number}: the first vertex has {} values, and this one not", 3 + columns.len()));
        }
        columns.iter_mut().zip(&values[3..]).for_each(|(column, &value)| column.push(value));
    }
    let mut names = Vec::new();
    names.extend(NORMAL.iter().filter(|_| extras.contains('N')));
    let textured = 2 * usize::from(extras.contains("ST"));
    let channels = if extras.contains('C') { columns.len().saturating_sub(names.len() + textured) } else { 0 };
    names.extend(COLOUR.iter().chain(&["alpha"]).take(channels).filter(|_| channels >= 3));
    let names = names.into_iter().copied().chain(std::iter::repeat(""));
    cloud.fields = names.zip(&columns).map(|(name, column): (&str, _)| Field::new(name, narrowest(column))).collect();

    let (mut corners, mut ends) = (Vec::new(), Vec::new());
    for face in 0..face_count {
        let (number, line) = lines.next().ok_or_else(|| cut_short(vertices + face_count, vertices + face))?;
        let mut words = line.split_ascii_whitespace();
        let mut next = || {
            let whole = words.next().and_then(|word| word.parse::<i32>().ok());
            whole.ok_or_else(|| format!("line {number}: a face needs a count, and that many vertex numbers"))
        };
        for _ in 0..next()? {
            corners.push(next()?);
        }
        ends.push(corners.len());
    }
    let elements = vec![Element::faces(corners, ends)];
    faces::check(&elements, vertices)?;
    Ok(Document { elements, ..Document::new(cloud) })
}
