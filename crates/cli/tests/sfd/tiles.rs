//! A file that needs more than `--memory`, against the same file in memory.

use std::f64::consts::PI;
use std::process::Stdio;

use rand::RngExt;
use serde_json::Value;
use sfd_cloud::{Cloud, Field, Point, seeded};
use sfd_io::Document;

use crate::workshop::Workshop;

/// In metres.
const LOT: f64 = 16.0;

/// Nine gabled houses on level ground in `town.las`, shuffled, with some points that are classed as noise.
fn town() -> Workshop {
    let (workshop, mut random) = (Workshop::new(), seeded(0, "town"));
    let place = |[x, y, noise]: [f64; 3]| {
        let [x, y] = [x, y].map(|share| 3.0 * LOT * share);
        let (sin, cos) = (((x / LOT).floor() + 3.0 * (y / LOT).floor()) * PI / 7.0).sin_cos();
        let [u, v] = [x, y].map(|along| along % LOT - LOT / 2.0);
        let (along, across) = ((u * cos + v * sin).abs(), (v * cos - u * sin).abs());
        let height = if along < 5.0 && across < 3.5 { 7.0 - 0.7 * across } else { 0.0 };
        [x, y, height + 0.03 * noise].map(|value| (value * 1000.0).round() / 1000.0)
    };
    let mut cloud = Cloud::new((0..45_000).map(|_| place(random.random())).collect());
    cloud
        .fields
        .push(Field::new("classification", Vec::from_iter((0..45_000).map(|row| if row % 50 == 0 { 7u8 } else { 1 }))));
    cloud.fields.push(Field::new("gps_time", Vec::from_iter((0..45_000).map(f64::from))));
    sfd_io::write(&workshop.path("town.las"), &Document::new(cloud)).unwrap();
    workshop
}

/// Runs a command on the town in memory and in five tiles, and gives both reports.
fn both_ways(workshop: &Workshop, command: &str, extension: &str) -> [Value; 2] {
    let reports = [("whole", "1G"), ("tiled", "1M")]
        .map(|(name, memory)| workshop.run(&format!("{command} town.las --out {name}.{extension} --memory {memory}")));
    assert_eq!(hidden(workshop), 0);
    reports
}

fn hidden(workshop: &Workshop) -> usize {
    workshop
        .path("")
        .read_dir()
        .unwrap()
        .filter(|entry| sfd_io::is_half_written(&entry.as_ref().unwrap().path()))
        .count()
}

#[test]
fn rows_come_out_in_order_with_the_whole_cloud_s_labels() {
    let workshop = town();
    for flags in ["", " --voxel 0.3", " --crop 5,5,-inf,40,43,inf --colour"] {
        let [report, tiled_report] = both_ways(&workshop, &format!("detect{flags}"), "laz");
        assert!(["points", "unused", "threshold"].iter().all(|name| report[name] == tiled_report[name]), "{flags}");
        let [whole, tiled] = ["whole.laz", "tiled.laz"].map(|name| workshop.cloud(name));
        assert!(whole.points == tiled.points && whole.field("gps_time") == tiled.field("gps_time"), "{flags}");
        let [a, b] = [&whole, &tiled].map(|cloud| cloud.field("sharp").unwrap().to_f64());
        let [both, either] = [f64::min, f64::max].map(|pick| a.iter().zip(&b).map(|(&a, &b)| pick(a, b)).sum::<f64>());
        assert!(both >= 0.99 * either && both > 200.0, "{flags}: {both} of {either}");
        assert_eq!(tiled_report["sharp"], b.iter().sum::<f64>() as usize);
    }
    let report = workshop.run("detect town.las --out sharp.csv --memory 1M --sharp-only");
    assert_eq!(report["sharp"], workshop.cloud("sharp.csv").len());
    both_ways(&workshop, "lgd", "npy");
    assert!(workshop.read("whole.npy") == workshop.read("tiled.npy"));
}

#[test]
fn faces_and_curves_are_neither_cut_nor_listed_twice() {
    let workshop = town();
    both_ways(&workshop, "faces", "json");
    let [whole, tiled] =
        ["whole.json", "tiled.json"].map(|name| serde_json::from_slice::<Value>(&workshop.read(name)).unwrap());
    let areas = |found: &Value| {
        let mut areas =
            Vec::from_iter(found["faces"].as_array().unwrap().iter().map(|face| face["area"].as_f64().unwrap()));
        areas.sort_by(f64::total_cmp);
        areas
    };
    // Two planes a roof, and the ground, which no tile sees whole.
    assert_eq!([areas(&whole).len(), areas(&tiled).len()], [19; 2]);
    assert!(areas(&whole).iter().zip(areas(&tiled)).all(|(whole, tiled)| (tiled / whole - 1.0).abs() < 0.03));
    assert_eq!(tiled["faces"][0]["outline"].as_array().unwrap().len(), 10);

    let curves = |found: &Value, boundary: bool| {
        let own = found["curves"].as_array().unwrap().iter().filter(|curve| curve["boundary"] == boundary);
        let points = |curve: &Value| serde_json::from_value::<Vec<Point>>(curve["points"].clone()).unwrap();
        Vec::from_iter(own.map(|curve| sfd_cloud::Curve { points: points(curve), ..Default::default() }.length()))
    };
    assert_eq!([curves(&whole, false).len(), curves(&tiled, false).len()], [9; 2]);
    let [rims, tiled_rims] = [&whole, &tiled].map(|found| curves(found, true));
    assert!((tiled_rims.iter().sum::<f64>() / rims.iter().sum::<f64>() - 1.0).abs() < 0.02);
    assert_eq!(tiled_rims.iter().filter(|&&length| length > 2.9 * LOT).count(), 4, "the town's sides are spliced");

    workshop.run("faces town.las --out labels.las --memory 1M");
    let labels = workshop.cloud("labels.las").field("face").unwrap().to_f64();
    for (number, face) in tiled["faces"].as_array().unwrap().iter().enumerate() {
        let rows = labels.iter().filter(|&&label| label == number as f64).count();
        assert!(rows.abs_diff(face["count"].as_u64().unwrap() as usize) <= 5);
    }
}

#[test]
fn a_killed_run_leaves_no_output_and_the_next_clears_its_spill() {
    let workshop = town();
    let mut run = workshop.command("faces town.las --out out.json --memory 1M").stderr(Stdio::null()).spawn().unwrap();
    let has_spilled =
        || workshop.path("").read_dir().unwrap().any(|entry| entry.unwrap().path().join("0.index").exists());
    while !has_spilled() {
        assert!(run.try_wait().unwrap().is_none());
    }
    run.kill().and_then(|()| run.wait()).unwrap();
    assert!(hidden(&workshop) == 1 && !workshop.path("out.json").exists());
    workshop.run("lgd town.las --out out.las --memory 1M");
    assert_eq!(hidden(&workshop), 0);
    workshop.refuses("curves town.las --out out.json --memory 1M --stored", &["town.las", "--stored"]);
    workshop.refuses("detect town.las --out none.las --memory 1M --crop 90,0,0,99,9,9", &["town.las", "no point"]);
}
