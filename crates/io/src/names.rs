//! What columns are called, and what their names mean.

use std::collections::HashSet;

use sfd_cloud::{Cloud, CoordinateSystem, Field, Values};

use crate::Document;
use crate::crs::FOOT;
use crate::error::{Outcome, quoted};

pub(crate) const AXES: [&str; 3] = ["x", "y", "z"];
pub(crate) const COLOUR: [&str; 3] = ["red", "green", "blue"];
pub(crate) const NORMAL: [&str; 3] = ["nx", "ny", "nz"];
pub(crate) const DESCRIPTOR: [&str; 3] = ["w0", "w1", "w2"];
pub(crate) const DETECTION: [&str; 3] = ["sharp_score", "sharp", "boundary"];
/// As the last name of `--columns`, it stands for any number of columns without a name.
pub(crate) const REST: &str = "...";

/// For each axis, its names as [`key`] gives them, the surest first.
const AXIS_KEYS: [&[&str]; 3] = [
    &["x", "xcoord", "xcoordinate", "points0", "xyz0", "easting", "east", "e"],
    &["y", "ycoord", "ycoordinate", "points1", "xyz1", "northing", "north", "n"],
    &["z", "zcoord", "zcoordinate", "points2", "xyz2"],
];
/// What may stand before an axis's letter, as in ROS's `field.point.x`.
const POSITIONS: [&str; 8] = ["pos", "position", "point", "points", "coord", "location", "vertex", "field"];
/// Names that rule a coordinate out.
const ATTRIBUTES: &str = "id index idx no nr number num point pointid pt name code time timestamp t stamp frame scan row \
    col column label class intensity range angle azimuth theta phi r g b red green blue rgb color colors colour colours \
    nx ny nz normal normals faces triangles";
const FALLBACK_KEYS: [&[&str]; 3] = [
    &["longitude", "lon", "long", "lng"],
    &["latitude", "lat"],
    &["elevation", "elev", "height", "altitude", "alt", "h"],
];
const COLOUR_KEYS: [[&str; 3]; 4] =
    [COLOUR, ["r", "g", "b"], ["diffusered", "diffusegreen", "diffuseblue"], ["rf", "gf", "bf"]];
const NORMAL_KEYS: [[&str; 3]; 2] = [NORMAL, ["normalx", "normaly", "normalz"]];

/// A name without its case, punctuation or unit: `Easting (m)` is `easting`, and `GpsTime` matches `gps_time`.
pub(crate) fn key(name: &str) -> String {
    let bare = name.split(['(', '[']).next().unwrap_or(name).trim().to_lowercase();
    let bare = ["_m", "_mm", "_ft", "_deg"].iter().find_map(|unit| bare.strip_suffix(unit)).unwrap_or(&bare);
    bare.replace(|c: char| !c.is_alphanumeric(), "")
}

/// Whether a name is that of something else than a coordinate.
pub(crate) fn is_attribute(name: &str) -> bool {
    ATTRIBUTES.split(' ').any(|attribute| attribute == key(name))
}

/// Which of these names each axis has.
pub(crate) fn find_axes<S: AsRef<str>>(names: &[S]) -> [Option<usize>; 3] {
    let keys: Vec<String> = names.iter().map(|name| key(name.as_ref())).collect();
    [0, 1, 2].map(|axis| {
        let exact = names.iter().position(|name| name.as_ref() == AXES[axis]);
        let among = |wanted: &[&str]| wanted.iter().find_map(|wanted| keys.iter().position(|key| key == wanted));
        let prefixed = |key: &String| {
            key.strip_suffix(AXES[axis]).is_some_and(|stem| POSITIONS.iter().any(|word| stem.ends_with(word)))
        };
        let (sure, unsure) = AXIS_KEYS[axis].split_at(1);
        exact.or(among(sure)).or(keys.iter().position(prefixed)).or(among(unsure)).or(among(FALLBACK_KEYS[axis]))
    })
}

fn find_triple(fields: &[Field], spellings: &[[&str; 3]]) -> Option<[usize; 3]> {
    let numeric = |field: &Field| !matches!(field.values, Values::Text(_));
    let find = |wanted| fields.iter().position(|field| numeric(field) && key(&field.name) == wanted);
    spellings.iter().find_map(|&[a, b, c]| Some([find(a)?, find(b)?, find(c)?]))
}

/// Where the red, green and blue fields are, however they are spelt.
pub(crate) fn find_colour(fields: &[Field]) -> Option<[usize; 3]> {
    find_triple(fields, &COLOUR_KEYS)
}

/// Where a normal's three fields are, however they are spelt.
pub(crate) fn find_normal(fields: &[Field]) -> Option<[usize; 3]> {
    find_triple(fields, &NORMAL_KEYS)
}

