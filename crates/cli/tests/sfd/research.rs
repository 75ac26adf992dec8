//! What a researcher builds on: fields of their own, augmentation, intervals and verdicts.

use serde_json::{Value, json};
use sfd_cloud::Point;

use crate::workshop::{Workshop, cube, edge_label, text};

/// Lists for `folder`, of so many training, validation and test clouds, numbered from 0.
fn split(workshop: &Workshop, folder: &str, counts: [usize; 3]) {
    let mut ids = (0..).map(|id: usize| id.to_string());
    for (name, count) in ["train", "val", "test"].into_iter().zip(counts) {
        let list = json!(Vec::from_iter(ids.by_ref().take(count))).to_string();
        workshop.write(&format!("{folder}/train_test_split/shuffled_{name}_file_list.json"), list);
    }
}

/// Clouds in `own` whose labels no shape tells. The last of their five fields gives them away.
fn with_own_fields() -> Workshop {
    let workshop = Workshop::new();
    let rest = |[x, y, z]: &Point| {
        let [label, a, b, c, d] = [1e4, 2e4, 3e4, 5e4, 7e4].map(|scale| ((x + y + z) * scale).fract());
        format!(" {a} {b} {c} {d} {0} {0}", u8::from(label < 0.2))
    };
    for id in 0..22 {
        let rows = text(&cube(22 * 230)[230 * id..][..230], rest);
        workshop.write(&format!("own/{id}.txt"), format!("x y z a b c d hint label\n0 0 0 0 0 0 0 nan 0\n{rows}"));
    }
    split(&workshop, "own", [8, 2, 12]);
    workshop
}

const FIELDS: &str = r#"--set model.fields=["a","b","c","d","hint"]"#;
/// Each point is a centroid, and nearly alone in its group.
const QUICK: &str = r#"
epochs = 2
batch = 4
chunks = { per_cloud = 12, statistics = 2, choose_threshold = true }
optimizer = { rate = 0.01, restart_epochs = 0 }
[model]
chunk = 50
heads = [2, 2]
decoder = [[16]]
levels = [{ centroids = 64, branches = [{ radius = 0.05, size = 4, widths = [16] }] }]
"#;

