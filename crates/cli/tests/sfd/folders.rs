//! No file of a folder is dropped without a word.

use serde_json::json;
use sfd_cloud::{Cloud, Point};
use sfd_io::Document;

use crate::workshop::{Workshop, cube, text};

fn halves(axis: usize) -> Workshop {
    let (workshop, whole) =
        (Workshop::new(), Vec::from_iter(cube(12_000).iter().map(|[x, y, z]| [6.0 * x, 4.0 * y, 3.0 * z])));
    let (near, far): (Vec<Point>, Vec<Point>) = whole.iter().partition(|point| point[axis] < 2.0);
    for (name, points) in [("whole", &whole), ("halves/a", &near), ("halves/b", &far)] {
        workshop.write(&format!("{name}.txt"), text(points, |_| String::new()));
    }
    workshop
}

#[test]
fn scans_are_labelled_and_all_that_lies_beside_them_is_named() {
    let workshop = Workshop::new();
    let rows = cube(1500).into_iter().flat_map(|[x, y, z]| [9.0 * x, 9.0 * y - 4.0, 9.0 * z, x]);
    workshop.write("kitti/000000.bin", Vec::from_iter(rows.flat_map(|value| (value as f32).to_le_bytes())));
    workshop.write("kitti/poses.txt", "1 0 0 0.5 0 1 0 0.25 0 0 1 0\n".repeat(200));
    workshop.write("kitti/calib.txt", "P0: 7.07e+02 0 6.01e+02\n");
    workshop.write("kitti/map.xyz", workshop.read("box.txt"));
    let others = ["photo.png", "camera.npz", "site.rcp", "labels/000000.label"];
    others.iter().for_each(|name| workshop.write(&format!("kitti/{name}"), "?"));
    for command in ["detect kitti --out out", "curves kitti --out out", "keypoints kitti --out out"] {
        let warnings = workshop.warnings(command);
        let names = ["poses.txt", "calib.txt", "photo.png", "camera.npz", "site.rcp", "labels"];
        assert!(names.iter().all(|name| warnings.contains(name)) && !warnings.contains(".bin"), "{warnings}");
        assert_eq!(workshop.run(command)["files"].as_array().unwrap().len(), 2);
    }
    assert!(workshop.path("out/000000.json").exists() && !workshop.path("out/poses.txt").exists());

    workshop.write("kitti/000001.bin", "cut");
    let output = workshop.command("detect kitti --out out").output().unwrap();
    assert!(!output.status.success() && String::from_utf8(output.stderr).unwrap().contains("000001.bin"));
}

#[test]
fn a_tile_of_no_points_is_skipped_with_a_warning() {
    let workshop = halves(1);
    for name in ["halves/edge.laz", "halves/0.ply"] {
        sfd_io::write(&workshop.path(name), &Document::new(Cloud::default())).unwrap();
    }
    workshop.write("halves/header.csv", "x,y,z\n");
    for command in
        ["detect halves --out out --adjacent", "lgd halves --out out", "curves halves --out out.json --adjacent"]
    {
        let warnings = workshop.warnings(command);
        assert_eq!(warnings.matches("no points, and is skipped").count(), 3, "{warnings}");
    }
    assert_eq!(workshop.run("curves halves --out out.json --adjacent")["corners"], 8);
    workshop.run("faces halves --adjacent --out faces --format npy");
    assert_eq!(workshop.cloud("faces/b.npy").len(), workshop.cloud("halves/b.txt").len());
}

#[test]
fn adjacent_files_are_cropped_as_one_file_is() {
    for (axis, crop) in
        [(1, "-inf,-inf,-inf,3,inf,inf"), (0, "-inf,-inf,-inf,3,inf,inf"), (0, "3,-inf,-inf,inf,inf,inf")]
    {
        let workshop = halves(axis);
        for input in ["whole.txt", "halves --adjacent"] {
            let found = workshop.run(&format!("curves {input} --crop={crop} --out out.json"));
            assert_eq!(
                json!([found["corners"], found["lines"], found["boundaries"]]),
                json!([4, 8, 0]),
                "{input} {crop}"
            );
        }
    }
}
