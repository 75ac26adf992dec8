//! What `sfd curves` and `sfd faces` share: from a file or a folder to faces and curves, and on to files.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use clap::Args;
use serde::Serialize;
use sfd_cloud::Point;
use sfd_curves::{Content, Drawing, Format, Reconstruction};
use sfd_io::Document;
use sfdnet::{Detection, Detector, Options, Scene};

use crate::Context;
use crate::batch::{Done, each_file, read, write};
use crate::describe::parse_point;
use crate::detect::Labelling;

#[derive(Args)]
pub struct Reconstruct {
    /// A cloud or a mesh, or a folder of them
    input: PathBuf,
    /// The file to write, in the format of its extension; for a folder, the folder to write to
    #[arg(long, short)]
    out: PathBuf,
    /// For a folder: the extension to write [default: json]
    #[arg(long, value_name = "EXTENSION")]
    format: Option<String>,
    /// For a folder: its files are adjacent parts of one cloud, and give one result, for which --out may name a file
    #[arg(long)]
    adjacent: bool,
    #[command(flatten)]
    labelling: Labelling,
    /// Run no model, and use the `sharp` or `sharp_score` that the files hold
    #[arg(long, conflicts_with_all = ["model", "scale", "points"])]
    stored: bool,
    /// A place outside the material, from which the surface was seen. It tells convex from concave
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_point)]
    viewpoint: Option<Point>,
}

/// What becomes of a result.
#[derive(Clone, Copy, PartialEq)]
enum Output {
    Drawing(Format),
    /// The input's rows, with the field `face`.
    Cloud,
}

impl Output {
    fn of(path: &Path, content: Content) -> Result<Self> {
        match (content, Format::for_faces(path)) {
            (Content::Curves, _) => Ok(Self::Drawing(Format::of(path)?)),
            (Content::Faces, Some(format)) => Ok(Self::Drawing(format)),
            _ if sfd_io::Format::of(path).is_some_and(sfd_io::Format::is_writable) => Ok(Self::Cloud),
            _ => bail!(
                "{}: faces are written as .json, .geojson, .fgb, .obj, .dxf, or a cloud such as .ply",
                path.display()
            ),
        }
    }
}

impl Reconstruct {
    /// `finish` may drop some of each result before it is written, and sums up the rest.
    pub fn run<T: Serialize + ToString>(
        &self,
        context: &Context,
        content: Content,
        finish: impl Fn(&mut Reconstruction) -> T,
    ) -> Result<()> {
        ensure!(self.viewpoint.iter().all(sfd_cloud::is_finite), "the viewpoint must be finite");
        ensure!(self.input.is_dir() || !self.adjacent, "{}: it is not a folder", self.input.display());
        let is_one_file =
            !self.input.is_dir() || (self.adjacent && self.out.extension().is_some() && !self.out.is_dir());
        ensure!(
            !is_one_file || self.format.is_none(),
            "--format is for folders; a file is written in the format of --out's extension"
        );
        let extension = self.format.as_deref().unwrap_or("json").trim_start_matches('.');
        ensure!(!extension.contains(std::path::is_separator), "--format {extension} cannot be written");
        let output =
            Output::of(&if is_one_file { self.out.clone() } else { format!("--format .{extension}").into() }, content)?;
        let jobs = self.jobs(is_one_file, extension, output)?;

        let model = (!self.stored).then(|| self.labelling.model.open(context)).transpose()?;
        let convert = |jobs: &[(PathBuf, PathBuf)], name: &Path| -> Result<T> {
            jobs.iter().try_for_each(|(input, out)| sfd_io::check_destination(input, out))?;
            let read = |(input, _): &(PathBuf, PathBuf)| read(context, input);
            let mut documents: Vec<Document> = jobs.iter().map(read).collect::<Result<_>>()?;
            let found = self.reconstruct(context, model.as_ref(), &mut documents);
            let (scene, mut found) = found.with_context(|| name.display().to_string())?;
            let summary = finish(&mut found);
            match output {
                Output::Drawing(format) => {
                    draw(context, &Drawing { found: &found, content, system: &scene.system }, format, &jobs[0].1)?
                }
                Output::Cloud => label(context, documents, &found.segmentation.labels, jobs)?,
            }
            Ok(summary)
        };
        if self.input.is_dir() && !self.adjacent {
            return each_file(context, &self.input, &jobs, |number, input, _| convert(&jobs[number..=number], input));
        }
        let out = if output == Output::Cloud { &self.out } else { &jobs[0].1 };
        Done::new(&self.input, out, convert(&jobs, &self.input)?).report(context)
    }

