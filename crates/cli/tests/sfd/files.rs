//! `sfd detect`, `lgd`, `info` and `view`, on good files and bad.

use crate::workshop::{Workshop, cube, edge_label, text};

const TETRAHEDRON: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

#[test]
fn every_row_comes_out_in_order_and_a_second_run_replaces_the_fields() {
    let workshop = Workshop::new();
    workshop.write("in.txt", format!("nan 0 0 7\n{}", text(&cube(1500), |_| " 3".into())));
    for extension in ["ply", "pcd", "csv", "npy"] {
        assert_eq!(workshop.run(&format!("detect in.txt --out once.{extension}"))["not_finite"], 1);
        workshop.run(&format!("detect once.{extension} --out twice.{extension}"));
        let (once, twice) =
            (workshop.cloud(&format!("once.{extension}")), workshop.cloud(&format!("twice.{extension}")));
        assert!(once.points[0][0].is_nan() && once.points[1..] == cube(1500), "{extension}");
        assert!(
            once.fields.len() == 4 && once.fields[0].values.get(0) == 7.0 && once.fields == twice.fields,
            "{extension}"
        );
    }
}

#[test]
fn sharp_points_alone_and_colours() {
    let workshop = Workshop::new();
    let summary = workshop.run("detect box.txt --out out.ply --sharp-only --colour");
    let cloud = workshop.cloud("out.ply");
    assert!(summary["sharp"] == cloud.len() && (100..700).contains(&cloud.len()) && cloud.field("red").is_some());
}

#[test]
fn a_mesh_is_scored_on_samples() {
    let workshop = Workshop::new();
    workshop.write("part.obj", TETRAHEDRON);
    let info = workshop.run("info part.obj");
    assert_eq!((&info["faces"], &info["mean"]), (&4.into(), &vec![0.25; 3].into()));
    assert_eq!(workshop.run("detect part.obj --out out.ply --points 2000")["points"], 2000);
    workshop.run("view out.ply --out part.png");
    assert!(workshop.read("part.png").starts_with(b"\x89PNG"));
}

#[test]
fn lgd_keeps_the_label_last() {
    let workshop = Workshop::new();
    workshop.write("in.txt", text(&cube(300), edge_label));
    workshop.run("lgd in.txt --out out.txt");
    let (given, written) = (workshop.cloud("in.txt"), workshop.cloud("out.txt"));
    assert!(written.fields.len() == 4 && written.fields[3].values == given.fields[0].values);
}

#[test]
fn a_folder_goes_on_past_a_bad_file() {
    let workshop = Workshop::new();
    workshop.write("in/bad.xyz", "1 2");
    workshop.write("in/part.obj", TETRAHEDRON);
    workshop.write("in/part.xyz", workshop.read("box.txt"));
    let output = workshop.command("detect in --out out --points 500 --format ply --quiet").output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(1) && errors.contains("bad.xyz") && errors.contains("1 of 3"), "{errors}");
    assert_eq!(["out/part.obj.ply", "out/part.xyz.ply"].map(|name| workshop.cloud(name).len()), [500, 1500]);
    workshop.refuses("lgd in --out in/../in", &["replace the inputs"]);
}

#[test]
fn a_name_cannot_break_a_line_or_steer_the_terminal() {
    let workshop = Workshop::new();
    let printed = workshop.command("lgd box.txt --out a\n\x1bb.ply").output().unwrap().stdout;
    assert!(printed.starts_with(br"a\n\u{1b}b.ply: "));
}

#[test]
fn bad_input_gets_one_line_and_no_output() {
    let workshop = Workshop::new();
    workshop.run("lgd box.txt --out whole.ply");
    workshop.write("cut.ply", &workshop.read("whole.ply")[..2000]);
    workshop.write("empty.txt", "");
    workshop.write("few.txt", text(&cube(5), |_| String::new()));
    workshop.write("same.txt", "1 2 3\n".repeat(500));
    workshop.write(
        "degrees.csv",
        format!(
            "lon lat height\n{}",
            text(
                &cube(500)
                    .iter()
                    .map(|[x, y, z]| [8.5 + x / 1e3, 47.3 + y / 1e3, 400.0 + z * 30.0])
                    .collect::<Vec<_>>(),
                |_| String::new()
            )
        ),
    );
    let causes = [
        ("missing.ply", "no such file"),
        ("empty.txt", "empty"),
        ("cut.ply", ""),
        ("few.txt", "too few"),
        ("same.txt", "too few"),
        ("degrees.csv", "project"),
    ];
    for (file, cause) in causes {
        workshop.refuses(&format!("detect {file} --out out.ply"), &[file, cause]);
        workshop.refuses(&format!("lgd {file} --out out.ply"), &[file, cause]);
    }
    for model in ["bad.safetensors", "bad.pth"] {
        workshop.write(model, "not a model at all");
        workshop.refuses(&format!("detect box.txt --out out.ply --model {model}"), &[model, "not a"]);
    }
    workshop.refuses("detect box.txt --out out.ply --model scna", &["scna", "scan, abc"]);
    workshop.refuses("detect box.txt --out out.ply --threshold 50", &["from 0 to 1"]);
    workshop.refuses("detect box.txt --out out.ply --scale 0", &["positive"]);
    workshop.refuses("detect box.txt --out box.txt", &["replace the input"]);
    workshop.refuses("detect box.txt --out out.doc", &["out.doc", ".ply"]);
    assert!(!workshop.path("out.ply").exists());
}
