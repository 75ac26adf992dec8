//! Shapes with known answers, seen by a simulated depth camera.

use std::collections::HashMap;

use rand::RngExt;
use sfd_cloud::{Groups, Mesh, Point, seeded};
use sfd_complete::{Error, Evidence, Floor, Observation, Solid, Vector, View};
use sfd_mesh::Distances;

const HALF_BOX: Vector = Vector::new(0.15, 0.1, 0.06);
const EYE: Vector = Vector::new(0.5, -0.6, 0.5);

/// The signed distance of a shape that stands on z = 0, or a lower bound of it.
type Shape = fn(Vector) -> f64;

fn cuboid(at: Vector) -> f64 {
    ((at - Vector::z() * HALF_BOX.z).abs() - HALF_BOX).max()
}

fn can(at: Vector) -> f64 {
    (at.xy().norm() - 0.07).max((at.z - 0.1).abs() - 0.1)
}

/// A horn that winds upwards and thins.
fn horn(at: Vector) -> f64 {
    let ball = |t: f64| {
        (at - Vector::new(0.15 * (3.0 * t).cos(), 0.1 * (4.0 * t).sin(), 0.06 + 0.2 * t * t)).norm() - 0.06 + 0.04 * t
    };
    (0..=40).map(|i| ball(f64::from(i) / 40.0)).fold(f64::MAX, f64::min)
}

fn table(at: Vector) -> f64 {
    let top = ((at - Vector::z() * 0.2).abs() - Vector::new(0.2, 0.13, 0.01)).max();
    top.min((Vector::new(at.x.abs() - 0.17, at.y.abs() - 0.1, at.z - 0.1).abs() - Vector::new(0.012, 0.012, 0.1)).max())
}

/// By sphere tracing, with `noise` along the rays.
fn seen(shape: Shape, eye: Vector, with_floor: bool, noise: f64) -> Vec<Point> {
    let (ahead, mut random) = ((Vector::z() * 0.1 - eye).normalize(), seeded(0, "noise"));
    let right = ahead.cross(&Vector::z()).normalize();
    let distance = |at: Vector| if with_floor { shape(at).min(at.z) } else { shape(at) };
    let pixel = |i: i32| {
        let [x, y] = [i % 280, i / 280].map(|index| f64::from(index - 140) / 400.0);
        let (way, mut at) = ((ahead + right * x + ahead.cross(&right) * y).normalize(), eye);
        while (at - eye).norm() < 2.0 {
            match distance(at) {
                ..1e-5 => return Some((at + way * noise * random.random_range(-1.7..1.7)).into()),
                gap => at += way * gap,
            }
        }
        None
    };
    (0..280 * 280).filter_map(pixel).collect()
}

fn observed(points: &[Point], eye: Vector, floor: Floor) -> Result<Observation, Error> {
    Observation::new(&View { points, viewpoint: eye.into(), frame: None }, floor)
}

/// The completion, once it is known to be closed, in few pieces, and true to what was seen.
fn completed(points: &[Point], eye: Vector, floor: Floor) -> Mesh {
    let observation = observed(points, eye, floor).unwrap();
    let mesh = Solid::new(&Evidence::new(&observation)).mesh(&observation);
    let (mut uses, mut pieces) = (HashMap::new(), Groups::new(mesh.vertices.len()));
    for (a, b) in mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]) {
        *uses.entry((a, b)).or_insert(0) += 1;
        pieces.unite(a as usize, b as usize);
    }
    assert!(uses.iter().all(|(&(a, b), &count)| count == 1 && uses.get(&(b, a)) == Some(&1)));
    assert!((0..mesh.vertices.len()).filter(|&vertex| pieces.of(vertex) == vertex).count() <= 5);
    let distances = Distances::new(&mesh);
    let distance = |at: Vector| distances.foot(at, f64::INFINITY).unwrap().distance;
    assert!(mesh.volume() > 0.0, "it is wound inside out");
    let reach = observation.size * (0.003 + 2.0 * observation.sight.noise);
    let kept = observation.rows.iter().filter(|&&row| distance(points[row].into()).abs() < reach).count();
    assert!(kept as f64 > 0.95 * observation.rows.len() as f64, "{kept} of {}", observation.rows.len());
    mesh
}

