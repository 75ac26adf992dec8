//! Scored clouds as a [`Page`] for a browser or a [`Picture`] drawn without a GPU, and figures as a [`Plot`].
//!
//! Each point is a disc that lies in the surface around it and is as wide as the gaps there. Overlapping discs are
//! blended, eye-dome shading darkens whatever lies behind an edge, and marked points are dots on top.

mod camera;
mod canvas;
mod colour_bar;
mod deviations;
mod frame;
mod page;
mod plot;
mod room;
mod splat;

use rayon::prelude::*;
use sfd_cloud::{Point, Wireframe};

use camera::Camera;
use canvas::Canvas;
pub use deviations::Deviations;
use deviations::Scale;
pub use page::{Feature, Page, Scores, Table, threshold_between};
pub use plot::{Plot, Series};
use room::Room;
use splat::Splat;

/// Samples along a pixel's side, for smooth edges.
const SAMPLES: usize = 2;

/// What a point is drawn as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mark {
    /// Light grey.
    #[default]
    Plain,
    /// Red.
    Sharp,
    /// Blue.
    Boundary,
    /// Black.
    Corner,
}

/// How a cloud is drawn. The view is orthographic, with z up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Picture {
    /// In pixels, from 1 to [`Picture::MAX_SIDE`].
    pub width: u32,
    /// In pixels, from 1 to [`Picture::MAX_SIDE`].
    pub height: u32,
    /// Where the camera stands, anticlockwise from the x axis as seen from above.
    pub azimuth_deg: f64,
    /// How far above the horizon the camera stands.
    pub elevation_deg: f64,
    /// Hides the ceiling and the nearest walls, to show the inside of a room.
    pub cutaway: bool,
}

impl Default for Picture {
    fn default() -> Self {
        Self { width: 1200, height: 900, azimuth_deg: -55.0, elevation_deg: 30.0, cutaway: false }
    }
}

impl Picture {
    /// A longer side is cut to this many pixels.
    pub const MAX_SIDE: u32 = 4096;

    /// The bytes of a PNG file. Points that are not finite are left out, and far outliers fall outside the frame.
    ///
    /// # Panics
    /// If there is not one mark a point.
    pub fn render(&self, points: &[Point], marks: &[Mark]) -> Vec<u8> {
        self.render_with(points, marks, &Wireframe::default())
    }

    /// The same with red creases, blue rims and black corners on top.
    pub fn render_with(&self, points: &[Point], marks: &[Mark], wireframe: &Wireframe) -> Vec<u8> {
        assert_eq!(points.len(), marks.len(), "one mark a point");
        self.draw(splat::of(points, |splat, row| splat.mark = marks[row]), wireframe, None)
    }

    /// The same with each point in the colour of its deviation, and a colour bar.
    ///
    /// # Panics
    /// If there is not one deviation a point.
    pub fn render_deviations(&self, points: &[Point], deviations: &Deviations) -> Vec<u8> {
        assert_eq!(points.len(), deviations.values.len(), "one deviation a point");
        let scale = Scale::of(deviations);
        let paint = |splat: &mut Splat, row: usize| {
            splat.colour = scale.step(deviations.values[row]).map_or(splat.colour, |step| scale.colours[step]);
        };
        self.draw(splat::of(points, paint), &Wireframe::default(), Some(&scale))
    }

    fn draw(&self, mut splats: Vec<Splat>, wireframe: &Wireframe, scale: Option<&Scale>) -> Vec<u8> {
        let [width, height] = [self.width, self.height].map(|side| side.clamp(1, Self::MAX_SIDE));
        let size = [width, height].map(|side| SAMPLES * side as usize);
        let room = self.cutaway.then(|| Room::of(&splats));
        let to_camera = Camera::axes(self)[2];
        let is_shown = |splat: &Splat| !room.as_ref().is_some_and(|room| room.hides(splat.centre, to_camera));
        splats.retain(is_shown);
        let bar = scale.map_or(0, |_| (colour_bar::WIDTH * size[0] as f64) as usize);
        let camera = Camera::framing(self, &splats, [size[0] - bar, size[1]]);
        let [radius] = frame::quantiles(splats.iter().map(|splat| splat.radius), [0.7]);
        splats.par_iter_mut().for_each(|splat| *splat = camera.project(splat));
        let mut canvas = Canvas::draw(&splats, size);

        let steps = wireframe.curves.iter().flat_map(|curve| {
            let mark = if curve.boundary { Mark::Boundary } else { Mark::Sharp };
            curve.segments().flat_map(|segment| camera.along(segment)).map(move |centre| (centre, mark))
        });
        let corners = [&wireframe.corners[..], &wireframe.boundary_corners].concat();
        let strokes = steps.chain(corners.iter().map(|&corner| (corner, Mark::Corner)));
        for splat in strokes
            .map(|(centre, mark)| Splat { mark, ..Splat::plain(centre, [0.0, 0.0, 1.0], radius) })
            .filter(is_shown)
        {
            let width = if splat.mark == Mark::Corner { (3.2 * corner_size(corners.len())).max(1.6) } else { 1.2 };
            canvas.stroke(&camera.project(&splat), width);
        }
        let mut pixels = canvas.pixels();
        scale.inspect(|scale| colour_bar::draw(scale, &mut pixels, width as usize));
        encode(&pixels, width, height).expect("writing to memory cannot fail")
    }
}

/// The share of its full size that the dot of a corner has among so many. All together then cover the same area.
fn corner_size(count: usize) -> f64 {
    (60.0 / count as f64).sqrt().min(1.0)
}

fn encode(pixels: &[[u8; 3]], width: u32, height: u32) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()?;
    Ok(bytes)
}
