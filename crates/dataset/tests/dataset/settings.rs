//! Settings as people write them.

use sfd_dataset::{Noise, Recipe, Sampling, Split, prepare};

use crate::common::{CUBE, QUIET, assert_refused, put, recipe};

#[test]
fn noise_is_a_name_or_a_percentage() {
    for text in ["medium", "0.6", "0.6%", " 0.60 % "] {
        assert_eq!(text.parse::<Noise>().unwrap(), Noise::PAPER[2]);
    }
    for text in ["", "loud", "-1", "nan", "inf"] {
        assert_refused(text.parse::<Noise>(), "not a noise level");
    }
    assert_eq!(Noise::PAPER.map(|noise| noise.to_string()), ["none", "0.125%", "0.6%", "1.2%"]);
    assert_eq!(serde_json::from_str::<[Noise; 4]>(r#"[0, "small", 0.6, "1.2%"]"#).unwrap(), Noise::PAPER);
    assert_eq!(Noise::PAPER[3].fraction(), 0.012);
}

#[test]
fn unknown_names_list_the_known_ones() {
    assert_eq!("val".parse::<Split>().unwrap(), Split::Val);
    assert_eq!("scan".parse::<Sampling>().unwrap(), Sampling::Scan);
    assert_refused("dev".parse::<Split>(), "train, val or test");
    assert_refused("faces".parse::<Sampling>(), "vertices, surface, scan, stereo, fused, depth, smoothed");
}

#[test]
fn a_senseless_recipe_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("set");
    let usual = recipe(Sampling::Surface, 500);
    assert_refused(prepare::synthetic(0, &usual, &out, QUIET), "count must be");
    for (recipe, cause) in [
        (Recipe { points: None, ..usual.clone() }, "needs a number of points"),
        (Recipe { points: Some(3), ..usual.clone() }, "100 to"),
        (Recipe { noise: Vec::new(), ..usual }, "at least one noise level"),
    ] {
        assert_refused(prepare::synthetic(1, &recipe, &out, QUIET), cause);
    }
    put(folder.path().join("cube.obj"), CUBE);
    assert_refused(prepare::meshes(folder.path(), None, &recipe(Sampling::Depth, 500), &out, QUIET), "its own scenes");
    assert!(!out.exists());
}
