//! `sfd view`.

use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use serde_json::json;
use sfd_cloud::Cloud;
use sfd_io::Document;
use sfd_view::{Mark, Page, Picture, threshold_between};
use sfdnet::{Detection, Lgd, Reconstruction, Variant};

use crate::Context;
use crate::batch::read;
use crate::detect::Labelling;

#[derive(Args)]
pub struct View {
    /// What `sfd detect` wrote, or any cloud or mesh, which is labelled first
    input: PathBuf,
    /// The .html page or .png picture to write
    #[arg(long, short)]
    out: PathBuf,
    #[command(flatten)]
    labelling: Labelling,
    /// Label the cloud anew, even if it holds labels from `sfd detect`
    #[arg(long)]
    relabel: bool,
    /// The camera's angle about z, in degrees
    #[arg(long, allow_hyphen_values = true, default_value_t = Picture::default().azimuth_deg)]
    azimuth: f64,
    /// The camera's angle above the horizon, in degrees
    #[arg(long, allow_hyphen_values = true, default_value_t = Picture::default().elevation_deg)]
    elevation: f64,
    /// Hide what is nearest to the camera, to see into a room
    #[arg(long)]
    cutaway: bool,
    /// For a picture: draw curves and corners in place of the sharp points. A page always has both
    #[arg(long)]
    curves: bool,
    /// For a page: thin a larger cloud to this many points, sharp ones last
    #[arg(long, value_name = "N", default_value_t = Page::USUAL_MAX_POINTS as u32, value_parser = clap::value_parser!(u32).range(100..=10_000_000))]
    max_points: u32,
}

impl View {
    pub fn run(self, context: &Context) -> Result<()> {
        let out = self.out.display().to_string();
        let extension = self.out.extension().unwrap_or_default().to_ascii_lowercase();
        ensure!(extension == "html" || extension == "png", "{out}: the name must end in .html or .png");
        sfd_io::check_destination(&self.input, &self.out)?;
        ensure!(self.azimuth.is_finite() && self.elevation.is_finite(), "the camera's angles must be finite");
        let mut document = read(context, &self.input)?;
        let detection = self.detection(context, &mut document)?;
        // What is drawn is what is computed with: in one unit, and without the rows that are not used.
        document.cloud.points = document.points().with_context(|| self.input.display().to_string())?.into_owned();

        let (bytes, summary, line) = if extension == "html" {
            let (html, shown) = self.page(context, &document, &detection)?;
            let (points, threshold) = (document.cloud.len(), detection.threshold);
            let summary = json!({ "output": out, "points": points, "shown": shown, "threshold": threshold });
            (html.into_bytes(), summary, format!("open it in a browser; it shows {shown} of {points} points"))
        } else {
            let red = if self.curves { "corners are black, creases" } else { "sharp points are" };
            let png = self.picture(context, &document.cloud, &detection)?;
            (png, json!({ "output": out }), format!("{red} red, and open rims blue"))
        };
        sfd_io::replace(&self.out, |file| file.write_all(&bytes)).with_context(|| format!("{out}: cannot write it"))?;
        context.console.result(&summary, [format!("{out}: {line}")])
    }

    /// What the file holds, or else what the model finds.
    fn detection(&self, context: &Context, document: &mut Document) -> Result<Detection> {
        let (input, model) = (self.input.display(), self.labelling.model.open(context)?);
        // Stored labels have no other scale to show.
        let is_stored = !self.relabel && model.1.scale.is_none() && document.cloud.field_in_any_case("sharp").is_some();
        if is_stored {
            self.labelling.selection.apply(document, Vec::new(), None).with_context(|| input.to_string())?;
        }
        let Some(mut stored) = Detection::stored_in(&document.cloud, model.1.threshold).filter(|_| is_stored) else {
            return self.labelling.label(context, &model, document).with_context(|| input.to_string());
        };
        context.console.status(format!("{input}: showing its own `sharp` field; --relabel runs the model instead"));
        if let Some(threshold) = model.1.threshold.or_else(|| threshold_between(&stored.score, &stored.sharp)) {
            stored.threshold = threshold;
        } else {
            self.warn(context, "the scores are left out", "no threshold on `sharp_score` gives `sharp`");
            stored.score = stored.sharp.iter().copied().map(f32::from).collect();
        }
        Ok(stored)
    }

    fn picture(&self, context: &Context, cloud: &Cloud, detection: &Detection) -> Result<Vec<u8>> {
        if self.curves {
            let wireframe = self.trace(context, cloud, detection)?.wireframe;
            return Ok(self.view().render_with(&cloud.points, &vec![Mark::Plain; cloud.len()], &wireframe));
        }
        Ok(self.view().render(&cloud.points, &marks(detection)))
    }

    fn page(&self, context: &Context, document: &Document, detection: &Detection) -> Result<(String, usize)> {
        let cloud = &document.cloud;
        // A `label` may as well hold classes, and a cloud may be too small for LGD. Neither stops the page.
        let has_label = cloud.fields.iter().any(|field| field.name.eq_ignore_ascii_case("label"));
        let truth = has_label.then(|| document.labels()).and_then(|truth| {
            truth.inspect_err(|error| context.console.warn(format!("{error}; so the page shows no truth"))).ok()
        });
        let lgd = descriptor(context, cloud).inspect_err(|error| self.warn(context, "the page shows no LGD", error));
        let found = self.trace(context, cloud, detection)?;
        let page = Page {
            name: &self.input.file_name().unwrap_or_default().to_string_lossy(),
            points: &cloud.points,
            score: &detection.score,
            threshold: detection.threshold,
            boundary: &detection.boundary,
            truth: truth.as_deref(),
            lgd: lgd.as_deref().ok(),
            faces: Some(&found.segmentation.labels),
            wireframe: &found.wireframe,
            view: self.view(),
            max_points: self.max_points as usize,
        };
        Ok(page.html())
    }

    fn trace(&self, context: &Context, cloud: &Cloud, detection: &Detection) -> Result<Reconstruction> {
        context.console.status("tracing curves");
        detection.reconstruct(&cloud.points, &Default::default()).with_context(|| self.input.display().to_string())
    }

    fn view(&self) -> Picture {
        Picture {
            azimuth_deg: self.azimuth,
            elevation_deg: self.elevation,
            cutaway: self.cutaway,
            ..Picture::default()
        }
    }

    fn warn(&self, context: &Context, effect: &str, cause: impl Display) {
        context.console.warn(format!("{}: {cause}; so {effect}", self.input.display()));
    }
}

pub fn marks(detection: &Detection) -> Vec<Mark> {
    let mark = |flags| match flags {
        (&true, _) => Mark::Sharp,
        (_, &true) => Mark::Boundary,
        _ => Mark::Plain,
    };
    detection.sharp.iter().zip(&detection.boundary).map(mark).collect()
}

/// The fields that `sfd lgd` writes, or else what it would.
fn descriptor(context: &Context, cloud: &Cloud) -> Result<Vec<[f32; 3]>> {
    if let [Some(w0), Some(w1), Some(w2)] = ["w0", "w1", "w2"].map(|name| cloud.field(name)) {
        return Ok((0..cloud.len()).map(|row| [w0, w1, w2].map(|values| values.get(row) as f32)).collect());
    }
    context.console.status("computing LGD");
    Ok(Lgd::new(Variant::default()).compute(&cloud.points)?)
}
