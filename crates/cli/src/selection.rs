//! `--crop` and `--voxel`.

use std::fmt;

use anyhow::{Result, ensure};
use clap::Args;
use sfd_cloud::vector::{add, distance, scale, sub};
use sfd_cloud::{Bounds, Curve, KdTree, Point, Wireframe, is_finite, one_per_voxel};
use sfd_io::Document;
use sfd_local::Mosaic;

/// Which of a file's rows are used.
#[derive(Args)]
pub struct Selection {
    /// Keep only the points in this box: XMIN,YMIN,ZMIN,XMAX,YMAX,ZMAX, where a limit may be inf or -inf
    #[arg(long, value_name = "BOX", allow_hyphen_values = true, value_parser = parse_box)]
    crop: Option<Bounds>,
    /// Keep only one point in each cube of this side, in the cloud's units
    #[arg(long, value_name = "LENGTH", value_parser = parse_length)]
    voxel: Option<f64>,
}

/// The box holds none of a file's points. In a folder, that is no failure.
#[derive(Debug)]
pub struct Outside;

impl fmt::Display for Outside {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("no point lies in the box of --crop")
    }
}

/// The points just beyond the box. Where they go on, the surface has no rim.
pub struct Cut {
    beyond: KdTree,
    /// How much further from them thinning can leave the rest.
    voxel: f64,
}

impl Cut {
    /// Leaves out the rims that run along it for most of their length.
    pub fn drop_rims(&self, wireframe: &mut Wireframe) {
        let is_on_cut = |&[from, to]: &[Point; 2]| {
            [0.25, 0.5, 0.75].into_iter().all(|share| self.is_near(add(from, scale(sub(to, from), share))))
        };
        let length = |rim: &Curve| rim.segments().filter(is_on_cut).map(|[from, to]| distance(from, to)).sum::<f64>();
        wireframe.curves.retain(|curve| !curve.boundary || 2.0 * length(curve) <= curve.length());
        wireframe.drop_bare_corners();
    }

    /// Whether a point is as near to one of them as that one's own neighbours are.
    fn is_near(&self, point: Point) -> bool {
        self.beyond.nearest_places(point, 1).into_iter().any(|place| {
            let nearest = self.beyond.points()[place as usize];
            self.beyond.nearest(nearest, 16).iter().any(|other| distance(point, nearest) < other.1 + self.voxel)
        })
    }
}

impl Selection {
    /// What cropping will take from some clouds. A mesh's vertices do not show where its surface goes on.
    pub fn cut(&self, documents: &[Document]) -> Option<Cut> {
        let bounds = self.crop?;
        let clouds = || documents.iter().filter(|document| document.face_count() == 0);
        let points = || clouds().flat_map(|document| &document.cloud.points).copied().filter(is_finite);
        let kept = points().filter(|&point| bounds.holds(point)).map(Bounds::at).reduce(Bounds::join)?;
        let near = kept.widened(0.2 * kept.diagonal());
        let beyond: Vec<Point> = points().filter(|&point| near.holds(point) && !bounds.holds(point)).collect();
        Some(Cut { beyond: KdTree::distinct(&beyond).0, voxel: self.voxel.unwrap_or(0.0) })
    }

    pub fn thin(&self, document: &mut Document) -> Result<()> {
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

    /// Thins and crops adjacent documents, of which only one needs a point in the box.
    pub fn apply_to_all(&self, documents: &mut [Document]) -> Result<()> {
        for document in &mut *documents {
            self.thin(document)?;
            let is_inside = |&point: &Point| self.crop.is_none_or(|bounds| bounds.holds(point));
            document.retain(&document.cloud.points.iter().map(is_inside).collect::<Vec<_>>());
        }
        ensure!(documents.iter().any(|document| !document.cloud.is_empty()), Outside);
        Ok(())
    }

    /// Thins and crops. Returns the points that bear on what is left: of those cut off, and of the file's `margin`.
    pub fn apply(&self, document: &mut Document, mut margin: Vec<Point>, scale: Option<f64>) -> Result<Vec<Point>> {
        self.thin(document)?;
        let Some(bounds) = self.crop else { return Ok(margin) };
        let inside: Vec<bool> = document.cloud.points.iter().map(|&point| bounds.holds(point)).collect();
        ensure!(inside.contains(&true), Outside);
        margin.extend(document.points()?.iter().zip(&inside).filter(|&(_, inside)| !inside).map(|(point, _)| point));
        document.retain(&inside);
        Ok(Mosaic::margin_within(&document.points()?, margin, scale)?)
    }
}

fn parse_box(text: &str) -> Result<Bounds, &'static str> {
    let numbers: Result<Vec<f64>, _> = text.split(',').map(|number| number.trim().parse()).collect();
    match numbers.as_deref() {
        Ok(&[x0, y0, z0, x1, y1, z1]) if x0 <= x1 && y0 <= y1 && z0 <= z1 => {
            Ok(Bounds { min: [x0, y0, z0], max: [x1, y1, z1] })
        }
        _ => Err("expected six numbers: the lowest x, y and z, then the highest"),
    }
}

fn parse_length(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|length: &f64| length.is_normal() && *length > 0.0).ok_or("expected a positive length")
}
