//! The truth about a sensor's returns: which are sharp, boundary or clutter, and how finely they show the surface.
//!
//! Scan lines and repeated readings crowd any neighbourhood, so all is worked out on an evenly thinned copy.

use std::f64::consts::{FRAC_PI_2, TAU};

use sfd_cloud::{KdTree, Point};

use super::rays::Return;
use crate::folds::{Fold, folds};
use crate::sample::{REACH, offset};
use crate::shape::Shape;
use crate::vector::frame;
use crate::{Creases, Resolution, Sample, Vector};
use sfd_mesh::Segments;

/// A point's neighbourhood, itself included.
const DISC: usize = 25;
/// A point is on a rim if its neighbours leave a sector this wide empty.
const OPEN: f64 = 130f64.to_radians();
/// A return whose neighbours are this many times as far as the sensor's steps shows no surface.
const LONELY: f64 = 6.0;
/// A face was seen if it has this many points among the `NEARBY` nearest to the crease.
const WITNESSES: usize = 3;
const NEARBY: usize = 56;

/// The thinned returns that are on surfaces.
struct Surface {
    returns: Vec<Return>,
    index: KdTree,
    on_rim: Vec<bool>,
}

/// The labelled cloud, and the creases that it shows; none if next to nothing is on a surface.
pub(super) fn label(shape: &Shape, returns: &[Return]) -> Option<(Sample, Creases)> {
    // The finest go first, so that each place takes the gap of its best view.
    let mut rows: Vec<usize> = (0..returns.len()).filter(|&row| !returns[row].clutter).collect();
    rows.sort_by_cached_key(|&row| (3.0 * returns[row].gap.ln()) as i32);
    let solid: Vec<Return> = rows.iter().map(|&row| returns[row]).collect();
    let owners = poisson_disc(&solid, |hit| 0.55 * hit.gap, |a, b| a.normal.dot(&b.normal) > 0.8);
    let kept: Vec<usize> = (0..solid.len()).filter(|&row| owners[row] == row).collect();
    if kept.len() < DISC {
        return None;
    }
    let surface = Surface::new(kept.iter().map(|&row| solid[row]).collect());
    let creases = surface.creases(shape);

    let mut owner_of = vec![None; returns.len()];
    for (row, owner) in rows.into_iter().zip(owners) {
        owner_of[row] = kept.binary_search(&owner).ok().filter(|&owner| !surface.returns[owner].clutter);
    }
    let (mut sharp, mut boundary, mut to_crease, mut resolution) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (hit, owner) in returns.iter().zip(&owner_of) {
        let local = owner.map_or(hit, |owner| &surface.returns[owner]);
        let band = local.spacing.max(local.gap / 2.0);
        let nearest = owner.and_then(|_| creases.nearest(hit.at, REACH * band));
        let distance = nearest.map_or(f64::INFINITY, |(_, offset)| offset.norm());
        sharp.push(distance <= band);
        boundary.push(owner.is_some_and(|owner| surface.on_rim[owner]) && distance > 1.5 * local.gap);
        to_crease.push(offset(nearest));
        resolution.push(Resolution { gap: local.gap as f32, noise: hit.variance.sqrt() as f32, blur: hit.blur as f32 });
    }
    let sample = Sample {
        points: positions(returns),
        sharp,
        boundary: Some(boundary),
        to_crease: Some(to_crease),
        clutter: Some(owner_of.iter().map(Option::is_none).collect()),
        resolution: Some(resolution),
        ..Sample::default()
    };
    let shown = Creases::seen(shape, &creases, |corner| surface.nearest(corner).1.gap);
    Some((sample.displaced(|row| returns[row].error), shown))
}

/// For each return, the first one that has it within its `radius` and is `alike`. Those that are kept own themselves.
pub(super) fn poisson_disc(
    returns: &[Return],
    radius: impl Fn(&Return) -> f64,
    alike: impl Fn(&Return, &Return) -> bool,
) -> Vec<usize> {
    let (index, mut owners) = (KdTree::new(&positions(returns)), vec![usize::MAX; returns.len()]);
    for (row, hit) in returns.iter().enumerate() {
        if owners[row] == usize::MAX {
            owners[row] = row;
            index.each_within(hit.at.into(), radius(hit), |sorted, _| {
                let other = index.rows()[sorted as usize] as usize;
                if owners[other] == usize::MAX && alike(hit, &returns[other]) {
                    owners[other] = row;
                }
            });
        }
    }
    owners
}

fn positions(returns: &[Return]) -> Vec<Point> {
    returns.iter().map(|hit| hit.at.into()).collect()
}

