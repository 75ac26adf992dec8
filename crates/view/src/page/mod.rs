//! One HTML file that shows a cloud in a browser. Its own code is in the crate's `page` folder.

mod features;
mod stops;
mod thinning;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::{Value, json};
use sfd_cloud::vector::{dot, sub};
use sfd_cloud::{Bounds, KdTree, Mesh, Point, Wireframe, is_finite};

use crate::camera::Camera;
use crate::deviations::{STEPS, Scale};
use crate::room::Room;
use crate::splat::Splat;
use crate::{Deviations, Picture, corner_size, frame, splat};
pub use features::Feature;
pub use stops::threshold_between;

/// The ways that a page can be stood up, each as the rows of the turn that takes that way to z.
const STANDS: [(&str, [Point; 3]); 6] = [
    ("z", [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]),
    ("y", [[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]]),
    ("x", [[0.0, 0.0, -1.0], [0.0, 1.0, 0.0], [1.0, 0.0, 0.0]]),
    ("−z", [[-1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, -1.0]]),
    ("−y", [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, -1.0, 0.0]]),
    ("−x", [[0.0, 0.0, 1.0], [0.0, 1.0, 0.0], [-1.0, 0.0, 0.0]]),
];

/// A cloud, to be shown in a browser.
#[derive(Clone, Copy, Debug)]
pub struct Page<'a> {
    /// The heading. It may be any text.
    pub name: &'a str,
    /// Those that are not finite are counted, but not drawn.
    pub points: &'a [Point],
    /// What their z has been multiplied by. A point's coordinates are printed without it.
    pub height_scale: f64,
    /// What a detector said of them.
    pub scores: Option<Scores<'a>>,
    /// Which points are truly sharp.
    pub truth: Option<&'a [bool]>,
    /// The descriptor, from 0 to 2/3.
    pub lgd: Option<&'a [[f32; 3]]>,
    /// The number of each point's face, or -1.
    pub faces: Option<&'a [i32]>,
    /// One for each of those faces.
    pub features: &'a [Feature],
    /// From a nominal.
    pub deviations: Option<Deviations<'a>>,
    /// The first has one row, about the whole. The others' rows begin with the number of a face.
    pub report: &'a [Table],
    /// Shown above the report.
    pub warnings: &'a [String],
    /// A solid or a nominal.
    pub mesh: Option<&'a Mesh>,
    /// The curves and corners.
    pub wireframe: &'a Wireframe,
    /// The first view: the camera's angles, and whether the room is cut open.
    pub view: Picture,
    /// A larger cloud is thinned for display.
    pub max_points: usize,
}

/// A detector's labels, one a point.
#[derive(Clone, Copy, Debug)]
pub struct Scores<'a> {
    /// From 0 to 1.
    pub score: &'a [f32],
    /// Where the slider starts. Points that score above it are sharp.
    pub threshold: f32,
    /// Which points lie on an open rim.
    pub boundary: &'a [bool],
}

/// Figures as text.
#[derive(Clone, Debug, Serialize)]
pub struct Table {
    /// The columns' names.
    pub header: Vec<&'static str>,
    /// A cell for each of those.
    pub rows: Vec<Vec<String>>,
}

/// Coordinates in which the frame is centred and has a radius of 1, so that single precision is enough for a survey.
struct Local {
    origin: Point,
    unit: f64,
}

impl<'a> Page<'a> {
    /// A [`Page::max_points`] that gives a file of 18 MB.
    pub const USUAL_MAX_POINTS: usize = 500_000;

    /// One with nothing else.
    pub fn new(wireframe: &'a Wireframe) -> Self {
        Self {
            name: "",
            points: &[],
            height_scale: 1.0,
            scores: None,
            truth: None,
            lgd: None,
            faces: None,
            features: &[],
            deviations: None,
            report: &[],
            warnings: &[],
            mesh: None,
            wireframe,
            view: Picture::default(),
            max_points: Self::USUAL_MAX_POINTS,
        }
    }

