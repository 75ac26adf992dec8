//! Formats that are only read: PTX, NPZ, KITTI, gzip, GLB, ESRI grids and depth images.

use std::io::Cursor;

use crate::*;

pub const GRID: &str =
    "ncols 3\nnrows 2\nxllcorner 500\nyllcorner 4100\ncellsize 2\nNODATA_value -9999\n1 2 3\n4 -9999 6.5\n";
/// The second scan is turned a quarter about z, and moved along x.
pub const PTX: &str = "1\n2\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n\
    1 0 0 0.25 9 8 7\n0 0 0 0.5 0 0 0\n\
    1\n1\n500 0 0\n0 1 0\n-1 0 0\n0 0 1\n0 1 0 0\n-1 0 0 0\n0 0 1 0\n500 0 0 1\n1 0 2 0.75 6 5 4\n";

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zip(arrays: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in arrays {
        archive.start_file(format!("{name}.npy"), zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// An image that is four pixels wide.
pub fn depth_png(depths: &[u16]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 4, depths.len() as u32 / 4);
    encoder.set_depth(png::BitDepth::Sixteen);
    let pixels: Vec<u8> = depths.iter().flat_map(|depth| depth.to_be_bytes()).collect();
    encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
    bytes
}

/// A triangle twice: by a matrix that moves it, and within that turned a quarter about z and doubled.
pub fn glb(more_json: &str) -> Vec<u8> {
    let json = format!(
        r#"{{{more_json}"scenes":[{{"nodes":[0]}}],"meshes":[{{"primitives":[{{"attributes":{{"POSITION":0}},"indices":1}}]}}],
        "nodes":[{{"mesh":0,"children":[1],"matrix":[1,0,0,0,0,1,0,0,0,0,1,0,10,0,0,1]}},
        {{"mesh":0,"rotation":[0,0,0.7071067811865476,0.7071067811865476],"scale":[2,2,2],"translation":[0,0,5]}}],
        "accessors":[{{"bufferView":0,"componentType":5126,"count":3,"type":"VEC3"}},
        {{"bufferView":1,"componentType":5121,"count":3,"type":"SCALAR"}}],
        "bufferViews":[{{"buffer":0,"byteStride":16}},{{"buffer":0,"byteOffset":48}}]}}"#
    );
    packed_glb(&json)
}

/// With a triangle's three vertices, 16 bytes apart, and then its three indices.
fn packed_glb(json: &str) -> Vec<u8> {
    let vertices = [0f32, 0.0, 0.0, 9.0, 1.0, 0.0, 0.0, 9.0, 0.0, 1.0, 0.0, 9.0].map(f32::to_le_bytes).concat();
    let chunk = |kind: &[u8], data: &[u8]| [&(data.len() as u32).to_le_bytes(), kind, data].concat();
    let chunks = [chunk(b"JSON", json.as_bytes()), chunk(b"BIN\0", &[vertices, vec![2, 0, 1, 0]].concat())].concat();
    [b"glTF\x02\0\0\0", &(chunks.len() as u32 + 12).to_le_bytes()[..], &chunks].concat()
}

#[test]
fn an_esri_grid_gives_the_centres_of_its_cells() {
    let expected =
        [[501.0, 4103.0, 1.0], [503.0, 4103.0, 2.0], [505.0, 4103.0, 3.0], [501.0, 4101.0, 4.0], [505.0, 4101.0, 6.5]];
    for grid in [
        GRID.into(),
        GRID.to_uppercase().replace('\n', "\r\n").replace('.', ","),
        GRID.replace("xllcorner 500\nyllcorner 4100", "xllcenter 501\nyllcenter 4101").replace("3\n4 ", "3 4\n"),
        GRID.replace("cellsize 2", "dx 2\ndy 2").replace("-9999", "nan"),
        GRID.replace("value -9999", "value -3.4028234663852886e+38").replace("-9999", "-3.402823e+38"),
    ] {
        assert_eq!(read("asc", &grid).cloud.points, expected, "{grid}");
    }
    assert_says(read_named("asc", GRID.replace("nrows 2", "nrows 3"), ""), "cut short");
    assert_says(read_named("txt", GRID.replace("nrows 2", "nrows 1"), ""), "line 8: more values");

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.asc"), GRID).unwrap();
    fs::write(folder.path().join("a.prj"), "PROJCS[\"site\"]").unwrap();
    let document = sfd_io::read(&folder.path().join("a.asc"), &ReadOptions::default()).unwrap();
    assert!(String::from_utf8_lossy(&write("las", &document)).contains("PROJCS[\"site\"]"));
}

#[test]
fn ptx_scans_are_moved_by_their_poses() {
    let document = read("ptx", PTX);
    assert_eq!(document.cloud.points, [[1.0, 0.0, 0.0], [500.0, 1.0, 2.0]]);
    assert_eq!(
        ["intensity", "blue", "scan"].map(|name| values(&document, name)),
        [[0.25, 0.75], [7.0, 4.0], [0.0, 1.0]]
    );
    assert_says(read_named("ptx", PTX.replacen("1\n2\n", "1\n3\n", 1), ""), "line 13");
}

