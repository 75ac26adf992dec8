use std::f64::consts::PI;

use sfd_brep::{Error, Fault, Geometry, Relation, Solid, Vector};
use sfd_cloud::Point;

use crate::shapes::{arc, block, bush, noisy, plate, segmented, solid_of, turned};

const PLATE: f64 = (80.0 * 50.0 - PI * 100.0) * 15.0;

fn solid(points: &[Point]) -> Solid {
    solid_of(points, &segmented(points)).unwrap()
}

fn kinds(solid: &Solid) -> Vec<&'static str> {
    let mut kinds: Vec<_> = solid.model.faces.iter().map(|face| face.geometry.kind().name()).collect();
    kinds.sort_unstable();
    kinds
}

fn assert_volume(solid: &Solid, volume: f64, share: f64) {
    assert!((solid.volume() / volume - 1.0).abs() < share, "{} is not {volume}", solid.volume());
}

#[test]
fn a_plate_with_a_bore_has_seven_faces_that_are_exactly_square() {
    for (noise, place) in [(0.0, [0.0; 3]), (0.1, [0.0; 3]), (0.1, [5e5, 4e6, 100.0])] {
        let moved = |at: Point| (Vector::from(at) + Vector::from(place)).into();
        let found = solid(&Vec::from_iter(noisy(&plate(), noise).into_iter().map(moved)));
        assert_eq!(kinds(&found), ["cylinder", "plane", "plane", "plane", "plane", "plane", "plane"]);
        assert_eq!((found.model.edges.len(), found.unseen, found.had_table), (14, 0.0, false));
        assert_volume(&found, PLATE, 0.002);
        assert!((found.distances[0] - noise).abs() < 0.02, "{:?}", found.distances);
        let lines = found.model.edges.iter().filter(|edge| edge.curve.kind() == "line");
        let ways: Vec<Vector> = lines.map(|edge| (edge.curve.at(1.0) - edge.curve.at(0.0)).normalize()).collect();
        assert!(
            ways.len() == 12 && ways.iter().all(|way| way.dot(&ways[0]).abs().min(way.cross(&ways[0]).norm()) < 1e-6)
        );
        assert!(found.relations.iter().any(|relation| relation.0 == Relation::Square));
    }
}

#[test]
fn an_unscanned_underside_is_a_plane_and_the_table_is_left_out() {
    let above = Vec::from_iter(plate().into_iter().filter(|at| at[2] > 0.0));
    let is_bare = |at: &Point| at[2] == 0.0 && (at[0].abs() > 40.0 || at[1].abs() > 25.0 || at[0].hypot(at[1]) < 10.0);
    let table = Vec::from_iter(block([130.0, 100.0, 1.0]).into_iter().filter(is_bare));
    for (points, has_table) in [(above.clone(), false), ([above, table].concat(), true)] {
        let found = solid(&noisy(&points, 0.05));
        assert_eq!((found.model.faces.len(), found.had_table), (7, has_table));
        let unseen = Vec::from_iter(found.model.faces.iter().filter(|face| !face.is_seen));
        assert!(matches!(unseen[..], [face] if face.geometry.kind().name() == "plane" && face.loops.len() == 2));
        assert_volume(&found, PLATE, if has_table { 0.003 } else { 0.04 });
    }
}

#[test]
fn a_gap_in_a_face_continues_that_face() {
    let found =
        solid(&Vec::from_iter(bush().into_iter().filter(|at| (at[0] - 30.0).hypot(at[1]).hypot(at[2] - 14.0) > 7.0)));
    assert!(found.model.faces.len() == 6 && found.unseen > 0.004, "{:?}", kinds(&found));
}

#[test]
fn a_fillet_is_tangent_to_its_faces_and_round_faces_share_their_axis() {
    for noise in [0.0, 0.08] {
        let found = solid(&noisy(&bush(), noise));
        assert_eq!(kinds(&found), ["cone", "cylinder", "cylinder", "plane", "plane", "torus"]);
        assert!(found.model.edges.iter().all(|edge| edge.curve.kind() == "circle"));
        let count = |kind: Relation| found.relations.iter().filter(|relation| relation.0 == kind).count();
        assert_eq!([Relation::Tangent, Relation::Coaxial].map(count), [2, 3]);
    }
}

