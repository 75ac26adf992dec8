//! Curves in the plane, cut into the spans that become faces.

use std::f64::consts::TAU;

use crate::shape::Fillet;

pub(crate) type Planar = nalgebra::Vector2<f64>;

/// Facets of a curved face turn by no more than this, well short of a crease.
const COARSEST: f64 = TAU / 36.0;
const FINEST: f64 = TAU / 120.0;

/// What becomes of a polygon's corner. Lengths are measured back from the corner, along its sides.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Corner {
    Sharp,
    /// So far back along the side before, and the side after.
    Chamfer(f64, f64),
    Round(f64),
}

impl Corner {
    pub fn setbacks(self) -> [f64; 2] {
        match self {
            Self::Sharp => [0.0; 2],
            Self::Chamfer(before, after) => [before, after],
            Self::Round(setback) => [setback; 2],
        }
    }

    /// The same corner, met from the other direction.
    pub fn reversed(self) -> Self {
        if let Self::Chamfer(before, after) = self { Self::Chamfer(after, before) } else { self }
    }
}

/// A stretch of an outline that is one line or arc.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Span {
    pub id: usize,
    pub fillet: Option<Fillet>,
    /// Whether this is past a fillet's middle.
    pub second_half: bool,
}

/// Points, each with the span that leaves it. A closed outline runs anticlockwise.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outline {
    pub points: Vec<Planar>,
    pub spans: Vec<Span>,
    pub closed: bool,
}

impl Outline {
    /// A polygon or polyline with its corners worked, as far as its sides allow. Arcs go in steps of `facet`.
    pub fn polygon(corners: &[(Planar, Corner)], closed: bool, facet: f64) -> Self {
        let mut outline = Self { closed, ..Self::default() };
        let count = corners.len();
        let is_end = |index: usize| !closed && (index == 0 || index == count - 1);
        for (index, &(at, corner)) in corners.iter().enumerate() {
            let beside = [(index + count - 1) % count, (index + 1) % count];
            let [back, ahead] = beside.map(|other| corners[other].0 - at);
            let room = beside.map(|other| (corners[other].0 - at).norm() * if is_end(other) { 1.0 } else { 0.5 });
            let turn = (-back).angle(&ahead);
            let straight = Span { id: 2 * index + 1, ..Span::default() };
            match corner {
                _ if is_end(index) || turn < 0.02 => outline.push(at, straight),
                Corner::Sharp => outline.push(at, straight),
                Corner::Chamfer(before, after) => {
                    outline
                        .push(at + back.normalize() * before.min(room[0]), Span { id: 2 * index, ..Span::default() });
                    outline.push(at + ahead.normalize() * after.min(room[1]), straight);
                }
                Corner::Round(setback) => {
                    let setback = setback.min(room[0]).min(room[1]);
                    let [start, end] = [back, ahead].map(|side| at + side.normalize() * setback);
                    let (radius, hand) = (setback / (turn / 2.0).tan(), ahead.perp(&back).signum());
                    let centre = start + Planar::new(back.y, -back.x).normalize() * radius * hand;
                    let fillet = Some(Fillet { width: (end - start).norm(), turn });
                    let steps = facets(radius, turn, facet);
                    for step in 0..steps {
                        let turned = nalgebra::Rotation2::new(hand * turn * step as f64 / steps as f64);
                        let span = Span { id: 2 * index, fillet, second_half: 2 * step >= steps };
                        outline.push(centre + turned * (start - centre), span);
                    }
                    outline.push(end, straight);
                }
            }
        }
        if closed && (outline.points[0] - outline.points[outline.points.len() - 1]).norm() < 1e-7 {
            outline.points.pop();
            outline.spans.pop();
        }
        outline
    }

    /// A smooth loop in two halves, as CAD kernels keep a circle, from its `point` at each angle.
    pub fn smooth(steps: usize, point: impl Fn(f64) -> Planar) -> Self {
        Self {
            points: (0..steps).map(|step| point(TAU * step as f64 / steps as f64)).collect(),
            spans: (0..steps).map(|step| Span { id: 2 * step / steps, ..Span::default() }).collect(),
            closed: true,
        }
    }

    pub fn circle(radius: f64, facet: f64) -> Self {
        Self::smooth(facets(radius, TAU, facet), |angle| polar(radius, angle))
    }

    /// Where two worked corners touch, the side between them has no length, and goes.
    fn push(&mut self, point: Planar, span: Span) {
        if self.points.pop_if(|last| (*last - point).norm() < 1e-7).is_some() {
            self.spans.pop();
        }
        self.points.push(point);
        self.spans.push(span);
    }

    /// For each point, where it goes when every side moves one unit to its right: outwards, if the outline is closed.
    pub fn mitres(&self) -> Vec<Planar> {
        let count = self.points.len();
        let right = |side: usize| {
            let side = if self.closed { side % count } else { side.clamp(count, 2 * count - 2) - count };
            let along = (self.points[(side + 1) % count] - self.points[side]).normalize();
            Planar::new(along.y, -along.x)
        };
        let mitre = |(before, after): (Planar, Planar)| (before + after) / (1.0 + before.dot(&after));
        (count..2 * count).map(|index| mitre((right(index - 1), right(index)))).collect()
    }

    /// How far the sides can safely move outwards (`way` 1) or inwards (-1): a little less than makes one vanish.
    pub fn leeway(&self, way: f64) -> f64 {
        let (mitres, count) = (self.mitres(), self.points.len());
        let vanishes = |index: usize| {
            let next = (index + 1) % count;
            let side = self.points[next] - self.points[index];
            side.norm_squared() / (way * (mitres[index] - mitres[next]).dot(&side)).max(1e-300)
        };
        0.85 * (0..count).map(vanishes).fold(f64::INFINITY, f64::min)
    }

    /// With the sides moved outwards by `distance`.
    pub fn offset(&self, distance: f64) -> Self {
        let points = self.points.iter().zip(self.mitres()).map(|(point, mitre)| point + mitre * distance).collect();
        Self { points, ..self.clone() }
    }

    /// The distance of the farthest point from the origin.
    pub fn radius(&self) -> f64 {
        self.points.iter().map(Planar::norm).fold(0.0, f64::max)
    }
}

pub(crate) fn polar(radius: f64, angle: f64) -> Planar {
    Planar::new(angle.cos(), angle.sin()) * radius
}

/// An even number of facets for an arc.
pub(crate) fn facets(radius: f64, turn: f64, facet: f64) -> usize {
    2 * (turn / (facet / radius).clamp(FINEST, COARSEST) / 2.0 - 1e-9).ceil() as usize
}
