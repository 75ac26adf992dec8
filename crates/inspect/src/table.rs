//! The table that a part stood on: any plane in the scan that is too wide to be a face of the part.

use sfd_mesh::Vector;

use crate::Nominal;
use crate::scan::{Probe, Scan};
use crate::statistics::{Frame, evenly, quantile};

/// A table, and two walls behind it.
const MOST_PLANES: usize = 3;
/// A plane with less than this share of the scan is not looked for.
const SMALLEST: f64 = 0.05;
/// How far from a rough plane its points may lie, as a share of the nominal's diagonal.
const ROUGH: f64 = 0.01;

/// For each of the scan's points, whether it is on such a plane. An open nominal may be a piece of one, and has none.
pub(crate) fn find(scan: &Scan, nominal: &Nominal) -> Vec<bool> {
    let (mut on_table, mut rest) = (vec![false; scan.probes.len()], Vec::from_iter(evenly(&scan.probes, 5000)));
    let fewest = (SMALLEST * rest.len() as f64) as usize;
    for _ in (0..MOST_PLANES).filter(|_| nominal.is_closed) {
        let Some(plane) = Plane::largest(&rest, ROUGH * nominal.size) else { break };
        let own = Vec::from_iter(rest.extract_if(.., |probe| plane.holds(probe)).map(|probe| probe.point));
        if own.len() > fewest.max(3) && width(&own) > nominal.diameter {
            on_table.iter_mut().zip(&scan.probes).for_each(|(is_on, probe)| *is_on |= plane.is_near(probe));
        }
    }
    on_table
}

/// About the greatest distance between two of the points, but for strays.
fn width(points: &[Vector]) -> f64 {
    let furthest = |from: Vector| {
        let mut distances = Vec::from_iter(points.iter().map(|point| (point - from).norm()));
        quantile(&mut distances, 0.99)
    };
    quantile(&mut Vec::from_iter(evenly(points, 200).map(furthest)), 0.98)
}

struct Plane {
    point: Vector,
    normal: Vector,
    band: f64,
}

impl Plane {
    fn largest(probes: &[Probe], band: f64) -> Option<Self> {
        let guesses = evenly(probes, 100).map(|probe| Self { point: probe.point, normal: probe.normal, band });
        let mut plane = guesses.max_by_key(|plane| probes.iter().filter(|probe| plane.holds(probe)).count())?;
        // The first rounds spread it over the whole plane, and the last narrow it to the noise.
        for round in 0..6 {
            let own = probes.iter().filter(|probe| plane.holds(probe));
            let Frame { centre, axes, deviations } = Frame::of(own.map(|probe| probe.point));
            let band = if round < 3 { band } else { (5.0 * deviations[0]).clamp(0.01 * band, band) };
            plane = Self { point: centre, normal: axes[0], band };
        }
        Some(plane)
    }

    fn is_near(&self, probe: &Probe) -> bool {
        (probe.point - self.point).dot(&self.normal).abs() < self.band
    }

    fn holds(&self, probe: &Probe) -> bool {
        self.is_near(probe) && probe.faces(self.normal)
    }
}
