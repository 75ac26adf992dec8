//! A table of the paper, as a list of trainings.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::{Result, presets};

const TABLES: [(&str, &str); 4] = [
    ("noise", include_str!("../../../../configs/experiments/noise.toml")),
    ("ablation", include_str!("../../../../configs/experiments/ablation.toml")),
    ("plugin", include_str!("../../../../configs/experiments/plugin.toml")),
    ("s3dis", include_str!("../../../../configs/experiments/s3dis.toml")),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Table {
    pub title: String,
    /// Whether the models are tested on S3DIS's rooms, and not on the test parts of their own data.
    #[serde(default)]
    pub rooms: bool,
    #[serde(rename = "row")]
    pub entries: Vec<Entry>,
    #[serde(default, rename = "claim")]
    pub claims: Vec<Claim>,
}

/// That one row has a higher macro F1 than another.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Claim {
    /// For the report.
    pub text: String,
    pub better: String,
    pub than: String,
}

/// One row.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Entry {
    /// For the command line, and the row's folder.
    pub name: String,
    /// For the report.
    pub label: String,
    /// A preset, or a file of changes to one.
    #[serde(default = "paper")]
    pub base: PathBuf,
    /// Further changes, as `KEY=VALUE`.
    #[serde(default)]
    pub set: Vec<String>,
    pub published: Option<Published>,
}

/// The paper's figures for a row.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Published {
    pub macro_f1: f64,
    pub macro_fpr: f64,
}

fn paper() -> PathBuf {
    "paper".into()
}

impl Table {
    /// A built-in table by name, or a TOML file.
    pub fn open(source: &Path) -> Result<Self> {
        let text = match TABLES.iter().find(|(name, _)| source.as_os_str() == *name) {
            Some((_, text)) => text.parse().expect("the tables are valid"),
            None if source.is_file() => presets::read(source)?,
            None => {
                return Err(format!("no such file, and not a table ({})", TABLES.map(|table| table.0).join(", ")))
                    .at(source);
            }
        };
        let table: Self = presets::parse(&text).at(source)?;
        let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit() || "-_".contains(letter);
        for (index, Entry { name, .. }) in table.entries.iter().enumerate() {
            if name.is_empty()
                || !name.chars().all(is_plain)
                || table.entries[..index].iter().any(|earlier| earlier.name == *name)
            {
                return Err(format!("the row {name:?} needs a name of its own, of small letters, digits, - and _"))
                    .at(source);
            }
        }
        for name in table.claims.iter().flat_map(|claim| [&claim.better, &claim.than]) {
            table.entry(name).at(source)?;
        }
        Ok(table)
    }

    pub fn entry(&self, name: &str) -> std::result::Result<&Entry, String> {
        let names = || Vec::from_iter(self.entries.iter().map(|entry| entry.name.as_str())).join(", ");
        self.entries
            .iter()
            .find(|entry| entry.name == name)
            .ok_or_else(|| format!("it has no row {name:?}, only {}", names()))
    }
}
