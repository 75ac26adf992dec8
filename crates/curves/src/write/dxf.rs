//! DXF of release 12, which every CAD program reads.

use std::fmt::Display;
use std::io::{self, Write};

use sfd_cloud::{Curve, CurveShape, Point, Wireframe};

use crate::Vector;

/// With AutoCAD's colour numbers: red, blue and yellow.
const LAYERS: [(&str, u8); 3] = [("CREASES", 1), ("BOUNDARIES", 5), ("CORNERS", 2)];

pub(super) fn write(wireframe: &Wireframe, out: impl Write) -> io::Result<()> {
    let mut dxf = Dxf(out);
    dxf.groups(&[(0, &"SECTION"), (2, &"HEADER"), (9, &"$ACADVER"), (1, &"AC1009"), (0, &"ENDSEC")])?;
    dxf.groups(&[(0, &"SECTION"), (2, &"TABLES"), (0, &"TABLE"), (2, &"LTYPE"), (70, &1)])?;
    dxf.groups(&[(0, &"LTYPE"), (2, &"CONTINUOUS"), (70, &0), (3, &"Solid"), (72, &65), (73, &0), (40, &0)])?;
    dxf.groups(&[(0, &"ENDTAB"), (0, &"TABLE"), (2, &"LAYER"), (70, &LAYERS.len())])?;
    for (name, colour) in LAYERS {
        dxf.groups(&[(0, &"LAYER"), (2, &name), (70, &0), (62, &colour), (6, &"CONTINUOUS")])?;
    }
    dxf.groups(&[(0, &"ENDTAB"), (0, &"ENDSEC"), (0, &"SECTION"), (2, &"ENTITIES")])?;
    for curve in &wireframe.curves {
        dxf.curve(curve)?;
    }
    for &corner in &wireframe.corners {
        dxf.entity("POINT", LAYERS[2].0, corner)?;
    }
    dxf.groups(&[(0, &"ENDSEC"), (0, &"EOF")])
}

struct Dxf<W>(W);

impl<W: Write> Dxf<W> {
    fn groups(&mut self, groups: &[(u16, &dyn Display)]) -> io::Result<()> {
        groups.iter().try_for_each(|(code, value)| writeln!(self.0, "{code:3}\n{value}"))
    }

    fn point(&mut self, code: u16, [x, y, z]: Point) -> io::Result<()> {
        self.groups(&[(code, &x), (code + 10, &y), (code + 20, &z)])
    }

    fn entity(&mut self, kind: &str, layer: &str, at: Point) -> io::Result<()> {
        self.groups(&[(0, &kind), (8, &layer)])?;
        self.point(10, at)
    }

    fn curve(&mut self, curve: &Curve) -> io::Result<()> {
        let layer = LAYERS[usize::from(curve.boundary)].0;
        let [first, .., last] = curve.points[..] else { return Ok(()) };
        match curve.shape {
            CurveShape::Line => {
                self.entity("LINE", layer, first)?;
                self.point(11, last)
            }
            CurveShape::Round { centre, normal, radius } => {
                let axes = object_axes(normal.into());
                let in_object = |vector: Vector| axes.map(|axis| axis.dot(&vector));
                self.entity(if curve.closed { "CIRCLE" } else { "ARC" }, layer, in_object(centre.into()))?;
                self.groups(&[(40, &radius)])?;
                self.point(210, normal)?;
                let [start, end] = [first, last].map(|end| {
                    let [x, y, _] = in_object(Vector::from(end) - Vector::from(centre));
                    y.atan2(x).to_degrees().rem_euclid(360.0)
                });
                if curve.closed { Ok(()) } else { self.groups(&[(50, &start), (51, &end)]) }
            }
            CurveShape::Polyline => {
                const IN_SPACE: u8 = 8;
                const VERTEX_IN_SPACE: u8 = 32;
                self.entity("POLYLINE", layer, [0.0; 3])?;
                self.groups(&[(66, &1), (70, &(IN_SPACE + u8::from(curve.closed)))])?;
                for &point in &curve.points {
                    self.entity("VERTEX", layer, point)?;
                    self.groups(&[(70, &VERTEX_IN_SPACE)])?;
                }
                self.groups(&[(0, &"SEQEND"), (8, &layer)])
            }
        }
    }
}

/// The axes in which DXF gives a round entity, by its "arbitrary axis" rule.
fn object_axes(normal: Vector) -> [Vector; 3] {
    let is_upright = normal.x.abs() < 1.0 / 64.0 && normal.y.abs() < 1.0 / 64.0;
    let x = if is_upright { Vector::y() } else { Vector::z() }.cross(&normal).normalize();
    [x, normal.cross(&x), normal]
}
