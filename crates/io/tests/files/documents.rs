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
        Document::new(Cloud::new(points.chain([[corner[0], corner[1], 1e6]]).collect())).check_not_degrees()
    };
    assert_says(block([-94.6, 31.0, 50.0], [3e-4, 2e-4, 8.0]), "project");
    assert_says(block([47.3, 151.2, 400.0], [0.01, 0.01, 60.0]), "degrees");
    for size in [[0.01; 3], [0.05, 0.05, 30.0], [6.0, 4.0, 3.0], [0.0, 0.0, 9.0], [0.0, 0.001, 9.0], [1.0, 1.0, 0.0]] {
        block([12.0, 45.0, 0.0], size).unwrap();
    }
    assert_says(read("csv", "lat,lon,alt\n52.1,4.3,2\n").check_not_degrees(), "are degrees");
    read("csv", "lat,lon,alt\n5774000,590000,2\n").check_not_degrees().unwrap();
    read("csv", "lat,lon,x,y,z\n52.1,4.3,1,2,3\n").check_not_degrees().unwrap();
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
    fs::hard_link(at("a.ply"), at("link.ply")).unwrap();
    let check = |name| sfd_io::check_output(&at("a.ply"), &at(name));
    assert_says(check("./a.ply"), "replace the input");
    assert_says(check("link.ply"), "replace the input");
    assert_says(check("out.stl"), ".laz");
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