#[test]
fn sizes_and_angles_that_differ_stay_different() {
    let stepped =
        [[0.0, 0.0], [20.0, 0.0], [20.0, 20.0], [30.0, 20.0], [30.0, 30.0], [20.1, 30.0], [20.1, 50.0], [0.0, 50.0]];
    let found = solid(&noisy(&turned(&stepped), 0.1));
    let mut radii = Vec::from_iter(found.model.faces.iter().filter_map(|face| Some(face.geometry.surface()?.radius())));
    radii.sort_by(f64::total_cmp);
    assert!((radii[0] - 20.0).abs() < 0.02 && (radii[1] - 20.1).abs() < 0.02, "{radii:?}");

    let drafted = block([50.0; 3]).into_iter().map(|[x, y, z]| [x * (1.0 - 0.0175 * z / 25.0), y, z]);
    assert_volume(&solid(&noisy(&Vec::from_iter(drafted), 0.1)), 125_000.0 * (1.0 - 0.0175), 0.002);
}

#[test]
fn a_ball_and_a_ring_are_one_face_and_parts_that_lie_apart_are_two_bodies() {
    let ball = |radius: f64| turned(&arc([0.0, 20.0], radius, -1.0, 2.0));
    assert_eq!(kinds(&solid(&ball(25.0))), ["sphere"]);
    assert_eq!(kinds(&solid(&turned(&arc([25.0, 0.0], 9.0, 0.0, 4.0)))), ["torus"]);
    let apart = ball(15.0).into_iter().map(|[x, y, z]| [x + 60.0, y, z]);
    let found = solid(&Vec::from_iter(block([40.0; 3]).into_iter().chain(apart)));
    assert_eq!(Vec::from_iter(found.model.bodies.iter().map(|shells| shells[0].len())), [6, 1]);
}

#[test]
fn a_free_form_face_is_a_spline() {
    let wavy = |[x, y, z]: Point| [x, y, z * (1.0 + 0.15 * (x / 9.0).sin() * (y / 11.0).cos())];
    let found = solid(&Vec::from_iter(block([70.0, 60.0, 20.0]).into_iter().map(wavy)));
    assert!(found.model.faces.iter().any(|face| matches!(face.geometry, Geometry::Spline(_))));
    assert!(found.model.faces.len() <= 9 && found.distances[1] < 0.1, "{:?} {:?}", kinds(&found), found.distances);
}

#[test]
fn a_sheet_a_line_and_a_few_points_bound_no_volume() {
    let sheet = Vec::from_iter(block([80.0, 80.0, 1.0]).into_iter().filter(|at| at[2] == 0.0));
    let wavy = Vec::from_iter(sheet.iter().map(|&[x, y, _]| [x, y, 4.0 * (x / 8.0).sin()]));
    let line = Vec::from_iter((0..500).map(|step| [f64::from(step), 0.0, 0.0]));
    for points in [noisy(&sheet, 0.1), sheet, wavy, line, vec![[1.0; 3]; 50], Vec::new()] {
        assert_eq!(solid_of(&points, &segmented(&points)).err(), Some(Error::NoVolume), "{}", points.len());
    }
}

#[test]
fn the_check_finds_each_kind_of_fault() {
    let model = solid(&plate()).model;
    let changed = |change: &dyn Fn(&mut sfd_brep::Model)| {
        let mut model = model.clone();
        change(&mut model);
        model.faults()
    };
    assert!(changed(&|model| model.vertices[0].x += 0.1).contains(&Fault::Vertex(0)));
    assert!(matches!(changed(&|model| _ = model.faces[0].loops[0].pop())[..], [Fault::Edge(..), ..]));
    let (face, opening) =
        (0..7).find_map(|face| Some((face, model.faces[face].loops.iter().find(|own| own.len() == 1)?))).unwrap();
    let pinch =
        Fault::Crossing { face, edges: [opening[0].0; 2], at: model.vertices[model.edges[opening[0].0].vertices[0]] };
    assert!(changed(&|model| model.faces[face].loops.push(opening.clone())).contains(&pinch));
    // The bore moves across the plate's side, with its edges and their vertices.
    let faults = changed(&|model| {
        let shift = Vector::y() * 20.0;
        for edge in &mut model.edges {
            if let sfd_brep::Curve::Ellipse { centre, .. } = &mut edge.curve {
                *centre += shift;
                model.vertices[edge.vertices[0]] += shift;
            }
        }
        for face in &mut model.faces {
            if let Geometry::Analytic(sfd_faces::Surface::Cylinder { point, .. }, _) = &mut face.geometry {
                *point += shift;
            }
        }
    });
    assert_eq!(faults.iter().filter(|fault| matches!(fault, Fault::Crossing { .. })).count(), 2, "{faults:?}");
}
