//! Labelled clouds on disk, in any of the layouts that people have.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sfd_cloud::Field;
use sfd_io::ReadOptions;
use sfd_lgd::{Lgd, Variant};

use crate::error::At;
use crate::labelled::read_with_fields;
use crate::split::{self, Lists};
use crate::store::{self, Manifest};
use crate::{Creases, Error, Noise, Result, Sample, Sampling, Split};

const AUTHORS_COLUMNS: [&str; 7] = ["x", "y", "z", "w0", "w1", "w2", "label"];

/// A prepared set, the authors' layout, a folder of labelled files, or one such file.
#[derive(Clone, Debug)]
pub struct Dataset {
    path: PathBuf,
    layout: Layout,
    levels: Vec<Level>,
    options: ReadOptions,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Prepared(Sampling),
    Authors,
    Loose,
}

/// The clouds of one noise level.
#[derive(Clone, Debug)]
struct Level {
    noise: Noise,
    folder: PathBuf,
    files: BTreeMap<String, PathBuf>,
    lists: Option<Lists>,
}

impl Dataset {
    /// Finds out what `path` is and lists its clouds, without reading them. `options` are for text and NPY files.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        let whole = path.canonicalize().at(path)?;
        let parent = whole.parent().unwrap_or(&whole);
        let named = |noise: &Noise| noise.folder() == store::name(&whole);
        let held = |noise: &Noise| path.join(noise.folder()).is_dir();

