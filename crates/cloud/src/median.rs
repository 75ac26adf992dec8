//! The median.

/// The middle value, or the upper of the two middle ones. `None` if there are no values.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    let middle = values.len() / 2;
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_the_middle_of_the_sorted_values() {
        assert_eq!([median([]), median([3.0, 1.0, 2.0]), median([4.0, 1.0, 3.0, 2.0])], [None, Some(2.0), Some(3.0)]);
    }
}
