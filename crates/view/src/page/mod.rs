//! One HTML file that shows a cloud in a browser. Its own code is in the crate's `page` folder.

mod stops;
mod thinning;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sfd_cloud::vector::sub;
use sfd_cloud::{Bounds, KdTree, Point, Wireframe, is_finite};

use crate::camera::Camera;
use crate::room::Room;
use crate::{Picture, frame, splat};
pub use stops::threshold_between;

/// A scored cloud, to be shown in a browser. Every slice has one value a point.
#[derive(Clone, Copy, Debug)]
pub struct Page<'a> {
    /// The heading. It may be any text.
    pub name: &'a str,
    /// Those that are not finite are counted, but not drawn.
    pub points: &'a [Point],
    /// What their z has been multiplied by. A point's coordinates are printed without it.
    pub height_scale: f64,
    /// From 0 to 1.
    pub score: &'a [f32],
    /// Where the slider starts. Points that score above it are sharp.
    pub threshold: f32,
    /// Which points lie on an open rim.
    pub boundary: &'a [bool],
    /// Which points are truly sharp.
    pub truth: Option<&'a [bool]>,
    /// The descriptor, from 0 to 2/3.
    pub lgd: Option<&'a [[f32; 3]]>,
    /// The number of each point's face, or -1.
    pub faces: Option<&'a [i32]>,
    /// The curves and corners.
    pub wireframe: &'a Wireframe,
    /// The first view: the camera's angles, and whether the room is cut open.
    pub view: Picture,
    /// A larger cloud is thinned for display.
    pub max_points: usize,
}

/// Coordinates in which the frame is centred and has a radius of 1, so that single precision is enough for a survey.
struct Local {
    origin: Point,
    unit: f64,
}

