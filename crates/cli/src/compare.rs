//! `sfd compare`.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::{Args, ValueEnum};
use sfdnet::{CompareOptions, CompareSettings, Inspection, Reference, Unit, compare};

use crate::Context;
use crate::batch::{pass_on_notes, read};
use crate::table::aligned;
use crate::view::Camera;

#[derive(Args)]
pub struct Compare {
    /// The cloud or mesh that was measured
    scan: PathBuf,
    /// What it should be: STEP, a mesh or another scan
    nominal: PathBuf,
    /// Write the aligned scan with the fields `deviation` and `nominal_face`, an .html page or a .png; may be repeated
    #[arg(long, short, value_name = "FILE")]
    out: Vec<PathBuf>,
    /// Write the report as .csv or .json; may be repeated
    #[arg(long, value_name = "FILE")]
    report: Vec<PathBuf>,
    /// The largest deviation that passes, in the nominal's unit. A part that fails exits with 3 [default: no verdict]
    #[arg(long, value_name = "LENGTH")]
    tolerance: Option<f64>,
    /// Find the scan's best pose, or leave it where it is
    #[arg(long, default_value = "best")]
    align: Align,
    /// The scan's unit: um, mm, cm, m, in or ft [default: the one that it states, or else the nominal's]
    #[arg(long)]
    unit: Option<Unit>,
    #[command(flatten)]
    camera: Camera,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Align {
    Best,
    None,
}

/// How the command ends for a part that fails. The report has said so, and no error is printed.
#[derive(Debug)]
pub struct OutOfTolerance;

impl OutOfTolerance {
    pub const STATUS: u8 = 3;
}

impl fmt::Display for OutOfTolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the part is out of tolerance")
    }
}

impl Compare {
    pub fn run(self, context: &Context) -> Result<()> {
        let view = self.camera.picture()?;
        for input in [&self.scan, &self.nominal] {
            self.out.iter().try_for_each(|out| Inspection::check_output(input, out))?;
            for report in &self.report {
                let extension = report.extension().unwrap_or_default().to_ascii_lowercase();
                ensure!(
                    extension == "csv" || extension == "json",
                    "{}: the name must end in .csv or .json",
                    report.display()
                );
                sfd_io::check_destination(input, report)?;
            }
        }
        let scan = read(context, &self.scan)?;
        let mut reference = Reference::read(&self.nominal, &context.read_options())?;
        pass_on_notes(context, &mut reference.document);
        let settings =
            CompareSettings { tolerance: self.tolerance, align: self.align == Align::Best, seed: context.seed() };
        let inspection = compare(scan, &reference, &CompareOptions { settings, unit: self.unit })
            .with_context(|| format!("{} and {}", self.scan.display(), self.nominal.display()))?;

        let report = &inspection.comparison.report;
        report.warnings.iter().for_each(|warning| context.console.warn(warning));
        for out in &self.out {
            inspection
                .write(out, view)?
                .iter()
                .for_each(|note| context.console.warn(format!("{}: {note}", out.display())));
        }
        self.report.iter().try_for_each(|path| inspection.write_report(path))?;
        let [whole, faces, bores] = report.tables();
        let tables = [faces, bores, whole].into_iter().filter(|table| !table.rows.is_empty());
        let lines =
            Vec::from_iter(tables.map(|table| aligned(table.header, table.rows.into_iter()))).join(&String::new());
        context.console.result(report, lines)?;
        ensure!(report.passed != Some(false), OutOfTolerance);
        Ok(())
    }
}
