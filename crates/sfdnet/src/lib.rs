//! Find creases and corners in point clouds.
