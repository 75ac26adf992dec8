//! Changing the labels where a draft has faults. Each remedy costs more than the last, and facets always work.

use std::collections::HashSet;

use crate::draft::Draft;
use crate::labelling::{Labelling, Patch, Plan};
use crate::samples::index;
use crate::{Fault, Geometry, Vector};

/// A border of fewer vertices may be there only because the samples are sparse.
const SHORT: usize = 14;
/// A fault within this many spacings of an earlier one is the same.
const SAME: f64 = 5.0;
/// A face with a larger share of the samples keeps its analytic surface.
const MAJOR: f64 = 0.03;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Remedy {
    /// The neighbours take over a face, if they lie within so many slacks of it.
    Dissolve(usize, f64),
    /// The face at one end of a border reaches along it to the other, and parts the two beside it.
    Extend(usize, usize),
    /// A face that was too narrow to be found lies along a border.
    Bridge(usize),
    /// The neighbours take a face's samples around the fault.
    Trim(usize),
    /// An analytic face becomes a spline, and a spline two.
    Loosen(usize),
    Facets,
}

/// A fault, in the terms of the labelling.
struct Site {
    at: Vector,
    /// The smallest first.
    faces: Vec<usize>,
    borders: Vec<usize>,
    /// The border whose surfaces do not meet.
    open: Option<usize>,
    /// The face whose edges cross.
    pinched: Option<usize>,
}

/// What was tried: each remedy's rank, the patches that it was for, and where.
#[derive(Default)]
pub(crate) struct History(Vec<(u8, Vec<usize>, Vector)>);

impl History {
    /// Tries the cheapest new remedy for each fault that is not beside another's. When `is_late`, only facets are left.
    pub fn repair(&mut self, labelling: &mut Labelling, draft: &Draft, is_late: bool) {
        let mut sites: Vec<Site> = draft.faults.iter().map(|&fault| Site::of(fault, draft, labelling)).collect();
        let of_facets = |&(face, at): &(usize, Vector)| Site { at, faces: vec![face], borders: Vec::new(), open: None, pinched: None };
        sites.extend(draft.failed_facets.iter().map(of_facets));
        let is_late = is_late || !draft.failed_facets.is_empty();
        // Faults of edges cause those of their vertices and faces, and small faces are the likelier to be wrong.
        sites.sort_by_key(|site| (draft.regions[site.faces[0]].samples.len(), site.open.is_none()));
        let cloud = index(labelling.mesh.samples.iter().map(|sample| sample.at));
        let (mut changed, mut done, mut middles) = (HashSet::new(), Vec::<Vector>::new(), Vec::new());
        for site in sites {
            let spacing = labelling.sample(draft.regions[site.faces[0]].samples[0]).spacing;
            let is_near = |at: &Vector| (at - site.at).norm() < SAME * spacing;
            if site.faces.iter().any(|face| changed.contains(face)) || done.iter().any(is_near) {
                continue;
            }
            let within = |radius: f64| {
                let mut samples = cloud.nearest(site.at.into(), 3).into_iter().map(|own| own.0).collect::<Vec<_>>();
                cloud.each_within(site.at.into(), radius * spacing, |place, _| samples.push(cloud.rows()[place as usize]));
                samples.sort_unstable();
                samples.dedup();
                samples
            };
            let label = |face: usize| draft.regions[face].label;
            let along = |border: usize, label: u32| {
                let side = |&vertex: &u32| ([0, 1].map(|end| draft.split.samples(vertex)[end]), label);
                draft.borders[border].inner().iter().map(side).collect::<Vec<_>>()
            };
            for remedy in if is_late { vec![Remedy::Facets] } else { site.remedies(draft, labelling) } {
                let key = remedy.key(draft);
                let tries = self.0.iter().filter(|old| (old.0, &old.1) == (key.0, &key.1) && is_near(&old.2)).count();
                if tries > 0 && remedy != Remedy::Facets {
                    continue;
                }
                self.0.push((key.0, key.1, site.at));
                match remedy {
                    Remedy::Dissolve(face, slacks) => {
                        if labelling.dissolve(&draft.regions[face].samples, slacks * labelling.slack).is_none() {
                            continue;
                        }
                        changed.insert(face);
                    }
                    Remedy::Extend(border, face) => middles.extend(along(border, label(face) as u32)),
                    Remedy::Bridge(border) => {
                        middles.extend(along(border, labelling.add_patch(Patch::planned(Plan::AnySurface, spacing))));
                    }
                    Remedy::Trim(face) => {
                        let mut own = within(2.5);
                        own.retain(|&sample| labelling.sample(sample).label as usize == label(face));
                        if own.is_empty() || labelling.dissolve(&own, 2.0 * labelling.slack).is_none() {
                            continue;
                        }
                    }
                    Remedy::Loosen(face) if labelling.patches[label(face)].measured.is_none() => {
                        labelling.halve(&draft.regions[face]);
                        changed.insert(face);
                    }
                    Remedy::Loosen(face) => {
                        let loose = labelling.add_patch(Patch::planned(Plan::Spline, labelling.patches[label(face)].scatter));
                        labelling.relabel(&draft.regions[face].samples, loose);
                        changed.insert(face);
                    }
                    Remedy::Facets => {
                        let facets = labelling.add_patch(Patch::planned(Plan::Facets, 0.0));
                        let beside = site.open.into_iter().flat_map(|border| along(border, 0)).flat_map(|side| side.0);
                        let beside: Vec<u32> = beside.filter(|_| tries > 0 || is_late).collect();
                        labelling.relabel(&[within(2.0 * 2f64.powi(tries as i32)), beside].concat(), facets);
                    }
                }
                if std::env::var("TRACE").is_ok() { eprintln!("  {:?} at {:.3?} open {:?} pinched {:?} faces {:?}", remedy, site.at.as_slice(), site.open.is_some(), site.pinched, site.faces.iter().map(|&f| (f, draft.model.faces[f].geometry.kind(), draft.regions[f].samples.len())).collect::<Vec<_>>()); } // TRACE
                done.push(site.at);
                if let Remedy::Extend(border, _) | Remedy::Bridge(border) = remedy {
                    done.extend(draft.borders[border].path.iter().map(|&vertex| draft.split.mesh.vertices[vertex as usize]));
                }
                break;
            }
        }
        labelling.insert(&middles);
    }
}

