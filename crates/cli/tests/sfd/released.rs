//! What version 0.1.0 stored still opens whole. `scripts/make_fixtures.py` made it with that release.

use std::io::Cursor;

use serde_json::Value;

use crate::workshop::Workshop;

/// The release's files, and the results that it gave.
fn unpacked() -> (Workshop, Value) {
    let workshop = Workshop::new();
    let mut archive = zip::ZipArchive::new(Cursor::new(include_bytes!("../fixtures/0.1.0.zip"))).unwrap();
    archive.extract(workshop.path("")).unwrap();
    let expected = serde_json::from_slice(&workshop.read("expected.json")).unwrap();
    (workshop, expected)
}

#[test]
fn checkpoints_score_as_they_did() {
    let (workshop, expected) = unpacked();
    let models =
        [("net", "runs/net"), ("plugin", "runs/plugin"), ("local", "runs/local"), ("half", "half.safetensors")];
    for (name, model) in models {
        workshop.run(&format!("detect box.csv --out scored.ply --model {model}"));
        let found = workshop.cloud("scored.ply").field("sharp_score").unwrap().to_f64();
        let expected: Vec<f64> = serde_json::from_value(expected[name]["scores"].clone()).unwrap();
        let error = found.iter().zip(&expected).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        assert!(found.len() == expected.len() && error < 2e-5, "{name}: off by {error}");
    }
}

#[test]
fn a_prepared_set_gives_the_table_that_it_did() {
    let (workshop, expected) = unpacked();
    let found = workshop.run(&format!("eval data --model runs/net --threshold {}", expected["threshold"]));
    for (level, row) in expected["eval"].as_array().unwrap().iter().enumerate() {
        row.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&found[level][key], value, "{key}"));
    }
    // Only the set's true curves are at stake here, and not how well they are found.
    workshop.run("eval data --curves --noise none");
}

#[test]
fn runs_resume() {
    let (workshop, expected) = unpacked();
    for name in ["net", "plugin", "local"] {
        let resumed = workshop.run(&format!("train {name}.toml --data data --resume --set epochs=3 --device cpu"));
        let history = resumed["history"].as_array().unwrap();
        assert_eq!((history.len(), &history[..2]), (3, &expected[name]["history"].as_array().unwrap()[..]), "{name}");
        // Without dropout, this loss depends only on the stored weights, optimiser and settings.
        if name == "net" {
            let [found, expected] = [&resumed, &expected["resumed"]].map(|run| run["history"][2]["loss"].as_f64());
            assert!((found.unwrap() - expected.unwrap()).abs() < 1e-4, "{found:?}, and not {expected:?}");
        }
    }
}

#[test]
fn an_experiment_is_not_trained_again() {
    let (workshop, expected) = unpacked();
    let trained = || workshop.read("runs/experiment-table/tiny/seed-0/latest.safetensors");
    let (before, report) = (trained(), workshop.run("experiment table.toml --data data"));
    let (row, expected) = (&report["rows"][0], &expected["experiment"]["rows"][0]);
    assert_eq!(row["models"][0]["history"], expected["models"][0]["history"]);
    assert_eq!((&row["macro_f1"], &row["sharp_f1"]), (&expected["macro_f1"], &expected["sharp_f1"]));
    assert!(trained() == before);
}
