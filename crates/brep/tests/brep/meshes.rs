use sfd_brep::{Vector, closed_mesh, open_mesh};

use crate::shapes::{block, bush, noisy, rims, segmented};

#[test]
fn a_closed_mesh_is_watertight_and_has_the_sharp_corners() {
    let points = noisy(&block([50.0, 40.0, 30.0]), 0.1);
    let mesh = closed_mesh(&points, None, &segmented(&points)).unwrap();
    assert!(rims(&mesh).is_empty() && mesh.triangles.len() < 100, "{}", mesh.triangles.len());
    for corner in
        (0..8).map(|bits| Vector::new([-25.0, 25.0][bits & 1], [-20.0, 20.0][bits >> 1 & 1], [0.0, 30.0][bits >> 2]))
    {
        assert!(mesh.vertices.iter().any(|at| (at - corner).norm() < 0.05), "{corner}");
    }
}

#[test]
fn an_open_mesh_ends_only_where_its_points_do() {
    let found = segmented(&Vec::from_iter(bush().into_iter().filter(|at| at[2] > 12.0)));
    let mesh = open_mesh(&found);
    let (rims, loops) = (rims(&mesh), mesh.loops(found.faces.len()));
    assert!(!rims.is_empty() && rims.as_flattened().iter().all(|at| at.z < 16.0));
    assert_eq!(Vec::from_iter(loops.iter().map(Vec::len)), [2; 4]);
}
