//! All analytic surfaces fitted together, so that their relations hold and their edges and vertices lie on them.

use std::collections::HashSet;

use nalgebra::{Isometry3, Matrix3, Translation3, UnitQuaternion};
use sfd_cloud::vector::perpendiculars;
use sfd_faces::{Kind, Surface};

use crate::labelling::Labelling;
use crate::meeting::Meeting;
use crate::relations::{self, Extent, Relation, direction};
use crate::squares::LeastSquares;
use crate::{Geometry, Vector};

/// So many of its points hold a surface in place.
const FEET: usize = 24;
/// The constraints' weight in each step. While it is low, those that repeat each other cannot yet disagree.
const WEIGHTS: [f64; 6] = [1e2, 1e3, 1e4, 1e5, 1e6, 1e6];
/// The fit is made so many times at most, each without the constraints that the points rejected.
const TRIES: usize = 4;

/// A place that must lie on more surfaces than it is free to.
#[derive(Clone)]
pub(crate) struct Contact {
    /// In rising order.
    pub patches: Vec<usize>,
    pub tangents: Vec<[usize; 2]>,
    /// A vertex, or some places on a tangent edge, each with that edge's direction.
    pub places: Vec<(Vector, Vector)>,
    pub spacing: f64,
}

/// The relations and the contacts that the points have rejected, by their patches.
#[derive(Default)]
pub(crate) struct Rejected {
    relations: HashSet<(Relation, [usize; 2])>,
    pub contacts: HashSet<Vec<usize>>,
}

/// An analytic patch in the fit.
struct Member {
    label: usize,
    extent: Extent,
    feet: Vec<Vector>,
    weight: f64,
}

