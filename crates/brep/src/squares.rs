//! Sparse linear least squares, by Cholesky's factors within the envelope of the normal equations.

/// Unknowns that share equations with many others should come last, since a row is stored from its first entry.
pub(crate) struct LeastSquares {
    /// Each from the diagonal leftwards.
    rows: Vec<Vec<f64>>,
    right: Vec<f64>,
}

impl LeastSquares {
    pub fn new(unknowns: usize) -> Self {
        Self { rows: vec![vec![0.0]; unknowns], right: vec![0.0; unknowns] }
    }

    /// Asks that the sum of some unknowns, each times a factor, be `value`. What is not finite asks nothing.
    pub fn add(&mut self, terms: &[(usize, f64)], value: f64, weight: f64) {
        if !terms.iter().fold(value + weight, |sum, term| sum + term.1).is_finite() {
            return;
        }
        let first = terms.iter().map(|term| term.0).min().unwrap_or(0);
        for &(unknown, factor) in terms {
            let row = &mut self.rows[unknown];
            row.resize(row.len().max(unknown - first + 1), 0.0);
            for &(other, its_factor) in terms.iter().filter(|term| term.0 <= unknown) {
                row[unknown - other] += weight * factor * its_factor;
            }
            self.right[unknown] += weight * factor * value;
        }
    }

    /// An unknown that the equations leave free is 0.
    pub fn solve(self) -> Vec<f64> {
        let Self { mut rows, right: mut values } = self;
        for number in 0..rows.len() {
            let (above, rest) = rows.split_at_mut(number);
            let row = &mut rest[0];
            for back in (1..row.len()).rev() {
                let other = &above[number - back];
                row[back] = (row[back] - dot(&row[back + 1..], &other[1..])) / other[0];
            }
            let pivot = row[0] - dot(&row[1..], &row[1..]);
            row[0] = if pivot > 1e-14 * row[0] { pivot.sqrt() } else { f64::INFINITY };
            let known: f64 = row[1..].iter().zip(values[..number].iter().rev()).map(|(a, b)| a * b).sum();
            values[number] = (values[number] - known) / row[0];
        }
        for (number, row) in rows.iter().enumerate().rev() {
            values[number] /= row[0];
            (1..row.len()).for_each(|back| values[number - back] -= row[back] * values[number]);
        }
        values
    }
}

/// Over the shorter one, in four sums that the compiler can keep in one register.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let length = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..length].as_chunks::<4>(), b[..length].as_chunks::<4>());
    let sums = a.iter().zip(b).fold([0.0; 4], |sums, (a, b)| [0, 1, 2, 3].map(|lane| sums[lane] + a[lane] * b[lane]));
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};
    use rand::RngExt;

    use super::*;

    #[test]
    fn it_agrees_with_the_dense_normal_equations() {
        let (mut random, mut sparse) = (sfd_cloud::seeded(0, "squares"), LeastSquares::new(21));
        let (mut matrix, values) = (DMatrix::zeros(90, 20), DVector::from_fn(90, |row, _| (row as f64).sin()));
        for row in 0..90 {
            let terms = [row % 20, random.random_range(0..20)].map(|unknown| (unknown, random.random::<f64>()));
            terms.iter().for_each(|&(unknown, factor)| matrix[(row, unknown)] += factor);
            sparse.add(&terms, values[row], 1.0);
        }
        let dense = matrix.tr_mul(&matrix).cholesky().unwrap().solve(&matrix.tr_mul(&values)).push(0.0);
        assert!((DVector::from(sparse.solve()) - dense).norm() < 1e-10);
    }
}
