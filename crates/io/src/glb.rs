//! Binary glTF: the scene's meshes and points, each moved by its nodes into one cloud.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use sfd_cloud::vector::{add, cross, dot, scale};
use sfd_cloud::{Cloud, CoordinateSystem, Field, Point, Values};

use crate::Document;
use crate::columns::{Endian, Kind, narrowest};
use crate::error::{Outcome, check_size};
use crate::faces::{self, Element};
use crate::names::COLOUR;

const DAMAGED: &str = "it is damaged: it refers to data that it does not hold";
const CURE: &str = "export it again as plain GLB, from Blender or with `gltf-transform copy`";
/// Words in the names of the extensions that bear only on how a scene looks. Quantised positions and instances are read.
const HARMLESS: [&str; 9] =
    ["texture", "material", "light", "quantization", "instancing", "technique", "animation", "audio", "xmp"];
const POINTS: u8 = 0;
const TRIANGLES: u8 = 4;
const STRIP: u8 = 5;
const FAN: u8 = 6;

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Gltf {
    extensions_required: Vec<String>,
    scene: usize,
    scenes: Vec<Scene>,
    nodes: Vec<Node>,
    meshes: Vec<Mesh>,
    accessors: Vec<Accessor>,
    buffer_views: Vec<View>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Scene {
    nodes: Vec<usize>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Node {
    children: Vec<usize>,
    mesh: Option<usize>,
    /// By column.
    matrix: Option<[f64; 16]>,
    translation: Point,
    /// A unit quaternion, with its real part last.
    rotation: [f64; 4],
    scale: Option<Point>,
    extensions: Extensions,
}

#[derive(Deserialize, Default)]
struct Extensions {
    /// Copies of a node's mesh, each with a pose of its own.
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    instances: Option<Instances>,
}

#[derive(Deserialize)]
struct Instances {
    attributes: HashMap<String, usize>,
}

#[derive(Deserialize)]
struct Mesh {
    primitives: Vec<Primitive>,
}

#[derive(Deserialize)]
struct Primitive {
    attributes: HashMap<String, usize>,
    indices: Option<usize>,
    mode: Option<u8>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Accessor {
    buffer_view: Option<usize>,
    byte_offset: usize,
    component_type: u16,
    normalized: bool,
    count: usize,
    r#type: String,
    sparse: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct View {
    buffer: usize,
    byte_offset: usize,
    byte_stride: Option<usize>,
}

/// Where a node puts the three unit vectors, and the origin.
type Pose = [Point; 4];

/// The primitives so far.
#[derive(Default)]
struct Merged {
    points: Vec<Point>,
    colours: [Vec<f64>; 3],
    corners: Vec<i32>,
}

pub(crate) fn read(bytes: &[u8]) -> Outcome<Document> {
    let mut rest = bytes.strip_prefix(b"glTF\x02\0\0\0").and_then(|rest| rest.get(4..)).ok_or("it is not glTF 2")?;
    let mut chunk = || {
        let length = u32::from_le_bytes(*rest.split_off(..8)?.first_chunk()?);
        rest.split_off(..length as usize)
    };
    let (json, data) = chunk().zip(chunk()).ok_or("cut short, or its data is in another file")?;
    let gltf: Gltf = serde_json::from_slice(json).map_err(|error| format!("its JSON is damaged: {error}"))?;
    let is_harmless = |name: &&String| HARMLESS.iter().any(|word| name.contains(word));
    if let Some(extension) = gltf.extensions_required.iter().find(|name| !is_harmless(name)) {
        return Err(format!("it needs the extension {extension}; {CURE}"));
    }

    let identity = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0; 3]];
    // Without a scene, every node that is no child is shown.
    let children: HashSet<&usize> = gltf.nodes.iter().flat_map(|node| &node.children).collect();
    let parentless = || (0..gltf.nodes.len()).filter(|node| !children.contains(node)).collect();
    let roots: Vec<usize> = gltf.scenes.get(gltf.scene).map_or_else(parentless, |scene| scene.nodes.clone());
    let mut waiting: Vec<(usize, Pose)> = roots.iter().rev().map(|&root| (root, identity)).collect();
    let (mut merged, mut seen) = (Merged::default(), vec![false; gltf.nodes.len()]);
    while let Some((index, parent)) = waiting.pop() {
        let node = gltf.nodes.get(index).filter(|_| !std::mem::replace(&mut seen[index], true)).ok_or(DAMAGED)?;
        let pose = node.pose_in(&parent);
        waiting.extend(node.children.iter().rev().map(|&child| (child, pose)));
        if let Some(mesh) = node.mesh {
            let primitives = &gltf.meshes.get(mesh).ok_or(DAMAGED)?.primitives;
            for pose in gltf.instances(data, node)?.iter().map(|instance| instance.pose_in(&pose)) {
                primitives.iter().try_for_each(|primitive| merged.add(&gltf, data, primitive, &pose))?;
            }
        }
    }
    let Merged { points, mut colours, corners } = merged;
    let has_colours = !colours[0].is_empty();
    colours.iter_mut().for_each(|channel| channel.resize(points.len(), 0.0));
    let coloured = COLOUR.into_iter().zip(&colours).filter(|_| has_colours);
    let fields = coloured.map(|(name, channel)| Field::new(name, narrowest(channel))).collect();
    let elements = vec![Element::triangles(corners)];
    faces::check(&elements, points.len())?;
    let others = gltf.scenes.len().saturating_sub(1);
    Ok(Document {
        notes: Vec::from_iter(
            (others > 0).then(|| format!("only its default scene is read, and not the other {others}")),
        ),
        system: CoordinateSystem { unit: Some(1.0), ..CoordinateSystem::default() },
        elements,
        ..Document::new(Cloud { points, fields })
    })
}

fn turn(pose: &Pose, [x, y, z]: Point) -> Point {
    add(add(scale(pose[0], x), scale(pose[1], y)), scale(pose[2], z))
}

impl Node {
    fn pose_in(&self, parent: &Pose) -> Pose {
        let mut pose = self.pose().map(|column| turn(parent, column));
        pose[3] = add(pose[3], parent[3]);
        pose
    }

    fn pose(&self) -> Pose {
        if let Some(matrix) = self.matrix {
            return [0, 4, 8, 12].map(|start| [0, 1, 2].map(|row| matrix[start + row]));
        }
        let [x, y, z, w] = self.rotation;
        let [a, b, c] = [0, 1, 2].map(|axis| {
            let mut side = [0.0; 3];
            side[axis] = self.scale.map_or(1.0, |scale| scale[axis]);
            let once = scale(cross([x, y, z], side), 2.0);
            add(add(side, scale(once, w)), cross([x, y, z], once))
        });
        [a, b, c, self.translation]
    }
}

impl Merged {
    fn add(&mut self, gltf: &Gltf, data: &[u8], primitive: &Primitive, pose: &Pose) -> Outcome<()> {
        let mode = primitive.mode.unwrap_or(TRIANGLES);
        // Lines only draw edges, on vertices that the faces have too.
        let Some(&position) = primitive.attributes.get("POSITION").filter(|_| mode == POINTS || mode >= TRIANGLES)
        else {
            return Ok(());
        };
        let (first, [x, y, z]) = (self.points.len(), gltf.columns(data, position, 1.0)?);
        check_size(first + x.len(), 0)?;
        let moved = |row| add(turn(pose, [x.get(row), y.get(row), z.get(row)]), pose[3]);
        self.points.extend((0..x.len()).map(moved));
        if let Some(&colour) = primitive.attributes.get("COLOR_0") {
            let channels: [Values; 3] = gltf.columns(data, colour, 255.0)?;
            for (all, own) in self.colours.iter_mut().zip(channels) {
                // Primitives without colours are black.
                all.resize(first, 0.0);
                all.extend(own.numbers());
            }
        }
        let rows = match primitive.indices {
            Some(indices) => gltf.columns::<1>(data, indices, 1.0)?[0].numbers().map(|row| row as usize).collect(),
            None => Vec::from_iter(0..x.len()),
        };
        let triangles = (2..rows.len()).filter_map(|at| match mode {
            TRIANGLES if at % 3 == 2 => Some([at - 2, at - 1, at]),
            STRIP => Some([at - 2 + at % 2, at - 1 - at % 2, at]),
            FAN => Some([0, at - 1, at]),
            _ => None,
        });
        // A mirror reverses the winding, as glTF defines.
        let is_mirrored = dot(cross(pose[0], pose[1]), pose[2]) < 0.0;
        let corners = triangles.flat_map(|[a, b, c]| if is_mirrored { [a, c, b] } else { [a, b, c] });
        self.corners.extend(corners.map(|at| (first + rows[at]) as i32));
        check_size(self.corners.len() / 3, 0)
    }
}

impl Gltf {
    /// Where a node's mesh is shown, within the node.
    fn instances(&self, data: &[u8], node: &Node) -> Outcome<Vec<Node>> {
        let Some(Instances { attributes }) = &node.extensions.instances else { return Ok(vec![Node::default()]) };
        let triples = |name: &str| attributes.get(name).map(|&at| self.columns::<3>(data, at, 1.0)).transpose();
        let (translations, scales) = (triples("TRANSLATION")?, triples("SCALE")?);
        let rotations = attributes.get("ROTATION").map(|&at| self.columns::<4>(data, at, 1.0)).transpose()?;
        let firsts =
            translations.iter().chain(&scales).map(|columns| &columns[0]).chain(rotations.iter().map(|all| &all[0]));
        let instance = |row: usize| Node {
            translation: row_of(&translations, row).unwrap_or_default(),
            rotation: row_of(&rotations, row).unwrap_or_default(),
            scale: row_of(&scales, row),
            ..Node::default()
        };
        Ok((0..firsts.map(Values::len).min().unwrap_or(1)).map(instance).collect())
    }

    /// An accessor's first `N` components. Normalised integers reach `full` at their largest.
    fn columns<const N: usize>(&self, data: &[u8], index: usize, full: f64) -> Outcome<[Values; N]> {
        let accessor = self.accessors.get(index).ok_or(DAMAGED)?;
        let view = accessor.buffer_view.and_then(|view| self.buffer_views.get(view));
        let view = view.filter(|view| view.buffer == 0 && accessor.sparse.is_none());
        let view = view.ok_or_else(|| format!("its data is sparse, or in another file; {CURE}"))?;
        let (kind, largest) = match accessor.component_type {
            5120 => (Kind::I8, 127.0),
            5121 => (Kind::U8, 255.0),
            5122 => (Kind::I16, 32767.0),
            5123 => (Kind::U16, 65535.0),
            5125 => (Kind::U32, full),
            _ => (Kind::F32, full),
        };
        let components = accessor.r#type.strip_prefix("VEC").and_then(|count| count.parse().ok()).unwrap_or(1u8);
        let stride = view.byte_stride.unwrap_or(usize::from(components) * kind.size());
        let end = accessor.count.saturating_sub(1).saturating_mul(stride).saturating_add(N * kind.size());
        let rows = data.get(view.byte_offset.saturating_add(accessor.byte_offset)..).and_then(|rows| rows.get(..end));
        let rows = rows.filter(|_| stride >= N * kind.size()).ok_or(DAMAGED)?;
        Ok(std::array::from_fn(|component| {
            let slices = rows.chunks(stride).take(accessor.count).map(|row| &row[component * kind.size()..]);
            let values = kind.unpack(slices, Endian::Little);
            if accessor.normalized { Kind::F64.cast(values.numbers().map(|v| v * full / largest)) } else { values }
        }))
    }
}

fn row_of<const N: usize>(columns: &Option<[Values; N]>, row: usize) -> Option<[f64; N]> {
    columns.as_ref().map(|columns| columns.each_ref().map(|column| column.get(row)))
}
