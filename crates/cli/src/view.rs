//! `sfd view`.

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use serde_json::json;
use sfd_cloud::{Mesh, Point};
use sfd_io::Document;
use sfd_view::{Deviations, Feature, Mark, Page, Picture, Scores, threshold_between};
use sfdnet::{Detection, Detector, FaceOptions, Lgd, Options, Reconstruction, Scene, Variant, is_coarse};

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
    #[command(flatten)]
    camera: Camera,
    /// For a page: a mesh or a STEP file to show with the points, such as their solid or their nominal
    #[arg(long, value_name = "MODEL")]
    beside: Option<PathBuf>,
    /// For a picture: draw curves and corners in place of the sharp points. A page always has both
    #[arg(long)]
    curves: bool,
    /// For a page: thin a larger cloud to this many points, sharp ones last
    #[arg(long, value_name = "N", default_value_t = Page::USUAL_MAX_POINTS as u32, value_parser = clap::value_parser!(u32).range(100..=10_000_000))]
    max_points: u32,
}

#[derive(Args)]
pub struct Camera {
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

impl Camera {
    pub fn picture(&self) -> Result<Picture> {
        let Self { azimuth: azimuth_deg, elevation: elevation_deg, cutaway } = *self;
        ensure!(azimuth_deg.is_finite() && elevation_deg.is_finite(), "the camera's angles must be finite");
        Ok(Picture { azimuth_deg, elevation_deg, cutaway, ..Picture::default() })
    }
}

impl View {
    pub fn run(self, context: &Context) -> Result<()> {
        let out = self.out.display().to_string();
        let extension = self.out.extension().unwrap_or_default().to_ascii_lowercase();
        ensure!(extension == "html" || extension == "png", "{out}: the name must end in .html or .png");
        sfd_io::check_destination(&self.input, &self.out)?;
        self.camera.picture()?;
        let is_page = extension == "html";
        ensure!(is_page || self.beside.is_none(), "--beside is for a page, and {out} is a picture");
        let document = read(context, &self.input)?;
        let model = self.beside.as_ref().map(|path| self.model(context, path, &document)).transpose()?;
        let labelled = self.labelled(context, document, is_page || self.curves);
        let (scene, detection) = labelled.with_context(|| self.input.display().to_string())?;

        let (bytes, summary, line) = if is_page {
            let (html, shown) = self.page(context, &scene, &detection, model.as_ref())?;
            let (points, threshold) = (scene.points.len(), detection.threshold);
            let summary = json!({ "output": out, "points": points, "shown": shown, "threshold": threshold });
            (html.into_bytes(), summary, format!("open it in a browser; it shows {shown} of {points} points"))
        } else {
            let red = if self.curves { "corners are black, creases" } else { "sharp points are" };
            let png = self.picture(context, &scene, &detection)?;
            (png, json!({ "output": out }), format!("{red} red, and open rims blue"))
        };
        sfd_io::replace(&self.out, |file| file.write_all(&bytes)).with_context(|| format!("{out}: cannot write it"))?;
        context.console.result(&summary, [format!("{out}: {line}")])
    }

    /// With the labels that the file holds, or else those that the model finds.
    fn labelled(&self, context: &Context, document: Document, traces: bool) -> Result<(Scene, Detection)> {
        let (labelling, model) = (&self.labelling, self.labelling.model.open(context)?);
        // Stored labels have no other scale to show.
        let has_labels =
            !self.relabel && model.1.scale.is_none() && document.cloud.field_in_any_case("sharp").is_some();
        let is_stored = has_labels && !self.was_scored_among_samples(context, &model, &document);
        let scene = labelling.scene(context, vec![document], is_stored)?;
        let Some(mut stored) = is_stored.then(|| scene.stored(model.1.threshold)).transpose()?.flatten() else {
            let detection = labelling.detect(context, &model, &scene)?;
            return Ok((scene, detection));
        };
        let input = self.input.display();
        context.console.status(format!("{input}: showing its own `sharp` field; --relabel shows the model's instead"));
        // A file keeps neither offsets nor spacings. The model that gave its scores gives those again.
        match traces.then(|| labelling.detect(context, &model, &scene)) {
            Some(Ok(own)) if are_alike(&stored, &own) => (stored.offset, stored.spacing) = (own.offset, own.spacing),
            Some(_) => {
                let cause = "its scores are not those of this --model and --scale";
                self.warn(context, "the curves follow its labels alone, and are rougher", cause)
            }
            None => {}
        }
        if let Some(threshold) = model.1.threshold.or_else(|| threshold_between(&stored.score, &stored.sharp)) {
            stored.threshold = threshold;
        } else {
            self.warn(context, "the scores are left out", "no threshold on `sharp_score` gives `sharp`");
            stored.score = stored.sharp.iter().copied().map(f32::from).collect();
        }
        Ok((scene, stored))
    }

    /// Whether the file is a coarse mesh whose vertices this model labelled. Its surface shows more than they do.
    fn was_scored_among_samples(&self, context: &Context, model: &(Detector, Options), document: &Document) -> bool {
        is_coarse(document) && {
            let mut again = document.clone();
            let task = sfdnet::Task::Detect { detector: model.0.clone(), sharp_only: false, colour: false };
            let job = self.labelling.job(context, task);
            let labels = |document: &Document| Detection::stored_in(&document.cloud, None).ok().flatten();
            let stored = job.subset.apply(std::slice::from_mut(&mut again)).ok().and_then(|_| labels(&again));
            again.clone_from(document);
            let own = job.apply(&mut again, &context.progress()).ok().and_then(|_| labels(&again));
            stored.zip(own).is_some_and(|(stored, own)| are_alike(&stored, &own))
        }
    }

