//! `--adjacent`, `--crop` and `--voxel`.

use rand::RngExt;
use sfd_cloud::Point;

use crate::workshop::{Workshop, text};

/// A long roof in `whole.txt`, and in `tiles` cut across and along its ridge, with a sliver of a few points.
fn roof() -> (Workshop, Vec<Vec<usize>>, Vec<Point>) {
    let (workshop, mut random) = (Workshop::new(), sfd_cloud::seeded(0, "roof"));
    let on_roof = |[x, y, noise]: [f64; 3]| [16.0 * x, y, (y - 0.5).abs() + 0.01 * noise];
    let points: Vec<Point> = (0..16_000).map(|_| on_roof(random.random())).collect();
    let tile = |[x, y, _]: Point| {
        if (4.0..4.01).contains(&x) {
            3
        } else if x < 4.0 {
            0
        } else {
            1 + usize::from(y > 0.5)
        }
    };
    let tiles: Vec<Vec<usize>> =
        (0..4).map(|index| (0..points.len()).filter(|&row| tile(points[row]) == index).collect()).collect();
    for (index, rows) in tiles.iter().enumerate() {
        let own: Vec<Point> = rows.iter().map(|&row| points[row]).collect();
        workshop.write(&format!("tiles/{index}.txt"), text(&own, |_| String::new()));
    }
    workshop.write("whole.txt", text(&points, |_| String::new()));
    (workshop, tiles, points)
}

/// The largest difference of a field between a file and its `rows` of `whole.ply`.
fn difference(workshop: &Workshop, file: &str, rows: &[usize], field: &str) -> f64 {
    let (part, whole) = (workshop.cloud(file), workshop.cloud("whole.ply").select(rows));
    assert_eq!(part.points, whole.points);
    let [part, whole] = [part, whole].map(|cloud| cloud.field(field).unwrap().to_f64());
    part.iter().zip(whole).map(|(part, whole)| (part - whole).abs()).fold(0.0, f64::max)
}

#[test]
fn adjacent_files_get_the_whole_clouds_result() {
    let (workshop, tiles, _) = roof();
    for (command, field, tolerance) in [("lgd", "w2", 0.0), ("detect", "sharp_score", 0.01)] {
        workshop.run(&format!("{command} whole.txt --out whole.ply"));
        workshop.run(&format!("{command} tiles --out {command} --format ply --adjacent"));
        for (index, rows) in tiles.iter().enumerate() {
            assert!(
                difference(&workshop, &format!("{command}/{index}.ply"), rows, field) <= tolerance,
                "{command} {index}"
            );
        }
    }
    assert_eq!(difference(&workshop, "detect/0.ply", &tiles[0], "boundary"), 0.0);
    workshop.run("detect tiles/0.txt --out alone.ply");
    assert_eq!(difference(&workshop, "alone.ply", &tiles[0], "boundary"), 1.0, "alone, a file's cut is a rim");

    workshop.write("tiles/4.txt", "");
    workshop.refuses("detect tiles --out none --adjacent", &["4.txt", "empty"]);
    workshop.refuses("detect whole.txt --out none.ply --adjacent", &["folder"]);
}

#[test]
fn a_crop_is_that_part_of_the_whole_result() {
    let (workshop, _, points) = roof();
    let inside: Vec<usize> = (0..points.len()).filter(|&row| (6.0..=9.0).contains(&points[row][0])).collect();
    workshop.run("detect whole.txt --out whole.ply");
    workshop.run("detect whole.txt --out part.ply --crop 6,-inf,-inf,9,inf,inf");
    assert!(difference(&workshop, "part.ply", &inside, "sharp_score") < 0.01);
    assert_eq!(difference(&workshop, "part.ply", &inside, "boundary"), 0.0);

    let report = workshop.run("lgd tiles --out some --adjacent --crop -1,-1,-1,2,2,2");
    assert_eq!(report["files"].as_array().unwrap().len(), 1);
    workshop.refuses("lgd whole.txt --out none.ply --crop 20,0,0,21,1,1", &["whole.txt", "no point"]);
}

#[test]
fn a_voxel_keeps_one_of_its_rows() {
    let (workshop, _, points) = roof();
    workshop.run("detect whole.txt --out thin.ply --voxel 0.1");
    let voxels = |points: &[Point]| {
        std::collections::BTreeSet::from_iter(points.iter().map(|point| point.map(|x| (x / 0.1).floor() as i64)))
    };
    let thin = workshop.cloud("thin.ply").points;
    assert_eq!((voxels(&thin), thin.len()), (voxels(&points), voxels(&points).len()));
    assert!(thin.iter().all(|point| points.contains(point)));
}
