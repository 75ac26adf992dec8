//! A picture's colour bar. Its figures are drawn as strokes, so that no font is needed.

use crate::deviations::{STEPS, Scale};

/// The share of a picture's width that is kept for it, on the right.
pub(crate) const WIDTH: f64 = 0.13;
const INK: [f64; 3] = [20.0, 26.0, 36.0];

/// Lines through a grid that is 4 wide and 8 high, with y down. Each place is two digits, x and y.
fn strokes(letter: char) -> &'static str {
    match letter {
        '0' => "10 30 41 47 38 18 07 01 10",
        '1' => "11 20 28,18 38",
        '2' => "01 10 30 41 43 07 08 48",
        '3' => "01 10 30 41 43 34 24,34 45 47 38 18 07",
        '4' => "38 30 06 46",
        '5' => "40 00 04 13 33 44 47 38 18 07",
        '6' => "30 20 02 07 18 38 47 44 33 13 04",
        '7' => "00 40 18",
        '8' => "14 03 01 10 30 41 43 34 14 05 07 18 38 47 45 34",
        '9' => "18 28 46 41 30 10 01 04 15 35 44",
        '.' => "28 28",
        '-' => "04 44",
        '+' => "04 44,22 26",
        _ => "",
    }
}

/// Draws it into the rows of a picture that is `width` wide.
pub(crate) fn draw(scale: &Scale, pixels: &mut [[u8; 3]], width: usize) {
    let (wide, high, labels) = (width as f64, (pixels.len() / width) as f64, scale.labels());
    let [left, right, top, bottom] = [wide * (1.0 - WIDTH), wide * (1.02 - WIDTH), 0.15 * high, 0.85 * high];
    let longest = labels.iter().map(String::len).max().unwrap_or(0).max(6) as f64;
    let unit = (wide - right) / (6.0 * longest + 14.0);

    let mut lines = Vec::new();
    for (number, label) in labels.iter().enumerate() {
        let level = bottom + (top - bottom) * number as f64 / 4.0;
        lines.push([[right, level], [right + 2.0 * unit, level]]);
        for (column, letter) in label.chars().enumerate() {
            let place = |digits: &str| {
                let [x, y] = [0, 1].map(|at| f64::from(digits.as_bytes()[at] - b'0'));
                [right + unit * (6.0 * column as f64 + 5.0 + x), level + unit * (y - 4.0)]
            };
            for stroke in strokes(letter).split(',') {
                let places = Vec::from_iter(stroke.split_whitespace().map(place));
                lines.extend(places.windows(2).map(|ends| [ends[0], ends[1]]));
            }
        }
    }
    for (at, pixel) in pixels.iter_mut().enumerate().filter(|(at, _)| (at % width) as f64 >= left) {
        let [x, y] = [(at % width) as f64 + 0.5, (at / width) as f64 + 0.5];
        if x < right && (top..bottom).contains(&y) {
            *pixel = scale.colours[STEPS - 1 - (((y - top) / (bottom - top) * STEPS as f64) as usize).min(STEPS - 1)];
        }
        let nearest = lines.iter().map(|&line| distance([x, y], line)).fold(f64::INFINITY, f64::min);
        let cover = (0.45 * unit + 0.5 - nearest).clamp(0.0, 1.0);
        *pixel = [0, 1, 2].map(|channel| (f64::from(pixel[channel]) * (1.0 - cover) + INK[channel] * cover) as u8);
    }
}

fn distance([x, y]: [f64; 2], [from, to]: [[f64; 2]; 2]) -> f64 {
    let ([dx, dy], [x, y]) = ([to[0] - from[0], to[1] - from[1]], [x - from[0], y - from[1]]);
    let share = ((x * dx + y * dy) / (dx * dx + dy * dy).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    ((x - share * dx).powi(2) + (y - share * dy).powi(2)).sqrt()
}