#[test]
fn a_field_that_gives_the_label_away_is_learned_and_used_everywhere() {
    let workshop = with_own_fields();
    workshop.write("quick.toml", QUICK);
    let tested = &workshop.run(&format!("train quick.toml --data own --out run {FIELDS}"))["test"][0][1][0];
    assert!(tested["f1"].as_f64().unwrap() >= 90.0, "{tested}");

    workshop.run("export run --out model.safetensors");
    workshop.run("detect own/21.txt --model model.safetensors --out found.ply");
    let found = workshop.cloud("found.ply");
    let [sharp, label, score] = ["sharp", "label", "sharp_score"].map(|name| found.field(name).unwrap().to_f64());
    assert!(sharp.iter().zip(&label).filter(|(sharp, label)| sharp != label).count() < 12 && score[0] == 0.0);
    workshop.run("curves own/21.txt --model run --out curves.json");

    workshop.refuses("detect box.txt --model run --out box.ply", &["box.txt", "the field \"a\""]);
    workshop.refuses("eval own --model run --noise 0.6", &["noise cannot be added"]);
    let train = "train quick.toml --data own --out other --set";
    workshop.refuses(&format!(r#"{train} model.fields=["e"]"#), &[".txt", "the field \"e\""]);
    workshop.refuses(&format!(r#"{train} model.fields=["a","a"]"#), &["each once"]);
    workshop.refuses(&format!("{train} model.inputs=mean-lgd {FIELDS}"), &["mean-lgd"]);
    workshop.refuses(&format!(r#"{train} model.fields=["b","a","c","d","hint"] --set init=run"#), &["other `model`"]);
}

#[test]
fn a_plug_in_learns_from_a_field_too() {
    let workshop = with_own_fields();
    let settings = "--set epochs=1 --set batch=4 --set model.chunk=16 --set optimizer={restart_epochs=0,rate=0.003}";
    let chunks = r#"--set chunks={per_cloud=30,statistics=8,validation=8} --set model.fields=["hint"]"#;
    let tested = &workshop.run(&format!("train plugin --data own {settings} {chunks}"))["test"][0][1][0];
    // Without the field, calling all sharp is best, and scores 33.
    assert!(tested["f1"].as_f64().unwrap() >= 60.0, "{tested}");
}

#[test]
fn claims_are_judged_by_paired_differences() {
    let workshop = with_own_fields();
    workshop.write("quick.toml", QUICK);
    let row = |name, set| format!("[[row]]\nname = '{name}'\nlabel = '{name}'\nbase = 'quick.toml'\nset = [{set}]\n");
    let claim = |(better, than)| format!("[[claim]]\ntext = 'a | b'\nbetter = '{better}'\nthan = '{than}'\n");
    let (told, blind) = (r#"'model.fields=["hint"]'"#, "'model.inputs=xyz'");
    let rows = [row("told", told), row("blind", blind), row("twin", blind), row("later", blind)].concat();
    let claims = [("told", "blind"), ("blind", "told"), ("twin", "blind"), ("told", "later")].map(claim).concat();
    workshop.write("table.toml", format!("title = 'Hints'\n{rows}{claims}"));
    let verdicts = |report: &Value| json!([0, 1, 2, 3].map(|claim| &report["claims"][claim]["verdict"]));

    workshop.run("experiment table.toml --data own --out runs --rows told,blind,twin");
    // A shorter training is no fair match.
    let report = workshop.run("experiment table.toml --data own --out runs --rows later --set epochs=1");
    assert_eq!(verdicts(&report), json!(["borne-out", "contradicted", "undecided", "not-run"]));
    let page = String::from_utf8(workshop.read("runs/report.md")).unwrap();
    assert!(
        page.contains(r"| a \| b | twin − blind |  | +0.00 [+0.00, +0.00] | +0.00 [+0.00, +0.00] | cannot decide |"),
        "{page}"
    );

    let rows = workshop.run("eval own --model runs/told/seed-0 --against runs/blind/seed-0");
    let (difference, f1) = (&rows[0]["difference"], |row: usize| rows[row]["f1"].as_f64().unwrap());
    assert_eq!(difference["macro_f1"], report["claims"][0]["difference"]["macro_f1"]);
    assert_eq!((&difference["against"], &difference["f1"]["value"]), (&rows[1]["model"], &json!(f1(0) - f1(1))));
    assert_eq!(rows[1]["f1_interval"], report["rows"][1]["sharp_f1_interval"]);
    assert!(rows[1]["f1_interval"][0].as_f64() < Some(f1(1)) && Some(f1(1)) < rows[1]["f1_interval"][1].as_f64());
    assert!(workshop.run("eval own --model runs/told/seed-0 --split val")[0]["f1_interval"].is_null());

    // A score from before each part's counts were kept is measured again.
    let mut score: Value = serde_json::from_slice(&workshop.read("runs/told/seed-0/score.json")).unwrap();
    score.as_object_mut().unwrap().remove("parts");
    workshop.write("runs/told/seed-0/score.json", score.to_string());
    assert_eq!(workshop.run("experiment table.toml --data own --out runs --rows told"), report);

    workshop.write("table.toml", format!("title = 'Hints'\n{}{}", row("told", told), claim(("told", "lost"))));
    workshop.refuses("experiment table.toml --data own", &["no row \"lost\""]);
}

#[test]
fn the_s3dis_table_scores_trained_rows_on_rooms() {
    let workshop = Workshop::new();
    workshop.run("prepare synthetic --out data --count 12 --points 100 --noise none");
    for room in 0..10 {
        let points = cube(120 + 6 * room);
        for (face, class) in ["wall_1", "door_1", "floor_1", "window_1", "board_1", "ceiling_1"].iter().enumerate() {
            let face: Vec<_> = points.iter().skip(face).step_by(6).copied().collect();
            let file = format!("s3dis/Area_5/office_{room}/Annotations/{class}.txt");
            workshop.write(&file, text(&face, |_| " 9 9 9".into()));
        }
    }
    let line = "experiment s3dis --data data --out runs --set model.chunk=32 --set batch=8 --set epochs=1";
    workshop.refuses(line, &["--rooms"]);
    workshop.refuses("experiment noise --data data --rooms s3dis", &["drop --rooms"]);
    let report = workshop.run(&format!("{line} --rooms s3dis"));
    for (row, name) in ["pointnet", "sfd-net"].into_iter().enumerate() {
        let (row, pooled) =
            (&report["rows"][row], &workshop.run(&format!("eval s3dis --model runs/{name}/seed-0"))[10]);
        assert_eq!(row["models"][0]["tests"][0][1]["counts"], pooled["counts"]);
        assert!(row["macro_f1_interval"].is_array() && row["macro_f1_interval"] == pooled["macro_f1_interval"]);
        assert!(row["departures"].as_array().unwrap().contains(&"10 rooms, not 68".into()));
    }
    assert!(report["claims"][0]["difference"].is_object());
    assert!(String::from_utf8(workshop.read("runs/report.md")).unwrap().contains("(53.20 / 41.63)"));
}

fn with_cubes() -> Workshop {
    let workshop = Workshop::new();
    (0..10).for_each(|id| workshop.write(&format!("cubes/{id}.txt"), text(&cube(400 + id), edge_label)));
    workshop
}

#[test]
fn cross_entropy_alone_gets_its_threshold_from_validation() {
    let workshop = with_cubes();
    let threshold = |name: &str, settings: &str| {
        workshop.run(&format!("train net.toml --data cubes --out {name} --set chunks.per_cloud=8 --set {settings}"));
        workshop.run(&format!("detect box.txt --model {name} --out {name}.ply"))["threshold"].as_f64().unwrap()
    };
    assert_eq!(threshold("paper", "seed=0"), 0.5);
    assert!(threshold("entropy", "loss={tversky=0,dice=0,cross_entropy=1}") < 0.5);
    assert_ne!(threshold("chosen", "chunks.choose_threshold=true"), 0.5);
}

#[test]
fn every_setting_of_the_chunks_changes_the_training_and_resumes() {
    let workshop = with_cubes();
    let train = |name: &str, more: &str| {
        workshop.run(&format!("train net.toml --data cubes --out {name} --set {more}"));
        workshop.weights(&format!("{name}/latest.safetensors"))
    };
    let settings =
        ["per_cloud=1", "per_cloud=2", "rotation=none", "rotation=axes", "rotation=any", "mirror=true", "statistics=3"];
    let runs = settings.map(|setting| train(setting, &format!("chunks.{setting}")));
    assert!(runs.iter().enumerate().all(|(index, run)| !runs[..index].contains(run)));

    let all = "chunks={per_cloud=2,rotation='any',mirror=true,statistics=3}";
    train("stopped", &format!("{all} --set epochs=1"));
    assert!(train("stopped", "epochs=3 --resume") == train("whole", all));
    workshop.refuses("train net.toml --data cubes --set chunks.rotation=x", &["about-z"]);
}
