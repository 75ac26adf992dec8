//! DXF of release 12, which every CAD program reads.

use std::fmt::Display;
use std::io::{self, Write};

use sfd_cloud::{Curve, CurveShape, Point};

use super::{Content, Drawing};
use crate::Vector;

/// With AutoCAD's colour numbers: red, blue, yellow and cyan.
const CURVE_LAYERS: &[(&str, u8)] = &[("CREASES", 1), ("BOUNDARIES", 5), ("CORNERS", 2), ("BOUNDARY_CORNERS", 4)];
/// Green and magenta.
const FACE_LAYERS: &[(&str, u8)] = &[("FACES", 3), ("HOLES", 6)];
/// Lengths in metres, and their numbers in `$INSUNITS`. The last is the US survey foot.
const UNITS: [(f64, u8); 7] =
    [(0.0254, 1), (0.3048, 2), (0.001, 4), (0.01, 5), (1.0, 6), (1000.0, 7), (1200.0 / 3937.0, 21)];

pub(super) fn write(&Drawing { found, content, system }: &Drawing, out: impl Write) -> io::Result<()> {
    let mut dxf = Dxf(out);
    dxf.groups(&[(0, &"SECTION"), (2, &"HEADER"), (9, &"$ACADVER"), (1, &"AC1009")])?;
    if let Some((_, code)) = UNITS.iter().find(|unit| system.unit.is_some_and(|own| (own / unit.0 - 1.0).abs() < 1e-7))
    {
        dxf.groups(&[(9, &"$INSUNITS"), (70, code)])?;
    }
    let layers = if content == Content::Curves { CURVE_LAYERS } else { FACE_LAYERS };
    dxf.groups(&[(0, &"ENDSEC"), (0, &"SECTION"), (2, &"TABLES"), (0, &"TABLE"), (2, &"LTYPE"), (70, &1)])?;
    dxf.groups(&[(0, &"LTYPE"), (2, &"CONTINUOUS"), (70, &0), (3, &"Solid"), (72, &65), (73, &0), (40, &0)])?;
    dxf.groups(&[(0, &"ENDTAB"), (0, &"TABLE"), (2, &"LAYER"), (70, &layers.len())])?;
    for (name, colour) in layers {
        dxf.groups(&[(0, &"LAYER"), (2, name), (70, &0), (62, colour), (6, &"CONTINUOUS")])?;
    }
    dxf.groups(&[(0, &"ENDTAB"), (0, &"ENDSEC"), (0, &"SECTION"), (2, &"ENTITIES")])?;
    if content == Content::Curves {
        for curve in &found.wireframe.curves {
            dxf.curve(curve, layers[usize::from(curve.boundary)].0)?;
        }
        for (corners, (layer, _)) in
            [&found.wireframe.corners, &found.wireframe.boundary_corners].iter().zip(&layers[2..])
        {
            corners.iter().try_for_each(|&corner| dxf.entity("POINT", layer, corner))?;
        }
    } else {
        for ring in found.outlines.iter().flatten() {
            dxf.curve(&Curve { closed: true, points: ring.clone(), ..Curve::default() }, layers[0].0)?;
        }
        for (hole, side) in found.segmentation.holes.iter().flat_map(|hole| [(hole, -0.5), (hole, 0.5)]) {
            dxf.round(
                "CIRCLE",
                layers[1].0,
                hole.centre + hole.axis * (side * hole.depth),
                hole.axis,
                hole.diameter / 2.0,
            )?;
        }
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

    fn round(&mut self, kind: &str, layer: &str, centre: Vector, normal: Vector, radius: f64) -> io::Result<()> {
        self.entity(kind, layer, object_axes(normal).map(|axis| axis.dot(&centre)))?;
        self.groups(&[(40, &radius)])?;
        self.point(210, normal.into())
    }

    fn curve(&mut self, curve: &Curve, layer: &str) -> io::Result<()> {
        let [first, .., last] = curve.points[..] else { return Ok(()) };
        match curve.shape {
            CurveShape::Line => {
                self.entity("LINE", layer, first)?;
                self.point(11, last)
            }
            CurveShape::Round { centre, normal, radius } => {
                self.round(if curve.closed { "CIRCLE" } else { "ARC" }, layer, centre.into(), normal.into(), radius)?;
                let [start, end] = [first, last].map(|end| {
                    let [x, y, _] =
                        object_axes(normal.into()).map(|axis| axis.dot(&(Vector::from(end) - Vector::from(centre))));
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