impl Remedy {
    fn key(self, draft: &Draft) -> (u8, Vec<usize>) {
        let (rank, faces) = match self {
            Self::Dissolve(face, slacks) => (slacks as u8, vec![face]),
            Self::Extend(border, _) => (10, draft.borders[border].faces.to_vec()),
            Self::Bridge(border) => (11, draft.borders[border].faces.to_vec()),
            Self::Trim(face) => (12, vec![face]),
            Self::Loosen(face) => (13, vec![face]),
            Self::Facets => (14, Vec::new()),
        };
        let mut labels: Vec<usize> = faces.into_iter().map(|face| draft.regions[face].label).collect();
        labels.sort_unstable();
        (rank, labels)
    }
}

impl Site {
    fn of(fault: Fault, draft: &Draft, labelling: &Labelling) -> Self {
        let all = || 0..draft.borders.len();
        let at_vertex = |vertex: usize| all().filter(move |&border| draft.ends[border].contains(&vertex));
        let seed = |border: usize, end: usize| draft.split.mesh.vertices[draft.borders[border].ends()[end] as usize];
        let (mut open, mut pinched) = (None, None);
        let (at, mut faces, mut borders): (Vector, Vec<usize>, Vec<usize>) = match fault {
            Fault::Vertex(vertex) => {
                let borders: Vec<usize> = at_vertex(vertex).collect();
                let at = seed(borders[0], usize::from(draft.ends[borders[0]][0] != vertex));
                // A vertex cannot be found if the surfaces beside one of its edges do not meet.
                open = borders.iter().copied().find(|&border| is_open(border, draft, labelling));
                (at, borders.iter().flat_map(|&border| draft.borders[border].faces).collect(), borders)
            }
            Fault::Edge(edge, at) => {
                let border = *open.insert(draft.sources[edge]);
                let path = draft.borders[border].path.iter().map(|&vertex| draft.split.mesh.vertices[vertex as usize]);
                let at = path.min_by(|a, b| (a - at).norm().total_cmp(&(b - at).norm())).unwrap_or(at);
                (at, draft.borders[border].faces.to_vec(), vec![border])
            }
            Fault::Crossing { face, edges, at } => {
                let [a, b] = edges.map(|edge| draft.sources[edge]);
                let touches = |border: usize, other: usize| draft.ends[border].iter().any(|end| draft.ends[other].contains(end));
                let between = all().filter(|&border| touches(border, a) && touches(border, b) && draft.borders[border].faces.contains(&face));
                let borders: Vec<usize> = between.chain([a, b]).collect();
                pinched = Some(face);
                (at, borders.iter().flat_map(|&border| draft.borders[border].faces).collect(), borders)
            }
            Fault::Face(face) => {
                let borders = all().filter(|&border| draft.borders[border].faces.contains(&face)).collect();
                (labelling.sample(draft.regions[face].samples[0]).at, vec![face], borders)
            }
        };
        faces.sort_by_key(|&face| (draft.regions[face].samples.len(), face));
        faces.dedup();
        borders.sort_by_key(|&border| draft.borders[border].path.len());
        Self { at, faces, borders, open, pinched }
    }

