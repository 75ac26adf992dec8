//! A fault in the terms of the labelling, and the remedies that may mend it.

use sfd_cloud::median;
use sfd_faces::Kind;

use crate::draft::Draft;
use crate::labelling::{FEWEST, Labelling};
use crate::{Fault, Geometry, Vector};

/// A border of fewer vertices may be there only because the samples are sparse.
const SHORT: usize = 16;
/// A face with a larger share of the samples keeps its analytic surface.
const MAJOR: f64 = 0.03;
/// Surfaces whose normals have a larger cosine cross too gently to show where, and those under the second face apart.
const COSINES: [f64; 2] = [0.85, -0.9];
/// An edge that is this many spacings from its border is not where the points have it.
const SHIFTED: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Remedy {
    /// The neighbours take over a face, if they lie within so many slacks of it.
    Dissolve(usize, f64),
    /// The face at one end of a border reaches along it to the other, and parts the two beside it.
    Extend(usize, usize),
    /// Two faces get one surface, or one face a simpler one, if that fits.
    Refit([usize; 2]),
    /// A face that was too narrow to be found lies along a border.
    Bridge(usize),
    /// The neighbours take a face's samples within so many spacings of the fault.
    Trim(usize, f64),
    /// An analytic face becomes a spline, and a spline two.
    Loosen(usize),
    /// A strip of a face along one of its borders becomes a spline.
    Blend(usize, usize),
    /// All around the fault becomes one small face.
    Cap,
    Facets,
}

pub(crate) struct Site {
    pub at: Vector,
    /// The smallest first.
    pub faces: Vec<usize>,
    /// The shortest first.
    pub borders: Vec<usize>,
    /// The face whose edges cross.
    pub pinched: Option<usize>,
}

/// How the surfaces beside a border meet, as medians along it.
#[derive(Clone, Copy)]
pub(crate) struct Fit {
    /// Between their normals.
    cosine: f64,
    /// How far apart they stay.
    step: f64,
}

impl Fit {
    pub fn of(border: usize, draft: &Draft, labelling: &Labelling) -> Self {
        let own = &draft.borders[border];
        let spacing = labelling.sample(draft.split.samples(own.path[0])[0]).spacing;
        let meeting = labelling.meeting(&own.faces.map(|face| draft.regions[face].label), &[], spacing);
        let measures = |&vertex: &u32| {
            let at = meeting.crossing(draft.split.mesh.vertices[vertex as usize]);
            let [a, b] = [0, 1].map(|side| meeting.geometries[side].measure(at).unwrap_or_default());
            (a.1.dot(&b.1), a.0.abs() + b.0.abs())
        };
        let (cosines, steps): (Vec<f64>, Vec<f64>) =
            own.inner().iter().step_by(own.path.len().div_ceil(20)).map(measures).unzip();
        Self { cosine: median(cosines).unwrap_or(0.0), step: median(steps).unwrap_or(0.0) }
    }
}

impl Site {
    pub fn of(fault: Fault, draft: &Draft, labelling: &Labelling) -> Self {
        let all = || 0..draft.borders.len();
        let nearest = |border: usize, at: Vector| {
            let path = draft.borders[border].path.iter().map(|&vertex| draft.split.mesh.vertices[vertex as usize]);
            path.min_by(|a, b| (a - at).norm().total_cmp(&(b - at).norm())).unwrap_or(at)
        };
        let mut pinched = None;
        let (at, mut borders): (Vector, Vec<usize>) = match fault {
            Fault::Vertex(vertex) => {
                let borders: Vec<usize> = all().filter(|&border| draft.ends[border].contains(&vertex)).collect();
                let end = draft.borders[borders[0]].ends()[usize::from(draft.ends[borders[0]][0] != vertex)];
                (draft.split.mesh.vertices[end as usize], borders)
            }
            Fault::Edge(edge, at) => (nearest(draft.sources[edge], at), vec![draft.sources[edge]]),
            Fault::Crossing { face, edges, at } => {
                let [a, b] = edges.map(|edge| draft.sources[edge]);
                let touches =
                    |border: usize, other: usize| draft.ends[border].iter().any(|end| draft.ends[other].contains(end));
                let is_between = |&border: &usize| {
                    touches(border, a) && touches(border, b) && draft.borders[border].path.len() < 2 * SHORT
                };
                pinched = Some(face);
                (nearest(a, at).lerp(&nearest(b, at), 0.5), all().filter(is_between).chain([a, b]).collect())
            }
            Fault::Face(face) => {
                let borders = all().filter(|&border| draft.borders[border].faces.contains(&face)).collect();
                return Self { borders, ..Self::at(labelling.sample(draft.regions[face].samples[0]).at, face) };
            }
        };
        let mut faces: Vec<usize> = borders.iter().flat_map(|&border| draft.borders[border].faces).collect();
        faces.sort_by_key(|&face| (draft.regions[face].samples.len(), face));
        faces.dedup();
        borders.sort_by_key(|&border| (draft.borders[border].path.len(), border));
        borders.dedup();
        Self { at, faces, borders, pinched }
    }

