//! Trees, bushes, grass, house plants and wires, in metres. `spacing` is that of the points that will show them.

use sfd_cloud::Random;

use crate::Vector;
use crate::clutter::Element;
use crate::random::{Draw, gaussian};
use crate::vector::frame;

/// A broadleaf tree, a conifer, or a bare tree, which stands at `foot`.
pub(crate) fn tree(foot: Vector, height: f64, spacing: f64, random: &mut Random) -> Vec<Element> {
    let (kind, fork) = (random.pick(&[6, 2, 2]), foot + Vector::z() * height * random.between(0.2, 0.45));
    let (top, trunk) = (foot + Vector::z() * height, height * random.between(0.008, 0.022));
    let radius = height * if kind == 1 { random.between(0.15, 0.28) } else { random.between(0.25, 0.55) };
    let free_path = (radius * random.log_uniform(0.12, 1.3) * if kind == 2 { 4.0 } else { 1.0 }).max(spacing);
    let mut elements = vec![Element::Rod { ends: [foot - Vector::z(), fork], radius: trunk }];
    let (tufts, twigs) = (random.count(8, 36), kind == 2 || spacing < 0.1);
    for _ in 0..tufts {
        let (centre, size) = if kind == 1 {
            let up = random.between(0.0, 1.0);
            (fork.lerp(&top, up) + gaussian(random) * 0.2 * radius * (1.0 - up), radius * (1.1 - up) * 0.8)
        } else {
            let offset = in_ball(random).component_mul(&Vector::new(radius, radius, (top.z - fork.z) / 2.0));
            (fork.lerp(&top, 0.5) + offset * 0.8, radius * random.between(0.8, 1.5) / (tufts as f64).cbrt())
        };
        elements.push(tuft(centre, size, free_path, random));
        if twigs {
            let knee = fork.lerp(&centre, 0.5) + gaussian(random) * 0.1 * radius;
            elements.push(Element::Rod { ends: [fork, knee], radius: (0.3 * trunk).min(1.5 * spacing) });
            let twig =
                |_| Element::Rod { ends: [knee, centre + in_ball(random) * size], radius: (0.15 * trunk).min(spacing) };
            elements.extend((0..3).map(twig));
        }
    }
    elements
}

/// A bush, or a hedge of several along `row`.
pub(crate) fn bushes(foot: Vector, row: Vector, spacing: f64, random: &mut Random) -> Vec<Element> {
    let radius = random.log_uniform(0.4, 1.5).max(2.0 * spacing);
    let free_path = (radius * random.log_uniform(0.1, 1.0)).max(spacing);
    let count = random.count(3, 8) + (2.0 * row.norm() / radius) as usize;
    let bush = |_| {
        let centre = foot + row * random.between(0.0, 1.0) + (Vector::z() + in_ball(random) * 0.7) * 0.8 * radius;
        tuft(centre, radius * random.between(0.4, 0.9), free_path, random)
    };
    (0..count).map(bush).collect()
}

/// A patch of tall grass or reeds.
pub(crate) fn grass(foot: Vector, spacing: f64, random: &mut Random) -> Vec<Element> {
    let (height, radius) = (spacing * random.log_uniform(3.0, 10.0), spacing * random.log_uniform(8.0, 25.0));
    let free_path = height * random.log_uniform(0.4, 2.0);
    let clump = |_| {
        let centre = foot + (in_ball(random).xy() * radius).push(0.3 * height);
        Element::Tuft {
            centre,
            radii: Vector::new(0.5 * radius, 0.5 * radius, height * random.between(0.5, 0.9)),
            free_path,
        }
    };
    (0..8).map(clump).collect()
}

