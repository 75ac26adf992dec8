//! The pattern that a grid of rays leaves on a surface.

use crate::Vector;

/// The root of the cell's area, and the distance between the densest lines, of the lattice that rays leave on a plane.
/// `steps` lead from one `ray` to the next in its row and in its column.
pub(crate) fn lattice(steps: [Vector; 2], ray: Vector, normal: Vector) -> (f64, f64) {
    let [mut a, mut b] = steps.map(|step| step - ray * (normal.dot(&step) / normal.dot(&ray).min(-0.03)));
    let area = a.cross(&b).norm();
    // Gauss's reduction finds the shortest step.
    for _ in 0..4 {
        if a.norm_squared() > b.norm_squared() {
            (a, b) = (b, a);
        }
        b -= a * (a.dot(&b) / a.norm_squared()).round();
    }
    let shortest = a.norm().min(b.norm());
    (area.sqrt(), shortest.max(area / shortest))
}
