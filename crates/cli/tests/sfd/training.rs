//! `sfd train`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::workshop::{Workshop, cube, edge_label, text};

#[test]
fn a_run_learns_and_ends_with_the_table_that_eval_gives() {
    let workshop = Workshop::with_data();
    for preset in ["net", "local"] {
        let outcome =
            workshop.run(&format!("train {preset}.toml --data data --set epochs=12 --set optimizer.rate=0.01"));
        let loss = |epochs: std::ops::Range<usize>| {
            epochs.map(|epoch| outcome["history"][epoch]["loss"].as_f64().unwrap()).sum::<f64>()
        };
        assert!(loss(8..12) < loss(0..4), "{preset}");
        let table = workshop.run(&format!("eval data --model runs/{preset}"));
        assert_eq!(table, outcome["test"][0][1]);
        let names: Vec<_> = table.as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap()).collect();
        assert_eq!(names, ["none", "0.125%", "0.6%", "1.2%"]);
        assert_eq!(workshop.run(&format!("detect box.txt --out out.ply --model runs/{preset}"))["points"], 1500);
    }
}

#[test]
fn a_killed_run_resumes_to_the_same_bytes() {
    let workshop = Workshop::with_data();
    for preset in ["net", "local"] {
        let train = format!("train {preset}.toml --data data --set epochs=30 --set test=false --device cpu --out");
        workshop.run(&format!("{train} whole-{preset}"));
        for (resume, threads) in [("", 1), (" --resume", 3)] {
            let mut command = workshop.command(&format!("{train} killed-{preset} --threads {threads}{resume}"));
            let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
            let lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
            assert!(lines.filter(|line| line.starts_with("epoch")).nth(1).is_some());
            child.kill().unwrap();
            assert!(!child.wait().unwrap().success(), "the run ended before it was killed");
        }
        workshop.run(&format!("train {preset}.toml --set epochs=30 --device cpu --out killed-{preset} --resume"));
        for file in ["latest.safetensors", "best.safetensors", "history.json"] {
            let [whole, killed] = ["whole", "killed"].map(|run| workshop.read(&format!("{run}-{preset}/{file}")));
            assert!(whole == killed, "{preset}: {file} differs");
        }
    }
}

#[test]
fn a_run_resumes_on_the_parts_of_an_earlier_generator() {
    let workshop = Workshop::new();
    let generate = r#"--set data.generate=[{count=10,sampling="vertices",points=600}]"#;
    workshop.run(&format!("train net.toml {generate} --set epochs=1 --set test=false --out run"));
    let manifest = String::from_utf8(workshop.read("run/data-1/sfd-dataset.json")).unwrap();
    assert!(manifest.contains("of generator "));
    workshop.write("run/data-1/sfd-dataset.json", manifest.replace("of generator ", "of generator 0."));
    let resumed = workshop.run("train net.toml --set epochs=2 --out run --resume");
    assert_eq!(resumed["history"].as_array().unwrap().len(), 2);
}

#[test]
fn among_equal_epochs_the_latest_is_the_best() {
    let workshop = Workshop::with_data();
    let never_sharp = "--set loss={tversky=0,dice=0,cross_entropy=1} --set optimizer.rate=0.03 --set epochs=8";
    let history = &workshop.run(&format!("train net.toml --data data {never_sharp}"))["history"];
    assert_eq!(history[6]["validation"], history[7]["validation"]);
    assert_eq!(history[7]["best"], true);
}

#[test]
fn nothing_is_overwritten_by_accident() {
    let workshop = Workshop::with_data();
    workshop.run("train net.toml --data data --out run");
    let before = workshop.read("run/latest.safetensors");
    workshop.refuses("train net.toml --data data --out run", &["run", "--resume"]);
    workshop.refuses("train net.toml --data data --out run --resume --set noise=0.6", &["`noise`"]);
    workshop.refuses("train net.toml --data data --out data --resume", &["data", "not empty"]);
    assert!(workshop.read("run/latest.safetensors") == before);
}

