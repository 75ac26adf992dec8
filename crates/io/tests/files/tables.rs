//! Nothing but coordinates passes for `x y z`.

use sfd_cloud::{Point, seeded};

use crate::*;

/// Points of a survey, to the millimetre.
fn survey() -> Vec<Point> {
    let mut random = seeded(0, "survey");
    let mut near = |start: i64| (1000 * start + random.random_range(0..30_000)) as f64 / 1000.0;
    (0..200).map(|_| [near(500_000), near(4_100_000), near(100)]).collect()
}

/// The survey under a header, each row made from its number and its `x,y,z`.
fn table(header: &str, row: impl Fn(usize, &str) -> String) -> String {
    let line = |(number, [x, y, z]): (usize, Point)| row(number, &format!("{x:.3},{y:.3},{z:.3}")) + "\n";
    header.to_owned() + &survey().into_iter().enumerate().map(line).collect::<String>()
}

/// Checks that a file is refused for this cause, and that the `--columns` in the message gives the survey.
#[track_caller]
fn assert_refused_with_a_cure(extension: &str, file: impl AsRef<[u8]>, cause: &str) {
    assert_says(read_named(extension, &file, ""), cause);
    let message = read_named(extension, &file, "").unwrap_err().to_string();
    let cure = message.rsplit_once("--columns ").expect(&message).1;
    assert!(read_named(extension, &file, cure).unwrap().cloud.points == survey(), "{message}");
}

#[test]
fn an_identifier_is_no_coordinate() {
    let refused = |cause, row: fn(usize, &str) -> String| assert_refused_with_a_cure("csv", table("", row), cause);
    refused("counts the rows", |n, xyz| format!("{},{xyz},TOPO", n + 1 + usize::from(n >= 100)));
    refused("counts the rows", |n, xyz| format!("{},{xyz}", n * 77 % 200));
    refused("counts the rows", |n, xyz| format!("{n}.000,{xyz}"));
    refused("identifier", |n, xyz| format!("{},{xyz}", 1000 * (n % 3) + n % 50));
    refused("identifier", |n, xyz| format!("{},{},{xyz},90,90,90", n / 20, n % 20));
    refused("not a number", |n, xyz| format!("P{n},{xyz}"));
    let numbered = survey().into_iter().zip(0..).flat_map(|([x, y, z], n)| [f64::from(n), x, y, z]);
    assert_refused_with_a_cure("npy", doubles(&[200, 4], numbered), "counts the rows");
    assert_says(read_named("csv", "id,range,angle\n1,2.5,3.5\n", ""), "--columns");
}

#[test]
fn a_time_stamp_is_no_coordinate() {
    let refused = |row: fn(usize, &str) -> String| assert_refused_with_a_cure("csv", table("", row), "time stamp");
    refused(|n, xyz| format!("16000000000{n:04}0000,{xyz}"));
    refused(|n, xyz| format!("{}.25,{xyz}", 1_700_000_000 + n * 7 % 11));
    refused(|n, xyz| format!("{:.6},{xyz},17", 345_678.0 + (n * n / 2) as f64 * 1e-5));
    let in_a_unit_cube: String =
        (0..50).map(|n| format!("{:.2} 0.{} 0.{} 0.5\n", f64::from(n) / 50.0, n * 7 % 9, n % 4)).collect();
    assert_says(read_named("txt", in_a_unit_cube, ""), "time stamp");
}

#[test]
fn a_header_is_known_in_a_comment_or_as_numbers() {
    let timed = |header| table(header, |n, xyz| format!("16000000000{n:04}0000,{xyz}"));
    let plain = |header| table(header, |_, xyz| xyz.into());
    for file in [
        timed("%time,field.x,field.y,field.z\n"),
        timed("%time,field.pose.position.x,field.pose.position.y,field.pose.position.z\n"),
        timed("# Columns: time x y z\n").replace(',', " "),
        table("# fields: x y z\n", |_, xyz| format!("{xyz},0.5")).replace(',', " "),
        plain("0,1,2\n"),
        plain("0,1,2\n").replace(',', "\t"),
        plain("0,1,2\n").replace(',', ";").replace('.', ","),
        table("\"0\",\"1\",\"2\",\"3\"\n", |_, xyz| format!("{xyz},7")),
    ] {
        assert!(read("csv", &file).cloud.points == survey(), "{}", &file[..80]);
    }
    assert_refused_with_a_cure("csv", timed("#stamp,a,b,c\n"), "no x, y and z");
    assert_refused_with_a_cure("txt", timed("# time vx vy vz\n").replace(',', " "), "no x, y and z");
    let sentence = table("# coordinates x y z in metres\n", |_, xyz| format!("{xyz},9,9,9")).replace(',', " ");
    assert_refused_with_a_cure("txt", sentence, "may or may not be a header");
    assert_refused_with_a_cure("csv", table("x,y,z,a,b\n", |_, xyz| format!("{xyz},7")), "names 5 columns");
    assert_says(read_named("csv", "0,1,2\n".to_owned() + &"7,8,9\n".repeat(9), ""), "columns' numbers");
}

