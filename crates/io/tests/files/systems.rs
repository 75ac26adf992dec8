//! Coordinate systems from EPSG's table, from `.prj` files and from the user, and the precision of coordinates.

use sfd_cloud::{CoordinateSystem, Point};

use crate::imports::GRID;
use crate::lidar::{at, keys, las_file, wkt};
use crate::*;

fn las(records: &[(u16, Vec<u8>)]) -> Vec<u8> {
    las_file(0, records, &[at([1000.0, 2000.0, 10.0])])
}

fn with_crs(crs: &str) -> ReadOptions {
    ReadOptions { crs: Some(crs.parse().unwrap()), ..ReadOptions::default() }
}

/// The system of a document's text alone, as another program gets it.
fn of_text(document: &Document) -> CoordinateSystem {
    read("las", las(&[wkt(&document.coordinate_system().wkt.unwrap())])).coordinate_system()
}

#[test]
fn units_come_from_epsg_s_table() {
    let in_3d = r#"PROJCRS["p",BASEGEOGCRS["g",ELLIPSOID["e",1,1,LENGTHUNIT["metre",1]]],CS[Cartesian,3],
        AXIS["x",east,LENGTHUNIT["foot",0.3048]],AXIS["y",north,LENGTHUNIT["foot",0.3048]],AXIS["h",up,LENGTHUNIT["metre",1]]]"#;
    let heights_in_feet =
        [8050, 8052, 6130, 6131, 6132, 5754].map(|code| (keys(&[(3072, 26910), (4096, code)]), 0.3048));
    let others = [
        (wkt(in_3d), 3.28084),
        (keys(&[(3072, 2263), (4096, 5703)]), 3.28083),
        (keys(&[(3072, 2263), (4096, 5703), (4099, 9003)]), 1.0),
        // Links and yards, and a code whose unit is overruled.
        (keys(&[(3072, 3140), (4099, 9001)]), 4.97097),
        (keys(&[(3072, 26910), (4099, 9084)]), 0.9144),
        (keys(&[(3072, 26910), (3076, 9002), (4096, 5703), (4099, 9001)]), 3.28084),
    ];
    for (record, scale) in heights_in_feet.into_iter().chain(others) {
        let document = read("las", las(&[record]));
        let scales = [document.height_scale(), of_text(&document).height_scale()];
        assert!(scales.iter().all(|found| (found - scale).abs() < 1e-4), "{scales:?} for {scale}");
    }
    assert!(read("las", las(&[keys(&[(3072, 2263), (4096, 5703)])])).notes[0].contains("--crs"));
}

#[test]
fn recent_codes_are_kept() {
    for (model, key, code) in [(1, 3072, 9793), (1, 3072, 9794), (1, 3072, 7415), (3, 2048, 4978)] {
        let system = read("las", las(&[keys(&[(1024, model), (key, code)])])).coordinate_system();
        assert_eq!((system.epsg(), system.unit), (Some(code.into()), Some(1.0)));
    }
    let unknown = read("las", las(&[keys(&[(3072, 32767)])]));
    assert!(unknown.coordinate_system().is_stated && through("laz", &unknown).coordinate_system().is_stated);
}

