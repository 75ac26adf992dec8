//! Where each point format keeps its standard attributes.

use crate::columns::Kind;

/// The formats from this one on have the layout of LAS 1.4.
pub(super) const FIRST_EXTENDED: u8 = 6;

/// A place in a point's record.
pub(super) struct Slot {
    pub name: &'static str,
    pub kind: Kind,
    pub offset: usize,
    /// For a part of a byte: its lowest bit, and its largest value.
    pub bits: Option<(u8, u8)>,
}

/// A name, a type, and for a part of a byte its number of bits.
type Part = (&'static str, Kind, u8);

const LEGACY: &[Part] = &[
    ("intensity", Kind::U16, 0),
    ("return_number", Kind::U8, 3),
    ("number_of_returns", Kind::U8, 3),
    ("scan_direction_flag", Kind::U8, 1),
    ("edge_of_flight_line", Kind::U8, 1),
    ("classification", Kind::U8, 5),
    ("synthetic", Kind::U8, 1),
    ("key_point", Kind::U8, 1),
    ("withheld", Kind::U8, 1),
    ("scan_angle_rank", Kind::I8, 0),
    ("user_data", Kind::U8, 0),
    ("point_source_id", Kind::U16, 0),
];
const EXTENDED: &[Part] = &[
    ("intensity", Kind::U16, 0),
    ("return_number", Kind::U8, 4),
    ("number_of_returns", Kind::U8, 4),
    ("synthetic", Kind::U8, 1),
    ("key_point", Kind::U8, 1),
    ("withheld", Kind::U8, 1),
    ("overlap", Kind::U8, 1),
    ("scanner_channel", Kind::U8, 2),
    ("scan_direction_flag", Kind::U8, 1),
    ("edge_of_flight_line", Kind::U8, 1),
    ("classification", Kind::U8, 0),
    ("user_data", Kind::U8, 0),
    ("scan_angle", Kind::I16, 0),
    ("point_source_id", Kind::U16, 0),
];
const TIME: &[Part] = &[("gps_time", Kind::F64, 0)];
const COLOUR: &[Part] = &[("red", Kind::U16, 0), ("green", Kind::U16, 0), ("blue", Kind::U16, 0)];
const INFRARED: &[Part] = &[("nir", Kind::U16, 0)];
const WAVEFORM: &[Part] = &[
    ("wavepacket_index", Kind::U8, 0),
    ("wavepacket_offset", Kind::U64, 0),
    ("wavepacket_size", Kind::U32, 0),
    ("return_point_wave_location", Kind::F32, 0),
    ("x_t", Kind::F32, 0),
    ("y_t", Kind::F32, 0),
    ("z_t", Kind::F32, 0),
];

/// The slots after the coordinates, and the bytes that a record takes without extra ones.
pub(super) fn of_format(number: u8) -> las::Result<(Vec<Slot>, usize)> {
    let format = las::point::Format::new(number)?;
    let groups = [
        (true, if format.is_extended { EXTENDED } else { LEGACY }),
        (format.has_gps_time, TIME),
        (format.has_color, COLOUR),
        (format.has_nir, INFRARED),
        (format.has_waveform, WAVEFORM),
    ];
    let (mut slots, mut bit) = (Vec::new(), 3 * 32);
    for &(name, kind, bits) in groups.into_iter().filter(|(present, _)| *present).flat_map(|(_, parts)| parts) {
        slots.push(Slot { name, kind, offset: bit / 8, bits: (bits > 0).then(|| ((bit % 8) as u8, (1 << bits) - 1)) });
        bit += if bits > 0 { usize::from(bits) } else { 8 * kind.size() };
    }
    Ok((slots, bit / 8))
}
