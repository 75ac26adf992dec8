//! `keypoints`, `describe`, `register` and `locate`.

use serde_json::Value;
use sfd_cloud::Point;
use sfd_cloud::vector::distance;

use crate::workshop::{Workshop, cube, text};

/// A box with no symmetry, whose sides are bent.
fn wedge(count: usize) -> Vec<Point> {
    cube(count).into_iter().map(|[x, y, z]| [x * (1.0 + 0.5 * y), 0.7 * y, z * (0.2 + 0.5 * x * x)]).collect()
}

/// A third of a turn about the diagonal, and a shift.
fn moved([x, y, z]: Point) -> Point {
    [z + 10.0, x - 3.0, y]
}

fn assert_is_the_motion(transform: &Value) {
    let rows: [[f64; 4]; 4] = serde_json::from_value(transform.clone()).unwrap();
    let expected = [[0.0, 0.0, 1.0, 10.0], [1.0, 0.0, 0.0, -3.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0]];
    assert!(rows.as_flattened().iter().zip(expected.as_flattened()).all(|(a, b)| (a - b).abs() < 0.01), "{rows:?}");
}

fn plain(points: &[Point]) -> String {
    text(points, |_| String::new())
}

#[test]
fn each_kind_of_keypoint_is_written_with_its_attributes() {
    let (workshop, points) = (Workshop::new(), cube(9000));
    workshop.write("in.txt", format!("x y z Intensity\n{}", text(&points, |point| format!(" {}", point[0].round()))));
    for method in ["iss", "iss --weighted", "harris3d", "harris6d"] {
        let result = workshop.run(&format!("keypoints in.txt --out out.ply --method {method}"));
        let rows: Vec<usize> = serde_json::from_value(result["rows"].clone()).unwrap();
        let found = workshop.cloud("out.ply");
        assert!(rows.len() >= 8 && found.points.iter().eq(rows.iter().map(|&row| &points[row])), "{method}");
        assert!(found.field("Intensity").is_some() && found.field("strength").unwrap().numbers().all(|it| it > 0.0));
    }
    workshop.run("keypoints in.txt --out out.ply --method corners");
    let corners = workshop.cloud("out.ply").points;
    assert!(corners.len() == 8 && corners.iter().all(|&corner| distance(corner, corner.map(f64::round)) < 0.05));
    workshop.refuses("keypoints box.txt --out out.ply --method harris6d", &["box.txt", "intensity"]);
    workshop.refuses("keypoints box.txt --out out.ply --method harris3d --weighted", &["--weighted"]);
    workshop.refuses("keypoints box.txt --out out.ply --radius 0", &["radius", "positive"]);
}

#[test]
fn histograms_go_to_npy_alone_and_to_pcd_under_pcls_names() {
    let workshop = Workshop::new();
    for (method, rows, bins) in [("pfh", 1500, 125), ("fpfh", 1500, 33), ("vfh", 1, 308)] {
        for format in ["npy", "pcd"] {
            workshop.run(&format!("describe box.txt --out out.{format} --method {method} --viewpoint -3,2,2"));
        }
        let pcd = String::from_utf8_lossy(&workshop.read("out.pcd")).into_owned();
        assert!(pcd.contains(&format!(" {method}\nSIZE")) && pcd.contains(&format!(" {bins}\nWIDTH {rows}\n")));
        // Read as a cloud, the array's first three bins are coordinates.
        let columns = Some(["x", "y", "z", "..."].map(String::from).to_vec());
        let options = sfd_io::ReadOptions { columns, ..Default::default() };
        let (array, cloud) =
            (sfd_io::read(&workshop.path("out.npy"), &options).unwrap().cloud, workshop.cloud("out.pcd"));
        assert_eq!((array.len(), array.fields.len()), (rows, bins - 3));
        for (field, bin) in array.fields.iter().zip(3..) {
            let named = cloud.field(&format!("{method}_{bin}")).unwrap();
            assert!(field.values.numbers().zip(named.numbers()).all(|(a, b)| (a - b).abs() < 1e-3));
        }
    }
    workshop.refuses("describe box.txt --out out.ply", &["out.ply", ".npy or .pcd"]);
}

#[test]
fn the_files_normals_are_used_unless_a_radius_is_given() {
    let workshop = Workshop::new();
    workshop.write("up.csv", format!("x,y,z,nx,ny,nz\n{}", text(&cube(1500), |_| " 0 0 1".into()).replace(' ', ",")));
    for (options, is_flat) in [("", true), (" --normal-radius 0.2", false)] {
        workshop.run(&format!("describe up.csv --out out.pcd{options}"));
        assert_eq!(workshop.cloud("out.pcd").field("fpfh_16").unwrap().numbers().all(|share| share > 99.9), is_flat);
    }
}

