//! Leica's PTX: every scan, moved by its pose into one cloud.

use sfd_cloud::{Cloud, Field, Point};

use crate::Document;
use crate::columns::narrowest;
use crate::error::{Outcome, check_promise, quoted};
use crate::names::COLOUR;
use crate::text::{decode, statements, value};

pub(crate) fn read(bytes: &[u8]) -> Outcome<Document> {
    let text = decode(bytes);
    let mut lines = statements(&text).peekable();
    let (mut points, mut scans, mut attributes) = (Vec::new(), Vec::new(), [const { Vec::new() }; 4]);
    let (mut row, mut widest, mut missed, mut scan) = (Vec::new(), 0, 0usize, 0);
    let mut scanners = Vec::new();
    while lines.peek().is_some() {
        let mut next = |widths: &[usize], row: &mut Vec<f64>| parse(lines.next(), widths, row);
        let mut header = Vec::new();
        // The columns and rows, the scanner's position and axes, and the pose as a matrix that rows are multiplied by.
        for width in [1, 1, 3, 3, 3, 3, 4, 4, 4, 4] {
            next(&[width], &mut row)?;
            header.push(row.clone());
        }
        let (rays, pose) = ((header[0][0] * header[1][0]) as usize, &header[6..]);
        // Points that are registered already have an identity for their pose, and some writers leave the position 0.
        let scanner = if header[2] == [0.0; 3] { &pose[3] } else { &header[2] };
        scanners.push(Some([0, 1, 2].map(|axis| scanner[axis])));
        check_promise(rays, 6, text.len())?;
        for _ in 0..rays {
            next(&[3, 4, 7], &mut row)?;
            if row[..3] == [0.0; 3] {
                missed += 1;
                continue;
            }
            let moved: Point =
                [0, 1, 2].map(|axis| (0..3).map(|i| row[i] * pose[i][axis]).sum::<f64>() + pose[3][axis]);
            points.push(moved);
            widest = widest.max(row.len());
            row.resize(7, 0.0);
            attributes.iter_mut().zip(&row[3..]).for_each(|(column, &value)| column.push(value));
        }
        scans.resize(points.len(), f64::from(scan));
        scan += 1;
    }
    let columns = ["intensity"].into_iter().chain(COLOUR).zip(&attributes).take(widest.saturating_sub(3));
    let columns = columns.chain((scan > 1).then_some(("scan", &scans)));
    let fields = columns.map(|(name, column)| Field::new(name, narrowest(column))).collect();
    let notes = Vec::from_iter((missed > 0).then(|| format!("{missed} rays that met nothing are no points")));
    Ok(Document { notes, scanners, ..Document::new(Cloud { points, fields }) })
}

/// Replaces `row` with a line's numbers, of which there must be one of these counts.
fn parse(line: Option<(usize, &str)>, widths: &[usize], row: &mut Vec<f64>) -> Outcome<()> {
    let (number, line) = line.ok_or("cut short before the end of a scan")?;
    row.clear();
    let all_numbers = line.split_whitespace().all(|word| value(word).map(|value| row.push(value)).is_some());
    if all_numbers && widths.contains(&row.len()) {
        return Ok(());
    }
    let widths = widths.iter().map(usize::to_string).collect::<Vec<_>>().join(" or ");
    Err(format!("line {number}: PTX has {widths} numbers here, and not {}", quoted(line)))
}
