//! Pictures of a box whose edges are marked.

use sfd_cloud::{Curve, CurveShape, Point, Wireframe};
use sfd_view::{Mark, Picture};

const SMALL: Picture = Picture { width: 160, height: 120, azimuth_deg: -55.0, elevation_deg: 30.0, cutaway: false };

/// A cube's surface, with the marks that `mark` gives its grid's steps.
fn cube(mark: impl Fn([u32; 3]) -> Mark) -> (Vec<Point>, Vec<Mark>) {
    let steps = (0..31 * 31 * 31).map(|at| [at % 31, at / 31 % 31, at / 961]);
    steps.filter(|&steps| faces(steps) > 0).map(|steps| (steps.map(f64::from), mark(steps))).unzip()
}

fn faces(steps: [u32; 3]) -> usize {
    steps.iter().filter(|&&step| step == 0 || step == 30).count()
}

fn pixels(picture: Picture, (points, marks): &(Vec<Point>, Vec<Mark>)) -> Vec<[u8; 3]> {
    decode(picture, picture.render(points, marks))
}

fn decode(picture: Picture, png: Vec<u8>) -> Vec<[u8; 3]> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap();
    assert_eq!(reader.info().size(), (picture.width, picture.height));
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut bytes).unwrap();
    bytes.as_chunks().0.to_vec()
}

fn is_red(&[red, _, blue]: &[u8; 3]) -> bool {
    red > 200 && blue < 80
}

fn is_blue(&[red, _, blue]: &[u8; 3]) -> bool {
    blue > 200 && red < 80
}

#[test]
fn a_box_is_solid_grey_on_white_with_red_edges() {
    let seen = pixels(SMALL, &cube(|steps| if faces(steps) > 1 { Mark::Sharp } else { Mark::Plain }));
    assert_eq!(seen[0], [255; 3]);
    assert!((45..75).all(|row| (60..100).all(|column| seen[row * 160 + column] != [255; 3])), "no holes");
    assert!((200..2500).contains(&seen.iter().filter(|pixel| is_red(pixel)).count()));
}

#[test]
fn the_floor_is_hidden_until_the_room_is_cut_open() {
    let middle = |step| (8..22).contains(&step);
    let room = cube(|[x, y, z]| if z == 0 && middle(x) && middle(y) { Mark::Boundary } else { Mark::Plain });
    assert!(!pixels(SMALL, &room).iter().any(is_blue));
    let open = pixels(Picture { cutaway: true, ..SMALL }, &room);
    assert!(open.iter().filter(|pixel| is_blue(pixel)).count() > 100);
    assert!(open.iter().position(is_blue).unwrap() > open.len() / 2, "z is up");
}

#[test]
fn outliers_repeats_and_missing_points_change_nothing() {
    let mut cloud = cube(|_| Mark::Plain);
    let clean = pixels(SMALL, &cloud);
    cloud.0.extend([[1e9, 3.0, -1e7], [f64::NAN; 3], [0.0, f64::INFINITY, 0.0], [0.0; 3]]);
    cloud.1.resize(cloud.0.len(), Mark::Plain);
    assert!(pixels(SMALL, &cloud) == clean);
}

#[test]
fn tiny_clouds_are_drawn() {
    assert!(pixels(SMALL, &(vec![], vec![])).iter().all(|&pixel| pixel == [255; 3]));
    for count in 1..4 {
        let line = (0..count).map(|at| ([f64::from(at), 0.0, 0.0], Mark::Sharp)).unzip();
        assert!(pixels(SMALL, &line).iter().any(|&[red, _, blue]| red > blue));
    }
}

#[test]
fn curves_show_on_the_near_side_only() {
    let (points, marks) = cube(|_| Mark::Plain);
    let drawn = |height: f64, boundary| {
        let ends = vec![[8.0, 15.0, height], [22.0, 15.0, height]];
        let curve = Curve { shape: CurveShape::Line, boundary, points: ends.clone(), ..Curve::default() };
        let seen = decode(
            SMALL,
            SMALL.render_with(
                &points,
                &marks,
                &Wireframe { corners: ends, curves: vec![curve], ..Wireframe::default() },
            ),
        );
        [is_red, is_blue, |pixel: &[u8; 3]| pixel < &[40; 3] && pixel[2] < 50].map(|is| seen.iter().any(is))
    };
    assert_eq!(drawn(30.0, false), [true, false, true]);
    assert_eq!(drawn(30.0, true), [false, true, true]);
    assert_eq!(drawn(0.0, false), [false; 3]);
}
