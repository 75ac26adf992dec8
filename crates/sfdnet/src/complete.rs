//! The whole of an object that was seen from one side.

use std::path::Path;

use sfd_cloud::{Cloud, KdTree, Mesh, Point, Values, seeded};
use sfd_complete::{Evidence, Floor, Observation, Solid, View};
use sfd_io::Document;
use sfd_model::Device;
use sfd_sds::{Diffusion, Run, Settings};

use crate::{Error, write_mesh_in};

/// A guided run's state is written after every so many steps.
const SAVE_EVERY: usize = 100;
/// A completed cloud gains no more points than this.
const MOST_INFERRED: usize = 500_000;

/// What the user knows about a view, in the file's units.
#[derive(Clone, Copy, Debug, Default)]
pub struct CompleteOptions {
    /// Where the sensor stood, in place of what the file says.
    pub viewpoint: Option<Point>,
    /// What the object stands on.
    pub floor: Floor,
}

/// How SDS-Complete goes on from the geometric completion.
pub struct Guidance<'a> {
    /// What the object is, as in "an old chair".
    pub prompt: &'a str,
    /// What knows how such things look.
    pub diffusion: &'a mut dyn Diffusion,
    /// Of the run.
    pub settings: &'a Settings,
    /// For all that is drawn at random.
    pub seed: u64,
    /// Where the fields are trained.
    pub device: &'a Device,
    /// A file that the run is kept in until it ends, and resumes from.
    pub state: Option<&'a Path>,
    /// Gets the steps that are done, and all of them.
    pub progress: &'a dyn Fn(usize, usize),
}

/// An object with its unseen side.
#[derive(Clone, Debug)]
pub struct Completion {
    /// Watertight.
    pub mesh: Mesh,
    /// The object's seen rows with their attributes, and then points of the unseen side, which the field `inferred` marks.
    pub cloud: Document,
    /// The rows of the input that are the object's.
    pub rows: Vec<usize>,
    /// The plane `a x + b y + c z + d = 0` that it stands on, if that was given or found.
    pub floor: Option<[f64; 4]>,
    /// The mirror planes that the view bears out.
    pub mirrors: Vec<[f64; 4]>,
}

/// Completes the object in a depth image, or in a cloud with a viewpoint.
pub fn complete(
    document: &Document,
    options: &CompleteOptions,
    guidance: Option<Guidance>,
) -> Result<Completion, Error> {
    let (points, height_scale) = (document.points()?, document.height_scale());
    let viewpoint = options.viewpoint.or(document.viewpoint()).filter(sfd_cloud::is_finite);
    let [x, y, z] = viewpoint.ok_or(sfd_complete::Error::NoViewpoint)?;
    let frame =
        document.image_width().filter(|_| viewpoint == Some([0.0; 3])).and_then(|width| View::frame_of(&points, width));
    let floor = match options.floor {
        Floor::At(plane) => Floor::At(plane.with_heights_times(height_scale)),
        other => other,
    };
    let observation = Observation::new(&View { points: &points, viewpoint: [x, y, z * height_scale], frame }, floor)?;

    let evidence = Evidence::new(&observation);
    let mut mesh = Solid::new(&evidence).mesh(&observation);
    if let Some(guidance) = guidance {
        mesh = guidance.follow(&observation, &mesh, &evidence)?.mesh(&observation);
    }

    let mut inferred = unseen(&mesh, &observation, &points);
    mesh.vertices.iter_mut().chain(&mut inferred).for_each(|point| point[2] /= height_scale);
    let in_file = |plane| observation.plane_in_view(plane).with_heights_times(1.0 / height_scale).coefficients();
    let (floor, mirrors) = (observation.floor.map(in_file), evidence.mirrors().into_iter().map(in_file).collect());
    let cloud = document.with_cloud(marked(document.cloud.select(&observation.rows), inferred), false);
    Ok(Completion { mesh, cloud, rows: observation.rows.clone(), floor, mirrors })
}