    /// Each input, and where its result goes. Adjacent files share a drawing.
    fn jobs(&self, is_one_file: bool, extension: &str, output: Output) -> Result<Vec<(PathBuf, PathBuf)>> {
        if !self.input.is_dir() {
            return Ok(vec![(self.input.clone(), self.out.clone())]);
        }
        if is_one_file {
            let cure = "name a folder with --out, and the extension with --format";
            ensure!(output != Output::Cloud, "each file's rows are written to a file of their own: {cure}");
            let inputs = sfd_io::files_in(&self.input)?;
            ensure!(!inputs.is_empty(), "{}: the folder holds no cloud or mesh", self.input.display());
            return Ok(inputs.into_iter().map(|input| (input, self.out.clone())).collect());
        }
        let whole = self.out.join(self.input.canonicalize()?.file_name().unwrap_or("all".as_ref()));
        let named = |(input, out): (PathBuf, PathBuf)| match self.adjacent && output != Output::Cloud {
            true => (input, whole.with_added_extension(extension)),
            false => (input, out.with_extension(extension)),
        };
        Ok(sfd_io::outputs_for(&self.input, &self.out, Some("ply"))?.into_iter().map(named).collect())
    }

    fn reconstruct(
        &self,
        context: &Context,
        model: Option<&(Detector, Options)>,
        documents: &mut [Document],
    ) -> Result<(Scene, Reconstruction)> {
        let cut = self.labelling.selection.cut(documents);
        let detection = match (model, &mut *documents) {
            (Some(model), [document]) => self.labelling.label(context, model, document)?,
            (Some(model), _) => self.labelling.label_as_one(context, model, documents)?,
            (None, _) => {
                self.labelling.selection.apply_to_all(documents)?;
                let threshold = self.labelling.model.options(context).threshold;
                let stored = documents.iter().map(|document| Detection::stored_in(&document.cloud, threshold));
                let stored: Option<Vec<Detection>> = stored.collect();
                Detection::joined(
                    &stored.context("--stored needs the field `sharp` or `sharp_score`, as `sfd detect` writes")?,
                )
            }
        };
        let scene = Scene::of(documents)?;
        context.console.status("fitting faces and tracing curves");
        let mut found = scene.reconstruct(&detection, self.viewpoint)?;
        cut.inspect(|cut| cut.drop_rims(&mut found.wireframe));
        Ok((scene, found))
    }
}

fn draw(context: &Context, drawing: &Drawing, format: Format, out: &Path) -> Result<()> {
    drawing.note(format).inspect(|note| context.console.warn(format!("{}: {note}", out.display())));
    sfd_io::replace(out, |file| drawing.write(format, file))
        .with_context(|| format!("{}: cannot write it", out.display()))
}

/// Writes each document with its share of the `labels`.
fn label(context: &Context, documents: Vec<Document>, mut labels: &[i32], jobs: &[(PathBuf, PathBuf)]) -> Result<()> {
    for (mut document, (_, out)) in documents.into_iter().zip(jobs) {
        let own = labels.split_off(..document.cloud.len()).unwrap_or_default();
        document.set_faces(own.to_vec());
        write(context, out, &document)?;
    }
    Ok(())
}
