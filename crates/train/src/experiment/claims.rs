//! Which of a table's claims the results bear out.

use serde::Serialize;

use super::report::Line;
use super::table::Claim;
use crate::Estimates;

/// What the results say of a claim.
#[derive(Debug, Serialize)]
pub(super) struct Finding {
    #[serde(flatten)]
    pub claim: Claim,
    /// The difference in macro F1 that the paper has.
    pub published: Option<f64>,
    /// Ours, paired over the test parts.
    pub difference: Option<Estimates>,
    pub verdict: Verdict,
}

/// By the 95% interval of the difference in macro F1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Verdict {
    BorneOut,
    Contradicted,
    /// The interval holds zero, or the parts are too few for one.
    Undecided,
    /// A row is missing, or the two were not trained and tested alike.
    NotRun,
}

impl Finding {
    /// Of a row's several lines, it takes the one that is most like the paper and has a match.
    pub fn of(claim: &Claim, lines: &[Line]) -> Self {
        let [better, than] =
            [&claim.better, &claim.than].map(|name| Vec::from_iter(lines.iter().filter(|line| line.name == *name)));
        let published = better[0].published.zip(than[0].published).map(|(a, b)| a.macro_f1 - b.macro_f1);
        // How a given model was trained is for its giver to know.
        let is_given = |line: &Line| line.models.iter().any(|score| score.seed.is_none());
        let is_fair = |(a, b): &(&Line, &Line)| a.departures == b.departures || is_given(a) || is_given(b);
        let mut pairs = Vec::from_iter(better.iter().flat_map(|&a| than.iter().map(move |&b| (a, b))).filter(is_fair));
        pairs.sort_by_key(|(a, b)| a.departures.len() + b.departures.len());
        let difference = pairs.iter().find_map(|(a, b)| Estimates::difference(&a.parts(), &b.parts()));
        let verdict = match difference.map(|difference| difference.macro_f1.interval) {
            None => Verdict::NotRun,
            Some(Some([low, _])) if low > 0.0 => Verdict::BorneOut,
            Some(Some([_, high])) if high < 0.0 => Verdict::Contradicted,
            Some(_) => Verdict::Undecided,
        };
        Self { claim: claim.clone(), published, difference, verdict }
    }
}
