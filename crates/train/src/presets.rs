//! From a preset, a file and `--set` to one configuration.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use toml::{Table, Value};

use crate::error::At;
use crate::{Config, Error, Result};

const PRESETS: [(&str, &str); 8] = [
    ("paper", include_str!("../../../configs/paper.toml")),
    ("plugin", include_str!("../../../configs/plugin.toml")),
    ("quick", include_str!("../../../configs/quick.toml")),
    ("improved", include_str!("../../../configs/improved.toml")),
    ("scan", include_str!("../../../configs/scan.toml")),
    ("abc", include_str!("../../../configs/abc.toml")),
    ("finetune", include_str!("../../../configs/finetune.toml")),
    ("calibrate", include_str!("../../../configs/calibrate.toml")),
];

/// A run as a user asks for it.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// A preset's name, or a TOML file of changes to the preset that its `base` names, by default `paper`.
    pub source: PathBuf,
    /// Data sets, in place of the source's.
    pub data: Vec<PathBuf>,
    /// Changes, as `KEY=VALUE`.
    pub settings: Vec<String>,
}

impl Request {
    /// The configuration. When resuming, the run's `stored` one stands in for the preset, and only `epochs`
    /// and the places of the data may change.
    pub(crate) fn resolve(&self, stored: Option<&Config>) -> Result<Config> {
        let changes = self.file()?;
        let base = changes.get("base").map_or(Some("paper"), Value::as_str).unwrap_or_default();
        let mut table = match stored {
            Some(stored) => to_table(stored)?,
            None => {
                preset(base).ok_or_else(|| format!("its base must be one of {}", preset_names())).at(&self.source)?
            }
        };
        table.insert("base".into(), base.into());
        merge(&mut table, changes);
        parse::<Config>(&table).at(&self.source)?;
        for setting in &self.settings {
            let refuse = |cause: &str| Error::Setting(format!("--set {setting}: {cause}"));
            merge(&mut table, assignment(setting).ok_or_else(|| refuse("expected KEY=VALUE"))?);
            parse::<Config>(&table).map_err(|cause| refuse(&cause))?;
        }
        let mut config: Config = parse(&table).map_err(Error::Setting)?;
        if !self.data.is_empty() {
            config.data.sets.clone_from(&self.data);
        }
        for path in &mut config.data.sets {
            if stored.is_some_and(|stored| stored.data.sets.contains(path)) && !path.exists() {
                return Err("the run's data is no longer there; name its new place with --data").at(path);
            }
            *path = path.canonicalize().at(path)?;
        }
        config.check().map_err(Error::Setting)?;
        if let Some(stored) = stored {
            let mut allowed = Config { epochs: config.epochs, ..stored.clone() };
            allowed.data.sets.clone_from(&config.data.sets);
            let (old, new) = (to_table(&allowed)?, to_table(&config)?);
            if let Some(key) = new.keys().chain(old.keys()).find(|&key| old.get(key) != new.get(key)) {
                return Err(Error::Setting(format!(
                    "cannot resume with another `{key}` than the run began with; only epochs may change"
                )));
            }
        }
        Ok(config)
    }

    fn file(&self) -> Result<Table> {
        match self.source.to_str().filter(|name| preset(name).is_some()) {
            Some(name) => Ok(Table::from_iter([("base".into(), name.into())])),
            None if self.source.exists() => read(&self.source),
            None => Err(format!("no such file, and not a preset ({})", preset_names())).at(&self.source),
        }
    }
}

pub(crate) fn read(path: &Path) -> Result<Table> {
    let text = std::fs::read_to_string(path).at(path)?;
    let describe = |error: toml::de::Error| {
        let line =
            text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|&byte| byte == b'\n').count() + 1;
        format!("line {line}: {}", error.message())
    };
    text.parse().map_err(describe).at(path)
}

