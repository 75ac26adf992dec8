//! Triangle meshes as STL, OBJ, PLY and GLB.

use std::io::{self, Write};
use std::path::Path;

use serde_json::json;
use sfd_cloud::{Bounds, Mesh};

use crate::Vector;

/// A kind of file that holds a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MeshFormat {
    /// Binary, in single precision.
    Stl,
    /// Text, with all digits.
    Obj,
    /// Binary, in double precision.
    Ply,
    /// Binary glTF, in metres and in single precision about its own middle.
    Glb,
}

impl MeshFormat {
    /// The format that a file's extension names, if it is one of these.
    pub fn of(path: &Path) -> Option<Self> {
        let all = [("stl", Self::Stl), ("obj", Self::Obj), ("ply", Self::Ply), ("glb", Self::Glb)];
        all.into_iter()
            .find(|own| path.extension().is_some_and(|name| name.eq_ignore_ascii_case(own.0)))
            .map(|own| own.1)
    }

    /// Writes a whole file, in many small pieces: give it a buffered writer. The mesh's unit is so many `metres`, which
    /// only GLB can state.
    pub fn write(self, mesh: &Mesh, metres: f64, mut out: impl Write) -> io::Result<()> {
        match self {
            Self::Stl => stl(mesh, out),
            Self::Obj => {
                mesh.vertices.iter().try_for_each(|[x, y, z]| writeln!(out, "v {x} {y} {z}"))?;
                mesh.triangles.iter().try_for_each(|[a, b, c]| writeln!(out, "f {} {} {}", a + 1, b + 1, c + 1))
            }
            Self::Ply => ply(mesh, out),
            Self::Glb => glb(mesh, metres, out),
        }
    }

    /// Whether its precision keeps a mesh's shape. Single precision does not, far from the origin.
    pub fn keeps(self, mesh: &Mesh) -> bool {
        let is_near = |bounds: Bounds| Vector::from(bounds.min).amax() < 100.0 * bounds.diagonal();
        self != Self::Stl || Bounds::of(&mesh.vertices).is_none_or(is_near)
    }
}

fn singles(vector: Vector) -> impl Iterator<Item = u8> {
    [vector.x, vector.y, vector.z].into_iter().flat_map(|value| (value as f32).to_le_bytes())
}

fn stl(mesh: &Mesh, mut out: impl Write) -> io::Result<()> {
    out.write_all(&[&[0; 80][..], &(mesh.triangles.len() as u32).to_le_bytes()].concat())?;
    (0..mesh.triangles.len()).try_for_each(|triangle| {
        let [a, b, c] = mesh.corners(triangle).map(Vector::from);
        let normal = (b - a).cross(&(c - a)).try_normalize(0.0).unwrap_or_default();
        out.write_all(&Vec::from_iter([normal, a, b, c].into_iter().flat_map(singles).chain([0, 0])))
    })
}

fn ply(Mesh { vertices, triangles }: &Mesh, mut out: impl Write) -> io::Result<()> {
    writeln!(out, "ply\nformat binary_little_endian 1.0\nelement vertex {}", vertices.len())?;
    writeln!(out, "property double x\nproperty double y\nproperty double z\nelement face {}", triangles.len())?;
    writeln!(out, "property list uchar int vertex_indices\nend_header")?;
    vertices.as_flattened().iter().try_for_each(|value| out.write_all(&value.to_le_bytes()))?;
    triangles
        .iter()
        .try_for_each(|corners| out.write_all(&[&[3], corners.map(u32::to_le_bytes).as_flattened()].concat()))
}

fn glb(mesh: &Mesh, metres: f64, mut out: impl Write) -> io::Result<()> {
    let [low, high] =
        Bounds::of(&mesh.vertices).map_or([[0.0; 3]; 2], |bounds| [bounds.min, bounds.max]).map(Vector::from);
    let middle = low.lerp(&high, 0.5);
    let mut bytes: Vec<u8> =
        mesh.vertices.iter().flat_map(|&at| singles((Vector::from(at) - middle) * metres)).collect();
    let (positions, [min, max]) =
        (bytes.len(), [low, high].map(|at| <[f32; 3]>::from(((at - middle) * metres).cast())));
    bytes.extend(mesh.triangles.as_flattened().iter().flat_map(|corner| corner.to_le_bytes()));
    let (float, unsigned) = (5126, 5125);
    let description = json!({
        "asset": { "version": "2.0" },
        "scene": 0,
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0, "translation": <[f64; 3]>::from(middle * metres) }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
        "accessors": [
            { "bufferView": 0, "componentType": float, "count": mesh.vertices.len(), "type": "VEC3", "min": min, "max": max },
            { "bufferView": 1, "componentType": unsigned, "count": 3 * mesh.triangles.len(), "type": "SCALAR" },
        ],
        "bufferViews": [
            { "buffer": 0, "byteLength": positions },
            { "buffer": 0, "byteOffset": positions, "byteLength": bytes.len() - positions },
        ],
        "buffers": [{ "byteLength": bytes.len() }],
    });
    let mut text = description.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |value: usize| (value as u32).to_le_bytes();
    out.write_all([*b"glTF", word(2), word(28 + text.len() + bytes.len()), word(text.len()), *b"JSON"].as_flattened())?;
    out.write_all(&[&text[..], &word(bytes.len()), b"BIN\0", &bytes].concat())
}
