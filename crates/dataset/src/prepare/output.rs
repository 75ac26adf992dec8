//! A set that is being written.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;
use sfd_cloud::{Random, seeded};
use sfd_io::is_half_written;
use sfd_simulate::Draft;

use super::{Progress, Report};
use crate::error::At;
use crate::split::{self, Lists};
use crate::store::{self, CREASES, FORMAT, MANIFEST, Manifest};
use crate::{Error, Recipe, Result, Sample};

/// A model's cloud, or the reason for leaving the model out.
pub(super) type Outcome = std::result::Result<Draft, String>;

pub(super) struct Output<'a> {
    root: PathBuf,
    manifest: Manifest,
    ids: Vec<String>,
    report: Report,
    progress: Progress<'a>,
    /// Held until the run ends, however it ends.
    _lock: Option<fs::File>,
}

impl<'a> Output<'a> {
    /// Starts a set in a new or empty folder, or goes on with one of the same `source` and `recipe`.
    pub fn open(root: &Path, source: String, recipe: &Recipe, progress: Progress<'a>) -> Result<Self> {
        let manifest = Manifest { format: FORMAT, source, recipe: recipe.checked()?, finished: false };
        fs::create_dir_all(root).at(root)?;
        // Not every system can lock a folder; there the run goes ahead without.
        let lock = fs::File::open(root).ok();
        if let Some(Err(fs::TryLockError::WouldBlock)) = lock.as_ref().map(fs::File::try_lock) {
            return Err(Error::at(root, "another run is preparing this folder"));
        }
        let refuse = |holds: String| Err(Error::at(root, format!("{holds}; choose another folder")));
        match Manifest::read(root)? {
            Some(old) if old.source != manifest.source => {
                return refuse(format!("holds a set made from {}, not from {}", old.source, manifest.source));
            }
            Some(old) if old.recipe != manifest.recipe => {
                return refuse(format!("holds a set made with {}", old.recipe));
            }
            Some(_) => {}
            None if store::entries(root)?.iter().all(|path| is_half_written(path)) => manifest.write(root)?,
            None => return refuse(format!("is not empty, and has no {MANIFEST} to show that it is a prepared set")),
        }
        for folder in folders(root, &manifest.recipe).chain([root.to_owned()]) {
            fs::create_dir_all(&folder).at(&folder)?;
            for path in store::entries(&folder)?.iter().filter(|path| is_half_written(path)) {
                fs::remove_file(path).at(path)?;
            }
        }
        Ok(Self { root: root.to_owned(), manifest, ids: Vec::new(), report: Report::default(), progress, _lock: lock })
    }

    /// The number of models in the set so far.
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Whether an earlier run wrote all of a model's files.
    pub fn has(&self, id: &str) -> bool {
        let Recipe { noise, sampling, .. } = &self.manifest.recipe;
        let clouds = noise.iter().map(|&noise| store::cloud_path(&self.root, noise, id));
        let beside = clouds.clone().filter(|_| sampling.is_scan()).map(|cloud| store::resolution_path(&cloud));
        clouds.chain(beside).chain([store::creases_path(&self.root, id)]).all(|path| path.is_file())
    }

    pub fn skip(&mut self, id: &str, reason: impl Into<String>) {
        self.report.skipped.push((id.to_owned(), reason.into()));
    }

