//! DXF of AutoCAD 2000, the first that states its unit. Each object has a handle and an owner, and AutoCAD refuses a
//! file that lacks one of the standard tables, blocks or dictionaries.

use std::fmt::{self, Display};
use std::io::{self, Write};

use sfd_cloud::{Curve, CurveShape, Point};

use crate::{Content, Drawing, Vector, faces};

/// With AutoCAD's colour numbers: red, blue, yellow and cyan.
const CURVE_LAYERS: &[(&str, u8)] = &[("CREASES", 1), ("BOUNDARIES", 5), ("CORNERS", 2), ("BOUNDARY_CORNERS", 4)];
/// Green and magenta.
const FACE_LAYERS: &[(&str, u8)] = &[("FACES", 3), ("HOLES", 6)];
/// Lengths in metres, and their numbers in `$INSUNITS`. The last is the US survey foot.
const UNITS: [(f64, u8); 7] =
    [(0.0254, 1), (0.3048, 2), (0.001, 4), (0.01, 5), (1.0, 6), (1000.0, 7), (1200.0 / 3937.0, 21)];

/// The handles of the objects that others name. Those of the rest follow.
const NO_OWNER: Handle = Handle(0);
const ROOT: Handle = Handle(1);
const GROUPS: Handle = Handle(2);
const PLOT_STYLES: Handle = Handle(3);
const NORMAL_STYLE: Handle = Handle(4);
const MODEL_SPACE: Handle = Handle(5);
const PAPER_SPACE: Handle = Handle(6);
const SPACES: [(&str, Handle); 2] = [("*Model_Space", MODEL_SPACE), ("*Paper_Space", PAPER_SPACE)];

type Groups<'a> = &'a [(u16, &'a dyn Display)];

#[derive(Clone, Copy)]
struct Handle(usize);

impl Display for Handle {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:X}", self.0)
    }
}

pub(crate) fn write(drawing: &Drawing, mut out: impl Write) -> io::Result<()> {
    let layers = if drawing.content == Content::Curves { CURVE_LAYERS } else { FACE_LAYERS };
    // The header comes first, and names the first handle that the rest leaves free.
    let mut body = Dxf { out: Vec::new(), last: PAPER_SPACE };
    body.section("CLASSES", |_| Ok(()))?;
    body.section("TABLES", |dxf| dxf.tables(layers))?;
    body.section("BLOCKS", Dxf::blocks)?;
    body.section("ENTITIES", |dxf| entities(dxf, drawing, layers))?;
    body.section("OBJECTS", Dxf::dictionaries)?;
    body.groups(&[(0, &"EOF")])?;

    let is_own = |unit: &&(f64, u8)| drawing.system.unit.is_some_and(|own| (own / unit.0 - 1.0).abs() < 1e-7);
    let (unit, free) = (UNITS.iter().find(is_own).map_or(0, |unit| unit.1), body.next_handle());
    Dxf { out: &mut out, last: free }.section("HEADER", |dxf| {
        dxf.groups(&[(9, &"$ACADVER"), (1, &"AC1015"), (9, &"$HANDSEED"), (5, &free), (9, &"$INSUNITS"), (70, &unit)])
    })?;
    out.write_all(&body.out)
}

