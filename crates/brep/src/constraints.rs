//! All analytic surfaces fitted together, so that their relations hold and their edges and vertices lie on them.

use std::collections::HashSet;

use nalgebra::{DVector, Isometry3, Matrix3, Translation3, UnitQuaternion};
use sfd_cloud::vector::perpendiculars;
use sfd_faces::{Kind, Surface};

use crate::labelling::Labelling;
use crate::meeting::{Meeting, firm_inverse};
use crate::relations::{self, Extent, Relation, direction};
use crate::squares::LeastSquares;
use crate::{Geometry, Vector};

/// So many of its points hold a surface in place.
const FEET: usize = 24;
/// The constraints' weight in each step. While it is low, those that repeat each other cannot yet disagree.
const WEIGHTS: [f64; 9] = [1e2, 1e3, 1e4, 1e4, 1e4, 1e4, 1e5, 1e6, 1e6];
/// In so many of the steps, a constraint pulls with a limited force. One that is still open then, the points reject.
const LIMITED: usize = 6;
/// That force moves the least of its surfaces by so many uncertainties for a relation, and slacks for a contact.
const PULL: [f64; 2] = [6.0, 2.5];
/// The fit is made so many times at most, each without the constraints that have stayed open.
const TRIES: usize = 3;

/// A place that must lie on more surfaces than it is free to.
#[derive(Clone)]
pub(crate) struct Contact {
    /// In rising order.
    pub patches: Vec<usize>,
    pub tangents: Vec<[usize; 2]>,
    /// A vertex, or some places on a tangent edge.
    pub places: Vec<Vector>,
    pub spacing: f64,
    /// Whether the surfaces are to come to the place where they cross too gently to show one.
    pub is_pinned: bool,
}

