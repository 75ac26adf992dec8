//! `sfd keypoints`.

use std::fmt;

use anyhow::{Context as _, Result, ensure};
use clap::{Args, ValueEnum};
use serde::Serialize;
use sfd_cloud::Cloud;
use sfd_features::{HarrisSettings, IssSettings, NormalSettings, harris_3d, harris_6d, iss};
use sfd_io::Document;
use sfdnet::DEFAULT_MODEL;

use crate::Context;
use crate::batch::Files;
use crate::surface::make_rows;

#[derive(Args)]
pub struct Keypoints {
    #[command(flatten)]
    files: Files,
    /// The kind of keypoint
    #[arg(long, value_enum, default_value_t = Method::Iss)]
    method: Method,
    /// Of the neighbourhood, in the cloud's units [default: 6 spacings for ISS, 4 for Harris]
    #[arg(long, value_name = "LENGTH")]
    radius: Option<f64>,
    /// Keep only the strongest point within this distance [default: 2/3 of the radius for ISS, 3/2 for Harris]
    #[arg(long, value_name = "LENGTH")]
    suppression_radius: Option<f64>,
    /// ISS: each eigenvalue must be under this share of the next larger [default: 0.975]
    #[arg(long, value_name = "SHARE")]
    ratio: Option<f64>,
    /// ISS: the fewest points within each radius [default: 5]
    #[arg(long, value_name = "N")]
    min_neighbours: Option<usize>,
    /// ISS: weight each neighbour by the inverse of its density
    #[arg(long)]
    weighted: bool,
    /// Harris: the response that a keypoint exceeds [default: 0.002 in 3D, 0.03 in 6D]
    #[arg(long, value_name = "T")]
    threshold: Option<f64>,
    /// Harris: of the plane that gives a normal, where the file has none [default: 3 spacings]
    #[arg(long, value_name = "LENGTH")]
    normal_radius: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Method {
    /// Intrinsic shape signatures
    Iss,
    /// Where the normals span three directions
    Harris3d,
    /// The same, with the gradient of the intensity or the colours
    Harris6d,
    /// The corners that `sfd curves` finds
    Corners,
}

#[derive(Serialize)]
struct Summary {
    method: Method,
    points: usize,
    keypoints: usize,
    /// Corners lie between the points, and have none.
    rows: Option<Vec<usize>>,
}

impl Keypoints {
    pub fn run(self, context: &Context) -> Result<()> {
        self.check_options()?;
        let open = || context.detector(DEFAULT_MODEL.as_ref());
        let detector = (self.method == Method::Corners).then(open).transpose()?;
        self.files.each(context, |document| {
            make_rows(context, document)?;
            let (points, mut rows) = (document.cloud.len(), None);
            if let Some(detector) = &detector {
                let corners = detector.shapes(document.clone())?.found.wireframe.corners;
                *document = document.with_cloud(Cloud::new(corners), false);
            } else {
                let (found, mut keep) = (self.find(document)?, vec![false; points]);
                found.rows.iter().for_each(|&row| keep[row] = true);
                document.retain(&keep);
                document.cloud.set_field("strength", found.strengths.into());
                rows = Some(found.rows);
            }
            Ok(Summary { method: self.method, points, keypoints: document.cloud.len(), rows })
        })
    }

    fn check_options(&self) -> Result<()> {
        let (iss, corners) = (self.method == Method::Iss, self.method == Method::Corners);
        let for_iss = self.ratio.is_some() || self.min_neighbours.is_some() || self.weighted;
        let for_harris = self.threshold.is_some() || self.normal_radius.is_some();
        ensure!(iss || !for_iss, "--ratio, --min-neighbours and --weighted are for --method iss");
        ensure!(!(for_harris && (iss || corners)), "--threshold and --normal-radius are for the Harris methods");
        let has_radius = self.radius.or(self.suppression_radius).is_some();
        ensure!(!(corners && has_radius), "--method corners takes no radius; `sfd curves` has its options");
        Ok(())
    }

    fn find(&self, document: &Document) -> Result<sfd_features::Keypoints> {
        let Self { radius, suppression_radius, weighted, threshold, .. } = *self;
        let points = &*document.points()?;
        if self.method == Method::Iss {
            let usual = IssSettings::default();
            let ratio = self.ratio.unwrap_or(usual.ratio);
            let min_neighbours = self.min_neighbours.unwrap_or(usual.min_neighbours);
            return Ok(iss(points, &IssSettings { radius, suppression_radius, ratio, min_neighbours, weighted })?);
        }
        let (given, normals) = (document.normals(), NormalSettings { radius: self.normal_radius, viewpoint: None });
        let settings = HarrisSettings { radius, suppression_radius, threshold, normals };
        if self.method == Method::Harris3d {
            return Ok(harris_3d(points, given.as_deref(), &settings)?);
        }
        let lack = "it has no intensity or colours; name such a column with --columns, or use --method harris3d";
        Ok(harris_6d(points, given.as_deref(), &document.intensity().context(lack)?, &settings)?)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} keypoints of {} points", self.keypoints, self.points)
    }
}
