//! What is particular to each format.

use std::io::Cursor;

use e57::{E57Writer, Quaternion, Record, RecordValue, Transform, Translation};

use crate::*;

pub const PLY: &str = "ply\nformat ascii 1.0\ncomment TextureFile a.png\nelement vertex 4\nproperty float x\n\
    property float y\nproperty float z\nproperty float quality\nelement face 2\nproperty list uchar int vertex_indices\n\
    property uchar part\nend_header\n289814.2 0 0 nan\n1 0 0.1 1\n1 1 0 2\n0 1 0 3\n3 0 1 2 7\n3 1 2 3 8\n";
pub const OBJ: &str = "v 9 9 9\nv 0 0 0\nvc 1 2\nv 1 0 0\nv 0 1 0\nvn 0 0 1\nf 4//1 2//1 \\\n -2//1\n";
pub const OFF: &str = "COFF3 1 0\n0 0 0 9 8 7\n1 0 0 9 8 7 # two\n0 1 0 9 8 7\n3 0 1 2 1 0 0\n";
pub const STL: &str = "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\n\
    endfacet\nendsolid\nsolid b\nfacet normal 0 0 1\nouter loop\nvertex 1 -1e-17 0\nvertex 1 1 0\nvertex 0 1 0\n\
    endloop\nendfacet\nendsolid b\n";
pub const PCD: &str = "VERSION .7\nFIELDS x y z rgb h\nSIZE 4 4 4 4 1\nTYPE F F F F U\nCOUNT 1 1 1 1 2\nWIDTH 1\n\
    HEIGHT 2\nVIEWPOINT 1 2 3 1 0 0 0\nPOINTS 2\nDATA ascii\n0.1 2 3 9.2557164e-41 4 5\nnan nan nan 0 6 7\n";

pub fn binary_stl() -> Vec<u8> {
    let corners = [0.0f32, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_le_bytes);
    [format!("{:<79}\n", "solid part").as_bytes(), &[1, 0, 0, 0], corners.as_flattened(), &[0, 0]].concat()
}

pub fn compressed_pcd() -> Vec<u8> {
    let columns = [[1f32; 20], [2.0; 20], [3.0; 20]].map(|column| column.map(f32::to_le_bytes));
    let packed = lzf::compress(columns.as_flattened().as_flattened()).unwrap();
    let header =
        "VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 20\nHEIGHT 1\nPOINTS 20\nDATA binary_compressed\n";
    [header.as_bytes(), &(packed.len() as u32).to_le_bytes(), &240u32.to_le_bytes(), &packed].concat()
}

/// Two scans of the point (1, 0, 0). The second is turned a quarter about z, and moved far along x.
pub fn two_scans() -> Vec<u8> {
    scans_in(None)
}

fn scans_in(system: Option<String>) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut writer = E57Writer::new(&mut file, "file").unwrap();
    writer.set_coordinate_metadata(system);
    for (w, z, x) in [(1.0, 0.0, 0.0), (0.5f64.sqrt(), 0.5f64.sqrt(), 5e6)] {
        let prototype = vec![Record::CARTESIAN_X_F64, Record::CARTESIAN_Y_F64, Record::CARTESIAN_Z_F64];
        let mut scan = writer.add_pointcloud("scan", prototype).unwrap();
        let rotation = Quaternion { w, x: 0.0, y: 0.0, z };
        scan.set_transform(Some(Transform { rotation, translation: Translation { x, y: 0.0, z: 0.0 } }));
        scan.add_point([1.0, 0.0, 0.0].map(RecordValue::Double).to_vec()).unwrap();
        scan.finalize().unwrap();
    }
    writer.finalize().unwrap();
    drop(writer);
    file.into_inner()
}

fn contains(bytes: &[u8], text: &str) -> bool {
    String::from_utf8_lossy(bytes).contains(text)
}

#[test]
fn ply_keeps_its_faces_names_and_survey_digits() {
    let mut document = read("ply", PLY);
    let written = write("ply", &document);
    assert!(["TextureFile a.png\n", "float quality\n", "uchar part\n"].iter().all(|line| contains(&written, line)));
    let mesh = read("ply", written).mesh().unwrap();
    assert_eq!((mesh.vertices[0][0], mesh.vertices[1][2], mesh.triangles), (289814.2, 0.1, vec![[0, 1, 2], [1, 2, 3]]));
    assert!(sfd_io::check_fits("out.las".as_ref(), &document).unwrap()[0].contains("face"));
    document.retain(&[false, true, true, true]);
    let mesh = through("ply", &document).mesh().unwrap();
    assert_eq!((mesh.vertices[2], mesh.triangles), ([0.0, 1.0, 0.0], vec![[0, 1, 2]]));
    assert_says(read_named("ply", PLY.replace("3 1 2 3", "3 1 2 4"), ""), "face 2");
}

