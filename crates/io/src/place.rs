//! From where a cloud was seen, which tells the material's side, and moving it with all that says so.

use nalgebra::{Matrix3, Quaternion, UnitQuaternion, Vector3};
use sfd_cloud::vector::{distance, dot, sub};
use sfd_cloud::{Bounds, Point, is_finite};

use crate::Document;

/// No scanner sees a cloud from this many times its size away.
const FARTHEST: f64 = 100.0;

impl Document {
    /// For each row, a direction that leaves the material, or zeros: the way to its scanner, or else its normal, or
    /// else the side that the [faces' winding](sfd_cloud::Mesh::outward) gives.
    pub fn outward(&self) -> Option<Vec<Point>> {
        if self.scanners.iter().any(Option::is_some) {
            return Some(self.ways_to_scanners());
        }
        let says_something = |normals: &Vec<Point>| normals.iter().any(|&normal| dot(normal, normal).is_normal());
        let normals = self.normals().filter(says_something).or_else(|| self.sample_normals.clone());
        normals.or_else(|| Some(self.mesh()?.outward_at_vertices()))
    }

    /// Where the sensor stood, if the file has one scan and says so.
    pub fn viewpoint(&self) -> Option<Point> {
        if let [only] = self.scanners[..] { only } else { None }
    }

    /// The pixels in a row, if it still has one point for each pixel of an image.
    pub fn image_width(&self) -> Option<usize> {
        let [width, height] = self.pcd.grid;
        (width > 1 && height > 1 && width.checked_mul(height) == Some(self.cloud.len())).then_some(width)
    }

    fn ways_to_scanners(&self) -> Vec<Point> {
        let scan = self.cloud.field("scan").filter(|_| self.scanners.len() > 1);
        let way = |(row, &point): (usize, &Point)| {
            let scanner = self.scanners.get(scan.map_or(0, |scan| scan.get(row) as usize)).copied().flatten();
            scanner.map_or([0.0; 3], |scanner| sub(scanner, point))
        };
        self.cloud.points.iter().enumerate().map(way).collect()
    }

    /// Forgets a scanner at the origin if the points lie far from there. They were moved, and it was not.
    pub(crate) fn forget_stale_scanners(&mut self) {
        let is_far = |bounds: Bounds| distance(bounds.min, [0.0; 3]) > FARTHEST * bounds.diagonal();
        if self.scanners.contains(&Some([0.0; 3])) && Bounds::of(&self.cloud.points).is_some_and(is_far) {
            self.scanners.iter_mut().for_each(|scanner| _ = scanner.take_if(|place| *place == [0.0; 3]));
        }
    }

    /// Moves the points, normals and scanners into `target`'s coordinates, and takes its system. The `matrix` has four
    /// rows, and multiplies columns `x y z 1` in the files' own units.
    pub fn move_to(&mut self, target: &Self, matrix: &[[f64; 4]; 4]) {
        let linear = Matrix3::from_fn(|row, column| matrix[row][column]);
        let moved =
            |point: Point| Point::from(linear * Vector3::from(point) + Vector3::from_fn(|row, _| matrix[row][3]));
        let stretch = |scale: f64| Matrix3::from_diagonal(&Vector3::new(1.0, 1.0, scale));
        let rotation = stretch(target.height_scale()) * linear * stretch(self.height_scale().recip());
        // The matrix may change the unit too.
        let rotation = rotation / rotation.determinant().cbrt();
        let turned =
            |normals: Vec<Point>| Vec::from_iter(normals.into_iter().map(|n| (rotation * Vector3::from(n)).into()));

        let places = self.cloud.points.iter_mut().chain(self.scanners.iter_mut().flatten());
        places.filter(|point| is_finite(point)).for_each(|point| *point = moved(*point));
        self.sample_normals = self.sample_normals.take().map(turned);
        if let Some(normals) = self.normals() {
            self.set_normals(&turned(normals));
        }
        if let ([Some([x, y, z])], Some([.., w, i, j, k])) = (&self.scanners[..], self.pcd.viewpoint) {
            let turn = UnitQuaternion::from_matrix(&rotation).into_inner() * Quaternion::new(w, i, j, k);
            self.pcd.viewpoint = Some([*x, *y, *z, turn.w, turn.i, turn.j, turn.k]);
        }
        self.system = target.system.clone();
        self.las.iter_mut().for_each(|source| source.replace_system(target.las.as_ref()));
    }
}
