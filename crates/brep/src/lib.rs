//! From fitted faces to a boundary model: meshes, edges, vertices and solids.
