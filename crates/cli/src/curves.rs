//! `sfd curves`.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::Args;
use serde::Serialize;
use sfd_cloud::Wireframe;
use sfd_curves::{Filter, Format};

use crate::Context;
use crate::batch::read;
use crate::detect::Labelling;

#[derive(Args)]
pub struct Curves {
    /// A cloud or a mesh
    input: PathBuf,
    /// The .json, .obj, .ply or .dxf file to write
    #[arg(long, short)]
    out: PathBuf,
    #[command(flatten)]
    labelling: Labelling,
    /// Leave out creases across which the surface turns by less than this
    #[arg(long, value_name = "DEGREES", default_value_t = 0.0)]
    min_angle: f64,
    /// Leave out curves shorter than this, in the cloud's units
    #[arg(long, value_name = "LENGTH", default_value_t = 0.0)]
    min_length: f64,
}

/// The four kinds count creases only.
#[derive(Serialize)]
struct Summary {
    output: String,
    corners: usize,
    lines: usize,
    arcs: usize,
    circles: usize,
    polylines: usize,
    boundaries: usize,
}

impl Curves {
    pub fn run(self, context: &Context) -> Result<()> {
        let (input, out) = (self.input.display(), self.out.display());
        let (format, filter) =
            (Format::of(&self.out)?, Filter { min_angle_deg: self.min_angle, min_length: self.min_length });
        filter.check()?;
        sfd_io::check_destination(&self.input, &self.out)?;

        let model = self.labelling.model.open(context)?;
        let mut document = read(context, &self.input)?;
        let detection = self.labelling.label(context, &model, &mut document).with_context(|| input.to_string())?;
        let wireframe = detection.curves(&document.points()?, &filter)?.with_heights_over(document.height_scale());
        sfd_io::replace(&self.out, |file| format.write(&wireframe, file))
            .with_context(|| format!("{out}: cannot write it"))?;
        let summary = Summary::of(&wireframe, out.to_string());
        context.console.result(&summary, [summary.to_string()])
    }
}

impl Summary {
    fn of(Wireframe { corners, curves }: &Wireframe, output: String) -> Self {
        let count = |kind| curves.iter().filter(|curve| !curve.boundary && curve.kind() == kind).count();
        let [lines, arcs, circles, polylines] = ["line", "arc", "circle", "polyline"].map(count);
        let boundaries = curves.iter().filter(|curve| curve.boundary).count();
        Self { output, corners: corners.len(), lines, arcs, circles, polylines, boundaries }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { output, corners, lines, arcs, circles, polylines, boundaries } = self;
        write!(
            formatter,
            "{output}: corners {corners}, lines {lines}, arcs {arcs}, circles {circles}, polylines {polylines}, \
             boundary curves {boundaries}"
        )
    }
}
