//! What the user says about the input files.

use anyhow::{Result, ensure};
use clap::Args;
use sfd_io::{Choice, Crs, Intrinsics, ReadOptions, Returns};

#[derive(Args)]
#[command(next_help_heading = "Reading files")]
pub struct Reading {
    /// Names for the columns of a text, NumPy or KITTI file, as in x,y,z,_,label or _,x,y,z,...
    #[arg(long, global = true, value_name = "NAMES", value_delimiter = ',')]
    columns: Option<Vec<String>>,
    /// Leave out these fields
    #[arg(long, global = true, value_name = "NAMES", value_delimiter = ',')]
    drop: Vec<String>,
    /// Use only the points of these LAS classes, and keep the rest unscored [default: all but noise, 7 and 18]
    #[arg(long, global = true, value_name = "LIST", value_delimiter = ',')]
    class: Option<Vec<u8>>,
    /// Use only the first, last or only return of each pulse, and keep the rest unscored
    #[arg(long, global = true, value_name = "first|last|only")]
    returns: Option<Returns>,
    /// The system that the coordinates are in, in place of the file's: EPSG:N, EPSG:N+M with heights, WKT or a .prj file
    #[arg(long, global = true, value_name = "EPSG:N")]
    crs: Option<Crs>,
    /// The coordinates are lengths, even if they seem to be longitude and latitude
    #[arg(long, global = true)]
    not_degrees: bool,
    /// For a depth image, as NPY or 16-bit PNG: the focal lengths and the principal point, in pixels
    #[arg(long, global = true, value_name = "FX,FY,CX,CY")]
    intrinsics: Option<Intrinsics>,
    /// The length that a depth of 1 stands for [default: 0.001 for whole numbers, and else 1]
    #[arg(long, global = true, value_name = "U", requires = "intrinsics")]
    depth_unit: Option<f64>,
}

impl Reading {
    /// For training, whose settings keep nothing else about its files.
    pub fn only_columns(&self) -> Result<Option<&[String]>> {
        let chooses = self.class.is_some() || self.returns.is_some() || !self.drop.is_empty();
        ensure!(
            !(chooses || self.not_degrees || self.crs.is_some() || self.intrinsics.is_some()),
            "of the flags for reading files, training takes only --columns"
        );
        Ok(self.columns.as_deref())
    }

    pub fn options(&self) -> ReadOptions {
        let Self { returns, not_degrees, intrinsics, depth_unit, .. } = *self;
        let (columns, drop, choice) =
            (self.columns.clone(), self.drop.clone(), Choice { classes: self.class.clone(), returns });
        ReadOptions { columns, drop, choice, not_degrees, crs: self.crs.clone(), intrinsics, depth_unit }
    }
}