    fn picture(&self, context: &Context, scene: &Scene, detection: &Detection) -> Result<Vec<u8>> {
        if self.curves {
            let wireframe = self.trace(context, scene, detection)?.wireframe;
            return Ok(self.camera.picture()?.render_with(
                &scene.points,
                &vec![Mark::Plain; scene.points.len()],
                &wireframe,
            ));
        }
        Ok(self.camera.picture()?.render(&scene.points, &marks(detection)))
    }

    fn page(
        &self,
        context: &Context,
        scene: &Scene,
        detection: &Detection,
        mesh: Option<&Mesh>,
    ) -> Result<(String, usize)> {
        let document = &scene.documents[0];
        // A `label` may as well hold classes, and a cloud may be too small for LGD. Neither stops the page.
        let has_label = document.cloud.fields.iter().any(|field| field.name.eq_ignore_ascii_case("label"));
        let truth = has_label.then(|| document.labels()).and_then(|truth| {
            truth.inspect_err(|error| context.console.warn(format!("{error}; so the page shows no truth"))).ok()
        });
        let lgd = descriptor(context, document, &scene.points)
            .inspect_err(|error| self.warn(context, "the page shows no LGD", error));
        let found = self.trace(context, scene, detection)?;
        let deviations = stored_deviations(document);
        let page = Page {
            name: &self.input.file_name().unwrap_or_default().to_string_lossy(),
            points: &scene.points,
            height_scale: scene.system.height_scale(),
            scores: Some(Scores {
                score: &detection.score,
                threshold: detection.threshold,
                boundary: &detection.boundary,
            }),
            truth: truth.as_deref(),
            lgd: lgd.as_deref().ok(),
            faces: Some(&found.segmentation.labels),
            features: &Feature::of(&found.segmentation),
            deviations: deviations.as_deref().map(|values| Deviations { values, tolerance: None }),
            mesh,
            view: self.camera.picture()?,
            max_points: self.max_points as usize,
            ..Page::new(&found.wireframe)
        };
        Ok(page.html())
    }

    /// What is drawn is what is computed with, so z is in the unit of x and y.
    fn trace(&self, context: &Context, scene: &Scene, detection: &Detection) -> Result<Reconstruction> {
        context.console.status("tracing curves");
        let shapes = scene.reconstruct(detection, &FaceOptions::default());
        let found = shapes.with_context(|| self.input.display().to_string())?.found;
        Ok(found.with_heights_over(scene.system.height_scale().recip()))
    }

    /// The triangles of `--beside`, in the cloud's unit if both state one.
    fn model(&self, context: &Context, path: &Path, cloud: &Document) -> Result<Mesh> {
        let model = read(context, path)?;
        let mesh = model.mesh().with_context(|| format!("{}: --beside takes a mesh or a STEP file", path.display()))?;
        let scale =
            model.coordinate_system().unit.zip(cloud.coordinate_system().unit).map_or(1.0, |(from, to)| from / to);
        Ok(Mesh { vertices: model.points()?.iter().map(|point| point.map(|value| value * scale)).collect(), ..mesh })
    }

    fn warn(&self, context: &Context, effect: &str, cause: impl Display) {
        context.console.warn(format!("{}: {cause}; so {effect}", self.input.display()));
    }
}

/// Whether nine in ten of the points that either calls sharp have the same score in both, as far as devices agree.
fn are_alike(a: &Detection, b: &Detection) -> bool {
    let sharp = (0..a.score.len()).filter(|&row| a.sharp[row] || b.sharp[row]);
    10 * sharp.clone().filter(|&row| (a.score[row] - b.score[row]).abs() < 0.01).count() >= 9 * sharp.count()
}

pub fn marks(detection: &Detection) -> Vec<Mark> {
    let mark = |flags| match flags {
        (&true, _) => Mark::Sharp,
        (_, &true) => Mark::Boundary,
        _ => Mark::Plain,
    };
    detection.sharp.iter().zip(&detection.boundary).map(mark).collect()
}

/// What `sfd compare` wrote, with NaN for the rows that are on no face.
fn stored_deviations(document: &Document) -> Option<Vec<f32>> {
    let [deviations, faces] = ["deviation", "nominal_face"].map(|name| document.cloud.field_in_any_case(name));
    let rows = deviations?.numbers().zip(faces?.numbers());
    Some(rows.map(|(deviation, face)| if face < 0.0 { f32::NAN } else { deviation as f32 }).collect())
}

/// The fields that `sfd lgd` writes, or else what it would.
fn descriptor(context: &Context, document: &Document, points: &[Point]) -> Result<Vec<[f32; 3]>> {
    if let [Some(w0), Some(w1), Some(w2)] = ["w0", "w1", "w2"].map(|name| document.cloud.field(name)) {
        return Ok((0..points.len()).map(|row| [w0, w1, w2].map(|values| values.get(row) as f32)).collect());
    }
    context.console.status("computing LGD");
    Ok(Lgd::new(Variant::default()).compute(points)?)
}