fn errors(mesh: &Mesh, shape: Shape) -> Vec<f64> {
    let mut errors =
        Vec::from_iter(mesh.sample(2000, &mut seeded(0, "errors")).into_iter().map(|at| shape(at.into()).abs()));
    errors.sort_by(f64::total_cmp);
    errors
}

fn ground() -> Floor {
    "0,0,1,0".parse().unwrap()
}

#[test]
fn a_box_gets_its_eight_corners() {
    let views = [(EYE, true, Floor::Find), (Vector::new(0.05, -0.7, 0.5), false, ground()), (EYE, false, Floor::Find)];
    for (eye, with_floor, floor) in views {
        let mesh = completed(&seen(cuboid, eye, with_floor, 0.0003), eye, floor);
        let distances = Distances::new(&mesh);
        let corner = |i: usize| {
            Vector::from_fn(|axis, _| HALF_BOX[axis] * [-1.0, 1.0][i >> axis & 1]) + Vector::z() * HALF_BOX.z
        };
        let misses = (0..8).map(|i| distances.foot(corner(i), f64::INFINITY).unwrap().distance.abs());
        let beyond = mesh.vertices.iter().map(|&at| cuboid(at.into()).abs());
        let [miss, beyond] =
            [misses.fold(0.0, f64::max), beyond.fold(0.0, f64::max)].map(|off| off / (2.0 * HALF_BOX.x));
        println!("corners are off by {miss:.4} of the longest side, and the surface by {beyond:.4}");
        assert!(miss < 0.02 && beyond < 0.02);
    }
}

#[test]
fn a_can_gets_its_radius_all_round() {
    for (eye, with_floor) in [(EYE, true), (Vector::new(0.6, 0.3, 0.15), true), (EYE, false)] {
        let mesh = completed(&seen(can, eye, with_floor, 0.0003), eye, Floor::Find);
        let wall = mesh.vertices.iter().filter(|at| (0.02..0.18).contains(&at[2]));
        let off = wall.map(|at| (at[0].hypot(at[1]) - 0.07).abs()).fold(0.0, f64::max) / 0.2;
        println!("the radius is off by {off:.4} of the height");
        assert!(off < 0.02);
    }
}

#[test]
fn a_ball_gets_its_back_from_coarsely_rounded_depths() {
    let (ball, eye): (Shape, _) = (|at| (at - Vector::z() * 0.1).norm() - 0.1, Vector::new(0.3, -0.25, 0.22));
    let ahead = (Vector::z() * 0.1 - eye).normalize();
    let rounded = |at: Point| {
        let (ray, depth) = (Vector::from(at) - eye, (Vector::from(at) - eye).dot(&ahead));
        Point::from(eye + ray * ((depth / 0.005).round() * 0.005 / depth))
    };
    let points = Vec::from_iter(seen(ball, eye, true, 0.0).into_iter().map(rounded));
    let worst = errors(&completed(&points, eye, Floor::Find), ball)[1900];
    assert!(worst < 0.01, "{worst}");
}

#[test]
fn a_table_gets_its_hidden_leg_and_stays_open() {
    let eye = Vector::new(0.5, -0.45, 0.75);
    let points = seen(table, eye, false, 0.0005);
    let hidden = Vector::new(-0.17, 0.1, 0.05);
    assert!(points.iter().all(|&at| (Vector::from(at) - hidden).norm() > 0.1));
    let mesh = completed(&points, eye, ground());
    assert!(Distances::new(&mesh).foot(hidden, f64::INFINITY).unwrap().distance < 0.005);
    assert!(errors(&mesh, table)[1900] < 0.02 && mesh.vertices.iter().all(|at| at[2] > -1e-3));
}

