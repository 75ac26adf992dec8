//! The colours of deviations.

use crate::frame::quantiles;

/// A colour bar has so many steps.
pub(crate) const STEPS: usize = 80;
/// From too little material, through none amiss, to too much. Red and blue differ for nearly all eyes.
const RAMP: [[f64; 3]; 7] = [
    [24.0, 54.0, 160.0],
    [40.0, 130.0, 230.0],
    [130.0, 215.0, 240.0],
    [150.0, 220.0, 150.0],
    [255.0, 225.0, 70.0],
    [250.0, 130.0, 35.0],
    [200.0, 20.0, 30.0],
];

/// How far each point is from its nominal.
#[derive(Clone, Copy, Debug)]
pub struct Deviations<'a> {
    /// One a point. NaN is drawn grey.
    pub values: &'a [f32],
    /// All that is within it has one colour.
    pub tolerance: Option<f64>,
}

/// Colours for the deviations from `-limit` to `limit`. Larger ones have those of the ends.
pub(crate) struct Scale {
    pub limit: f64,
    pub colours: [[u8; 3]; STEPS],
}

impl Scale {
    pub fn of(Deviations { values, tolerance }: &Deviations) -> Self {
        let [most] = quantiles(values.iter().filter(|it| it.is_finite()).map(|it| f64::from(it.abs())), [0.99]);
        // A multiple of the tolerance puts that between two steps.
        let limit = match tolerance {
            Some(tolerance) => {
                tolerance * [4.0, 10.0, 20.0].into_iter().find(|it| it * tolerance >= most).unwrap_or(40.0)
            }
            None => round_up(if most > 0.0 { most } else { 1.0 }),
        };
        let within = tolerance.map_or(0.0, |tolerance| tolerance / limit);
        let colour = |step: usize| {
            let share = (2 * step + 1) as f64 / STEPS as f64 - 1.0;
            let reach = match tolerance {
                Some(_) if share.abs() < within => 0.0,
                Some(_) => 1.0 + 2.0 * (share.abs() - within) / (1.0 - within),
                None => 3.0 * share.abs(),
            };
            let at = 3.0 + reach.copysign(share);
            let (low, high) = (RAMP[at as usize], RAMP[at as usize + 1]);
            [0, 1, 2].map(|channel| (low[channel] + at.fract() * (high[channel] - low[channel])) as u8)
        };
        Self { limit, colours: std::array::from_fn(colour) }
    }

    /// The step of a deviation that is a number.
    pub fn step(&self, value: f32) -> Option<usize> {
        let step = (f64::from(value) / self.limit + 1.0) * STEPS as f64 / 2.0;
        (!value.is_nan()).then_some((step as usize).min(STEPS - 1))
    }

    /// Five labels from the least to the greatest, evenly spaced.
    pub fn labels(&self) -> [String; 5] {
        let rounded = |value: f64| format!("{value:.2e}").parse::<f64>().unwrap_or(value);
        [-1.0, -0.5, 0.0, 0.5, 1.0]
            .map(|share| if share == 0.0 { "0".into() } else { format!("{:+}", rounded(share * self.limit)) })
    }
}

/// To 1, 2 or 5 times a power of ten.
fn round_up(value: f64) -> f64 {
    let power = 10f64.powf(value.log10().floor());
    power * [1.0, 2.0, 5.0].into_iter().find(|step| step * power >= value).unwrap_or(10.0)
}
