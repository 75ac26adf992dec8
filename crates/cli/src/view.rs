//! `sfd view`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use sfd_view::{Mark, Picture};

use crate::Context;
use crate::batch::read;
use crate::detect::Labelling;

#[derive(Args)]
pub struct View {
    /// What `sfd detect` wrote, or any cloud or mesh, which is labelled first
    input: PathBuf,
    /// The .png file to write
    #[arg(long, short)]
    out: PathBuf,
    #[command(flatten)]
    labelling: Labelling,
    /// The camera's angle about z, in degrees
    #[arg(long, allow_hyphen_values = true, default_value_t = Picture::default().azimuth_deg)]
    azimuth: f64,
    /// The camera's angle above the horizon, in degrees
    #[arg(long, allow_hyphen_values = true, default_value_t = Picture::default().elevation_deg)]
    elevation: f64,
    /// Hide what is nearest to the camera, to see into a room
    #[arg(long)]
    cutaway: bool,
}

impl View {
    pub fn run(self, context: &Context) -> Result<()> {
        let out = self.out.display().to_string();
        ensure!(
            self.out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")),
            "{out}: the name must end in .png"
        );
        ensure!(self.azimuth.is_finite() && self.elevation.is_finite(), "the camera's angles must be finite");
        let mut document = read(context, &self.input)?;
        if document.cloud.field("sharp").is_none() {
            document.check_not_degrees()?;
            let detection = self.labelling.label(context, &self.labelling.model.open(context)?, &mut document);
            detection.with_context(|| self.input.display().to_string())?.add_to(&mut document.cloud);
        }
        let [sharp, boundary] = ["sharp", "boundary"].map(|name| document.cloud.field(name));
        let mark = |row| match [sharp, boundary].map(|flags| flags.is_some_and(|flags| flags.get(row) == 1.0)) {
            [true, _] => Mark::Sharp,
            [_, true] => Mark::Boundary,
            _ => Mark::Plain,
        };
        let marks: Vec<Mark> = (0..document.cloud.len()).map(mark).collect();
        let picture = Picture {
            azimuth_deg: self.azimuth,
            elevation_deg: self.elevation,
            cutaway: self.cutaway,
            ..Picture::default()
        };
        let png = picture.render(&document.cloud.points, &marks);
        sfd_io::replace(&self.out, |file| file.write_all(&png)).with_context(|| format!("{out}: cannot write it"))?;
        context
            .console
            .result(&serde_json::json!({ "output": out }), [format!("{out}: sharp points are red, and open rims blue")])
    }
}
