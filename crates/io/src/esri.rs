//! ESRI's ASCII grids of heights.

use std::collections::HashMap;

use sfd_cloud::Cloud;

use crate::Document;
use crate::error::{Outcome, check_promise, cut_short, quoted};
use crate::text::{decode, statements, value};

/// Whether a text file is such a grid. They share the extension `.asc` with tables of points.
pub(crate) fn is_grid(bytes: &[u8]) -> bool {
    let start = decode(&bytes[..bytes.len().min(400)]).to_lowercase();
    let starts_a_line = |keyword| statements(&start).any(|(_, line)| line.starts_with(keyword));
    starts_a_line("ncols") && starts_a_line("nrows")
}

/// A point at the centre of each cell that has a height.
pub(crate) fn read(bytes: &[u8]) -> Outcome<Document> {
    let text = decode(bytes);
    let mut words =
        statements(&text).flat_map(|(number, line)| line.split_whitespace().map(move |word| (number, word)));
    let number = |(line, word): (usize, &str)| {
        value(word).ok_or_else(|| format!("line {line}: {} is not a number", quoted(word)))
    };
    let mut header = HashMap::new();
    while let Some((_, keyword)) = words.clone().next().filter(|(_, word)| value(word).is_none()) {
        header.insert(keyword.to_lowercase(), number(words.nth(1).ok_or("cut short in its header")?)?);
    }
    let get = |keyword: &str| header.get(keyword).copied().ok_or_else(|| format!("its header has no {keyword}"));
    let (columns, rows) = (get("ncols")? as usize, get("nrows")? as usize);
    let [dx, dy] = [get("dx").or_else(|_| get("cellsize"))?, get("dy").or_else(|_| get("cellsize"))?];
    let west = get("xllcenter").or_else(|_| get("xllcorner").map(|corner| corner + dx / 2.0))?;
    let south = get("yllcenter").or_else(|_| get("yllcorner").map(|corner| corner + dy / 2.0))?;
    let (cells, no_data) = (columns.saturating_mul(rows), get("nodata_value").unwrap_or(-9999.0));
    check_promise(cells, 2, text.len())?;

    let mut points = Vec::new();
    for cell in 0..cells {
        let height = number(words.next().ok_or_else(|| cut_short(cells, cell))?)?;
        // The lowest float, which often marks a gap, is printed with other digits in the header.
        if height as f32 != no_data as f32 && height.abs() < 1e30 {
            points.push([west + (cell % columns) as f64 * dx, south + (rows - 1 - cell / columns) as f64 * dy, height]);
        }
    }
    if let Some((line, _)) = words.next() {
        return Err(format!("line {line}: more values than the {columns} × {rows} that the header promises"));
    }
    let gaps = cells - points.len();
    Ok(Document {
        notes: Vec::from_iter((gaps > 0).then(|| format!("{gaps} cells that have no height are no points"))),
        ..Document::new(Cloud::new(points))
    })
}
