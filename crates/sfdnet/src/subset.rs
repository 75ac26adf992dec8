//! Cropping and thinning.

use sfd_cloud::vector::{add, distance, scale, sub};
use sfd_cloud::{Bounds, Curve, KdTree, Point, Wireframe, one_per_voxel};
use sfd_io::Document;

use crate::Error;

/// Which of a file's rows are kept. By default, all.
#[derive(Clone, Copy, Debug, Default)]
pub struct Subset {
    /// Only those in this box, in the file's units.
    pub crop: Option<Bounds>,
    /// Only one in each cube of this side.
    pub voxel: Option<f64>,
}

impl Subset {
    /// Refuses values that make no sense for any cloud.
    pub fn check(&self) -> Result<(), Error> {
        let is_box = |crop: Bounds| (0..3).all(|axis| crop.min[axis] <= crop.max[axis]);
        let is_sound = self.crop.is_none_or(is_box) && self.voxel.is_none_or(|size| size.is_normal() && size > 0.0);
        if is_sound { Ok(()) } else { Err(Error::Subset) }
    }

    /// Keeps one row in each voxel.
    pub fn thin(&self, document: &mut Document) -> Result<(), Error> {
        let Some(size) = self.voxel else { return Ok(()) };
        let mut keep = one_per_voxel(&document.points()?, size);
        // Rows that are not used are thinned apart, so that none takes the place of one that is.
        if let Some(used) = document.used() {
            let rows: Vec<usize> = (0..used.len()).filter(|&row| !used[row]).collect();
            let unused: Vec<Point> = rows.iter().map(|&row| document.cloud.points[row]).collect();
            rows.iter().zip(one_per_voxel(&unused, size)).for_each(|(&row, kept)| keep[row] = kept);
        }
        document.retain(&keep);
        Ok(())
    }

    /// Thins and crops adjacent documents, of which one must have a row in the box. Returns the points that were cut
    /// off, as they are computed with.
    pub fn apply(&self, documents: &mut [Document]) -> Result<Vec<Point>, Error> {
        self.check()?;
        let mut beyond = Vec::new();
        for document in &mut *documents {
            self.thin(document)?;
            let Some(bounds) = self.crop else { continue };
            let inside: Vec<bool> = document.cloud.points.iter().map(|&point| bounds.holds(point)).collect();
            beyond
                .extend(document.points()?.iter().zip(&inside).filter(|&(_, inside)| !inside).map(|(point, _)| point));
            document.retain(&inside);
        }
        let is_outside = self.crop.is_some() && documents.iter().all(|document| document.cloud.is_empty());
        if is_outside { Err(Error::OutsideCrop) } else { Ok(beyond) }
    }
}

/// Leaves out what only the cut made, since the surface goes on in the points `beyond` a crop: the rims that run beside
/// those for most of their length, and the corners where a single crease runs into them.
pub(crate) fn drop_cut(wireframe: &mut Wireframe, kept: &[Point], beyond: &[Point]) {
    let Some(near) = (!beyond.is_empty()).then(|| Bounds::of(kept)).flatten() else { return };
    let near = near.widened(0.2 * near.diagonal());
    let (beyond, _) = KdTree::distinct(&Vec::from_iter(beyond.iter().copied().filter(|&point| near.holds(point))));
    // No farther from one of them than so many times the reach of that one's own neighbours.
    let is_near = |point: Point, times: f64| {
        let mut nearest = beyond.nearest_places(point, 1).into_iter().map(|place| beyond.points()[place as usize]);
        nearest
            .any(|nearest| beyond.nearest(nearest, 16).iter().any(|other| distance(point, nearest) < times * other.1))
    };
    let is_on_cut = |&[from, to]: &[Point; 2]| {
        [0.25, 0.5, 0.75].into_iter().all(|share| is_near(add(from, scale(sub(to, from), share)), 1.0))
    };
    let length = |rim: &Curve| rim.segments().filter(is_on_cut).map(|[from, to]| distance(from, to)).sum::<f64>();
    wireframe.curves.retain(|curve| !curve.boundary || 2.0 * length(curve) <= curve.length());
    let Wireframe { corners, curves, .. } = &mut *wireframe;
    let meeting = |corner: Point| curves.iter().flat_map(Curve::ends).filter(|&end| end == corner).count();
    // A crease is lost a few spacings before its faces end.
    corners.retain(|&corner| !is_near(corner, 2.0) || meeting(corner) > 1);
    wireframe.drop_bare_corners();
}
