//! Finding a part's poses in a cluttered scene.
//!
//! Pairs of the model's points go into a table, by their distance and three angles. The scene's pairs vote for poses,
//! which are clustered, refined by ICP and scored. Rims count as features, so a flat sheet is found by its outline.

use rayon::prelude::*;
use serde::Serialize;
use sfd_cloud::vector::distance;
use sfd_cloud::{KdTree, Point, seeded};

use super::constraint::leverages;
use super::icp::Icp;
use super::pair_table::PairTable;
use super::surface::{Flatness, Sample, Surface};
use super::transform::{Candidate, Transform, cluster};
use super::{Rigid, symmetry};
use crate::error::{check_length, check_share};
use crate::voxels::{Centred, FEWEST};
use crate::{Error, Result};

/// About how many voxels the model fills, unless it or the scene is sparser.
const VOXELS: usize = 8000;

/// The most samples of the model that are paired with each other: by default, and whatever the step.
const SAMPLES: usize = 800;
const MOST_SAMPLES: usize = 5000;

/// A pose with this share of an instance's score is compared with it sample by sample.
const RIVAL: f64 = 0.9;

/// The settings of [`locate`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LocateSettings {
    /// The least distance between the samples that are paired. The model gets at most 5,000, and by default 800.
    pub step: Option<f64>,
    /// The most poses to give.
    pub instances: usize,
    /// The lowest score of a pose that is given.
    pub min_score: f64,
    /// What the z of each cloud's file was multiplied by, to be in the unit of x and y. Poses are in the files' units.
    pub height_scales: [f64; 2],
    /// Decides which of the commonest pairs the model's table keeps.
    pub seed: u64,
}

