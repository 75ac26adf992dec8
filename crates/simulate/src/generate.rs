//! From a shape, or from random numbers alone, to a labelled cloud.
//!
//! Parts have holes, pockets, ribs, chamfers, fillets and thin walls, and a few are smooth. With `surface`, a quarter
//! are open sheets, and a quarter have shallow folds or coarse facets. With `scan`, `stereo` and `fused`, 60% are
//! rooms, table tops and bare planes. With `meshed`, 40% are boxes, cans and balls with worn edges.

use sfd_cloud::Random;

use crate::random::Draw;
use crate::scenes::rooms;
use crate::solids::modeller::Modeller;
use crate::solids::{faceted, parts};
use crate::subject::Subject;
use crate::{Creases, Draft, Sampling, Shape, Vector, mesh_points, scan, sensors};

/// Goes up whenever a seed gives other shapes, so that a set is never a mix of two generators.
pub fn version(sampling: Sampling) -> u32 {
    if sampling == Sampling::Surface || sampling.is_sensor() { 3 } else { 2 }
}

/// At most `count` points of a part, or why it cannot be sampled so.
pub fn sample(shape: &Shape, sampling: Sampling, count: usize, random: &mut Random) -> Result<Draft, String> {
    // The same random numbers give the same points, here with their triangles.
    let brep = shape.brep.as_ref().filter(|_| sampling == Sampling::Surface);
    let faces = brep.map(|brep| {
        brep.faces.select(shape.mesh.sample_triangles(count, &mut random.clone()).into_iter().map(|sample| sample.1))
    });
    let clean = match sampling {
        Sampling::Vertices => mesh_points::vertices(shape, count, random),
        Sampling::Surface => mesh_points::surface(shape, count, random),
        Sampling::Scan | Sampling::Stereo | Sampling::Fused => {
            let scan = scan::simulate(shape, &Subject::Part, sampling, count, random);
            return scan.ok_or_else(|| "a scanner sees too little of it".into());
        }
        Sampling::Meshed => {
            return sensors::meshed::scan(shape, count, random).ok_or_else(|| "too little of it is meshed".into());
        }
        sensor => return Err(format!("{sensor} sampling is for generated scenes only")),
    };
    Ok(Draft { faces, ..Draft::new(clean, Creases::of(shape), shape.extent().1) })
}

/// At most `count` points of a random part or scene.
pub fn generate(sampling: Sampling, count: usize, random: &mut Random) -> Result<Draft, String> {
    // Now and then the cuts leave nothing of a solid, or a scanner sees too little of it.
    (0..20).find_map(|_| attempt(sampling, count, random)).ok_or_else(|| "no solid came out whole".into())
}

fn attempt(sampling: Sampling, count: usize, random: &mut Random) -> Option<Draft> {
    if sampling.is_sensor() {
        return sensors::simulate(sampling, count, random);
    }
    if sampling.is_scan() && sampling != Sampling::Meshed && random.chance(0.6) {
        let mut cad = Modeller::new(random, 0.03);
        let (shape, subject) = match cad.pick(&[45, 11, 4]) {
            0 => rooms::room(&mut cad),
            1 => rooms::table_top(&mut cad),
            _ => rooms::bare_plane(&mut cad),
        }?;
        return scan::simulate(&shape, &subject, sampling, count, random);
    }
    let mut cad = Modeller::new(random, 0.015);
    // Under heavy noise an open sheet looks like a thin plate, whose rim is a crease. A model must have seen both.
    let shape = if sampling == Sampling::Surface && cad.chance(0.25) {
        open_sheet(&mut cad)
    } else {
        let make = match sampling {
            Sampling::Surface if cad.chance(0.25) => faceted::part,
            Sampling::Meshed if cad.chance(0.4) => parts::worn,
            _ => parts::part,
        };
        let part = make(&mut cad);
        cad.finish(&part, |_| true)
    };
    sample(&shape?, sampling, count, random).ok()
}

/// A bare plane, a folded one, or the faces of a part that look one way.
fn open_sheet(cad: &mut Modeller) -> Option<Shape> {
    if cad.chance(0.25) {
        let slab = faceted::folded_slab(cad);
        return cad.finish(&slab, |[a, b, c]| (b - a).cross(&(c - a)).normalize().z > 0.3);
    }
    if cad.chance(0.65) {
        return rooms::bare_plane(cad).map(|(shape, _)| shape);
    }
    let (part, way) = (parts::part(cad), Vector::from_fn(|_, _| cad.between(-1.0, 1.0)));
    cad.finish(&part, |[a, b, c]| (b - a).cross(&(c - a)).dot(&way) > 0.0)
}
