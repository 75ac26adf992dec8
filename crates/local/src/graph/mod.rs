//! The inputs of SFD-Local: three ever coarser levels of points, and the links within and between them.
//!
//! Every feature ignores pose, size, mirroring and row order, and depends only on points nearby.
//! Vectors turn with the cloud. All values are finite, lie within ±4, and have a spread of about one.

mod build;
mod edge;
mod fit;
mod fold;
mod nodes;
mod scaling;

pub use edge::Edge;
use sfd_cloud::Point;

/// The points themselves, and two levels that each keep about a quarter.
pub const LEVELS: usize = 3;
/// Links from a row to others of its level.
pub const EDGES: usize = 16;
/// Links from a row to the next finer level.
pub const DOWN_EDGES: usize = 12;
/// Links from a row to the next coarser level.
pub const UP_EDGES: usize = 6;
/// Values that describe a row.
pub const POINT_FEATURES: usize = 48;
/// Vectors that describe a row.
pub const POINT_VECTORS: usize = 4;
/// Values that describe a link.
pub const EDGE_FEATURES: usize = 13;
/// Those, and then the link as a vector.
pub const EDGE_VALUES: usize = EDGE_FEATURES + 3;
/// The smallest cloud that has a graph.
pub const MIN_POINTS: usize = 32;

/// The same number of links from every row of a level.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Links {
    /// `[rows, fan]`: the row that each link leads to.
    pub targets: Vec<u32>,
    /// Links a row.
    pub fan: usize,
    /// `[rows, fan]`.
    pub features: Vec<Edge>,
}

/// The rows of one level.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Level {
    /// `[rows, POINT_FEATURES]`.
    pub features: Vec<f32>,
    /// `[rows, 3, POINT_VECTORS]`.
    pub vectors: Vec<f32>,
    /// From each row to its [`EDGES`] nearest others.
    pub links: Links,
}

/// All that the network sees of a cloud, or of a patch of one.
#[derive(Clone, Debug, PartialEq)]
pub struct Graph {
    /// The finest first.
    pub levels: Vec<Level>,
    /// `down[l]` leads from each row of level `l + 1` to its [`DOWN_EDGES`] nearest of level `l`.
    pub down: Vec<Links>,
    /// `up[l]` leads from each row of level `l` to its [`UP_EDGES`] nearest of level `l + 1`.
    pub up: Vec<Links>,
    /// The input row that each row of level 0 is, or is the mean around.
    pub rows: Vec<u32>,
    /// Where each row of level 0 lies.
    pub points: Vec<Point>,
    /// The spacing around each row of level 0, in the input's units: about `sqrt(area / points)` on a clean surface.
    pub spacing: Vec<f32>,
}

impl Links {
    fn empty(fan: usize) -> Self {
        Self { fan, ..Self::default() }
    }

    /// `[rows, fan, EDGE_VALUES]`.
    pub fn values(&self) -> Vec<f32> {
        self.features.iter().flat_map(Edge::values).collect()
    }

    fn append(&mut self, other: &Self, first_target: usize) {
        self.targets.extend(other.targets.iter().map(|target| target + first_target as u32));
        self.features.extend_from_slice(&other.features);
    }
}

impl Level {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.features.len() / POINT_FEATURES
    }
}

impl Graph {
    /// Puts graphs side by side, with no links between them. Each keeps its own numbers in `rows`.
    pub fn concat(graphs: &[Graph]) -> Graph {
        let mut all = Graph {
            levels: vec![Level { links: Links::empty(EDGES), ..Level::default() }; LEVELS],
            down: vec![Links::empty(DOWN_EDGES); LEVELS - 1],
            up: vec![Links::empty(UP_EDGES); LEVELS - 1],
            rows: Vec::new(),
            points: Vec::new(),
            spacing: Vec::new(),
        };
        for graph in graphs {
            for level in 0..LEVELS - 1 {
                all.down[level].append(&graph.down[level], all.levels[level].rows());
                all.up[level].append(&graph.up[level], all.levels[level + 1].rows());
            }
            for (level, more) in all.levels.iter_mut().zip(&graph.levels) {
                let first = level.rows();
                level.links.append(&more.links, first);
                level.features.extend_from_slice(&more.features);
                level.vectors.extend_from_slice(&more.vectors);
            }
            all.rows.extend_from_slice(&graph.rows);
            all.points.extend_from_slice(&graph.points);
            all.spacing.extend_from_slice(&graph.spacing);
        }
        all
    }
}
