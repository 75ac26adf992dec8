//! `sfd faces`.

use std::fmt;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use sfd_curves::Content;
use sfdnet::Segmentation;

use crate::Context;
use crate::reconstruct::Reconstruct;

#[derive(Args)]
pub struct Faces {
    #[command(flatten)]
    files: Reconstruct,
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
}

impl Faces {
    pub fn run(self, context: &Context) -> Result<()> {
        self.files.run(context, Content::Faces, &self.files.options(), |found| {
            let faces = &found.segmentation.faces;
            let mut cylinders = faces.iter().filter(|face| face.kind() == "cylinder").peekable();
            if cylinders.peek().is_some() && cylinders.all(|face| face.convex.is_none()) {
                context.console.warn("nothing tells the material's side, and so a bore from a shaft; give --viewpoint");
            }
            Summary::of(&found.segmentation)
        })
    }
}

impl Summary {
    fn of(Segmentation { faces, labels, holes, fillets, .. }: &Segmentation) -> Self {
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
            points: labels.len(),
            on_faces: labels.iter().filter(|&&label| label >= 0).count(),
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
        )
    }
}
