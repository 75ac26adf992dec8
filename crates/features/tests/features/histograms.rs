use std::f64::consts::{PI, TAU};

use nalgebra::Vector3;
use sfd_cloud::Point;
use sfd_cloud::vector::{distance, dot, scale};
use sfd_features::{Appearance, HistogramSettings, NormalSettings, VfhSettings, fpfh, pfh, recognise, vfh};

use crate::shapes::{BRACKET, CROSS, CUBE, motion, moved, noisy, sheet, solid, sphere};

const RADIUS: f64 = 0.17;

struct Case {
    points: Vec<Point>,
    normals: Vec<Point>,
}

impl Case {
    /// With rough normals, and walls that face each other, so that every range of angles occurs.
    fn new() -> Self {
        let (points, normals) = solid(&BRACKET, 250.0, 0);
        let normals = noisy(&normals, 0.3, 1).into_iter().map(|normal| Vector3::from(normal).normalize().into());
        Self { points: noisy(&points, 0.01, 0), normals: normals.collect() }
    }

    fn near(&self, row: usize) -> Vec<usize> {
        (0..self.points.len()).filter(|&other| distance(self.points[row], self.points[other]) < RADIUS).collect()
    }

    /// From the Darboux frame itself.
    fn bins(&self, a: usize, b: usize, count: usize) -> [usize; 3] {
        let line = (Vector3::from(self.points[b]) - Vector3::from(self.points[a])).normalize();
        let [m, n] = [a, b].map(|row| Vector3::from(self.normals[row]));
        let (u, n, line) = if m.dot(&line).abs() < n.dot(&line).abs() { (n, m, -line) } else { (m, n, line) };
        let v = line.cross(&u).normalize();
        let turn = u.cross(&v).dot(&n).atan2(u.dot(&n));
        let shares = [(turn + PI) / TAU, (v.dot(&n) + 1.0) / 2.0, (u.dot(&line) + 1.0) / 2.0];
        shares.map(|share| ((share * count as f64) as usize).min(count - 1))
    }

    /// Over all pairs of these rows.
    fn pfh(&self, near: Vec<usize>) -> [f64; 125] {
        let mut histogram = [0.0; 125];
        for (count, &first) in near.iter().enumerate() {
            for [a, b, c] in near[..count].iter().map(|&second| self.bins(first, second, 5)) {
                histogram[a + 5 * b + 25 * c] += 200.0 / (near.len() * (near.len() - 1)) as f64;
            }
        }
        histogram
    }

    /// Only rows with a pair on a bin's edge may differ.
    fn check<const N: usize>(&self, found: &[[f32; N]], plain: impl Fn(usize) -> [f64; N]) {
        let same = |&row: &usize| found[row].iter().zip(plain(row)).all(|(&a, b)| (f64::from(a) - b).abs() < 1e-3);
        let rows = self.points.len();
        assert!((0..rows).filter(same).count() > rows * 97 / 100);
    }
}

const SETTINGS: HistogramSettings =
    HistogramSettings { radius: Some(RADIUS), normals: NormalSettings { radius: None, viewpoint: None } };

#[test]
fn pfh_is_its_definition() {
    let case = Case::new();
    case.check(&pfh(&case.points, Some(&case.normals), &SETTINGS).unwrap(), |row| {
        let mut near = case.near(row);
        near.sort_by_key(|&other| distance(case.points[other], case.points[row]).to_bits());
        case.pfh(near)
    });
}

#[test]
fn fpfh_is_its_definition() {
    let case = Case::new();
    let others = |row: usize| case.near(row).into_iter().filter(move |&other| other != row);
    case.check(&fpfh(&case.points, Some(&case.normals), &SETTINGS).unwrap(), |row| {
        let mut histogram = [0.0; 33];
        for first in others(row) {
            let weight = distance(case.points[first], case.points[row]).powi(-2) / others(first).count() as f64;
            for (feature, bin) in others(first).flat_map(|second| case.bins(first, second, 11).into_iter().enumerate())
            {
                histogram[11 * feature + bin] += weight;
            }
        }
        let total: f64 = histogram.iter().sum();
        histogram.map(|value| 300.0 * value / total)
    });
}