fn entities(
    dxf: &mut Dxf<Vec<u8>>,
    drawing @ &Drawing { found, content, .. }: &Drawing,
    layers: &[(&str, u8)],
) -> io::Result<()> {
    if content == Content::Curves {
        for curve in &found.wireframe.curves {
            dxf.curve(curve, layers[usize::from(curve.boundary)].0)?;
        }
        for (corners, (layer, _)) in
            [&found.wireframe.corners, &found.wireframe.boundary_corners].iter().zip(&layers[2..])
        {
            corners.iter().try_for_each(|&corner| dxf.entity("POINT", "AcDbPoint", layer, corner))?;
        }
    } else {
        for ring in found.outlines.iter().chain(&faces::loops(drawing)).flatten() {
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
    Ok(())
}

struct Dxf<W> {
    out: W,
    last: Handle,
}

impl<W: Write> Dxf<W> {
    fn groups(&mut self, groups: Groups) -> io::Result<()> {
        groups.iter().try_for_each(|(code, value)| writeln!(self.out, "{code:3}\n{value}"))
    }

    fn next_handle(&mut self) -> Handle {
        self.last.0 += 1;
        self.last
    }

    fn section(&mut self, name: &str, fill: impl FnOnce(&mut Self) -> io::Result<()>) -> io::Result<()> {
        self.groups(&[(0, &"SECTION"), (2, &name)])?;
        fill(self)?;
        self.groups(&[(0, &"ENDSEC")])
    }

    fn tables(&mut self, layers: &[(&str, u8)]) -> io::Result<()> {
        let layers = [&[("0", 7)], layers].concat();
        let tables: [(&str, &str, &[&str]); 9] = [
            ("VPORT", "", &[]),
            ("LTYPE", "Linetype", &["ByBlock", "ByLayer", "Continuous"]),
            ("LAYER", "Layer", &Vec::from_iter(layers.iter().map(|layer| layer.0))),
            ("STYLE", "TextStyle", &["Standard"]),
            ("VIEW", "", &[]),
            ("UCS", "", &[]),
            ("APPID", "RegApp", &["ACAD"]),
            ("DIMSTYLE", "DimStyle", &["Standard"]),
            ("BLOCK_RECORD", "Block", &SPACES.map(|space| space.0)),
        ];
        for (kind, class, names) in tables {
            let table = self.next_handle();
            self.groups(&[(0, &"TABLE"), (2, &kind), (5, &table), (330, &NO_OWNER)])?;
            self.groups(&[(100, &"AcDbSymbolTable"), (70, &names.len())])?;
            if kind == "DIMSTYLE" {
                self.groups(&[(100, &"AcDbDimStyleTable")])?;
            }
            for (number, name) in names.iter().enumerate() {
                let handle = if kind == "BLOCK_RECORD" { SPACES[number].1 } else { self.next_handle() };
                self.groups(&[(0, &kind), (if kind == "DIMSTYLE" { 105 } else { 5 }, &handle), (330, &table)])?;
                self.groups(&[(100, &"AcDbSymbolTableRecord"), (100, &format!("AcDb{class}TableRecord")), (2, name)])?;
                match kind {
                    "LTYPE" => self.groups(&[(70, &0), (3, &""), (72, &65), (73, &0), (40, &0)]),
                    "LAYER" => {
                        self.groups(&[(70, &0), (62, &layers[number].1), (6, &"Continuous"), (390, &NORMAL_STYLE)])
                    }
                    "STYLE" => self.groups(&[(70, &0), (40, &0), (41, &1), (50, &0), (71, &0), (42, &1), (3, &"txt")]),
                    "BLOCK_RECORD" => Ok(()),
                    _ => self.groups(&[(70, &0)]),
                }?;
            }
            self.groups(&[(0, &"ENDTAB")])?;
        }
        Ok(())
    }

    fn blocks(&mut self) -> io::Result<()> {
        SPACES.into_iter().try_for_each(|(name, record)| {
            self.owned("BLOCK", record, "0")?;
            self.groups(&[(100, &"AcDbBlockBegin"), (2, &name), (70, &0)])?;
            self.point(10, [0.0; 3])?;
            self.groups(&[(3, &name), (1, &"")])?;
            self.owned("ENDBLK", record, "0")?;
            self.groups(&[(100, &"AcDbBlockEnd")])
        })
    }

    fn dictionaries(&mut self) -> io::Result<()> {
        self.groups(&[(0, &"DICTIONARY"), (5, &ROOT), (330, &NO_OWNER), (100, &"AcDbDictionary")])?;
        self.groups(&[(3, &"ACAD_GROUP"), (350, &GROUPS), (3, &"ACAD_PLOTSTYLENAME"), (350, &PLOT_STYLES)])?;
        self.groups(&[(0, &"DICTIONARY"), (5, &GROUPS), (330, &ROOT), (100, &"AcDbDictionary")])?;
        self.groups(&[(0, &"ACDBDICTIONARYWDFLT"), (5, &PLOT_STYLES), (330, &ROOT), (100, &"AcDbDictionary")])?;
        self.groups(&[
            (3, &"Normal"),
            (350, &NORMAL_STYLE),
            (100, &"AcDbDictionaryWithDefault"),
            (340, &NORMAL_STYLE),
        ])?;
        self.groups(&[(0, &"ACDBPLACEHOLDER"), (5, &NORMAL_STYLE), (330, &PLOT_STYLES)])
    }

    /// Begins an entity.
    fn owned(&mut self, kind: &str, owner: Handle, layer: &str) -> io::Result<()> {
        let handle = self.next_handle();
        self.groups(&[(0, &kind), (5, &handle), (330, &owner), (100, &"AcDbEntity"), (8, &layer)])
    }

    fn point(&mut self, code: u16, [x, y, z]: Point) -> io::Result<()> {
        self.groups(&[(code, &x), (code + 10, &y), (code + 20, &z)])
    }

    fn entity(&mut self, kind: &str, class: &str, layer: &str, at: Point) -> io::Result<()> {
        self.owned(kind, MODEL_SPACE, layer)?;
        self.groups(&[(100, &class)])?;
        self.point(10, at)
    }

    fn round(&mut self, kind: &str, layer: &str, centre: Vector, normal: Vector, radius: f64) -> io::Result<()> {
        self.entity(kind, "AcDbCircle", layer, object_axes(normal).map(|axis| axis.dot(&centre)))?;
        self.groups(&[(40, &radius)])?;
        self.point(210, normal.into())
    }

    fn curve(&mut self, curve: &Curve, layer: &str) -> io::Result<()> {
        let [first, .., last] = curve.points[..] else { return Ok(()) };
        match curve.shape {
            CurveShape::Line => {
                self.entity("LINE", "AcDbLine", layer, first)?;
                self.point(11, last)
            }
            CurveShape::Round { centre, normal, radius } => {
                self.round(if curve.closed { "CIRCLE" } else { "ARC" }, layer, centre.into(), normal.into(), radius)?;
                let [start, end] = [first, last].map(|end| {
                    let [x, y, _] =
                        object_axes(normal.into()).map(|axis| axis.dot(&(Vector::from(end) - Vector::from(centre))));
                    y.atan2(x).to_degrees().rem_euclid(360.0)
                });
                if curve.closed { Ok(()) } else { self.groups(&[(100, &"AcDbArc"), (50, &start), (51, &end)]) }
            }
            CurveShape::Polyline => {
                const IN_SPACE: u8 = 8;
                const VERTEX_IN_SPACE: u8 = 32;
                self.entity("POLYLINE", "AcDb3dPolyline", layer, [0.0; 3])?;
                let polyline = self.last;
                self.groups(&[(66, &1), (70, &(IN_SPACE + u8::from(curve.closed)))])?;
                for &point in &curve.points {
                    self.owned("VERTEX", polyline, layer)?;
                    self.groups(&[(100, &"AcDbVertex"), (100, &"AcDb3dPolylineVertex")])?;
                    self.point(10, point)?;
                    self.groups(&[(70, &VERTEX_IN_SPACE)])?;
                }
                self.owned("SEQEND", polyline, layer)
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
