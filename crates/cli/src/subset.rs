//! `--crop` and `--voxel`.

use clap::Args;
use sfd_cloud::Bounds;
use sfdnet::Subset;

/// Which of a file's rows are used.
#[derive(Args)]
pub struct SubsetFlags {
    /// Keep only the points in this box: XMIN,YMIN,ZMIN,XMAX,YMAX,ZMAX, where a limit may be inf or -inf
    #[arg(long, value_name = "BOX", allow_hyphen_values = true, value_parser = parse_box)]
    crop: Option<Bounds>,
    /// Keep only one point in each cube of this side, in the cloud's units
    #[arg(long, value_name = "LENGTH", value_parser = parse_length)]
    voxel: Option<f64>,
}

impl SubsetFlags {
    pub fn get(&self) -> Subset {
        Subset { crop: self.crop, voxel: self.voxel }
    }
}

fn parse_box(text: &str) -> Result<Bounds, &'static str> {
    let numbers: Result<Vec<f64>, _> = text.split(',').map(|number| number.trim().parse()).collect();
    match numbers.as_deref() {
        Ok(&[x0, y0, z0, x1, y1, z1]) if x0 <= x1 && y0 <= y1 && z0 <= z1 => {
            Ok(Bounds { min: [x0, y0, z0], max: [x1, y1, z1] })
        }
        _ => Err("expected six numbers: the lowest x, y and z, then the highest"),
    }
}

fn parse_length(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|length: &f64| length.is_normal() && *length > 0.0).ok_or("expected a positive length")
}
