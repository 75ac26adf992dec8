//! COPC's octree, which says where in space each compressed chunk lies.

use std::collections::HashSet;
use std::io::{Read, Seek};

use las::raw::{Header, Vlr};
use sfd_cloud::Bounds;

use super::{bytes_at, is};

/// The chunks within this many mean spacings of a box bear on its points.
const REACH: f64 = 400.0;
/// The size of a node's entry.
const ENTRY: usize = 32;

/// Where in the file those chunks start that lie in or around a box, if it has an octree that can be read.
pub(super) fn chunks_near(
    file: &mut (impl Read + Seek),
    (header, records, rows): (&Header, &[Vlr], usize),
    near: Bounds,
) -> Option<HashSet<u64>> {
    let info = records.iter().find(|record| is(record, ("copc", 1)))?.data.as_chunks::<8>().0.get(..7)?;
    let [x, y, z, half] = [0, 1, 2, 3].map(|at| f64::from_le_bytes(info[at]));
    let spacing = ((header.max_x - header.min_x) * (header.max_y - header.min_y) / rows as f64).sqrt();
    let near = near.widened(Some(REACH * spacing).filter(|reach| reach.is_normal())?);
    let mut pages = vec![[5, 6].map(|at| u64::from_le_bytes(info[at]))];
    let (mut seen, mut chunks) = (HashSet::new(), HashSet::new());
    while let Some([start, length]) = pages.pop() {
        seen.insert(start).then_some(())?;
        for entry in bytes_at(file, start, length as usize)?.as_chunks::<ENTRY>().0 {
            let [depth, i, j, k, _, _, length, rows] =
                std::array::from_fn(|at| i32::from_le_bytes(entry.as_chunks().0[at]));
            let (start, side) = (u64::from_le_bytes(entry.as_chunks().0[2]), 2.0 * half / 2f64.powi(depth));
            let min = [(x, i), (y, j), (z, k)].map(|(centre, steps)| centre - half + side * f64::from(steps));
            match rows {
                _ if near.squared_gap(&Bounds { min, max: min.map(|low| low + side) }) > 0.0 => {}
                // The entry is for a page of more entries.
                -1 => pages.push([start, length as u64]),
                _ => _ = chunks.insert(start),
            }
        }
    }
    Some(chunks)
}
