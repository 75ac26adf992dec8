//! SFD-Local's batches: patches of neighbouring points, cut from clouds with fresh noise.
//!
//! Clean `vertices` and `surface` clouds get fresh noise each time, and simulated scans use their stored levels. Clouds
//! of mesh vertices are thinned: half of the clean ones, and four in five of those with noise. Files without boundary
//! labels or offsets do not teach those.

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;
use sfd_cloud::vector::squared_distance;
use sfd_cloud::{Bounds, Random, seeded, spacing};
use sfd_dataset::{Noise, Sample, Sampling, Split};
use sfd_local::Plan;
use sfd_local::graph::Graph;
use sfd_model::{Labels, Model, Target, Threshold};
use sfdnet::Detector;

use super::origins::Origins;
use super::truth::Truth;
use super::{Batch, Feed, Set};
use crate::calibrate::{Sweep, best, calibrate};
use crate::config::PatchSettings;
use crate::error::At;
use crate::{Config, Counts, Metric, Result};

/// The patches of this many steps are shuffled together, so that a step has several clouds.
const POOL_STEPS: usize = 36;
/// A larger cloud is cropped to this many patches' worth of points before its neighbours are found.
const CROP_PATCHES: usize = 100;
/// The share of patches that lie where the network is run. The rest lie anywhere, since the selector can err.
const FOCUSED: f64 = 0.75;
/// The share of clouds that are looked at more coarsely than they need, as a user may ask.
const COARSER: f64 = 0.08;
/// Fresh noise is a level times a factor from this range.
const JITTER: std::ops::Range<f64> = 0.7..1.3;
/// Noise of over this share of the diagonal hides which clean point a noisy one was.
const BLURRING: f64 = 0.002;

type Patch = (Graph, Vec<Target>);

pub(super) struct Patches {
    model: Model,
    settings: PatchSettings,
    batch: usize,
    seed: u64,
    metric: Metric,
    sources: Vec<Source>,
    validation: Vec<Sample>,
}

/// One split of a set.
struct Source {
    set: Set,
    ids: Vec<String>,
    levels: Vec<Noise>,
    /// Whether noise is added here to the clean clouds. A scanner's noise runs along rays that are not stored.
    adds_noise: bool,
}

impl Source {
    fn new(set: &Set, wanted: &[Noise], split: Split) -> Result<Self> {
        let (dataset, stored) = (&set.dataset, set.dataset.levels());
        let adds_noise =
            dataset.sampling().is_some_and(|sampling| !sampling.is_scan()) && stored.contains(&Noise::NONE);
        let mut levels = if dataset.has_known_noise() { wanted.to_vec() } else { stored.clone() };
        levels.retain(|level| adds_noise || stored.contains(level));
        let ids = set.ids(if adds_noise { Noise::NONE } else { *levels.first().unwrap_or(&wanted[0]) }, split)?;
        Ok(Self { set: set.clone(), ids, levels, adds_noise })
    }

    /// A cloud, and the deviation of the noise that is still to be added to it.
    fn load(&self, id: &str, noise: Noise, thin_to: usize, random: &mut Random) -> Result<(Sample, f64)> {
        let mut sample = self.set.dataset.load(if self.adds_noise { Noise::NONE } else { noise }, id)?;
        if self.set.dataset.sampling() == Some(Sampling::Vertices) {
            sample = sample.thinned(thin_to, random);
        }
        let diagonal = Bounds::of(&sample.points).map_or(0.0, |bounds| bounds.diagonal());
        Ok((sample, if self.adds_noise { noise.fraction() * diagonal } else { 0.0 }))
    }
}

impl Patches {
    pub fn new(config: &Config, model: &Model, sets: &[Set]) -> Result<Self> {
        let (settings, mut validation) = (config.patches.clone(), Vec::new());
        for set in Set::distinct(sets) {
            let source = Source::new(set, &config.noise, Split::Val)?;
            // Every part at one level after another, each starting from a different level.
            let (parts, levels) = (source.ids.len(), source.levels.len());
            for index in 0..settings.validation_clouds.min(parts * levels) {
                let (id, noise) = (
                    &source.ids[index % parts],
                    source.levels[(index % parts + index / parts * (levels + 1) / 2) % levels],
                );
                let mut random = seeded(config.seed, &format!("validation {index}"));
                let (sample, sigma) = source.load(id, noise, settings.thin_to, &mut random)?;
                validation.push(sample.with_noise(sigma, &mut random));
            }
        }
        let sources = sets.iter().map(|set| Source::new(set, &config.noise, Split::Train)).collect::<Result<_>>()?;
        Ok(Self {
            model: model.clone(),
            settings,
            batch: config.batch,
            seed: config.seed,
            metric: config.metric,
            sources,
            validation,
        })
    }

