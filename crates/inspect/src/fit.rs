//! ICP onto the nominal itself. Tukey's weights give no say at all to a point that is off it.

use nalgebra::{Matrix6, Rotation3, Vector6};
use rayon::prelude::*;
use sfd_mesh::Vector;

use crate::nominal::Foot;
use crate::scan::Probe;
use crate::statistics::quantile;
use crate::{Nominal, Rigid};

/// Each round narrows the band of points that count by this factor.
const NARROWING: f64 = 0.7;
/// The last band, in first quartiles of the distances: 3.5 standard deviations. A median would need half the part to
/// be right.
const QUARTILES: f64 = 11.0;
/// The last fit takes one in so many of the points near edges, which scanners round off.
const AT_EDGES: usize = 4;

/// A moved point and its foot.
type Pair = (Probe, Foot);

/// The foot of a moved point, if that is within `band` and the two face alike.
pub(crate) fn partner(nominal: &Nominal, moved: &Probe, band: f64) -> Option<Foot> {
    nominal.foot(moved.point, band).filter(|foot| !foot.is_on_rim && moved.faces(foot.normal))
}

fn pairs(nominal: &Nominal, probes: &[Probe], motion: &Rigid, band: f64) -> Vec<Pair> {
    let moved = probes.par_iter().with_min_len(512).map(|probe| probe.moved(motion));
    moved.filter_map(|moved| Some((moved, partner(nominal, &moved, band)?))).collect()
}

/// From 1 on the nominal to 0 at the edge of the band.
fn weight(distance: f64, band: f64) -> f64 {
    (1.0 - (distance / band).powi(2)).max(0.0).powi(2)
}

/// The mean weight of the probes.
pub(crate) fn score(nominal: &Nominal, probes: &[Probe], motion: &Rigid, band: f64) -> f64 {
    let weights = pairs(nominal, probes, motion, band).into_iter().map(|(_, foot)| weight(foot.distance, band));
    weights.sum::<f64>() / probes.len() as f64
}

/// Improves a motion that may be off by the first of the `bands`, until the points fit within the second.
pub(crate) fn refine(nominal: &Nominal, probes: &[Probe], mut motion: Rigid, [mut band, last]: [f64; 2]) -> Rigid {
    while band > last * NARROWING.powi(2) {
        let used = band.max(last);
        motion = step(&pairs(nominal, probes, &motion, used), used) * motion;
        band *= NARROWING;
    }
    motion
}

/// The last fit, mostly on points that are clear of the edges. The band narrows to the scan's own scatter, so that the
/// pose is that of the surface which is right.
pub(crate) fn polish(nominal: &Nominal, probes: &[Probe], mut motion: Rigid, mut band: f64) -> Rigid {
    let is_inner = |probe: &Probe| {
        let moved = probe.moved(&motion);
        partner(nominal, &moved, band).is_some_and(|foot| nominal.is_inner(&moved, &foot))
    };
    // A narrow face is all edges, and may be the only one that holds the part in some direction.
    let is_kept = |(number, probe): &(usize, &Probe)| number % AT_EDGES == 0 || is_inner(probe);
    let (probes, widest): (Vec<Probe>, _) =
        (probes.par_iter().enumerate().filter(is_kept).map(|it| *it.1).collect(), band);
    for _ in 0..20 {
        let pairs = pairs(nominal, &probes, &motion, widest);
        let mut distances = Vec::from_iter(pairs.iter().map(|(_, foot)| foot.distance.abs()));
        if distances.is_empty() {
            break;
        }
        band = (NARROWING * band).max(QUARTILES * quantile(&mut distances, 0.25)).min(widest);
        motion = step(&pairs, band) * motion;
    }
    motion
}

/// The small motion that lays the points on their feet's planes. One that the surface does not resist is left out.
fn step(pairs: &[Pair], band: f64) -> Rigid {
    let count = pairs.len() as f64;
    let centre = pairs.iter().map(|(probe, _)| probe.point).sum::<Vector>() / count;
    let size = (pairs.iter().map(|(probe, _)| (probe.point - centre).norm_squared()).sum::<f64>() / count).sqrt();
    let (mut stiffness, mut pull) = (Matrix6::zeros(), Vector6::zeros());
    for (probe, Foot { normal, distance, .. }) in pairs {
        let turn = (probe.point - centre).cross(normal) / size;
        let rates = Vector6::new(turn.x, turn.y, turn.z, normal.x, normal.y, normal.z);
        stiffness += rates * rates.transpose() * weight(*distance, band);
        pull -= rates * (weight(*distance, band) * distance);
    }
    let damped = stiffness + Matrix6::identity() * (1e-4 * stiffness.trace());
    let solved = damped.cholesky().map(|factors| factors.solve(&pull)).filter(|solved| solved.sum().is_finite());
    solved.map_or(Rigid::identity(), |solved| {
        let turn = Rotation3::new(solved.xyz() / size);
        Rigid::from_parts((solved.fixed_rows::<3>(3) + centre - turn * centre).into(), turn)
    })
}