    /// The text of the file, and how many points it shows.
    ///
    /// # Panics
    /// If the scores, truth, descriptor, faces or deviations have not one value a point.
    pub fn html(&self) -> (String, usize) {
        let lengths = [
            self.scores.map(|scores| scores.score.len()),
            self.scores.map(|scores| scores.boundary.len()),
            self.deviations.map(|deviations| deviations.values.len()),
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
            picking = include_str!("../../page/picking.js"),
            measuring = include_str!("../../page/measuring.js"),
            report = include_str!("../../page/report.js"),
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

        let Scores { score, threshold, boundary } =
            self.scores.unwrap_or(Scores { score: &[], threshold: 0.5, boundary: &[] });
        let is_sharp = |row: usize| score.get(row).is_some_and(|&score| score > threshold);
        let is_marked =
            |row| is_sharp(row) || boundary.get(row) == Some(&true) || self.truth.is_some_and(|truth| truth[row]);
        let thinning::Thinned { even, shown } = thinning::thin(&points, is_marked, self.max_points);
        let places = |rows: &[usize]| rows.iter().map(|&row| points[row]).collect::<Vec<_>>();
        // Neighbours are found, and discs drawn, fastest in an index's order.
        let sorted = KdTree::new(&places(&shown));
        let shown: Vec<usize> = sorted.rows().iter().map(|&at| shown[at as usize]).collect();
        let splats = splat::fitted(&KdTree::distinct(&places(&even)).0, sorted.points());

        let stops = stops::count(threshold, score, self.truth);
        let (room, [low, high]) = (Room::of(&splats), [frame.min, frame.max].map(|corner| local.place(corner)));
        let cut = if self.view.cutaway { (high[2] - room.top()) / (high[2] - low[2]).max(f64::EPSILON) } else { 0.0 };
        let flags = |flags: &[bool]| bytes(shown.iter().map(|&row| flags[row].into()));
        let inks = |lgd: &[[f32; 3]]| bytes(shown.iter().flat_map(|&row| lgd[row]).map(|w| (1.5 * 255.0 * w) as u8));
        // The numbers count from 1, and 0 is for none. Faces beyond 16 bits are the smallest, and get none too.
        let numbers = |faces: &[i32]| {
            bytes(shown.iter().flat_map(|&row| u16::try_from(faces[row] + 1).unwrap_or(0).to_le_bytes()))
        };
        let cloud = json!({
            "name": self.name,
            "rows": points.len(),
            "finite": points.iter().filter(|point| is_finite(point)).count(),
            "shown": shown.len(),
            "sharp_shown": shown.iter().filter(|&&row| is_sharp(row)).count(),
            "truly_sharp": self.truth.map(|truth| truth.iter().filter(|&&sharp| sharp).count()),
            "start": stops::level(&stops, threshold),
            "stops": stops,
            "origin": local.origin,
            "height_scale": self.height_scale,
            "unit": local.unit,
            "frame": [low, high],
            "stands": STANDS.map(|(name, turn)| stand(name, turn, &splats)),
            "to_camera": Camera::axes(&self.view)[2],
            "cut": cut,
            "points": {
                "position": floats(splats.iter().flat_map(|splat| splat.centre)),
                "normal": bytes(splats.iter().flat_map(|splat| splat.normal).map(|n| (127.0 * n).round() as i8 as u8)),
                "radius": floats(splats.iter().map(|splat| splat.radius)),
                "level": self.scores.map(|_| bytes(shown.iter().map(|&row| stops::level(&stops, score[row]) as u8))),
                "rim": self.scores.map(|_| flags(boundary)),
                "deviation": self.deviations.map(|all| floats(shown.iter().map(|&row| all.values[row].into()))),
                "truth": self.truth.map(flags),
                "lgd": self.lgd.map(inks),
                "face": self.faces.map(numbers),
            },
            "faces": Vec::from_iter(self.features.iter().take(u16::MAX.into()).map(Feature::json)),
            "scale": self.deviations.as_ref().map(histogram),
            "report": self.report,
            "warnings": self.warnings,
            "mesh": self.mesh.map(|mesh| json!({
                "position": floats(mesh.vertices.iter().flat_map(|&vertex| local.place(vertex))),
                "index": bytes(mesh.triangles.as_flattened().iter().flat_map(|vertex| vertex.to_le_bytes())),
            })),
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
            let curves = Vec::from_iter(curves.map(features::of_curve));
            json!({ "count": curves.len(), "ends": floats(ends.flat_map(|end| local.place(end))), "curves": curves })
        };
        let position = floats(corners.iter().flat_map(|&corner| local.place(corner)));
        let corners = json!({ "count": corners.len(), "position": position, "exact": corners, "size": corner_size(corners.len()) });
        json!({ "creases": lines(false), "rims": lines(true), "corners": corners })
    }
}

/// One way up, with the walls that the cloud then has.
fn stand(name: &str, turn: [Point; 3], splats: &[Splat]) -> Value {
    let turned = |vector: Point| turn.map(|row| dot(row, vector));
    let stood =
        splats.iter().map(|splat| Splat { centre: turned(splat.centre), normal: turned(splat.normal), ..*splat });
    let room = Room::of(&Vec::from_iter(stood));
    let (floor, Room { corner, cell, side, walls, .. }) = (room.floor(), room);
    let walls = bytes(walls.into_iter());
    json!({ "name": name, "turn": turn, "floor": floor, "corner": corner, "cell": cell, "side": side, "walls": walls })
}

/// The colour bar, with the whole cloud's count at each step.
fn histogram(deviations: &Deviations) -> Value {
    let (scale, mut counts) = (Scale::of(deviations), vec![0usize; STEPS]);
    deviations.values.iter().filter_map(|&value| scale.step(value)).for_each(|step| counts[step] += 1);
    json!({ "limit": scale.limit, "colours": scale.colours[..], "labels": scale.labels(), "counts": counts, "tolerance": deviations.tolerance })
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