#[test]
fn crs_replaces_the_system_but_not_a_unit_that_only_z_has() {
    for record in [keys(&[(3072, 25833)]), wkt(r#"PROJCS["old",UNIT["metre",1]]"#)] {
        let written = write("las", &read_with("las", las(&[record]), &with_crs("EPSG:25832")).unwrap());
        assert_eq!(written.windows(15).filter(|user| user == b"LASF_Projection").count(), 1);
        assert!(written[6] & 16 != 0 && read("las", written).coordinate_system().epsg() == Some(25832));
    }
    for (file, crs, scale) in [
        (las(&[keys(&[(3076, 9003), (4099, 9001)])]), "2263", 3.28083),
        (las(&[keys(&[(3076, 9003), (4099, 9001)])]), "EPSG:2263+EPSG:6360", 1.0),
        (las(&[keys(&[(3072, 26918), (4099, 9001)])]), "urn:ogc:def:crs:EPSG::2263", 1.0),
    ] {
        let document = through("laz", &read_with("las", file, &with_crs(crs)).unwrap());
        assert!((document.height_scale() - scale).abs() < 1e-4, "{crs}");
    }
}

#[test]
fn a_prj_file_is_read_in_either_dialect_and_any_case() {
    let beside = |name: &str, contents: &str, prj_name: &str, prj: &str| {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(name), contents).unwrap();
        fs::write(folder.path().join(prj_name), prj).unwrap();
        assert!(sfd_io::Listing::of(folder.path(), &ReadOptions::default()).unwrap().skipped.is_empty());
        sfd_io::read(&folder.path().join(name), &ReadOptions::default()).unwrap()
    };
    let on_earth = GRID.replace("500", "5").replace("4100", "45");
    let geographic = "Projection    GEOGRAPHIC\r\nDatum         WGS84\r\nUnits         DD\r\nParameters\r\n";
    assert_says(beside("a.asc", &on_earth, "a.prj", geographic).points(), "degrees");
    assert_says(beside("UP.ASC", &on_earth, "UP.PRJ", r#"GEOGCS["WGS 84"]"#).points(), "degrees");
    for (lines, code, scale) in [
        ("Zone 32\nDatum WGS84\nZunits NO\nUnits METERS\nXshift 0.0\nYshift 0.0", Some(32632), 1.0),
        ("Zone 55\nDatum WGS84\nUnits METERS\nYshift 10000000.0", Some(32755), 1.0),
        ("zone\t10\ndatum\tnad83\nunits\tmeters", Some(26910), 1.0),
        ("Zone 10\nDatum NAD83\nZunits FEET\nUnits METERS", None, 0.3048),
    ] {
        let document = beside("a.asc", GRID, "a.prj", &format!("\u{feff}Projection UTM\n{lines}\nParameters\n"));
        assert_eq!((document.coordinate_system().epsg(), of_text(&document).height_scale()), (code, scale), "{lines}");
    }
    let plane = beside("a.asc", GRID, "a.prj", "Projection STATEPLANE\nFipszone 3104\nZunits METERS\nUnits FEET\n");
    assert!((plane.height_scale() - 3.28084).abs() < 1e-4);
    assert!(sfd_io::check_fits("a.las".as_ref(), &plane).unwrap()[0].contains("--crs"));
    assert_eq!(beside("a.xyz", "1 2 3\n", "a.prj", "EPSG:2056\n").coordinate_system().epsg(), Some(2056));
    assert!(beside("a.xyz", "1 2 3\n", "a.prj", "+proj=utm").notes[0].contains("--crs"));
}

#[test]
fn single_precision_far_from_the_origin_is_noted() {
    let cloud = |origin: Point, size: f64| -> Vec<Point> {
        let unit = sfd_cloud::seeded(0, "slope").random_iter().take(5000).map(|[u, v]: [f64; 2]| [u, v, 0.3 * u]);
        unit.map(|point| [0, 1, 2].map(|axis| origin[axis] + size * point[axis])).collect()
    };
    let single = |points: Vec<Point>| Vec::from_iter(points.iter().map(|point| point.map(|at| f64::from(at as f32))));
    let notes = |extension, points: &[Point]| through(extension, &Document::new(Cloud::new(points.into()))).notes;
    let survey = [500_000.0, 5_400_000.0, 100.0];
    for extension in ["npy", "ply", "pcd"] {
        let noted = notes(extension, &single(cloud(survey, 8.0)));
        assert!(noted[0].contains("single precision") && noted[0].contains("0.5"), "{noted:?}");
    }
    let printed = |points: &[Point], number: fn(f64) -> String| {
        read("xyz", String::from_iter(points.iter().map(|point| point.map(number).join(" ") + "\n")))
    };
    let styles: [fn(f64) -> String; 4] =
        [|at| format!("{at:.2}"), |at| format!("{at:.3}"), |at| format!("{at:.8e}"), |at| (at as f32).to_string()];
    // In UTM's middle and far south, near the equator, and in Gauss-Krüger, whose x is as large as its y.
    for origin in [survey, [700_000.0, 9_300_000.0, 8.0], [300_000.0, 1_500_000.0, -2.0], [4.47e6, 5.33e6, 520.0]] {
        for style in styles {
            let document = printed(&single(cloud(origin, 20.0)), style);
            for notes in [through("las", &document).notes, document.notes] {
                assert!(notes.len() == 1 && notes[0].contains("single precision"), "{origin:?}: {notes:?}");
            }
        }
        let raster = (0..4900).map(|cell| {
            let [x, y] = [cell % 70, cell / 70].map(|index| f64::from(index) / 2.0);
            [origin[0] + x, origin[1] + y, f64::from((origin[2] + (0.1 * x * y).sin()) as f32)]
        });
        let decimals: [fn(f64) -> String; 4] = [|at| format!("{at:.0}"), |at| format!("{at:.1}"), styles[0], styles[1]];
        assert!(decimals.iter().all(|&style| printed(&cloud(origin, 20.0), style).notes.is_empty()), "{origin:?}");
        assert_eq!(notes("npy", &Vec::from_iter(raster)), [""; 0], "{origin:?}");
    }
    for sound in [cloud(survey, 8.0), single(cloud([900.0; 3], 8.0)), single(cloud(survey, 5000.0))] {
        assert_eq!(notes("npy", &sound), [""; 0]);
    }
}
