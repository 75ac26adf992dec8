//! The last fit, on the clouds' own points.

use rayon::prelude::*;
use sfd_cloud::Point;
use sfd_cloud::vector::{scale, sub};

use super::Rigid;
use super::icp::Icp;
use super::scans::Scans;
use super::surface::{Sample, Surface};
use crate::neighbours::{principal_axes, spread};
use crate::voxels::Centred;

/// So many points give a plane. It is exact if their variance across it is under this share of the least within it.
const NEIGHBOURS: usize = 8;
const EXACT: f64 = 1e-3;
/// A point may lie on the plane of any of its 3 nearest, or on an exact one of its 24 nearest.
const PARTNERS: [usize; 2] = [3, 24];

/// Gives the motion and its residual.
pub(super) fn polish(scans: &Scans, [source, target]: &[Centred; 2], motion: Rigid) -> (Rigid, f64) {
    let icp = scans.onto(1);
    let samples = scans.surfaces[0].some(20_000);
    let motion = icp.refine(&samples, motion, 15);
    let own_point = |sample: &Sample| {
        let point = source.index.points()[source.index.nearest_places(sample.point, 1)[0] as usize];
        Sample { point, ..*sample }
    };
    let samples: Vec<Sample> = samples.par_iter().map(own_point).collect();
    let rough = scans.surfaces[1].over(target.index.points(), 2.0 * scans.voxel);
    let icp = Icp { target: &rough, reach: scans.voxel + scans.tolerance, ..icp };
    let motion = icp.refine(&samples, motion, 8);
    let Some(planes) = planes_if_clean(target) else { return (motion, icp.residual(&samples, &motion)) };

    // The voxels' normals are wrong near creases. On a clean target that would be the whole residual.
    let foot = |sample: Sample| {
        let near =
            target.index.nearest_places(sample.point, PARTNERS[1]).into_iter().map(|place| planes[place as usize]);
        let faces = near.enumerate().filter(|&(rank, (_, is_exact))| is_exact || rank < PARTNERS[0]).map(|it| it.1.0);
        rough.partner(&sample, icp.reach)?;
        let off = |plane: &Sample| plane.height(sample.point).abs();
        let plane = faces.min_by(|a, b| off(a).total_cmp(&off(b)))?;
        Some(Sample { point: sub(sample.point, scale(plane.normal, plane.height(sample.point))), ..plane })
    };
    (0..2).fold((motion, 0.0), |(motion, _), _| {
        let (paired, feet): (Vec<Sample>, Vec<Sample>) =
            samples.par_iter().filter_map(|sample| Some((*sample, foot(sample.moved(&motion))?))).unzip();
        let icp = Icp { target: &Surface::of_any_normal(&feet), ..icp };
        let motion = icp.refine(&paired, motion, 4);
        (motion, icp.residual(&paired, &motion))
    })
}

/// Each point's plane and whether that is exact, if most are, as on a mesh.
fn planes_if_clean(Centred { index, .. }: &Centred) -> Option<Vec<(Sample, bool)>> {
    let planes_at = |points: &[Point]| {
        index.map_nearest(points, NEIGHBOURS, |place, near| {
            let (eigen, _) = principal_axes(index.points(), points[place], near);
            (Sample::new(points[place], eigen.axes[0]), eigen.values[0] < EXACT * eigen.values[1])
        })
    };
    let probes = planes_at(&Vec::from_iter(spread(index.points(), 200).copied()));
    (2 * probes.iter().filter(|probe| probe.1).count() > probes.len()).then(|| planes_at(index.points()))
}
