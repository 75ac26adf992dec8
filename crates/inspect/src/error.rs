//! What can go wrong.

/// Why there is no comparison. The text is one whole line, without a file's name.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("the tolerance must be a positive length, not {0}")]
    Tolerance(f64),
    /// The scan or the nominal.
    #[error("the {0} has too few points on a surface")]
    TooFew(&'static str),
    /// With their sizes.
    #[error("the scan is {scan:.4} across and the nominal {nominal:.4}; give the scan's unit with --unit")]
    Unit { scan: f64, nominal: f64 },
    /// With the share of the scan that fits best.
    #[error(
        "found no alignment: at best {:.0}% of the scan lies on the nominal; check the part and --unit, or give --align none",
        100.0 * .0
    )]
    NoAlignment(f64),
    #[error("hardly a point of the scan is near the nominal; check --unit, or leave out --align none")]
    Apart,
}
