//! The planes as OBJ faces.

use std::io::{self, Write};

use sfd_curves::{Reconstruction, plane_axes};
use sfd_faces::Surface;

use crate::Vector;

/// A group a plane. OBJ's polygons have no openings, so one that has any is cut into triangles.
pub(crate) fn obj(found: &Reconstruction, mut out: impl Write) -> io::Result<()> {
    let mut written = 0;
    for (number, (face, outline)) in found.segmentation.faces.iter().zip(&found.outlines).enumerate() {
        let (Some(Surface::Plane { point, normal }), false) = (face.surface, outline.is_empty()) else { continue };
        let corners = outline.concat();
        writeln!(out, "g face_{number}")?;
        corners.iter().try_for_each(|[x, y, z]| writeln!(out, "v {x} {y} {z}"))?;
        let (mut numbers, mut size): (Vec<usize>, _) = ((0..corners.len()).collect(), corners.len());
        if outline.len() > 1 {
            let flat =
                corners.iter().map(|&corner| plane_axes(normal).map(|axis| axis.dot(&(Vector::from(corner) - point))));
            let openings: Vec<usize> =
                (1..outline.len()).map(|count| outline[..count].iter().map(Vec::len).sum()).collect();
            earcut::Earcut::new().earcut(flat, &openings, &mut numbers);
            size = 3;
        }
        for polygon in numbers.chunks(size) {
            let numbers: Vec<String> = polygon.iter().map(|corner| (written + corner + 1).to_string()).collect();
            writeln!(out, "f {}", numbers.join(" "))?;
        }
        written += corners.len();
    }
    Ok(())
}