#[test]
fn a_lopsided_shape_is_not_mirrored() {
    for eye in [EYE, Vector::new(-0.6, -0.4, 0.4)] {
        let points = seen(horn, eye, false, 0.0003);
        assert!(Evidence::new(&observed(&points, eye, ground()).unwrap()).mirrors().is_empty());
        let worst = errors(&completed(&points, eye, ground()), horn)[1980];
        println!("99% of the horn is within {worst:.4}");
        assert!(worst < 0.03);
    }
    let points = seen(table, EYE, false, 0.0003);
    assert_eq!(Evidence::new(&observed(&points, EYE, ground()).unwrap()).mirrors().len(), 2);
}

#[test]
fn nothing_is_put_where_the_sensor_saw_through() {
    let points = seen(table, EYE, true, 0.0);
    let triangles = sfd_mesh::Triangles::new(&completed(&points, EYE, Floor::Find));
    let is_blocked = |at: &&Point| {
        let ray = Vector::from(**at) - EYE;
        triangles.cast(EYE, ray.normalize()).is_some_and(|(_, depth)| depth < ray.norm() - 0.02)
    };
    // Only the rays that graze an outline may be.
    let on_table = points.iter().filter(|at| at[2] > 1e-3).count();
    let blocked = points.iter().filter(is_blocked).count();
    assert!(20 * blocked < on_table, "{blocked} of {on_table}");
}

#[test]
fn the_floor_is_found_only_where_it_is_in_view() {
    for shape in [cuboid, can, table] {
        let points = seen(shape, EYE, true, 0.001);
        let observation = observed(&points, EYE, Floor::Find).unwrap();
        let floor = observation.plane_in_view(observation.floor.unwrap());
        assert!(floor.normal.z > 0.9999 && floor.offset.abs() < 1e-3);
        assert!(observation.rows.iter().all(|&row| shape(points[row].into()) < 0.003));
        let own = points.iter().filter(|at| at[2] > 0.01).count();
        assert!(observation.rows.len() as f64 > 0.99 * own as f64);

        let points = seen(shape, EYE, false, 0.001);
        let observation = observed(&points, EYE, Floor::Find).unwrap();
        assert!(observation.floor.is_none() && observation.rows.len() == points.len());
    }
}

#[test]
fn units_and_far_coordinates_change_nothing() {
    let (points, far) = (seen(horn, EYE, false, 0.0003), Vector::new(5e8, 4e9, 1e5));
    let moved = Vec::from_iter(points.iter().map(|&at| (Vector::from(at) * 1000.0 + far).into()));
    let [near, moved] = [completed(&points, EYE, Floor::Absent), completed(&moved, EYE * 1000.0 + far, Floor::Absent)];
    assert!((moved.area() / 1e6 / near.area() - 1.0).abs() < 0.02);
}

#[test]
fn what_is_no_view_of_an_object_is_refused() {
    let refusal = |points: &[Point], eye, floor| observed(points, eye, floor).err();
    let mut random = seeded(0, "room");
    let wall = |i: usize| {
        Vector::from_fn(|axis, _| if axis == i % 3 { [-2.0, 2.0][i % 2] } else { random.random_range(-2.0..2.0) })
    };
    let room = Vec::from_iter((0..6000).map(wall).map(Point::from));
    assert_eq!(refusal(&room, EYE, Floor::Find), Some(Error::NotOneObject));
    assert_eq!(refusal(&[[f64::NAN; 3]; 500], EYE, Floor::Find), Some(Error::TooFewPoints(0)));
    assert_eq!(refusal(&[[1.0; 3]; 500], EYE, Floor::Find), Some(Error::NoSurface));
    let line = Vec::from_iter((0..500).map(|i| [f64::from(i) / 1000.0, 1.0, 0.0]));
    assert_eq!(refusal(&line, EYE, Floor::Find), Some(Error::NoSurface));
    assert_eq!(refusal(&seen(can, EYE, false, 0.0), EYE, "0,0,-1,0".parse().unwrap()), Some(Error::UnderFloor));
    let corner: Shape = |at| (at.x + 0.3).min(0.3 - at.y).min(cuboid(at + Vector::new(0.15, -0.2, 0.0)));
    assert_eq!(refusal(&seen(corner, EYE, true, 0.001), EYE, Floor::Find), Some(Error::NotOneObject));
}
