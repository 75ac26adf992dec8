//! `sfd curves`.

use std::fmt;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use sfd_cloud::Wireframe;
use sfd_curves::{Filter, Selection};
use sfd_export::Content;

use crate::Context;
use crate::reconstruct::Reconstruct;

#[derive(Args)]
pub struct Curves {
    #[command(flatten)]
    files: Reconstruct,
    /// Leave out creases across which the surface turns by less than this
    #[arg(long, value_name = "DEGREES", default_value_t = 0.0)]
    min_angle: f64,
    /// Leave out creases across which it turns by more than this
    #[arg(long, value_name = "DEGREES")]
    max_angle: Option<f64>,
    /// Leave out curves shorter than this, in the cloud's units
    #[arg(long, value_name = "LENGTH", default_value_t = 0.0)]
    min_length: f64,
    /// Keep only the creases that are outer edges of the material
    #[arg(long, conflicts_with = "concave")]
    convex: bool,
    /// Keep only the inner ones
    #[arg(long)]
    concave: bool,
    /// Leave out the open rims
    #[arg(long)]
    no_boundaries: bool,
}

/// The four kinds count creases only.
#[derive(Serialize)]
struct Summary {
    corners: usize,
    lines: usize,
    arcs: usize,
    circles: usize,
    polylines: usize,
    boundaries: usize,
    boundary_corners: usize,
}

impl Curves {
    pub fn run(self, context: &Context) -> Result<()> {
        let selection = Selection {
            filter: Filter { min_angle_deg: self.min_angle, min_length: self.min_length },
            max_angle_deg: self.max_angle,
            convex: (self.convex || self.concave).then_some(self.convex),
            no_boundaries: self.no_boundaries,
        };
        selection.check()?;
        self.files.run(context, Content::Curves, &self.files.options(), |found| {
            selection.note(&found.wireframe).inspect(|note| context.console.warn(format!("{note}; give --viewpoint")));
            selection.apply(&mut found.wireframe);
            Summary::of(&found.wireframe)
        })
    }
}

impl Summary {
    fn of(Wireframe { corners, curves, boundary_corners }: &Wireframe) -> Self {
        let count = |kind| curves.iter().filter(|curve| !curve.boundary && curve.kind() == kind).count();
        let [lines, arcs, circles, polylines] = ["line", "arc", "circle", "polyline"].map(count);
        let boundaries = curves.iter().filter(|curve| curve.boundary).count();
        let [corners, boundary_corners] = [corners, boundary_corners].map(Vec::len);
        Self { corners, lines, arcs, circles, polylines, boundaries, boundary_corners }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { corners, lines, arcs, circles, polylines, boundaries, boundary_corners } = self;
        write!(
            formatter,
            "corners {corners}, lines {lines}, arcs {arcs}, circles {circles}, polylines {polylines}, \
             boundary curves {boundaries}, boundary corners {boundary_corners}"
        )
    }
}
