//! Text as people save it.

use crate::*;

#[test]
fn every_way_of_saving_gives_the_clean_result() {
    let ways = [
        "1.5 -2 3 7\n4 5.25 6 8",
        "\u{feff}x,y,z,n\r\n1.5,-2,3,7\r\n\r\n4,5.25,6,8\r\n,,,\r\n",
        "//X Y Z n\n2\n1.5  -2\t3 7 \n  4 5.25 6 8 # the last\n",
        "# made by a scanner\r1.5 -2 3 7\r# more\r4 5.25 6 8\r\x1a",
        "X;Y;Z;n\n1,5;-2;3;7\n4;5,25;6;8\n",
        "1,5 -2 3 7\n4 5,25 6 8\n",
        "1,5\t−2\t3\t7\n4\t5,25\t6\t8\n",
        "1.5\t\t-2\t3\t7\n4\t5.25\t6\t8\n",
        "1.5, -2, 3, 7,\n4, 5.25, 6, 8,\n",
        "\"1,5\",\"-2\",\"3\",\"7\"\n\"4\",\"5,25\",\"6\",\"8\"\n",
        "Survey of the hall\n\nn,Northing (m),Easting (m),Height\n7,-2,1.5,3\n8,5.25,4,6\n",
        "x y z n\n1.5e0 -2 +3 7\nx y z n\n4 0.525D+01 6 8\n",
        "1\n1.5 -2 3 7\n1\n4 5.25 6 8\n",
    ];
    let utf16: Vec<u8> = ways[1].encode_utf16().flat_map(u16::to_le_bytes).collect();
    for way in ways.iter().map(|way| way.as_bytes()).chain([utf16.as_slice()]) {
        let cloud = read("TXT", way).cloud;
        let way = String::from_utf8_lossy(way);
        assert_eq!(cloud.points, [[1.5, -2.0, 3.0], [4.0, 5.25, 6.0]], "{way:?}");
        assert_eq!(cloud.fields.iter().map(|field| field.values.to_f64()).collect::<Vec<_>>(), [[7.0, 8.0]], "{way:?}");
    }
}

#[test]
fn what_is_ambiguous_or_damaged_names_the_line_and_the_cause() {
    let numbered: String = (1..10).map(|i| format!("{i} 0.5 0.25 3.5\n")).collect();
    for (table, cause) in [
        ("1 2 3\r\n4 5 6\r\n7 8\r\n", "line 3: the rows have 3 values"),
        ("1 oops 3\n4 5 6\n", "line 1: \"1 oops 3\" is neither"),
        ("1 2 3\n4 five 6\n", "line 2: the coordinate \"five\""),
        ("x,y,z\n1,5,2,5,3,5\n", "decimal marks"),
        ("1.5,2.5,3.5\n1.5,2.5,3.5\n1,234.5,2.5,3.5\n", "line 3"),
        ("1,234;0.5;3\n", "one decimal mark"),
        ("289 814,15\t4 320 978,61\t170,76\n", "thousands separators"),
        ("x,y,z\n#DIV/0!,2,3\n4,5,6\n", "line 2"),
        ("id,x,y,z\na,1,2,3\nTotal,1,2,3\n", "line 3"),
        ("a,b,c,d\n1,2,3,4\n", "--columns"),
        (",0,1,2\n0,1.5,2.5,3.5\n", "--columns"),
        (&numbered, "counts the rows"),
        ("3\n1 2 3\n", "cut short"),
        ("x,y,z\n", "no points"),
        ("1 2\n3 4\n", "3 numbers"),
        ("", "empty"),
    ] {
        assert_says(read_named("txt", table, ""), cause);
    }
}

#[test]
fn cells_keep_their_spaces_and_missing_numbers_are_nan() {
    let document = read("tsv", "name\tx\ty\tz\nwall 1\t1\t2\t3\nwall 2\t\tNA\t-nan(ind)\n");
    assert_eq!(document.cloud.fields, [Field::new("name", vec!["wall 1".to_owned(), "wall 2".to_owned()])]);
    assert!(same(document.cloud.points.as_flattened(), &[1.0, 2.0, 3.0, f64::NAN, f64::NAN, f64::NAN]));
}

#[test]
fn columns_are_named_by_the_user() {
    let document = read_named("xyz", "9 1 2 3 0\n", "_,x,y,z,label").unwrap();
    assert_eq!((names(&document), &document.cloud.points[0]), (vec!["", "label"], &[1.0, 2.0, 3.0]));
    assert_says(read_named("xyz", "1 2 3 4\n", "x,y,z"), "3 names, but the file has 4");
    assert_says(read_named("xyz", "1 2 3\n", "x,y,w"), "must name x, y and z");
    assert_says(read_named("xyz", "1 2 3 4\n", "x,y,z,x"), "twice");
}

#[test]
fn a_fault_deep_in_a_long_file_has_the_right_line() {
    let table = "1.25 2.25 3.25\r\n".repeat(50_000);
    assert_eq!(read("xyz", &table).cloud.len(), 50_000);
    assert_says(read_named("xyz", table + "1 2 x\r\n", ""), "line 50001:");
}
