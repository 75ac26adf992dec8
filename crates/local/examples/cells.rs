//! Describes a cloud's cells for `scripts/train/selector.py`.
//!
//! It reads `x y z` as doubles from standard input. It writes NPY arrays: each row's index in level 0 and those points'
//! parents, and then for each further level its points, neighbours, parents, statistics, spacings and estimates.

use std::error::Error;
use std::io::{BufWriter, Read, stdin, stdout};

use ndarray::{aview1, aview2};
use ndarray_npy::WriteNpyExt;
use sfd_cloud::Point;
use sfd_local::scale::{describe, estimate};

fn main() -> Result<(), Box<dyn Error>> {
    let mut bytes = Vec::new();
    stdin().read_to_end(&mut bytes)?;
    let points: Vec<Point> = bytemuck::pod_collect_to_vec(&bytes);
    let (pyramid, statistics, spacings) = describe(&points, |statistics| *statistics)?;
    // Only the test of the two forms against each other asks for these.
    let estimates = std::env::args().any(|flag| flag == "--estimates").then(|| estimate(&points)).transpose()?;

    let mut out = BufWriter::new(stdout().lock());
    aview1(&pyramid.indices).write_npy(&mut out)?;
    aview1(&pyramid.levels[0].parents).write_npy(&mut out)?;
    for (depth, level) in pyramid.levels[1..].iter().enumerate() {
        aview2(level.points()).write_npy(&mut out)?;
        aview2(&level.neighbours).write_npy(&mut out)?;
        aview1(&level.parents).write_npy(&mut out)?;
        aview2(statistics[depth].as_flattened()).write_npy(&mut out)?;
        aview1(&spacings[depth]).write_npy(&mut out)?;
        let estimates = estimates.iter().flat_map(|(_, all)| &all[depth]);
        aview2(&Vec::from_iter(estimates.map(|cell| [cell.doublings, cell.clutter, cell.feature, cell.noise])))
            .write_npy(&mut out)?;
    }
    Ok(())
}