#[test]
fn commas_that_are_also_decimal_marks_are_refused() {
    let tenths: String = (0..30).map(|n| format!("{},{},{},5,3,{}\n", 10 + n % 7, n % 10, n % 4, n % 3)).collect();
    let clean = table("", |_, xyz| xyz.into());
    let whole_heights = table("", |_, xyz| xyz.rsplit_once('.').unwrap().0.into());
    for file in [clean, table("", |_, xyz| format!("{xyz},255,0,9")), whole_heights, tenths] {
        assert_says(read_named("csv", file.replace('.', ","), ""), "decimal marks");
    }
}

#[test]
fn a_name_that_is_not_utf_8_is_never_garbled() {
    let rows = table("", |_, xyz| format!("{xyz},20.5"));
    for name in [&b"Temp\xe9rature (\xb0C)"[..], b"H\xf6he", b"\xe2\xfb\xf1\xee\xf2\xe0", b"\x8d\x82\x82\xb3"] {
        let file = [b"X,Y,Z,", name, b"\n", rows.as_bytes()].concat();
        assert_says(read_named("csv", &file, ""), "save the file as UTF-8");
        assert_eq!(names(&read_named("csv", &file, "x,y,z,t").unwrap()), ["t"]);
    }
}

#[test]
fn a_grid_or_an_image_is_no_table_of_points() {
    let mut random = seeded(0, "image");
    let noise: Vec<f64> = (0..48 * 64).map(|_| 1.0 + random.random::<f64>()).collect();
    assert_says(read_named("npy", doubles(&[48, 64], noise.clone()), ""), "--intrinsics");
    assert_says(read_named("npy", doubles(&[48, 64, 1], noise.clone()), ""), "--intrinsics");
    assert_says(read_named("npy", doubles(&[6, 512], noise.clone()), ""), "grid or an image");
    assert_says(read_named("npy", npy("|u1", false, &[8, 8, 3], 0..192), ""), "picture");
    for width in [6, 40] {
        let height = |row: i32, column| format!("{:.3} ", (f64::from(row) / 30.0).sin() + f64::from(column) / 99.0);
        let line = |row| (0..width).map(|column| height(row, column)).collect::<String>() + "\n";
        assert_says(read_named("txt", (0..200).map(line).collect::<String>(), ""), "grid or an image");
    }
    assert_eq!(read_named("npy", doubles(&[48, 64], noise), "x,y,z,...").unwrap().cloud.fields.len(), 61);
}

#[test]
fn ordinary_tables_need_no_names() {
    let mut random = seeded(0, "ordinary");
    type Row = fn(f64, f64, [f64; 3]) -> Vec<f64>;
    let rows: [Row; 7] = [
        |i, j, [a, ..]| vec![i, j, a],
        |i, j, [a, ..]| vec![i, j, 9.0 * a, 0.6, 0.0, 0.8],
        |i, j, [a, b, c]| vec![i, j, (9.0 * a).round(), (255.0 * a).round(), (255.0 * b).round(), (255.0 * c).round()],
        |i, j, [a, b, c]| vec![i, j, (9.0 * a).round(), a, b, c],
        |i, j, [a, b, _]| vec![i + (j + a) / 20.0, 9.0 * b, 9.0 * a, 0.6, 0.0, 0.8],
        |i, j, [a, b, _]| vec![i / 4.0, j / 4.0, a, 900.0 * b],
        |_, _, [a, b, c]| [5e8 + 1e4 * a, 4e9 + 1e4 * b, 1e5 * c, 7.0].map(f64::round).to_vec(),
    ];
    for (case, row) in rows.into_iter().enumerate() {
        let rows: Vec<_> = (0..400).map(|at| row(f64::from(at / 20), f64::from(at % 20), random.random())).collect();
        let text: String =
            rows.iter().map(|row| format!("{row:?}\n").replace(['[', ']', ' '], "").replace(".0,", ",")).collect();
        for document in [read("csv", text), read("npy", doubles(&[400, rows[0].len()], rows.concat()))] {
            assert!(document.cloud.points.iter().zip(&rows).all(|(point, row)| point[..] == row[..3]), "{case}");
        }
    }
}
