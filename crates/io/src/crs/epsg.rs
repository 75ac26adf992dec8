//! Look-ups in EPSG's table.

use super::wkt;

/// A system's WKT.
pub(crate) fn wkt(code: u16) -> Option<&'static str> {
    epsg_utils::epsg_to_wkt2(code.into()).ok()
}

/// A unit of length, in metres. The table holds only systems, so it is read from one that uses it.
pub(crate) fn unit(code: u16) -> Option<f64> {
    const UNITS_OF_LENGTH: std::ops::Range<u16> = 9001..9400;
    let id = format!(r#",ID["EPSG",{}]]"#, UNITS_OF_LENGTH.contains(&code).then_some(code)?);
    all().find_map(|text| {
        let (_, arguments) = text[..text.find(&id)?].rsplit_once("LENGTHUNIT[")?;
        arguments.rsplit_once("\",").filter(|_| !arguments.contains('['))?.1.parse().ok()
    })
}

/// The WKT of the projected system of this name, whatever its case, spaces and punctuation.
pub(crate) fn projected(name: &str) -> Option<&'static str> {
    let letters = |name: &str| name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    let wanted = letters(name);
    all().find(|text| text.starts_with("PROJCRS") && letters(wkt::name(text)) == wanted)
}

fn all() -> impl Iterator<Item = &'static str> {
    (0..=i16::MAX as u16).filter_map(wkt)
}
