//! Motions that take a nominal nearly onto itself. A search by shape alone cannot tell the poses that they link.

use std::f64::consts::{PI, TAU};

use nalgebra::Rotation3;
use rayon::prelude::*;
use sfd_cloud::vector::perpendiculars;
use sfd_mesh::Vector;

use crate::fit::partner;
use crate::scan::Probe;
use crate::statistics::evenly;
use crate::{Nominal, Rigid};

/// Turns about each axis that are tried.
const STEPS: u32 = 360;
/// How far a near symmetry may take a point from the surface, as a share of the diagonal. What breaks the symmetry
/// also moves the centroid.
pub(crate) const NEARLY: f64 = 0.02;

/// Turns about the principal axes and about x, y and z, and half turns across them, that keep most of the surface.
pub(crate) fn near_symmetries(nominal: &Nominal) -> Vec<Rigid> {
    let frame = nominal.frame();
    let mut axes = vec![Vector::x(), Vector::y(), Vector::z()];
    axes.extend(frame.axes.into_iter().filter(|axis| axis.amax() < 0.999));
    let turns = axes.into_iter().flat_map(|axis| {
        let across = Vector::from(perpendiculars(axis.into())[0]);
        // The other principal axes may lie at any angle about this one.
        let across = frame.axes.into_iter().find(|other| other.dot(&axis).abs() < 1e-9).unwrap_or(across);
        let about = (0..STEPS).map(move |step| Rotation3::new(axis * (TAU * f64::from(step) / f64::from(STEPS))));
        about.flat_map(move |turn| [turn, turn * Rotation3::new(across * PI)])
    });
    let motions =
        Vec::from_iter(turns.map(|turn| Rigid::from_parts((frame.centre - turn * frame.centre).into(), turn)));
    let samples = Vec::from_iter(evenly(&nominal.samples, 40));
    motions.into_par_iter().filter(|motion| keeps(nominal, &samples, motion, NEARLY * nominal.size, 0.4)).collect()
}

/// Whether a motion takes no more than this `share` of the samples out of the `band`.
pub(crate) fn keeps(nominal: &Nominal, samples: &[Probe], motion: &Rigid, band: f64, share: f64) -> bool {
    let mut lost = samples.iter().filter(|sample| partner(nominal, &sample.moved(motion), band).is_none());
    lost.nth((share * samples.len() as f64) as usize).is_none()
}

/// Shifts across the nominal's thin walls. A scan of the outside of a housing fits its inside nearly as well.
pub(crate) fn across_walls(nominal: &Nominal, moved: impl Iterator<Item = Probe>, band: f64) -> Vec<Rigid> {
    let mut shifts: Vec<Vector> = Vec::new();
    for shift in moved.filter_map(|probe| nominal.across(&partner(nominal, &probe, band)?)) {
        if shifts.iter().all(|known| (known - shift).norm() > 0.5 * shift.norm()) {
            shifts.push(shift);
        }
    }
    shifts.into_iter().map(|shift| Rigid::from_parts(shift.into(), Rotation3::identity())).collect()
}