/// Leaves on stems around `centre`, or foliage that is too fine to show them.
pub(crate) fn houseplant(centre: Vector, radius: f64, spacing: f64, random: &mut Random) -> Vec<Element> {
    let (stretch, mut elements) = (Vector::new(1.0, 1.0, random.log_uniform(0.8, 2.0)) * radius, Vec::new());
    let (length, slender) = ((spacing * random.log_uniform(1.5, 7.0)).min(0.35 * radius), random.log_uniform(0.2, 0.8));
    let (stems, is_fine) = (random.count(5, 16), random.chance(0.25));
    let leaves = (radius / length).powi(2) / slender * random.log_uniform(1.0, 5.0) / stems as f64;
    for _ in 0..stems {
        let tip = centre + in_ball(random).component_mul(&stretch) * 0.8;
        elements.push(Element::Rod { ends: [centre - Vector::z() * 1.3 * stretch.z, tip], radius: 0.4 * spacing });
        if is_fine {
            elements.push(tuft(tip, 0.5 * radius, (radius * random.log_uniform(0.15, 1.5)).max(spacing), random));
            continue;
        }
        for _ in 0..(leaves as usize).clamp(1, 300) {
            let [along, across, _] = frame((gaussian(random) + Vector::z() * 0.7).normalize());
            let axes = [along, across * slender].map(|axis| axis * length * random.between(0.7, 1.2));
            elements.push(Element::Leaf { centre: tip + in_ball(random) * 0.5 * radius, axes });
        }
    }
    elements
}

/// A plant around `centre` whose leaves are curved patches, 3 to 12 spacings wide.
pub(crate) fn broad_leaved(centre: Vector, radius: f64, spacing: f64, random: &mut Random) -> Vec<Element> {
    let (stretch, mut elements) = (Vector::new(1.0, 1.0, random.log_uniform(0.8, 2.0)) * radius, Vec::new());
    let half_width = (spacing * random.between(1.5, 6.0)).min(0.25 * radius);
    let half_length = half_width * random.between(1.1, 2.5);
    let leaves = radius * stretch.z / (half_width * half_length) * random.log_uniform(2.5, 12.0);
    // Beams that graze several leaves return from between them.
    if random.chance(0.6) {
        let free_path = radius * random.log_uniform(0.3, 1.5);
        elements.extend(
            (0..6).map(|_| {
                tuft(centre + in_ball(random).component_mul(&stretch) * 0.6, 0.55 * radius, free_path, random)
            }),
        );
    }
    for _ in 0..leaves as usize {
        let offset = in_ball(random);
        let middle = centre + offset.component_mul(&stretch);
        let [along, across, normal] = frame((gaussian(random) + offset + Vector::z() * 0.5).normalize());
        let [along, across] = [along * half_length, across * half_width].map(|axis| axis * random.between(0.7, 1.3));
        let (arch, cup) =
            (normal * half_length * random.between(-0.7, 0.1), normal * half_width * random.between(-0.6, 0.6));
        // Flat pieces that touch a paraboloid, and overlap.
        for [u, v] in [[-0.6, 0.0], [0.6, 0.0], [-0.25, -0.45], [-0.25, 0.45], [0.25, -0.45], [0.25, 0.45], [0.0, 0.0]]
        {
            let (a, b) = (along + arch * 2.0 * u, across + cup * 2.0 * v);
            let axes = [a * 0.45, (b - a * (a.dot(&b) / a.norm_squared())) * 0.6];
            elements.push(Element::Leaf { centre: middle + (along + arch * u) * u + (across + cup * v) * v, axes });
        }
        if random.chance(0.15) {
            elements
                .push(Element::Rod { ends: [centre - Vector::z() * 1.2 * stretch.z, middle], radius: 0.5 * spacing });
        }
    }
    elements
}

/// A wire that sags between its ends.
pub(crate) fn wire([start, end]: [Vector; 2], radius: f64, random: &mut Random) -> Vec<Element> {
    const PIECES: usize = 16;
    let sag = (end - start).norm() * random.log_uniform(0.02, 0.5);
    let at = |share: f64| start.lerp(&end, share) - Vector::z() * sag * share * (1.0 - share);
    let piece =
        |piece: usize| Element::Rod { ends: [piece, piece + 1].map(|end| at(end as f64 / PIECES as f64)), radius };
    (0..PIECES).map(piece).collect()
}

fn tuft(centre: Vector, size: f64, free_path: f64, random: &mut Random) -> Element {
    Element::Tuft { centre, radii: Vector::from_fn(|_, _| size * random.between(0.7, 1.2)), free_path }
}

fn in_ball(random: &mut Random) -> Vector {
    gaussian(random).normalize() * random.between(0.0, 1.0).cbrt()
}
