//! The report as a page.

use sfd_view::Plot;

use super::claims::{Finding, Verdict};
use super::report::{Line, Report, Spread};
use crate::Estimate;

const COLUMNS: [&str; 10] = [
    "row",
    "models",
    "macro F1",
    "macro FPR",
    "precision",
    "recall",
    "sharp F1",
    "AP",
    "published F1 / FPR",
    "unlike the paper",
];
const CLAIM_COLUMNS: [&str; 6] = ["claim", "rows", "published", "macro F1", "sharp F1", "verdict"];

pub(super) fn page(report: &Report, plots: &[(&str, Plot)]) -> String {
    let (data, tested) = (text(&report.data.display().to_string()), if report.rooms { "rooms" } else { "test clouds" });
    let level = if report.rooms { "against their proxy labels" } else { "at each row's own noise level" };
    let mut blocks = vec![
        format!("# {}", text(&report.title)),
        format!(
            "In percent, pooled over the {tested} of {data} {level}. Precision, recall, sharp F1 and AP, the average \
             precision over all thresholds, are the sharp class's. A ± is the standard deviation over seeds, and square \
             brackets hold a 95% bootstrap interval over the {tested} and the seeds."
        ),
        tables(report).join("\n"),
    ];
    if !report.claims.is_empty() {
        let method = "A claim's figures are paired differences between its rows, and its verdict is by the interval of \
                      that in macro F1. With one seed, an interval leaves out the chance in training.";
        blocks.push(method.into());
    }
    if report.rows.iter().any(|line| !line.departures.is_empty()) {
        let caution = "**A row that is unlike the paper is not the paper's experiment.** Its published figures are in \
                       round brackets: they show what the paper reached, and are not its equal.";
        blocks.push(caution.into());
    }
    blocks.extend(plots.iter().map(|(name, plot)| format!("![{}]({name})", plot.title)));
    blocks.join("\n\n") + "\n"
}

pub(super) fn tables(report: &Report) -> Vec<String> {
    let mut lines = results(report);
    if !report.claims.is_empty() {
        lines.push(String::new());
        lines.extend(table(&CLAIM_COLUMNS, report.claims.iter().map(finding)));
    }
    lines
}

fn finding(Finding { claim, published, difference, verdict }: &Finding) -> Vec<String> {
    let signed = |estimate: Option<Estimate>| estimate.map(|estimate| format!("{estimate:+}")).unwrap_or_default();
    let verdict = match verdict {
        Verdict::BorneOut => "borne out",
        Verdict::Contradicted => "contradicted",
        Verdict::Undecided => "cannot decide",
        Verdict::NotRun => "not run alike",
    };
    vec![
        text(&claim.text),
        text(&format!("{} − {}", claim.better, claim.than)),
        signed(published.map(|value| Estimate { value, interval: None })),
        signed(difference.map(|all| all.macro_f1)),
        signed(difference.map(|all| all.f1)),
        verdict.into(),
    ]
}

fn results(report: &Report) -> Vec<String> {
    let cells = |line: &Line| {
        let figure = |spread: Option<Spread>| match spread {
            Some(Spread { mean, deviation: Some(deviation) }) => format!("{mean:.2} ± {deviation:.2}"),
            Some(Spread { mean, .. }) => format!("{mean:.2}"),
            None => String::new(),
        };
        let published = line.published.map(|paper| format!("{:.2} / {:.2}", paper.macro_f1, paper.macro_fpr));
        let mut cells = vec![
            text(&line.label),
            if line.models.is_empty() { "not run".into() } else { line.models.len().to_string() },
        ];
        let within =
            |ends: Option<[f64; 2]>| ends.map(|[low, high]| format!(" [{low:.2}, {high:.2}]")).unwrap_or_default();
        cells.push(figure(line.macro_f1) + &within(line.macro_f1_interval));
        cells.extend([line.macro_fpr, line.precision, line.recall].map(figure));
        cells.extend([figure(line.sharp_f1) + &within(line.sharp_f1_interval), figure(line.average_precision)]);
        cells.push(
            published
                .map(|both| if line.departures.is_empty() { both } else { format!("({both})") })
                .unwrap_or_default(),
        );
        cells.push(text(&line.departures.join("; ")));
        cells
    };
    table(&COLUMNS, report.rows.iter().map(cells))
}

fn table(columns: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Vec<String> {
    let header = [columns.iter().map(ToString::to_string).collect(), vec!["---".into(); columns.len()]];
    header.into_iter().chain(rows).map(|cells: Vec<String>| format!("| {} |", cells.join(" | "))).collect()
}

/// So that Markdown shows a user's words as they are.
fn text(words: &str) -> String {
    let escaped = |letter: char| match letter {
        _ if letter.is_control() => " ".into(),
        _ if r"\`*_[]<>|&~#$!".contains(letter) => format!("\\{letter}"),
        _ => letter.to_string(),
    };
    words.chars().map(escaped).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_stay_words() {
        assert_eq!(super::text("a|b\n<i>[x](y)"), r"a\|b \<i\>\[x\](y)");
    }
}