impl Labelling {
    pub fn meeting(&self, patches: &[usize], tangents: &[[usize; 2]], spacing: f64) -> Meeting<'_> {
        let geometry = |patch: usize| &self.patches[patch].geometry;
        let tangents = tangents.iter().map(|pair| pair.map(geometry)).collect();
        Meeting { geometries: patches.iter().copied().map(geometry).collect(), tangents, spacing }
    }

    /// Returns the relations that hold, by their patches.
    pub fn constrain(&mut self, contacts: &[Contact], rejected: &mut Rejected) -> Vec<(Relation, [usize; 2])> {
        let members = self.members();
        let labels = |pair: [usize; 2]| pair.map(|member| members[member].label);
        let mut relations = relations::find(&Vec::from_iter(members.iter().map(|member| member.extent)));
        let mut contacts = contacts.to_vec();
        for attempt in 1.. {
            relations.retain(|&(relation, pair)| !rejected.relations.contains(&(relation, labels(pair))));
            contacts.retain(|contact| !rejected.contacts.contains(&contact.patches));
            members.iter().for_each(|member| self.set_surface(member.label, member.extent.surface));
            let gaps: Vec<f64> = contacts.iter().map(|contact| self.gap(contact)).collect();
            let mut moving = contacts.clone();
            WEIGHTS.into_iter().for_each(|weight| self.step(&members, &relations, &mut moving, weight));

            // A surface that has left its points, or a contact that stays open, shows a constraint that is not true.
            let open = moving.iter().filter(|contact| self.gap(contact) > 0.5 * self.tolerance);
            let slightest = |contact: &Contact| members.iter().rposition(|own| contact.patches.contains(&own.label));
            let open: HashSet<usize> = open.filter_map(slightest).collect();
            let mut is_sound = true;
            for (number, member) in members.iter().enumerate() {
                let own = contacts.iter().zip(&gaps).filter(|(contact, _)| contact.patches.contains(&member.label));
                let widest = own.max_by(|a, b| a.1.total_cmp(b.1)).map(|own| own.0);
                let squares = member.feet.iter().map(|&foot| self.patches[member.label].geometry.miss(foot).powi(2));
                let allowed = 3.0 * member.extent.uncertainty + if widest.is_some() { self.slack / 2.0 } else { 0.0 };
                if (squares.sum::<f64>() / member.feet.len() as f64).sqrt() <= allowed && !open.contains(&number) {
                    continue;
                }
                let own: Vec<_> = relations.iter().filter(|own| own.1[1] == number).map(|own| (own.0, labels(own.1))).collect();
                is_sound &= own.is_empty() && widest.is_none();
                rejected.contacts.extend(widest.filter(|_| own.is_empty() || attempt > 1).map(|own| own.patches.clone()));
                rejected.relations.extend(own);
            }
            if is_sound || attempt == TRIES {
                break;
            }
        }
        relations.into_iter().map(|(relation, pair)| (relation, labels(pair))).collect()
    }

    /// The largest first.
    fn members(&self) -> Vec<Member> {
        let mut samples = vec![Vec::new(); self.patches.len()];
        self.mesh.samples.iter().for_each(|sample| samples[sample.label as usize].push(sample));
        let member = |(label, samples): (usize, &Vec<&crate::samples::Sample>)| {
            let surface = self.patches[label].measured.filter(|_| !samples.is_empty())?;
            // The point that is furthest from those taken comes next, so that the feet reach the face's ends.
            let mut rest: Vec<_> = samples.iter().step_by(samples.len().div_ceil(16 * FEET)).map(|own| (own.at, f64::MAX)).collect();
            let mut feet = vec![surface.project(rest[0].0)];
            while feet.len() < FEET.min(rest.len()) {
                rest.iter_mut().for_each(|own| own.1 = own.1.min((own.0 - feet[feet.len() - 1]).norm_squared()));
                feet.push(surface.project(rest.iter().max_by(|a, b| a.1.total_cmp(&b.1))?.0));
            }
            let middle = feet.iter().sum::<Vector>() / feet.len() as f64;
            let size = (feet.iter().map(|foot| (foot - middle).norm_squared()).sum::<f64>() / feet.len() as f64).sqrt();
            let uncertainty = self.patches[label].uncertainty.max(0.2 * self.tolerance);
            let weight = samples.iter().map(|own| (own.radius / self.slack).powi(2)).sum::<f64>().sqrt();
            Some(Member { label, extent: Extent { surface, middle, size: size.max(samples[0].spacing), uncertainty }, feet, weight })
        };
        let mut members: Vec<Member> = samples.iter().enumerate().filter_map(member).collect();
        members.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        members
    }

    fn set_surface(&mut self, label: usize, new: Surface) {
        if let Geometry::Analytic(surface, _) = &mut self.patches[label].geometry {
            *surface = new;
        }
    }

    fn gap(&self, contact: &Contact) -> f64 {
        let meeting = self.meeting(&contact.patches, &contact.tangents, contact.spacing);
        contact.places.iter().map(|&(at, along)| meeting.miss(meeting.place(at, along))).fold(0.0, f64::max)
    }

    /// One of Gauss and Newton's, with derivatives by differences.
    fn step(&mut self, members: &[Member], relations: &[(Relation, [usize; 2])], contacts: &mut [Contact], weight: f64) {
        let (mut unknowns, mut count) = (vec![None; self.patches.len()], 0);
        for member in members.iter().rev() {
            let own = Unknowns::new(Extent { surface: self.patches[member.label].geometry.surface().unwrap_or(member.extent.surface), ..member.extent }, count);
            count += own.nudged.len();
            unknowns[member.label] = Some(own);
        }
        let (of, mut equations) = (|label: usize| unknowns[label].as_ref().expect("it is a member"), LeastSquares::new(count));
        for member in members {
            let own = of(member.label);
            for &foot in &member.feet {
                let terms: Vec<_> = own.slopes(|surface| surface.distance(foot)).collect();
                equations.add(&terms, -own.extent.surface.distance(foot), member.weight / member.feet.len() as f64);
            }
            (0..own.nudged.len()).for_each(|unknown| equations.add(&[(own.first + unknown, 1.0)], 0.0, 1e-4 * member.weight));
        }
        for (&(relation, pair), axis) in relations.iter().flat_map(|own| [0, 1, 2].map(|axis| (own, axis))) {
            let [first, second] = pair.map(|member| of(members[member].label));
            let miss = |a: &Surface, b: &Surface| relation.miss(a, &Extent { surface: *b, ..second.extent }).map_or(0.0, |own| own[axis]);
            let [a, b] = [first, second].map(|own| &own.extent.surface);
            let terms: Vec<_> = first.slopes(|a| miss(a, b)).chain(second.slopes(|b| miss(a, b))).filter(|own| own.1 != 0.0).collect();
            equations.add(&terms, -miss(a, b), weight);
        }
        for Contact { patches, tangents, places, spacing } in contacts {
            let meeting = self.meeting(patches, tangents, *spacing);
            for (at, along) in places {
                *at = meeting.place(*at, *along);
                let measures: Vec<_> = patches.iter().map(|&patch| of(patch).extent.surface.measure(*at)).collect();
                let stiffness = measures.iter().fold(Matrix3::identity() * 1e-4, |sum, own| sum + own.1 * own.1.transpose());
                let give = stiffness.try_inverse().unwrap_or_default();
                // Only the part of the distances counts that moving the place cannot undo.
                for row in 0..patches.len() - 1 {
                    let share = |own: usize| f64::from(own == row) - measures[row].1.dot(&(give * measures[own].1));
                    let slopes = |(own, &patch)| of(patch).slopes(|surface| surface.distance(*at)).map(move |term| (term.0, term.1 * share(own)));
                    let terms: Vec<_> = patches.iter().enumerate().flat_map(slopes).collect();
                    equations.add(&terms, -(0..patches.len()).map(|own| share(own) * measures[own].0).sum::<f64>(), weight);
                }
            }
        }
        let changes = equations.solve();
        for member in members {
            let own = of(member.label);
            let surface = changed(&own.extent, &changes[own.first..own.first + own.nudged.len()]);
            self.set_surface(member.label, surface);
        }
    }
}

