//! A run's folder, when files are lost, moved or in the way.

use std::fs;

use rand::RngExt;
use sfd_cloud::Point;

use crate::workshop::{Workshop, cube, edge_label, text};

/// With three epochs in `run`.
fn trained() -> Workshop {
    let workshop = Workshop::with_data();
    workshop.run("train net.toml --data data --out run --set test=false");
    workshop
}

fn rename(workshop: &Workshop, from: &str, to: &str) {
    fs::create_dir_all(workshop.path(to).parent().unwrap()).unwrap();
    fs::rename(workshop.path(from), workshop.path(to)).unwrap();
}

#[test]
fn a_run_that_has_lost_a_file_keeps_its_best() {
    let workshop = trained();
    let best = workshop.read("run/best.safetensors");
    for lost in ["latest.safetensors", "config.toml"] {
        rename(&workshop, &format!("run/{lost}"), "aside");
        workshop.refuses("train net.toml --data data --out run --resume", &["has lost", lost, "--set init=run"]);
        workshop.refuses("train net.toml --data data --out run", &["holds a run already"]);
        rename(&workshop, "aside", &format!("run/{lost}"));
    }
    workshop.write("run/latest.safetensors", "");
    workshop.refuses("train net.toml --out run --resume", &["latest.safetensors", "cut off"]);
    assert!(workshop.read("run/best.safetensors") == best);
    workshop.run("train net.toml --data data --out next --set init=run --set epochs=1 --set test=false");
}

#[test]
fn a_run_that_has_lost_its_best_takes_the_latest() {
    let workshop = trained();
    fs::remove_file(workshop.path("run/best.safetensors")).unwrap();
    assert_eq!(workshop.run("train net.toml --out run --resume")["best_epoch"], 3);
    workshop.run("detect box.txt --out out.ply --model run");
}

#[test]
fn an_older_latest_checkpoint_does_not_cost_the_best() {
    let workshop = Workshop::with_data();
    let train = |epochs| {
        let settings = format!("--set optimizer.rate=0.01 --set test=false --set epochs={epochs}");
        workshop.run(&format!("train local.toml --data data --out run --resume {settings}"))
    };
    train(1);
    let backup = workshop.read("run/latest.safetensors");
    let (epoch, best) = (train(8)["best_epoch"].as_u64().unwrap(), workshop.read("run/best.safetensors"));
    assert!(epoch > 2);
    workshop.write("run/latest.safetensors", backup);
    assert_eq!(train(2)["best_epoch"], epoch);
    assert!(workshop.read("run/best.safetensors") == best);
}

#[test]
fn an_export_never_replaces_a_checkpoint_of_a_run() {
    let workshop = trained();
    workshop.write("copy.safetensors", workshop.read("run/best.safetensors"));
    for out in ["run/best.safetensors", "run/latest.safetensors", "copy.safetensors"] {
        let before = workshop.read(out);
        workshop.refuses(&format!("export scan --out {out}"), &[out, "a run's checkpoint"]);
        assert!(workshop.read(out) == before);
    }
    for _ in 0..2 {
        workshop.run("export run --out run/export.safetensors");
    }
}

#[test]
fn a_run_resumes_after_it_or_its_data_has_moved() {
    let workshop = trained();
    let resume = |folder: &str, epochs: usize| format!("train net.toml --out {folder} --resume --set epochs={epochs}");
    rename(&workshop, "run", "project/runs/a");
    workshop.run(&resume("project/runs/a", 4));

    rename(&workshop, "data", "project/parts");
    workshop.refuses(&resume("project/runs/a", 5), &["no longer there", "--data"]);
    workshop.run("prepare synthetic --out other --count 20 --points 600 --seed 1");
    workshop.refuses(&(resume("project/runs/a", 5) + " --data other"), &["other clouds"]);
    workshop.refuses(&(resume("project/runs/a", 5) + " --data project/parts --data other"), &["other `data`"]);
    workshop.run(&(resume("project/runs/a", 5) + " --data project/parts"));

    rename(&workshop, "project", "far/away");
    workshop.run(&resume("far/away/runs/a", 6));
    workshop.run("train net.toml --data far/away/parts --out whole --set test=false --set epochs=6");
    assert!(workshop.read("far/away/runs/a/latest.safetensors") == workshop.read("whole/latest.safetensors"));
}

#[test]
fn an_experiment_follows_its_data_and_keeps_what_it_has() {
    let workshop = Workshop::with_data();
    let row = |name| format!("{{ name = '{name}', label = '{name}', base = 'net.toml' }}");
    workshop.write("table.toml", format!("title = 'Two rows'\nrow = [{}, {}]", row("a"), row("b")));
    let first = workshop.run("experiment table.toml --data data --noise none --out old");
    rename(&workshop, "data", "moved");
    rename(&workshop, "old", "new");
    let second = workshop.run("experiment table.toml --data moved --noise none --out new --rows a");
    assert!(first["rows"][1]["macro_f1"].is_object() && second["rows"][1] == first["rows"][1]);

    let kept = || ["new/report.json", "new/a/seed-0/best.safetensors"].map(|file| workshop.read(file));
    let before = kept();
    workshop.run("prepare synthetic --out other --count 20 --points 600 --seed 1");
    workshop.refuses("experiment table.toml --data other --noise none --out new", &["other clouds"]);
    fs::remove_file(workshop.path("new/a/seed-0/latest.safetensors")).unwrap();
    workshop.refuses("experiment table.toml --data moved --noise none --out new", &["has lost"]);
    assert!(kept() == before);
}

