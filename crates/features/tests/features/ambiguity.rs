//! Scans in which a wrong pose has as large an overlap as the right one, or a larger.

use nalgebra::Vector3;
use sfd_cloud::Point;
use sfd_features::{Error, LocateSettings, RegisterSettings, Registration, Result, Transform, locate, register};

use crate::shapes::{Block, Motion, error, motion, moved, noisy, solid};

const WALLS: Block = [[0.0; 3], [8.0, 5.0, 2.7]];

const FURNITURE: [Block; 4] = [
    [[3.2, 1.0, 0.0], [4.8, 1.8, 0.75]],
    [[0.0, 3.0, 0.0], [0.6, 4.2, 1.9]],
    [[4.0, 4.5, 0.0], [4.9, 5.0, 1.1]],
    [[6.5, 0.5, 0.0], [7.5, 1.5, 0.5]],
];

/// Every face of every block, where it is `kept`.
fn room(blocks: &[Block], seed: u64, kept: impl Fn(&Point) -> bool) -> Vec<Point> {
    let faces = blocks.iter().flat_map(|&block| solid(&[block], 120.0, seed).0);
    noisy(&faces.filter(kept).collect::<Vec<_>>(), 0.004, seed)
}

/// The two ends of a furnished room, which share 3.2 of its 8 m.
fn ends(furniture: &[Block]) -> [Vec<Point>; 2] {
    let blocks = [&[WALLS], furniture].concat();
    [room(&blocks, 0, |point| point[0] < 5.6), room(&blocks, 1, |point| point[0] > 2.4)]
}

fn part(blocks: &[Block], seed: u64, kept: impl Fn(&Point) -> bool) -> Vec<Point> {
    noisy(&solid(blocks, 2000.0, seed).0.into_iter().filter(kept).collect::<Vec<_>>(), 0.002, seed)
}

fn truth() -> Motion {
    motion(3, [5e5, 5e6, 100.0])
}

fn align(source: &[Point], target: &[Point], initial: Option<Transform>) -> Result<Registration> {
    register(source, &moved(target, &truth()), &RegisterSettings { initial, ..Default::default() })
}

fn is_right(found: &Transform) -> bool {
    let (angle, shift) = error(found, &truth(), [0.5; 3]);
    angle < 1.0 && shift < 0.02
}

/// The truth after a small turn and shift, rounded to two decimals.
fn roughly(shift: Point) -> Transform {
    let rough = truth() * Motion::new(shift.into(), Vector3::new(0.05, -0.08, 0.1));
    Transform(rough.to_homogeneous().transpose().map(|value| (100.0 * value).round() / 100.0).into())
}

#[test]
fn furniture_outweighs_the_larger_overlap_of_a_turned_room() {
    let [source, target] = ends(&FURNITURE);
    let found = align(&source, &target, None).unwrap();
    assert!(is_right(&found.transform) && found.overlap < 0.6, "{found:?}");
}

#[test]
fn a_piece_that_was_moved_between_the_scans_does_not_stop_them_aligning() {
    let with_stool = |y: f64| ends(&[&FURNITURE[..], &[[[3.0, y, 0.0], [3.4, y + 0.4, 0.5]]]].concat());
    assert!(is_right(&align(&with_stool(2.5)[0], &with_stool(3.5)[1], None).unwrap().transform));
}

#[test]
fn another_room_has_no_alignment() {
    let other = room(&[[[0.0; 3], [4.0, 3.0, 2.7]]], 2, |_| true);
    let found = align(&other, &ends(&FURNITURE)[1], None);
    assert!(matches!(found, Err(Error::NoAlignment(_))), "{found:?}");
}

#[test]
fn rooms_that_share_only_bare_walls_are_not_joined() {
    let [source, target] = ends(&[FURNITURE[1], FURNITURE[3]]);
    let found = align(&source, &target, None);
    assert!(matches!(found, Err(Error::NoAlignment(_) | Error::Ambiguous(_))), "{found:?}");
}

