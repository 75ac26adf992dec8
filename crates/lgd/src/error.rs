//! What can go wrong.

/// Why a cloud could not be described.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The cloud does not fill one neighbourhood.
    #[error("too few points: {found} usable, and at least {needed} are needed")]
    TooFewPoints {
        /// The finite points, without repeats unless they count.
        found: usize,
        /// The fewest that will do.
        needed: usize,
    },
    /// Rows are counted in 32 bits.
    #[error("too many points: {0}, and the limit is 4,294,967,294")]
    TooManyPoints(usize),
    /// The neighbourhoods are not nested, or too small for a normal.
    #[error("the neighbourhood sizes must increase and start from at least 3, but are {0:?}")]
    Sizes([usize; 3]),
    /// No variant has this name.
    #[error("unknown descriptor variant {0:?}: use invariant or authors")]
    UnknownVariant(String),
    /// The length to thin to is not a length.
    #[error("the scale must be a positive length, but is {0}")]
    Scale(f64),
}

impl Error {
    /// Refuses fewer points than are needed.
    pub fn unless_enough(found: usize, needed: usize) -> Result<(), Self> {
        if found < needed { Err(Self::TooFewPoints { found, needed }) } else { Ok(()) }
    }

    /// Refuses more rows than 32 bits can count.
    pub fn unless_countable(count: usize) -> Result<(), Self> {
        if count < u32::MAX as usize { Ok(()) } else { Err(Self::TooManyPoints(count)) }
    }
}
