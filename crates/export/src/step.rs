//! A boundary model as STEP, in the protocol AP214 and in millimetres.

use std::f64::consts::TAU;
use std::fmt::Display;
use std::io::{self, Write};

use sfd_brep::{Curve, Edge, Face, Geometry, Model, SplineCurve};
use sfd_cloud::vector::perpendiculars;
use sfd_faces::Surface;

use crate::Vector;
use crate::seams::{apex, with_seams};

const HEADER: &str = "ISO-10303-21;
HEADER;
FILE_DESCRIPTION(('A solid from a scan'),'2;1');
FILE_NAME('solid','',(''),(''),'sfd','sfd','');
FILE_SCHEMA(('AUTOMOTIVE_DESIGN { 1 0 10303 214 1 1 1 1 }'));
ENDSEC;
DATA;
#1=APPLICATION_CONTEXT('core data for automotive mechanical design processes');
#2=APPLICATION_PROTOCOL_DEFINITION('international standard','automotive_design',2000,#1);
#3=PRODUCT_CONTEXT('',#1,'mechanical');
#4=PRODUCT('solid','solid','',(#3));
#5=PRODUCT_DEFINITION_FORMATION('','',#4);
#6=PRODUCT_DEFINITION_CONTEXT('part definition',#1,'design');
#7=PRODUCT_DEFINITION('design','',#5,#6);
#8=PRODUCT_DEFINITION_SHAPE('','',#7);
#9=(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT(.MILLI.,.METRE.));
#10=(NAMED_UNIT(*)PLANE_ANGLE_UNIT()SI_UNIT($,.RADIAN.));
#11=(NAMED_UNIT(*)SI_UNIT($,.STERADIAN.)SOLID_ANGLE_UNIT());
#12=(GEOMETRIC_REPRESENTATION_CONTEXT(2)PARAMETRIC_REPRESENTATION_CONTEXT()REPRESENTATION_CONTEXT('',''));
";

/// Writes a valid model, whose unit is so many `millimetres`.
pub fn write_step(model: &Model, millimetres: f64, mut out: impl Write) -> io::Result<()> {
    let apexes = model.faces.iter().map(|face| apex(model, face)).collect();
    let model = &with_seams(model);
    let mut step = Step { model, millimetres, entities: Vec::new(), surfaces: Vec::new(), apexes };
    step.surfaces = model.faces.iter().map(|face| step.surface(face)).collect();
    let vertex = |step: &mut Step, at: Vector| {
        let point = step.point(at);
        step.add(format!("VERTEX_POINT('',{point})"))
    };
    let mut vertices = vec![None; model.vertices.len()];
    let mut edges = Vec::new();
    for edge in &model.edges {
        let [from, to] = edge
            .vertices
            .map(|own| vertices[own].get_or_insert_with(|| vertex(&mut step, model.vertices[own])).clone());
        let curve = step.curve(edge);
        edges.push(step.add(format!("EDGE_CURVE('',{from},{to},{curve},.T.)")));
    }
    let bodies = list(model.bodies.iter().map(|shells| step.body(shells, &edges)));
    let accuracy = step.length(model.tolerance);
    let accuracy =
        step.add(format!("UNCERTAINTY_MEASURE_WITH_UNIT(LENGTH_MEASURE({accuracy}),#9,'distance_accuracy_value','')"));
    let context = step.add(format!(
        "(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNCERTAINTY_ASSIGNED_CONTEXT(({accuracy}))\
         GLOBAL_UNIT_ASSIGNED_CONTEXT((#9,#10,#11))REPRESENTATION_CONTEXT('',''))"
    ));
    let shape = step.add(format!("ADVANCED_BREP_SHAPE_REPRESENTATION('',{bodies},{context})"));
    step.add(format!("SHAPE_DEFINITION_REPRESENTATION(#8,{shape})"));
    out.write_all(HEADER.as_bytes())?;
    step.entities.iter().try_for_each(|entity| writeln!(out, "{entity}"))?;
    writeln!(out, "ENDSEC;\nEND-ISO-10303-21;")
}

struct Step<'a> {
    model: &'a Model,
    millimetres: f64,
    entities: Vec<String>,
    /// Each face's, and a point of it if it is a sphere or a torus.
    surfaces: Vec<(String, Vector)>,
    /// Of the faces that have one. A reader that is left to find it can take the face's other side.
    apexes: Vec<Option<Vector>>,
}

/// With all its digits, and the decimal point that STEP needs.
fn real(value: f64) -> String {
    let text = format!("{value:E}");
    if text.contains('.') { text } else { text.replace('E', ".E") }
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    format!("({})", Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(","))
}

fn logical(value: bool) -> &'static str {
    if value { ".T." } else { ".F." }
}

/// The multiplicities and the values of a cubic spline's even knots.
fn knots(poles: usize) -> [String; 2] {
    let knots = || 0..=poles - 3;
    [list(knots().map(|knot| if knot % (poles - 3) == 0 { 4 } else { 1 })), list(knots().map(|knot| real(knot as f64)))]
}