impl Default for LocateSettings {
    fn default() -> Self {
        Self { step: None, instances: 20, min_score: 0.25, height_scales: [1.0; 2], seed: 0 }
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
///
/// An instance that several poses fit alike is left out. If that leaves none, the error is [`Error::Ambiguous`].
pub fn locate(model: &[Point], scene: &[Point], settings: &LocateSettings) -> Result<Vec<Pose>> {
    check_share("least score", settings.min_score)?;
    let step = settings.step.map(|step| check_length("step", step)).transpose()?;
    let clouds = [Centred::new(model, "model")?, Centred::new(scene, "scene")?];
    let search = Search::new(&clouds, step)?;
    let pose = |Candidate { motion, score }| {
        let (icp, faces) = (search.onto(&search.scene), search.model.samples.iter().filter(|sample| !sample.rim));
        let faces: Vec<Sample> = faces.copied().collect();
        let seen = faces.iter().filter_map(|sample| icp.fit(&sample.moved(&motion))).count();
        let transform =
            Transform::uncentred(&motion, clouds[0].origin, clouds[1].origin).with_heights_over(settings.height_scales);
        Pose { transform, score, overlap: seen as f64 / faces.len() as f64, residual: icp.residual(&faces, &motion) }
    };
    let (sure, unsure): (Vec<_>, Vec<_>) = search.instances(settings).into_iter().partition(|poses| poses.len() == 1);
    match unsure.into_iter().next() {
        Some(poses) if sure.is_empty() => {
            Err(Error::Ambiguous(poses.into_iter().map(|it| pose(it).transform).collect()))
        }
        _ => Ok(sure.into_iter().flatten().map(pose).collect()),
    }
}

/// The model and the scene, each on a fine grid for fitting, and sparsely sampled for pairing.
struct Search {
    /// Its samples' weights are their leverages.
    model: Surface,
    scene: Surface,
    sparse_model: Surface,
    sparse_scene: Surface,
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
        let [mut model, scene] =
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
        model.samples.iter_mut().zip(leverages).for_each(|(sample, leverage)| sample.weight = leverage);
        let tolerance = (3.0 * flatness.noise).max(0.5 * voxel);
        Ok(Self { model, scene, sparse_model, sparse_scene, radius, step, voxel, tolerance })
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

    /// Spends ever more on ever fewer of the candidates. It keeps enough for a scene of `size` times the model.
    fn narrow(&self, candidates: &[Candidate], size: f64) -> Vec<Candidate> {
        let round = |candidates: &[Candidate], share: f64, improve: &(dyn Fn(Rigid) -> Candidate + Sync)| {
            let best = candidates.par_iter().take((share * size) as usize);
            cluster(best.map(|candidate| improve(candidate.motion)).collect(), 0.5 * self.step, 5.0, f64::max)
        };
        let rough =
            Icp { target: &self.sparse_scene, reach: 2.0 * self.step, tolerance: self.tolerance.max(0.5 * self.step) };
        let (fine, [few, more, many]) = (self.onto(&self.scene), [100, 400, 2000].map(|count| self.model.drawn(count)));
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
        let weigh = |sample: &Sample| {
            let (place, fit) = icp.fit(&sample.moved(motion))?;
            (claimed.get(place) != Some(&true)).then_some(fit * sample.weight)
        };
        self.model.samples.iter().filter_map(weigh).sum()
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

    /// The instances, best first, each as the distinct poses that fit it alike. It searches again without what was
    /// found, for the many equal poses of one symmetric instance crowd out the others.
    fn instances(&self, settings: &LocateSettings) -> Vec<Vec<Candidate>> {
        let (mut claimed, mut found) = (vec![false; self.scene.samples.len()], Vec::new());
        let size = (self.sparse_scene.samples.len() as f64 / self.sparse_model.samples.len() as f64).max(8.0);
        let (mut votes, probes) = (self.vote(settings.seed), self.model.drawn(16));
        let wants_more =
            |found: &[Vec<Candidate>]| found.iter().filter(|it| it.len() == 1).count() < settings.instances;
        while wants_more(&found) {
            let known = found.len();
            for candidate in self.narrow(&votes, size) {
                let Some(candidate) = self.claim(candidate, &mut claimed, settings.min_score) else { continue };
                let is_claimed = |Candidate { motion, .. }: &mut Candidate| {
                    let partners = probes.iter().filter_map(|it| self.scene.partner(&it.moved(motion), self.step));
                    partners.map(|place| if claimed[place] { 1 } else { -1 }).sum::<i32>() >= 0
                };
                let rivals: Vec<Candidate> = votes.extract_if(.., is_claimed).collect();
                found.push(self.weigh(candidate, self.narrow(&rivals, 6.0)));
                if !wants_more(&found) {
                    break;
                }
            }
            if found.len() == known {
                break;
            }
        }
        found.retain(|poses| poses[0].score >= settings.min_score);
        found.sort_by(|a, b| b[0].score.total_cmp(&a[0].score));
        found
    }

    /// Of an instance's pose and its `rivals`, the one that explains the scene there best, and those that do as well.
    fn weigh(&self, found: Candidate, mut rivals: Vec<Candidate>) -> Vec<Candidate> {
        let gap = self.tolerance.hypot(1.5 * self.voxel);
        let unexplained = |samples: &[Sample], pose: &Candidate| {
            let back = pose.motion.inverse();
            samples.iter().filter(|sample| !self.model.is_near(sample.moved(&back).point, gap)).count() as f64
        };
        let instance = self.explained(&found.motion);
        rivals.retain(|it| it.score > RIVAL * found.score && unexplained(&instance, it) < 0.5 * instance.len() as f64);
        let poses = symmetry::distinct(&self.model, gap, [found].into_iter().chain(rivals));
        // Scores differ by chance, so only the samples that one pose explains and the other clearly does not count.
        let beats = |a: &Candidate, b: &Candidate| {
            let [ours, theirs] = [(a, b), (b, a)].map(|(a, b)| unexplained(&self.explained(&a.motion), b));
            ours - theirs > 3.0 * (ours + theirs).sqrt()
        };
        let best = poses[1..].iter().fold(found, |best, pose| if beats(pose, &best) { *pose } else { best });
        let alike = poses.into_iter().filter(|pose| pose.motion != best.motion && !beats(&best, pose));
        [best].into_iter().chain(alike).collect()
    }

    /// The scene's samples that lie on the model.
    fn explained(&self, motion: &Rigid) -> Vec<Sample> {
        let (icp, mut samples) = (self.onto(&self.model), Vec::new());
        self.each_around(motion, |place, sample| samples.extend(icp.fit(&sample).map(|_| self.scene.samples[place])));
        samples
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
