//! `sfd describe`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::{Args, ValueEnum};
use serde_json::json;
use sfd_cloud::{Cloud, Point};
use sfd_features::{Appearance, HistogramSettings, NormalSettings, VfhSettings};
use sfd_io::{Document, Format};

use crate::Context;
use crate::batch::{Skipped, list, read};
use crate::surface::{make_rows, read_surface};

#[derive(Args)]
pub struct Describe {
    /// A cloud or a mesh
    input: PathBuf,
    /// The .npy or .pcd file to write
    #[arg(long, short, required_unless_present = "known")]
    out: Option<PathBuf>,
    /// The kind of histogram [default: fpfh, or vfh with --known]
    #[arg(long, value_enum)]
    method: Option<Method>,
    /// PFH and FPFH: of the neighbourhood, in the cloud's units [default: 5 spacings]
    #[arg(long, value_name = "LENGTH")]
    radius: Option<f64>,
    /// Estimate normals from the points within this distance [default: the file's normals, or else 3 spacings]
    #[arg(long, value_name = "LENGTH")]
    normal_radius: Option<f64>,
    /// Where the sensor stood: estimated normals face it [default: they face outwards, and VFH looks from 0,0,0]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_point)]
    viewpoint: Option<Point>,
    /// VFH: fill the fourth block, of distances from the centroid, which PCL leaves empty by default
    #[arg(long)]
    distances: bool,
    /// Say which of this folder's parts the input shows, by the nearest VFH
    #[arg(long, value_name = "FOLDER")]
    #[arg(conflicts_with_all = ["out", "radius", "normal_radius", "viewpoint", "distances"])]
    known: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Method {
    /// 125 bins a point
    Pfh,
    /// 33 bins a point
    Fpfh,
    /// 308 bins for the whole cloud
    Vfh,
}

pub fn parse_point(text: &str) -> Result<Point> {
    let numbers: Option<Vec<f64>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).context("give three numbers, as in 0,0,1.5")
}

impl Describe {
    pub fn run(self, context: &Context) -> Result<()> {
        if let Some(folder) = &self.known {
            ensure!(self.method.is_none_or(|method| method == Method::Vfh), "--known works by --method vfh");
            return recognise(context, &self.input, folder);
        }
        let (out, method) = (self.out.as_deref().context("give --out")?, self.method.unwrap_or(Method::Fpfh));
        ensure!(method == Method::Vfh || !self.distances, "--distances is for --method vfh");
        ensure!(method != Method::Vfh || self.radius.is_none(), "VFH describes the whole cloud, and takes no --radius");
        sfd_io::check_histogram_output(&self.input, out)?;
        let mut document = read(context, &self.input)?;
        let in_input = || self.input.display().to_string();
        make_rows(context, &mut document).with_context(in_input)?;
        let (cloud, skipped) = (&document.points().with_context(in_input)?.into_owned(), Skipped::of(&document));
        ensure!(cloud.iter().any(sfd_cloud::is_finite), "{}: no row is finite", in_input());

        let normals = NormalSettings { radius: self.normal_radius, viewpoint: self.viewpoint };
        let mut given = document.normals().filter(|_| self.normal_radius.is_none());
        let source = if given.is_some() { "the file's" } else { "estimated" };
        if method != Method::Vfh && Format::of(out) == Some(Format::Pcd) {
            let notes = sfd_io::check_fits(out, &document)?;
            notes.iter().for_each(|note| context.console.warn(format!("{}: {note}", out.display())));
            if given.is_none() {
                let estimated = sfd_features::normals(cloud, &normals).with_context(in_input)?;
                document.set_normals(given.insert(estimated));
            }
        }
        let given = given.as_deref();
        let settings = HistogramSettings { radius: self.radius, normals };
        let (name, [rows, bins]) = match method {
            Method::Pfh => {
                let histograms = sfd_features::pfh(cloud, given, &settings).with_context(in_input)?;
                write(out, document, "pfh", &histograms)?
            }
            Method::Fpfh => {
                let histograms = sfd_features::fpfh(cloud, given, &settings).with_context(in_input)?;
                write(out, document, "fpfh", &histograms)?
            }
            Method::Vfh => {
                let settings = VfhSettings { normals, distances: self.distances };
                let histogram = sfd_features::vfh(cloud, given, &settings).with_context(in_input)?;
                let centre = sfd_features::centroid(cloud).into_iter().collect();
                write(out, Document::new(Cloud::new(centre)), "vfh", &[histogram])?
            }
        };
        let output = out.display().to_string();
        let line = format!("{output}: {rows} × {bins} {}, from {source} normals{skipped}", name.to_uppercase());
        let value = json!({
            "input": in_input(), "output": output, "method": name, "points": cloud.len(),
            "not_finite": skipped.not_finite, "unused": skipped.unused,
            "rows": rows, "bins": bins, "estimated_normals": source == "estimated",
        });
        context.console.result(&value, [line])
    }
}

/// Gives the name back, with the shape of what was written.
fn write<'a, const N: usize>(
    out: &Path,
    document: Document,
    name: &'a str,
    histograms: &[[f32; N]],
) -> Result<(&'a str, [usize; 2])> {
    sfd_io::write_histograms(out, document, name, histograms)?;
    Ok((name, [histograms.len(), N]))
}

fn recognise(context: &Context, input: &Path, folder: &Path) -> Result<()> {
    let appearance =
        |path: &Path| Appearance::of(&read_surface(context, path)?.1).with_context(|| path.display().to_string());
    let files = list(context, folder)?.clouds;
    let (unknown, mut known) = (appearance(input)?, Vec::new());
    for file in &files {
        context.console.progress("looking at the known parts", known.len(), Some(files.len()));
        known.push(appearance(file)?);
    }
    let ranking = sfd_features::recognise(&unknown, &known);
    let ranking = ranking.iter().map(|found| (files[found.part].display().to_string(), found.distance));
    let matches: Vec<_> =
        ranking.clone().map(|(part, distance)| json!({ "part": part, "distance": distance })).collect();
    let lines = ranking.take(5).map(|(part, distance)| format!("{distance:.4}  {part}"));
    context.console.result(&json!({ "input": input.display().to_string(), "matches": matches }), lines)
}
