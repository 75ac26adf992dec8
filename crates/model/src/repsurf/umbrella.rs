//! RepSurf's umbrella: the fan of triangles that a point makes with its nearest neighbours.

use std::f32::consts::{PI, TAU};

use sfd_cloud::vector::{add, cross, dot, scale, sub};

use crate::chunks::{Row, Rows, nearest};

/// Triangles in a fan.
pub(super) const FAN: usize = 8;
/// A triangle's centroid, the same in spherical coordinates, its normal, and its plane's offset.
pub(super) const CHANNELS: usize = 10;

type Vector = [f32; 3];

/// `[points, FAN, CHANNELS]`.
pub(super) fn umbrellas(chunk: &[Row]) -> Vec<f32> {
    let rows = Rows::of(chunk);
    let fan = |row: usize| {
        let own = rows.position(row);
        let near = nearest(&rows.squared_distances(own), FAN + 1);
        triangles(std::array::from_fn(|rib| sub(rows.position(near[1 + rib % (near.len() - 1)]), own)))
    };
    (0..chunk.len()).flat_map(fan).flatten().collect()
}

fn triangles(mut ribs: [Vector; FAN]) -> [[f32; CHANNELS]; FAN] {
    let azimuth = |[x, y, _]: Vector| y.atan2(x);
    ribs.sort_by(|&a, &b| azimuth(a).total_cmp(&azimuth(b)));
    let sides = |rib: usize| (ribs[rib], ribs[(rib + 1) % FAN]);
    // A repeated point makes a triangle with no area, and that has no normal.
    let normals: [Vector; FAN] = std::array::from_fn(|rib| {
        let across = cross(sides(rib).0, sides(rib).1);
        scale(across, (dot(across, across).sqrt() + f32::MIN_POSITIVE).recip())
    });
    // The whole fan turns so that its first normal has a positive x.
    let sign = normals.iter().find(|normal| normal[0] != 0.0).map_or(1.0, |normal| normal[0].signum());
    std::array::from_fn(|rib| {
        let (centroid @ [x, y, z], normal) =
            (scale(add(sides(rib).0, sides(rib).1), 1.0 / 3.0), scale(normals[rib], sign));
        let spherical = [dot(centroid, centroid).sqrt(), x.hypot(y).atan2(z) / PI, azimuth(centroid) / TAU + 0.5];
        let triples = [centroid, spherical, normal];
        std::array::from_fn(|channel| triples.as_flattened().get(channel).copied().unwrap_or(dot(normal, centroid)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fan_on_a_grid_lies_in_its_plane() {
        let grid = (0..25u8).map(|i| [f32::from(i % 5), f32::from(i / 5), f32::from(i % 5), 0.0, 0.0, 0.0]);
        let all = umbrellas(&grid.collect::<Vec<_>>());
        for triangle in all.as_chunks::<CHANNELS>().0[12 * FAN..][..FAN].iter().filter(|triangle| triangle[6] != 0.0) {
            let expected = [0.5f32.sqrt(), 0.0, -(0.5f32.sqrt()), 0.0];
            assert!(triangle[6..].iter().zip(expected).all(|(value, expected)| (value - expected).abs() < 1e-6));
            assert!((triangle[0] - triangle[2]).abs() < 1e-6);
        }
        assert!(all[12 * FAN * CHANNELS..].iter().skip(6).step_by(CHANNELS).take(FAN).any(|&x| x > 0.7));
    }

    #[test]
    fn repeated_points_give_finite_values() {
        assert!(umbrellas(&[[0.5; 6]; 3]).iter().all(|value| value.is_finite()));
    }
}