#[test]
fn divergence_stops_the_run_and_keeps_the_last_good_checkpoint() {
    let workshop = Workshop::with_data();
    workshop.run("train net.toml --data data --out run");
    let before = workshop.read("run/latest.safetensors");
    let config = String::from_utf8(workshop.read("run/config.toml")).unwrap();
    workshop.write("run/config.toml", config.replace("rate = 0.001", "rate = 1e30"));
    workshop
        .refuses("train net.toml --out run --resume --set epochs=6", &["epoch 4", "not finite", "still holds epoch 3"]);
    assert!(workshop.read("run/latest.safetensors") == before);
}

#[test]
fn a_mistaken_request_leaves_no_run_behind() {
    let workshop = Workshop::with_data();
    workshop.write("typo.toml", "[optimizer]\nlr = 1");
    workshop.write("broken.toml", "seed = 1\nepochs = ");
    workshop.refuses("train typo.toml --data data --out run", &["typo.toml", "`lr`"]);
    workshop.refuses("train broken.toml --data data --out run", &["broken.toml", "line 2"]);
    workshop.refuses("train papre --out run", &["papre", "paper, plugin, quick"]);
    workshop.refuses("train paper --out run", &["--data"]);
    workshop.refuses("train net.toml --data nowhere --out run", &["nowhere"]);
    workshop.refuses("train net.toml --data data --out run --set batch=99", &["do not fill a batch"]);
    workshop.refuses("train net.toml --data data --out run --set noise=0.3", &["no noise level 0.3%"]);
    workshop.refuses("train net.toml --data data --out run --set init=scan", &["scan", "other `model` settings"]);
    workshop.run("train net.toml --data data --out run");
}

#[test]
fn a_built_in_model_is_fine_tuned_on_labelled_files() {
    let workshop = Workshop::new();
    for count in [1500, 1600, 1700] {
        workshop.write(&format!("mine/{count}.xyz"), text(&cube(count), edge_label));
    }
    for model in ["scan", "abc"] {
        workshop.run(&format!(
            "train finetune --data mine --out {model}-run --set init={model} --set epochs=1 --set patches.steps=25"
        ));
        let [before, after] = [model, &format!("{model}-run")]
            .map(|model| workshop.run(&format!("eval mine --split val --model {model}"))[0]["f1"].as_f64().unwrap());
        assert!(after > before, "{model}: from {before} to {after}");
    }
}

#[test]
fn calibrating_changes_the_thresholds_and_no_weight() {
    let workshop = Workshop::with_data();
    workshop.run("train calibrate --data data --out run --set test=false");
    let [before, after] =
        ["scan", "run"].map(|model| workshop.run(&format!("detect box.txt --out {model}.ply --model {model}")));
    assert_ne!(before["threshold"], after["threshold"]);
    assert!(workshop.weights("run") == workshop.weights("scan"));
}

#[test]
fn a_tiny_first_run_beats_calling_nothing_sharp() {
    let workshop = Workshop::new();
    let generate = r#"--set data.generate=[{count=60,sampling="surface",points=3000}]"#;
    let row = &workshop.run(&format!("train quick {generate} --set epochs=15"))["test"][0][1][0];
    let [found, never] = [row, &row["never_sharp"]].map(|figures| figures["macro_f1"].as_f64().unwrap());
    assert!(found > never + 10.0, "{found}, and {never} for never sharp");
    assert!(workshop.read("runs/quick/test.png").starts_with(b"\x89PNG"));
}

#[test]
fn a_plug_in_gets_a_threshold_that_its_scores_reach() {
    let workshop = Workshop::new();
    let generate = r#"--set data.generate=[{count=30,sampling="vertices",points=1000}]"#;
    let small = "--set model.backbone=repsurf-u --set model.chunk=100 --set batch=4 --set optimizer.rate=0.01";
    let row = &workshop.run(&format!("train plugin {generate} {small} --set epochs=10"))["test"][0][1][0];
    let threshold = workshop.run("detect box.txt --out out.ply --model runs/plugin")["threshold"].as_f64().unwrap();
    assert!(threshold < 0.5 && row["f1"].as_f64().unwrap() > 5.0, "{threshold}: {row}");
}