        let (layout, levels) = if !path.is_dir() {
            let (layout, noise) = place_of(parent)?.unwrap_or((Layout::Loose, Noise::NONE));
            let files = files_by_id([path.to_owned()])?;
            (layout, vec![Level { noise, folder: path.to_owned(), files, lists: None }])
        } else if let Some(manifest) = Manifest::read(path)? {
            prepared(path, manifest)?
        } else if let Some(mut manifest) = Manifest::read(parent)?.filter(|set| set.recipe.noise.iter().any(named)) {
            manifest.recipe.noise.retain(named);
            prepared(parent, manifest)?
        } else if Noise::PAPER.iter().any(held) {
            let level = |noise: Noise| Level::list(noise, &path.join(noise.folder()), path);
            (Layout::Authors, Noise::PAPER.into_iter().filter(held).map(level).collect::<Result<_>>()?)
        } else if let Some(noise) = Noise::PAPER.into_iter().find(named) {
            (Layout::Authors, vec![Level::list(noise, path, parent)?])
        } else {
            (Layout::Loose, vec![Level::list(Noise::NONE, path, path)?])
        };
        let mut options = options.clone();
        if layout == Layout::Authors {
            options.columns.get_or_insert_with(|| AUTHORS_COLUMNS.map(String::from).to_vec());
        }
        Ok(Self { path: path.to_owned(), layout, levels, options })
    }

    /// The noise levels, in rising order.
    pub fn levels(&self) -> Vec<Noise> {
        self.levels.iter().map(|level| level.noise).collect()
    }

    /// Where the points lie, and so what the labels mean. Unknown for loose files.
    pub fn sampling(&self) -> Option<Sampling> {
        match self.layout {
            Layout::Prepared(sampling) => Some(sampling),
            Layout::Authors => Some(Sampling::Vertices),
            Layout::Loose => None,
        }
    }

    /// Whether lists say which clouds are for training, validation and testing.
    pub fn has_split(&self) -> bool {
        self.levels.iter().all(|level| level.lists.is_some())
    }

    /// False for loose files, whose one level is [`Noise::NONE`] however noisy they are.
    pub fn has_known_noise(&self) -> bool {
        self.layout != Layout::Loose
    }

    /// The clouds of one split. Without lists, a fixed fifth is for validation and the rest for training.
    pub fn ids(&self, noise: Noise, split: Split) -> Result<Vec<String>> {
        let level = self.level(noise)?;
        let lists =
            level.lists.clone().unwrap_or_else(|| Lists::deal(level.files.keys().cloned().collect(), [4, 1, 0], 0));
        let ids = &lists.0[split as usize];
        match ids.iter().find(|&id| !level.files.contains_key(id)) {
            Some(id) => Err(Error::at(&level.folder, format!("has no file for {id:?}, which the {split} list names"))),
            None => Ok(ids.clone()),
        }
    }

    /// Every cloud of a level, in order of id.
    pub fn all_ids(&self, noise: Noise) -> Result<Vec<String>> {
        Ok(self.level(noise)?.files.keys().cloned().collect())
    }

    /// The file that holds a cloud.
    pub fn file(&self, noise: Noise, id: &str) -> Result<&Path> {
        let level = self.level(noise)?;
        level
            .files
            .get(id)
            .map(PathBuf::as_path)
            .ok_or_else(|| Error::at(&level.folder, format!("has no cloud {id:?}")))
    }

    /// Reads one cloud, without its rows that are not finite.
    pub fn load(&self, noise: Noise, id: &str) -> Result<Sample> {
        Ok(self.load_with_fields(noise, id)?.0)
    }

    /// The same with its file's fields. A prepared set has none.
    pub fn load_with_fields(&self, noise: Noise, id: &str) -> Result<(Sample, Vec<Field>)> {
        let file = self.file(noise, id)?;
        match self.layout {
            Layout::Prepared(_) => Ok((store::read_cloud(file, id)?, Vec::new())),
            _ => read_with_fields(file, &self.options),
        }
    }

    /// The true creases and corners of a cloud. Only a prepared set has them.
    pub fn creases(&self, id: &str) -> Result<Creases> {
        let path = store::creases_path(&self.prepared_root()?, id);
        if !path.is_file() {
            return Err(Error::at(&path, "is missing: run the same `sfd prepare` command again"));
        }
        let creases: Creases = store::read_json(&path)?;
        if creases.diagonal > 0.0 { Ok(creases) } else { Err(Error::at(&path, "it is damaged (no diagonal)")) }
    }

    /// The true faces of a part whose cloud has so many `rows`.
    pub fn faces(&self, id: &str, rows: usize) -> Result<crate::Faces> {
        let path = store::faces_path(&self.prepared_root()?, id);
        if !path.is_file() {
            let cure = "`sfd prepare step --sampling surface` writes them into a new folder, if its Python has NumPy";
            return Err(Error::at(&self.path, format!("has no true faces for {id}; {cure}")));
        }
        let faces: crate::Faces = store::read_json(&path)?;
        let is_whole =
            faces.labels.len() == rows && faces.labels.iter().all(|&face| (face as usize) < faces.kinds.len());
        if is_whole { Ok(faces) } else { Err(Error::at(&path, "it is damaged (its rows are not those of its cloud)")) }
    }

    fn prepared_root(&self) -> Result<PathBuf> {
        let whole = self.path.canonicalize().at(&self.path)?;
        let root = whole.ancestors().find(|folder| folder.join(store::MANIFEST).is_file());
        let (Some(root), Layout::Prepared(_)) = (root, self.layout) else {
            return Err(Error::at(&self.path, "has labels but no true curves; a set from `sfd prepare` has both"));
        };
        Ok(root.to_owned())
    }

    /// In the authors' layout, refuses stored descriptors that `lgd` does not give, judging by the level's first cloud.
    pub fn check_descriptor(&self, noise: Noise, lgd: &Lgd) -> Result<()> {
        let first = self.level(noise)?.files.first_key_value().filter(|_| self.layout == Layout::Authors);
        let Some((id, file)) = first else { return Ok(()) };
        let sample = self.load(noise, id)?;
        let Some(stored) = &sample.descriptor else { return Ok(()) };
        let score = |lgd: &Lgd| lgd.compute(&sample.points).map(|computed| agreement(stored, &computed)).at(file);
        // Rounding the coordinates for a text file changes many of the values of a clean cloud, so the bar is low,
        // and the variants are told apart by which of them comes closer.
        let own = score(lgd)?;
        if own > 0.95 {
            return Ok(());
        }
        let rival = if lgd.variant == Variant::Authors { Variant::Invariant } else { Variant::Authors };
        let needed = format!("the {} descriptor with sizes {:?}", lgd.variant, lgd.sizes);
        let cure = "recompute them with `sfd lgd`, or pass --columns x,y,z,_,_,_,label to ignore them";
        match score(&Lgd::new(rival))? {
            other if other > own.max(0.25) => {
                Err(format!("its w0 w1 w2 are the {rival} variant, not {needed}; {cure}"))
            }
            _ if own < 0.25 => Err(format!("its w0 w1 w2 are not {needed}; {cure}")),
            _ => Ok(()),
        }
        .at(file)
    }

    fn level(&self, noise: Noise) -> Result<&Level> {
        self.levels.iter().find(|level| level.noise == noise).ok_or_else(|| {
            let levels: Vec<_> = self.levels().iter().map(Noise::to_string).collect();
            Error::at(&self.path, format!("has no noise level {noise}, only {}", levels.join(", ")))
        })
    }
}