#[test]
fn meshes_keep_their_vertices_order_and_stl_is_welded() {
    let mesh = sfd_io::parse_obj(OBJ.as_bytes()).unwrap();
    assert_eq!((mesh.vertices.len(), mesh.triangles), (4, vec![[3, 1, 2]]));
    assert_says(sfd_io::parse_obj(b"v 0 0 0\nf 1 2 3\n"), "face 1");
    assert_eq!(values(&read("off", OFF), "blue"), [7.0; 3]);
    assert_eq!(read("stl", STL).mesh().unwrap().triangles, [[0, 1, 2], [1, 3, 2]]);
    assert_eq!(read("stl", binary_stl()).mesh().unwrap().area(), 0.5);
}

#[test]
fn a_concave_face_keeps_its_area_and_its_side() {
    for (face, side) in [("f 1 2 3 4 5 6", 1.0), ("f 6 5 4 3 2 1", -1.0)] {
        let mesh =
            read("obj", format!("v 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 2 0 0\n{face}\n")).mesh().unwrap();
        assert_eq!(mesh.area(), 3.0);
        for [a, b, c] in (0..mesh.triangles.len()).map(|triangle| mesh.corners(triangle)) {
            assert!(side * ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) >= 0.0);
        }
    }
}

#[test]
fn pcd_keeps_its_grid_viewpoint_and_arrays() {
    let mut document = read("pcd", PCD);
    assert_eq!(["red", "green", "blue", "h_1"].map(|name| values(&document, name)[0]), [1.0, 2.0, 3.0, 5.0]);
    let header =
        "FIELDS x y z rgb h\nSIZE 4 4 4 4 1\nTYPE F F F F U\nCOUNT 1 1 1 1 2\nWIDTH 1\nHEIGHT 2\nVIEWPOINT 1 2 3 1";
    assert!(contains(&write("pcd", &document), header));
    document.retain(&[true, false]);
    assert!(contains(&write("pcd", &document), "WIDTH 1\nHEIGHT 1\n"));
    assert_eq!(read("pcd", compressed_pcd()).cloud.points, [[1.0, 2.0, 3.0]; 20]);
}

#[test]
fn e57_scans_are_moved_by_their_poses() {
    let document = read("e57", two_scans());
    assert!(sfd_cloud::vector::distance(document.cloud.points[1], [5e6, 1.0, 0.0]) < 1e-9);
    assert_eq!((document.cloud.points[0], values(&document, "scan")), ([1.0, 0.0, 0.0], vec![0.0, 1.0]));
}

#[test]
fn npy_is_read_in_either_order_of_bytes_and_axes() {
    let array = |header: &str| {
        let data = [1i16, 2, 3, 4, 5, 6].map(i16::to_be_bytes);
        [b"\x93NUMPY\x01\x00", &[header.len() as u8 + 1, 0][..], header.as_bytes(), b"\n", data.as_flattened()].concat()
    };
    let by_column = array("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3)}");
    assert_eq!(read("npy", by_column).cloud.points, [[1.0, 3.0, 5.0], [2.0, 4.0, 6.0]]);
    let nested = array("{'descr': [('xyz', '>i2', (3,))], 'fortran_order': False, 'shape': (2,)}");
    assert_eq!(read("npy", nested).cloud.points[1], [4.0, 5.0, 6.0]);
    assert_says(read_named("npy", array("{'descr': '>i2', 'fortran_order': False, 'shape': (6,)}"), ""), "shape");
    assert_says(read_named("npy", array("{'descr': '|O', 'fortran_order': False, 'shape': (2, 3)}"), ""), "float32");
}

