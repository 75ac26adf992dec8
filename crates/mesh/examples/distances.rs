//! Times signed distances, index included, for `scripts/inspection/check.py speed`.
//!
//! The folder holds `vertices` and `points` as doubles and `triangles` as 32-bit numbers. It gets `distances`.

use std::path::PathBuf;
use std::time::Instant;
use std::{env, fs, io};

use sfd_cloud::Mesh;
use sfd_mesh::Distances;

fn main() -> io::Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).unwrap_or_default());
    let doubles = |name: &str| {
        let values =
            Vec::from_iter(fs::read(folder.join(name))?.as_chunks().0.iter().map(|&it| f64::from_le_bytes(it)));
        io::Result::Ok(values.as_chunks().0.to_vec())
    };
    let corners = fs::read(folder.join("triangles"))?;
    let corners = Vec::from_iter(corners.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)));
    let (mesh, points) =
        (Mesh { vertices: doubles("vertices")?, triangles: corners.as_chunks().0.to_vec() }, doubles("points")?);

    let start = Instant::now();
    let distances = Distances::new(&mesh).map_feet(&points, |_, foot| foot.map_or(f64::NAN, |foot| foot.distance));
    println!("{}", start.elapsed().as_secs_f64());
    fs::write(folder.join("distances"), Vec::from_iter(distances.into_iter().flat_map(f64::to_le_bytes)))
}
