//! `sfd faces`.

use std::fmt;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use sfd_export::Content;
use sfdnet::{Face, FaceOptions, Hole, Kinds, Segmentation, Surface};

use crate::Context;
use crate::reconstruct::Reconstruct;
use crate::table::aligned;

/// The table has so many faces, and as many bores.
const LISTED: usize = 12;

#[derive(Args)]
pub struct Faces {
    #[command(flatten)]
    files: Reconstruct,
    /// How far from its face a point may lie, in the cloud's units [default: read from the points around it]
    #[arg(long, value_name = "LENGTH", value_parser = parse_tolerance)]
    tolerance: Option<f64>,
    /// Only these of plane, cylinder, cone, sphere, torus and freeform
    #[arg(long, value_name = "LIST")]
    kinds: Option<Kinds>,
}

#[derive(Serialize)]
struct Summary {
    faces: usize,
    planes: usize,
    cylinders: usize,
    cones: usize,
    spheres: usize,
    tori: usize,
    freeform: usize,
    holes: usize,
    fillets: usize,
    points: usize,
    on_faces: usize,
    #[serde(skip)]
    tables: Vec<String>,
}

impl Faces {
    pub fn run(self, context: &Context) -> Result<()> {
        let options =
            FaceOptions { tolerance: self.tolerance, kinds: self.kinds.unwrap_or_default(), ..self.files.options() };
        self.files.run(context, Content::Faces, &options, |found| {
            found.segmentation.note().inspect(|note| context.console.warn(format!("{note}, which --tolerance sets")));
            let faces = &found.segmentation.faces;
            let mut cylinders = faces.iter().filter(|face| face.kind() == "cylinder").peekable();
            if cylinders.peek().is_some() && cylinders.all(|face| face.convex.is_none()) {
                context.console.warn("nothing tells the material's side, and so a bore from a shaft; give --viewpoint");
            }
            let tables = if self.files.has_many_results() { Vec::new() } else { tables(&found.segmentation) };
            Summary { tables, ..Summary::of(&found.segmentation) }
        })
    }
}

fn parse_tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&length: &f64| length.is_normal() && length > 0.0).ok_or("it must be a positive length")
}

/// The largest faces and the bores, each table after an empty line.
fn tables(Segmentation { faces, holes, .. }: &Segmentation) -> Vec<String> {
    let face = |(number, face): (usize, &Face)| {
        let size = match face.surface {
            None => String::new(),
            Some(Surface::Plane { .. }) => format!("flatness {}", rounded(face.form_error, face.form_error)),
            Some(Surface::Cone { half_angle, .. }) => {
                format!("half angle {}°", measured(half_angle.to_degrees(), face.uncertainty.half_angle.to_degrees()))
            }
            Some(round) => format!("radius {}", measured(round.radius(), face.uncertainty.radius)),
        };
        let [residual, tolerance] = [face.residual, face.tolerance].map(|length| rounded(length, face.tolerance));
        vec![number.to_string(), face.kind().into(), face.count.to_string(), residual, tolerance, size]
    };
    let hole = |hole: &Hole| {
        let through = hole.through.map_or("not seen", |through| if through { "yes" } else { "no" });
        let sizes = [(hole.diameter, hole.diameter_uncertainty), (hole.depth, hole.depth_uncertainty)];
        let [diameter, depth] = sizes.map(|(size, uncertainty)| measured(size, uncertainty));
        vec![hole.face.to_string(), diameter, depth, through.into()]
    };
    let tables = [
        aligned(
            ["face", "kind", "points", "residual", "tolerance", "size"],
            faces.iter().enumerate().take(LISTED).map(face),
        ),
        aligned(["bore", "diameter", "depth", "through"], holes.iter().take(LISTED).map(hole)),
    ];
    let lines = |(table, count): (Vec<String>, usize)| {
        let rest = (count > LISTED).then(|| format!("and {} more", count - LISTED));
        [String::new()].into_iter().chain(table).chain(rest)
    };
    tables.into_iter().zip([faces.len(), holes.len()]).filter(|table| table.1 > 0).flat_map(lines).collect()
}

fn measured(size: f64, uncertainty: f64) -> String {
    format!("{} ± {}", rounded(size, uncertainty), rounded(uncertainty, uncertainty))
}

/// With the decimals that show two digits of `precision`.
fn rounded(value: f64, precision: f64) -> String {
    format!("{value:.*}", (1.0 - precision.log10().floor()).clamp(0.0, 6.0) as usize)
}

impl Summary {
    fn of(Segmentation { faces, labels, holes, fillets, count, .. }: &Segmentation) -> Self {
        // A survey's labels stay on disk.
        let (points, on_faces) = match labels.len() {
            0 => (*count, faces.iter().map(|face| face.count).sum()),
            rows => (rows, labels.iter().filter(|&&label| label >= 0).count()),
        };
        let count = |kind| faces.iter().filter(|face| face.kind() == kind).count();
        Self {
            faces: faces.len(),
            planes: count("plane"),
            cylinders: count("cylinder"),
            cones: count("cone"),
            spheres: count("sphere"),
            tori: count("torus"),
            freeform: count("freeform"),
            holes: holes.len(),
            fillets: fillets.len(),
            points,
            on_faces,
            tables: Vec::new(),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { planes, cylinders, cones, spheres, tori, freeform, holes, fillets, points, on_faces, .. } = self;
        write!(
            formatter,
            "planes {planes}, cylinders {cylinders}, cones {cones}, spheres {spheres}, tori {tori}, free-form \
             {freeform}, holes {holes}, fillets {fillets}; {on_faces} of {points} points are on a face"
        )?;
        self.tables.iter().try_for_each(|line| write!(formatter, "\n{line}"))
    }
}
