//! What can go wrong.

/// Why there is no result. The text is one whole line, without a file's name.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A setting is out of range.
    #[error("the {name} must be {range}, not {value:?}")]
    Setting {
        /// In words.
        name: &'static str,
        /// What is allowed.
        range: &'static str,
        /// What was given.
        value: f64,
    },
    /// Normals or intensities do not match the points.
    #[error("there are {given} {what} for {points} points")]
    Count {
        /// In the plural.
        what: &'static str,
        /// How many there are.
        given: usize,
        /// How many there should be.
        points: usize,
    },
    /// The job would take hours.
    #[error("a radius of {radius} holds about {neighbours} points, which is too many; lower it, or thin the cloud")]
    Crowded {
        /// In the cloud's units.
        radius: f64,
        /// Their mean number.
        neighbours: usize,
    },
    /// A cloud, named by its role, shows no surface at the scale of the work.
    #[error("the {0} has too few points on a surface")]
    TooFew(&'static str),
    /// The same, at a scale that two clouds have to share.
    #[error("the {0} has too few points on a surface at the scale of both clouds; are they in the same units?")]
    TooSmall(&'static str),
    /// Registration ran, and its best pose is not to be trusted, for this reason.
    #[error("found no alignment: {0}")]
    NoAlignment(String),
    /// These poses fit alike, best first, and no symmetry of the moved cloud makes them equal.
    #[error("found no single pose: {} fit alike", .0.len())]
    Ambiguous(Vec<crate::Transform>),
    /// An initial pose scales, shears or mirrors, or is transposed.
    #[error("the initial pose must be a rotation with a shift in its last column, and a last row of 0 0 0 1")]
    NotRigid,
}

/// A result of this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// A length, if it is one whose square is a number too.
pub(crate) fn check_length(name: &'static str, value: f64) -> Result<f64> {
    let valid = value > 0.0 && (value * value).is_normal();
    valid.then_some(value).ok_or(Error::Setting { name, range: "a positive length", value })
}

pub(crate) fn check_share(name: &'static str, value: f64) -> Result<f64> {
    (0.0..=1.0).contains(&value).then_some(value).ok_or(Error::Setting { name, range: "from 0 to 1", value })
}

pub(crate) fn check_viewpoint(viewpoint: sfd_cloud::Point) -> Result<()> {
    let wrong = viewpoint.into_iter().find(|value| !value.is_finite());
    wrong.map_or(Ok(()), |value| Err(Error::Setting { name: "viewpoint", range: "finite", value }))
}

pub(crate) fn check_count(what: &'static str, given: usize, points: usize) -> Result<()> {
    (given == points).then_some(()).ok_or(Error::Count { what, given, points })
}
