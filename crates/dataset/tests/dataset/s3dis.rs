//! A generated room in each of S3DIS's layouts.

use std::fs;
use std::path::Path;

use ndarray::Array2;
use ndarray_npy::write_npy;
use sfd_cloud::seeded;
use sfd_dataset::s3dis::{self, RoomCloud};

use crate::common::*;

/// Floor, wall and clutter, to the millimetre, in the order in which the raw layout's files are read.
fn room() -> RoomCloud {
    let class = |z: f64| {
        if z == 0.0 {
            1
        } else if z == 1.0 {
            12
        } else {
            2
        }
    };
    let mut points = sfd_io::parse_obj(CUBE.as_bytes()).unwrap().sample(900, &mut seeded(0, "room"));
    points.iter_mut().for_each(|point| *point = point.map(|x| (x * 1024.0).round() / 1024.0));
    points.sort_by_key(|point| ["", "floor", "wall", "stairs"][usize::from(class(point[2]).min(3u8))]);
    RoomCloud { classes: points.iter().map(|point| class(point[2])).collect(), points, notes: Vec::new() }
}

fn put_raw(root: &Path, room: &RoomCloud) {
    for (class, name) in [(1, "floor"), (2, "wall"), (12, "stairs")] {
        let rows = room.points.iter().zip(&room.classes).filter(|(_, own)| **own == class);
        let text: String = rows.map(|([x, y, z], _)| format!("{x} {y} {z} 10 20 30\r\n")).collect();
        put(root.join(format!("Area_5/office_1/Annotations/{name}_1.txt")), text);
    }
}

fn only_room(path: &Path) -> sfd_dataset::Result<RoomCloud> {
    assert!(s3dis::recognise(path));
    let [room] = &s3dis::rooms(path, 5)?[..] else { panic!("there is one room") };
    assert_eq!(room.name, "Area_5_office_1");
    room.load()
}

#[test]
fn the_three_layouts_give_the_same_room() {
    let (folder, room) = (tempfile::tempdir().unwrap(), room());
    let [raw, pointnet, pointcept] = ["raw", "pointnet", "pointcept"].map(|name| folder.path().join(name));
    let inner = pointcept.join("Area_5/office_1");
    put_raw(&raw, &room);
    fs::create_dir_all(&pointnet).and(fs::create_dir_all(&inner)).unwrap();
    let value = |(row, column): (usize, usize)| *room.points[row].get(column).unwrap_or(&f64::from(room.classes[row]));
    for name in ["Area_5_office_1.npy", "Area_1_office_2.npy"] {
        write_npy(pointnet.join(name), &Array2::from_shape_fn((900, 7), value)).unwrap();
    }
    write_npy(inner.join("coord.npy"), &Array2::from_shape_fn((900, 3), |at| value(at) as f32)).unwrap();
    write_npy(inner.join("segment.npy"), &Array2::from_shape_fn((900, 1), |(row, _)| i16::from(room.classes[row])))
        .unwrap();

    for path in [&raw, &raw.join("Area_5"), &pointnet, &pointnet.join("Area_5_office_1.npy"), &pointcept, &inner] {
        assert_eq!(only_room(path).unwrap(), room, "{}", path.display());
    }
    assert!(!s3dis::recognise(folder.path()));
    assert_refused(s3dis::rooms(&pointnet, 3), "the areas here are [1, 5]");
    write_npy(inner.join("segment.npy"), &Array2::<i16>::zeros((5, 1))).unwrap();
    assert_refused(only_room(&pointcept), "5 classes for 900 points");
}

#[test]
fn a_damaged_colour_costs_nothing_and_a_damaged_coordinate_its_row() {
    let (folder, mut room) = (tempfile::tempdir().unwrap(), room());
    put_raw(folder.path(), &room);
    let file = folder.path().join("Area_5/office_1/Annotations/window_1.txt");
    put(&file, "1 2 3 185\x10187 182\n4 5.\x1a7 6 1 1 1\n\n");
    let loaded = only_room(folder.path()).unwrap();
    room.points.push([1.0, 2.0, 3.0]);
    assert_eq!((loaded.points, loaded.classes[900], loaded.notes.len()), (room.points, 5, 1));
    assert!(loaded.notes[0].ends_with("window_1.txt: skipped 1 damaged row(s), the first on line 2"));
    put(&file, "not\na\ncloud\n");
    assert_refused(only_room(folder.path()), "3 rows are not");
}

#[test]
fn proxy_labels_agree_with_sorting_all_distances() {
    let points = sfd_io::parse_obj(CUBE.as_bytes()).unwrap().sample(500, &mut seeded(0, "proxy"));
    let classes: Vec<u8> = points.iter().map(|point| u8::from(point[2] > 0.5)).collect();
    for neighbours in [1, 16, 900] {
        let differs = |row: usize| {
            let distance =
                |other: &usize| (0..3).map(|axis| (points[*other][axis] - points[row][axis]).powi(2)).sum::<f64>();
            let mut others: Vec<usize> = (0..500).filter(|&other| other != row).collect();
            others.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
            others.iter().take(neighbours).any(|&other| classes[other] != classes[row])
        };
        assert_eq!(s3dis::proxy_labels(&points, &classes, neighbours), (0..500).map(differs).collect::<Vec<_>>());
    }
}
