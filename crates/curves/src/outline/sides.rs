//! A ring as a cycle of sides: parts of creases, and lines and arcs of its own.

use sfd_cloud::{Curve, KdTree, Point};
use sfd_faces::Node;

use super::stretches::{Stretch, lines, stretches};
use crate::Vector;

/// A ring's node is on a crease within this many spacings.
const ON_CREASE: f64 = 1.5;
/// The same if the crease lies straight ahead of the face. A scanner leaves the bottom of a concave one bare.
const SHORT_OF_CREASE: f64 = 3.5;
/// Sides meet within this many spacings of their last nodes.
pub(super) const MEETING: f64 = 5.0;
/// A short side cuts a corner that is within this many spacings of it.
const CUT: f64 = 2.2;
/// Two lines in a row are one if that adds less than this to their misfit.
const DENT: f64 = 4.0;

#[derive(Clone)]
pub(super) enum Side {
    /// A crease's number, and the part of it between two places. A place counts its points, with fractions between.
    Crease { curve: usize, span: [f64; 2], spacing: f64 },
    /// An open rim, or the seam to a face that goes on smoothly.
    Own(Stretch),
}

/// A face's creases, ready to be searched.
pub(super) struct Creases<'a> {
    curves: &'a [Curve],
    tree: KdTree,
    /// The curve and the place of each row in the tree.
    places: Vec<(usize, f64)>,
}

impl<'a> Creases<'a> {
    pub fn new(curves: &'a [Curve], own: &[usize], spacing: f64) -> Self {
        let mut places = Vec::new();
        for &curve in own {
            for (number, [from, to]) in curves[curve].segments().enumerate() {
                let steps = (2.0 * sfd_cloud::vector::distance(from, to) / spacing).ceil().clamp(1.0, 1e5);
                places.extend((0..=steps as usize).map(|step| (curve, number as f64 + step as f64 / steps)));
            }
        }
        let points: Vec<Point> = places.iter().map(|&(curve, place)| at(&curves[curve], place).into()).collect();
        Self { curves, tree: KdTree::new(&points), places }
    }

    fn nearest(&self, node: &Node, reach: f64) -> Option<(usize, f64)> {
        let &(row, distance) = self.tree.nearest(node.at.into(), 1).first()?;
        (distance < reach * node.spacing).then(|| self.places[row as usize])
    }

    /// Whether any node of a ring lies on one.
    pub fn touch(&self, ring: &[Node]) -> bool {
        ring.iter().any(|node| self.nearest(node, ON_CREASE).is_some())
    }

    /// The longest straight stretch of a ring that lies on none.
    pub fn longest_line(&self, ring: &[Node], normal: Vector) -> Option<Stretch> {
        let is_free = |line: &Stretch| self.nearest(&line.nodes[line.nodes.len() / 2], ON_CREASE).is_none();
        let mut ring = ring.to_vec();
        let start = outermost(&ring);
        ring.rotate_left(start);
        lines(&ring, normal, &[]).into_iter().filter(is_free).max_by(|a, b| a.length().total_cmp(&b.length()))
    }

