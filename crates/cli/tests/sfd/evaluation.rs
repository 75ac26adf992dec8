//! `sfd eval`, on each kind of data.

use crate::workshop::{Workshop, cube, edge_label, text};

#[test]
fn the_authors_layout_trains_and_evaluates_as_it_is() {
    let workshop = Workshop::new();
    for id in 0..7 {
        workshop.write(&format!("raw/{id}.txt"), text(&cube(400 + id), edge_label));
    }
    for (split, ids) in [("train", r#"["0","1","2","3"]"#), ("val", r#"["4"]"#), ("test", r#"["5","6"]"#)] {
        workshop.write(&format!("abc/noise_small/train_test_split/shuffled_{split}_file_list.json"), ids);
    }
    workshop.run("lgd raw --out abc/noise_small --variant authors");
    workshop.run("train net.toml --data abc --out run --set noise=small");
    let table = workshop.run("eval abc --model run");
    assert_eq!((&table[0]["name"], &table[0]["clouds"]), (&"0.125%".into(), &2.into()));
    assert_eq!(table[0]["counts"].as_object().unwrap().values().filter_map(|count| count.as_u64()).sum::<u64>(), 811);
    workshop.refuses(
        "train net.toml --data abc --out other --set noise=small --set model.descriptor=invariant",
        &["the authors variant"],
    );
}

#[test]
fn labelled_files_are_counted_as_detect_labels_them() {
    let workshop = Workshop::new();
    workshop.write("labelled.txt", text(&cube(1500), edge_label));
    let counts = &workshop.run("eval labelled.txt")[0]["counts"];
    let sharp = counts["true_positives"].as_u64().unwrap() + counts["false_positives"].as_u64().unwrap();
    assert_eq!(workshop.run("detect box.txt --out out.ply")["sharp"], sharp);
    assert_eq!(workshop.run("eval labelled.txt --threshold 1")[0]["macro_fpr"], 50.0);
    workshop.refuses("eval box.txt", &["box.txt", "no labels"]);
    workshop.refuses("eval labelled.txt --split test", &["no cloud"]);
}

#[test]
fn s3dis_is_reported_by_room_and_pooled() {
    let workshop = Workshop::new();
    for (room, count) in [("office_1", 3000), ("hallway_2", 2400)] {
        let points = cube(count);
        for (face, class) in ["wall_1", "door_1", "floor_1", "window_1", "board_1", "ceiling_1"].iter().enumerate() {
            let face: Vec<_> = points.iter().skip(face).step_by(6).copied().collect();
            workshop.write(&format!("s3dis/Area_5/{room}/Annotations/{class}.txt"), text(&face, |_| " 9 9 9".into()));
        }
    }
    let table = workshop.run("eval s3dis --out labelled");
    let names: Vec<_> = table.as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap()).collect();
    assert!(names.len() == 3 && names[0].ends_with("hallway_2") && names[2] == "pooled", "{names:?}");
    let hits = |row: usize| table[row]["counts"]["true_positives"].as_u64().unwrap();
    assert!(hits(0) + hits(1) == hits(2) && table[2]["precision"].as_f64().unwrap() > 80.0);
    assert!(workshop.run("eval s3dis --neighbours 4")[2]["recall"].as_f64() > table[2]["recall"].as_f64());
    let room = workshop.cloud(&format!("labelled/{}.ply", names[0]));
    assert!(room.len() == 2400 && room.field("label").is_some() && room.field("sharp_score").is_some());
    workshop.refuses("eval s3dis --area 2", &["s3dis"]);
}

#[test]
fn every_table_names_its_model_which_by_default_fits_the_labels() {
    let workshop = Workshop::with_data();
    let table = workshop.run("eval data --noise none --per-cloud");
    let (pooled, each) = table.as_array().unwrap().split_last().unwrap();
    let hits = |row: &serde_json::Value| row["counts"]["true_positives"].as_u64().unwrap();
    assert!(
        pooled["model"] == "abc"
            && pooled["clouds"] == each.len()
            && hits(pooled) == each.iter().map(hits).sum::<u64>()
    );
    let output = workshop.command("eval data --noise none --model scan").output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().ends_with(" scan\n"));
    assert!(String::from_utf8(output.stderr).unwrap().contains("warning: the model marks a band"));
}