/// Gives a table's columns the user's names.
pub(crate) fn rename(columns: &mut [Field], names: &[String]) -> Outcome<()> {
    let open_ended = names.last().is_some_and(|last| last == REST);
    let names = &names[..names.len() - usize::from(open_ended)];
    if names.len() > columns.len() || (names.len() < columns.len() && !open_ended) {
        return Err(format!("--columns gives {} names, but the file has {} columns", names.len(), columns.len()));
    }
    let mut seen = HashSet::new();
    for (column, name) in columns.iter_mut().zip(names.iter().map(|name| name.trim()).chain(std::iter::repeat("_"))) {
        column.name = if name == "_" { String::new() } else { name.into() };
        if !column.name.is_empty() && !seen.insert(name) {
            return Err(format!("--columns gives the name {} twice", quoted(name)));
        }
    }
    if find_axes(names).contains(&None) {
        return Err("--columns must name x, y and z".into());
    }
    Ok(())
}

/// Which columns are the coordinates: those so named or, where none has a name, the first three.
pub(crate) fn axes_of(columns: &[Field]) -> Outcome<[usize; 3]> {
    let names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
    match find_axes(&names) {
        [Some(x), Some(y), Some(z)] => Ok([x, y, z]),
        _ if names.iter().any(|name| !name.is_empty()) => {
            Err(format!("it has no x, y and z coordinates among its columns {}", quoted(&names.join(" "))))
        }
        _ if names.len() < 3 => Err(format!("a point needs 3 coordinates, and its rows hold {}", names.len())),
        _ => Ok([0, 1, 2]),
    }
}

/// Parts a table into coordinates and fields.
pub(crate) fn into_document(mut columns: Vec<Field>) -> Outcome<Document> {
    let axes = axes_of(&columns)?;
    let [x, y, z] = axes.map(|axis| &columns[axis].values);
    let points = (0..x.len()).map(|row| [x.get(row), y.get(row), z.get(row)]).collect();
    let in_degrees = |axis: usize| {
        let name = &columns[axes[axis]].name;
        FALLBACK_KEYS[axis].contains(&key(name).as_str()) || name.contains('°') || name.to_lowercase().contains("deg")
    };
    let [unit, _, height_unit] = axes.map(|axis| unit_of(&columns[axis].name));
    let system = CoordinateSystem { unit, height_unit, degrees: in_degrees(0) && in_degrees(1), ..Default::default() };
    let mut position = 0..;
    columns.retain(|_| position.next().is_some_and(|at| !axes.contains(&at)));
    for column in &mut columns {
        if is_placeholder(&column.name) {
            column.name.clear();
        }
    }
    Ok(Document { system, ..Document::new(Cloud { points, fields: columns }) })
}

/// The unit that ends a name such as `Z (ft)`, `z_mm` or `z(0.2m)`, in metres.
fn unit_of(name: &str) -> Option<f64> {
    match name.trim_end_matches([')', ']', ' ']).rsplit_once(['(', '[', '_', ' '])?.1.to_lowercase().as_str() {
        "m" | "metre" | "metres" | "meter" | "meters" => Some(1.0),
        "cm" => Some(0.01),
        "mm" => Some(0.001),
        "um" | "µm" | "μm" => Some(1e-6),
        "nm" => Some(1e-9),
        "km" => Some(1000.0),
        "ft" | "feet" | "foot" | "usft" | "ftus" => Some(FOOT),
        other => other.strip_suffix('m')?.parse().ok().filter(|&metres: &f64| metres > 0.0),
    }
}

/// The fields' names as an output would have them.
pub(crate) fn of_fields(fields: &[Field]) -> Vec<String> {
    let mut names: Vec<String> = fields.iter().map(|field| field.name.clone()).collect();
    make_distinct(names.iter_mut(), str::to_owned);
    names
}

/// Whether this is what [`make_distinct`] calls a column that has no name.
pub(crate) fn is_placeholder(name: &str) -> bool {
    name.strip_prefix("column_").is_some_and(|number| number.parse::<u16>().is_ok())
}

/// Gives every column of an output a name of its own. Unnamed ones become `column_4` and so on, which
/// [`into_document`] takes for no name.
pub(crate) fn make_distinct<'a>(names: impl Iterator<Item = &'a mut String>, tidy: impl Fn(&str) -> String) {
    let mut taken = HashSet::new();
    let mut unnamed = 3;
    for name in names {
        unnamed += usize::from(name.is_empty());
        let stem = tidy(&if name.is_empty() { format!("column_{unnamed}") } else { name.clone() });
        let mut copy = 1;
        name.clone_from(&stem);
        while !taken.insert(name.clone()) {
            copy += 1;
            *name = format!("{stem}_{copy}");
        }
    }
}

/// A name as one word, for the headers that split at spaces.
pub(crate) fn one_word(name: &str) -> String {
    name.replace(|c: char| c.is_whitespace() || c.is_control() || c == '#', "_")
}
