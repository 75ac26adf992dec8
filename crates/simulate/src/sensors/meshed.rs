//! A part as a scanner's software hands it over: meshed on a grid, smoothed, and mostly then reduced.

use rand::seq::SliceRandom;
use sfd_cloud::{KdTree, Point, Random};

use super::rays::Return;
use super::truth::{label, poisson_disc};
use crate::field::{Field, Octaves};
use crate::random::{Draw, gaussian};
use crate::shape::Shape;
use crate::vector::frame;
use crate::{Draft, Vector};
use sfd_mesh::{Triangles, span};

/// The vertices that marching cubes leaves on a voxel's area of surface.
const DENSITY: f64 = 1.5;
/// One pass of smoothing takes in so many vertices, which hold a kernel of [`WIDEST_PASS`] voxels.
const NEIGHBOURS: usize = 48;
const WIDEST_PASS: f64 = 1.4;
/// On a reduced mesh, an edge that is rounded by up to about this radius is worn, and so a crease. In mean spacings.
const WORN: f64 = 2.6;

/// At most `count` vertices of a scan of `shape`; none if too few are left.
pub(crate) fn scan(shape: &Shape, count: usize, random: &mut Random) -> Option<Draft> {
    let spacing = (shape.mesh.area() / count as f64).sqrt() * random.between(1.0, 1.35);
    let is_reduced = random.chance(0.7);
    let (voxel, blur) = match is_reduced {
        true => (spacing / random.between(1.6, 2.6), spacing * random.between(0.25, 1.45)),
        false => (spacing * DENSITY.sqrt(), spacing * random.between(0.5, 2.0)),
    };
    let mut vertices = crossings(shape, voxel, random);
    if vertices.len() < NEIGHBOURS {
        return None;
    }
    roughen(&mut vertices, spacing, voxel, random);
    let normals = smooth(&mut vertices, blur, voxel, random);
    if is_reduced {
        vertices = reduced(vertices, normals, spacing, random);
    }
    for vertex in &mut vertices {
        // A fillet of 90° is `√2` radii wide, and `label` takes one of under 2.4 blurs for a crease.
        vertex.blur = if is_reduced { WORN * spacing * 2f64.sqrt() / 2.4 } else { blur };
    }
    // What lay on the table may be missing.
    let down = gaussian(random);
    vertices.sort_by(|a, b| a.at.dot(&down).total_cmp(&b.at.dot(&down)));
    vertices.truncate(count.min((vertices.len() as f64 * (1.0 - random.sometimes(0.2, 0.03, 0.3))) as usize));
    if 3 * vertices.len() < count {
        return None;
    }
    warp(&mut vertices, shape.extent().1, random);
    let (mut sample, creases) = label(shape, &vertices)?;
    if is_reduced {
        // The vertices that showed only blur are gone, so it is no reason for a coarser look.
        sample.resolution.iter_mut().flatten().for_each(|local| local.blur = 0.0);
    }
    Some(Draft::new(sample, creases, shape.extent().1))
}

/// Where the lines of a turned grid cross the surface: the vertices of marching cubes.
fn crossings(shape: &Shape, voxel: f64, random: &mut Random) -> Vec<Return> {
    let tilt = if random.chance(0.3) { 0.02 } else { 10.0 };
    let (surface, axes) = (Triangles::new(&shape.mesh), frame((Vector::z() + gaussian(random) * tilt).normalize()));
    let in_grid = |&vertex: &Point| Vector::from(axes.map(|axis| axis.dot(&Vector::from(vertex))));
    let (low, high) = span(shape.mesh.vertices.iter().map(in_grid));
    let low = low - Vector::from_fn(|_, _| voxel * random.between(0.1, 1.0));
    let (spacing, mut found) = (voxel / DENSITY.sqrt(), Vec::new());
    for [along, u, v] in [[0, 1, 2], [1, 2, 0], [2, 0, 1]] {
        let lines = |axis: usize| (0..=((high - low)[axis] / voxel) as usize).map(move |line| line as f64 * voxel);
        for (a, b) in lines(u).flat_map(|a| lines(v).map(move |b| (a, b))) {
            let mut at = axes[along] * low[along] + axes[u] * (low[u] + a) + axes[v] * (low[v] + b);
            while let Some((triangle, range)) = surface.cast(at + axes[along] * 1e-3 * voxel, axes[along]) {
                at += axes[along] * (range + 1e-3 * voxel);
                found.push(Return { at, normal: shape.normals[triangle], spacing, gap: spacing, ..Return::default() });
            }
        }
    }
    found
}

