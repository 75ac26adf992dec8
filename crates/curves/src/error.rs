//! What can go wrong.

/// Why curves could not be traced.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("`{name}` has {found} rows, and the cloud {expected}")]
    Rows { name: &'static str, found: usize, expected: usize },
    #[error("the least angle must be from 0 to 180 degrees, but is {0}")]
    Angle(f64),
    #[error("the greatest angle must be from the least to 180 degrees, but is {0}")]
    GreatestAngle(f64),
    #[error("the least length must be zero or more, but is {0}")]
    Length(f64),
    #[error("the tolerance must be a positive length, not {0}")]
    Tolerance(f64),
}
