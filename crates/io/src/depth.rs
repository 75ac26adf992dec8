//! Depth images, which a pinhole camera's intrinsics turn into points.

use std::io::Cursor;
use std::str::FromStr;

use png::{BitDepth, ColorType};
use sfd_cloud::{Cloud, Values};

use crate::columns::{Endian, Kind};
use crate::error::{Outcome, check_promise};
use crate::{Document, ReadOptions};

/// Deflate shrinks nothing by more than this.
const BEST_RATIO: usize = 1032;

/// A pinhole camera's focal lengths and principal point, in pixels: `fx, fy, cx, cy`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Intrinsics([f64; 4]);

impl TryFrom<&[f64]> for Intrinsics {
    type Error = &'static str;

    fn try_from(numbers: &[f64]) -> Result<Self, Self::Error> {
        match *numbers {
            [fx, fy, cx, cy] if fx.is_normal() && fy.is_normal() && (cx + cy).is_finite() => Ok(Self([fx, fy, cx, cy])),
            _ => Err("expected the focal lengths and the principal point in pixels, as in 525,525,319.5,239.5"),
        }
    }
}

impl FromStr for Intrinsics {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers: Vec<f64> = text.split(',').map(|number| number.trim().parse().unwrap_or(f64::NAN)).collect();
        numbers.as_slice().try_into()
    }
}

/// One point a pixel, row by row, with x to the right, y down and z ahead. A pixel without a depth is NaN.
pub(crate) fn unproject(depths: &Values, width: usize, options: &ReadOptions) -> Outcome<Document> {
    let Intrinsics([fx, fy, cx, cy]) = options.intrinsics.ok_or("a depth image needs --intrinsics FX,FY,CX,CY")?;
    let kind = Kind::of(depths);
    let unit = options.depth_unit.unwrap_or(if kind.is_float() { 1.0 } else { 0.001 });
    if !(unit.is_normal() && unit > 0.0) {
        return Err(format!("--depth-unit must be a positive length, but is {unit}"));
    }
    // Sensors mark a missing depth with either end of their range.
    let farthest = if kind == Kind::U16 { u16::MAX.into() } else { f64::INFINITY };
    let point = |(pixel, depth): (usize, f64)| {
        let z = if depth > 0.0 && depth < farthest { depth * unit } else { f64::NAN };
        [((pixel % width) as f64 - cx) * z / fx, ((pixel / width) as f64 - cy) * z / fy, z]
    };
    let mut document = Document::new(Cloud::new(depths.numbers().enumerate().map(point).collect()));
    document.pcd.grid = [width, depths.len() / width.max(1)];
    document.scanners = vec![Some([0.0; 3])];
    document.degrees = Some(false);
    Ok(document)
}

pub(crate) fn read_png(bytes: &[u8], options: &ReadOptions) -> Outcome<Document> {
    let damaged = |error| format!("it is not a whole PNG file: {error}");
    let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info().map_err(damaged)?;
    if reader.output_color_type() != (ColorType::Grayscale, BitDepth::Sixteen) {
        return Err("it is a picture; a depth image has one channel of 16 bits".into());
    }
    let (width, height) = (reader.info().width as usize, reader.info().height as usize);
    check_promise(width.saturating_mul(height), 2, bytes.len() * BEST_RATIO)?;
    let mut pixels = vec![0; 2 * width * height];
    reader.next_frame(&mut pixels).map_err(damaged)?;
    unproject(&Kind::U16.column(&pixels, 2, 0, Endian::Big), width, options)
}