impl Contact {
    fn place(&self, meeting: &Meeting, start: Vector) -> Vector {
        if self.is_pinned { meeting.crossing(start) } else { meeting.place(start) }
    }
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
        let place = |patch: usize| patches.iter().position(|&own| own == patch);
        let tangents = tangents.iter().filter_map(|&[a, b]| Some([place(a)?, place(b)?])).collect();
        Meeting { geometries: patches.iter().copied().map(geometry).collect(), tangents, spacing }
    }

    /// Returns the relations that hold, by their patches.
    pub fn constrain(&mut self, contacts: &[Contact], rejected: &mut Rejected) -> Vec<(Relation, [usize; 2])> {
        let members = self.members();
        let labels = |pair: [usize; 2]| pair.map(|member| members[member].label);
        let mut relations = relations::find(&Vec::from_iter(members.iter().map(|member| member.extent)));
        let mut contacts = contacts.to_vec();
        for _ in 0..TRIES {
            relations.retain(|&(relation, pair)| !rejected.relations.contains(&(relation, labels(pair))));
            contacts.retain(|contact| !rejected.contacts.contains(&contact.patches));
            members.iter().for_each(|member| self.set_surface(member.label, member.extent.surface));
            let (mut moving, mut is_sound) = (contacts.clone(), true);
            for (step, weight) in (1..).zip(WEIGHTS) {
                self.step(&members, &relations, &mut moving, weight, step <= LIMITED);
                if step == LIMITED || step == WEIGHTS.len() {
                    let allowed = self.tolerance * if step == LIMITED { 2.0 } else { 0.5 };
                    let is_open = |&mut (relation, [first, second]): &mut (Relation, [usize; 2])| {
                        let [a, b] = [first, second].map(|own| self.extent(&members[own]));
                        relation.miss(&a.surface, &b).is_none_or(|miss| miss.norm() > allowed)
                    };
                    let before = relations.len() + moving.len();
                    rejected.relations.extend(relations.extract_if(.., is_open).map(|own| (own.0, labels(own.1))));
                    rejected
                        .contacts
                        .extend(moving.extract_if(.., |own| self.gap(own) > allowed).map(|own| own.patches));
                    is_sound = relations.len() + moving.len() == before;
                }
            }
            if is_sound {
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
            let mut rest: Vec<_> =
                samples.iter().step_by(samples.len().div_ceil(16 * FEET)).map(|own| (own.at, f64::MAX)).collect();
            let mut feet = vec![surface.project(rest[0].0)];
            while feet.len() < FEET.min(rest.len()) {
                rest.iter_mut().for_each(|own| own.1 = own.1.min((own.0 - feet[feet.len() - 1]).norm_squared()));
                feet.push(surface.project(rest.iter().max_by(|a, b| a.1.total_cmp(&b.1))?.0));
            }
            let middle = feet.iter().sum::<Vector>() / feet.len() as f64;
            let spread = feet.iter().map(|foot| (foot - middle) * (foot - middle).transpose()).sum::<Matrix3<f64>>()
                / feet.len() as f64;
            let uncertainty = self.patches[label].uncertainty.max(0.2 * self.tolerance);
            let weight = samples.iter().map(|own| (own.radius / self.slack).powi(2)).sum::<f64>().sqrt();
            Some(Member {
                label,
                extent: Extent {
                    surface,
                    middle,
                    size: spread.trace().sqrt().max(samples[0].spacing),
                    spread,
                    uncertainty,
                },
                feet,
                weight,
            })
        };
        let mut members: Vec<Member> = samples.iter().enumerate().filter_map(member).collect();
        members.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        members
    }

    /// With its surface as it is now.
    fn extent(&self, member: &Member) -> Extent {
        Extent {
            surface: self.patches[member.label].geometry.surface().unwrap_or(member.extent.surface),
            ..member.extent
        }
    }

    fn set_surface(&mut self, label: usize, new: Surface) {
        if let Geometry::Analytic(surface, _) = &mut self.patches[label].geometry {
            *surface = new;
        }
    }

    fn gap(&self, contact: &Contact) -> f64 {
        let meeting = self.meeting(&contact.patches, &contact.tangents, contact.spacing);
        contact.places.iter().map(|&at| meeting.miss(contact.place(&meeting, at))).fold(0.0, f64::max)
    }

    /// One of Gauss and Newton's, with derivatives by differences.
    fn step(
        &mut self,
        members: &[Member],
        relations: &[(Relation, [usize; 2])],
        contacts: &mut [Contact],
        weight: f64,
        is_limited: bool,
    ) {
        let limited = |force: f64, miss: f64| if is_limited { weight.min(force / miss.abs()) } else { weight };
        let (mut unknowns, mut count) = (vec![None; self.patches.len()], 0);
        for member in members.iter().rev() {
            let own = Unknowns::new(self.extent(member), count);
            count += own.nudged.len();
            unknowns[member.label] = Some(own);
        }
        let (of, mut equations) =
            (|label: usize| unknowns[label].as_ref().expect("it is a member"), LeastSquares::new(count));
        for member in members {
            let own = of(member.label);
            for &foot in &member.feet {
                let terms: Vec<_> = own.slopes(|surface| surface.distance(foot)).collect();
                equations.add(&terms, -own.extent.surface.distance(foot), member.weight / member.feet.len() as f64);
            }
            (0..own.nudged.len())
                .for_each(|unknown| equations.add(&[(own.first + unknown, 1.0)], 0.0, 1e-3 * member.weight));
        }
        for (&(relation, pair), axis) in relations.iter().flat_map(|own| [0, 1, 2].map(|axis| (own, axis))) {
            let [first, second] = pair.map(|member| of(members[member].label));
            let miss = |a: &Surface, b: &Surface| {
                relation.miss(a, &Extent { surface: *b, ..second.extent }).map_or(0.0, |own| own[axis])
            };
            let [a, b] = [first, second].map(|own| &own.extent.surface);
            let terms: Vec<_> =
                first.slopes(|a| miss(a, b)).chain(second.slopes(|b| miss(a, b))).filter(|own| own.1 != 0.0).collect();
            let force = PULL[0] * members[pair[1]].weight * second.extent.uncertainty.max(first.extent.uncertainty);
            equations.add(&terms, -miss(a, b), limited(force, miss(a, b)));
        }
        for contact in contacts {
            let meeting = self.meeting(&contact.patches, &contact.tangents, contact.spacing);
            contact.places = contact.places.iter().map(|&at| contact.place(&meeting, at)).collect();
            let Contact { patches, places, is_pinned, .. } = &*contact;
            let least = members.iter().rfind(|own| patches.contains(&own.label)).map_or(0.0, |own| own.weight);
            let force = PULL[1] * least * self.slack / (places.len() as f64).sqrt();
            for at in places {
                let measure = |(number, &patch): (usize, &usize)| {
                    let ((distance, own), shared) =
                        (of(patch).extent.surface.measure(*at), meeting.normal(number, *at).unwrap_or_default());
                    (distance, shared * shared.dot(&own).signum())
                };
                let measures: Vec<_> = patches.iter().enumerate().map(measure).collect();
                let stiffness =
                    measures.iter().fold(Matrix3::identity() * 1e-6, |sum, own| sum + own.1 * own.1.transpose());
                let give = if *is_pinned {
                    firm_inverse(measures.iter().map(|own| own.1))
                } else {
                    stiffness.try_inverse().unwrap_or_default()
                };
                // Only the part of the distances counts that moving the place cannot undo.
                for row in 0..patches.len() - usize::from(!is_pinned) {
                    let share = |own: usize| f64::from(own == row) - measures[row].1.dot(&(give * measures[own].1));
                    let slopes = |(own, &patch)| {
                        of(patch).slopes(|surface| surface.distance(*at)).map(move |term| (term.0, term.1 * share(own)))
                    };
                    let terms: Vec<_> = patches.iter().enumerate().flat_map(slopes).collect();
                    let miss: f64 = (0..patches.len()).map(|own| share(own) * measures[own].0).sum();
                    equations.add(&terms, -miss, limited(force, miss));
                }
            }
        }
        let changes = equations.solve();
        for member in members {
            let own = of(member.label);
            // Beyond a surface's own size, its derivatives say nothing.
            let mut changes = DVector::from_column_slice(&changes[own.first..own.first + own.nudged.len()]);
            changes = changes.cap_magnitude(0.3 * own.extent.size);
            let surface = changed(&own.extent, changes.as_slice());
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
        let nudged = |unknown: usize| {
            changed(&extent, &[0, 1, 2, 3, 4, 5, 6].map(|own| f64::from(own == unknown) * Self::NUDGE * extent.size))
        };
        Self { extent, first, nudged: (0..count).map(nudged).collect() }
    }

    fn slopes(&self, value: impl Fn(&Surface) -> f64) -> impl Iterator<Item = (usize, f64)> {
        let (here, step) = (value(&self.extent.surface), Self::NUDGE * self.extent.size);
        (self.first..).zip(&self.nudged).map(move |(unknown, nudged)| (unknown, (value(nudged) - here) / step))
    }
}

/// After an offset, two turns, two shifts, a change of shape and a shift along the axis, as far as there are `changes`.
fn changed(&Extent { surface, middle, size, .. }: &Extent, changes: &[f64]) -> Surface {
    let [offset, a, b, c, d, shape, along] =
        std::array::from_fn(|unknown| changes.get(unknown).copied().unwrap_or(0.0));
    let Some(axis) = direction(&surface) else { return surface.changed(&Isometry3::translation(a, b, c), offset, 0.0) };
    let [x, y] = perpendiculars(axis.into()).map(Vector::from);
    let turn = Isometry3::rotation_wrt_point(UnitQuaternion::new((x * a + y * b) / size), middle.into());
    let motion = Translation3::from(x * c + y * d + axis * along) * turn;
    surface.changed(&motion, offset, if surface.kind() == Kind::Cone { shape / size } else { shape })
}