fn spline_curve(poles: &[String]) -> String {
    let [counts, values] = knots(poles.len());
    format!("B_SPLINE_CURVE_WITH_KNOTS('',3,{},.UNSPECIFIED.,.F.,.F.,{counts},{values},.UNSPECIFIED.)", list(poles))
}

impl Step<'_> {
    /// Returns its name.
    fn add(&mut self, entity: String) -> String {
        let name = format!("#{}", 13 + self.entities.len());
        self.entities.push(format!("{name}={entity};"));
        name
    }

    fn length(&self, length: f64) -> String {
        real(length * self.millimetres)
    }

    fn point(&mut self, at: Vector) -> String {
        self.add(format!("CARTESIAN_POINT('',{})", list(at.iter().map(|&value| self.length(value)))))
    }

    fn direction(&mut self, way: Vector) -> String {
        self.add(format!("DIRECTION('',{})", list(way.normalize().iter().map(|&value| real(value)))))
    }

    fn frame(&mut self, origin: Vector, z: Vector, x: Vector) -> String {
        let (origin, z, x) = (self.point(origin), self.direction(z), self.direction(x));
        self.add(format!("AXIS2_PLACEMENT_3D('',{origin},{z},{x})"))
    }

    fn curve(&mut self, edge: &Edge) -> String {
        let entity = match edge.curve {
            Curve::Line([from, to]) => {
                let (start, direction) = (self.point(from), self.direction(to - from));
                format!("LINE('',{start},{})", self.add(format!("VECTOR('',{direction},1.)")))
            }
            Curve::Ellipse { centre, axes: [x, y], .. } => {
                let (frame, [long, short]) =
                    (self.frame(centre, x.cross(&y), x), [x, y].map(|axis| self.length(axis.norm())));
                if edge.curve.kind() == "ellipse" {
                    format!("ELLIPSE('',{frame},{long},{short})")
                } else {
                    format!("CIRCLE('',{frame},{long})")
                }
            }
            Curve::Spline(ref spline) => {
                let poles = Vec::from_iter(spline.poles().into_iter().map(|pole| self.point(pole)));
                let curve = self.add(spline_curve(&poles));
                // A reader's own projection onto a spline can go astray, and here it is known exactly.
                let on_faces = Vec::from_iter(edge.faces.into_iter().filter_map(|face| self.on_face(spline, face)));
                if on_faces.is_empty() {
                    return curve;
                }
                format!("SURFACE_CURVE('',{curve},{},.CURVE_3D.)", list(on_faces))
            }
        };
        self.add(entity)
    }

    /// A curve in the parameters of a face, if that is a spline.
    fn on_face(&mut self, curve: &SplineCurve, face: usize) -> Option<String> {
        let Geometry::Spline(surface) = &self.model.faces[face].geometry else { return None };
        let pole = |pole: Vector| format!("CARTESIAN_POINT('',{})", list(surface.parameters(pole).map(real)));
        let poles = Vec::from_iter(curve.poles().into_iter().map(|at| self.add(pole(at))));
        let flat = self.add(spline_curve(&poles));
        let flat = self.add(format!("DEFINITIONAL_REPRESENTATION('',({flat}),#12)"));
        Some(self.add(format!("PCURVE('',{},{flat})", self.surfaces[face].0)))
    }

    fn body(&mut self, shells: &[Vec<usize>], edges: &[String]) -> String {
        // A void is written as a body of its own, and then turned inside out.
        let mut shell = |(number, faces): (usize, &Vec<usize>)| {
            let faces = list(faces.iter().map(|&face| self.face(face, edges, number == 0)));
            let shell = self.add(format!("CLOSED_SHELL('',{faces})"));
            if number == 0 { shell } else { self.add(format!("ORIENTED_CLOSED_SHELL('',*,{shell},.F.)")) }
        };
        let shells: Vec<String> = shells.iter().enumerate().map(&mut shell).collect();
        self.add(match &shells[1..] {
            [] => format!("MANIFOLD_SOLID_BREP('',{})", shells[0]),
            voids => format!("BREP_WITH_VOIDS('',{},{})", shells[0], list(voids)),
        })
    }

    fn face(&mut self, number: usize, edges: &[String], is_outer: bool) -> String {
        let (face, (surface, pole)) = (&self.model.faces[number], self.surfaces[number].clone());
        let mut loops = Vec::new();
        for own in &face.loops {
            let uses = list(own.iter().map(|&(edge, forward)| {
                self.add(format!("ORIENTED_EDGE('',*,*,{},{})", edges[edge], logical(forward)))
            }));
            loops.push(self.add(format!("EDGE_LOOP('',{uses})")));
        }
        if let Some(at) = self.apexes[number].or(loops.is_empty().then_some(pole)) {
            let point = self.point(at);
            let vertex = self.add(format!("VERTEX_POINT('',{point})"));
            loops.push(self.add(format!("VERTEX_LOOP('',{vertex})")));
        }
        let bounds = list(loops.iter().map(|own| self.add(format!("FACE_BOUND('',{own},{})", logical(is_outer)))));
        let is_outward = !matches!(face.geometry, Geometry::Analytic(_, false));
        self.add(format!("ADVANCED_FACE('',{bounds},{surface},{})", logical(is_outward == is_outer)))
    }

    /// It begins at the face's seam, or else away from its edges, as its poles are.
    fn surface(&mut self, Face { geometry, loops, .. }: &Face) -> (String, Vector) {
        let curves = loops.iter().flatten().map(|&(edge, _)| &self.model.edges[edge].curve);
        let border = &Vec::from_iter(curves.flat_map(|curve| (0..24).map(|step| curve.at(f64::from(step) / 24.0))));
        let edges = loops.iter().flatten().map(|&(edge, _)| &self.model.edges[edge]);
        let on_seam = edges
            .filter(|edge| edge.faces[0] == edge.faces[1])
            .map(|edge| self.model.vertices[edge.vertices[0]])
            .next();
        let seam = |origin: Vector, axis: Vector| {
            on_seam.map_or_else(
                || widest_gap(origin, axis, border),
                |at| axis.cross(&(at - origin)).cross(&axis).normalize(),
            )
        };
        let mut pole = Vector::zeros();
        let entity = match *geometry {
            Geometry::Analytic(Surface::Plane { point, normal }, _) => {
                format!("PLANE('',{})", self.frame(point, normal, perpendiculars(normal.into())[0].into()))
            }
            Geometry::Analytic(Surface::Cylinder { point, axis, radius }, _) => {
                format!(
                    "CYLINDRICAL_SURFACE('',{},{})",
                    self.frame(point, axis, seam(point, axis)),
                    self.length(radius)
                )
            }
            Geometry::Analytic(Surface::Cone { point, axis, radius, half_angle }, _) => {
                let frame = self.frame(point, axis * half_angle.signum(), seam(point, axis));
                format!("CONICAL_SURFACE('',{frame},{},{})", self.length(radius), real(half_angle.abs()))
            }
            Geometry::Analytic(Surface::Sphere { centre, radius }, _) => {
                let axis = polar_axis(centre, border);
                pole = centre + axis * radius;
                format!(
                    "SPHERICAL_SURFACE('',{},{})",
                    self.frame(centre, axis, seam(centre, axis)),
                    self.length(radius)
                )
            }
            Geometry::Analytic(Surface::Torus { centre, axis, major_radius, radius }, _) => {
                let x = seam(centre, axis);
                pole = centre + x * (major_radius + radius);
                let sizes =
                    format!("'',{},{},{}", self.frame(centre, axis, x), self.length(major_radius), self.length(radius));
                match major_radius > radius {
                    true => format!("TOROIDAL_SURFACE({sizes})"),
                    false => format!("DEGENERATE_TOROIDAL_SURFACE({sizes},.T.)"),
                }
            }
            Geometry::Spline(ref spline) => {
                let rows = spline.poles();
                let ([u_counts, u], [v_counts, v]) = (knots(rows.len()), knots(rows[0].len()));
                let poles = list(rows.into_iter().map(|row| list(row.into_iter().map(|pole| self.point(pole)))));
                format!(
                    "B_SPLINE_SURFACE_WITH_KNOTS('',3,3,{poles},.UNSPECIFIED.,.F.,.F.,.F.,{u_counts},{v_counts},{u},{v},.UNSPECIFIED.)"
                )
            }
            Geometry::Mesh => unreachable!("a valid model has facets in its place"),
        };
        (self.add(entity), pole)
    }
}