pub(crate) fn parse<T: DeserializeOwned>(table: &Table) -> std::result::Result<T, String> {
    table
        .clone()
        .try_into()
        .map_err(|error: toml::de::Error| error.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
}

pub(crate) fn to_table(config: &Config) -> Result<Table> {
    Table::try_from(config).map_err(|error| Error::Setting(format!("the settings cannot be stored: {error}")))
}

fn preset(name: &str) -> Option<Table> {
    PRESETS.iter().find(|preset| preset.0 == name).map(|preset| preset.1.parse().expect("presets are valid"))
}

fn preset_names() -> String {
    PRESETS.map(|preset| preset.0).join(", ")
}

/// `a.b=1` as `{ a = { b = 1 } }`. A value that is not TOML is a string.
fn assignment(text: &str) -> Option<Table> {
    let (key, value) = text.split_once('=')?;
    let value = value.trim().parse().unwrap_or_else(|_| Value::from(value.trim()));
    let nested = key.rsplit('.').fold(value, |value, part| Table::from_iter([(part.trim().into(), value)]).into());
    nested.as_table().cloned()
}

fn merge(table: &mut Table, changes: Table) {
    // One architecture's settings mean nothing to another.
    if table.get("architecture").zip(changes.get("architecture")).is_some_and(|(old, new)| old != new) {
        table.clear();
    }
    for (key, change) in changes {
        match (table.get_mut(&key), change) {
            (Some(Value::Table(inner)), Value::Table(changes)) => merge(inner, changes),
            (_, change) => drop(table.insert(key, change)),
        }
    }
}

#[cfg(test)]
mod tests {
    use sfd_dataset::Noise;
    use sfd_model::{Architecture, Inputs, Loss, NetSettings};

    use super::*;

    fn resolve(source: &str, settings: &[&str], stored: Option<&Config>) -> Result<Config> {
        let settings = settings.iter().map(ToString::to_string).collect();
        Request { source: source.into(), data: vec![".".into()], settings }.resolve(stored)
    }

    #[test]
    fn every_preset_is_valid_and_survives_being_stored() {
        for (name, _) in PRESETS {
            let config = resolve(name, &[], None).unwrap();
            assert_eq!(parse::<Config>(&to_table(&config).unwrap().to_string().parse().unwrap()).unwrap(), config);
        }
        let paper = resolve("paper", &[], None).unwrap();
        assert_eq!((paper.model, paper.loss), (Architecture::SfdNet(NetSettings::default()), Loss::default()));
    }

    #[test]
    fn settings_change_what_they_name() {
        let config = resolve("paper", &["noise=0.6%", "model.inputs=xyz", "loss.dice = 1"], None).unwrap();
        assert_eq!((config.noise, config.loss.dice), (vec![Noise::PAPER[2]], 1.0));
        assert_eq!(config.model, Architecture::SfdNet(NetSettings { inputs: Inputs::Xyz, ..NetSettings::default() }));
        assert_eq!(resolve("paper", &["noise=none,1.2"], None).unwrap().noise, [Noise::NONE, Noise::PAPER[3]]);
        assert_eq!(resolve("paper", &["model.architecture=sfd-local"], None).unwrap().model.name(), "sfd-local");
    }

    #[test]
    fn mistakes_are_named_on_one_line() {
        let cases = [
            ("epoch=3", "unknown field `epoch`"),
            ("model.width=3", "unknown field `width`"),
            ("optimizer.lr=1", "unknown field `lr`"),
            ("noise=loud", "not a noise level"),
            ("batch=0", "batch must be"),
            ("optimizer.rate=nan", "optimizer.rate"),
            ("epochs", "KEY=VALUE"),
        ];
        for (setting, expected) in cases {
            let message = resolve("paper", &[setting], None).unwrap_err().to_string();
            assert!(message.contains(expected) && !message.contains('\n'), "{message}");
        }
    }

    #[test]
    fn resuming_keeps_the_stored_settings() {
        let stored = resolve("paper", &["batch=4"], None).unwrap();
        assert_eq!(resolve("paper", &["epochs=300"], Some(&stored)).unwrap(), Config { epochs: 300, ..stored.clone() });
        assert!(resolve("paper", &["batch=5"], Some(&stored)).unwrap_err().to_string().contains("`batch`"));
        assert!(resolve("quick", &[], Some(&stored)).unwrap_err().to_string().contains("`base`"));
    }
}