    fn remedies(&self, draft: &Draft, labelling: &Labelling) -> Vec<Remedy> {
        let geometry = |face: usize| &labelling.patches[draft.regions[face].label].geometry;
        let extension = |&border: &usize| {
            let own = &draft.borders[border];
            let miss = |face: usize| {
                let places = own.inner().iter().map(|&vertex| draft.split.mesh.vertices[vertex as usize]);
                places.map(|at| geometry(face).miss(at)).sum::<f64>() / own.inner().len() as f64
            };
            let is_next = |other: &usize| draft.borders[*other].ends().iter().any(|end| own.ends().contains(end));
            let ends = (0..draft.borders.len()).filter(is_next).flat_map(|other| draft.borders[other].faces);
            let ends = ends.filter(|face| !own.faces.contains(face) && *geometry(*face) != Geometry::Mesh);
            let face = ends.min_by(|&a, &b| miss(a).total_cmp(&miss(b)))?;
            let reach = labelling.slack + labelling.sample(draft.regions[face].samples[0]).spacing;
            ((own.path.len() < SHORT || self.open == Some(border)) && miss(face) < reach).then_some(Remedy::Extend(border, face))
        };
        let is_minor = |&&face: &&usize| draft.regions[face].samples.len() as f64 <= MAJOR * labelling.mesh.samples.len() as f64;
        let dissolve = |slacks: f64| self.faces.iter().take(2).map(move |&face| Remedy::Dissolve(face, slacks));
        let can_loosen = |face: &&usize| match geometry(**face) {
            Geometry::Analytic(..) => is_minor(face),
            own => *own != Geometry::Mesh && draft.regions[**face].samples.len() > 50,
        };
        let is_stepped = |&border: &usize| step(border, draft, labelling) > labelling.slack;
        dissolve(0.5)
            .chain(self.open.iter().chain(self.borders.iter().take(2)).filter_map(extension))
            .chain(dissolve(1.0))
            .chain(self.open.filter(is_stepped).map(Remedy::Bridge))
            .chain(self.pinched.map(Remedy::Trim))
            .chain(dissolve(2.0))
            .chain(self.faces.iter().filter(can_loosen).take(2).map(|&face| Remedy::Loosen(face)))
            .chain([Remedy::Facets])
            .collect()
    }
}

/// How far apart a border's surfaces stay, as a median along it. It is infinite if they face away from each other.
fn step(border: usize, draft: &Draft, labelling: &Labelling) -> f64 {
    let own = &draft.borders[border];
    let spacing = labelling.sample(draft.split.samples(own.path[0])[0]).spacing;
    let meeting = labelling.meeting(&own.faces.map(|face| draft.regions[face].label), &[], spacing);
    let step = |&vertex: &u32| {
        let at = meeting.crossing(draft.split.mesh.vertices[vertex as usize]);
        let [a, b] = [0, 1].map(|side| meeting.geometries[side].measure(at).unwrap_or_default());
        if a.1.dot(&b.1) < -0.95 { f64::INFINITY } else { a.0.abs() + b.0.abs() }
    };
    sfd_cloud::median(own.inner().iter().map(step)).unwrap_or(0.0)
}

fn is_open(border: usize, draft: &Draft, labelling: &Labelling) -> bool {
    step(border, draft, labelling) > 2.0 * labelling.tolerance
}
