//! Parts with folds of under 18°, which look like creases in a clean cloud and are none.

use super::features::add_features;
use super::modeller::{Modeller, Solid, shifted};
use super::outline::{Corner, Planar, polar};
use crate::random::Draw;

/// A coarsely meshed round, or a folded slab, about one unit across.
pub(crate) fn part(cad: &mut Modeller) -> Solid {
    let body = if cad.chance(0.55) { round(cad) } else { folded_slab(cad) };
    let groups = cad.pick(&[3, 1, 1]);
    add_features(cad, body, groups)
}

/// A cylinder, cone or tube of 21 to 60 facets.
fn round(cad: &mut Modeller) -> Solid {
    let (radius, height) = (cad.between(0.2, 0.5), cad.log_uniform(0.15, 1.2));
    let (sides, taper) = (cad.log_uniform(21.0, 61.0) as usize, cad.sometimes(0.25, 0.1, 0.45));
    let outline = cad.regular(sides, radius);
    let body = cad.loft(&outline, &[[0.0, 0.0], [-taper * radius, height]].map(|at| (Planar::from(at), Corner::Sharp)));
    if cad.chance(0.65) {
        return body;
    }
    let bore = radius * (1.0 - taper) * cad.between(0.3, 0.85);
    body.difference(&shifted(&cad.faceted(bore, height + 0.2), [0.0, 0.0, -0.1]))
}

/// A slab whose top folds by 3° to 15° along one to four lines.
pub(crate) fn folded_slab(cad: &mut Modeller) -> Solid {
    let (faces, mut heading) = (cad.count(2, 5), std::f64::consts::PI);
    let mut top = vec![Planar::new(0.5, 0.0)];
    for _ in 0..faces {
        top.push(top[top.len() - 1] + polar(cad.between(0.5, 1.5) / faces as f64, heading));
        heading += cad.between(3.0, 15.0).to_radians() * cad.normal().signum();
    }
    let bottom = top.iter().map(|at| at.y).fold(0.0, f64::min) - cad.log_uniform(0.08, 0.6);
    top.extend([Planar::new(top[faces].x, bottom), Planar::new(0.5, bottom)]);
    let length = cad.between(0.5, 1.2);
    cad.extruded(&top.into_iter().map(|at| (at.into(), Corner::Sharp)).collect::<Vec<_>>(), length)
}
