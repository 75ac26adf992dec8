//! The sketches that parts start from.

use std::f64::consts::TAU;

use super::modeller::Modeller;
use super::outline::{Corner, Outline, Planar, polar};
use crate::random::Draw;

impl Modeller<'_> {
    /// A sharp, chamfered or rounded corner, set back by `size` at most.
    pub fn corner(&mut self, size: f64) -> Corner {
        let size = size * self.log_uniform(0.2, 1.0);
        match self.pick(&[10, 3, 2, 7]) {
            0 => Corner::Sharp,
            1 => Corner::Chamfer(size, size),
            // Leaves one shallow crease, of 20° to 40°.
            2 => {
                let chamfer = Corner::Chamfer(size, size * self.between(0.37, 0.85));
                if self.chance(0.5) { chamfer } else { chamfer.reversed() }
            }
            _ => Corner::Round(size),
        }
    }

    /// Both ends of a prism: often alike, and often plain.
    pub fn ends(&mut self, size: f64) -> [Corner; 2] {
        let corner = self.corner(size);
        match self.pick(&[3, 3, 3, 1]) {
            0 => [Corner::Sharp; 2],
            1 => [Corner::Sharp, corner],
            2 => [corner; 2],
            _ => [self.corner(size), corner],
        }
    }

    /// A polygon whose corners are mostly worked alike.
    pub fn worked(&mut self, points: &[Planar], closed: bool, size: f64) -> Outline {
        let (usual, share) = (self.corner(size), if self.chance(0.6) { 1.0 } else { 0.5 });
        let corners: Vec<_> =
            points.iter().map(|&at| (at, if self.chance(share) { usual } else { self.corner(size) })).collect();
        Outline::polygon(&corners, closed, self.facet)
    }

    pub fn rectangle(&self, width: f64, depth: f64, corner: Corner) -> Outline {
        Outline::polygon(&box_corners(width, depth).map(|at| (at, corner)), true, self.facet)
    }

    pub fn circle(&self, radius: f64) -> Outline {
        Outline::circle(radius, self.facet)
    }

    pub fn regular(&self, sides: usize, radius: f64) -> Outline {
        let corners: Vec<_> =
            (0..sides).map(|side| (polar(radius, TAU * side as f64 / sides as f64), Corner::Sharp)).collect();
        Outline::polygon(&corners, true, self.facet)
    }

    /// Any closed outline about the origin, about `size` across.
    pub fn sketch(&mut self, size: f64) -> Outline {
        let depth = size * self.log_uniform(0.25, 1.0);
        match self.pick(&[8, 3, 2, 2, 3, 5, 1, 2]) {
            0 => self.worked(&box_corners(size, depth), true, 0.4 * depth),
            1 => self.circle(size / 2.0),
            2 => self.rectangle(size, 0.6 * depth, Corner::Round(size)),
            3 => {
                let sides = [3, 5, 6, 6, 8, 10, 12, 14, 16][self.count(0, 8)];
                self.regular(sides, size / 2.0)
            }
            4 => self.irregular(size),
            5 => self.stepped(size, depth),
            6 => Outline::smooth(120, |angle| {
                Planar::new(size * angle.cos(), depth.max(0.45 * size) * angle.sin()) / 2.0
            }),
            _ => {
                let waves =
                    [2.0, 3.0, 4.0].map(|lobes| (lobes, self.between(0.0, 0.33) / lobes, self.between(0.0, TAU)));
                let swell = |angle: f64| {
                    waves.iter().map(|(lobes, height, phase)| height * (lobes * angle + phase).sin()).sum::<f64>()
                };
                Outline::smooth(160, |angle| polar(0.45 * size * (1.0 + swell(angle)), angle))
            }
        }
    }

    fn irregular(&mut self, size: f64) -> Outline {
        let (sides, least, squash) = (self.count(4, 10), self.between(0.45, 0.9), self.between(0.5, 1.0));
        let point = |side| {
            let at = polar(
                size / 2.0 * self.between(least, 1.0),
                TAU * (side as f64 + self.between(-0.3, 0.3)) / sides as f64,
            );
            Planar::new(at.x, at.y * squash)
        };
        let points: Vec<_> = (0..sides).map(point).collect();
        self.worked(&points, true, 0.25 * size)
    }

    /// A web with arms of various lengths above and below: the letters L, T, U, E and H, stairs and combs.
    pub fn stepped(&mut self, width: f64, depth: f64) -> Outline {
        let (columns, web) = ([2, 3, 3, 3, 4, 5, 5, 7, 9][self.count(0, 8)], depth * self.log_uniform(0.06, 0.5));
        let (alternate, first, both_ways) = (self.chance(0.7), self.count(0, 1), self.chance(0.3));
        let slope = if self.chance(0.25) { 0.3 * web.min(width / columns as f64) } else { 0.0 };
        let arm = |column: usize| (column + first).is_multiple_of(2);
        let thin = self.log_uniform(0.15, 1.0);
        let widths: Vec<f64> =
            (0..columns).map(|column| self.between(0.7, 1.0) * if arm(column) { thin } else { 1.0 }).collect();
        let unit = width / widths.iter().sum::<f64>();
        let (mut top, mut x) = (Vec::new(), -width / 2.0);
        for (column, share) in widths.iter().enumerate() {
            let rise =
                if arm(column) { self.between(0.7, 1.0) } else { self.between(0.0, 0.5) * f64::from(!alternate) };
            let (y, lean) = (web + (depth - web) * rise, slope.min(0.3 * share * unit));
            top.extend([Planar::new(x + lean, y), Planar::new(x + share * unit - lean, y)]);
            x += share * unit;
        }
        let points: Vec<Planar> = if both_ways {
            let half = |sign: f64| move |at: &Planar| Planar::new(at.x, sign * at.y / 2.0);
            top.iter().map(half(-1.0)).chain(top.iter().rev().map(half(1.0))).collect()
        } else {
            let base = [-0.5, 0.5].map(|end| Planar::new(end * width, 0.0));
            base.iter().chain(top.iter().rev()).map(|at| at - Planar::new(0.0, depth / 2.0)).collect()
        };
        self.worked(&points, true, web)
    }

    /// A wheel with straight-flanked, pointed or rounded teeth.
    pub fn gear(&mut self, radius: f64) -> Outline {
        let teeth = self.count(6, 36);
        let root = radius * (1.0 - self.between(1.5, 4.0) / teeth as f64).max(0.6);
        let (foot, tip) = (self.between(0.25, 0.38), self.between(0.07, 0.2));
        let [low, high] =
            [(); 2].map(|()| if self.chance(0.3) { Corner::Round(radius / teeth as f64) } else { Corner::Sharp });
        let tooth = [(-foot, root, low), (-tip, radius, high), (tip, radius, high), (foot, root, low)];
        let turned = |index| {
            tooth.map(|(shift, radius, corner)| (polar(radius, TAU * (index as f64 + shift) / teeth as f64), corner))
        };
        Outline::polygon(&(0..teeth).flat_map(turned).collect::<Vec<_>>(), true, self.facet)
    }

    /// The side of a turned part from `z = 0` to `length`, as radii and heights: steps, cones, grooves and domes.
    pub fn turning(&mut self, radius: f64, length: f64) -> Outline {
        let shares: Vec<f64> = (0..self.count(1, 6)).map(|_| self.log_uniform(0.15, 1.0)).collect();
        let (unit, widest) = (length / shares.iter().sum::<f64>(), self.count(0, shares.len() - 1));
        let mut points = vec![Planar::new(0.1 * radius, 0.0)];
        for (stage, share) in shares.iter().enumerate() {
            let last = points[points.len() - 1];
            let wanted = radius * if stage == widest { 1.0 } else { self.between(0.35, 0.92) };
            let start = if (wanted - last.x).abs() < 0.06 * radius || (stage > 0 && self.chance(0.2)) {
                last.x
            } else {
                wanted
            };
            let cone = start == last.x || self.chance(0.15);
            let end = if cone { (start + radius * self.between(-0.5, 0.5)).clamp(0.3 * radius, radius) } else { start };
            points.extend((start != last.x).then_some(Planar::new(start, last.y)));
            points.push(Planar::new(end, last.y + share * unit));
        }
        points.push(Planar::new(0.1 * radius, length));
        self.worked(&points, false, 0.45 * radius.min(length))
    }

    /// A path about one unit long, with bends of at least `radius`.
    pub fn bent_path(&mut self, radius: f64) -> Outline {
        let (mut at, mut heading) = (Planar::zeros(), 0.0f64);
        let mut corners = vec![(at, Corner::Sharp)];
        let sharp = self.chance(0.2);
        for _ in 0..self.count(2, 4) {
            at += polar(self.between(0.2, 0.6) + 2.0 * radius, heading);
            let turn = if self.chance(0.6) { TAU / 4.0 } else { self.between(0.4, 1.3) };
            // Never turning past a quarter from the start keeps the path from running into itself.
            heading += if heading.abs() + turn > 1.6 {
                -heading.signum() * turn
            } else {
                turn * [-1.0, 1.0][self.count(0, 1)]
            };
            corners.push((at, if sharp { Corner::Sharp } else { Corner::Round(radius * (turn / 2.0).tan()) }));
        }
        Outline::polygon(&corners, false, self.facet)
    }
}

pub(crate) fn box_corners(width: f64, depth: f64) -> [Planar; 4] {
    [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(|(x, y)| Planar::new(x * width, y * depth) / 2.0)
}