impl Level {
    /// The clouds in `folder`, with its own lists or else those in `root`.
    fn list(noise: Noise, folder: &Path, root: &Path) -> Result<Self> {
        let files = files_by_id(sfd_io::files_in(folder)?)?;
        if files.is_empty() {
            return Err(Error::at(folder, "holds no labelled clouds; `sfd prepare` makes some"));
        }
        let lists = [folder, root].into_iter().find(|place| place.join(split::FOLDER).is_dir()).map(Lists::read);
        Ok(Self { noise, folder: folder.to_owned(), files, lists: lists.transpose()? })
    }
}

fn prepared(root: &Path, manifest: Manifest) -> Result<(Layout, Vec<Level>)> {
    if !manifest.finished {
        return Err(Error::at(root, "is not finished: run the same `sfd prepare` command again"));
    }
    let lists = Lists::read(root)?;
    let level = |&noise: &Noise| Level {
        noise,
        folder: root.join(noise.folder()),
        files: lists.all().map(|id| (id.clone(), store::cloud_path(root, noise, id))).collect(),
        lists: Some(lists.clone()),
    };
    Ok((Layout::Prepared(manifest.recipe.sampling), manifest.recipe.noise.iter().map(level).collect()))
}

/// What the files in `folder` are, if it is a level of a prepared set.
fn place_of(folder: &Path) -> Result<Option<(Layout, Noise)>> {
    let Some(Manifest { recipe, .. }) = Manifest::read(folder.parent().unwrap_or(folder))? else { return Ok(None) };
    let noise = recipe.noise.into_iter().find(|noise| noise.folder() == store::name(folder));
    Ok(noise.map(|noise| (Layout::Prepared(recipe.sampling), noise)))
}

/// The share of rows on which two descriptors agree, leaving out the flat ones, where any variant gives zero.
fn agreement(stored: &[[f32; 3]], computed: &[[f32; 3]]) -> f64 {
    const TOLERANCE: f32 = 0.005;
    let telling = stored.iter().zip(computed).filter(|(a, b)| a.iter().chain(*b).any(|&w| w > TOLERANCE));
    let same: Vec<bool> = telling.map(|(a, b)| (0..3).all(|scale| (a[scale] - b[scale]).abs() <= TOLERANCE)).collect();
    if same.is_empty() { 1.0 } else { same.iter().filter(|&&same| same).count() as f64 / same.len() as f64 }
}

/// Files by their names without extension, which must differ.
pub(crate) fn files_by_id(paths: impl IntoIterator<Item = PathBuf>) -> Result<BTreeMap<String, PathBuf>> {
    let mut files = BTreeMap::new();
    for path in paths {
        split::check_id(&store::stem(&path), &path)?;
        if let Some(other) = files.insert(store::stem(&path), path.clone()) {
            return Err(Error::at(&path, format!("has the same id as {}; rename or remove one", store::name(&other))));
        }
    }
    Ok(files)
}
