//! Rims and polygons.

use sfd_cloud::vector::distance;
use sfd_cloud::{Curve, Point, Wireframe};
use sfd_curves::{Reconstruction, Selection, reconstruct};
use sfd_faces::Outside;

use crate::oracle::*;

fn found(labelled: &Labelled, viewpoint: Option<Point>) -> Reconstruction {
    reconstruct(&labelled.evidence(), &Outside { normals: None, viewpoint }).unwrap()
}

/// Whether another curve ends wherever one does.
fn is_closed(wireframe: &Wireframe) -> bool {
    let ends = || wireframe.curves.iter().flat_map(Curve::ends);
    ends().all(|end| ends().filter(|&other| other == end).count() > 1)
}

#[test]
fn a_roof_closes_on_its_true_rim_and_each_plane_has_its_four_corners() {
    for seed in 0..4 {
        let part = Part::roof(60.0);
        let Reconstruction { wireframe, outlines, .. } = found(&part.labelled(4.0, 0.02, seed), None);
        assert_eq!((wireframe.corners.len(), wireframe.boundary_corners.len(), wireframe.curves.len()), (2, 4, 7));
        assert!(is_closed(&wireframe), "{seed}");
        for corner in part.rims.as_flattened() {
            let corners = wireframe.corners.iter().chain(&wireframe.boundary_corners);
            assert!(corners.into_iter().any(|own| distance(*own, *corner) < 0.25), "{seed} {corner:?}");
        }
        assert_eq!(
            outlines.iter().map(|loops| loops.iter().map(Vec::len).collect()).collect::<Vec<Vec<_>>>(),
            [[4], [4]]
        );
    }
}

#[test]
fn a_solid_s_polygons_share_its_corners_and_face_outwards() {
    let Reconstruction { wireframe, outlines, .. } =
        found(&Part::block([30.0, 20.0, 12.0]).labelled(1.0, 0.0, 0), None);
    assert!(wireframe.curves.iter().all(|curve| curve.convex == Some(true) && curve.faces.len() == 2));
    let mut volume = 0.0;
    for outline in outlines {
        let [a, b, c, _] = <[Point; 4]>::try_from(outline.concat()).unwrap().map(Vector::from);
        assert!(outline[0].iter().all(|corner| wireframe.corners.contains(corner)));
        volume += (b - a).cross(&(c - b)).dot(&a) / 3.0;
    }
    assert!((volume - 7200.0).abs() < 0.1, "{volume}");
}

#[test]
fn a_ridge_is_convex_under_the_sky_concave_from_below_and_unknown_on_its_side() {
    let roof = Part::roof(60.0).labelled(1.0, 0.1, 0);
    let mut wall = roof.clone();
    wall.points.iter_mut().for_each(|point| point.swap(1, 2));
    wall.offset.iter_mut().for_each(|offset| offset.swap(1, 2));
    for (labelled, viewpoint, convex) in [
        (&roof, Some([5.0, 20.0, 90.0]), Some(true)),
        (&roof, Some([0.0, 20.0, -30.0]), Some(false)),
        (&roof, None, Some(true)),
        (&wall, None, None),
    ] {
        let mut wireframe = found(labelled, viewpoint).wireframe;
        assert_eq!(wireframe.curves[0].convex, convex);
        let selection = Selection { convex: Some(true), no_boundaries: true, ..Selection::default() };
        assert_eq!(selection.note(&wireframe).is_some(), convex.is_none());
        selection.apply(&mut wireframe);
        assert_eq!((wireframe.curves.len(), wireframe.boundary_corners.len()), (usize::from(convex == Some(true)), 0));
    }
}

#[test]
fn a_bite_out_of_its_end_does_not_tilt_a_long_rim() {
    for seed in 0..24 {
        let mut sheet = Part::roof(0.0).labelled(1.0, 0.0, seed);
        let (length, depth) = (4.0 + (seed % 4) as f64 * 2.0, 3.0 + (seed / 4) as f64);
        let is_bitten = |[x, y, _]: Point| x > 20.0 - depth && y > 50.0 - length;
        sheet.points.iter_mut().filter(|point| is_bitten(**point)).for_each(|point| *point = [f64::NAN; 3]);
        sheet.sharp.fill(false);
        let curves = found(&sheet, None).wireframe.curves;
        let sides = curves.iter().flat_map(|curve| curve.points.windows(2));
        let long = sides.filter(|side| side[0][0] > 15.0 && (side[1][1] - side[0][1]).abs() > 25.0);
        let ends = Vec::from_iter(long.flatten().map(|end| end[0]));
        assert!(ends.len() == 2 && ends.iter().all(|x| (x - 20.0).abs() < 1.0), "{ends:?} with seed {seed}");
    }
}
