//! Finding the column that says which rows are sharp.

use sfd_cloud::{Cloud, Values};

use crate::error::Outcome;

const CURE: &str = "name the column, as in --columns x,y,z,label";

pub(crate) fn find(cloud: &Cloud) -> Outcome<Vec<bool>> {
    if let Some(field) = cloud.fields.iter().find(|field| field.name.eq_ignore_ascii_case("label")) {
        return flags(&field.values).map_err(|found| format!("a label must be 0 or 1, but {found}"));
    }
    let unnamed: Vec<&Values> = cloud.fields.iter().filter(|f| f.name.is_empty()).map(|f| &f.values).collect();
    let last =
        unnamed.last().ok_or_else(|| format!("it has no labels: add a field `label` of 0s and 1s, or {CURE}"))?;
    let labels = flags(last).map_err(|found| format!("it has no labels: in the last column {found}; {CURE}"))?;
    match other_meaning(&unnamed) {
        Some(meaning) => Err(format!("the last column may be a label or the end of {meaning}; if a label, {CURE}")),
        None => Ok(labels),
    }
}

fn flags(values: &Values) -> Outcome<Vec<bool>> {
    match values.numbers().position(|value| value != 0.0 && value != 1.0) {
        Some(row) => Err(format!("row {} holds {}", row + 1, values.get(row))),
        None => Ok(values.numbers().map(|value| value == 1.0).collect()),
    }
}

/// What else a last column of 0s and 1s could be.
fn other_meaning(unnamed: &[&Values]) -> Option<&'static str> {
    let triple @ [a, b, last] = unnamed.last_chunk::<3>()?;
    let length = |row| triple.iter().map(|values| values.get(row).powi(2)).sum::<f64>();
    let fraction = |values: &&Values| values.numbers().all(|value| (0.0..=1.0).contains(&value));
    let byte = |values: &&Values| values.numbers().all(|value| value == f64::from(value as u8));
    let is_colour = |channels: &[&Values]| channels.iter().all(fraction) || channels.iter().all(byte);
    if (0..last.len()).map(length).all(|length| length.is_nan() || length == 0.0 || (length - 1.0).abs() < 0.02) {
        return Some("a normal");
    }
    let blue = unnamed.len().is_multiple_of(3) && is_colour(&[a, b]);
    let opaque = unnamed.last_chunk::<4>().is_some_and(|rgba| is_colour(rgba)) && last.numbers().all(|v| v == 1.0);
    (blue || opaque).then_some("a colour")
}
