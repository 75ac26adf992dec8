//! Coordinate systems: from text, from EPSG's table, from a `.prj` file, or from the user.

pub(crate) mod epsg;
pub(crate) mod prj;
pub(crate) mod wkt;

use std::path::Path;
use std::str::FromStr;

use sfd_cloud::CoordinateSystem;

use crate::Document;
use crate::error::{Outcome, quoted};
use crate::format::extension;

pub(crate) const FOOT: f64 = 0.3048;

/// The system that the user says a file is in. It is parsed from `EPSG:25832`, from `EPSG:2263+5703` with a system of
/// heights, from WKT, or from the name of a `.prj` or `.wkt` file.
#[derive(Clone, Debug, PartialEq)]
pub struct Crs(CoordinateSystem);

impl FromStr for Crs {
    type Err = String;

    fn from_str(text: &str) -> Outcome<Self> {
        let system = match extension(Path::new(text)).as_str() {
            "prj" | "wkt" => prj::parse(&std::fs::read(text).map_err(|error| format!("{text}: {error}"))?),
            _ => parse(text),
        };
        match system.filter(|system| system.wkt.is_some() || system.degrees) {
            Some(system) if system.degrees => Err(format!(
                "{} is in degrees; name the projected system that the coordinates are in, since none is converted",
                quoted(text)
            )),
            Some(system) if system.unit.is_some() => Ok(Self(system)),
            _ => Err(format!(
                "{} is no known system for x and y; give EPSG:N, EPSG:N+M, WKT or a .prj file",
                quoted(text)
            )),
        }
    }
}

/// From WKT, or from EPSG's codes as in `EPSG:25832`, `2263+5703` or `urn:ogc:def:crs:EPSG::25832`.
pub(crate) fn parse(text: &str) -> Option<CoordinateSystem> {
    let text = text.trim();
    if text.contains('[') {
        return Some(wkt::system(text));
    }
    let of_code = |text: &str| {
        let (authority, code) = text.trim().rsplit_once([':', ' ', '/']).unwrap_or(("EPSG", text.trim()));
        epsg::wkt(code.parse().ok().filter(|_| authority.to_uppercase().contains("EPSG"))?)
    };
    Some(match text.split_once('+') {
        Some((flat, height)) => {
            let height = of_code(height).filter(|height| wkt::is_vertical(height))?;
            wkt::system(&wkt::compound(of_code(flat)?, height))
        }
        None => wkt::system(of_code(text)?),
    })
}

impl Document {
    /// What the file says about its coordinates.
    pub fn coordinate_system(&self) -> CoordinateSystem {
        self.system.clone()
    }

    /// Says what system the coordinates are in, and changes none of them. If the file gave z a unit of its own and the
    /// new system gives it none, z keeps that unit.
    pub fn set_crs(&mut self, Crs(given): &Crs) {
        self.replace_system(self.with_own_heights(given.clone()));
    }

    pub(crate) fn with_own_heights(&self, system: CoordinateSystem) -> CoordinateSystem {
        let own = self.system.height_unit.filter(|_| self.system.unit.is_none() || self.height_scale() != 1.0);
        match own.filter(|_| system.height_unit.is_none()) {
            Some(unit) => wkt::with_height_unit(system, unit),
            None => system,
        }
    }

    pub(crate) fn replace_system(&mut self, system: CoordinateSystem) {
        self.system = system;
        self.las.iter_mut().for_each(|source| source.replace_system(None));
    }
}