/// The ways in which one surface can change, each a length.
#[derive(Clone)]
struct Unknowns {
    extent: Extent,
    /// The number of the first among all.
    first: usize,
    /// The surface after a small change of each.
    nudged: Vec<Surface>,
}

impl Unknowns {
    const NUDGE: f64 = 1e-7;

    fn new(extent: Extent, first: usize) -> Self {
        let count = [3, 5, 6, 4, 7][extent.surface.kind() as usize];
        let nudged = |unknown: usize| changed(&extent, &[0, 1, 2, 3, 4, 5, 6].map(|own| f64::from(own == unknown) * Self::NUDGE * extent.size));
        Self { extent, first, nudged: (0..count).map(nudged).collect() }
    }

    fn slopes(&self, value: impl Fn(&Surface) -> f64) -> impl Iterator<Item = (usize, f64)> {
        let (here, step) = (value(&self.extent.surface), Self::NUDGE * self.extent.size);
        (self.first..).zip(&self.nudged).map(move |(unknown, nudged)| (unknown, (value(nudged) - here) / step))
    }
}

/// After an offset, two turns, two shifts, a change of shape and a shift along the axis, as far as there are `changes`.
fn changed(&Extent { surface, middle, size, .. }: &Extent, changes: &[f64]) -> Surface {
    let [offset, a, b, c, d, shape, along] = std::array::from_fn(|unknown| changes.get(unknown).copied().unwrap_or(0.0));
    let Some(axis) = direction(&surface) else { return surface.changed(&Isometry3::translation(a, b, c), offset, 0.0) };
    let [x, y] = perpendiculars(axis.into()).map(Vector::from);
    let turn = Isometry3::rotation_wrt_point(UnitQuaternion::new((x * a + y * b) / size), middle.into());
    let motion = Translation3::from(x * c + y * d + axis * along) * turn;
    surface.changed(&motion, offset, if surface.kind() == Kind::Cone { shape / size } else { shape })
}