impl Page<'_> {
    /// A [`Page::max_points`] that gives a file of 17 MB.
    pub const USUAL_MAX_POINTS: usize = 500_000;

    /// The text of the file, and how many points it shows.
    ///
    /// # Panics
    /// If a slice has not one value a point.
    pub fn html(&self) -> (String, usize) {
        let lengths = [
            Some(self.score.len()),
            Some(self.boundary.len()),
            self.truth.map(<[_]>::len),
            self.lgd.map(<[_]>::len),
            self.faces.map(<[_]>::len),
        ];
        assert!(lengths.into_iter().flatten().all(|length| length == self.points.len()), "one value a point");
        let (cloud, shown) = self.cloud();
        let html = format!(
            include_str!("../../page/page.html"),
            style = include_str!("../../page/page.css"),
            // Without a `<`, nothing in it can end the script or open a comment.
            cloud = cloud.to_string().replace('<', "\\u003c"),
            three = include_str!("../../three/three.min.js"),
            shaders = include_str!("../../page/shaders.js"),
            drawing = include_str!("../../page/drawing.js"),
            panel = include_str!("../../page/panel.js"),
        );
        (html, shown)
    }

    /// What the page's code reads, and how many points that holds.
    fn cloud(&self) -> (Value, usize) {
        // A scanner may put every missing return at one place, which must not count as the bulk of the cloud.
        let frame = frame::without_outliers(KdTree::distinct(self.points).0.points().iter().copied());
        let local = Local::of(frame);
        let points: Vec<Point> = self.points.iter().map(|&point| local.place(point)).collect();

        let is_sharp = |row: usize| self.score[row] > self.threshold;
        let is_marked = |row| is_sharp(row) || self.boundary[row] || self.truth.is_some_and(|truth| truth[row]);
        let thinning::Thinned { even, shown } = thinning::thin(&points, is_marked, self.max_points);
        let places = |rows: &[usize]| rows.iter().map(|&row| points[row]).collect::<Vec<_>>();
        // Neighbours are found, and discs drawn, fastest in an index's order.
        let sorted = KdTree::new(&places(&shown));
        let shown: Vec<usize> = sorted.rows().iter().map(|&at| shown[at as usize]).collect();
        let splats = splat::fitted(&KdTree::distinct(&places(&even)).0, sorted.points());

        let stops = stops::count(self.threshold, self.score, self.truth);
        let (room, [low, high]) = (Room::of(&splats), [frame.min, frame.max].map(|corner| local.place(corner)));
        let cut = if self.view.cutaway { (high[2] - room.top()) / (high[2] - low[2]).max(f64::EPSILON) } else { 0.0 };
        let flags = |flags: &[bool]| bytes(shown.iter().map(|&row| flags[row].into()));
        let inks = |lgd: &[[f32; 3]]| bytes(shown.iter().flat_map(|&row| lgd[row]).map(|w| (1.5 * 255.0 * w) as u8));
        // Faces take 255 colours in turn, and 0 is for none.
        let tints = |faces: &[i32]| bytes(shown.iter().map(|&row| (faces[row] % 255 + 1) as u8));
        let cloud = json!({
            "name": self.name,
            "rows": points.len(),
            "finite": points.iter().filter(|point| is_finite(point)).count(),
            "shown": shown.len(),
            "sharp_shown": shown.iter().filter(|&&row| is_sharp(row)).count(),
            "truly_sharp": self.truth.map(|truth| truth.iter().filter(|&&sharp| sharp).count()),
            "start": stops::level(&stops, self.threshold),
            "stops": stops,
            "origin": local.origin,
            "height_scale": self.height_scale,
            "unit": local.unit,
            "frame": [low, high],
            "room": [room.0.min, room.0.max],
            "to_camera": Camera::axes(&self.view)[2],
            "cut": cut,
            "points": {
                "position": floats(splats.iter().flat_map(|splat| splat.centre)),
                "normal": bytes(splats.iter().flat_map(|splat| splat.normal).map(|n| (127.0 * n).round() as i8 as u8)),
                "radius": floats(splats.iter().map(|splat| splat.radius)),
                "level": bytes(shown.iter().map(|&row| stops::level(&stops, self.score[row]) as u8)),
                "rim": flags(self.boundary),
                "truth": self.truth.map(flags),
                "lgd": self.lgd.map(inks),
                "face": self.faces.map(tints),
            },
            "wireframe": self.traced(&local),
        });
        (cloud, shown.len())
    }

    fn traced(&self, local: &Local) -> Value {
        let Wireframe { corners, curves, boundary_corners } = self.wireframe;
        let corners = [&corners[..], boundary_corners].concat();
        let lines = |boundary: bool| {
            let curves = curves.iter().filter(|curve| curve.boundary == boundary);
            let ends = curves.clone().flat_map(|curve| curve.segments()).flatten();
            json!({ "count": curves.count(), "ends": floats(ends.flat_map(|end| local.place(end))) })
        };
        let position = floats(corners.iter().flat_map(|&corner| local.place(corner)));
        let corners = json!({ "count": corners.len(), "position": position });
        json!({ "creases": lines(false), "rims": lines(true), "corners": corners })
    }
}

impl Local {
    /// Further outliers are brought this near, where they are still out of sight, and their squares do not overflow.
    const FURTHEST: f64 = 1e6;

    fn of(frame: Bounds) -> Self {
        let radius = frame.diagonal() / 2.0;
        Self { origin: frame::middle(frame), unit: if radius.is_normal() { radius } else { 1.0 } }
    }

    fn place(&self, point: Point) -> Point {
        let near = |value: f64| (value / self.unit).clamp(-Self::FURTHEST, Self::FURTHEST);
        if is_finite(&point) { sub(point, self.origin).map(near) } else { point }
    }
}

fn bytes(values: impl Iterator<Item = u8>) -> String {
    BASE64_STANDARD.encode(values.collect::<Vec<_>>())
}

fn floats(values: impl Iterator<Item = f64>) -> String {
    bytes(values.flat_map(|value| (value as f32).to_le_bytes()))
}
