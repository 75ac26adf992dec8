//! The coordinate system and the units that a LAS file states, in WKT or in GeoTIFF's keys.

use las::raw::Vlr;
use sfd_cloud::CoordinateSystem;

use super::{GEO_KEYS, WKT, is, text};
use crate::crs::{epsg, wkt};

const MODEL_TYPE: u16 = 1024;
const GEOGRAPHIC: u16 = 2;
const GEOCENTRIC: u16 = 3;
const GEODETIC_SYSTEM: u16 = 2048;
const PROJECTED_SYSTEM: u16 = 3072;
const LINEAR_UNIT: u16 = 3076;
const VERTICAL_SYSTEM: u16 = 4096;
const VERTICAL_UNIT: u16 = 4099;

/// The WKT's, with the keys' units where it states none. With it comes a warning, if z's unit is in doubt.
pub(super) fn of(records: &[Vlr]) -> (CoordinateSystem, Option<String>) {
    let find = |id| records.iter().find(|record| is(record, id)).map(|record| &record.data);
    let keys = Keys::parse(find(GEO_KEYS).map_or(&[], |data| &data[..]));
    let Some(own) = find(WKT).map(|data| text(data)).filter(|text| text.contains('[')).map(|text| wkt::system(&text))
    else {
        let system = CoordinateSystem { is_stated: find(GEO_KEYS).is_some(), ..keys.system() };
        let doubt = keys.doubt(&system);
        return (system, doubt);
    };
    let other = keys.system();
    let degrees = own.degrees || (other.degrees && own.unit.is_none());
    let (system, has_heights) =
        (CoordinateSystem { unit: own.unit.or(other.unit), degrees, ..own }, own.height_unit.is_some());
    let system = other.height_unit.filter(|_| !has_heights).into_iter().fold(system, wkt::with_height_unit);
    let doubt = keys.doubt(&system).filter(|_| !has_heights);
    (system, doubt)
}

/// Each is a key's number, where its value is kept, how many it has, and the value.
struct Keys(Vec<[u16; 4]>);

impl Keys {
    fn parse(data: &[u8]) -> Self {
        let numbers: Vec<u16> = data.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect();
        Self(numbers.as_chunks().0.to_vec())
    }

    fn get(&self, key: u16) -> Option<u16> {
        self.0.iter().find(|entry| entry[0] == key).map(|entry| entry[3])
    }

    /// The text of a key's code, and its unit. A key for the unit overrules the code's own.
    fn part(&self, text: Option<&str>, unit_key: u16) -> (Option<String>, Option<f64>) {
        let own = text.map(wkt::system).and_then(|system| system.unit.or(system.height_unit));
        match self.get(unit_key).and_then(epsg::unit) {
            Some(unit) if own.is_none_or(|own| (own / unit - 1.0).abs() > 1e-4) => {
                (text.and_then(|text| wkt::with_unit(text, unit)), Some(unit))
            }
            _ => (text.map(String::from), own),
        }
    }

    fn system(&self) -> CoordinateSystem {
        let model = self.get(MODEL_TYPE);
        let code = self.get(if model == Some(GEOCENTRIC) { GEODETIC_SYSTEM } else { PROJECTED_SYSTEM });
        let (flat, unit) = self.part(code.and_then(epsg::wkt), LINEAR_UNIT);
        let heights = self.get(VERTICAL_SYSTEM).and_then(epsg::wkt).filter(|text| wkt::is_vertical(text));
        let (heights, height_unit) = self.part(heights, VERTICAL_UNIT);
        let mut system = flat.as_deref().map(wkt::system).unwrap_or_default();
        (system.unit, system.degrees) = (unit, system.degrees || model == Some(GEOGRAPHIC));
        match (flat, heights) {
            // The code was for heights too.
            _ if system.height_unit.is_some() => system,
            (Some(flat), Some(heights)) => {
                CoordinateSystem { wkt: Some(wkt::compound(&flat, &heights)), height_unit, ..system }
            }
            _ => height_unit.into_iter().fold(system, wkt::with_height_unit),
        }
    }

    /// The code of a system in metres is often given for heights in feet.
    fn doubt(&self, system: &CoordinateSystem) -> Option<String> {
        let code = self.get(VERTICAL_SYSTEM).filter(|_| self.get(VERTICAL_UNIT).is_none())?;
        (system.height_unit == Some(1.0) && system.height_scale() != 1.0).then(|| {
            format!("z is taken in metres, as EPSG:{code} says, unlike x and y; if it is not, give --crs EPSG:N+M")
        })
    }
}