    pub fn at(at: Vector, face: usize) -> Self {
        Self { at, faces: vec![face], borders: Vec::new(), pinched: None }
    }

    /// The likeliest and the cheapest first.
    pub fn remedies(&self, draft: &Draft, labelling: &Labelling, fits: &[Fit]) -> Vec<Remedy> {
        let geometry = |face: usize| &labelling.patches[draft.regions[face].label].geometry;
        let size = |face: usize| draft.regions[face].samples.len();
        let is_minor = |face: usize| size(face) as f64 <= MAJOR * labelling.mesh.samples.len() as f64;
        let tiny = self.faces.iter().filter(|&&face| size(face) < 2 * FEWEST);
        let mut remedies: Vec<Remedy> = tiny.map(|&face| Remedy::Dissolve(face, 3.0)).collect();

        remedies.extend(
            (self.faces.len() == 1 && geometry(self.faces[0]).kind() == Kind::Torus)
                .then_some(Remedy::Refit([self.faces[0]; 2])),
        );

        // Most faults come from a border whose surfaces do not meet where it is.
        let mut blamed = self.borders.clone();
        blamed.sort_by(|&a, &b| draft.shifts[b].total_cmp(&draft.shifts[a]));
        for border in blamed {
            let (Fit { cosine, step }, mut faces) = (fits[border], draft.borders[border].faces);
            faces.sort_by_key(|&face| size(face));
            let (is_open, is_short) = (draft.is_open[border], draft.borders[border].path.len() < SHORT);
            let extension = extension(border, draft, labelling);
            let may_be_wear = labelling.patches[draft.regions[faces[0]].label].may_be_wear;
            remedies.extend((is_open && may_be_wear && cosine > COSINES[0]).then_some(Remedy::Dissolve(faces[0], 2.5)));
            if is_open && (cosine < COSINES[1] || (cosine > COSINES[0] && step > 0.7 * labelling.slack)) {
                remedies.extend(extension.into_iter().chain([Remedy::Dissolve(faces[0], 1.0), Remedy::Bridge(border)]));
            } else if faces.iter().all(|&face| geometry(face).surface().is_some())
                && (is_open || (cosine > COSINES[0] && draft.shifts[border] > SHIFTED))
            {
                let loosen =
                    if is_minor(faces[0]) { Remedy::Loosen(faces[0]) } else { Remedy::Blend(faces[0], border) };
                remedies.extend(
                    extension
                        .filter(|_| is_short)
                        .into_iter()
                        .chain([Remedy::Refit(faces), Remedy::Dissolve(faces[0], 1.0)]),
                );
                remedies.extend(faces.map(|face| Remedy::Refit([face; 2])));
                remedies.extend((cosine > COSINES[0] && !is_short).then_some(loosen));
            }
        }
        let short = self.borders.iter().filter(|&&border| draft.borders[border].path.len() < SHORT);
        let smallest = |slacks: f64| self.faces.iter().take(2).map(move |&face| Remedy::Dissolve(face, slacks));
        let can_loosen = |face: &&usize| match geometry(**face) {
            Geometry::Analytic(..) => is_minor(**face) || self.faces.len() == 1,
            own => *own != Geometry::Mesh && size(**face) > 20 * FEWEST && self.pinched.is_none(),
        };
        let trimmed = self.faces.iter().take(1).copied().chain(self.pinched).chain(self.faces.get(1).copied());
        remedies.extend(short.take(2).filter_map(|&border| extension(border, draft, labelling)));
        remedies.extend(trimmed.clone().map(|face| Remedy::Trim(face, 2.5)).chain(smallest(1.0)));
        remedies.extend(smallest(2.0).chain(trimmed.map(|face| Remedy::Trim(face, 5.0))));
        remedies.extend(
            [Remedy::Cap]
                .into_iter()
                .chain(self.faces.iter().filter(can_loosen).take(2).map(|&face| Remedy::Loosen(face))),
        );
        remedies
    }
}

/// By the face at a border's ends whose surface is nearest to it, if that is near.
fn extension(border: usize, draft: &Draft, labelling: &Labelling) -> Option<Remedy> {
    let (own, geometry) =
        (&draft.borders[border], |face: usize| &labelling.patches[draft.regions[face].label].geometry);
    let miss = |face: usize| {
        let places = own.inner().iter().map(|&vertex| draft.split.mesh.vertices[vertex as usize]);
        places.map(|at| geometry(face).miss(at)).sum::<f64>() / own.inner().len() as f64
    };
    let next = draft.borders.iter().filter(|other| other.ends().iter().any(|end| own.ends().contains(end)));
    let ends = next
        .flat_map(|other| other.faces)
        .filter(|face| !own.faces.contains(face) && *geometry(*face) != Geometry::Mesh);
    let face = ends.min_by(|&a, &b| miss(a).total_cmp(&miss(b)))?;
    (miss(face) < 2.0 * labelling.slack).then_some(Remedy::Extend(border, face))
}
