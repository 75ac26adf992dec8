//! Neighbour search and PCA against plain twins.

mod neighbours;
mod pca;
