//! What one station sees.

use std::f64::consts::TAU;

use sfd_cloud::Random;

use super::stations::{Station, Survey};
use crate::Vector;
use crate::lattice::lattice;
use crate::random::Draw;
use crate::shape::Shape;
use sfd_mesh::Triangles;

/// Where a ray met the surface.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub at: Vector,
    /// Facing the scanner.
    pub normal: Vector,
    /// The unit direction from the scanner.
    pub ray: Vector,
    pub range: f64,
    /// The side of the square that one pixel covers on the surface.
    pub spacing: f64,
    /// The distance between scan lines on the surface.
    pub gap: f64,
    pub station: usize,
    /// The column and row.
    pub pixel: [usize; 2],
}

/// A place where the surface that was seen ends.
pub(super) struct Break {
    /// The last hit before it.
    pub hit: usize,
    /// About half a step farther on.
    pub at: Vector,
    /// What the next ray met, if anything.
    pub beyond: Option<usize>,
}

pub(super) struct View {
    pub hits: Vec<Hit>,
    /// The angle that a pixel spans: the geometric mean of its sides.
    pub pitch: f64,
    grid: Grid,
    /// Each pixel's hit, row by row.
    pixels: Vec<Option<u32>>,
}

struct Grid {
    laser: bool,
    turn: nalgebra::Rotation3<f64>,
    start: [f64; 2],
    step: [f64; 2],
    size: [usize; 2],
}

impl Grid {
    fn ray(&self, pixel: [f64; 2]) -> Vector {
        let [u, v] = [0, 1].map(|axis| self.start[axis] + self.step[axis] * (pixel[axis] + 0.5));
        let own = if self.laser {
            Vector::new(u.cos() * v.cos(), u.sin() * v.cos(), v.sin())
        } else {
            Vector::new(1.0, u, v).normalize()
        };
        self.turn * own
    }

    /// The solid angle of the pixel that `ray` goes through.
    fn solid_angle(&self, ray: Vector) -> f64 {
        let own = self.turn.inverse() * ray;
        self.step[0] * self.step[1] * if self.laser { own.xy().norm() } else { own.x.powi(3) }
    }

    /// The index of a pixel, if it is in the window. A laser's columns may close into a ring, and over the pole.
    fn index(&self, [mut column, mut row]: [isize; 2]) -> Option<usize> {
        let [columns, rows] = self.size.map(|size| size as isize);
        if self.laser && self.step[0] * columns as f64 > TAU - 1e-6 {
            if (self.start[1] + self.step[1] * (row as f64 + 0.5)).abs() > TAU / 4.0 {
                (column, row) = (column + columns / 2, row.clamp(0, rows - 1));
            }
            column = column.rem_euclid(columns);
        }
        ((0..columns).contains(&column) && (0..rows).contains(&row)).then_some((row * columns + column) as usize)
    }
}

impl View {
    /// Casts a station's share of `pixels` rays.
    pub fn cast(
        survey: &Survey,
        station: &Station,
        pixels: f64,
        shape: &Shape,
        surface: &Triangles,
        random: &mut Random,
    ) -> Self {
        let pixels = pixels * station.share / survey.stations.iter().map(|station| station.share).sum::<f64>();
        let spans = station.window.map(|[from, to]| to - from);
        let pitch = (spans[0] * spans[1] / pixels).sqrt();
        let steps = [pitch / survey.anisotropy.sqrt(), pitch * survey.anisotropy.sqrt()];
        let size = [0, 1].map(|axis| (spans[axis] / steps[axis]).round().max(1.0) as usize);
        let step = [0, 1].map(|axis| spans[axis] / size[axis] as f64);
        let grid =
            Grid { laser: survey.laser, turn: station.turn, start: station.window.map(|ends| ends[0]), step, size };
        let wobble = step.map(|own| survey.wobble * step[0].min(step[1]) / own);

        let mut hits = Vec::new();
        let cast = |index: usize| {
            let pixel = [index % size[0], index / size[0]];
            let ray = grid.ray([0, 1].map(|axis| pixel[axis] as f64 + wobble[axis] * random.between(-1.0, 1.0)));
            let (triangle, range) = surface.cast(station.eye, ray).filter(|hit| hit.1 < station.reach)?;
            let (at, facing) = (station.eye + ray * range, -shape.normals[triangle].dot(&ray));
            let in_hole = survey.holes.iter().any(|(centre, radius)| (at - centre).norm() < *radius);
            if in_hole || facing.abs() < survey.glancing * random.between(0.9, 1.1) {
                return None;
            }
            let (normal, spacing) =
                (shape.normals[triangle] * facing.signum(), range * (grid.solid_angle(ray) / facing.abs()).sqrt());
            let here = pixel.map(|place| place as f64);
            let steps = [[here[0] + 1.0, here[1]], [here[0], here[1] + 1.0]]
                .map(|next| (grid.ray(next) - grid.ray(here)) * range);
            let gap = lattice(steps, ray, normal).1;
            hits.push(Hit { at, normal, ray, range, spacing, gap, station: station.number, pixel });
            Some(hits.len() as u32 - 1)
        };
        let pixels = (0..size[0] * size[1]).map(cast).collect();
        Self { hits, pitch, grid, pixels }
    }

    /// The scanner's forward axis, along which a camera measures depth.
    pub fn axis(&self) -> Vector {
        self.grid.turn * Vector::x()
    }

    /// The longest ordinary step from a hit to a neighbour.
    pub fn stride(&self, hit: &Hit) -> f64 {
        let [a, b] = self.grid.step;
        hit.range * a.max(b) / hit.normal.dot(&hit.ray).abs().sqrt()
    }

    /// The silhouettes, shadows, holes and edges of the window. Jumps too short to show once the steps are
    /// `coarsening` times as long do not count.
    pub fn breaks(&self, coarsening: f64) -> Vec<Break> {
        let mut breaks = Vec::new();
        for (number, hit) in self.hits.iter().enumerate() {
            for way in [[1, 0], [-1, 0], [0, 1], [0, -1]] {
                let pixel = |steps: isize| [0, 1].map(|axis| hit.pixel[axis] as isize + way[axis] * steps);
                // One lost return is no hole.
                let next =
                    (1..=2).find_map(|steps| Some((steps, self.pixels[self.grid.index(pixel(steps))?]? as usize)));
                let ray = self.grid.ray(pixel(1).map(|place| place as f64));
                let eye = hit.at - hit.ray * hit.range;
                // Where the next ray would have landed had the surface gone on.
                let step = eye + ray * hit.range * hit.normal.dot(&hit.ray) / hit.normal.dot(&ray).min(-0.02) - hit.at;
                let frontal = hit.range * self.grid.solid_angle(hit.ray).sqrt().max(0.5 * self.pitch);
                let joined = next.is_some_and(|(steps, next)| {
                    let usual = (2.0 * step.norm()).max(1.2 * self.stride(hit)) * steps as f64;
                    (self.hits[next].at - hit.at).norm() < usual.max(3.0 * coarsening * frontal)
                });
                if !joined {
                    let at = hit.at + step.cap_magnitude(frontal) / 2.0;
                    breaks.push(Break { hit: number, at, beyond: next.map(|(_, next)| next) });
                }
            }
        }
        breaks
    }
}
