//! Files through the public interface.

mod damage;
mod documents;
mod formats;
mod imports;
mod lidar;
mod parts;
mod round_trip;
mod samples;
mod systems;
mod tables;
mod text;

use std::fs;
use std::io::Write;

use rand::RngExt;
use sfd_cloud::{Cloud, Field, Random};
use sfd_io::{Document, Error, ReadOptions};

const WRITABLE: [&str; 9] = ["ply", "pcd", "las", "laz", "npy", "xyz", "csv", "tsv", "pts"];

/// Reads these bytes as a file with this extension, and with these names for `--columns` unless there are none.
fn read_named(extension: &str, bytes: impl AsRef<[u8]>, columns: &str) -> Result<Document, Error> {
    let columns = (!columns.is_empty()).then(|| columns.split(',').map(String::from).collect());
    read_with(extension, bytes, &ReadOptions { columns, ..ReadOptions::default() })
}

fn read_with(extension: &str, bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Document, Error> {
    let mut file = tempfile::Builder::new().suffix(&format!(".{extension}")).tempfile().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    sfd_io::read(file.path(), options)
}

fn read(extension: &str, bytes: impl AsRef<[u8]>) -> Document {
    read_named(extension, bytes, "").unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(result: Result<T, Error>, cause: &str) {
    let message = result.expect_err(cause).to_string();
    assert!(message.contains(cause) && !message.contains('\n'), "{message:?} should be one line with {cause:?}");
}

fn write(extension: &str, document: &Document) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(format!("out.{extension}"));
    sfd_io::write(&path, document).unwrap_or_else(|error| panic!("{error}"));
    fs::read(path).unwrap()
}

fn through(extension: &str, document: &Document) -> Document {
    read(extension, write(extension, document))
}

#[track_caller]
fn values(document: &Document, name: &str) -> Vec<f64> {
    document.cloud.field(name).unwrap_or_else(|| panic!("no field {name} among {:?}", names(document))).to_f64()
}

fn names(document: &Document) -> Vec<&str> {
    document.cloud.fields.iter().map(|field| field.name.as_str()).collect()
}

/// An NPY file of this type and shape.
fn npy(dtype: &str, fortran: bool, shape: &[usize], data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let (order, lengths) = (if fortran { "True" } else { "False" }, shape.iter().map(|length| format!("{length},")));
    let header =
        format!("{{'descr': '{dtype}', 'fortran_order': {order}, 'shape': ({})}}\n", lengths.collect::<String>());
    [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), &Vec::from_iter(data)].concat()
}

fn doubles(shape: &[usize], values: impl IntoIterator<Item = f64>) -> Vec<u8> {
    npy("<f8", false, shape, values.into_iter().flat_map(f64::to_le_bytes))
}

/// Equal, with NaN equal to itself.
fn same(a: &[f64], b: &[f64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b || (a.is_nan() && b.is_nan()))
}

/// Points near the origin or far from it, in either precision, some not finite, with a field of each type.
fn random_cloud(random: &mut Random, rows: usize) -> Cloud {
    let (origin, single) = [(0.0, true), (0.0, false), (5e6, false)][random.random_range(0..3)];
    let mut coordinate = |_| match origin + random.random_range(-50.0..50.0) {
        _ if random.random_bool(0.02) => [f64::NAN, f64::INFINITY][random.random_range(0..2)],
        value if single => f64::from(value as f32),
        value => value,
    };
    let mut cloud = Cloud::new((0..rows).map(|_| [0; 3].map(&mut coordinate)).collect());
    macro_rules! fields {
        ($($name:literal: $type:ty),*) => {
            vec![$(Field::new($name, (0..rows).map(|_| random.random::<$type>()).collect::<Vec<_>>())),*]
        };
    }
    cloud.fields = fields!("red": u8, "green": u8, "blue": u8, "intensity": u16, "a": i8, "b": i16, "c": u32, "d": i32,
        "gps_time": f64, "sharp_score": f32, "": u16);
    cloud
}
