//! One file or a folder of them, from input to output.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use serde::Serialize;
use sfd_io::{Document, Listing};
use sfdnet::Tally;

use crate::Context;

#[derive(Args)]
pub struct Files {
    /// A file, or a folder of them
    pub input: PathBuf,
    /// The file to write, in the format of its extension; for a folder, the folder to write to
    #[arg(long, short)]
    out: PathBuf,
    /// For a folder: the extension to write [default: each input's own, or ply where that cannot be written]
    #[arg(long, value_name = "EXTENSION")]
    format: Option<String>,
}

/// What was done to one file.
#[derive(Serialize)]
pub struct Done<T> {
    input: String,
    output: String,
    #[serde(flatten)]
    summary: T,
}

impl<T: Serialize + ToString> Done<T> {
    pub fn new(input: &Path, output: &Path, summary: T) -> Self {
        Self { input: input.display().to_string(), output: output.display().to_string(), summary }
    }

    pub fn report(&self, context: &Context) -> Result<()> {
        // A summary may go on with tables.
        let summary = self.summary.to_string();
        let (first, rest) = summary.split_once('\n').unwrap_or((&summary, ""));
        context
            .console
            .result(self, [format!("{}: {first}", self.output)].into_iter().chain(rest.lines().map(String::from)))
    }

    fn line(&self) -> String {
        format!("{}: {}", self.output, self.summary.to_string())
    }
}

impl Files {
    /// Reads each input, lets `change` work on it, and writes it. In a folder, a bad file does not stop the rest.
    pub fn each<T: Serialize + ToString>(
        &self,
        context: &Context,
        change: impl Fn(&mut Document) -> Result<T>,
    ) -> Result<()> {
        self.each_path(context, |input, output| rewrite(context, input, output, &change))
    }

    /// The same for a conversion that reads and writes for itself.
    pub fn each_path<T: Serialize + ToString>(
        &self,
        context: &Context,
        convert: impl Fn(&Path, &Path) -> Result<T>,
    ) -> Result<()> {
        let convert = |_, input: &Path, output: &Path| {
            sfd_io::check_output(input, output)?;
            convert(input, output)
        };
        if !self.input.is_dir() {
            ensure!(
                self.format.is_none(),
                "--format is for folders; a file is written in the format of --out's extension"
            );
            return Done::new(&self.input, &self.out, convert(0, &self.input, &self.out)?).report(context);
        }
        each_file(context, &self.input, &self.jobs(context)?, convert)
    }

    /// Each file of the input folder, with an output of its own.
    pub fn jobs(&self, context: &Context) -> Result<Vec<(PathBuf, PathBuf)>> {
        Ok(list(context, &self.input)?.outputs(&self.out, self.format.as_deref())?)
    }
}

/// Reads a file, lets `change` work on it, and writes it.
pub fn rewrite<T>(
    context: &Context,
    input: &Path,
    output: &Path,
    change: impl Fn(&mut Document) -> Result<T>,
) -> Result<T> {
    let mut document = read(context, input)?;
    sfd_io::check_fits(output, &document)?;
    let summary = change(&mut document).with_context(|| input.display().to_string())?;
    pass_on_notes(context, &mut document);
    write(context, output, &document)?;
    Ok(summary)
}

/// A folder's clouds, of which there must be one. All else in it is named in a warning.
pub fn list(context: &Context, folder: &Path) -> Result<Listing> {
    let listing = Listing::with_clouds(folder, &context.read_options())?;
    listing.notes().iter().for_each(|note| context.console.warn(note));
    Ok(listing)
}

/// Whether an error says only that a file holds no points. In a folder, that is no failure.
pub fn is_empty_file(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(sfd_io::Error::NoPoints(_)))
        || matches!(error.downcast_ref(), Some(sfdnet::Error::File(sfd_io::Error::NoPoints(_))))
}

/// Converts each input of a `folder` to its output, and reports on all. A bad file does not stop the rest.
pub fn each_file<T: Serialize + ToString>(
    context: &Context,
    folder: &Path,
    jobs: &[(PathBuf, PathBuf)],
    mut convert: impl FnMut(usize, &Path, &Path) -> Result<T>,
) -> Result<()> {
    let (mut done, mut failed, mut nothing) = (Vec::new(), Vec::new(), "its files hold no points".to_owned());
    for (index, (input, output)) in jobs.iter().enumerate() {
        context.console.status(format!("[{}/{}] {}", index + 1, jobs.len(), input.display()));
        match convert(index, input, output) {
            Ok(summary) => done.push(Done::new(input, output, summary)),
            Err(error) if is_empty_file(&error) => context.console.warn(format!("{error}, and is skipped")),
            Err(error) if matches!(error.downcast_ref(), Some(sfdnet::Error::OutsideCrop)) => {
                context.console.status(format!("{error:#}"));
                nothing = sfdnet::Error::OutsideCrop.to_string();
            }
            Err(error) => {
                failed.push(serde_json::json!({ "input": input.display().to_string(), "error": format!("{error:#}") }))
            }
        }
    }
    context.console.result(&serde_json::json!({ "files": done, "failed": failed }), done.iter().map(Done::line))?;
    failed.iter().filter_map(|failure| failure["error"].as_str()).for_each(|error| context.console.error(error));
    ensure!(failed.is_empty(), "{} of {} files failed", failed.len(), jobs.len());
    ensure!(!done.is_empty(), "{}: {nothing}", folder.display());
    Ok(())
}

/// Reads a file, and passes on what the reader has to say about it.
pub fn read(context: &Context, path: &Path) -> Result<Document> {
    context.console.progress("reading", 0, Some(1));
    let mut document = sfd_io::read(path, &context.read_options())?;
    pass_on_notes(context, &mut document);
    Ok(document)
}

/// Warns of all that has been noted about a document since the last time.
pub fn pass_on_notes(context: &Context, document: &mut Document) {
    let notes = std::mem::take(&mut document.notes);
    notes.iter().for_each(|note| context.console.warn(format!("{}: {note}", document.path().display())));
}

/// Writes a file, and says what its format cannot hold.
pub fn write(context: &Context, path: &Path, document: &Document) -> Result<()> {
    sfd_io::check_fits(path, document)?
        .iter()
        .for_each(|note| context.console.warn(format!("{}: {note}", path.display())));
    Ok(sfd_io::write(path, document)?)
}

/// The rows that are kept but not used.
#[derive(Clone, Copy, Serialize)]
pub struct Skipped {
    pub not_finite: usize,
    /// Withheld, noise, or not chosen.
    pub unused: usize,
}

impl Skipped {
    pub fn of(document: &Document) -> Self {
        let not_finite = document.cloud.points.iter().filter(|point| !sfd_cloud::is_finite(point)).count();
        Self { not_finite, unused: document.unused() }
    }
}

impl From<Tally> for Skipped {
    fn from(Tally { not_finite, unused, .. }: Tally) -> Self {
        Self { not_finite, unused }
    }
}

/// The end of a summary, which mentions such rows if there are any.
impl fmt::Display for Skipped {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let kinds = [(self.not_finite, "not finite"), (self.unused, "withheld, noise or not chosen")];
        let mut present = kinds.into_iter().filter(|&(count, _)| count > 0);
        present.try_for_each(|(count, kind)| write!(formatter, "; {count} rows are {kind}, and were kept but not used"))
    }
}
