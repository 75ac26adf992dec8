//! What a model may go on passing over when it learns other labels.

use sfd_dataset::Split;
use sfd_local::{Action, Focus, Plan};
use sfd_model::Labels;

use super::Set;
use crate::Result;
use crate::error::At;

/// The training clouds of a set that are looked at.
const CLOUDS: usize = 20;
/// The share of the sharp points that may be passed over. Labels stray, and the selector errs.
const STRAYS: f64 = 0.05;

/// `start`, without whatever it would skip of the sets' sharp points. A band is the selector's own meaning of sharp.
pub(crate) fn focus_for(sets: &[Set], start: Focus) -> Result<Focus> {
    let mut actions = Vec::new();
    for set in Set::distinct(sets).filter(|set| start != Focus::EVERYTHING && set.labels() != Labels::Band) {
        let noise = set.dataset.levels()[0];
        let ids = set.ids(noise, Split::Train)?;
        for id in ids.iter().step_by(ids.len().div_ceil(CLOUDS)) {
            let sample = set.dataset.load(noise, id)?;
            let plan = Plan::new(&sample.points, None, start).at(&set.path.join(id))?;
            actions.extend((0..sample.sharp.len()).filter(|&row| sample.sharp[row]).map(|row| plan.action(row)));
        }
    }
    let is_rare = |action| actions.iter().filter(|&&own| own == action).count() as f64 <= STRAYS * actions.len() as f64;
    Ok(Focus {
        skips_plain: start.skips_plain && is_rare(Action::SkipPlain),
        skips_clutter: start.skips_clutter && is_rare(Action::SkipClutter),
    })
}