    /// In the ring's order.
    pub fn sides(&self, ring: &[Node], normal: Vector, usual: &[Vector]) -> Vec<Side> {
        // A rim that leaves a crease starts near it, but runs another way.
        let on_crease = |number: usize| {
            let way = ring[(number + 1) % ring.len()].at - ring[(number + ring.len() - 1) % ring.len()].at;
            let follows = |&(curve, place): &(usize, f64)| {
                let (crease, node) = (&self.curves[curve], ring[number]);
                let (gap, tangent) = ((at(crease, place) - node.at) / node.spacing, tangent(crease, place));
                let runs_along = gap.norm() < ON_CREASE && tangent.dot(&way).abs() > 0.85 * way.norm();
                let falls_short = gap.dot(&tangent).abs() < 0.5 && gap.angle(&way.cross(&normal)) < 0.9;
                gap.norm() < 0.6 || runs_along || falls_short
            };
            (ring[number], self.nearest(&ring[number], SHORT_OF_CREASE).filter(follows))
        };
        let mut marked: Vec<(Node, Option<(usize, f64)>)> = (0..ring.len()).map(on_crease).collect();
        let curve = |marked: &(Node, Option<(usize, f64)>)| marked.1.map(|on| on.0);
        let change = marked.windows(2).position(|pair| curve(&pair[0]) != curve(&pair[1]));
        marked.rotate_left(change.map_or_else(|| outermost(ring), |last| last + 1));

        let (mut sides, mut done) = (Vec::<Side>::new(), 0);
        for run in marked.chunk_by(|a, b| curve(a) == curve(b)) {
            let nodes: Vec<Node> = run.iter().map(|marked| marked.0).collect();
            let [before, after] = [done + ring.len() - 1, done + run.len()].map(|at| marked[at % ring.len()].0);
            done += run.len();
            let Some((curve, first)) = run[0].1 else {
                // A short run needs the nodes at which it leaves its creases.
                let is_short = change.is_some() && (2..8).contains(&nodes.len());
                let nodes = if is_short { [&[before], &nodes[..], &[after]].concat() } else { nodes };
                let own = (nodes.len() > 1).then(|| stretches(&nodes, change.is_none(), normal, usual));
                sides.extend(own.into_iter().flatten().map(Side::Own));
                continue;
            };
            let crease = &self.curves[curve];
            let period = if crease.closed { crease.points.len() as f64 } else { f64::MAX };
            let unwound = |last: f64, place: f64| place + ((last - place) / period).round() * period;
            let mut last = run.iter().filter_map(|marked| marked.1).fold(first, |last, on| unwound(last, on.1));
            if change.is_none() && crease.closed {
                last = first + period.copysign(last - first);
            } else if run.len() < 3 {
                // Too few to tell which way the crease is passed.
                last = first + 1e-6f64.copysign(tangent(crease, first).dot(&(after.at - before.at)));
            }
            sides.push(Side::Crease { curve, span: [first, last], spacing: nodes[0].spacing });
        }
        self.tidied(sides, usual)
    }

    /// Without the short sides that cut a corner or dent a straight run, and with a crease's parts made one.
    fn tidied(&self, mut sides: Vec<Side>, usual: &[Vector]) -> Vec<Side> {
        let is_fragment = |sides: &[Side], number: usize| {
            let Side::Own(own) = &sides[number] else { return false };
            let [before, after] = [sides.len() - 1, 1].map(|step| &sides[(number + step) % sides.len()]);
            let ([from, _], [to, _]) = (before.end(1, self.curves), after.end(0, self.curves));
            let is_between_creases = matches!((before, after), (Side::Crease { .. }, Side::Crease { .. }));
            let meet = crossing(before, after, self.curves);
            let is_near = |meet: Vector| own.primitive.distance(meet) < CUT * own.spacing();
            let goes_on = before.end(1, self.curves)[1].cross(&(to - from)).norm() < 1.2 * own.spacing();
            own.is_short() && (sides.len() > 3 || is_between_creases) && meet.map_or(goes_on, is_near)
        };
        let count = |side: &Side| side.own().map_or(0, |own| own.nodes.len());
        while let Some(fragment) =
            (0..sides.len()).filter(|&n| is_fragment(&sides, n)).min_by_key(|&n| count(&sides[n]))
        {
            sides.remove(fragment);
        }
        for number in (0..sides.len()).rev() {
            let next = (number + 1) % sides.len();
            if let Some(both) = sides[number].joined(&sides[next], self.curves, usual).filter(|_| next != number) {
                sides[number] = both;
                sides.remove(next);
            }
        }
        // A ring can pass a bite in one long step, which has no nodes of its own to make a side.
        for number in (0..sides.len()).rev() {
            let (before, after) = (&sides[number], &sides[(number + 1) % sides.len()]);
            let (Some(from), Some(to)) = (before.own(), after.own()) else { continue };
            let ends = [from.nodes[from.nodes.len() - 1], to.nodes[0]];
            let step = before.end(1, self.curves)[1].cross(&(ends[1].at - ends[0].at)).norm();
            if step > CUT * ends[0].spacing && crossing(before, after, self.curves).is_none() {
                sides.splice(number + 1..number + 1, Stretch::line(&ends, &[]).map(Side::Own));
            }
        }
        sides
    }
}

impl Side {
    pub fn own(&self) -> Option<&Stretch> {
        match self {
            Self::Crease { .. } => None,
            Self::Own(own) => Some(own),
        }
    }

    pub fn spacing(&self) -> f64 {
        match self {
            Self::Crease { spacing, .. } => *spacing,
            Self::Own(own) => own.spacing(),
        }
    }

