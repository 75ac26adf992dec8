//! `sfd experiment` and `sfd export`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::workshop::Workshop;

const TINY: &str = "--data data --set model.chunk=32 --set batch=8 --set epochs=1 --noise none";

/// With few and small clouds, since the networks have their full size.
fn workshop() -> Workshop {
    let workshop = Workshop::new();
    workshop.run("prepare synthetic --out data --count 12 --points 100");
    workshop
}

fn rows(report: &Value) -> &[Value] {
    report["rows"].as_array().unwrap()
}

#[test]
fn every_row_of_every_table_runs() {
    let workshop = workshop();
    for (table, count) in [("noise", 4), ("ablation", 11), ("plugin", 6)] {
        let report = workshop.run(&format!("experiment {table} {TINY}"));
        let loss = |row: &Value| row["models"][0]["history"][0]["loss"].as_f64().unwrap().to_bits();
        assert_eq!(
            BTreeSet::from_iter(rows(&report).iter().map(loss)).len(),
            count,
            "each row of {table} is another training"
        );
        assert!(rows(&report).iter().all(|row| row["macro_f1"]["mean"].as_f64().unwrap() > 0.0));

        let page = String::from_utf8(workshop.read(&format!("runs/experiment-{table}/report.md"))).unwrap();
        for words in ["(61.33 / 36.93)", "1 of 200 epochs", "model.chunk = 32", "is not the paper's experiment"] {
            assert!(page.contains(words), "{page}");
        }
        for plot in ["loss", "validation", "precision-recall", "noise"] {
            let svg = String::from_utf8(workshop.read(&format!("runs/experiment-{table}/{plot}.svg"))).unwrap();
            assert!(
                page.contains(&format!("({plot}.svg)")) && svg.contains(rows(&report)[1]["label"].as_str().unwrap())
            );
        }
    }
}

#[test]
fn an_experiment_goes_on_where_it_was() {
    let workshop = workshop();
    let run = |folder: &str, more: &str| {
        workshop.run(&format!("experiment plugin {TINY} --rows repsurf --out {folder} {more}"))
    };
    let first = run("stopped", "--seeds 1");
    assert_eq!(rows(&first).iter().filter(|row| row["macro_f1"].is_null()).count(), 5);
    let changed = || workshop.path("stopped/repsurf/seed-0/latest.safetensors").metadata().unwrap().modified().unwrap();
    let before = changed();
    run("stopped", "--seeds 2");
    assert_eq!(changed(), before);

    let whole = run("whole", "--seeds 2 --set epochs=2");
    assert_eq!(run("stopped", "--seeds 2 --set epochs=2"), whole);
    let (row, figure) = (&rows(&whole)[2], |model: &Value| model["tests"][0][1]["macro_f1"].as_f64().unwrap());
    let eval = workshop.run("eval data --noise none --model whole/repsurf/seed-1");
    assert_eq!(figure(&row["models"][1]), eval[0]["macro_f1"].as_f64().unwrap());
    assert_eq!(row["macro_f1"]["mean"], (figure(&row["models"][0]) + figure(&row["models"][1])) / 2.0);

    workshop.refuses("experiment plugin --data data --rows repsurf --out whole --set batch=8", &["other settings"]);
    workshop.refuses(&format!("experiment noise {TINY} --out whole"), &["whole", "another --out"]);
    workshop.refuses(&format!("experiment noise {TINY} --rows none,loud"), &["\"loud\"", "none, small"]);
    assert!(!workshop.path("runs").exists());
}

#[test]
fn a_given_checkpoint_is_tested_and_nothing_trained() {
    let workshop = workshop();
    let report = workshop.run("experiment noise --data data --checkpoint medium=abc");
    let eval = workshop.run("eval data --noise 0.6 --model abc");
    assert_eq!(rows(&report)[2]["sharp_f1"]["mean"], eval[0]["f1"]);
    assert_eq!(rows(&report)[2]["departures"][0], "the given abc");
    assert_eq!(rows(&report).iter().filter(|row| row["macro_f1"].is_null()).count(), 3);
}

#[test]
fn an_export_is_a_model_and_never_replaces_one() {
    let workshop = Workshop::with_data();
    // The built-in weights are of half precision already, and would lose nothing.
    workshop.run("train finetune --data data --out run --set epochs=1 --set patches={steps=3,validation_clouds=1} --set test=false");
    let sizes = ["full.safetensors", "half.safetensors --half"]
        .map(|out| workshop.run(&format!("export run/latest.safetensors --out {out}"))["bytes"].as_f64().unwrap());
    assert!(sizes[1] < 0.6 * sizes[0]);
    let scores = |model: &str| {
        workshop.run(&format!("detect box.txt --out out.ply --model {model}"));
        workshop.cloud("out.ply").field("sharp_score").unwrap().to_f64()
    };
    let [run, full, half] = ["run/latest.safetensors", "full.safetensors", "half.safetensors"].map(scores);
    assert!(run == full && full != half && full.iter().zip(half).all(|(full, half)| (full - half).abs() < 0.01));
    workshop.refuses("export full.safetensors --out ./full.safetensors --half", &["replace the input"]);
    workshop.refuses("export scan --out scan.pt", &[".safetensors or .onnx"]);
}