#[test]
fn a_part_is_recognised_among_clouds_and_meshes() {
    let workshop = Workshop::new();
    workshop.write("known/box.txt", plain(&cube(3000)));
    workshop.write("known/wedge.txt", plain(&wedge(3000)));
    workshop.write("known/spike.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n");
    workshop.write("in.txt", plain(&wedge(7000)[3000..].iter().map(|&point| moved(point)).collect::<Vec<_>>()));
    let matches = &workshop.run("describe in.txt --known known")["matches"];
    assert!(matches[0]["part"].as_str().unwrap().ends_with("wedge.txt") && matches[2]["distance"].is_f64());
}

#[test]
fn register_moves_points_and_normals_or_says_that_it_cannot() {
    let (workshop, points) = (Workshop::new(), wedge(8000));
    workshop
        .write("a.txt", format!("x y z nx ny nz\n{}nan nan nan 0 0 1\n", text(&points[..4000], |_| " 0 0 1".into())));
    workshop.write("b.txt", plain(&points[4000..].iter().map(|&point| moved(point)).collect::<Vec<_>>()));
    assert_is_the_motion(&workshop.run("register a.txt b.txt --out out.ply")["transform"]);
    let out = workshop.cloud("out.ply");
    assert!(out.len() == 4001 && out.points[..4000].iter().zip(&points).all(|(&a, &b)| distance(a, moved(b)) < 0.01));
    assert!(out.field("nx").unwrap().numbers().all(|x| x > 0.999));

    workshop.write("flat.txt", plain(&cube(6000).into_iter().step_by(6).collect::<Vec<_>>()));
    workshop.refuses("register flat.txt b.txt --out no.ply", &["flat.txt and b.txt", "found no alignment"]);
    assert!(!workshop.path("no.ply").exists());
    workshop.refuses("register a.txt b.txt --out b.txt", &["would replace"]);
}

#[test]
fn register_lists_poses_that_fit_alike_and_takes_one_as_the_initial_pose() {
    let workshop = Workshop::new();
    let bar: Vec<Point> = cube(8004).into_iter().map(|[x, y, z]| [x, 0.6 * y, 0.3 * z]).collect();
    let peg = cube(600).into_iter().map(|[x, y, z]| [0.1 + 0.2 * x, 0.1 + 0.2 * y, 0.3 + 0.3 * z]);
    let underside = bar[4002..].iter().filter(|point| point[2] < 0.22).map(|&point| moved(point));
    workshop.write("a.txt", plain(&peg.chain(bar[..4002].iter().copied()).collect::<Vec<_>>()));
    workshop.write("b.txt", plain(&underside.collect::<Vec<_>>()));
    let output = workshop.command("register a.txt b.txt").output().unwrap();
    let [list, message] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.code() == Some(1) && message.contains("--initial") && list.lines().count() > 1, "{message}");
    let chosen = workshop.run(&format!("register a.txt b.txt --initial {}", list.lines().next().unwrap()));
    workshop.write("pose.json", chosen.to_string());
    workshop.run("register a.txt b.txt --initial pose.json");

    workshop.write("pose.txt", "\u{feff}# rough\r\n0.1 0 1 10\r\n1 0 -0.1 -3\r\n0\t1\t0\t0.04\r\n0 0 0 1\r\n");
    assert_is_the_motion(&workshop.run("register a.txt b.txt --initial pose.txt")["transform"]);
    workshop.refuses("register a.txt b.txt --initial -1,0,0", &["--initial", "16 numbers"]);
    workshop.refuses("register a.txt b.txt --initial lost.txt", &["--initial", "lost.txt"]);
}

#[test]
fn locate_gives_the_pose_or_says_that_there_is_none() {
    let (workshop, points) = (Workshop::new(), wedge(8000));
    let seen = points[4000..].iter().filter(|point| point[1] < 0.5).map(|&point| moved(point));
    workshop.write("part.txt", plain(&points[..4000]));
    workshop.write("scene.txt", plain(&seen.chain(cube(6000)).collect::<Vec<_>>()));
    assert_is_the_motion(&workshop.run("locate part.txt scene.txt")["poses"][0]["transform"]);
    workshop.refuses("locate part.txt box.txt", &["part.txt in box.txt", "found no instance"]);
}