#[test]
fn a_crowded_pfh_is_sampled_without_bias() {
    let (points, normals) = solid(&BRACKET, 500.0, 0);
    let within = |radius| HistogramSettings { radius: Some(radius), ..SETTINGS };
    let sampled = pfh(&points, Some(&noisy(&normals, 0.3, 1)), &within(9.0)).unwrap()[0];
    let normals = noisy(&normals, 0.3, 1).into_iter().map(|normal| Vector3::from(normal).normalize().into()).collect();
    let plain = Case { points: points.clone(), normals }.pfh((0..points.len()).collect());
    assert!(points.len() > 1000 && sampled.iter().zip(plain).all(|(&a, b)| (f64::from(a) - b).abs() < 0.5));
}

#[test]
fn a_dense_spot_has_its_pairs_sampled_without_bias() {
    let (mut points, mut normals) = solid(&BRACKET, 600.0, 0);
    let (dense, dense_normals) = solid(&BRACKET, 6000.0, 1);
    let spot = dense.into_iter().zip(dense_normals).filter(|(point, _)| distance(*point, [0.0; 3]) < RADIUS);
    (points, normals) = spot.chain(points.into_iter().zip(normals)).unzip();
    let normals = noisy(&normals, 0.3, 1).into_iter().map(|normal| Vector3::from(normal).normalize().into()).collect();
    let case = Case { points, normals };
    let sampled = pfh(&case.points, Some(&case.normals), &SETTINGS).unwrap()[0];
    let near = case.near(0);
    assert!(near.len() > 200 && sampled.iter().zip(case.pfh(near)).all(|(&a, b)| (f64::from(a) - b).abs() < 1.0));
}

#[test]
fn a_plane_fills_the_middle_bins() {
    let plane = moved(&sheet(500, 0, |u, v| [u, v, 0.0]), &motion(0, [5e5, 5e6, 0.0]));
    let full = |value: f32| (value - 100.0).abs() < 1e-3;
    assert!(pfh(&plane, None, &SETTINGS).unwrap().iter().all(|bins| full(bins[62])));
    assert!(fpfh(&plane, None, &SETTINGS).unwrap().iter().all(|bins| [5, 16, 27].iter().all(|&bin| full(bins[bin]))));
}

#[test]
fn vfh_of_a_plane_seen_at_sixty_degrees() {
    let plane: Vec<Point> = (0..100).map(|i| [f64::from(i % 10) - 4.5, f64::from(i / 10) - 4.5, 0.0]).collect();
    let normals = NormalSettings { viewpoint: Some([86.0, 0.0, 51.0]), radius: None };
    let plain = vfh(&plane, None, &VfhSettings { normals, distances: false }).unwrap();
    let filled: Vec<usize> = (0..308).filter(|&bin| plain[bin] > 0.0).collect();
    assert_eq!(filled, [22, 45 + 22, 90 + 22, 180 + 96]);
    assert!((plain[22] - 1e4 / 99.0).abs() < 1e-3 && (plain[276] - 100.0).abs() < 1e-3);
    // From one unit away, PCL's cosine is 0.51 / √2.
    let near = NormalSettings { viewpoint: Some([0.86, 0.0, 0.51]), radius: None };
    assert!(vfh(&plane, None, &VfhSettings { normals: near, distances: false }).unwrap()[180 + 87] > 99.9);
    // The four corners are the farthest points.
    let full = vfh(&plane, None, &VfhSettings { normals, distances: true }).unwrap();
    assert!((full[179] - 400.0 / 99.0).abs() < 1e-4);
}

#[test]
fn parts_are_recognised_whole_or_from_one_side_in_any_pose_and_size() {
    let shapes = |seed| {
        let ball = sphere(3000, seed);
        [solid(&BRACKET, 1500.0, seed), solid(&CROSS, 1500.0, seed), solid(&CUBE, 600.0, seed), (ball.clone(), ball)]
    };
    let known = shapes(0).map(|(points, _)| Appearance::of(&points).unwrap());
    for (part, (points, normals)) in shapes(1).into_iter().enumerate() {
        let facing = points.iter().zip(&normals).filter(|(_, normal)| dot(**normal, [0.5, 0.6, 0.7]) > 0.0);
        for cloud in [facing.map(|seen| *seen.0).collect(), points] {
            let cloud: Vec<Point> = noisy(&cloud, 0.002, 0).iter().map(|&point| scale(point, 25.4)).collect();
            let appearance = Appearance::of(&moved(&cloud, &motion(3, [9.0, 0.0, 0.0]))).unwrap();
            assert_eq!(recognise(&appearance, &known)[0].part, part);
        }
    }
}
