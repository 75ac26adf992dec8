//! Colours, which every format keeps in a range of its own.

use sfd_cloud::{Cloud, Values};

use crate::columns::{Column, Kind};
use crate::names::{COLOUR, find_colour};

/// Where colours go that a format's own fields would round. CloudCompare would take `red_full` for the colour itself.
const EXACT: [&str; 3] = ["colour_r", "colour_g", "colour_b"];

/// Sets the colour fields from scores.
pub(crate) fn paint(cloud: &mut Cloud, scores: &[f32]) {
    const STOPS: [[f32; 3]; 3] = [[200.0, 200.0, 200.0], [250.0, 200.0, 40.0], [220.0, 20.0, 30.0]];
    let found = find_colour(&cloud.fields);
    for channel in 0..3 {
        let shade = |score: &f32| {
            let along = if score.is_nan() { 0.0 } else { 2.0 * score.clamp(0.0, 1.0) };
            let stop = usize::from(along > 1.0);
            let (from, to) = (STOPS[stop][channel], STOPS[stop + 1][channel]);
            (from + (to - from) * (along - stop as f32)).round() as u8
        };
        if let Some(at) = found {
            cloud.fields[at[channel]].name = COLOUR[channel].into();
        }
        cloud.set_field(COLOUR[channel], scores.iter().map(shade).collect::<Vec<_>>().into());
    }
}

/// Turns the three colour columns into `red`, `green` and `blue` of this kind, 8 or 16 bits, over its whole range.
/// Where that rounds them, the originals are appended too.
pub(crate) fn convert(columns: &mut Vec<Column>, at: [usize; 3], kind: Kind) {
    let target = if kind == Kind::U8 { 255.0 } else { 65535.0 };
    let values = || at.iter().flat_map(|&at| columns[at].numbers());
    let largest = values().fold(0.0, f64::max);
    // Many files hold 8-bit colours in wider fields, so the values say more than the type.
    let full = match columns[at[0]].kind {
        Kind::F32 | Kind::F64 if largest <= 1.0 => 1.0,
        _ if largest <= 255.0 => 255.0,
        _ => 65535.0,
    };
    let scaled = |value: f64| value * target / full;
    let exact = values().map(scaled).all(|value| (value - value.round().clamp(0.0, target)).abs() < 1e-3);
    for (channel, at) in at.into_iter().enumerate() {
        let rounded: Values = kind.cast(columns[at].numbers().map(|value| scaled(value).round()));
        let original = std::mem::replace(&mut columns[at], Column::owned(COLOUR[channel], rounded));
        if !exact {
            columns.push(Column { name: EXACT[channel].into(), ..original });
        }
    }
}
