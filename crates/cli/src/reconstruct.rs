//! What `sfd curves` and `sfd faces` share: from a file or a folder to faces and curves, and on to files.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use clap::Args;
use serde::Serialize;
use sfd_cloud::Point;
use sfd_curves::Reconstruction;
use sfd_export::{Content, Format};
use sfdnet::{FaceOptions, Job, Shapes, Task};

use crate::Context;
use crate::adjacent::{Budget, survey, write_rows};
use crate::batch::{Done, each_file, list, pass_on_notes, read, write};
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
    budget: Budget,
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
    Drawing,
    /// The input's rows, with the field `face`.
    Cloud,
}

impl Output {
    fn of(path: &Path, content: Content) -> Result<Self> {
        match (content, Format::for_content(path, content)) {
            (Content::Curves, format) | (_, format @ Ok(_)) => Ok(format.map(|_| Self::Drawing)?),
            _ if sfd_io::Format::of(path).is_some_and(sfd_io::Format::is_writable) => Ok(Self::Cloud),
            _ => bail!(
                "{}: faces are written as .json, .geojson, .fgb, .obj, .dxf, or a cloud such as .ply",
                path.display()
            ),
        }
    }
}

impl Reconstruct {
    /// As far as the flags that `curves` and `faces` share set them.
    pub fn options(&self) -> FaceOptions {
        FaceOptions { viewpoint: self.viewpoint, ..FaceOptions::default() }
    }

    /// Whether each of many files has a result of its own.
    pub fn has_many_results(&self) -> bool {
        self.input.is_dir() && !self.adjacent
    }

    /// `finish` may drop some of each result before it is written, and sums up the rest.
    pub fn run<T: Serialize + ToString>(
        &self,
        context: &Context,
        content: Content,
        options: &FaceOptions,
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
        let jobs = self.jobs(context, is_one_file, extension, output)?;

        let detector = (!self.stored).then(|| self.labelling.model.open(context)).transpose()?.map(|model| model.0);
        let task = Task::Reconstruct { detector, options: options.clone() };
        let job = self.budget.given_to(self.labelling.job(context, task));
        let convert = |jobs: &[(PathBuf, PathBuf)], name: &Path| -> Result<T> {
            jobs.iter().try_for_each(|(input, out)| sfd_io::check_destination(input, out))?;
            let mut shapes = match self.adjacent || job.streams(name) {
                true => in_tiles(context, &job, name, jobs, output)?,
                false => whole(context, &job, &jobs[0], output)?,
            };
            let summary = finish(&mut shapes);
            if output == Output::Drawing {
                context.console.progress("writing", 0, Some(1));
                let (notes, out) = (shapes.write(&jobs[0].1, content)?, jobs[0].1.display());
                notes.iter().for_each(|note| context.console.warn(format!("{out}: {note}")));
            }
            Ok(summary)
        };
        if self.has_many_results() {
            return each_file(context, &self.input, &jobs, |number, input, _| convert(&jobs[number..=number], input));
        }
        let out = if output == Output::Cloud { &self.out } else { &jobs[0].1 };
        Done::new(&self.input, out, convert(&jobs, &self.input)?).report(context)
    }

    /// Each input, and where its result goes. Adjacent files share a drawing.
    fn jobs(
        &self,
        context: &Context,
        is_one_file: bool,
        extension: &str,
        output: Output,
    ) -> Result<Vec<(PathBuf, PathBuf)>> {
        if !self.input.is_dir() {
            return Ok(vec![(self.input.clone(), self.out.clone())]);
        }
        if is_one_file {
            let cure = "name a folder with --out, and the extension with --format";
            ensure!(output != Output::Cloud, "each file's rows are written to a file of their own: {cure}");
            let inputs = list(context, &self.input)?.clouds;
            return Ok(inputs.into_iter().map(|input| (input, self.out.clone())).collect());
        }
        let whole = self.out.join(self.input.canonicalize()?.file_name().unwrap_or("all".as_ref()));
        let named = |(input, out): (PathBuf, PathBuf)| match self.adjacent && output != Output::Cloud {
            true => (input, whole.with_added_extension(extension)),
            false => (input, out.with_extension(extension)),
        };
        Ok(list(context, &self.input)?.outputs(&self.out, Some("ply"))?.into_iter().map(named).collect())
    }
}

/// The shapes of a file that is held in memory. If the `output` is a cloud, that is written.
fn whole(context: &Context, job: &Job, (input, out): &(PathBuf, PathBuf), output: Output) -> Result<Shapes> {
    let document = read(context, input)?;
    let (mut document, shapes) =
        job.shapes(document, &context.progress()).with_context(|| input.display().to_string())?;
    pass_on_notes(context, &mut document);
    if output == Output::Cloud {
        document.set_faces(shapes.segmentation.labels.clone());
        write(context, out, &document)?;
    }
    Ok(shapes)
}

/// The same for a larger one, or for adjacent ones.
fn in_tiles(context: &Context, job: &Job, name: &Path, jobs: &[(PathBuf, PathBuf)], output: Output) -> Result<Shapes> {
    let survey = survey(context, job, name, jobs)?;
    let empty = survey.empty_files()?;
    for file in &empty {
        context.console.warn(format!("{}, and is skipped", sfd_io::Error::NoPoints(file.into())));
    }
    ensure!(empty.len() < jobs.len(), "{}: its files hold no points", name.display());
    context.console.progress("joining", 0, Some(1));
    let shapes = survey.shapes().with_context(|| name.display().to_string())?;
    for (file, (_, out)) in jobs.iter().enumerate().filter(|_| output == Output::Cloud) {
        match write_rows(context, &survey, file, out) {
            Err(error) if error.downcast_ref().is_some_and(sfdnet::Error::leaves_no_rows) => {}
            written => _ = written?,
        }
    }
    Ok(shapes)
}
