//! Describes simulated views for scripts/train/completion.py, which trains the prior on them.
//!
//! Each view on standard input is a line of `points places floor [frame]` and then its points, as little-endian f64.
//! The answer is a line of `rows width size`, and then for each row a place and its evidence, as f32.

use std::io::{BufRead, Read, Write, stdin, stdout};

use rand::RngExt;
use rand::seq::IndexedRandom;
use sfd_complete::{Evidence, Observation, Vector, View};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut input, mut output, mut random) = (stdin().lock(), stdout().lock(), sfd_cloud::seeded(0, "places"));
    let mut line = String::new();
    while input.read_line(&mut line)? > 0 {
        let words: Vec<&str> = line.split_whitespace().collect();
        let mut points = vec![[0.0; 3]; words[0].parse()?];
        input.read_exact(bytemuck::cast_slice_mut(&mut points))?;
        let ends = words[3..].iter().map(|word| word.parse()).collect::<Result<Vec<f64>, _>>()?;
        let frame = ends.as_chunks().0.try_into().ok();
        let (mut rows, mut size) = (Vec::new(), 0.0);
        if let Ok(observation) =
            Observation::new(&View { points: &points, viewpoint: [0.0; 3], frame }, words[2].parse()?)
        {
            let evidence = Evidence::new(&observation);
            let draw = |i: usize| {
                let shares = Vector::from_fn(|_, _| random.random());
                // Some are drawn near the seen surface, where thin parts are.
                match observation.points.choose(&mut random) {
                    Some(point) if i.is_multiple_of(12) => point + shares.add_scalar(-0.5) * 0.08,
                    _ => evidence.within(shares),
                }
            };
            let is_open = |&at: &Vector| {
                observation.sight.shadow(at) > -0.015 && observation.floor.is_none_or(|floor| floor.height(at) > -0.015)
            };
            for at in (0..1_000_000).map(draw).filter(is_open).take(words[1].parse()?) {
                rows.extend(observation.to_view(at).map(|x| x as f32));
                evidence.describe(at, &mut rows);
            }
            size = observation.size;
        }
        writeln!(output, "{} {} {size}", rows.len() / (3 + Evidence::WIDTH), 3 + Evidence::WIDTH)?;
        output.write_all(bytemuck::cast_slice(&rows))?;
        output.flush()?;
        line.clear();
    }
    Ok(())
}
