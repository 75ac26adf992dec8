//! Which columns of a table are the coordinates: those that names say, or the first three if they can be nothing else.

use sfd_cloud::{Field, Values};

use crate::error::Outcome;
use crate::names::{self, AXES};

/// Fewer rows show no pattern.
const FEWEST_ROWS: usize = 8;
/// A table of this many columns is a grid, unless it has this many times as many rows.
pub(crate) const WIDE: usize = 16;

/// Gives the columns the user's names, if there are any, and finds the coordinates among them.
pub(crate) fn find(columns: &mut [Field], user_names: Option<&[String]>) -> Outcome<[usize; 3]> {
    if let Some(user_names) = user_names {
        names::rename(columns, user_names)?;
        return names::axes_of(columns);
    }
    let own_names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
    let says_nothing = names::find_axes(&own_names) == [None; 3] && !own_names.into_iter().any(names::is_attribute);
    if columns.len() == 3 && says_nothing {
        columns.iter_mut().for_each(|column| column.name.clear());
    }
    let axes = names::axes_of(columns).map_err(|cause| with_cure(&cause, columns))?;
    match columns.iter().all(|column| column.name.is_empty()).then(|| other_reading(columns)).flatten() {
        Some(reading) => Err(with_cure(&reading, columns)),
        None => Ok(axes),
    }
}

/// A cause, followed by the `--columns` that is likeliest to settle it.
pub(crate) fn with_cure(cause: &str, columns: &[Field]) -> String {
    if columns.len() < 3 {
        return cause.into();
    }
    let could_be = |at: usize| finite(&columns[at].values).next().is_some() && role(columns, at).is_none();
    let first_three = |test: &dyn Fn(usize) -> bool| (0..columns.len() - 2).find(|&start| (start..start + 3).all(test));
    let measured = first_three(&|at| could_be(at) && !is_whole(&columns[at].values));
    let start = measured.filter(|&start| start <= 3).or_else(|| first_three(&could_be)).unwrap_or(0);
    let name = |at: usize| match columns[at].name.as_str() {
        _ if (start..start + 3).contains(&at) => AXES[at - start],
        own if own.starts_with(char::is_alphabetic) && own == names::key(own) && !AXES.contains(&own) => own,
        _ => "_",
    };
    let names: Vec<&str> = if columns.len() < start + WIDE {
        (0..columns.len()).map(name).collect()
    } else {
        (0..start + 3).map(name).chain([names::REST]).collect()
    };
    format!("{cause}; say which columns are coordinates, as in --columns {}", names.join(","))
}

/// What else than `x y z` the first three columns of an unnamed table may be.
fn other_reading(columns: &[Field]) -> Option<String> {
    if is_grid(columns) {
        let (rows, width) = (columns[0].values.len(), columns.len());
        return Some(format!(
            "{rows} × {width} values look like a grid or an image (a depth image in NPY needs --intrinsics)"
        ));
    }
    if columns[0].values.len() < FEWEST_ROWS {
        return None;
    }
    let own_role = (0..3).find_map(|at| Some(format!("column {} {}", at + 1, role(columns, at)?)));
    own_role.or_else(|| follows_indices(columns).then(|| "column 1 holds whole numbers, as an identifier does".into()))
}

/// Whether the columns are too many for the rows, or each is nearly the same as the next.
fn is_grid(columns: &[Field]) -> bool {
    let rows = columns[0].values.len();
    let alike = |pair: &[Field]| {
        let [a, b] = [0, 1].map(|at| pair[at].values.numbers().step_by(rows / 1000 + 1));
        let (low, high) = range(a.clone());
        a.zip(b).all(|(a, b)| (a - b).abs() < 0.1 * (high - low))
    };
    let smooth = rows >= FEWEST_ROWS && columns.len() > 3 && columns.windows(2).all(alike);
    smooth || (columns.len() >= WIDE && (3..WIDE * columns.len()).contains(&rows))
}

/// What a column does, if its values rule out a coordinate.
fn role(columns: &[Field], at: usize) -> Option<&'static str> {
    let values = &columns[at].values;
    let size = |values| finite(values).take(1000).map(f64::abs).fold(0.0, f64::max);
    if at == 0
        && size(values) > 1e8
        && columns[1..].iter().take(3).all(|other| size(values) > 20.0 * size(&other.values))
    {
        return Some("looks like a time stamp");
    }
    if is_whole(values) {
        let has_other_reading = columns.len() > 3 || (at == 0 && are_measured(&columns[1..]));
        return (has_other_reading && numbers_rows(values)).then_some("counts the rows");
    }
    // A cloud may be sorted by x, but then a normal or a colour follows its coordinates, and no fourth length.
    let rises = || finite(values).is_sorted() && steps(values).filter(|&step| step > 0.0).count() > values.len() / 4;
    let is_clock = at == 0 && columns.len() > 3 && rises() && (are_lengths(&columns[1..4]) || is_even(values));
    is_clock.then_some("looks like a time stamp")
}

/// Whether whole numbers are all different, and either in order or too close together to be so by chance.
fn numbers_rows(values: &Values) -> bool {
    let mut sorted: Vec<f64> = finite(values).collect();
    let in_order = sorted.is_sorted();
    sorted.sort_unstable_by(f64::total_cmp);
    let dense = || sorted[sorted.len() - 1] - sorted[0] < 4.0 * sorted.len() as f64;
    sorted.len() >= FEWEST_ROWS && sorted.is_sorted_by(|a, b| a < b) && (in_order || dense())
}

/// Whether whole numbers, such as a scan's number or a row and a column, come before three measured values.
fn follows_indices(columns: &[Field]) -> bool {
    let indices = columns.iter().take_while(|column| is_whole(&column.values)).count();
    match columns.get(indices..indices + 3) {
        Some(next) if indices == 1 => are_measured(next) && !columns.get(3..6).is_some_and(are_normals),
        Some(next) if indices == 2 => are_lengths(next),
        // Three whole numbers are as often a voxel, with a normal or a colour after it.
        Some(next) if indices > 2 => are_lengths(next) && indices + 3 == columns.len(),
        _ => false,
    }
}

fn are_measured(columns: &[Field]) -> bool {
    columns.iter().all(|column| finite(&column.values).any(|value| value.fract() != 0.0))
}

/// Measured values, of which the last is too large for a part of a normal, a colour or a score.
fn are_lengths(columns: &[Field]) -> bool {
    are_measured(columns) && finite(&columns[2].values).any(|value| value.abs() > 1.001)
}

fn are_normals(columns: &[Field]) -> bool {
    let squared = |row| columns.iter().map(|column| column.values.get(row).powi(2)).sum::<f64>();
    !(0..columns[0].values.len()).any(|row| (squared(row) - 1.0).abs() > 0.02)
}

/// Whether nine in ten steps from row to row are the same.
fn is_even(values: &Values) -> bool {
    let mut steps: Vec<f64> = steps(values).collect();
    steps.sort_unstable_by(f64::total_cmp);
    let [low, high] = [1, 19].map(|twentieth| steps[steps.len() * twentieth / 20]);
    high < 1.1 * low
}

pub(crate) fn is_whole(values: &Values) -> bool {
    finite(values).next().is_some() && finite(values).all(|value| value.fract() == 0.0)
}

fn finite(values: &Values) -> impl Iterator<Item = f64> {
    values.numbers().filter(|value| value.is_finite())
}

fn steps(values: &Values) -> impl Iterator<Item = f64> {
    finite(values).zip(finite(values).skip(1)).map(|(a, b)| b - a)
}

fn range(numbers: impl Iterator<Item = f64>) -> (f64, f64) {
    numbers.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)))
}
