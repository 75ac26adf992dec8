//! Deviations of a scan from its nominal.
//!
//! [`compare`] lays a scan on a [`Nominal`], measures each point, and judges each face and bore in a [`Report`].

mod align;
mod bores;
mod error;
mod faces;
mod fit;
mod misplaced;
mod nominal;
mod regions;
mod report;
mod scan;
mod statistics;
mod symmetry;
mod table;

use nalgebra::{IsometryMatrix3, Point3};
use rayon::prelude::*;
use sfd_cloud::{KdTree, Point};
use sfd_faces::Surface;
use sfd_features::Transform;
use sfd_mesh::Vector;

pub use error::Error;
pub use nominal::Nominal;
pub use report::{BoreReport, FaceReport, Report, Summary, Table};

use crate::nominal::{Face, Foot};
use crate::scan::{Probe, Scan};

type Rigid = IsometryMatrix3<f64>;

/// A point that is further from the nominal than this share of its diagonal is something else than the part.
const REACH: f64 = 0.05;
/// A scan that is this many times larger or smaller than its nominal is in another unit.
const OTHER_UNIT: f64 = 50.0;

/// The settings of [`compare`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The largest deviation that passes. Without it there is no verdict.
    pub tolerance: Option<f64>,
    /// Whether to search for the scan's pose. Otherwise it lies on the nominal already.
    pub align: bool,
    /// Decides the draws of that search.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { tolerance: None, align: true, seed: 0 }
    }
}

/// A scan against its nominal.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// Each row's distance from the nominal, positive outside it. NaN for a row that is not finite.
    pub deviation: Vec<f64>,
    /// The nominal's face that each row belongs to, or -1.
    pub face: Vec<i32>,
    /// For each of the nominal's faces, the plane or the cylinder that the scan has there, if it shows one.
    pub surfaces: Vec<Option<Surface>>,
    /// The figures and the verdict.
    pub report: Report,
}

/// A point of the scan that belongs to a face, in the nominal's frame.
#[derive(Clone, Copy)]
struct Measured {
    point: Vector,
    foot: Foot,
    /// Of the scan around it.
    spacing: f64,
    standing: Standing,
}

/// What a point says of its face.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// Its form and its size.
    Inner,
    /// Little, since scanners round edges off.
    AtEdge,
    /// That the part has another shape there.
    Misplaced,
}

/// Compares the `points` of a scan with a nominal in the same unit.
pub fn compare(points: &[Point], nominal: &Nominal, settings: &Settings) -> Result<Comparison, Error> {
    if let Some(tolerance) = settings.tolerance.filter(|tolerance| !(tolerance.is_finite() && *tolerance > 0.0)) {
        return Err(Error::Tolerance(tolerance));
    }
    let scan = Scan::new(points)?;
    let ratio = scan.size / nominal.size;
    if !(OTHER_UNIT.recip()..OTHER_UNIT).contains(&ratio) {
        return Err(Error::Unit { scan: scan.size, nominal: nominal.size });
    }
    let table = table::find(&scan, nominal);
    let (motion, warnings) = match settings.align {
        true => align::align(&scan, &table, nominal, settings.seed)?,
        false => (Rigid::identity(), Vec::new()),
    };

    let moved = Vec::from_iter(scan.probes.iter().map(|probe| probe.moved(&motion)));
    let feet = nominal.map_feet(&Vec::from_iter(moved.iter().map(|probe| probe.point.into())), |_, foot| foot);
    let deviation = scan.by_row(|place| feet[place].map_or(f64::NAN, |foot| foot.distance), f64::NAN);
    let off_table = |place: usize| Some((place, moved[place], feet[place].filter(|_| !table[place])?));
    let on_face = |(_, probe, foot): (usize, Probe, Foot)| {
        belongs(&probe, &foot, nominal).then(|| {
            let standing = if nominal.is_inner(&probe, &foot) { Standing::Inner } else { Standing::AtEdge };
            Measured { point: probe.point, foot, spacing: probe.spacing, standing }
        })
    };
    let mut measured: Vec<_> = (0..moved.len()).into_par_iter().map(|place| on_face(off_table(place)?)).collect();
    let rest = (0..moved.len()).filter(|&place| measured[place].is_none()).filter_map(off_table);
    let apart = Vec::from_iter(rest.filter(|(_, it, foot)| it.spacing < scan.widest && misplaced::is_apart(it, foot)));
    drop((moved, feet));
    for (place, point) in misplaced::find(&apart, &measured, nominal) {
        measured[place] = Some(point);
    }
    let face = scan.by_row(|place| measured[place].map_or(-1, |measured| measured.foot.face as i32), -1);

    let measured = Vec::from_iter(measured.into_iter().flatten());
    if measured.len() < scan::FEWEST {
        return Err(Error::Apart);
    }
    let summary = Summary::of(&deviation, &face, unseen(&measured, nominal), settings.tolerance);
    let transform = Transform(motion.to_homogeneous().transpose().into());
    let [inner, misplaced] = [Standing::Inner, Standing::Misplaced].map(|standing| {
        let (mut faces, points) = (vec![Vec::new(); nominal.faces.len()], measured.iter());
        points.filter(|it| it.standing == standing).for_each(|point| faces[point.foot.face as usize].push(*point));
        faces
    });
    let report = Report::new(transform, summary, [&inner, &misplaced], nominal, settings.tolerance, warnings);
    Ok(Comparison { deviation, face, surfaces: surfaces(&inner, nominal, &report), report })
}

fn surfaces(inner: &[Vec<Measured>], nominal: &Nominal, report: &Report) -> Vec<Option<Surface>> {
    let fitted = |(face, points): (&Face, &Vec<Measured>)| faces::fitted(face.surface?, points);
    let mut surfaces = Vec::from_iter(nominal.faces.iter().zip(inner).map(fitted));
    for BoreReport { faces, axis, centre, diameter, .. } in &report.bores {
        let wall = |(centre, diameter): (Point, f64)| Surface::Cylinder {
            point: centre.into(),
            axis: (*axis).into(),
            radius: diameter / 2.0,
        };
        faces.iter().for_each(|&face| surfaces[face] = centre.zip(*diameter).map(wall));
    }
    surfaces
}

/// Whether a point is of the face under it. Near a crease the scan's normal says little, so a close point always is.
fn belongs(probe: &Probe, foot: &Foot, nominal: &Nominal) -> bool {
    let distance = foot.distance.abs();
    !foot.is_on_rim && distance < REACH * nominal.size && (distance < probe.spacing || probe.faces(foot.normal))
}

/// The share of the nominal's area that has no point of its own side within a few spacings.
fn unseen(measured: &[Measured], nominal: &Nominal) -> f64 {
    /// Random samples leave almost no gap with a radius of this many spacings.
    const GAP: f64 = 2.0;
    let feet = KdTree::new(&Vec::from_iter(measured.iter().map(|point| point.foot.at.into())));
    let samples = Vec::from_iter(statistics::evenly(&nominal.samples, 20_000));
    let seen = feet.map_nearest(&Vec::from_iter(samples.iter().map(|it| it.point.into())), 8, |number, near| {
        near.iter().map(|&place| &measured[feet.rows()[place as usize] as usize]).any(|near| {
            let sample = &samples[number];
            (near.foot.at - sample.point).norm() < GAP * near.spacing && near.foot.normal.dot(&sample.normal) > 0.3
        })
    });
    seen.iter().filter(|&&seen| !seen).count() as f64 / seen.len() as f64
}

fn place(motion: &Rigid, point: Vector) -> Vector {
    (motion * Point3::from(point)).coords
}
