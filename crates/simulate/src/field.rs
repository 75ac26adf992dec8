//! Smooth random functions of position.

use nalgebra::{Matrix3, Rotation3};
use rand::RngExt;
use sfd_cloud::Random;

use crate::Vector;
use crate::random::gaussian;

/// Value noise: random numbers at the corners of a turned grid, blended in between.
pub(crate) struct Field {
    seed: u64,
    to_cells: Matrix3<f64>,
}

impl Field {
    /// One over the deviation of uniform numbers in ±1 that are blended by smoothsteps along three axes.
    const GAIN: f64 = 2.706;

    /// With bumps that are about `cell` wide.
    pub fn new(cell: f64, random: &mut Random) -> Self {
        Self { seed: random.random(), to_cells: Rotation3::new(gaussian(random)).into_inner() / cell }
    }

    /// Three independent values, each with a mean of zero and a deviation of one.
    pub fn vector(&self, at: Vector) -> Vector {
        let cells = (self.to_cells * at).add_scalar(0.37);
        let low = cells.map(f64::floor);
        let blend = (cells - low).map(|share| share * share * (3.0 - 2.0 * share));
        let corner = |corner: usize| {
            let (mut key, mut weight) = (self.seed, 1.0);
            for axis in 0..3 {
                let high = corner >> axis & 1;
                key = key.wrapping_mul(0x1_0000_01b3).wrapping_add((low[axis] as i64 + high as i64) as u64);
                weight *= if high == 1 { blend[axis] } else { 1.0 - blend[axis] };
            }
            let bits = hash(key);
            Vector::from_fn(|axis, _| f64::from((bits >> (16 * axis)) as i16)) * weight
        };
        (0..8).map(corner).sum::<Vector>() * (Self::GAIN / 32_768.0)
    }

    /// One such value.
    pub fn value(&self, at: Vector) -> f64 {
        self.vector(at).x
    }
}

/// Fields of doubling widths, whose sum has a deviation of one.
pub(crate) struct Octaves(Vec<(Field, f64)>);

impl Octaves {
    /// Each octave is `growth` times as high as the one before.
    pub fn new(finest: f64, count: i32, growth: f64, random: &mut Random) -> Self {
        let total = (0..count).map(|octave| growth.powi(2 * octave)).sum::<f64>().sqrt();
        let octave = |octave| (Field::new(finest * 2f64.powi(octave), random), growth.powi(octave) / total);
        Self((0..count).map(octave).collect())
    }

    pub fn vector(&self, at: Vector) -> Vector {
        self.0.iter().map(|(field, height)| field.vector(at) * *height).sum()
    }
}

/// SplitMix64's mixing of bits.
pub(crate) fn hash(key: u64) -> u64 {
    let key = (key ^ key >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let key = (key ^ key >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    key ^ key >> 31
}