#[test]
fn a_hole_keeps_the_ends_of_a_sheet_metal_tray_from_being_swapped() {
    let tray = |seed, kept: fn(f64) -> bool| {
        let is_cut_out = |&[x, y, z]: &Point| z == 0.25 || (z == 0.0 && (x - 0.58).hypot(y - 0.2) < 0.09);
        part(&[[[0.0; 3], [1.4, 0.7, 0.25]], [[0.65, 0.3, 0.0], [0.75, 0.4, 0.35]]], seed, |point| {
            kept(point[0]) && !is_cut_out(point)
        })
    };
    let poses = match align(&tray(0, |x| x < 1.0), &tray(1, |x| x > 0.4), None) {
        Err(Error::Ambiguous(poses)) => poses,
        found => vec![found.unwrap().transform],
    };
    assert!(poses.iter().any(is_right), "{poses:?}");
}

#[test]
fn poses_that_fit_alike_are_listed_and_an_initial_pose_chooses() {
    // A bar with a peg that is off centre, and the same bar with the peg's side cut away.
    let bar = [[[0.0; 3], [1.0, 0.6, 0.3]], [[0.1, 0.1, 0.3], [0.3, 0.3, 0.6]]];
    let (source, target) = (part(&bar, 0, |_| true), part(&bar, 1, |point| point[2] < 0.22));
    let Err(Error::Ambiguous(poses)) = align(&source, &target, None) else { panic!("one pose was chosen") };
    assert_eq!(poses.iter().filter(|pose| is_right(pose)).count(), 1);
    for pose in &poses[..2] {
        assert_eq!(is_right(&align(&source, &target, Some(*pose)).unwrap().transform), is_right(pose));
    }
    // The bar alone is symmetric, so its poses are equal.
    assert!(align(&part(&bar[..1], 0, |_| true), &target, None).is_ok());
}

#[test]
fn a_rough_pose_picks_the_step_of_a_staircase() {
    let step = |number: u8| [[0.3, 0.0, 0.0], [0.3, 0.0, 0.18]].map(|by| by.map(|length| length * f64::from(number)));
    let stairs: Vec<Block> = (1..9).map(step).map(|[foot, top]| [foot, [2.7, 0.5, top[2]]]).collect();
    let near_the_slope = |&[x, _, z]: &Point| z > 0.6 * x - 0.3 && x < 2.6;
    let source = part(&stairs, 0, |point| near_the_slope(point) && (0.95..1.75).contains(&point[0]));
    let target = part(&stairs, 1, near_the_slope);
    assert!(matches!(align(&source, &target, None), Err(Error::Ambiguous(_))));
    assert!(is_right(&align(&source, &target, Some(roughly([0.03, -0.1, -0.08]))).unwrap().transform));
    assert!(matches!(align(&source, &target, Some(roughly([0.0, 9.0, 0.0]))), Err(Error::NoAlignment(_))));
}

#[test]
fn an_initial_pose_must_be_rigid() {
    let (cloud, Transform(rows)) = (part(&[[[0.0; 3], [0.3; 3]]], 0, |_| true), roughly([0.0; 3]));
    let changed = |change: fn(f64) -> f64| [rows[0].map(change), rows[1], rows[2], rows[3]];
    let transposed = std::array::from_fn(|column| rows.map(|row| row[column]));
    for rows in [changed(|x| -x), changed(|x| 2.0 * x), changed(|_| f64::NAN), transposed] {
        assert_eq!(align(&cloud, &cloud, Some(Transform(rows))), Err(Error::NotRigid));
    }
}

#[test]
fn a_part_is_located_only_if_what_breaks_its_symmetry_is_seen() {
    let bar = [[[0.0; 3], [1.0, 0.6, 0.3]], [[0.1, 0.1, 0.3], [0.22, 0.22, 0.45]]];
    let find = |kept: fn(&Point) -> bool| {
        locate(&part(&bar, 0, |_| true), &moved(&part(&bar, 1, kept), &truth()), &LocateSettings::default())
    };
    let found = find(|point| point[2] > 0.1).unwrap();
    assert!(found.len() == 1 && is_right(&found[0].transform), "{found:?}");
    let found = find(|point| point[2] < 0.2);
    assert!(matches!(&found, Err(Error::Ambiguous(poses)) if poses.iter().any(is_right)), "{found:?}");
}
