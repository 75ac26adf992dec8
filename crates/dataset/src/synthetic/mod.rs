//! Generated solids whose creases are known: machine parts, rooms and table tops.

mod buildings;
mod features;
mod furniture;
pub(crate) mod interiors;
mod outline;
mod parts;
pub(crate) mod plants;
mod profiles;
mod scenes;
#[cfg(test)]
mod tests;
pub(crate) mod town;
mod workshop;

use sfd_cloud::Random;

use crate::dice::Dice;
use crate::sampling::{self, Draft};
use crate::scan;
use crate::shape::Shape;
use crate::{Recipe, Sampling, Vector};
use workshop::Workshop;

/// Goes up whenever a seed gives other shapes, so that a set is never a mix of two generators.
pub(crate) const VERSION: u32 = 2;

/// A random solid, sampled as the recipe says.
pub(crate) fn draft(recipe: &Recipe, random: &mut Random) -> Result<Draft, String> {
    // Now and then the cuts leave nothing of a solid, or a scanner sees too little of it.
    let attempts = (0..20).find_map(|_| attempt(recipe, random));
    attempts.ok_or_else(|| "no solid came out whole".into())
}

fn attempt(recipe: &Recipe, random: &mut Random) -> Option<Draft> {
    if recipe.sampling.is_sensor() {
        return crate::sensors::simulate(recipe.sampling, recipe.points?, random);
    }
    if let (true, Some(count)) = (recipe.sampling.is_scan(), recipe.points)
        && random.chance(0.6)
    {
        let mut workshop = Workshop::new(random, 0.03);
        let (shape, subject) = match workshop.pick(&[45, 11, 4]) {
            0 => scenes::room(&mut workshop),
            1 => scenes::table_top(&mut workshop),
            _ => scenes::bare_plane(&mut workshop),
        }?;
        return scan::simulate(&shape, &subject, recipe.sampling, count, random);
    }
    let mut workshop = Workshop::new(random, 0.015);
    // Under heavy noise an open sheet looks like a thin plate, whose rim is a crease. A model must have seen both.
    let shape = if recipe.sampling == Sampling::Surface && workshop.chance(0.25) {
        open_sheet(&mut workshop)
    } else {
        let part = parts::part(&mut workshop);
        workshop.finish(&part, |_| true)
    };
    sampling::draft(&shape?, recipe, random).ok()
}

/// A bare plane, or the faces of a part that look one way.
fn open_sheet(workshop: &mut Workshop) -> Option<Shape> {
    if workshop.chance(0.7) {
        return scenes::bare_plane(workshop).map(|(shape, _)| shape);
    }
    let (part, way) = (parts::part(workshop), Vector::from_fn(|_, _| workshop.between(-1.0, 1.0)));
    workshop.finish(&part, |[a, b, c]| (b - a).cross(&(c - a)).dot(&way) > 0.0)
}
