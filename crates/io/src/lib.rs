//! Point cloud and mesh files.
