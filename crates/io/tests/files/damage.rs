//! Files that are cut short, or whose bytes are wrong.

use std::alloc::{GlobalAlloc, Layout, System};

use sfd_cloud::seeded;

use crate::formats::{OBJ, OFF, PCD, PLY, STL, binary_stl, compressed_pcd, two_scans};
use crate::imports::{GRID, PTX, depth_png, glb, gzip, zip};
use crate::*;

/// Ends the tests if anything asks for far more memory than their files could need.
struct Capped;

// SAFETY: every call goes to the system's allocator unchanged, or fails with null as any allocation may.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        if layout.size() > 200 << 20 { std::ptr::null_mut() } else { unsafe { System.alloc(layout) } }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the pointer came from `System.alloc` with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Capped = Capped;

/// A small file of each kind, and whether its format can tell that any byte is missing.
fn files() -> Vec<(&'static str, Vec<u8>, bool)> {
    let scored = Document::new(random_cloud(&mut seeded(1, "damage"), 4));
    let plain = read("xyz", "1 2 3\n4 5 6\n");
    let legacy = read("csv", "x,y,z,scan_angle_rank\n1,2,3,4\n5,6,7,8\n");
    let mut files = vec![("stl", binary_stl(), true), ("pcd", compressed_pcd(), true), ("e57", two_scans(), true)];
    files.extend(["ply", "las", "laz", "npy"].map(|extension| (extension, write(extension, &scored), true)));
    files.extend(["pcd", "npy"].map(|extension| (extension, write(extension, &plain), true)));
    files.extend([("ply", write("ply", &read("ply", PLY)), true), ("laz", write("laz", &legacy), true)]);
    files.extend(["csv", "pts"].map(|extension| (extension, write(extension, &scored), false)));
    let texts = [("ply", PLY), ("obj", OBJ), ("off", OFF), ("stl", STL), ("pcd", PCD), ("ptx", PTX), ("asc", GRID)];
    let archive = zip(&[("points", write("npy", &plain))]);
    files.extend([("glb", glb(""), true), ("npz", archive, true), ("xyz.gz", gzip(b"1 2 3\n"), true)]);
    files.push(("png", depth_png(&[1, 2, 3, 4, 5, 6, 7, 8]), false));
    files.extend(texts.map(|(extension, text)| (extension, text.into(), false)));
    files
}

fn read_any(extension: &str, bytes: &[u8]) -> Result<Document, Error> {
    let intrinsics = "1,1,0,0".parse().ok().filter(|_| extension == "png");
    read_with(extension, bytes, &ReadOptions { intrinsics, ..ReadOptions::default() })
}

#[test]
fn a_file_cut_anywhere_is_refused_where_its_format_can_tell() {
    for (extension, bytes, can_tell) in files() {
        let rows = read_any(extension, &bytes).unwrap().cloud.len();
        for length in 0..bytes.len() {
            match read_any(extension, &bytes[..length]) {
                // The last bytes of a LAZ file only flush the coder of its table of chunks.
                Ok(document) if extension == "laz" => assert_eq!(document.cloud.len(), rows),
                Ok(document) if ["ply", "pcd", "off"].contains(&extension) && !can_tell => {
                    assert_eq!(document.cloud.len(), rows)
                }
                Ok(_) => assert!(!can_tell, "{extension} cut to {length} of {} bytes was read", bytes.len()),
                refused => assert_says(refused, extension),
            }
        }
    }
}

#[test]
fn wrong_bytes_give_a_refusal_or_a_document_that_can_be_used() {
    let mut random = seeded(0, "wrong bytes");
    for (extension, bytes, _) in files() {
        for _ in 0..300 {
            let mut bytes = bytes.clone();
            let at = random.random_range(0..bytes.len());
            bytes[at] = [0, 0x7f, 0xff, b'9', b'-', b'"', random.random()][random.random_range(0..7)];
            match read_any(extension, &bytes) {
                Ok(document) => {
                    let rows = document.cloud.len();
                    assert!(document.cloud.fields.iter().all(|field| field.values.len() == rows));
                    assert!(
                        document.mesh().is_none_or(|mesh| mesh.triangles.concat().iter().all(|&v| (v as usize) < rows))
                    );
                }
                refused => assert_says(refused, extension),
            }
        }
    }
}

#[test]
fn a_header_that_promises_too_much_is_refused_before_allocating() {
    let swap = |bytes: &[u8], from: &str, to: &str| {
        let at = bytes.windows(from.len()).position(|window| window == from.as_bytes()).unwrap();
        [&bytes[..at], to.as_bytes(), &bytes[at + from.len()..]].concat()
    };
    let patch = |mut bytes: Vec<u8>, at: usize| {
        bytes[at..at + 4].copy_from_slice(&200_000_000u32.to_le_bytes());
        bytes
    };
    let plain = read("xyz", "1 2 3\n4 5 6\n");
    for (extension, bytes) in [
        ("ply", swap(PLY.as_bytes(), "vertex 4", "vertex 200000000")),
        ("ply", swap(&write("ply", &plain), "vertex 2", "vertex 18446744073709551615")),
        ("pcd", swap(&write("pcd", &plain), "POINTS 2", "POINTS 200000000")),
        ("pcd", swap(&compressed_pcd(), "POINTS 20", "POINTS 200000000")),
        ("npy", swap(&write("npy", &plain), "(2, 3)}        ", "(200000000, 3)}")),
        ("off", swap(OFF.as_bytes(), "OFF3", "OFF200000000")),
        ("stl", patch(binary_stl(), 80)),
        ("las", patch(write("las", &plain), 247)),
        ("laz", patch(write("laz", &plain), 247)),
    ] {
        assert_says(read_named(extension, bytes, ""), "cut short");
    }
}
