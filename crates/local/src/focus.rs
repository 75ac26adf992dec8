//! Which parts of a cloud a model need not score.

use serde::{Deserialize, Serialize};

/// What is passed over, and so scores 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Focus {
    /// Surface that is far from any crease or open rim.
    pub skips_plain: bool,
    /// Foliage, wires and stray points.
    pub skips_clutter: bool,
}

impl Focus {
    /// Only what may hold a crease or an open rim is scored.
    pub const FEATURES: Self = Self { skips_plain: true, skips_clutter: true };
    /// For a model that has learned some other meaning of sharp.
    pub const EVERYTHING: Self = Self { skips_plain: false, skips_clutter: false };
}
