//! What is written is what is read.

use rand::RngExt;
use sfd_cloud::{Values, seeded};

use crate::*;

#[test]
fn every_format_gives_back_every_row_and_attribute() {
    for seed in 0..12 {
        let mut random = seeded(seed, "round trip");
        let rows = if seed == 0 { 9000 } else { random.random_range(1..200) };
        let document = Document::new(random_cloud(&mut random, rows));
        for extension in WRITABLE {
            let back = through(extension, &document);
            assert!(same(back.cloud.points.as_flattened(), document.cloud.points.as_flattened()), "{extension} {seed}");
            for field in &document.cloud.fields {
                let found = back.cloud.fields.iter().find(|found| found.name == field.name).expect(&field.name);
                let wide = extension.starts_with("la") && ["red", "green", "blue"].contains(&field.name.as_str());
                let as_written = |value: f64| match field.values {
                    Values::F32(_) => f64::from(value as f32),
                    _ => value / if wide { 257.0 } else { 1.0 },
                };
                let found: Vec<f64> = found.values.numbers().map(as_written).collect();
                assert!(same(&found, &field.values.to_f64()), "{extension} {seed} {}", field.name);
            }
        }
    }
}

#[test]
fn running_on_an_output_replaces_its_fields() {
    for extension in WRITABLE {
        let mut document = read("xyz", "0 0 0 7\n1 0 0 8\n");
        let mut counts = Vec::new();
        for score in [0.25f32, 0.75] {
            document.add_descriptor(&[[score; 3]; 2]);
            document.cloud.set_field("sharp_score", vec![score; 2].into());
            document.cloud.set_field("sharp", vec![u8::from(score > 0.5); 2].into());
            document = through(extension, &document);
            counts.push(document.cloud.fields.len());
        }
        assert_eq!(counts[0], counts[1], "{extension}");
        assert_eq!(["w2", "sharp_score", "sharp"].map(|name| values(&document, name)[1]), [0.75, 0.75, 1.0]);
    }
}

#[test]
fn colours_and_normals_take_each_format_s_names_and_lose_nothing() {
    let document = read("csv", "X,Y,Z,R,G,B,Nx,Ny,Nz,Intensity\n1,2,3,65535,300,0,0,0.6,0.8,0.5\n");
    let ply = String::from_utf8_lossy(&write("ply", &document)).into_owned();
    assert!(["uchar red\n", "double ny\n", "double scalar_Intensity\n"].iter().all(|line| ply.contains(line)), "{ply}");
    let pcd = through("pcd", &document);
    assert_eq!(["red", "green", "colour_g", "normal_y"].map(|name| values(&pcd, name)[0]), [255.0, 1.0, 300.0, 0.6]);
    let las = through("las", &document);
    assert_eq!(["green", "intensity", "Intensity"].map(|name| values(&las, name)[0]), [300.0, 32768.0, 0.5]);
}

#[test]
fn text_and_long_integers_are_kept_or_refused() {
    let table = "x,y,z,name,code,time\n1.0,2.0,3.0,\"Café, \"\"east\"\"\",007,1700000000000000001\n4.0,5.0,6.0,,8,2\n";
    let mut document = read("csv", table);
    assert_eq!(write("csv", &document), table.as_bytes());
    for extension in ["npy", "xyz", "tsv"] {
        assert_eq!(through(extension, &document).cloud, document.cloud, "{extension}");
    }
    assert_says(sfd_io::check_fits("out.las".as_ref(), &document), "no place for text");
    document.cloud.remove_field("name");
    assert_says(sfd_io::check_fits("out.ply".as_ref(), &document), "would round");
    for extension in ["las", "pcd"] {
        assert_eq!(through(extension, &document).cloud.field("time"), document.cloud.field("time"));
    }
}

#[test]
fn a_refused_field_can_be_dropped_by_the_name_in_the_message() {
    for (table, name) in [("x,y,z,code,n\n1,2,3,TOPO,7\n", "code"), ("1 2 3 7 TOPO\n", "column_5")] {
        for output in ["out.las", "out.ply", "out.pcd"] {
            assert_says(sfd_io::check_fits(output.as_ref(), &read("txt", table)), &format!("--drop \"{name}\""));
        }
        let options = ReadOptions { drop: vec![name.into(), "other".into()], ..ReadOptions::default() };
        let document = read_with("txt", table, &options).unwrap();
        assert!(document.notes[0].contains("no field \"other\""));
        assert_eq!(through("las", &document).cloud.fields.last().unwrap().values.to_f64(), [7.0]);
    }
}

#[test]
fn a_spreadsheet_is_given_no_formula() {
    let written = write("csv", &read("csv", "x,y,z,note\n1,2,3,=1+1\n"));
    assert_eq!(written, b"x,y,z,note\n1.0,2.0,3.0,'=1+1\n");
}

#[test]
fn a_headerless_table_stays_headerless_with_the_descriptor_first() {
    let mut document = read_named("txt", "1 2 3 1\n", "x,y,z,label").unwrap();
    for _ in 0..2 {
        document.add_descriptor(&[[0.1, 0.2, 0.3]]);
        assert_eq!(write("txt", &document), b"1.0 2.0 3.0 0.1 0.2 0.3 1\n");
        document = through("txt", &document);
    }
}

#[test]
fn laz_of_several_chunks_matches_the_las_crate_s_own_reader() {
    let points = (0..110_000).map(|i| [f64::from(i) / 8.0, f64::from(i % 7), 4e6]).collect();
    let mut document = Document::new(Cloud::new(points));
    document.cloud.set_field("classification", (0..110_000).map(|i| i as u8).collect::<Vec<_>>().into());
    let bytes = write("laz", &document);
    let ours = read("laz", &bytes);
    let theirs = las::Reader::new(std::io::Cursor::new(bytes)).unwrap().read_all().unwrap();
    assert_eq!(ours.cloud.points, document.cloud.points);
    assert!(theirs.x().eq(document.cloud.points.iter().map(|point| point[0])));
    assert!(theirs.classification().map(f64::from).eq(values(&document, "classification")));
}
