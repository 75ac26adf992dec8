//! `sfd view`: which of a file's fields reach the page.

use rand::RngExt;
use serde_json::Value;

use crate::workshop::{Workshop, cube, edge_label, text};

/// The page's data, and its counts at the first threshold.
fn page(workshop: &Workshop, arguments: &str) -> (Value, Value) {
    workshop.run(&format!("view {arguments} --out page.html"));
    let html = String::from_utf8(workshop.read("page.html")).unwrap();
    let cloud: Value =
        serde_json::from_str(html.split_once("id=\"cloud\">").unwrap().1.split('<').next().unwrap()).unwrap();
    let first = cloud["stops"][cloud["start"].as_u64().unwrap() as usize].clone();
    (cloud, first)
}

#[test]
fn stored_scores_are_shown_as_they_were_labelled() {
    let workshop = Workshop::new();
    let usual = workshop.run("detect box.txt --out usual.ply")["sharp"].clone();
    let strict = workshop.run("detect box.txt --out strict.ply --threshold 0.937")["sharp"].clone();
    let coarse = workshop.run("detect box.txt --out coarse.ply --scale 0.2")["sharp"].clone();
    assert!(usual != strict && usual != coarse);
    for (arguments, sharp) in [
        ("box.txt", &usual),
        ("strict.ply", &strict),
        ("strict.ply --relabel", &usual),
        ("strict.ply --scale 0.2", &coarse),
        ("usual.ply --threshold 0.937", &strict),
    ] {
        assert_eq!(&page(&workshop, arguments).1["sharp"], sharp, "{arguments}");
    }
}

#[test]
fn only_a_named_label_of_noughts_and_ones_is_truth() {
    let workshop = Workshop::new();
    let points = cube(600);
    workshop.write("edges.txt", text(&points, edge_label));
    workshop.write("classes.txt", text(&points, |_| " 7".into()));
    let truly_sharp = |arguments| page(&workshop, arguments).0["truly_sharp"].clone();
    assert_eq!(
        truly_sharp("edges.txt --columns x,y,z,label"),
        points.iter().filter(|at| edge_label(at) == " 1").count()
    );
    assert!(truly_sharp("edges.txt").is_null() && truly_sharp("classes.txt --columns x,y,z,label").is_null());
}

#[test]
fn edited_flags_win_over_scores_and_a_tiny_cloud_needs_no_lgd() {
    let workshop = Workshop::new();
    for names in ["sharp_score,sharp", "Sharp_Score,Sharp"] {
        workshop.write("edited.csv", format!("x,y,z,{names}\n0,0,0,0.1,1\n1000,0,0,0.9,0\n0,1000,500,0.8,0\n"));
        let (cloud, first) = page(&workshop, "edited.csv");
        assert!(first["sharp"] == 1 && cloud["points"]["lgd"].is_null(), "{names}");
    }
}

#[test]
fn a_bad_output_is_refused_before_the_input_is_read() {
    let workshop = Workshop::new();
    workshop.refuses("view missing.ply --out page.svg", &["page.svg", ".html or .png"]);
    workshop.refuses("view missing.ply --out nowhere/page.html", &["nowhere", "folder"]);
}

#[test]
fn what_detect_wrote_gets_the_curves_of_its_input() {
    let (workshop, mut random) = (Workshop::new(), sfd_cloud::seeded(0, "noise"));
    let noisy = cube(20_000).into_iter().map(|point| point.map(|value| value + random.random_range(-0.015..0.015)));
    workshop.write("in.txt", text(&Vec::from_iter(noisy), |_| String::new()));
    let picture = |input: &str| {
        let warnings = workshop.warnings(&format!("view {input} --curves --out out.png"));
        (workshop.read("out.png"), warnings)
    };
    for (out, flags) in [("edges.ply", ""), ("edges.laz", ""), ("edges.csv", " --model abc")] {
        workshop.run(&format!("detect in.txt --out {out}{flags}"));
        assert!(picture(&format!("{out}{flags}")) == picture(&format!("in.txt{flags}")), "{out}");
    }
    assert!(page(&workshop, "edges.ply").0["points"] == page(&workshop, "in.txt").0["points"]);
    assert!(picture("edges.csv").1.contains("--model"));
}
