//! OBJ and PLY, in which curves that meet share a vertex.

use std::collections::HashMap;
use std::io::{self, Write};

use sfd_cloud::{Point, Wireframe};

pub(crate) fn obj(wireframe: &Wireframe, mut out: impl Write) -> io::Result<()> {
    let (vertices, runs) = numbered(wireframe);
    for [x, y, z] in vertices {
        writeln!(out, "v {x} {y} {z}")?;
    }
    for (name, boundary) in [("creases", false), ("boundaries", true)] {
        writeln!(out, "g {name}")?;
        for (_, run) in wireframe.curves.iter().zip(&runs).filter(|(curve, _)| curve.boundary == boundary) {
            let numbers: Vec<String> = run.iter().map(|vertex| (vertex + 1).to_string()).collect();
            writeln!(out, "l {}", numbers.join(" "))?;
        }
    }
    writeln!(out, "g corners")?;
    let [creases, rims] = [&wireframe.corners, &wireframe.boundary_corners].map(Vec::len);
    (1..=creases).try_for_each(|corner| writeln!(out, "p {corner}"))?;
    if rims > 0 {
        writeln!(out, "g boundary_corners")?;
    }
    (creases + 1..=creases + rims).try_for_each(|corner| writeln!(out, "p {corner}"))
}

pub(crate) fn ply(wireframe: &Wireframe, mut out: impl Write) -> io::Result<()> {
    let (vertices, runs) = numbered(wireframe);
    let edges: usize = runs.iter().map(|run| run.windows(2).len()).sum();
    writeln!(out, "ply\nformat ascii 1.0\nelement vertex {}", vertices.len())?;
    writeln!(out, "property double x\nproperty double y\nproperty double z\nproperty uchar corner")?;
    writeln!(out, "element edge {edges}")?;
    writeln!(out, "property int vertex1\nproperty int vertex2\nproperty int curve\nproperty uchar boundary")?;
    writeln!(out, "end_header")?;
    for (number, [x, y, z]) in vertices.into_iter().enumerate() {
        writeln!(out, "{x} {y} {z} {}", u8::from(number < wireframe.corners.len()))?;
    }
    for (number, (curve, run)) in wireframe.curves.iter().zip(&runs).enumerate() {
        for edge in run.windows(2) {
            writeln!(out, "{} {} {number} {}", edge[0], edge[1], u8::from(curve.boundary))?;
        }
    }
    Ok(())
}

/// The distinct points, corners first, and each curve's numbers among them. A closed curve ends with its first.
fn numbered(wireframe: &Wireframe) -> (Vec<Point>, Vec<Vec<usize>>) {
    let mut vertices = [&wireframe.corners[..], &wireframe.boundary_corners].concat();
    let mut numbers: HashMap<_, _> = vertices.iter().map(|corner| corner.map(f64::to_bits)).zip(0..).collect();
    let mut number = |point: &Point| {
        *numbers.entry(point.map(f64::to_bits)).or_insert_with(|| {
            vertices.push(*point);
            vertices.len() - 1
        })
    };
    let mut runs = Vec::new();
    for curve in &wireframe.curves {
        runs.push(curve.points.iter().chain(curve.points.first().filter(|_| curve.closed)).map(&mut number).collect());
    }
    (vertices, runs)
}
