//! Finding a part's poses in a cluttered scene.

use rayon::prelude::*;
use serde::Serialize;
use sfd_cloud::vector::distance;
use sfd_cloud::{KdTree, Point, seeded};

use super::Rigid;
use super::constraint::leverages;
use super::icp::Icp;
use super::pair_table::PairTable;
use super::surface::{Flatness, Sample, Surface};
use super::transform::{Candidate, Transform, cluster};
use crate::error::{check_length, check_share};
use crate::voxels::{Centred, FEWEST};
use crate::{Error, Result};

/// About how many voxels the model fills, unless it or the scene is sparser.
const VOXELS: usize = 8000;

/// The most samples of the model that are paired with each other: by default, and whatever the step.
const SAMPLES: usize = 800;
const MOST_SAMPLES: usize = 5000;

/// The settings of [`locate`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LocateSettings {
    /// The least distance between the samples that are paired. The model gets at most 5,000, and by default 800.
    pub step: Option<f64>,
    /// The most poses to give.
    pub instances: usize,
    /// The lowest score of a pose that is given.
    pub min_score: f64,
    /// Decides which of the commonest pairs the model's table keeps.
    pub seed: u64,
}

impl Default for LocateSettings {
    fn default() -> Self {
        Self { step: None, instances: 20, min_score: 0.25, seed: 0 }
    }
}

/// One instance of the model.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Pose {
    /// Takes the model into the scene.
    pub transform: Transform,
    /// Up to 1: the share of the model that was seen, weighted by how much each point fixes the pose, less a penalty
    /// for the scene's points that lie near the model but not on it.
    pub score: f64,
    /// The share of the model's surface that lies on the scene's.
    pub overlap: f64,
    /// The root mean square distance from those points to the scene's surface.
    pub residual: f64,
}

/// The instances of `model` in `scene`, best first; none if it is not there. No two claim the same surface.
pub fn locate(model: &[Point], scene: &[Point], settings: &LocateSettings) -> Result<Vec<Pose>> {
    check_share("least score", settings.min_score)?;
    let step = settings.step.map(|step| check_length("step", step)).transpose()?;
    let clouds = [Centred::new(model, "model")?, Centred::new(scene, "scene")?];
    let search = Search::new(&clouds, step)?;
    let pose = |Candidate { motion, score }| {
        let (icp, faces) = (search.onto(&search.scene), search.model.samples.iter().filter(|sample| !sample.rim));
        let faces: Vec<Sample> = faces.copied().collect();
        let seen = faces.iter().filter_map(|sample| icp.fit(&sample.moved(&motion))).count();
        let transform = Transform::uncentred(&motion, clouds[0].origin, clouds[1].origin);
        Pose { transform, score, overlap: seen as f64 / faces.len() as f64, residual: icp.residual(&faces, &motion) }
    };
    Ok(search.instances(settings).into_iter().map(pose).collect())
}

/// The model and the scene, each on a fine grid for fitting, and sparsely sampled for pairing.
struct Search {
    model: Surface,
    scene: Surface,
    sparse_model: Surface,
    sparse_scene: Surface,
    /// Of each of the model's samples.
    leverages: Vec<f64>,
    /// The model lies within this distance of its origin.
    radius: f64,
    step: f64,
    voxel: f64,
    tolerance: f64,
}

impl Search {
    fn new(clouds: &[Centred; 2], given_step: Option<f64>) -> Result<Self> {
        let voxel = clouds[0].voxel_for(VOXELS).max(clouds[1].spacing);
        let thinned = clouds.each_ref().map(|cloud| KdTree::new(&cloud.thin(voxel)));
        let flatness = Flatness::of(thinned.each_ref(), voxel);
        let [model, scene] =
            thinned.map(|points| Surface::fitted(&points, &points, flatness.radius).with_rims(1.4 * flatness.radius));
        if let Some((_, role)) = [(&model, "model"), (&scene, "scene")].iter().find(|it| it.0.samples.len() < FEWEST) {
            return Err(Error::TooSmall(role));
        }
        let radius = model.samples.iter().map(|sample| distance(sample.point, [0.0; 3])).fold(voxel, f64::max);
        let mut step = given_step.unwrap_or(0.0).max(voxel).max(radius / 100.0);
        let mut sparse_model = model.sparse(step);
        let most = if given_step.is_some() { MOST_SAMPLES } else { SAMPLES };
        while sparse_model.samples.len() > most {
            step *= (sparse_model.samples.len() as f64 / most as f64).sqrt().max(1.05);
            sparse_model = model.sparse(step);
        }
        let (sparse_scene, leverages) = (scene.sparse(step), leverages(&model.samples));
        let tolerance = (3.0 * flatness.noise).max(0.5 * voxel);
        Ok(Self { model, scene, sparse_model, sparse_scene, leverages, radius, step, voxel, tolerance })
    }