impl Completion {
    /// Whether a file gets the mesh, by its extension, unless the cloud is asked for. PLY and OBJ can hold either.
    pub fn is_mesh_file(path: &Path) -> bool {
        sfd_export::MeshFormat::of(path).is_some()
    }

    /// Writes the mesh, with z in the unit of x and y; or the cloud, if that is asked for or the format holds no mesh.
    /// Returns warnings.
    pub fn write(&self, path: &Path, as_cloud: bool) -> Result<Vec<String>, Error> {
        if Self::is_mesh_file(path) && !as_cloud {
            let (mut mesh, system) = (self.mesh.clone(), self.cloud.coordinate_system());
            mesh.vertices.iter_mut().for_each(|vertex| vertex[2] *= system.height_scale());
            return write_mesh_in(path, &mesh, system.unit.unwrap_or(1.0)).map(|()| Vec::new());
        }
        let notes = sfd_io::check_fits(path, &self.cloud)?;
        sfd_io::write(path, &self.cloud)?;
        Ok(notes)
    }
}

impl Guidance<'_> {
    fn follow(self, observation: &Observation, start: &Mesh, evidence: &Evidence) -> Result<Solid, Error> {
        let mut run = Run::new((observation, start), self.prompt, self.settings, self.seed, self.device)?;
        let unwritten = |path: &Path, cause| Error::Write { path: path.into(), cause };
        if let Some(path) = self.state.filter(|path| path.exists()) {
            let state = std::fs::read(path).map_err(|cause| unwritten(path, cause))?;
            run.resume(&state).map_err(|cause| Error::State { path: path.into(), cause })?;
        }
        while let (done, all) = run.progress()
            && done < all
        {
            (self.progress)(done, all);
            run.step(self.diffusion)?;
            if let Some(path) = self.state.filter(|_| (done + 1) % SAVE_EVERY == 0 || done + 1 == all) {
                let write = |file: &mut dyn std::io::Write| file.write_all(&run.state());
                sfd_io::replace(path, |file| write(file)).map_err(|cause| unwritten(path, cause))?;
            }
        }
        Ok(run.solid(evidence)?)
    }
}

/// Samples of the mesh where nothing was seen, about as dense as the seen points.
fn unseen(mesh: &Mesh, observation: &Observation, points: &[Point]) -> Vec<Point> {
    let seen = Vec::from_iter(observation.rows.iter().map(|&row| points[row]));
    let pixel = observation.sight.pixel * observation.size;
    let spacing = sfd_cloud::spacing(&seen).unwrap_or(pixel).max(pixel / 2.0);
    let count = ((mesh.area() / (spacing * spacing)) as usize).min(MOST_INFERRED);
    let (samples, tree) = (mesh.sample(count, &mut seeded(0, "unseen")), KdTree::new(&seen));
    let reach = 1.5 * pixel + 2.0 * observation.sight.noise * observation.size;
    let is_unseen = |&sample: &Point| {
        let mut is_alone = true;
        tree.each_within(sample, reach, |_, _| is_alone = false);
        is_alone
    };
    samples.into_iter().filter(is_unseen).collect()
}

/// The `inferred` points come last, and have zeros for attributes.
fn marked(mut seen: Cloud, inferred: Vec<Point>) -> Cloud {
    let (count, all) = (seen.len(), seen.len() + inferred.len());
    seen.points.extend(inferred);
    macro_rules! padded {
        ($values:expr, $($kind:ident),*) => { match $values { $(Values::$kind(v) => v.resize(all, Default::default()),)* } };
    }
    seen.fields
        .iter_mut()
        .for_each(|field| padded!(&mut field.values, U8, I8, U16, I16, U32, I32, U64, I64, F32, F64, Text));
    seen.set_field("inferred", Vec::from_iter((0..all).map(|row| u8::from(row >= count))).into());
    seen
}