    /// Its first (0) or last (1) point, and the ring's direction there.
    pub fn end(&self, end: usize, curves: &[Curve]) -> [Vector; 2] {
        let (span, point, direction) = match self {
            Self::Crease { curve, span, .. } => {
                (*span, at(&curves[*curve], span[end]), tangent(&curves[*curve], span[end]))
            }
            Self::Own(own) => (own.span(), own.primitive.at(own.span()[end]), own.primitive.tangent(own.span()[end])),
        };
        [point, direction * (span[1] - span[0]).signum()]
    }

    /// The end of its crease that lies just beyond its own first (0) or last (1) point, as a number of a point.
    pub fn crease_end(&self, end: usize, curves: &[Curve]) -> Option<(usize, usize)> {
        let Self::Crease { curve, span, spacing } = *self else { return None };
        let crease = &curves[curve];
        let point = if (span[1] > span[0]) == (end == 1) { crease.points.len() - 1 } else { 0 };
        let is_near = (Vector::from(crease.points[point]) - at(crease, span[end])).norm() < 1.5 * MEETING * spacing;
        (is_near && !crease.closed).then_some((curve, point))
    }

    /// One side for two in a row that are the same crease or the same line.
    fn joined(&self, next: &Self, curves: &[Curve], usual: &[Vector]) -> Option<Self> {
        match (self, next) {
            (&Self::Crease { curve, span, spacing }, &Self::Crease { curve: other, span: more, .. })
                if curve == other =>
            {
                let period = if curves[curve].closed { curves[curve].points.len() as f64 } else { f64::MAX };
                let turns = ((span[1] - more[0]) / period).round() * period;
                Some(Self::Crease { curve, span: [span[0], more[1] + turns], spacing })
            }
            (Self::Own(own), Self::Own(more)) if own.primitive.is_line() && more.primitive.is_line() => {
                let both = Stretch::line(&[&own.nodes[..], &more.nodes].concat(), usual)?;
                let turn = own.primitive.tangent(0.0).cross(&more.primitive.tangent(0.0)).norm().asin().to_degrees();
                // A line fits so few nodes however they lie, so a slight turn there means nothing.
                let is_chance = turn < 15.0 && own.nodes.len().min(more.nodes.len()) <= 4;
                (is_chance || both.misfit() < own.misfit() + more.misfit() + DENT).then_some(Self::Own(both))
            }
            _ => None,
        }
    }
}

/// The number of the node that is furthest from a ring's middle, and so at a corner if it has any.
fn outermost(ring: &[Node]) -> usize {
    let middle = ring.iter().map(|node| node.at - ring[0].at).sum::<Vector>() / ring.len() as f64 + ring[0].at;
    (0..ring.len()).max_by_key(|&number| (ring[number].at - middle).norm().to_bits()).unwrap_or(0)
}

/// Where the end of one side and the start of the next cross, if they do so near both.
pub(super) fn crossing(before: &Side, after: &Side, curves: &[Curve]) -> Option<Vector> {
    let ([from, arriving], [to, leaving]) = (before.end(1, curves), after.end(0, curves));
    let across = arriving.cross(&leaving);
    let meet = from + arriving * ((to - from).cross(&leaving).dot(&across) / across.norm_squared());
    let [near, far] = [3.5, MEETING + 2.0].map(|reach| reach * before.spacing().max(after.spacing()));
    let gaps = [(meet - from).norm(), (meet - to).norm()];
    (gaps[0].min(gaps[1]) < near && gaps[0].max(gaps[1]) < far + (to - from).norm() && across.norm() > 0.15)
        .then_some(meet)
}

/// The segment of a curve that a place is on, and how far along that.
fn segment(curve: &Curve, place: f64) -> ([Vector; 2], f64) {
    let count = curve.points.len();
    let place = if curve.closed { place.rem_euclid(count as f64) } else { place.clamp(0.0, count as f64 - 1.0) };
    let first = (place as usize).min(count - if curve.closed { 1 } else { 2 });
    ([first, (first + 1) % count].map(|point| curve.points[point].into()), place - first as f64)
}

pub(super) fn at(curve: &Curve, place: f64) -> Vector {
    let ([from, to], share) = segment(curve, place);
    from.lerp(&to, share)
}

fn tangent(curve: &Curve, place: f64) -> Vector {
    let ([from, to], _) = segment(curve, place);
    (to - from).try_normalize(0.0).unwrap_or_default()
}