#[test]
fn stored_predictions_score_as_their_model_does() {
    let workshop = Workshop::new();
    workshop.run("prepare synthetic --out data --count 40 --points 5000 --sampling surface --noise none");
    let run = workshop.run("eval data --out labelled");
    for (line, model) in [("eval labelled --stored", "stored"), ("eval data --predictions labelled", "labelled")] {
        let stored = &workshop.run(line)[0];
        assert_eq!(
            (&stored["counts"], &stored["average_precision"]),
            (&run[0]["counts"], &run[0]["average_precision"])
        );
        assert_eq!(stored["model"], model);
    }
    assert_eq!(workshop.run("eval labelled --stored --threshold 1")[0]["recall"], 0.0);
    workshop.write("typed.csv", "X,Y,Z,Label,Sharp\n0,0,0,1,1\n1,0,0,1,0\n0,1,0,0,0\n");
    assert_eq!(workshop.run("eval typed.csv --stored")[0]["recall"], 50.0);
    workshop.refuses("eval data --stored", &["no field `sharp`"]);
    workshop.refuses("eval labelled --stored --noise 1.2", &["same order"]);

    let traced = workshop.run("eval data --curves");
    workshop.write("traced/.keep", "");
    for id in traced[0]["parts"].as_array().unwrap().iter().map(|part| part["id"].as_str().unwrap()) {
        workshop.run(&format!("curves labelled/{id}_none.ply --out traced/{id}.json --drop sharp"));
    }
    assert_eq!(workshop.run("eval data --curves --predictions traced")[0]["curves"], traced[0]["curves"]);
    assert!(workshop.run("eval data --curves --predictions labelled")[0]["curves"]["f_score"].as_f64() > Some(50.0));
    workshop.refuses("eval data --predictions traced", &["traced", "no cloud named"]);
}

#[test]
fn labelled_files_get_the_noise_that_is_asked_for() {
    let workshop = Workshop::new();
    workshop.write("labelled.txt", text(&cube(3000), edge_label));
    let table = workshop.run("eval labelled.txt --noise none,1.2 --out seen");
    assert_eq!((&table[0]["name"], &table[1]["name"]), (&"as given".into(), &"1.2%".into()));
    let [clean, noisy] = ["labelled", "labelled_1.2"].map(|name| workshop.cloud(&format!("seen/{name}.ply")).points);
    let squares = clean.iter().zip(noisy).map(|(clean, noisy)| (clean[0] - noisy[0]).powi(2));
    assert!(((squares.sum::<f64>() / 3000.0).sqrt() / 3f64.sqrt() / 0.012 - 1.0).abs() < 0.05);
}

#[test]
#[ignore = "needs SFD_TEST_DATA"]
fn real_scans_keep_their_figures() {
    let workshop = Workshop::new();
    let scans = std::path::Path::new(&std::env::var("SFD_TEST_DATA").unwrap()).join("real");
    let output = workshop.command("eval --json").arg(scans).output().unwrap();
    let rows: Vec<serde_json::Value> = serde_json::from_slice(&output.stdout).unwrap();
    let figure =
        |name: &str, column: &str| rows.iter().find(|row| row["name"] == name).unwrap()[column].as_f64().unwrap();
    for (name, found, traced) in [("all depth", 97.0, 92.0), ("room-office", 88.0, 70.0), ("all outdoor", 98.0, 93.0)] {
        assert!(figure(name, "found") >= found && figure(name, "traced") >= traced, "{name}: {rows:?}");
        assert!(figure(name, "phantom") <= 1.0 && figure(name, "flat_rim") <= 0.1, "{name}: {rows:?}");
    }
    let rooms = [("fused", 97.0, 96.0), ("laser1", 99.0, 96.0), ("laser2", 99.0, 74.0), ("office", 93.0, 94.0)];
    for (room, found, traced) in rooms {
        let name = &format!("room-{room}");
        assert!(figure(name, "found") >= found && figure(name, "traced") >= traced, "{name}: {rows:?}");
    }
    assert!(figure("all room", "phantom") <= 1.6 && figure("all room", "flat_rim") <= 0.8, "{rows:?}");
    for (name, most) in [("outdoor-amsterdam", 0.7), ("outdoor-autzen", 0.1), ("room-office", 1.2)] {
        assert!(figure(name, "foliage_sharp") <= most, "{name}: {rows:?}");
    }
    assert!(rows.iter().all(|row| row["flat_sharp"].as_f64().unwrap() <= 0.1), "{rows:?}");
}
