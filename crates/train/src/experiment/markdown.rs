//! The report as a page.

use sfd_view::Plot;

use super::report::{Line, Report, Spread};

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

pub(super) fn page(report: &Report, plots: &[(&str, Plot)]) -> String {
    let mut blocks = vec![
        format!("# {}", text(&report.title)),
        format!(
            "In percent, pooled over the test clouds of {} at each row's own noise level. Precision, recall, sharp F1 \
             and AP, the average precision over all thresholds, are the sharp class's. A ± is the standard deviation over seeds.",
            text(&report.data.display().to_string())
        ),
        table(report).join("\n"),
    ];
    if report.rows.iter().any(|line| !line.departures.is_empty()) {
        let caution = "**A row that is unlike the paper is not the paper's experiment.** Its published figures are in \
                       brackets: they show what the paper reached, and are not its equal.";
        blocks.push(caution.into());
    }
    blocks.extend(plots.iter().map(|(name, plot)| format!("![{}]({name})", plot.title)));
    blocks.join("\n\n") + "\n"
}

pub(super) fn table(report: &Report) -> Vec<String> {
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
        cells.extend(
            [line.macro_f1, line.macro_fpr, line.precision, line.recall, line.sharp_f1, line.average_precision]
                .map(figure),
        );
        cells.push(
            published
                .map(|both| if line.departures.is_empty() { both } else { format!("({both})") })
                .unwrap_or_default(),
        );
        cells.push(text(&line.departures.join("; ")));
        cells
    };
    let header = [COLUMNS.map(String::from).into(), vec!["---".into(); COLUMNS.len()]];
    header
        .into_iter()
        .chain(report.rows.iter().map(cells))
        .map(|cells: Vec<String>| format!("| {} |", cells.join(" | ")))
        .collect()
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