/// The direction from an axis that is furthest from all points of a border.
fn widest_gap(origin: Vector, axis: Vector, border: &[Vector]) -> Vector {
    let [x, y] = perpendiculars(axis.into()).map(Vector::from);
    let mut angles: Vec<f64> = border.iter().map(|at| (at - origin).dot(&y).atan2((at - origin).dot(&x))).collect();
    angles.sort_by(f64::total_cmp);
    angles.push(angles.first().unwrap_or(&0.0) + TAU);
    let widest = angles.array_windows().max_by(|[a, b], [c, d]| (b - a).total_cmp(&(d - c)));
    let (sin, cos) = widest.map_or(0.0, |[from, to]| (from + to) / 2.0).sin_cos();
    x * cos + y * sin
}

/// Of some axes on a spiral, the one whose poles are furthest from a border.
fn polar_axis(centre: Vector, border: &[Vector]) -> Vector {
    let axis = |step: u8| {
        let (z, (sin, cos)) = (1.0 - f64::from(step) / 100.0, (2.4 * f64::from(step)).sin_cos());
        Vector::new(cos * (1.0 - z * z).sqrt(), sin * (1.0 - z * z).sqrt(), z)
    };
    let nearness = |axis: &Vector| border.iter().map(|at| (at - centre).dot(axis).abs()).fold(0.0, f64::max);
    (0..100).map(axis).min_by(|a, b| nearness(a).total_cmp(&nearness(b))).unwrap_or(Vector::z())
}
