//! What stops a ray without being part of a scene's mesh: foliage, branches, wires and poles.

use crate::Vector;
use crate::field::hash;
use sfd_mesh::Bvh;

/// One piece of clutter.
pub(crate) enum Element {
    /// An ellipsoid of leaves too small to tell apart, which a ray gets `free_path` into on average.
    Tuft { centre: Vector, radii: Vector, free_path: f64 },
    /// A flat ellipse with these two perpendicular half axes.
    Leaf { centre: Vector, axes: [Vector; 2] },
    /// A cylinder without caps.
    Rod { ends: [Vector; 2], radius: f64 },
}

impl Element {
    fn bounds(&self) -> [Vector; 2] {
        match *self {
            Self::Tuft { centre, radii, .. } => [centre - radii, centre + radii],
            Self::Leaf { centre, axes: [a, b] } => [-1.0, 1.0].map(|way| centre + (a.abs() + b.abs()) * way),
            Self::Rod { ends: [a, b], radius } => [a.inf(&b).add_scalar(-radius), a.sup(&b).add_scalar(radius)],
        }
    }

    /// How far along a unit ray it is stopped, if it is. `luck` is uniform from 0 to 1.
    fn range(&self, origin: Vector, ray: Vector, luck: f64) -> Option<f64> {
        let range = match *self {
            Self::Tuft { centre, radii, free_path } => {
                let [enter, leave] = unit_ball((origin - centre).component_div(&radii), ray.component_div(&radii))?;
                Some(enter.max(0.0) - free_path * luck.ln()).filter(|&range| range < leave)
            }
            Self::Leaf { centre, axes } => {
                let normal = axes[0].cross(&axes[1]);
                let range = (centre - origin).dot(&normal) / ray.dot(&normal);
                let offset = origin + ray * range - centre;
                let [u, v] = axes.map(|axis| offset.dot(&axis) / axis.norm_squared());
                (u * u + v * v < 1.0).then_some(range)
            }
            Self::Rod { ends: [start, end], radius } => {
                let axis = end - start;
                let [enter, _] = unit_ball(across(origin - start, axis) / radius, across(ray, axis) / radius)?;
                (0.0..axis.norm_squared()).contains(&(origin + ray * enter - start).dot(&axis)).then_some(enter)
            }
        };
        range.filter(|&range| range > 0.0)
    }

    /// The normal at a place on a rod that is thick enough to be a surface for points `gap` apart.
    pub fn normal(&self, at: Vector, gap: f64) -> Option<Vector> {
        match *self {
            Self::Rod { ends: [start, end], radius } if radius > 2.0 * gap => {
                Some(across(at - start, end - start) / radius)
            }
            _ => None,
        }
    }
}

/// The part of `vector` that is perpendicular to `axis`.
fn across(vector: Vector, axis: Vector) -> Vector {
    vector - axis * (vector.dot(&axis) / axis.norm_squared())
}

/// Where a line enters and leaves the unit ball, in lengths of `direction`.
fn unit_ball(origin: Vector, direction: Vector) -> Option<[f64; 2]> {
    let middle = -origin.dot(&direction) / direction.norm_squared();
    let squared = (1.0 - (origin + direction * middle).norm_squared()) / direction.norm_squared();
    (squared > 0.0).then(|| [middle - squared.sqrt(), middle + squared.sqrt()])
}

/// Elements that rays can be cast at.
pub(crate) struct Clutter {
    elements: Vec<Element>,
    bvh: Bvh,
}

impl Clutter {
    pub fn new(elements: Vec<Element>) -> Self {
        Self { bvh: Bvh::new(&elements.iter().map(Element::bounds).collect::<Vec<_>>()), elements }
    }

    /// The first element to stop a unit ray within `reach`, and its range. `seed` decides how far it gets into tufts.
    pub fn cast(&self, origin: Vector, ray: Vector, reach: f64, seed: u64) -> Option<(&Element, f64)> {
        let range = |item: usize| {
            let luck = hash(seed.wrapping_add(item as u64)) as f64 / u64::MAX as f64;
            self.elements[item].range(origin, ray, luck).unwrap_or(f64::INFINITY)
        };
        self.bvh.first(origin, ray, reach, range).map(|(item, range)| (&self.elements[item], range))
    }
}
