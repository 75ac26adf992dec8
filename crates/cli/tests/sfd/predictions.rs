//! `sfd eval` on another method's scores, and on parts that a model has seen.

use crate::workshop::{Workshop, cube, edge_label, text};

/// With a labelled cube in `truth`, and whether each of its points is sharp.
fn labelled(ids: &[&str]) -> (Workshop, Vec<bool>) {
    let (workshop, points) = (Workshop::new(), cube(600));
    ids.iter().for_each(|id| workshop.write(&format!("truth/{id}.txt"), text(&points, edge_label)));
    (workshop, points.iter().map(|point| edge_label(point) == " 1").collect())
}

fn npy(shape: &str, values: impl Iterator<Item = f32>) -> Vec<u8> {
    let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({shape})}}\n");
    let data = Vec::from_iter(values.flat_map(f32::to_le_bytes));
    [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), &data].concat()
}

#[test]
fn scores_that_are_no_probabilities_need_a_threshold() {
    let (workshop, _) = labelled(&["a"]);
    for (plain, sharp, threshold) in [(-6.0, -1.0, -3.0), (-2.0, 0.4, 0.0), (20.0, 90.0, 50.0)] {
        let score = |point: &_| format!(" {}", if edge_label(point) == " 1" { sharp } else { plain });
        workshop.write("mine/a.txt", format!("x y z sharp_score\n{}", text(&cube(600), score)));
        workshop.refuses("eval truth --predictions mine", &["a.txt", "--threshold"]);
        workshop.refuses("curves mine/a.txt --stored --out out.json", &["a.txt", "--threshold"]);
        assert_eq!(workshop.run(&format!("eval truth --predictions mine --threshold {threshold}"))[0]["f1"], 100.0);
    }
}

#[test]
fn bare_scores_are_read() {
    let (workshop, sharp) = labelled(&["a"]);
    let scores = || sharp.iter().map(|&sharp| if sharp { 0.75 } else { 0.25 });
    let column = String::from_iter(scores().map(|score| format!("{score}\r\n")));
    let files = [
        ("npy", npy("600,", scores())),
        ("npy", npy("600, 1", scores())),
        ("npy", npy("600, 2", scores().flat_map(|score| [1.0 - score, score]))),
        ("txt", column.clone().into()),
        ("csv", format!("\u{feff}score\r\n{column}").into()),
    ];
    for (number, (extension, contents)) in files.into_iter().enumerate() {
        workshop.write(&format!("{number}/a.{extension}"), contents);
        assert_eq!(workshop.run(&format!("eval truth --predictions {number}"))[0]["f1"], 100.0, "{number}");
    }
    workshop.write("short/a.npy", npy("599,", scores().skip(1)));
    workshop.refuses("eval truth --predictions short", &["a.npy", "599 scores for 600"]);
}

#[test]
fn parts_that_a_built_in_model_was_trained_on_are_counted() {
    let (workshop, _) = labelled(&["00000010", "00000013_0123abcd_trimesh_000", "00000011", "000010", "000000101"]);
    for model in ["scan", "abc"] {
        assert!(workshop.warnings(&format!("eval truth --model {model}")).contains("trained on 2 of these 5"));
    }
    assert!(!workshop.warnings("eval truth/00000011.txt").contains("trained on"));
}
