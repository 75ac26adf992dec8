//! The shape of an SFD-Local.

use serde::{Deserialize, Serialize};
use sfd_local::graph::LEVELS;
use sfd_ops::{EDGE_VALUES, Edges, VECTORS};

use crate::check::require;

/// The shape of an SFD-Local. Each list runs from the finest level to the coarsest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LocalSettings {
    /// Numbers in a point's state.
    pub widths: [usize; LEVELS],
    /// Message-passing layers within a level, on the way down.
    pub rounds_down: [usize; LEVELS],
    /// The same on the way up, after a level has had messages from the coarser one.
    pub rounds_up: [usize; LEVELS - 1],
}

impl Default for LocalSettings {
    fn default() -> Self {
        Self { widths: [32, 64, 96], rounds_down: [2, 2, 2], rounds_up: [2, 1] }
    }
}

impl LocalSettings {
    /// At least the numbers that the largest tensor has for each point: its aggregated messages, or its edges.
    pub(crate) fn largest_tensor(&self) -> usize {
        self.widths.iter().map(|width| 2 * width + VECTORS).fold(Edges::MAX_DEGREE * EDGE_VALUES / 2, usize::max)
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let fits = |width: &usize| (1..=1024).contains(width) && width.is_multiple_of(VECTORS);
        require(self.widths.iter().all(fits), "model.widths must be multiples of 16, up to 1024")?;
        require(
            self.rounds_down.iter().chain(&self.rounds_up).all(|&rounds| rounds <= 16),
            "a level has at most 16 rounds each way",
        )
    }
}
