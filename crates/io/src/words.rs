//! Numbers that are written as words.

use sfd_cloud::Values;

use crate::columns::{Kind, narrowest};
use crate::error::{Outcome, quoted};
use crate::names::find_axes;

/// A word as a number. The usual ways to write a missing value are NaN.
pub(crate) fn number(word: &str) -> Option<f64> {
    const MISSING: [&str; 9] = ["", "NA", "N/A", "#N/A", "null", "nan(ind)", "1.#QNAN", "1.#IND", "1.#INF"];
    word.parse().ok().or_else(|| {
        let bare = if word.len() > 1 { word.trim_start_matches('-') } else { word };
        let bare = if bare.contains('#') { bare.trim_end_matches('0') } else { bare };
        MISSING.iter().any(|missing| bare.eq_ignore_ascii_case(missing)).then_some(f64::NAN)
    })
}

/// Gathers a column of words whose type a header declared. Writers often print more than that type holds, such as
/// survey coordinates under `float`; the column then comes out wider, and loses nothing.
pub(crate) struct Words {
    declared: Kind,
    values: Values,
    beyond_f32: bool,
}

impl Words {
    pub fn new(declared: Kind) -> Self {
        let gathered = if matches!(declared, Kind::U64 | Kind::I64) { declared } else { Kind::F64 };
        Self { declared, values: gathered.cast(std::iter::empty()), beyond_f32: false }
    }

    pub fn push(&mut self, word: &str) -> Outcome<()> {
        let pushed = match &mut self.values {
            Values::U64(values) => word.parse().ok().map(|value| values.push(value)),
            Values::I64(values) => word.parse().ok().map(|value| values.push(value)),
            Values::F64(values) => number(word).map(|value| {
                self.beyond_f32 = self.beyond_f32 || (self.declared == Kind::F32 && !f32_keeps_digits(word, value));
                values.push(value);
            }),
            _ => None,
        };
        pushed.ok_or_else(|| format!("{} is not a number", quoted(word)))
    }

    /// Keeps all the coordinates among these named columns in double precision if one of them needs it.
    pub fn share_precision<'a>(columns: impl Iterator<Item = (&'a str, &'a mut Words)>) {
        let (names, mut columns): (Vec<_>, Vec<_>) = columns.unzip();
        let axes = find_axes(&names).into_iter().flatten();
        // Far from the origin a value such as 289814.2 prints the same from an `f32` that is a centimetre away.
        let moves = |value: f64| (f64::from(value as f32) - value).abs() > 1e-4 && value.is_finite();
        if axes.clone().any(|axis| columns[axis].beyond_f32 || columns[axis].values.numbers().any(moves)) {
            axes.for_each(|axis| columns[axis].beyond_f32 = true);
        }
    }

    pub fn finish(self) -> Values {
        let Values::F64(numbers) = &self.values else { return self.values };
        let fits =
            if self.declared == Kind::F32 { !self.beyond_f32 } else { self.declared.holds(self.values.numbers()) };
        match self.declared {
            kind if fits && kind != Kind::F64 => kind.cast(numbers.iter().copied()),
            Kind::F32 | Kind::F64 => self.values,
            _ => narrowest(numbers),
        }
    }
}

/// Whether the nearest `f32` would be printed as this word again.
fn f32_keeps_digits(word: &str, value: f64) -> bool {
    let (digits, exponent) = word.split_once(['e', 'E']).unwrap_or((word, "0"));
    let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let last_place = 10f64.powi(exponent.parse::<i32>().unwrap_or(0).saturating_sub(decimals as i32));
    !value.is_finite() || (f64::from(value as f32) - value).abs() <= 0.500_001 * last_place
}