#[test]
fn npy_holds_half_precision_and_images_of_points() {
    let halves = [0x3c00u16, 0xc100, 0x3800].map(u16::to_le_bytes).concat();
    assert_eq!(read("npy", npy("<f2", false, &[1, 3], halves)).cloud.points, [[1.0, -2.5, 0.5]]);
    let value = |row: usize, column: usize, channel: usize| (1000 * channel + 100 * row + column * 7 % 40) as f64;
    let expected: Vec<_> =
        (0..80).map(|pixel| [0, 1, 2].map(|axis| value(pixel / 40, pixel % 40, axis) + 0.5)).collect();
    let image = |fortran, shape: &[usize], at: &dyn Fn(usize) -> f64| {
        let data = (0..shape.iter().product()).flat_map(|place| (at(place) + 0.5).to_le_bytes());
        read("npy", npy("<f8", fortran, shape, data)).cloud
    };
    let with_normals = image(false, &[2, 40, 6], &|at| value(at / 240, at / 6 % 40, at % 6));
    assert_eq!((&with_normals.points, with_normals.fields.len()), (&expected, 3));
    assert_eq!(image(true, &[2, 40, 3], &|at| value(at % 2, at / 2 % 40, at / 80)).points, expected);
    assert_eq!(image(false, &[3, 2, 40], &|at| value(at / 40 % 2, at % 40, at / 80)).points, expected);
    assert_eq!(image(true, &[3, 80], &|at| value(at / 120, at / 3 % 40, at % 3)).points, expected);
}

#[test]
fn ply_keeps_long_integers_and_the_bytes_of_its_comments() {
    let header = b"ply\nformat binary_little_endian 1.0\ncomment TextureFile fa\xe7ade.png\nelement vertex 1\n\
        property float x\nproperty float y\nproperty float z\nproperty uint64 t\nelement face 1\n\
        property list uchar int64 vertex_indices\nend_header\n";
    let file = [&header[..], &[0; 12], &(u64::MAX - 1).to_le_bytes(), &[3], &[0; 24]].concat();
    let document = read("ply", &file);
    assert_eq!(document.cloud.fields, [Field::new("t", vec![u64::MAX - 1])]);
    assert_eq!(write("ply", &document), file);
    let text = PLY.replace("float quality", "int64 t").replace("nan", "-9007199254740993");
    assert_eq!(read("ply", text).cloud.fields, [Field::new("t", vec![-9007199254740993i64, 1, 2, 3])]);
}

#[test]
fn pcd_declares_the_coordinates_that_pcl_reads_and_loses_no_digit() {
    for (table, warned) in [("500000.123 4100000.456 0.1\n500009 4100009 9\n", true), ("0.1 0.2 0.3\n9 9 9\n", false)] {
        let document = read("xyz", table);
        assert!(contains(&write("pcd", &document), "SIZE 4 4 4\nTYPE F F F\n"));
        assert_eq!(through("pcd", &document).cloud, document.cloud);
        assert_eq!(sfd_io::check_fits("out.pcd".as_ref(), &document).unwrap().len(), usize::from(warned));
    }
}

#[test]
fn an_e57_file_s_system_reaches_las_or_is_said_to_be_lost() {
    let of_system = |system: &str| read("e57", scans_in(Some(system.into())));
    for (system, name) in [("EPSG:25832", "ETRS89 / UTM zone 32N"), ("urn:ogc:def:crs:EPSG::7415", "Amersfoort")] {
        assert!(contains(&write("las", &of_system(system)), name), "{system}");
        assert!(sfd_io::check_fits("out.ply".as_ref(), &of_system(system)).unwrap()[0].contains("coordinate system"));
    }
    assert!(contains(&write("laz", &of_system("LOCAL_CS[\"site\"]")), "LOCAL_CS[\"site\"]"));
    assert!(of_system("Site grid 7").notes[0].contains("Site grid 7"));
}

#[test]
fn las_keeps_its_grid_coordinate_system_and_undescribed_bytes() {
    let mut builder = las::Builder::from((1, 4));
    builder.point_format.extra_bytes = 2;
    builder.transforms.x = las::Transform { scale: 1e-6, offset: 4.0 };
    let mut header = builder.into_header().unwrap();
    header.set_wkt_crs(b"GEOGCS[\"WGS 84\"]".to_vec()).unwrap();
    let mut writer = las::Writer::new(Cursor::new(Vec::new()), header.clone()).unwrap();
    let classification = las::point::Classification::Building;
    let point = las::Point {
        x: 4.5,
        y: 52.0,
        classification,
        is_key_point: true,
        extra_bytes: vec![8, 9],
        ..Default::default()
    };
    writer.write_point(point.clone()).unwrap();
    let document = read("las", writer.into_inner().unwrap().into_inner());
    assert_says(document.points().map(drop), "degrees");
    assert_eq!(["classification", "key_point", "extra_byte_1"].map(|name| values(&document, name)[0]), [6.0, 1.0, 9.0]);
    let mut reader = las::Reader::new(Cursor::new(write("laz", &document))).unwrap();
    assert_eq!(reader.header().transforms(), header.transforms());
    assert_eq!(reader.header().get_wkt_crs_bytes(), header.get_wkt_crs_bytes());
    assert_eq!(reader.read_all().unwrap().points().next().unwrap().unwrap(), point);
}