/// The sensor's noise, and the low bumps of print, grain and dents, which come in patches.
fn roughen(vertices: &mut [Return], spacing: f64, voxel: f64, random: &mut Random) {
    let white = voxel * random.log_uniform(0.02, 0.5);
    let width = spacing * random.log_uniform(1.5, 8.0);
    let (bumps, height) = (Octaves::new(width, 2, 1.0, random), width * random.sometimes(0.7, 0.004, 0.05));
    let patches = Field::new(spacing * random.log_uniform(10.0, 40.0), random);
    for vertex in vertices {
        let height = height * (0.6 * patches.value(vertex.at)).exp().min(1.8);
        let lift = white * random.normal() + height * bumps.vector(vertex.at).x;
        // Smoothing leaves about a quarter of the white noise.
        vertex.displace(vertex.normal * lift, 0.25 * white);
    }
}

/// Blurs the surface by about `blur`, in some places more, and returns its new normals. A thin wall's sides stay apart.
fn smooth(vertices: &mut [Return], blur: f64, voxel: f64, random: &mut Random) -> Vec<Vector> {
    let passes = (blur / (WIDEST_PASS * voxel)).powi(2).ceil();
    let wear = Field::new(blur * random.log_uniform(10.0, 50.0), random);
    let points: Vec<Point> = vertices.iter().map(|vertex| vertex.at.into()).collect();
    let kernels = KdTree::new(&points).map_neighbours(NEIGHBOURS, |row, near| {
        let own = &vertices[row];
        let square = (blur * (0.15 * wear.value(own.at)).exp()).powi(2) / passes;
        let weighted = near.iter().map(|&other| (other as usize, &vertices[other as usize]));
        let weighted = weighted.filter(|(_, other)| other.normal.dot(&own.normal) > -0.6);
        Vec::from_iter(weighted.map(|(row, other)| (row, (-0.5 * (other.at - own.at).norm_squared() / square).exp())))
    });
    let mut normals: Vec<Vector> = vertices.iter().map(|vertex| vertex.normal).collect();
    for _ in 0..passes as usize {
        let places: Vec<Vector> = vertices.iter().map(|vertex| vertex.at + vertex.error).collect();
        let mean = |values: &[Vector], kernel: &[(usize, f64)]| {
            kernel.iter().map(|&(row, weight)| values[row] * weight).sum::<Vector>()
                / kernel.iter().map(|pair| pair.1).sum::<f64>()
        };
        normals = kernels.iter().map(|kernel| mean(&normals, kernel).try_normalize(1e-9).unwrap_or_default()).collect();
        for (row, vertex) in vertices.iter_mut().enumerate() {
            vertex.error += normals[row] * normals[row].dot(&(mean(&places, &kernels[row]) - places[row]));
        }
    }
    normals
}

/// Keeps vertices that differ in place or in their smoothed `normals`. They crowd across edges, as decimation leaves them.
fn reduced(vertices: Vec<Return>, normals: Vec<Vector>, spacing: f64, random: &mut Random) -> Vec<Return> {
    let mut pairs: Vec<(Return, Vector)> = vertices.into_iter().zip(normals).collect();
    pairs.shuffle(random);
    let smoothed = |&(vertex, normal): &(Return, Vector)| Return { at: vertex.at + vertex.error, normal, ..vertex };
    let smoothed: Vec<Return> = pairs.iter().map(smoothed).collect();
    let (crowding, patches) = (random.log_uniform(0.7, 5.0), Field::new(spacing * 15.0, random));
    let contrast = random.between(0.0, 0.25);
    let radius = |vertex: &Return| spacing * (0.8 + 0.03 * crowding) * (contrast * patches.value(vertex.at)).exp();
    let is_alike = |a: &Return, b: &Return| {
        (a.at - b.at).norm_squared() / radius(a).powi(2) + (crowding * (a.normal - b.normal)).norm_squared() < 1.0
    };
    let owners = poisson_disc(&smoothed, radius, is_alike);
    // A vertex stands for those that it replaced.
    let mut areas = vec![0.0; owners.len()];
    owners.iter().zip(&smoothed).for_each(|(&owner, vertex)| areas[owner] += vertex.spacing.powi(2));
    let kept: Vec<usize> = (0..owners.len()).filter(|&row| owners[row] == row).collect();
    let places: Vec<Point> = kept.iter().map(|&row| smoothed[row].at.into()).collect();
    KdTree::new(&places).map_neighbours(12, |own, near| {
        let spacing = (near.iter().map(|&other| areas[kept[other as usize]]).sum::<f64>() / near.len() as f64).sqrt();
        Return { spacing, gap: spacing, ..pairs[kept[own]].0 }
    })
}

/// Bends the whole part a little. That is its form, and no noise.
fn warp(vertices: &mut [Return], size: f64, random: &mut Random) {
    let (field, height) = (Octaves::new(size / 8.0, 3, 2.0, random), size * random.log_uniform(0.0002, 0.003));
    let height = height.min(0.25 * vertices[0].spacing);
    vertices.iter_mut().for_each(|vertex| vertex.error += field.vector(vertex.at) * height);
}
