//! Pictures of scored clouds, drawn without a GPU.
//!
//! Each point is a disc that lies in the surface around it and is as wide as the gaps there. Overlapping discs are
//! blended, eye-dome shading darkens whatever lies behind an edge, and marked points are dots on top.

mod camera;
mod canvas;
mod plot;
mod splat;

use rayon::prelude::*;
use sfd_cloud::Point;

use camera::Camera;
use canvas::Canvas;
pub use plot::{Plot, Series};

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
        assert_eq!(points.len(), marks.len(), "one mark a point");
        let [width, height] = [self.width, self.height].map(|side| side.clamp(1, Self::MAX_SIDE));
        let size = [width, height].map(|side| SAMPLES * side as usize);
        let mut splats = splat::of(points, marks);
        if self.cutaway {
            splat::cut_away(&mut splats, Camera::axes(self)[2]);
        }
        let camera = Camera::framing(self, &splats, size);
        splats.par_iter_mut().for_each(|splat| *splat = camera.project(splat));
        encode(&Canvas::draw(&splats, size).pixels(), width, height).expect("writing to memory cannot fail")
    }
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
