//! The report's plots.

use sfd_dataset::Noise;
use sfd_view::{Plot, Series};

use super::report::{Line, Report, Spread};
use crate::Epoch;

/// Each with its file's name.
pub(super) fn of(report: &Report) -> [(&'static str, Plot); 4] {
    let lines: Vec<&Line> = report.rows.iter().filter(|line| !line.models.is_empty()).collect();
    let plot = |[title, x_label, y_label]: [&str; 3], series: &dyn Fn(&Line) -> Series| Plot {
        title: title.into(),
        x_label: x_label.into(),
        y_label: y_label.into(),
        series: lines.iter().map(|line| series(line)).filter(|series| !series.points.is_empty()).collect(),
    };
    let first_curve =
        |line: &Line| Series { name: name(line), points: line.models[0].curve.clone(), ..Series::default() };
    let mut noise = plot(["F1 against noise", "noise of the test clouds, % of the diagonal", "macro F1"], &by_noise);
    noise.series.extend(published(&lines));
    [
        ("loss.svg", plot(["Training loss", "epoch", "loss"], &|line| by_epoch(line, |epoch| epoch.loss))),
        (
            "validation.svg",
            plot(["Validation", "epoch", "macro F1"], &|line| by_epoch(line, |epoch| epoch.validation.macro_f1)),
        ),
        ("precision-recall.svg", plot(["The sharp class, for the first seed", "recall", "precision"], &first_curve)),
        ("noise.svg", noise),
    ]
}

fn name(line: &Line) -> String {
    match line.models[0].history.len() {
        0 => format!("{}, given", line.label),
        epochs => format!("{}, {epochs} epochs", line.label),
    }
}

fn series(line: &Line, figures: impl Iterator<Item = (f64, Option<Spread>)>) -> Series {
    let known = figures.filter_map(|(x, spread)| spread.map(|y| ([x, y.mean], y.deviation.unwrap_or(0.0))));
    let (points, spread) = known.unzip();
    Series { name: name(line), points, spread: if line.models.len() > 1 { spread } else { Vec::new() }, dashed: false }
}

fn by_epoch(line: &Line, figure: fn(&Epoch) -> f64) -> Series {
    let at = |index: usize| Spread::of(line.models.iter().filter_map(|score| score.history.get(index)).map(figure));
    series(line, (0..line.models[0].history.len()).map(|index| ((index + 1) as f64, at(index))))
}

fn by_noise(line: &Line) -> Series {
    let at = |noise| Spread::of(line.models.iter().filter_map(|score| score.at(noise)).map(|row| row.figures.macro_f1));
    series(line, line.models[0].tests.iter().map(|&(noise, _)| (percent(noise), at(noise))))
}

/// The paper's curve, where the rows are about different levels.
fn published(lines: &[&Line]) -> Option<Series> {
    let point = |line: &&Line| Some([percent(line.models[0].noise), line.published?.macro_f1]);
    let points: Vec<[f64; 2]> = lines.iter().filter_map(point).collect();
    let name = "published: 200 epochs at each level".into();
    points.windows(2).any(|pair| pair[0][0] != pair[1][0]).then(|| Series {
        name,
        points,
        dashed: true,
        ..Series::default()
    })
}

fn percent(noise: Noise) -> f64 {
    100.0 * noise.fraction()
}