    /// Adds `models` on all cores, calling `draft` for those that are not there yet. `total` is for the progress.
    pub fn add<T: Sync>(
        &mut self,
        models: &[(String, T)],
        total: usize,
        draft: impl Fn(&T, &mut Random) -> Outcome + Sync,
    ) -> Result<()> {
        let Recipe { noise: levels, seed, .. } = &self.manifest.recipe;
        for batch in models.chunks(batch_size()) {
            let prepare = |(id, model): &(String, T)| {
                let path = |noise| store::cloud_path(&self.root, noise, id);
                if self.has(id) {
                    return Ok(Ok((Tally::of(&store::read_cloud(&path(levels[0]), id)?), true)));
                }
                let draft = match draft(model, &mut seeded(*seed, id)) {
                    Ok(draft) => draft,
                    Err(reason) => return Ok(Err(reason)),
                };
                for &noise in levels {
                    let mut random = seeded(*seed, &format!("{id}/{noise}"));
                    store::write_cloud(&path(noise), &draft.at(noise.fraction(), &mut random))?;
                }
                draft.faces.iter().try_for_each(|faces| store::write_faces(&self.root, id, faces))?;
                store::write_creases(&store::creases_path(&self.root, id), &draft.creases)?;
                Ok(Ok((Tally::of(&draft.clean), false)))
            };
            let outcomes: Vec<_> = batch.par_iter().map(prepare).collect::<Result<_>>()?;
            for ((id, _), outcome) in batch.iter().zip(outcomes) {
                match outcome {
                    Ok((tally, reused)) => {
                        self.ids.push(id.clone());
                        *if reused { &mut self.report.reused } else { &mut self.report.written } += 1;
                        self.report.points += tally.points;
                        self.report.sharp += tally.sharp;
                    }
                    Err(reason) => self.report.skipped.push((id.clone(), reason)),
                }
            }
            (self.progress)("preparing", self.ids.len(), Some(total));
        }
        Ok(())
    }

    /// Writes the split, from `lists` or else in the ratio of `shares`, and marks the set as whole.
    pub fn finish(mut self, lists: Option<Lists>, shares: [usize; 3]) -> Result<Report> {
        self.report.skipped.sort();
        if self.ids.is_empty() {
            let first = self.report.skipped.first().map(|(id, reason)| format!(" ({id}: {reason})"));
            self.abandon();
            return Err(Error::at(&self.root, format!("no model could be prepared{}", first.unwrap_or_default())));
        }
        let lists = match lists {
            Some(mut lists) => {
                let prepared: HashSet<_> = self.ids.iter().collect();
                lists.0.iter_mut().for_each(|ids| ids.retain(|id| prepared.contains(id)));
                lists
            }
            None => Lists::deal(self.ids, shares, self.manifest.recipe.seed),
        };
        lists.write(&self.root.join(split::FOLDER))?;
        Manifest { finished: true, ..self.manifest }.write(&self.root)?;
        Ok(Report { split: lists.0.map(|ids| ids.len()), ..self.report })
    }

    /// Leaves the folder free for a run with mended input, if no cloud was written to it.
    pub fn abandon(&self) {
        // Only an empty folder can be removed this way. The caller has a better error to report than these.
        let _ = (folders(&self.root, &self.manifest.recipe).try_for_each(fs::remove_dir))
            .and_then(|()| fs::remove_file(self.root.join(MANIFEST)));
    }
}

/// The folders of a set, each before the one that holds it.
fn folders(root: &Path, recipe: &Recipe) -> impl Iterator<Item = PathBuf> {
    let levels = recipe.noise.iter().map(|noise| root.join(noise.folder()));
    let inner = levels.clone().filter(|_| recipe.sampling.is_scan()).map(|level| level.join(store::RESOLUTION));
    inner.chain(levels).chain([root.join(CREASES), root.join(split::FOLDER)])
}

struct Tally {
    points: usize,
    sharp: usize,
}

impl Tally {
    fn of(sample: &Sample) -> Self {
        Self { points: sample.points.len(), sharp: sample.sharp.iter().filter(|&&sharp| sharp).count() }
    }
}

/// Enough models to keep every core busy.
pub(super) fn batch_size() -> usize {
    8 * rayon::current_num_threads()
}

/// A short stand-in for all that identifies a source, such as its files' names and sizes.
pub(super) fn fingerprint(facts: &impl Serialize) -> String {
    let text = serde_json::to_string(facts).expect("names and numbers have a JSON form");
    format!("{:08x}", crc32fast::hash(text.as_bytes()))
}