#[test]
fn an_archive_s_points_are_found_by_name_or_as_the_only_table() {
    let (points, normals) =
        (doubles(&[2, 3], [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]), doubles(&[2, 3], [0.0, 0.0, 1.0, 0.0, 1.0, 0.0]));
    let column = |first: f64| doubles(&[2], [first, first + 3.0]);
    let whole = [
        ("normals", normals.clone()),
        ("xyz", points.clone()),
        ("labels", column(0.0)),
        ("pose", doubles(&[1], [0.0])),
    ];
    let document = read("npz", zip(&whole));
    assert_eq!((names(&document), values(&document, "ny")), (vec!["nx", "ny", "nz", "label"], vec![0.0, 1.0]));
    assert!(document.notes[0].contains("pose"));
    for arrays in [
        &whole[..],
        &[("arr_0", points.clone())],
        &[("normals", normals.clone()), ("scan_7", points.clone())],
        &[("z", column(3.0)), ("x", column(1.0)), ("y", column(2.0))],
    ] {
        assert_eq!(read("npz", zip(arrays)).cloud.points, [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
    }
    let mesh = zip(&[("faces", doubles(&[1, 3], [1.0, 0.0, 1.0])), ("vertices", points.clone())]);
    assert_eq!(read("npz", mesh).mesh().unwrap().triangles, [[1, 0, 1]]);
    assert_says(read_named("npz", zip(&[("arr_0", points), ("arr_1", normals)]), ""), "as `points`");
}

#[test]
fn a_bin_is_kitti_s_only_if_its_values_could_be() {
    let floats = |row: &[f32]| row.repeat(4).into_iter().flat_map(f32::to_le_bytes).collect::<Vec<_>>();
    let five = floats(&[1.0, -2.0, 3.0, 40.0, 7.0]);
    for document in [
        read("bin", floats(&[1.0, -2.0, 3.0, 0.5])),
        read("pcd.bin", &five),
        read_named("bin", &five, "x,y,z,intensity,ring").unwrap(),
    ] {
        assert_eq!((&document.cloud.points[..], names(&document)[0]), (&[[1.0, -2.0, 3.0]; 4][..], "intensity"));
    }
    for other in [
        five,
        floats(&[1.0, 2.0, 3.0]),
        [0.5f64, 2.0].repeat(4).into_iter().flat_map(|v| (v / 3.0).to_le_bytes()).collect(),
        b"CCB2 ".to_vec(),
    ] {
        assert_says(read_named("bin", other, ""), "--columns");
    }
}

#[test]
fn a_gzipped_file_reads_as_what_it_holds() {
    assert_eq!(
        read("XYZ.GZ", [gzip(b"1 2 3\n"), gzip(b"4 5 6\n")].concat()).cloud,
        read("xyz", "1 2 3\n4 5 6\n").cloud
    );
    assert_eq!(names(&read("xyzn.gz", gzip(b"1 2 3 0 0 1\n"))), ["nx", "ny", "nz"]);
    assert_eq!(read("asc.gz", gzip(GRID.as_bytes())).cloud, read("asc", GRID).cloud);
    assert_says(read_named("xyz.gz", "1 2 3\n", ""), "cannot unpack");
}

#[test]
fn glb_meshes_are_moved_by_their_nodes() {
    let mesh = read("glb", glb("")).mesh().unwrap();
    let expected =
        [[10.0, 0.0, 0.0], [11.0, 0.0, 0.0], [10.0, 1.0, 0.0], [10.0, 0.0, 5.0], [10.0, 2.0, 5.0], [8.0, 0.0, 5.0]];
    assert!(
        mesh.vertices.iter().zip(expected).all(|(&found, right)| sfd_cloud::vector::distance(found, right) < 1e-12)
    );
    assert_eq!(mesh.triangles, [[2, 0, 1], [5, 3, 4]]);
    assert_says(read_named("glb", glb(r#""extensionsRequired":["KHR_draco_mesh_compression"],"#), ""), "draco");
}

#[test]
fn a_depth_image_is_unprojected_by_its_intrinsics() {
    let millimetres = [0, 1000, 1000, 65535, 2000, 2000, 2000, 4000u16];
    let options =
        |depth_unit| ReadOptions { intrinsics: "2,4,1,0.5".parse().ok(), depth_unit, ..ReadOptions::default() };
    let metres = millimetres.map(|depth| f64::from(depth % 65535) / 1000.0);
    for (extension, file, unit) in [
        ("png", depth_png(&millimetres), None),
        ("png", depth_png(&millimetres.map(|depth| depth.saturating_mul(5))), Some(0.0002)),
        ("npy", npy("<u2", false, &[2, 4], millimetres.map(u16::to_le_bytes).concat()), None),
        ("npy", doubles(&[2, 4, 1], metres), None),
        ("npz", zip(&[("depth", doubles(&[2, 4], metres))]), None),
    ] {
        let points = read_with(extension, file, &options(unit)).unwrap().cloud.points;
        assert_eq!([points[1], points[7]], [[0.0, -0.125, 1.0], [4.0, 0.5, 4.0]], "{extension}");
        assert!(points.len() == 8 && points[0][2].is_nan() && points[3][2].is_nan());
    }
    assert_says(read_named("png", depth_png(&millimetres), ""), "--intrinsics");
    assert_eq!(read_with("npy", doubles(&[2, 3], [7.0; 6]), &options(None)).unwrap().cloud.points, [[7.0; 3]; 2]);
    assert!(["1,1,0", "0,1,0,0", "1,1,x,0"].iter().all(|text| text.parse::<sfd_io::Intrinsics>().is_err()));
}

#[test]
fn an_unknown_format_says_how_to_convert_it() {
    for (extension, way) in
        [("step", "as STL"), ("rcp", "as E57"), ("tif.gz", "gdal_translate"), ("xyz2", "CloudCompare")]
    {
        assert_says(read_named(extension, "?", ""), way);
    }
}

#[test]
fn a_ptx_scanner_stands_where_its_header_says() {
    let way = |position: &str, translation: &str, rows: &str| {
        let ptx = format!("1\n2\n{position}\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n{translation} 1\n{rows}");
        read("ptx", ptx).outward().map(|ways| ways[0])
    };
    assert_eq!(way("10 20 9", "0 0 0", "10 20 1 0.5\n11 20 1 0.5\n"), Some([0.0, 0.0, 8.0]));
    assert_eq!(way("10 20 9", "10 20 9", "0 0 -8 0.5\n1 0 -8 0.5\n"), Some([0.0, 0.0, 8.0]));
    assert_eq!(way("0 0 0", "10 20 9", "0 0 -8 0.5\n1 0 -8 0.5\n"), Some([0.0, 0.0, 8.0]));
    assert_eq!(way("0 0 0", "0 0 0", "500000 5400000 1 0.5\n500001 5400000 1 0.5\n"), None);
}

#[test]
fn a_scanner_moves_with_its_cloud() {
    let header = "VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 1\nHEIGHT 2\n";
    let mut document = read("pcd", format!("{header}VIEWPOINT 0 0 0 1 0 0 0\nPOINTS 2\nDATA ascii\n0 0 2\n1 0 2\n"));
    let upside_down = [[1.0, 0.0, 0.0, 5.0], [0.0, -1.0, 0.0, 0.0], [0.0, 0.0, -1.0, 9.0], [0.0, 0.0, 0.0, 1.0]];
    document.move_to(&Document::default(), &upside_down);
    let back = through("pcd", &document);
    assert_eq!((back.cloud.points[0], back.outward().unwrap()[0]), ([5.0, 0.0, 7.0], [0.0, 0.0, 2.0]));
}

#[test]
fn a_bin_of_another_width_is_never_scrambled() {
    let mut random = sfd_cloud::seeded(0, "rows");
    let mut file = |ranges: &[f32]| -> Vec<u8> {
        let values = ranges.repeat(432).into_iter().map(|range| range * random.random::<f32>());
        values.flat_map(f32::to_le_bytes).collect()
    };
    for ranges in [&[0.8, 0.6, 0.4][..], &[1.0; 5], &[9.0, 1.0, 9.0, 1.0, 1.0, 1.0]] {
        assert_says(read_named("bin", file(ranges), ""), "--columns");
    }
    assert_eq!(read_named("bin", file(&[1.0; 3]), "x,y,z").unwrap().cloud.len(), 432);
    assert_eq!(read("bin", file(&[80.0, 80.0, 3.0, 1.0])).cloud.len(), 432);
}

#[test]
fn a_glb_is_in_metres_and_read_whatever_its_lights() {
    for extension in ["KHR_lights_punctual", "EXT_lights_image_based", "KHR_xmp_json_ld"] {
        let document = read("glb", glb(&format!(r#""extensionsRequired":["{extension}"],"#)));
        assert_eq!((document.cloud.len(), document.coordinate_system().unit), (6, Some(1.0)));
    }
}

#[test]
fn a_glb_s_instances_and_mirrors_are_read() {
    let with = |node: &str| {
        let json = format!(
            r#"{{"nodes":[{{"mesh":0,{node}}}],"meshes":[{{"primitives":[{{"attributes":{{"POSITION":0}}}}]}}],
            "accessors":[{{"bufferView":0,"componentType":5126,"count":3,"type":"VEC3"}}],
            "bufferViews":[{{"buffer":0,"byteStride":16}}]}}"#
        );
        read("glb", packed_glb(&json))
    };
    let copies = with(r#""extensions":{"EXT_mesh_gpu_instancing":{"attributes":{"TRANSLATION":0}}}"#);
    assert_eq!((copies.face_count(), copies.cloud.points[4]), (3, [2.0, 0.0, 0.0]));
    assert_eq!(with(r#""scale":[-1,1,1]"#).outward().unwrap()[0], [0.0, 0.0, 0.5]);
}
