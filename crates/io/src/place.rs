//! Where a cloud lies on Earth, and from where it was seen.

use sfd_cloud::vector::sub;
use sfd_cloud::{CoordinateSystem, Point};

use crate::{Document, las};

impl Document {
    /// What the file says about its coordinates.
    pub fn coordinate_system(&self) -> CoordinateSystem {
        CoordinateSystem {
            wkt: self.wkt.clone().or_else(|| self.las.as_ref()?.wkt()),
            unit: self.units.horizontal,
            is_stated: self.wkt.is_some() || self.las.as_ref().is_some_and(las::Source::has_coordinate_system),
        }
    }

    /// For each row, a direction that leaves the material: the way to its scanner, or else its normal.
    pub fn outward(&self) -> Option<Vec<Point>> {
        if self.scanners.iter().all(Option::is_none) {
            return self.normals();
        }
        let scan = self.cloud.field("scan").filter(|_| self.scanners.len() > 1);
        let way = |(row, &point): (usize, &Point)| {
            let scanner = self.scanners.get(scan.map_or(0, |scan| scan.get(row) as usize)).copied().flatten();
            scanner.map_or([0.0; 3], |scanner| sub(scanner, point))
        };
        Some(self.cloud.points.iter().enumerate().map(way).collect())
    }
}