#[test]
fn fine_tuning_never_ends_worse_than_it_began() {
    let workshop = Workshop::new();
    for count in [1500, 1600, 1700] {
        workshop.write(&format!("mine/{count}.xyz"), text(&cube(count), edge_label));
    }
    let ruinous = "train finetune --data mine --out run --set patches.steps=3 --set optimizer.rate=0.3";
    let outcome = workshop.run(&format!("{ruinous} --set epochs=1"));
    assert!(outcome["history"][0]["validation"]["f1"].as_f64().unwrap() < outcome["start"]["f1"].as_f64().unwrap());
    assert_eq!(outcome["best_epoch"], 0);
    assert_eq!(workshop.run(&format!("{ruinous} --set epochs=2 --resume"))["best_epoch"], 0);
    let [before, after] = ["scan", "run"].map(|model| scores(&workshop, model, "box.txt"));
    assert_eq!(before, after);
}

type Place = fn(&Point) -> bool;

fn scores(workshop: &Workshop, model: &str, cloud: &str) -> Vec<f64> {
    workshop.run(&format!("detect {cloud} --out out.ply --model {model}"));
    workshop.cloud("out.ply").field("sharp_score").unwrap().to_f64()
}

#[test]
fn fine_tuning_passes_over_plain_surface_and_clutter_unless_labels_lie_there() {
    let (workshop, mut random) = (Workshop::new(), sfd_cloud::seeded(0, "bush"));
    let bush = (0..3000).map(|_| random.random::<Point>().map(|value| 3.0 + 0.4 * value));
    let scene: Vec<Point> = cube(6000).into_iter().chain(bush).collect();
    let (in_bush, mid_face) =
        (|point: &Point| point[0] > 2.0, |point: &Point| point.iter().filter(|x| (0.3..0.7).contains(*x)).count() == 2);
    let on_edge = |point: &Point| !in_bush(point) && edge_label(point) == " 1";
    // What else is labelled, and whether plain surface and the bush then still score 0.
    let cases: [(&str, Place, _); 3] =
        [("edges", |_| false, [true, true]), ("faces", mid_face, [false, true]), ("bush", in_bush, [true, false])];
    for (name, is_labelled, expected) in cases {
        for file in 0..3 {
            let label = |point: &Point| format!(" {}", u8::from(on_edge(point) || is_labelled(point)));
            workshop.write(&format!("{name}/{file}.xyz"), text(&scene[file..], label));
        }
        workshop.run(&format!("train finetune --data {name} --out {name}-run --set patches.steps=2 --set epochs=1"));
        let scores = scores(&workshop, &format!("{name}-run/latest.safetensors"), &format!("{name}/0.xyz"));
        let is_passed_over = |is_there: Place| {
            let there = || scene.iter().zip(&scores).filter(|(point, _)| is_there(point));
            10 * there().filter(|(_, score)| **score == 0.0).count() > 9 * there().count()
        };
        assert_eq!([is_passed_over(mid_face), is_passed_over(in_bush)], expected, "{name}");
    }
}

#[cfg(unix)]
mod signals {
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{ExitStatus, Stdio};

    use libc::{SIG_DFL, SIG_IGN, SIGHUP, SIGINT, SIGTERM};

    use super::*;

    fn is_writing(workshop: &Workshop) -> bool {
        fs::read_dir(workshop.path("out")).unwrap().any(|entry| sfd_io::is_half_written(&entry.unwrap().path()))
    }

    /// Sends `signal` to a command that is in the middle of writing `out/big.csv`.
    fn interrupt(signal: i32, action: libc::sighandler_t) -> (Workshop, ExitStatus) {
        let workshop = Workshop::new();
        workshop.write("out/big.csv", "older");
        let header = String::from_iter((0..400).map(|column| format!(" c{column}")));
        workshop.write("big.txt", format!("x y z{header}\n") + &text(&cube(8000), |_| " 0.123".repeat(400)));
        let mut command = workshop.command("lgd big.txt --out out/big.csv --quiet");
        let start = move || {
            // SAFETY: `signal` may be called between `fork` and `exec`.
            unsafe { libc::signal(signal, action) };
            Ok(())
        };
        // SAFETY: `start` does nothing else.
        let mut child = unsafe { command.pre_exec(start) }.stdout(Stdio::null()).spawn().unwrap();
        while !is_writing(&workshop) {
            assert!(child.try_wait().unwrap().is_none(), "it ended before it was seen to write");
            std::thread::yield_now();
        }
        // SAFETY: the child has not been waited for, so the number is still its own.
        unsafe { libc::kill(child.id() as i32, signal) };
        let status = child.wait().unwrap();
        (workshop, status)
    }

    #[test]
    fn a_signal_leaves_nothing_half_written() {
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            let (workshop, status) = interrupt(signal, SIG_DFL);
            assert_eq!((status.signal(), is_writing(&workshop)), (Some(signal), false));
            assert!(workshop.read("out/big.csv") == b"older");
        }
    }

    #[test]
    fn under_nohup_a_hang_up_is_still_ignored() {
        let (workshop, status) = interrupt(SIGHUP, SIG_IGN);
        assert!(status.success() && workshop.cloud("out/big.csv").len() == 8000);
    }
}