    /// The patches of one cloud, drawn from any set with equal chance.
    fn cut(&self, random: &mut Random) -> Result<Vec<Patch>> {
        let source = self.sources.choose(random).expect("a run has data");
        let (id, noise) = source.ids.choose(random).zip(source.levels.choose(random)).expect("a source has clouds");
        // Only a clean mesh shows its lattice, which thinning destroys.
        let thinned = if *noise == Noise::NONE { 0.5 } else { 0.8 };
        let thin_to = if random.random_bool(thinned) { self.settings.thin_to } else { usize::MAX };
        let (clean, sigma) = source.load(id, *noise, thin_to, random)?;
        let (clean, clear) = cropped(clean, CROP_PATCHES * self.settings.size, random);
        let sigma = sigma * random.random_range(JITTER);
        let (sample, path) = (clean.with_noise(sigma, random), source.set.path.join(id));
        let is_band = source.set.labels() == Labels::Band;
        let scale = (is_band && random.random_bool(COARSER)).then(|| spacing(&sample.points)).flatten();
        let scale = scale.map(|spacing| spacing * random.random_range(2.0..5.0));
        let plan = Plan::new(&sample.points, scale, self.model.spec.focus()).at(&path)?;
        let origins = (sigma > 0.0 && noise.fraction() > BLURRING).then(|| Origins::new(&clean, sigma));
        let truth = Truth::new(&sample, is_band, origins);
        let is_clear = |&(level, index): &(usize, u32)| (plan.pyramid.row(level, index) as usize) < clear;
        let (all, scored) =
            (Vec::from_iter(plan.points().filter(is_clear)), Vec::from_iter(plan.scored_points().filter(is_clear)));
        let patch = |_| {
            let centres = if random.random_bool(FOCUSED) && !scored.is_empty() { &scored } else { &all };
            let &(level, centre) = centres.choose(random).unwrap_or(&(0, 0));
            let graph = plan.pyramid.patch(level, centre, self.settings.size);
            let targets = truth.targets(&graph, level);
            (graph, targets)
        };
        Ok((0..self.settings.per_cloud).map(patch).collect())
    }

    fn pool(&self, epoch: usize, first_step: usize) -> Result<Vec<Patch>> {
        let name = format!("epoch {epoch}, from step {first_step}");
        let wanted = POOL_STEPS.min(self.settings.steps - first_step) * self.batch;
        let clouds = (0..wanted.div_ceil(self.settings.per_cloud)).into_par_iter();
        let cut: Vec<_> = clouds
            .map(|cloud| self.cut(&mut seeded(self.seed, &format!("{name}, cloud {cloud}"))))
            .collect::<Result<_>>()?;
        let mut patches: Vec<Patch> = cut.into_iter().flatten().take(wanted).collect();
        patches.shuffle(&mut seeded(self.seed, &name));
        Ok(patches)
    }
}

/// At most `size` points around a random one, and how many of its first rows are well clear of the cut.
fn cropped(sample: Sample, size: usize, random: &mut Random) -> (Sample, usize) {
    let count = sample.points.len();
    if count <= size {
        return (sample, count);
    }
    let (centre, mut rows) = (sample.points[random.random_range(0..count)], Vec::from_iter(0..count));
    let away = |row: usize| squared_distance(sample.points[row], centre);
    for nearest in [size, size / 3] {
        rows.select_nth_unstable_by(nearest, |&a, &b| away(a).total_cmp(&away(b)));
        rows.truncate(size);
    }
    (sample.select(&rows), size / 3)
}

impl Feed for Patches {
    fn steps_per_epoch(&self) -> usize {
        self.settings.steps
    }

    fn batches(&self, epoch: usize) -> Box<dyn Iterator<Item = Result<Batch>> + '_> {
        let mut pool = Vec::new();
        Box::new((0..self.settings.steps).map(move |step| {
            if pool.is_empty() {
                pool = self.pool(epoch, step)?;
            }
            let (graphs, targets): (Vec<Graph>, Vec<Vec<Target>>) = pool.drain(..self.batch).unzip();
            Ok(Batch { input: self.model.link(Graph::concat(&graphs)), targets: targets.concat() })
        }))
    }

    fn validate(&self, model: &Model) -> Result<(Threshold, Counts)> {
        // Only clouds of several known noise levels tell how the threshold follows the noise. Otherwise that is kept.
        let (mut model, has_levels) = (model.clone(), self.sources.iter().any(|source| source.levels.len() > 1));
        if has_levels {
            model.spec.threshold = Threshold::default();
        }
        let detector = Detector::from(&model);
        let sweep = |sample: &Sample| {
            let detection = detector.detect(&sample.points).at(sample.id.as_ref())?;
            Ok(Sweep::new(&detection.score, &sample.sharp, detection.noise.unwrap_or(0.0)))
        };
        let sweeps: Vec<Sweep> = self.validation.iter().map(sweep).collect::<Result<_>>()?;
        if has_levels {
            return Ok(calibrate(sweeps, self.metric));
        }
        let (value, counts) = best(&sweeps, self.metric);
        Ok((Threshold { value: Some(value), ..model.spec.threshold }, counts))
    }
}
