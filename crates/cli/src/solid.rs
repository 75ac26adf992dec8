//! `sfd solid`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::Args;
use serde_json::json;
use sfdnet::{FaceOptions, Kinds, Point, Unit};

use crate::Context;
use crate::batch::read;
use crate::describe::parse_point;
use crate::detect::Labelling;

#[derive(Args)]
pub struct Solid {
    /// A scan of one object, as a cloud or a mesh
    input: PathBuf,
    /// The file to write: .step for CAD, a mesh as .stl, .obj, .ply or .glb, or .json
    #[arg(long, short)]
    out: PathBuf,
    /// The scan's unit: um, mm, cm, m, in or ft [default: the file's own, or else mm]
    #[arg(long)]
    unit: Option<Unit>,
    #[command(flatten)]
    labelling: Labelling,
    /// How far from its face a point may lie, in the cloud's units [default: read from the points around it]
    #[arg(long, value_name = "LENGTH")]
    tolerance: Option<f64>,
    /// Look only for these of plane, cylinder, cone, sphere, torus and freeform
    #[arg(long, value_name = "LIST")]
    kinds: Option<Kinds>,
    /// A place outside the material, from which the surface was seen
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_point)]
    viewpoint: Option<Point>,
}

impl Solid {
    pub fn run(self, context: &Context) -> Result<()> {
        sfdnet::Solid::check_output(&self.out)?;
        sfd_io::check_destination(&self.input, &self.out)?;
        let options =
            FaceOptions { viewpoint: self.viewpoint, tolerance: self.tolerance, kinds: self.kinds.unwrap_or_default() };
        let (model, document) = (self.labelling.model.open(context)?, read(context, &self.input)?);
        let find = || {
            let scene = self.labelling.scene(context, vec![document], false)?;
            let detection = self.labelling.detect(context, &model, &scene)?;
            context.console.status("fitting faces and closing the solid");
            anyhow::Ok(scene.solid(&detection, &options, self.unit)?)
        };
        let solid = find().with_context(|| self.input.display().to_string())?;
        solid.write(&self.out)?;
        solid.notes().iter().for_each(|note| context.console.warn(format!("{}: {note}", self.out.display())));
        report(context, &self.out.display().to_string(), &solid)
    }
}

fn report(context: &Context, out: &str, solid: &sfdnet::Solid) -> Result<()> {
    let (faces, [rms, most, greatest]) = (&solid.model.faces, solid.distances);
    let kinds = counts(faces.iter().map(|face| if face.is_facet { "facet" } else { face.geometry.kind().name() }));
    let relations = counts(solid.relations.iter().map(|relation| relation.0.name()));
    let unseen: Vec<usize> = (0..faces.len()).filter(|&face| !faces[face].is_seen).collect();
    let summary = json!({
        "output": out,
        "bodies": solid.model.bodies.len(),
        "faces": faces.len(),
        "kinds": kinds,
        "relations": relations,
        "volume": solid.volume(),
        "distance": { "rms": rms, "p95": most, "max": greatest },
        "unseen": solid.unseen,
        "unseen_faces": unseen,
        "table": solid.had_table,
    });
    let listed = |counts: &BTreeMap<&str, usize>| {
        Vec::from_iter(counts.iter().map(|(name, count)| format!("{name} {count}"))).join(", ")
    };
    let digits = (2.0 - rms.log10().floor()).clamp(0.0, 6.0) as usize;
    let lines = [
        Some(format!("{out}: bodies {}, faces {} ({})", solid.model.bodies.len(), faces.len(), listed(&kinds))),
        Some(format!(
            "the scan lies {rms:.digits$} from it as a root mean square, 95% within {most:.digits$}, and all within {greatest:.digits$}"
        )),
        (!relations.is_empty()).then(|| format!("made exact: {}", listed(&relations))),
        solid.had_table.then(|| "the table that it stood on is left out".to_owned()),
        (!unseen.is_empty() || solid.unseen > 0.001)
            .then(|| format!("never seen: {:.1}% of its area, and the faces {unseen:?}", 100.0 * solid.unseen)),
    ];
    context.console.result(&summary, lines.into_iter().flatten())
}

fn counts<'a>(names: impl Iterator<Item = &'a str>) -> BTreeMap<&'a str, usize> {
    let mut counts = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts
}
