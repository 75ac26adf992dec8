//! What a designer meant: faces that are parallel, square, coaxial, in one plane, or of one radius.

use nalgebra::Matrix3;
use sfd_faces::{Kind, Surface};

use crate::Vector;

/// However small and unsure two faces are, they are not parallel or square if they miss that by this sine.
const WIDEST: f64 = 0.035;

/// A way in which two faces belong together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Relation {
    /// Their normals or axes are.
    Parallel,
    /// Their normals or axes are at a right angle.
    Square,
    /// They have one axis, or a sphere's centre is on the other's.
    Coaxial,
    /// They lie in one plane.
    Coplanar,
    /// They have one radius.
    EqualRadii,
    /// One runs smoothly into the other.
    Tangent,
}

/// A surface, as far as it was measured.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub surface: Surface,
    /// The middle of its points, and their root mean square distance from that.
    pub middle: Vector,
    pub size: f64,
    /// Their covariance.
    pub spread: Matrix3<f64>,
    pub uncertainty: f64,
}

/// A plane's normal, or an axis.
pub(crate) fn direction(surface: &Surface) -> Option<Vector> {
    if let Surface::Plane { normal, .. } = surface { Some(*normal) } else { surface.axis().map(|axis| axis.1) }
}

impl Relation {
    /// As reports have it.
    pub fn name(self) -> &'static str {
        ["parallel", "square", "coaxial", "coplanar", "equal radii", "tangent"][self as usize]
    }

    /// How far the second must move to be so, if two such surfaces can be.
    pub(crate) fn miss(self, first: &Surface, second: &Extent) -> Option<Vector> {
        let (own, directions) = (&second.surface, || direction(first).zip(direction(&second.surface)));
        let has_radius = |surface: &Surface| !matches!(surface.kind(), Kind::Plane | Kind::Cone);
        match self {
            Self::Parallel => directions().map(|(a, b)| a.cross(&b) * second.size),
            Self::Square => directions().map(|(a, b)| Vector::x() * (a.dot(&b) * second.size)),
            Self::Coaxial => {
                let on_axis = |(point, axis): (Vector, Vector)| point + axis * axis.dot(&(second.middle - point));
                let centre =
                    if let Surface::Sphere { centre, .. } = own { Some(*centre) } else { own.axis().map(on_axis) };
                first.axis().zip(centre).map(|((point, axis), centre)| (centre - point).cross(&axis))
            }
            Self::Coplanar => {
                (first.is_plane() && own.is_plane()).then(|| Vector::x() * first.distance(own.project(second.middle)))
            }
            Self::EqualRadii => {
                (has_radius(first) && has_radius(own)).then(|| Vector::x() * (first.radius() - own.radius()))
            }
            Self::Tangent => None,
        }
    }
}

/// The relations that the measurements allow, each from a surface to a later one. The surest must come first.
pub(crate) fn find(extents: &[Extent]) -> Vec<(Relation, [usize; 2])> {
    let holds = |relation: Relation, first: usize, second: usize| {
        let (Extent { surface, uncertainty, .. }, own) = (extents[first], &extents[second]);
        let is_angle = matches!(relation, Relation::Parallel | Relation::Square);
        let mut allowed = uncertainty + own.uncertainty;
        if is_angle {
            // A narrow plane tilts more easily about its length than about its width.
            let across = direction(&surface)
                .zip(direction(&own.surface))
                .and_then(|(a, b)| (a - b * a.dot(&b)).try_normalize(0.0));
            let lever =
                across.filter(|_| own.surface.is_plane()).map_or(own.size, |way| way.dot(&(own.spread * way)).sqrt());
            allowed = (allowed / lever).min(WIDEST) * own.size;
        }
        relation.miss(&surface, own).is_some_and(|miss| miss.norm() <= allowed)
    };
    // Each surface follows the first of its class. That leaves no cycles to contradict each other.
    let (mut found, mut leaders) = (Vec::new(), [const { Vec::<usize>::new() }; 4]);
    let mut directions = Vec::new();
    for own in 0..extents.len() {
        let parallel = leaders[0].iter().copied().find(|&first| holds(Relation::Parallel, first, own));
        directions.push(parallel.unwrap_or(own));
        let square = leaders[0].iter().filter(|&&first| parallel.is_none() && holds(Relation::Square, first, own));
        found.extend(square.take(2).map(|&first| (Relation::Square, [first, own])));
        let relations = [Relation::Parallel, Relation::Coaxial, Relation::Coplanar, Relation::EqualRadii];
        for (relation, leaders) in relations.into_iter().zip(&mut leaders) {
            let is_aligned = |first: usize| {
                relation == Relation::EqualRadii
                    || directions[first] == directions[own]
                    || direction(&extents[own].surface).is_none()
            };
            match leaders.iter().find(|&&first| is_aligned(first) && holds(relation, first, own)) {
                Some(&first) => found.push((relation, [first, own])),
                None => leaders.push(own),
            }
        }
    }
    found
}
