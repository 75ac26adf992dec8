//! Deviations and verdicts, of scans that lie on their nominal already.

use sfd_cloud::vector::distance;
use sfd_cloud::{Mesh, Point};
use sfd_inspect::{Comparison, Nominal, Settings, compare};

use crate::shapes::{block, boxes, ring, scan};

fn judged(points: &[Point], nominal: &Nominal, tolerance: f64) -> Comparison {
    compare(points, nominal, &Settings { tolerance: Some(tolerance), align: false, seed: 0 }).unwrap()
}

#[test]
fn every_row_has_a_box_s_own_signed_distance_however_the_mesh_is_wound() {
    let sheet = boxes([&[-40.0, 40.0], &[-20.0, 20.0], &[-0.3, 0.3]], |_| true);
    let inside_out = Mesh { triangles: sheet.triangles.iter().map(|&[a, b, c]| [a, c, b]).collect(), ..sheet.clone() };
    let mut points = scan(&sheet, 0.2, 0);
    points.extend([[41.0, 21.0, 1.3], [90.0, 0.0, 0.0], points[0], [f64::NAN; 3]]);
    for mesh in [sheet, inside_out] {
        let found = judged(&points, &Nominal::of_mesh(&mesh).unwrap(), 1.0);
        for (&[x, y, z], deviation) in points.iter().zip(&found.deviation).take(points.len() - 1) {
            let beyond = [x.abs() - 40.0, y.abs() - 20.0, z.abs() - 0.3];
            let exact =
                distance(beyond.map(|it| it.max(0.0)), [0.0; 3]) + beyond[0].max(beyond[1]).max(beyond[2]).min(0.0);
            assert!((deviation - exact).abs() < 1e-9);
        }
        assert_eq!(found.face[points.len() - 3..], [-1, found.face[0], -1]);
        assert!(found.deviation[points.len() - 1].is_nan() && found.report.summary.rms < 0.3);
    }
}

#[test]
fn noise_and_strays_fail_nothing_and_a_dent_fails_its_face() {
    let mut points = scan(&block(), 0.05, 0);
    points.iter_mut().step_by(200).for_each(|point| point[2] += 0.8);
    let nominal = Nominal::of_mesh(&block()).unwrap();
    let report = judged(&points, &nominal, 0.05).report;
    assert!(report.passed == Some(true) && (0.65..0.71).contains(&report.summary.within.unwrap()), "{report:?}");
    assert!(report.faces.len() == 9 && report.faces.iter().all(|face| face.kind == "plane"));

    let dent = |point: Point| 0.4 * (-distance(point, [30.0, 30.0, 20.0]).powi(2) / 100.0).exp();
    points.iter_mut().filter(|point| point[2] > 19.0).for_each(|point| point[2] -= dent(*point));
    let report = judged(&points, &nominal, 0.05).report;
    let failed = Vec::from_iter(report.faces.iter().filter(|face| face.passed == Some(false)));
    assert!(
        report.passed == Some(false) && failed.len() == 1 && (failed[0].min.unwrap() + 0.4).abs() < 0.04,
        "{failed:?}"
    );
}

#[test]
fn a_mesh_s_bore_is_found_and_measured_and_its_outside_is_none() {
    let nominal = Nominal::of_mesh(&ring([0.0; 2], 20.0, 0.0)).unwrap();
    for (centre, diameter, passed) in [([0.0, 0.0], 20.0, true), ([0.0, 0.2], 20.0, false), ([0.0, 0.0], 20.14, false)]
    {
        let report = judged(&scan(&ring(centre, diameter, 0.0), 0.02, 0), &nominal, 0.1).report;
        let [bore] = &report.bores[..] else { panic!("{:?}", report.bores) };
        assert!((bore.nominal_diameter - 20.0).abs() < 1e-9 && (bore.diameter.unwrap() - diameter).abs() < 0.015);
        assert!(distance(bore.centre.unwrap(), [centre[0], centre[1], 10.0]) < 0.01);
        assert_eq!((bore.passed, report.passed), (Some(passed), Some(passed)));
    }
}

#[test]
fn another_scan_is_a_nominal_with_an_outside() {
    let nominal = Nominal::of_cloud(&scan(&block(), 0.01, 0), None).unwrap();
    assert_eq!(judged(&scan(&block(), 0.01, 1), &nominal, 0.05).report.passed, Some(true));
    let taller = boxes([&[0.0, 70.0, 100.0], &[0.0, 40.0, 60.0], &[0.0, 12.0, 20.3]], |cell| cell != [1, 1, 1]);
    let face = &judged(&scan(&taller, 0.01, 1), &nominal, 0.05).report.faces[0];
    assert!((face.max.unwrap() - 0.3).abs() < 0.03 && face.min.unwrap() > -0.05, "{face:?}");
}

#[test]
fn a_missing_bore_fails_and_one_that_was_not_seen_does_not() {
    let drilled = ring([0.0; 2], 20.0, 0.0);
    let nominal = Nominal::of_mesh(&drilled).unwrap();
    let report = judged(&scan(&ring([0.0; 2], 0.0, 0.0), 0.02, 0), &nominal, 0.1).report;
    assert_eq!(
        (report.bores[0].diameter, report.bores[0].passed, report.passed),
        (Some(0.0), Some(false), Some(false))
    );
    let failed = report.faces.iter().filter(|face| face.passed == Some(false));
    assert_eq!(Vec::from_iter(failed.map(|face| face.face)), report.bores[0].faces);

    // From above, with a scrap of the table that shows through the bore.
    let top = scan(&drilled, 0.02, 0).into_iter().filter(|point| point[2] > 19.9);
    let table = scan(&ring([0.0; 2], 0.0, 0.0), 0.02, 1).into_iter().filter(|&at| distance(at, [0.0; 3]) < 9.0);
    let report = judged(&Vec::from_iter(top.chain(table)), &nominal, 0.1).report;
    assert_eq!((report.bores[0].passed, report.passed), (None, Some(true)));
}

#[test]
fn a_missing_or_an_extra_feature_fails_and_a_clamp_does_not() {
    let grid: [&[f64]; 3] = [&[0.0, 40.0, 52.0, 100.0], &[0.0, 20.0, 32.0, 60.0], &[0.0, 8.0, 20.0, 32.0]];
    let plain = boxes(grid, |cell| cell[2] < 2);
    let pocketed = boxes(grid, |cell| cell[2] < 2 && cell != [1, 1, 1]);
    let with_boss = boxes(grid, |cell| cell[2] < 2 || cell == [1, 1, 2]);
    let verdict =
        |actual, nominal| judged(&scan(actual, 0.02, 0), &Nominal::of_mesh(nominal).unwrap(), 0.1).report.passed;
    for (actual, nominal) in [(&plain, &pocketed), (&pocketed, &plain), (&plain, &with_boss)] {
        assert_eq!((verdict(actual, nominal), verdict(actual, actual)), (Some(false), Some(true)));
    }
    assert_eq!(verdict(&with_boss, &plain), Some(true), "nothing tells a boss from a clamp");
}
