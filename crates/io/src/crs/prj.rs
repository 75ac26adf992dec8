//! The `.prj` file beside another, which holds WKT, Arc/Info's older lines of keywords, or PROJ's parameters.

use std::collections::HashMap;
use std::path::Path;

use sfd_cloud::CoordinateSystem;

use super::{FOOT, epsg, wkt};
use crate::Document;
use crate::text::{decode, statements};

/// Gives a document that states no system that of the `.prj` file beside its `path`, if there is one.
pub(crate) fn read_beside(path: &Path, document: &mut Document) {
    let Some(bytes) = ["prj", "PRJ", "Prj"].iter().find_map(|name| std::fs::read(path.with_extension(name)).ok())
    else {
        return;
    };
    match parse(&bytes) {
        Some(system) => document.system = document.with_own_heights(system),
        None => document.notes.push("the .prj file beside it names no known system; give one with --crs".into()),
    }
}

pub(crate) fn parse(bytes: &[u8]) -> Option<CoordinateSystem> {
    let text = decode(bytes);
    arc_info(&text.to_uppercase()).or_else(|| super::parse(&text)).or_else(|| proj(&text))
}

/// Only its units are taken, if it has any.
fn proj(text: &str) -> Option<CoordinateSystem> {
    let value = |key: &str| text.split_whitespace().find_map(|word| word.strip_prefix(key));
    let unit = |name, factor| match value(name) {
        Some("m") => Some(1.0),
        Some("ft" | "us-ft") => Some(FOOT),
        _ => value(factor)?.parse().ok(),
    };
    let degrees = ["longlat", "latlong"].contains(&value("+proj=")?);
    let (flat, height_unit) = (unit("+units=", "+to_meter="), unit("+vunits=", "+vto_meter="));
    let unit = (!degrees).then_some(flat.unwrap_or(1.0));
    (degrees || flat.or(height_unit).is_some()).then_some(CoordinateSystem {
        wkt: None,
        unit,
        height_unit,
        degrees,
        is_stated: true,
    })
}

/// Its units are always known, and its place on Earth if it is a zone of UTM.
fn arc_info(text: &str) -> Option<CoordinateSystem> {
    let pairs = statements(text).filter_map(|(_, line)| line.split_once(char::is_whitespace));
    let lines: HashMap<&str, &str> =
        pairs.filter_map(|(key, rest)| Some((key, rest.split_whitespace().next()?))).collect();
    let number = |key| lines.get(key).and_then(|value| value.parse::<f64>().ok());
    let unit = |key| match *lines.get(key)? {
        "METERS" | "METER" | "METRES" => Some(1.0),
        "FEET" | "FOOT" => Some(FOOT),
        // A number is the units in a metre.
        _ => number(key).map(f64::recip),
    };
    let utm = || {
        let (zone, shift) = (number("ZONE")?, [number("XSHIFT"), number("YSHIFT")].map(Option::unwrap_or_default));
        let half = if zone < 0.0 || shift[1] == 1e7 { 'S' } else { 'N' };
        let is_plain =
            shift[0] == 0.0 && [0.0, 1e7].contains(&shift[1]) && unit("UNITS").is_none_or(|unit| unit == 1.0);
        epsg::projected(&format!("{} / UTM zone {}{half}", lines.get("DATUM").filter(|_| is_plain)?, zone.abs()))
    };
    let projection = *lines.get("PROJECTION")?;
    let bare = CoordinateSystem {
        unit: unit("UNITS"),
        degrees: projection == "GEOGRAPHIC",
        is_stated: true,
        ..CoordinateSystem::default()
    };
    let system = (projection == "UTM").then(utm).flatten().map_or(bare, wkt::system);
    Some(unit("ZUNITS").into_iter().fold(system, wkt::with_height_unit))
}
