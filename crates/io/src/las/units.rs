//! The coordinate system and the units that a LAS file states, in WKT or in GeoTIFF's keys.

use las::raw::Vlr;

use super::{GEO_KEYS, WKT, is, text};
use crate::crs::{self, FOOT, SURVEY_FOOT, Units};

const MODEL_TYPE: u16 = 1024;
const GEOGRAPHIC: u16 = 2;
const PROJECTED_SYSTEM: u16 = 3072;
const LINEAR_UNIT: u16 = 3076;
const VERTICAL_SYSTEM: u16 = 4096;
const VERTICAL_UNIT: u16 = 4099;

/// The WKT's, with the keys' where it says nothing.
pub(super) fn of(records: &[Vlr]) -> Units {
    let find = |id| records.iter().find(|record| is(record, id)).map(|record| &record.data);
    let keys = find(GEO_KEYS).map(|keys| of_keys(keys)).unwrap_or_default();
    let wkt = find(WKT).map(|wkt| Units::of_wkt(&text(wkt))).unwrap_or_default();
    Units {
        degrees: wkt.degrees || (keys.degrees && wkt.horizontal.is_none()),
        horizontal: wkt.horizontal.or(keys.horizontal),
        vertical: wkt.vertical.or(keys.vertical),
    }
}

/// The file's own text, or else that of the keys' EPSG codes.
pub(super) fn wkt(records: &[Vlr]) -> Option<String> {
    let find = |id| records.iter().find(|record| is(record, id)).map(|record| &record.data);
    if let Some(wkt) = find(WKT).map(|wkt| text(wkt)).filter(|wkt| wkt.contains('[')) {
        return Some(wkt);
    }
    let keys = find(GEO_KEYS)?;
    let (flat, units) = (crs::wkt_of(key(keys, PROJECTED_SYSTEM)?)?, of_keys(keys));
    // Keys may give a code and overrule its unit, and then the code's text would be wrong.
    if units.horizontal.zip(Units::of_wkt(flat).horizontal).is_some_and(|(a, b)| (a / b - 1.0).abs() > 1e-4) {
        return None;
    }
    let code = key(keys, VERTICAL_SYSTEM).filter(|code| (1024..32767).contains(code));
    let authority = code.map(|code| format!(r#",AUTHORITY["EPSG","{code}"]"#)).unwrap_or_default();
    Some(match units.vertical.or(code.and(units.horizontal)) {
        Some(unit) => format!(
            r#"COMPD_CS["unnamed",{flat},VERT_CS["unnamed",VERT_DATUM["unknown",2005],UNIT["unnamed",{unit}]{authority}]]"#
        ),
        None => flat.into(),
    })
}

fn key(data: &[u8], key: u16) -> Option<u16> {
    let numbers: Vec<u16> = data.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect();
    numbers.as_chunks::<4>().0.iter().find(|entry| entry[0] == key).map(|entry| entry[3])
}

fn of_keys(data: &[u8]) -> Units {
    let value = |number| key(data, number);
    let unit = |key| match value(key)? {
        9001 => Some(1.0),
        9002 => Some(FOOT),
        9003 => Some(SURVEY_FOOT),
        _ => None,
    };
    let projected = || Units::of_wkt(crs::wkt_of(value(PROJECTED_SYSTEM)?)?).horizontal;
    // Only NAVD88 and NGVD29 in feet. Their codes in metres are often given for heights in feet, so they say nothing.
    let in_feet = || matches!(value(VERTICAL_SYSTEM)?, 5702 | 6360 | 8228).then_some(SURVEY_FOOT);
    Units {
        degrees: value(MODEL_TYPE) == Some(GEOGRAPHIC),
        horizontal: unit(LINEAR_UNIT).or_else(projected),
        vertical: unit(VERTICAL_UNIT).or_else(in_feet),
    }
}
