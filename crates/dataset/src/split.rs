//! The division into training, validation and test clouds.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use rand::seq::SliceRandom;
use serde::Serialize;

use crate::store::{read_json, write_json};
use crate::{Error, Result};

/// The folder of the lists, as the paper's authors name it.
pub(crate) const FOLDER: &str = "train_test_split";

/// One part of a data set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// For fitting weights.
    Train,
    /// For choosing checkpoints and thresholds.
    Val,
    /// For the final figures only.
    Test,
}

impl Split {
    /// In the order of [`Report::split`](crate::Report::split).
    pub const ALL: [Self; 3] = [Self::Train, Self::Val, Self::Test];

    fn file(self, folder: &Path) -> PathBuf {
        folder.join(format!("shuffled_{self}_file_list.json"))
    }
}

impl fmt::Display for Split {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(["train", "val", "test"][*self as usize])
    }
}

impl FromStr for Split {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        (Self::ALL.into_iter().find(|split| split.to_string() == text))
            .ok_or_else(|| Error::Setting(format!("{text:?} is not a split: use train, val or test")))
    }
}

/// The ids of each [`Split`].
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Lists(pub [Vec<String>; 3]);

impl Lists {
    /// Reads the three lists in `folder`, or in its `train_test_split`.
    pub fn read(folder: &Path) -> Result<Self> {
        let folder = Some(folder.join(FOLDER)).filter(|inner| inner.is_dir()).unwrap_or(folder.to_owned());
        let mut lists = Self::default();
        let mut seen = HashSet::new();
        for split in Split::ALL {
            let file = split.file(&folder);
            let ids: Vec<String> = read_json(&file)?;
            for id in &ids {
                check_id(id, &file)?;
                if !seen.insert(id.clone()) {
                    return Err(Error::at(
                        &file,
                        format!("{id:?} is listed twice; a cloud belongs to one split, once"),
                    ));
                }
            }
            lists.0[split as usize] = ids;
        }
        Ok(lists)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        Split::ALL.into_iter().try_for_each(|split| write_json(&split.file(folder), &self.0[split as usize]))
    }

    /// Deals `ids` out in the ratio of `shares`. While ids last, each split that has a share gets one.
    pub fn deal(mut ids: Vec<String>, shares: [usize; 3], seed: u64) -> Self {
        ids.sort();
        ids.shuffle(&mut sfd_cloud::seeded(seed, "split"));
        let (count, total) = (ids.len(), shares.iter().sum::<usize>());
        let mut take = |share: usize| {
            let wanted = ((count * share + total / 2) / total).max(share.min(1));
            ids.split_off(ids.len().saturating_sub(wanted).max(ids.len().min(1)))
        };
        let (val, test) = (take(shares[1]), take(shares[2]));
        Self([ids, val, test])
    }

    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flatten()
    }
}

/// An id becomes a file's name, so it must not lead out of the folder.
pub(crate) fn check_id(id: &str, source: &Path) -> Result<()> {
    if Path::new(id).file_name().is_none_or(|name| name != id) || id.contains('\\') {
        return Err(Error::at(source, format!("{id:?} is not an id: an id is a file's name without its folder")));
    }
    Ok(())
}
