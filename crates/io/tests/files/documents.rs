//! Labels, degrees, and care for the user's files.

use sfd_cloud::seeded;

use crate::*;

#[test]
fn labels_are_found_but_never_guessed_from_a_colour_or_normal() {
    let labels = |tails: [&str; 2]| read("xyz", format!("0 0 0 {}\n1 0 0 {}\n", tails[0], tails[1])).labels();
    for tails in [["0", "1.0"], ["0.1 0.2 0.3 0", "0.4 0.5 0.6 1"], ["1 0 0 0", "0 0 1 1"], ["9 8 7 0", "255 0 0 1"]] {
        assert_eq!(labels(tails).unwrap(), [false, true], "{tails:?}");
    }
    assert_says(labels(["0 0 1", "0.6 -0.8 0"]), "a normal");
    assert_says(labels(["0 0 1 0", "1 0 0 1"]), "a normal");
    assert_says(labels(["255 0 0", "20 30 1"]), "a colour");
    assert_says(labels(["0.2 0.3 0.9 1", "0.5 0.5 0.5 1"]), "a colour");
    assert_says(labels(["0", "2"]), "row 2 holds 2");
    assert_says(labels(["", ""]), "--columns");
    assert_says(read("csv", "x,y,z,flag\n1,2,3,1\n").labels(), "no labels");
    assert_eq!(read("csv", "x,y,z,Label,flag\n1,2,3,1,0\n").labels().unwrap(), [true]);
}

#[test]
fn degrees_are_refused_and_ordinary_things_are_not() {
    let mut random = seeded(0, "degrees");
    let mut block = |corner: [f64; 3], size: [f64; 3]| {
        let points = (0..500).map(|_| [0, 1, 2].map(|i| corner[i] + size[i] * random.random::<f64>()));
        Document::new(Cloud::new(points.chain([[corner[0], corner[1], 1e6]]).collect())).points().map(drop)
    };
    assert_says(block([-94.6, 31.0, 50.0], [3e-4, 2e-4, 8.0]), "project");
    assert_says(block([47.3, 151.2, 400.0], [0.01, 0.01, 60.0]), "degrees");
    for size in [[0.01; 3], [0.05, 0.05, 30.0], [6.0, 4.0, 3.0], [0.0, 0.0, 9.0], [0.0, 0.001, 9.0], [1.0, 1.0, 0.0]] {
        block([12.0, 45.0, 0.0], size).unwrap();
    }
    assert_says(read("csv", "lat,lon,alt\n52.1,4.3,2\n").points().map(drop), "degrees");
    read("csv", "lat,lon,alt\n5774000,590000,2\n").points().map(drop).unwrap();
    read("csv", "lat,lon,x,y,z\n52.1,4.3,1,2,3\n").points().map(drop).unwrap();
}

/// Whether points that `make` places by two random numbers are refused as degrees.
fn seem_degrees(make: impl Fn(f64, f64, f64) -> [f64; 3]) -> bool {
    let mut random = seeded(0, "ground");
    let points: Vec<_> = (0..3000).map(|_| make(random.random(), random.random(), random.random())).collect();
    let file = doubles(&[points.len(), 3], points.concat());
    read_with("npy", &file, &ReadOptions { not_degrees: true, ..Default::default() }).unwrap().points().unwrap();
    let refusal = read("npy", &file).points().map(drop).err();
    assert_eq!(refusal.is_some(), sfd_io::check_not_degrees(&points, None).is_err());
    refusal.inspect(|refusal| assert!(refusal.to_string().contains("--not-degrees"))).is_some()
}

#[test]
fn gentle_ground_in_degrees_is_refused_unless_the_user_says_otherwise() {
    let hills = |u: f64, v: f64| 2.0 * (10.0 * u).sin() * (6.7 * v).cos();
    assert!(seem_degrees(|u, v, noise| [4.9 + u / 34.0, 52.3 + v / 55.0, 100.0 + hills(u, v) + 0.1 * noise]));
    // A level car park, a polder of 10 km with latitude first, and a road at Greenwich.
    assert!(seem_degrees(|u, v, noise| [-122.3 + u / 900.0, 37.5 + v / 1100.0, 3.0 + 0.05 * noise]));
    assert!(seem_degrees(|u, v, noise| [52.5 + u / 11.0, 5.5 + v / 7.0, 2.0 * u + v + 0.05 * noise]));
    assert!(seem_degrees(|u, v, noise| [u / 20.0, 51.5 + u / 30.0 + v / 1e4, 9.0 * u + 0.05 * noise]));

    // A pedestrian, a lamp post and a strip of wall, each cut from a vehicle's scan, and a small ramp.
    let round = |turn: f64, radius: f64, z| [30.0 + radius * (6.3 * turn).cos(), 8.0 + radius * (6.3 * turn).sin(), z];
    assert!(!seem_degrees(|u, v, noise| round(u, 0.2 + 0.05 * noise, 1.7 * v)));
    assert!(!seem_degrees(|u, v, noise| round(u, 0.08 + 0.01 * noise, 8.0 * v)));
    assert!(!seem_degrees(|u, v, noise| [30.0 + 0.2 * u, 8.0 + 0.01 * noise, 3.0 * v]));
    assert!(!seem_degrees(|u, v, _| [30.0 + u, 8.0 + v, 2.0 * u]));
}

#[test]
fn colouring_replaces_the_colours() {
    let mut document = read("csv", "x,y,z,R,G,B\n0,0,0,1,2,3\n1,0,0,1,2,3\n");
    document.colour_by(&[f32::NAN, 1.0]);
    assert_eq!(names(&document), ["red", "green", "blue"]);
    assert_eq!(values(&through("ply", &document), "green"), [200.0, 20.0]);
}

#[test]
fn outputs_that_cannot_or_must_not_be_written_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    for name in ["b.XYZ", "a.ply", ".hidden.ply", "notes.md"] {
        fs::write(at(name), "1 2 3").unwrap();
    }
    assert_eq!(sfd_io::files_in(folder.path()).unwrap(), [at("a.ply"), at("b.XYZ")]);
    let pictures = tempfile::tempdir().unwrap();
    for (name, listed) in [("a.png", 1), ("b.bin", 2), ("c.xyz.gz", 1)] {
        fs::write(pictures.path().join(name), "").unwrap();
        assert_eq!(sfd_io::files_in(pictures.path()).unwrap().len(), listed);
    }
    fs::hard_link(at("a.ply"), at("link.ply")).unwrap();
    let check = |name| sfd_io::check_output(&at("a.ply"), &at(name));
    assert_says(check("./a.ply"), "replace the input");
    assert_says(check("link.ply"), "replace the input");
    assert_says(check("out.stl"), ".laz");
    assert_says(check("out.xyz.gz"), ".laz");
    assert_says(check("missing/out.ply"), "does not exist");
    check("b.XYZ").unwrap();
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    fs::write(&path, "old").unwrap();
    let ordinary = fs::metadata(&path).unwrap().permissions();
    sfd_io::replace(&path, |out| out.write_all(&[0; 100_000]).and(Err(std::io::Error::other("full")))).unwrap_err();
    assert_eq!((fs::read(&path).unwrap(), fs::read_dir(&folder).unwrap().count()), (b"old".to_vec(), 1));
    sfd_io::replace(&path, |out| out.write_all(b"new")).unwrap();
    assert_eq!((fs::read(&path).unwrap(), fs::metadata(&path).unwrap().permissions()), (b"new".to_vec(), ordinary));
}