impl Surface {
    /// Finds the rims, and corrects each gap where returns were lost or views overlap.
    fn new(mut returns: Vec<Return>) -> Self {
        let index = KdTree::new(&positions(&returns));
        let discs = index.map_neighbours(DISC, |row, disc| {
            let (hit, disc) = (&returns[row], <[u32; DISC]>::try_from(disc).expect("there are enough points"));
            let offsets = disc.map(|other| returns[other as usize].at - hit.at);
            let empty = empty_sector(hit.normal, &offsets[1..]);
            let filled = (TAU - empty + 0.6).clamp(TAU / 4.0, TAU);
            let measured = offsets[DISC - 1].norm() * (filled / 2.0 / DISC as f64).sqrt();
            (disc, hit.gap.clamp(0.9 * measured, 1.7 * measured), empty > OPEN)
        });
        let smoothed = |(hit, (disc, ..)): (&Return, &([u32; DISC], f64, bool))| {
            let on_face = disc.iter().filter(|&&other| returns[other as usize].normal.dot(&hit.normal) > 0.5);
            let (sum, count) =
                on_face.fold((0.0, 0.0), |(sum, count), &other| (sum + discs[other as usize].1, count + 1.0));
            if count > 0.0 { sum / count } else { hit.gap }
        };
        let gaps: Vec<f64> = returns.iter().zip(&discs).map(smoothed).collect();
        for (hit, gap) in returns.iter_mut().zip(gaps) {
            (hit.clutter, hit.spacing, hit.gap) = (gap > LONELY * hit.gap, hit.spacing * gap / hit.gap, gap);
        }
        Self { returns, index, on_rim: discs.iter().map(|disc| disc.2).collect() }
    }

    /// The distance to the nearest return, and that return.
    fn nearest(&self, at: Vector) -> (f64, &Return) {
        let (row, distance) = self.index.nearest(at.into(), 1)[0];
        (distance, &self.returns[row as usize])
    }

    /// The stretches of creases, and of fillets too narrow to look round, that have points on both of their faces.
    fn creases(&self, shape: &Shape) -> Segments {
        let mut seen = Vec::new();
        for fold in folds(shape) {
            let mut stretches = Vec::new();
            fold.walk(
                |at| {
                    let (distance, hit) = self.nearest(at);
                    (distance, hit.gap)
                },
                |ends, distance, gap| {
                    stretches.push((ends, distance < 2.5 * gap && self.shows(&fold, (ends[0] + ends[1]) / 2.0)));
                },
            );
            // A vote among neighbouring stretches keeps a crease from flickering along sparse faces.
            for (number, (ends, _)) in stretches.iter().enumerate() {
                let around = &stretches[number.saturating_sub(2)..(number + 3).min(stretches.len())];
                if 2 * around.iter().filter(|(_, shown)| *shown).count() > around.len() {
                    seen.push(*ends);
                }
            }
        }
        Segments::new(seen)
    }

    /// Whether surfaces run up to `at` from both sides of a fold, and reach farther than blur and noise hide.
    fn shows(&self, fold: &Fold, at: Vector) -> bool {
        let local = self.nearest(at).1;
        let hidden = (1.2 * local.blur).max(2.0 * local.variance.sqrt());
        if fold.width > 2.0 * local.spacing.max(hidden) {
            return false;
        }
        let (least_lean, along) = ((fold.turn.min(FRAC_PI_2) / 4.0).sin(), (fold.ends[1] - fold.ends[0]).normalize());
        let mut faces = [(0, 0.0); 2];
        let nearby = self.index.nearest(at.into(), NEARBY);
        // A wall that was seen from both sides ends in a crease, however narrow its edge.
        let normals = || nearby.iter().take(DISC / 2).map(|near| self.returns[near.0 as usize].normal);
        let is_opposed = |normal: Vector| normals().filter(|other| other.dot(&normal) < -0.9).count() >= WITNESSES;
        if normals().filter(|&normal| is_opposed(normal)).count() >= 2 * WITNESSES {
            return true;
        }
        for &(row, distance) in &nearby {
            let hit = &self.returns[row as usize];
            let (lean, offset) = (hit.normal.dot(&fold.across), hit.at - at);
            let runs_up = offset.dot(&hit.normal).abs() < (0.8 * local.gap).max(0.4 * fold.width);
            if !hit.clutter && distance < 4.0 * hit.gap && runs_up && lean.abs() > least_lean {
                let (count, reach) = &mut faces[usize::from(lean > 0.0)];
                (*count, *reach) = (*count + 1, offset.cross(&along).norm().max(*reach));
            }
        }
        faces.iter().all(|&(count, reach)| count >= WITNESSES && reach > hidden.min(2.5 * local.gap))
    }
}

/// The widest angle about `normal` in which none of the offsets lies.
fn empty_sector(normal: Vector, offsets: &[Vector]) -> f64 {
    const BINS: u32 = 64;
    let [x, y, _] = frame(normal);
    let mut filled = 0u64;
    for offset in offsets {
        let (u, v) = (offset.dot(&x), offset.dot(&y));
        // What lies straight above or below is on another surface.
        if u * u + v * v > 0.2 * offset.norm_squared() {
            // The position on a diamond stands in for the angle: it is within 4° of it, and far quicker.
            let quarters = 1.0 - u / (u.abs() + v.abs());
            filled |= 1 << ((if v < 0.0 { 4.0 - quarters } else { quarters } * f64::from(BINS / 4)) as u32 % BINS);
        }
    }
    let (mut empty, mut longest) = (!filled, 0);
    while empty != 0 && longest < BINS {
        (empty, longest) = (empty & empty.rotate_left(1), longest + 1);
    }
    TAU * f64::from(longest + 1) / f64::from(BINS)
}