    fn onto<'a>(&self, target: &'a Surface) -> Icp<'a> {
        Icp { target, reach: 1.5 * self.voxel + self.tolerance, tolerance: self.tolerance }
    }

    /// Clusters of the poses that the scene's samples vote for, the strongest first.
    fn vote(&self, seed: u64) -> Vec<Candidate> {
        let reach = (1.2 * self.radius).max(3.0 * self.step);
        let table = PairTable::new(&self.sparse_model, self.step, reach, &mut seeded(seed, "pairs"));
        let firsts = self.sparse_scene.some((self.sparse_scene.samples.len() / 5).max(500));
        cluster(table.vote(&firsts, &self.sparse_scene), 1.5 * self.step, 15.0, |a, b| a + b)
    }

    /// `count` of the model's samples, drawn evenly by leverage.
    fn telling(&self, count: usize) -> Vec<Sample> {
        let mut due = 0.5;
        let mut chosen = Vec::new();
        for (sample, leverage) in self.model.samples.iter().zip(&self.leverages) {
            due += leverage * count as f64;
            chosen.extend(std::iter::repeat_n(sample, due as usize));
            due = due.fract();
        }
        chosen
    }

    /// Spends ever more on ever fewer of the candidates. A larger scene keeps more of them.
    fn narrow(&self, candidates: &[Candidate]) -> Vec<Candidate> {
        let size = (self.sparse_scene.samples.len() as f64 / self.sparse_model.samples.len() as f64).max(8.0);
        let round = |candidates: &[Candidate], share: f64, improve: &(dyn Fn(Rigid) -> Candidate + Sync)| {
            let best = candidates.par_iter().take((share * size) as usize);
            cluster(best.map(|candidate| improve(candidate.motion)).collect(), 0.5 * self.step, 5.0, f64::max)
        };
        let rough =
            Icp { target: &self.sparse_scene, reach: 2.0 * self.step, tolerance: self.tolerance.max(0.5 * self.step) };
        let (fine, [few, more, many]) = (self.onto(&self.scene), [100, 400, 2000].map(|count| self.telling(count)));
        let candidates = round(candidates, 50.0, &|motion| {
            let motion = rough.refine(&few, motion, 5);
            Candidate { motion, score: rough.score(&few, &motion) }
        });
        let candidates = round(&candidates, 8.0, &|motion| {
            let motion = fine.refine(&more, rough.refine(&more, motion, 2), 5);
            Candidate { motion, score: fine.score(&more, &motion) }
        });
        round(&candidates, 2.0, &|motion| {
            let motion = fine.refine(&many, motion, 6);
            Candidate { motion, score: self.seen(&motion, &[]) - self.clash(&motion) }
        })
    }

    /// The leverage of the model's samples that lie on the scene's, but for those that are `claimed`.
    fn seen(&self, motion: &Rigid, claimed: &[bool]) -> f64 {
        let icp = self.onto(&self.scene);
        let weigh = |(sample, leverage): (&Sample, &f64)| {
            let (place, fit) = icp.fit(&sample.moved(motion))?;
            (claimed.get(place) != Some(&true)).then_some(fit * leverage)
        };
        self.model.samples.iter().zip(&self.leverages).filter_map(weigh).sum()
    }

    /// Calls `visit` with the place of each of the scene's samples around the model, and with it in the model's frame.
    fn each_around(&self, motion: &Rigid, mut visit: impl FnMut(usize, Sample)) {
        let back = motion.inverse();
        self.scene.index.each_within(motion.translation.into(), self.radius + 5.0 * self.voxel, |place, _| {
            visit(place as usize, self.scene.samples[place as usize].moved(&back));
        });
    }

    /// The scene's samples that are near the model but not on it, as a share of the model's.
    fn clash(&self, motion: &Rigid) -> f64 {
        let (icp, mut count) = (self.onto(&self.model), 0);
        let margin = 3.0 * self.voxel + self.tolerance;
        self.each_around(motion, |_, sample| {
            let near = self.model.nearest(sample.point, margin, |_| true).filter(|_| !sample.rim);
            let off =
                |place: usize| distance(self.model.samples[place].point, sample.point) > self.tolerance.max(self.voxel);
            count += usize::from(near.is_some_and(off) && icp.fit(&sample).is_none());
        });
        count as f64 / self.model.samples.len() as f64
    }

    /// Searches again without what was found, for the many equal poses of one symmetric instance crowd out the others.
    fn instances(&self, settings: &LocateSettings) -> Vec<Candidate> {
        let (mut claimed, mut found) = (vec![false; self.scene.samples.len()], Vec::new());
        let (mut votes, probes) = (self.vote(settings.seed), self.telling(16));
        while found.len() < settings.instances {
            let known = found.len();
            let candidates = self.narrow(&votes).into_iter();
            found.extend(candidates.filter_map(|candidate| self.claim(candidate, &mut claimed, settings.min_score)));
            if found.len() == known {
                break;
            }
            votes.retain(|Candidate { motion, .. }| {
                let partners = probes.iter().filter_map(|probe| self.scene.partner(&probe.moved(motion), self.step));
                partners.map(|place| if claimed[place] { -1 } else { 1 }).sum::<i32>() > 0
            });
        }
        found.sort_by(|a, b| b.score.total_cmp(&a.score));
        found.truncate(settings.instances);
        found
    }

    /// Scores a candidate without the surface that others have claimed. If it still passes, it claims its own.
    fn claim(&self, Candidate { motion, score }: Candidate, claimed: &mut [bool], min_score: f64) -> Option<Candidate> {
        if score < min_score {
            return None;
        }
        let (all, unclaimed, icp) = (self.seen(&motion, &[]), self.seen(&motion, claimed), self.onto(&self.model));
        let score = score - (all - unclaimed);
        (score >= min_score && unclaimed > 0.5 * all).then(|| {
            self.each_around(&motion, |place, sample| claimed[place] |= icp.fit(&sample).is_some());
            Candidate { motion, score }
        })
    }
}
